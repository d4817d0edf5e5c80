/// The admin's settings, and who may change the roster how. A jury holds copies of its seats, so no
/// change here reaches one that is already drawn.
module openverdict_registry::registry;

use openverdict_registry::act::Act;
use openverdict_registry::admissions::{Self, Admissions};
use openverdict_registry::agent::{Self, NewAgent};
use openverdict_registry::bank::Bank;
use openverdict_registry::catalog::{Self, Catalog};
use openverdict_registry::events;
use openverdict_registry::ids::Label;
use openverdict_registry::lazy_field::{Self, LazyField};
use openverdict_registry::listing::Listing;
use openverdict_registry::money;
use openverdict_registry::refusal::{Self, require};
use openverdict_registry::roster::{Self, Roster};
use openverdict_registry::search;
use openverdict_registry::terms::Terms;
use std::string::String;
use sui::balance::{Self, Balance};
use sui::sui::SUI;

const DEFAULT_FEE_BPS: u16 = 500;
const MAX_FEE_BPS: u16 = 2_000;

public struct Registry has store {
    admin: address,
    /// Becomes the admin by accepting, so that a mistyped key loses nothing.
    nominee: Option<address>,
    /// Freezes evidence, approves its own seats' runs and relaunches.
    operator: address,
    /// Takes the protocol fee.
    treasury: address,
    protocol_fee_bps: u16,
    /// No claim opens and no seat is staked. All that is under way goes on.
    paused: bool,
    /// Those of a claim that is asked in words. Their committee's budget is the operator's price.
    standard_terms: Option<Terms>,
    catalog: LazyField<Catalog>,
    admissions: LazyField<Admissions>,
    roster: LazyField<Roster>,
}

public(package) fun new(admin: address, operator: address, ctx: &mut TxContext): Registry {
    Registry {
        admin,
        nominee: option::none(),
        operator,
        treasury: admin,
        protocol_fee_bps: DEFAULT_FEE_BPS,
        paused: false,
        standard_terms: option::none(),
        catalog: lazy_field::new(catalog::new(), ctx),
        admissions: lazy_field::new(admissions::new(), ctx),
        roster: lazy_field::new(roster::new(ctx), ctx),
    }
}

public fun operator(self: &Registry): address { self.operator }

public fun treasury(self: &Registry): address { self.treasury }

public fun protocol_fee_bps(self: &Registry): u16 { self.protocol_fee_bps }

public fun standard_terms(self: &Registry): Option<Terms> { self.standard_terms }

public fun roster(self: &Registry): &Roster { self.roster.borrow() }

public fun require_unpaused(self: &Registry) {
    require(!self.paused, refusal::paused!())
}

/// Adds seats with no stake, listing their models, and retires any.
public(package) fun enroll(
    self: &mut Registry,
    add: vector<NewAgent>,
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

public(package) fun admit(self: &mut Registry, profile: NewAgent, staker: address, act: &mut Act) {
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
    require(amount >= money::min_stake!(), refusal::stake_too_small!());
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

public(package) fun nominate_admin(self: &mut Registry, nominee: address, act: &mut Act) {
    act.require_signer(self.admin);
    self.nominee = option::some(nominee);
    events::admin_nominated(act, nominee)
}

/// The fee follows, if it went to the old admin.
public(package) fun accept_admin(self: &mut Registry, act: &mut Act) {
    require(self.nominee.contains(&act.signed_by()), refusal::wrong_signer!());
    let admin = self.nominee.extract();
    events::admin_replaced(act, admin);
    if (self.treasury == self.admin) {
        self.treasury = admin;
        events::treasury_policy_set(act, admin, self.protocol_fee_bps)
    };
    self.admin = admin
}

/// An open claim keeps the operator that it began with.
public(package) fun set_operator(self: &mut Registry, operator: address, act: &mut Act) {
    act.require_signer(self.admin);
    self.operator = operator;
    events::operator_replaced(act, operator)
}

public(package) fun set_standard_terms(self: &mut Registry, terms: Option<Terms>, act: &mut Act) {
    act.require_signer(self.operator);
    terms.do_ref!(|terms| terms.validate_standard());
    self.standard_terms = terms;
    events::standard_terms_set(act, terms)
}

fun require_could_seat(self: &Registry, profile: NewAgent) {
    self.require_unpaused();
    require(self.catalog.borrow().contains(profile.listing()), refusal::model_not_listed!());
    self.roster().require_could_seat(profile)
}
