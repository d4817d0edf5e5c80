/// How a verification ends, or goes on after a void. Every end empties its vault into tickets.
module openverdict_verification::conclusion;

use openverdict_registry::act::Act;
use openverdict_registry::refusal::{Self, require};
use openverdict_rulings::certificate;
use openverdict_rulings::ruling::{Self, Ruling};
use openverdict_verification::appeal;
use openverdict_verification::events;
use openverdict_verification::inputs::Inputs;
use openverdict_verification::payouts;
use openverdict_verification::rehearing;
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;
use openverdict_verification::vote;

const MAX_ATTEMPTS: u8 = 3;
/// How long after a void the operator has to relaunch.
const RELAUNCH_WINDOW_MS: u64 = 6 * 3_600_000;

const ATTEMPTS_EXHAUSTED: u8 = 1;
/// No relaunch came in time.
const WEATHER_TIMEOUT: u8 = 2;
/// The operator chose not to relaunch.
const ABANDONED: u8 = 3;
const NO_PROPOSAL: u8 = 4;

/// It has no deadline: only a rejected run can void five open votes, and nothing a proposal or a
/// verdict that outlasted its window.
public(package) fun finalize(
    verification: &mut Verification,
    inputs: &Inputs,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    require(!verification.is_too_early(), refusal::wrong_stage!());
    let unchallenged = verification.proposal().filter!(|it| it.challenger().is_none());
    let appeal_deadline_ms = verification.dispute().appeal_deadline_ms();
    let has_jury_just_sat = unchallenged.is_none() && appeal_deadline_ms.is_none();
    let decision = if (has_jury_just_sat) {
        let decision = verification.attempt().decision(verification.terms());
        verification.attempt().require_screened(act);
        decision
    } else if (unchallenged.is_some()) {
        act.require_past(unchallenged.borrow().challenge_deadline_ms());
        option::some(unchallenged.borrow().outcome())
    } else {
        act.require_past(appeal_deadline_ms.destroy_some());
        verification.dispute_mut().close_window();
        verification.dispute().outcome()
    };

    let window_ms = verification.terms().appeal_window_ms().filter!(|_| has_jury_just_sat);
    let stage = if (window_ms.is_some()) stage::provisional!()
    else if (decision.is_none()) stage::too_early!()
    else if (vote::is_unsure(*decision.borrow())) stage::unresolved!()
    else if (unchallenged.is_some()) stage::finalized_unchallenged!()
    else stage::finalized_reviewed!();
    if (has_jury_just_sat) {
        verification.discharge(stage, option::none(), act);
        payouts::pay_jury(verification, decision.is_none(), act)
    } else verification.attempt_mut().enter(stage, act);

    if (window_ms.is_some()) appeal::open_window(verification, decision, window_ms.destroy_some(), act)
    else if (decision.is_none()) rehearing::wait_for_deadline(verification, act)
    else certify(verification, decision.destroy_some(), inputs, act, ctx)
}

fun certify(
    verification: &mut Verification,
    outcome: u8,
    inputs: &Inputs,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    let ruling = rule(verification, outcome, inputs, act);
    if (ruling.is_reviewed() && !ruling.is_unresolved()) {
        payouts::award_bonds(verification, option::some(outcome), act)
    } else payouts::return_bonds(verification, act);
    payouts::refund(verification, act);
    if (ruling.is_unresolved()) events::claim_unresolved(act, ruling)
    else events::claim_finalized(act, ruling);

    let attempt = verification.attempt();
    let votes = if (attempt.has_jury()) attempt.jury().seats().map_ref!(|seat| seat.vote_object())
    else vector[];
    let bundles = attempt.evidence_bundles();
    let certificate = certificate::publish(act.authority(), ruling, bundles, votes, ctx);
    verification.certify(ruling, certificate)
}

public(package) fun relaunch(verification: &mut Verification, act: &mut Act) {
    act.require_signer(verification.attempt().operator());
    let reason = reason_after_void(verification, act);
    require(reason != ATTEMPTS_EXHAUSTED, refusal::attempts_exhausted!());
    require(reason == ABANDONED, refusal::too_late!());
    verification.launch_next_attempt(act)
}

/// By anyone once attempts or time have run out; after a void, by the operator at any time.
public(package) fun give_up(verification: &mut Verification, act: &mut Act, ctx: &mut TxContext) {
    let proposal_deadline_ms = verification.proposal_deadline_ms();
    let reason = if (proposal_deadline_ms.is_some()) {
        act.require_past(proposal_deadline_ms.destroy_some());
        NO_PROPOSAL
    } else reason_after_void(verification, act);
    let attempt = verification.attempt();
    require(reason != ABANDONED || act.signed_by() == attempt.operator(), refusal::too_early!());
    let number = attempt.number();
    let was_called = verification.is_heard_again() || verification.terms().is_optimistic();
    if (was_called && reason != NO_PROPOSAL && verification.terms().is_early(act.now_ms())) {
        return rehearing::call_off(verification, act)
    };
    payouts::return_bonds(verification, act);
    payouts::refund(verification, act);
    events::verification_gave_up(act, verification.id(), number, reason);
    verification.end_uncertified(act, ctx)
}

/// By the creator, while nobody has put up a bond or begun work.
public(package) fun cancel(verification: &mut Verification, act: &mut Act, ctx: &mut TxContext) {
    act.require_signer(verification.creator());
    let attempt = verification.attempt();
    let is_fresh = attempt.number() == 1
        && attempt.void().is_none()
        && attempt.evidence_roots().is_empty()
        && verification.proposal().is_none();
    require(is_fresh, refusal::under_way!());
    verification.attempt_mut().enter(stage::cancelled!(), act);
    payouts::refund(verification, act);
    events::claim_cancelled(act, verification.id());
    verification.end_uncertified(act, ctx)
}

/// What giving up now would be recorded as.
fun reason_after_void(verification: &Verification, act: &Act): u8 {
    let attempt = verification.attempt();
    require(attempt.void().is_some(), refusal::wrong_stage!());
    if (verification.tries() >= MAX_ATTEMPTS) ATTEMPTS_EXHAUSTED
    else if (act.now_ms() > attempt.void().borrow().at_ms() + RELAUNCH_WINDOW_MS) WEATHER_TIMEOUT
    else ABANDONED
}

fun rule(verification: &Verification, outcome: u8, inputs: &Inputs, act: &Act): Ruling {
    let (attempt, terms) = (verification.attempt(), verification.terms());
    let (truth_score_bps, final_phase, jury_seat_ids) = if (attempt.has_jury()) {
        let jury = attempt.jury();
        let score = if (terms.options() > 0) option::none()
        else option::some(vote::truth_score_bps(&jury.votes()));
        (score, option::some(jury.phase()), jury.seat_ids())
    } else (option::none(), option::none(), vector[]);
    let mut ruling = ruling::new(
        act.authority(),
        verification.id(),
        attempt.attempt_id(),
        terms.content_hash(),
        vote::result_of(outcome),
        truth_score_bps,
        final_phase,
        jury_seat_ids,
        *attempt.evidence_roots(),
        terms.min_sites(),
        terms.search_provider(),
        attempt.number(),
        inputs.same_content_claims(),
        inputs.chain_head(),
        verification.registry_head(),
        act.now_ms(),
    );
    vote::option_of(outcome).do!(|number| ruling = ruling.with_option(act.authority(), number));
    ruling
}
