/// The coins that wait for their owners: payout tickets, and the seats' bonds beside their records.
module openverdict_registry::bank;

use openverdict_registry::act::Act;
use openverdict_registry::agent::{Agent, NewAgent, Stake};
use openverdict_registry::conduct::{Self, SeatConduct};
use openverdict_registry::events;
use openverdict_registry::ids;
use openverdict_registry::money;
use openverdict_registry::payout::Payout;
use openverdict_registry::pool::{Self, Pool};
use openverdict_registry::refusal::{Self, require, or_refuse};
use sui::bag::{Self, Bag};
use sui::balance::{Self, Balance};
use sui::sui::SUI;
use sui::table::{Self, Table};

/// No key controls it, so not even an upgrade of this package can take back what is burned.
const FURNACE: address = @0x0;

public struct Bank has store {
    /// By signer: the number of its bank commands so far.
    nonces: Table<address, u64>,
    /// Each `Ticket<T>`, until it is withdrawn.
    tickets: Bag,
    /// Every seat that was ever registered.
    seats: Table<address, SeatBook>,
    burned: u64,
}

public struct Ticket<phantom T> has store {
    payout: Payout,
    coins: Balance<T>,
}

/// A seat's bond and its public track record.
public struct SeatBook has store {
    profile: NewAgent,
    stake: Option<Stake>,
    /// Whether it is on the roster.
    active: bool,
    /// What is left of the stake.
    bond: Balance<SUI>,
    /// When the bond may be taken back, from unstaking until it is.
    available_at_ms: Option<u64>,
    /// The verifications on whose jury it sits or waits in reserve, in rising order.
    duties: vector<address>,
    /// How many attempts it ended in each way, in the order of the codes.
    record: vector<u32>,
    /// Rewards in other coins than SUI are not counted.
    earned: u64,
    slashed: u64,
    pool: Pool,
}

public fun new(ctx: &mut TxContext): Bank {
    Bank { nonces: table::new(ctx), tickets: bag::new(ctx), seats: table::new(ctx), burned: 0 }
}

public fun use_nonce(self: &mut Bank, signer: address, nonce: u64) {
    if (!self.nonces.contains(signer)) self.nonces.add(signer, 0);
    let next = &mut self.nonces[signer];
    require(nonce == *next, refusal::stale_nonce!());
    *next = nonce + 1
}

public(package) fun withdraw<T>(
    self: &mut Bank,
    ticket_id: address,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    require(self.tickets.contains(ticket_id), refusal::unknown_ticket!());
    require(self.tickets.contains_with_type<_, Ticket<T>>(ticket_id), refusal::wrong_coin!());
    let Ticket<T> { payout, coins } = self.tickets.remove(ticket_id);
    let recipient = payout.recipient();
    act.require_signer(recipient);
    events::payout_withdrawn(act, payout.verification_id(), ticket_id, recipient, coins.value());
    money::pay(coins, act.payee(), ctx)
}

/// By the staker or a backer, a day after unstaking, once no jury binds its bond.
public(package) fun reclaim<T>(
    self: &mut Bank,
    agent_profile_id: address,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    let (seat, staker) = (self.seat_mut(agent_profile_id), act.signed_by());
    let bond = if (seat.is_staked_by(staker)) {
        act.require_from(or_refuse(seat.available_at_ms, refusal::not_unstaking!()));
        require(seat.duties.is_empty(), refusal::seat_on_duty!());
        seat.available_at_ms = option::none();
        seat.bond.withdraw_all()
    } else seat.pool.reclaim(staker, act.now_ms());
    require(money::is_sui<T>(), refusal::wrong_coin!());
    events::unstaked(act, agent_profile_id, staker, bond.value());
    money::pay(bond, act.payee(), ctx)
}

/// By the seat's staker, whose rewards a backer would share.
public(package) fun set_pool_limit(self: &mut Bank, id: address, limit: u64, act: &mut Act) {
    let seat = self.active_seat_mut(id);
    require(seat.is_staked_by(act.signed_by()), refusal::wrong_signer!());
    require(limit <= money::max_supply!(), refusal::amount_too_large!());
    seat.pool.set_limit(limit);
    events::pool_limit_set(act, id, limit)
}

public(package) fun join_pool(
    self: &mut Bank,
    id: address,
    amount: u64,
    funds: &mut Balance<SUI>,
    act: &mut Act,
) {
    let (seat, staker) = (self.active_seat_mut(id), act.signed_by());
    require(!seat.is_staked_by(staker) && !seat.pool.has(staker), refusal::already_exists!());
    seat.pool.join(staker, amount, funds);
    events::pool_joined(act, id, staker, amount)
}

