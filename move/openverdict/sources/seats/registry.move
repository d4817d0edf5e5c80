/// The admin's settings, and who may change the roster how. A jury holds copies of its seats, so no
/// change here reaches one that is already drawn.
module openverdict::registry;

use openverdict::act::Act;
use openverdict::admissions::{Self, Admissions};
use openverdict::agent::{Self, Profile};
use openverdict::bank::Bank;
use openverdict::catalog::{Self, Catalog};
use openverdict::events;
use openverdict::ids::Label;
use openverdict::listing::Listing;
use openverdict::money;
use openverdict::refusal::{Self, require};
use openverdict::roster::{Self, Roster};
use openverdict::search;
use openverdict::lazy_field::{Self, LazyField};
use std::string::String;
use sui::balance::{Self, Balance};
use sui::sui::SUI;

const DEFAULT_FEE_BPS: u16 = 500;
const MAX_FEE_BPS: u16 = 2_000;
const MIN_STAKE: u64 = 100_000_000;

public struct Registry has store {
    admin: address,
    /// Freezes evidence, approves its own seats' runs and relaunches.
    operator: address,
    /// Takes the protocol fee.
    treasury: address,
    protocol_fee_bps: u16,
    /// No claim opens and no seat is staked. All that is under way goes on.
    paused: bool,
    catalog: LazyField<Catalog>,
    admissions: LazyField<Admissions>,
    roster: LazyField<Roster>,
}

public(package) fun new(admin: address, operator: address, ctx: &mut TxContext): Registry {
    Registry {
        admin,
        operator,
        treasury: admin,
        protocol_fee_bps: DEFAULT_FEE_BPS,
        paused: false,
        catalog: lazy_field::new(catalog::new(), ctx),
        admissions: lazy_field::new(admissions::new(), ctx),
        roster: lazy_field::new(roster::new(ctx), ctx),
    }
}

public(package) fun operator(self: &Registry): address { self.operator }

public(package) fun treasury(self: &Registry): address { self.treasury }

public(package) fun protocol_fee_bps(self: &Registry): u16 { self.protocol_fee_bps }

public(package) fun roster(self: &Registry): &Roster { self.roster.borrow() }

public(package) fun require_unpaused(self: &Registry) {
    require(!self.paused, refusal::paused!())
}

/// Adds seats with no stake, listing their models, and retires any.
public(package) fun enroll(
    self: &mut Registry,
    add: vector<Profile>,
    retire: vector<address>,
    label: Label,
    bank: &mut Bank,
    act: &mut Act,
) {
    act.require_signer(self.admin);
    let (roster, catalog) = (self.roster.borrow_mut(), self.catalog.borrow_mut());
    retire.do!(|agent_profile_id| {
        let index = roster.position(agent_profile_id);
        roster.retire(index, bank, act)
    });
    catalog.give_way(&add, roster.active(), act);
    let kept = roster.active().length();
    add.do!(|profile| {
        // With no bond, its veto would be free.
        require(!profile.is_independent(), refusal::bond_too_small!());
        catalog.list(*profile.listing(), roster.active(), act);
        bank.add_seat(&roster.register(label, profile, option::none(), act), balance::zero())
    });
    search::require_seats_fit(roster.active(), kept)
}

public(package) fun admit(self: &mut Registry, profile: Profile, staker: address, act: &mut Act) {
    let by_its_runner = act.signed_by() == self.operator && !profile.is_independent();
    require(act.signed_by() == self.admin || by_its_runner, refusal::wrong_signer!());
    // A stake names only the manifest, which must leave no doubt of the seat that it opens.
    let has_twin = self.admissions.borrow().contains(profile.manifest_hash(), staker);
    require(!has_twin, refusal::already_exists!());
    self.require_could_seat(profile);
    self.admissions.borrow_mut().add(profile, staker);
    events::agent_admitted(act, profile, staker)
}

public(package) fun stake(
    self: &mut Registry,
    manifest_hash: address,
    amount: u64,
    label: Label,
    bank: &mut Bank,
    funds: &mut Balance<SUI>,
    act: &mut Act,
) {
    require(amount >= MIN_STAKE, refusal::stake_too_small!());
    require(amount <= money::max_supply!(), refusal::amount_too_large!());
    let staker = act.signed_by();
    let profile = self.admissions.borrow_mut().take(manifest_hash, staker);
    self.require_could_seat(profile);
    let stake = option::some(agent::new_stake(staker, amount));
    let agent = self.roster.borrow_mut().register(label, profile, stake, act);
    events::agent_staked(act, agent.id(), staker, agent.owner(), amount);
    bank.add_seat(&agent, money::take(funds, amount))
}

public(package) fun unstake(
    self: &mut Registry,
    agent_profile_id: address,
    bank: &mut Bank,
    act: &mut Act,
) {
    let roster = self.roster.borrow_mut();
    let index = roster.position(agent_profile_id);
    require(roster.active()[index].staker().contains(&act.signed_by()), refusal::wrong_signer!());
    roster.retire(index, bank, act)
}

/// The key, model and role stay. An independent seat's new manifest must have been admitted.
public(package) fun update_manifest(
    self: &mut Registry,
    agent_profile_id: address,
    manifest_hash: address,
    bank: &mut Bank,
    act: &mut Act,
) {
    let roster = self.roster.borrow_mut();
    let index = roster.position(agent_profile_id);
    act.require_signer(roster.active()[index].owner());
    roster.set_manifest_hash(index, manifest_hash);
    let agent = &roster.active()[index];
    if (agent.profile().is_independent()) agent.staker().do!(|staker| {
        let admitted = self.admissions.borrow_mut().take(manifest_hash, staker);
        require(&admitted == agent.profile(), refusal::not_admitted!())
    });
    bank.set_manifest_hash(agent_profile_id, manifest_hash);
    events::agent_manifest_updated(act, agent_profile_id, manifest_hash)
}

public(package) fun list(self: &mut Registry, listing: Listing, act: &mut Act) {
    act.require_signer(self.admin);
    let catalog = self.catalog.borrow_mut();
    require(!catalog.contains(&listing), refusal::already_exists!());
    catalog.list(listing, self.roster.borrow().active(), act)
}

public(package) fun delist(self: &mut Registry, model_id: String, act: &mut Act) {
    act.require_signer(self.admin);
    self.catalog.borrow_mut().delist(model_id, act)
}

/// An open claim keeps the fee that it began with.
public(package) fun set_treasury(
    self: &mut Registry,
    treasury: address,
    protocol_fee_bps: u16,
    act: &mut Act,
) {
    act.require_signer(self.admin);
    require(protocol_fee_bps <= MAX_FEE_BPS, refusal::fee_too_high!());
    self.treasury = treasury;
    self.protocol_fee_bps = protocol_fee_bps;
    events::treasury_policy_set(act, treasury, protocol_fee_bps)
}

public(package) fun set_paused(self: &mut Registry, paused: bool, act: &mut Act) {
    act.require_signer(self.admin);
    self.paused = paused;
    events::pause_set(act, paused)
}

fun require_could_seat(self: &Registry, profile: Profile) {
    self.require_unpaused();
    require(self.catalog.borrow().contains(profile.listing()), refusal::model_not_listed!());
    self.roster().require_could_seat(profile)
}
