/// The optimistic path: a bonded proposal stands unless someone matches its bond in time.
module openverdict_verification::optimistic;

use openverdict_registry::act::Act;
use openverdict_registry::ids;
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_registry::terms::Optimistic;
use openverdict_verification::attempt;
use openverdict_verification::events;
use openverdict_verification::objection::Objection;
use openverdict_verification::proposal;
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;

public(package) fun propose(
    verification: &mut Verification,
    outcome: u8,
    bond: u64,
    act: &mut Act,
) {
    let deadline_ms = or_refuse(verification.proposal_deadline_ms(), refusal::wrong_stage!());
    act.require_from(verification.starts_at_ms());
    act.require_by(deadline_ms);
    let optimistic = verification.terms().optimistic();
    post(optimistic, bond, act);

    let proposer = act.signed_by();
    let deadline_ms = act.now_ms() + optimistic.challenge_window_ms();
    verification.proposal_mut().fill(proposal::new(proposer, outcome, deadline_ms));
    events::outcome_proposed(act, verification.id(), proposer, outcome, bond, deadline_ms);
    verification.attempt_mut().enter(stage::proposed!(), act)
}

/// The jury's deadlines run from here.
public(package) fun challenge(
    verification: &mut Verification,
    bond: u64,
    objection: &Objection,
    act: &mut Act,
) {
    let proposal = or_refuse(verification.proposal(), refusal::wrong_stage!());
    let (id, terms, challenger) = (verification.id(), verification.terms(), act.signed_by());
    require(proposal.challenger().is_none(), refusal::already_challenged!());
    require(challenger != proposal.proposer(), refusal::own_proposal!());
    act.require_by(proposal.challenge_deadline_ms());
    post(terms.optimistic(), bond, act);
    require(objection.is_sound(), refusal::invalid_objection!());

    let (operator, now_ms) = (verification.attempt().operator(), act.now_ms());
    let mut attempt = attempt::new(1, id, operator, now_ms, terms, stage::proposed!());
    let reason_hash = ids::hash_of(objection);
    events::outcome_challenged(act, id, challenger, reason_hash, bond, *attempt.deadlines());
    attempt.enter(stage::challenged!(), act);
    attempt.enter(stage::review_requested!(), act);
    *verification.attempt_mut() = attempt;
    verification.proposal_mut().borrow_mut().set_challenger(challenger)
}

fun post(optimistic: &Optimistic, bond: u64, act: &mut Act) {
    require(bond >= optimistic.bond(), refusal::bond_too_small!());
    require(bond == optimistic.bond(), refusal::bond_mismatch!());
    act.charge(bond)
}