public(package) fun leave_pool(self: &mut Bank, id: address, act: &mut Act) {
    let (staker, available_at_ms) = (act.signed_by(), act.now_ms() + money::unstake_delay_ms!());
    self.seat_mut(id).pool.leave(staker, available_at_ms);
    events::pool_left(act, id, staker, available_at_ms)
}

public(package) fun add_seat(self: &mut Bank, agent: &Agent, bond: Balance<SUI>) {
    let book = SeatBook {
        profile: *agent.profile(),
        stake: agent.stake(),
        active: true,
        bond,
        available_at_ms: option::none(),
        duties: vector[],
        record: vector::tabulate!(conduct::conducts!(), |_| 0),
        earned: 0,
        slashed: 0,
        pool: pool::new(),
    };
    self.seats.add(agent.id(), book)
}

public(package) fun retire_seat(self: &mut Bank, id: address, available_at_ms: Option<u64>) {
    let seat = &mut self.seats[id];
    seat.active = false;
    available_at_ms.do!(|available_at_ms| seat.pool.close(available_at_ms));
    seat.available_at_ms = available_at_ms
}

public(package) fun set_manifest_hash(self: &mut Bank, id: address, manifest_hash: address) {
    self.seats[id].profile.set_manifest_hash(manifest_hash)
}

/// Takes in what a command on a verification did to seats and to the coins in its `vault`.
public fun settle<T>(
    self: &mut Bank,
    verification_id: address,
    vault: &mut Balance<T>,
    act: &Act,
    ctx: &mut TxContext,
) {
    act.drawn().do_ref!(|id| self.seats[*id].add_duty(verification_id));
    // Rewards are shared by the bonds as they were before any slash.
    act.payouts().do_ref!(|payout| self.issue(payout, vault.split(payout.amount())));
    let mut slashed = balance::zero();
    act.conduct().do_ref!(|served| {
        slashed.join(self.seats[served.agent_profile_id()].record_conduct(verification_id, served))
    });
    self.burned = self.burned + slashed.value();
    money::pay(slashed, FURNACE, ctx)
}

fun seat_mut(self: &mut Bank, id: address): &mut SeatBook {
    require(self.seats.contains(id), refusal::unknown_agent!());
    &mut self.seats[id]
}

fun active_seat_mut(self: &mut Bank, id: address): &mut SeatBook {
    let seat = self.seat_mut(id);
    require(seat.active, refusal::unknown_agent!());
    seat
}

fun is_staked_by(seat: &SeatBook, staker: address): bool {
    seat.stake.is_some_and!(|stake| stake.is_from(staker))
}

/// A seat's backers get tickets of their own, and its staker the rest.
fun issue<T>(self: &mut Bank, payout: &Payout, mut coins: Balance<T>) {
    payout.agent_profile_id().do!(|id| {
        let (seat, reward) = (&mut self.seats[id], coins.value());
        if (money::is_sui<T>()) seat.earned = (seat.earned + reward).min(money::max_supply!());
        let (duty, own_bond) = (payout.verification_id(), seat.bond.value());
        let (stakers, shares) = seat.pool.shares(duty, reward, own_bond);
        stakers.zip_do!(shares, |staker, share| {
            let ticket_id = ids::share(payout.ticket_id(), staker);
            self.add_ticket(payout.part(ticket_id, staker, share), coins.split(share))
        })
    });
    self.add_ticket(payout.part(payout.ticket_id(), payout.recipient(), coins.value()), coins)
}

fun add_ticket<T>(self: &mut Bank, payout: Payout, coins: Balance<T>) {
    if (coins.value() == 0) coins.destroy_zero()
    else self.tickets.add(payout.ticket_id(), Ticket { payout, coins })
}

fun add_duty(seat: &mut SeatBook, verification_id: address) {
    let rank = verification_id.to_u256();
    let at = seat.duties.count!(|duty| (*duty).to_u256() < rank);
    seat.duties.insert(verification_id, at);
    seat.pool.bind(verification_id)
}

/// Returns what the seat's bonds lose.
fun record_conduct(seat: &mut SeatBook, verification_id: address, served: &SeatConduct): Balance<SUI> {
    seat.duties = seat.duties.filter!(|duty| *duty != verification_id);
    let count = &mut seat.record[served.conduct_index()];
    *count = *count + 1;
    let mut slashed = seat.pool.release(verification_id, served.slashed() > 0);
    let own_loss = served.slashed().min(seat.bond.value());
    slashed.join(seat.bond.split(own_loss));
    seat.slashed = seat.slashed + slashed.value();
    slashed
}

#[test_only]
public fun seat_bytes_for_testing(self: &Bank, id: address): vector<u8> {
    std::bcs::to_bytes(&self.seats[id])
}

#[test_only]
public fun tables_for_testing(self: &Bank): (&Table<address, u64>, &Bag) {
    (&self.nonces, &self.tickets)
}

#[test_only]
public fun burned_for_testing(self: &Bank): u64 { self.burned }
