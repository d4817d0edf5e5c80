/// The further stakers behind one seat. Each shares in the rewards and the slashes of the juries
/// that were drawn while it was in the pool, so nobody joins for a sure reward or leaves before a
/// slash.
module openverdict_registry::pool;

use openverdict_registry::conduct;
use openverdict_registry::money;
use openverdict_registry::refusal::{Self, require, or_refuse};
use sui::balance::{Self, Balance};
use sui::sui::SUI;

const MAX_BACKERS: u64 = 16;

public struct Pool has store {
    /// The most that its backers may stake together.
    limit: u64,
    /// How many draws have bound the seat while it had backers.
    draws: u64,
    /// Oldest first.
    duties: vector<Duty>,
    backers: vector<Backer>,
}

public struct Duty has drop, store {
    verification_id: address,
    draw: u64,
}

public struct Backer has store {
    staker: address,
    amount: u64,
    /// What is left of that.
    bond: Balance<SUI>,
    /// The first draw that binds it.
    first_draw: u64,
    leaving: Option<Leaving>,
}

public struct Leaving has copy, drop, store {
    /// The first draw that does not bind it.
    draw: u64,
    available_at_ms: u64,
}

public(package) fun new(): Pool {
    Pool { limit: 0, draws: 0, duties: vector[], backers: vector[] }
}

public(package) fun set_limit(self: &mut Pool, limit: u64) { self.limit = limit }

public(package) fun has(self: &Pool, staker: address): bool { self.find(staker).is_some() }

/// Each takes at least a sixteenth of the limit, so that dust cannot fill the pool.
public(package) fun join(self: &mut Pool, staker: address, amount: u64, funds: &mut Balance<SUI>) {
    let least = money::min_stake!().max(self.limit / MAX_BACKERS);
    require(amount >= least, refusal::stake_too_small!());
    let mut staked = amount as u128;
    self.backers.do_ref!(|backer| staked = staked + (backer.amount as u128));
    let has_room = self.backers.length() < MAX_BACKERS && staked <= self.limit as u128;
    require(has_room, refusal::pool_full!());
    let (bond, leaving) = (money::take(funds, amount), option::none());
    self.backers.push_back(Backer { staker, amount, bond, first_draw: self.draws, leaving })
}

public(package) fun leave(self: &mut Pool, staker: address, available_at_ms: u64) {
    let index = or_refuse(self.find(staker), refusal::wrong_signer!());
    require(self.backers[index].leaving.is_none(), refusal::already_done!());
    self.backers[index].leaving.fill(Leaving { draw: self.draws, available_at_ms })
}

/// The seat is retired, and all who are left leave with it.
public(package) fun close(self: &mut Pool, available_at_ms: u64) {
    let leaving = Leaving { draw: self.draws, available_at_ms };
    self.backers.do_mut!(|backer| if (backer.leaving.is_none()) backer.leaving.fill(leaving))
}

public(package) fun reclaim(self: &mut Pool, staker: address, now_ms: u64): Balance<SUI> {
    let index = or_refuse(self.find(staker), refusal::wrong_signer!());
    let backer = self.backers.remove(index);
    let leaving = or_refuse(backer.leaving, refusal::not_unstaking!());
    require(now_ms >= leaving.available_at_ms, refusal::too_early!());
    require(!self.duties.any!(|duty| backer.is_bound_by(duty.draw)), refusal::seat_on_duty!());
    let Backer { bond, .. } = backer;
    bond
}

public(package) fun bind(self: &mut Pool, verification_id: address) {
    if (self.backers.is_empty()) return;
    self.duties.push_back(Duty { verification_id, draw: self.draws });
    self.draws = self.draws + 1
}

/// Each backer's share of a `reward`, by its bond beside the others' and the staker's `own_bond`.
public(package) fun shares(
    self: &Pool,
    verification_id: address,
    reward: u64,
    own_bond: u64,
): (vector<address>, vector<u64>) {
    let (mut stakers, mut bonds, mut total) = (vector[], vector[], own_bond as u128);
    self.duty(verification_id).do!(|index| self.backers.do_ref!(|backer| {
        if (backer.is_bound_by(self.duties[index].draw)) {
            stakers.push_back(backer.staker);
            bonds.push_back(backer.bond.value() as u128);
            total = total + (backer.bond.value() as u128)
        }
    }));
    (stakers, bonds.map!(|bond| ((reward as u128) * bond / total.max(1)) as u64))
}

/// Ends a duty. Returns what the backers lose.
public(package) fun release(
    self: &mut Pool,
    verification_id: address,
    is_offence: bool,
): Balance<SUI> {
    let mut slashed = balance::zero();
    self.duty(verification_id).do!(|index| {
        let draw = self.duties.remove(index).draw;
        self.backers.do_mut!(|backer| if (is_offence && backer.is_bound_by(draw)) {
            let loss = conduct::slash_of(backer.amount).min(backer.bond.value());
            slashed.join(backer.bond.split(loss));
        })
    });
    slashed
}

fun is_bound_by(backer: &Backer, draw: u64): bool {
    backer.first_draw <= draw && !backer.leaving.is_some_and!(|leaving| leaving.draw <= draw)
}

fun duty(self: &Pool, verification_id: address): Option<u64> {
    self.duties.find_index!(|duty| duty.verification_id == verification_id)
}

fun find(self: &Pool, staker: address): Option<u64> {
    self.backers.find_index!(|backer| backer.staker == staker)
}
