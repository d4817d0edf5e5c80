/// A verification: one id across its attempts. Its budget and bonds carry from one to the next.
/// It keeps only what a rule may still read. The rest is in its records.
module openverdict_verification::verification;

use openverdict_registry::act::Act;
use openverdict_registry::ids;
use openverdict_registry::quilt::Quilt;
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_registry::registry::Registry;
use openverdict_registry::terms::Terms;
use openverdict_rulings::certificate;
use openverdict_rulings::ruling::Ruling;
use openverdict_verification::attempt::{Self, Attempt};
use openverdict_verification::dispute::{Self, Dispute};
use openverdict_verification::events;
use openverdict_verification::proposal::Proposal;
use openverdict_verification::stage;
use openverdict_verification::vault::{Self, Vault};
use openverdict_verification::void::{Self, Void};

/// For each hearing. It is far more than three attempts write.
const MAX_QUILTS: u64 = 64;

public struct Verification has store {
    /// Also the claim id of the first attempt.
    id: address,
    creator: address,
    /// These three are the registry's, as it was at the opening.
    treasury: address,
    protocol_fee_bps: u16,
    registry_head: address,
    terms: Terms,
    /// Nothing is proposed or frozen before it.
    starts_at_ms: u64,
    proposal: Option<Proposal>,
    /// When the wait for a proposal began.
    proposals_from_ms: u64,
    dispute: Dispute,
    vault: Vault,
    /// A hearing is one jury's decision, with the attempts that were voided on the way to it.
    hearings: u64,
    /// How many attempts the latest has had.
    tries: u8,
    /// The latest.
    attempt: Attempt,
    /// The keys that vetoed an earlier attempt.
    benched: vector<address>,
    /// How many the operator has cited.
    quilts: u64,
    is_concluded: bool,
    ruling: Option<Ruling>,
    certificate: Option<ID>,
}

public fun open(
    id: address,
    terms: Terms,
    registry: &Option<Registry>,
    registry_head: address,
    act: &mut Act,
): Verification {
    terms.validate();
    require(registry.is_some(), refusal::no_registry!());
    let registry = registry.borrow();
    registry.require_unpaused();

    let (creator, starts_at_ms) = (act.signed_by(), terms.start_ms(act.now_ms()));
    let stage = if (terms.is_optimistic()) stage::created!() else stage::review_requested!();
    let opened = Verification {
        id,
        creator,
        treasury: registry.treasury(),
        protocol_fee_bps: registry.protocol_fee_bps(),
        registry_head,
        terms,
        starts_at_ms,
        proposal: option::none(),
        proposals_from_ms: starts_at_ms,
        dispute: dispute::new(),
        vault: vault::new(id, &terms),
        hearings: 1,
        tries: 1,
        attempt: attempt::new(1, id, registry.operator(), starts_at_ms, &terms, stage),
        benched: vector[],
        quilts: 0,
        is_concluded: false,
        ruling: option::none(),
        certificate: option::none(),
    };
    opened.announce_attempt(act);
    let budget = terms.total_budget();
    if (budget > 0) events::budget_funded(act, id, creator, budget);
    act.charge(budget);
    opened
}

public fun id(self: &Verification): address { self.id }

public(package) fun creator(self: &Verification): address { self.creator }

public(package) fun treasury(self: &Verification): address { self.treasury }

public(package) fun protocol_fee_bps(self: &Verification): u16 { self.protocol_fee_bps }

public fun terms(self: &Verification): &Terms { &self.terms }

public fun starts_at_ms(self: &Verification): u64 { self.starts_at_ms }

public(package) fun proposal(self: &Verification): Option<Proposal> { self.proposal }

public(package) fun proposal_mut(self: &mut Verification): &mut Option<Proposal> {
    &mut self.proposal
}

public fun dispute(self: &Verification): &Dispute { &self.dispute }

public(package) fun dispute_mut(self: &mut Verification): &mut Dispute { &mut self.dispute }

public(package) fun vault_mut(self: &mut Verification): &mut Vault { &mut self.vault }

public(package) fun tries(self: &Verification): u8 { self.tries }

public fun is_too_early(self: &Verification): bool {
    !self.is_concluded && self.attempt.stage() == stage::too_early!()
}

public(package) fun forget_proposal(self: &mut Verification, now_ms: u64) {
    self.proposal = option::none();
    self.dispute = dispute::new();
    self.proposals_from_ms = now_ms
}

public fun attempt(self: &Verification): &Attempt { &self.attempt }

public(package) fun attempt_mut(self: &mut Verification): &mut Attempt { &mut self.attempt }

