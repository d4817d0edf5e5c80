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
use openverdict_verification::rehearing;
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;
use openverdict_verification::vote;

public(package) fun propose(
    verification: &mut Verification,
    outcome: u8,
    bond: u64,
    act: &mut Act,
) {
    let deadline_ms = or_refuse(verification.proposal_deadline_ms(), refusal::wrong_stage!());
    act.require_from(verification.starts_at_ms());
    act.require_by(deadline_ms);
    let terms = *verification.terms();
    post(terms.optimistic(), bond, act);
    vote::require_among(outcome, terms.options());
    require(vote::is_event(outcome) || !terms.is_early(act.now_ms()), refusal::premature!());
    if (verification.is_too_early()) rehearing::hear_again(verification, stage::created!(), act);

    let (id, proposer) = (verification.attempt().attempt_id(), act.signed_by());
    let deadline_ms = act.now_ms() + terms.optimistic().challenge_window_ms();
    verification.proposal_mut().fill(proposal::new(proposer, outcome, deadline_ms));
    events::outcome_proposed(act, id, proposer, outcome, bond, deadline_ms);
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
    let (number, id) = (verification.attempt().number(), verification.attempt().attempt_id());
    let (terms, challenger) = (verification.terms(), act.signed_by());
    require(proposal.challenger().is_none(), refusal::already_challenged!());
    require(challenger != proposal.proposer(), refusal::own_proposal!());
    act.require_by(proposal.challenge_deadline_ms());
    post(terms.optimistic(), bond, act);
    require(objection.is_sound(), refusal::invalid_objection!());

    let (operator, now_ms) = (verification.attempt().operator(), act.now_ms());
    let mut attempt = attempt::new(number, id, operator, now_ms, terms, stage::proposed!());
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