public(package) fun benched(self: &Verification): &vector<address> { &self.benched }

public fun is_concluded(self: &Verification): bool { self.is_concluded }

public fun ruling(self: &Verification): Option<Ruling> { self.ruling }

public fun certificate(self: &Verification): Option<ID> { self.certificate }

/// That of the draw, or without one that of the opening.
public(package) fun registry_head(self: &Verification): address {
    if (self.attempt.has_jury()) self.attempt.jury().registry_head() else self.registry_head
}

/// The keys whose seats may not judge it.
public(package) fun parties(self: &Verification): vector<address> {
    let mut parties = vector[self.creator];
    self.proposal.do_ref!(|proposal| {
        parties.push_back(proposal.proposer());
        parties.append(proposal.challenger().to_vec())
    });
    self.dispute.appeals().do!(|appeal| parties.push_back(appeal.appellant()));
    parties
}

/// The last instant for a proposal, on an optimistic claim that has none.
public(package) fun proposal_deadline_ms(self: &Verification): Option<u64> {
    let has_none = self.attempt.stage() == stage::created!() || self.is_too_early();
    if (!has_none || !self.terms.is_optimistic()) return option::none();
    let from_ms = self.proposals_from_ms.max(self.terms.deadline_ms().get_with_default(0));
    option::some(from_ms + self.terms.optimistic().proposal_window_ms())
}

/// Refuses a command for another verification or an earlier attempt, and any after the end.
public fun require_current(self: &Verification, id: address, attempt_id: address) {
    require(self.id == id, refusal::unknown_claim!());
    require(!self.is_concluded, refusal::concluded!());
    require(self.attempt.attempt_id() == attempt_id, refusal::unknown_claim!())
}

/// By the operator: says where the blobs of the steps around it are.
public(package) fun cite(self: &mut Verification, quilt: Quilt, act: &mut Act) {
    act.require_signer(self.attempt.operator());
    require(self.quilts < MAX_QUILTS * self.hearings, refusal::too_many_quilts!());
    self.quilts = self.quilts + 1;
    events::quilt_cited(act, self.attempt.attempt_id(), quilt)
}

/// By anyone: voids an attempt that can no longer finish.
public(package) fun lapse(self: &mut Verification, act: &mut Act) {
    let reason = or_refuse(self.attempt.lapsed(act.now_ms()), refusal::not_lapsed!());
    self.void(void::lapse(reason, act.now_ms()), act)
}

/// Ends the attempt in `stage`, and releases its jury.
public(package) fun discharge(self: &mut Verification, stage: u8, void: Option<Void>, act: &mut Act) {
    self.benched.append(self.attempt.end(stage, void, act))
}

public(package) fun void(self: &mut Verification, void: Void, act: &mut Act) {
    self.discharge(stage::voided!(), option::some(void), act);
    events::verification_voided(act, self.id, self.attempt.number(), void)
}

public(package) fun launch_next_attempt(self: &mut Verification, act: &mut Act) {
    let number = self.attempt.number();
    events::verification_relaunched(act, self.id, number, ids::attempt(self.id, number + 1));
    self.tries = self.tries + 1;
    self.launch(stage::review_requested!(), act)
}

public(package) fun is_heard_again(self: &Verification): bool { self.hearings > 1 }

public(package) fun launch_hearing(self: &mut Verification, stage: u8, act: &mut Act) {
    self.hearings = self.hearings + 1;
    self.tries = 1;
    self.launch(stage, act)
}

fun launch(self: &mut Verification, stage: u8, act: &mut Act) {
    let number = self.attempt.number() + 1;
    let attempt_id = ids::attempt(self.id, number);
    self.attempt = attempt::new(
        number,
        attempt_id,
        self.attempt.operator(),
        self.terms.start_ms(act.now_ms()),
        &self.terms,
        stage,
    );
    self.announce_attempt(act)
}

public(package) fun certify(self: &mut Verification, ruling: Ruling, certificate: ID) {
    self.ruling.fill(ruling);
    self.certificate.fill(certificate);
    self.is_concluded = true
}

public(package) fun end_uncertified(self: &mut Verification, act: &Act, ctx: &mut TxContext) {
    certificate::publish_none(act.authority(), self.id, ctx);
    self.is_concluded = true
}

fun announce_attempt(self: &Verification, act: &mut Act) {
    let attempt = &self.attempt;
    let has_deadlines = attempt.stage() == stage::review_requested!();
    events::claim_created(
        act,
        attempt.attempt_id(),
        attempt.number(),
        self.creator,
        self.terms.content_hash(),
        if (has_deadlines) option::some(*attempt.deadlines()) else option::none(),
    )
}
