/// How a verification ends, or goes on after a void. Every end empties its vault into tickets.
module openverdict_verification::conclusion;

use openverdict_registry::act::Act;
use openverdict_registry::refusal::{Self, require};
use openverdict_rulings::certificate;
use openverdict_rulings::ruling::{Self, Ruling};
use openverdict_verification::events;
use openverdict_verification::inputs::Inputs;
use openverdict_verification::payouts;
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

/// It has no deadline: nothing can void five open votes, or a proposal that outlasted its window.
public(package) fun finalize(
    verification: &mut Verification,
    inputs: &Inputs,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    let ruling = rule(verification, inputs, act);
    let stage = if (ruling.is_unresolved()) stage::unresolved!()
    else if (ruling.is_reviewed()) stage::finalized_reviewed!()
    else stage::finalized_unchallenged!();
    verification.attempt_mut().end(stage, option::none(), act);
    payouts::pay_out(verification, act);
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
    payouts::pay_out(verification, act);
    events::verification_gave_up(act, verification.id(), attempt.number(), reason);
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
    payouts::pay_out(verification, act);
    events::claim_cancelled(act, verification.id());
    verification.end_uncertified(act, ctx)
}

/// What giving up now would be recorded as.
fun reason_after_void(verification: &Verification, act: &Act): u8 {
    let attempt = verification.attempt();
    require(attempt.void().is_some(), refusal::wrong_stage!());
    if (attempt.number() >= MAX_ATTEMPTS) ATTEMPTS_EXHAUSTED
    else if (act.now_ms() > attempt.void().borrow().at_ms() + RELAUNCH_WINDOW_MS) WEATHER_TIMEOUT
    else ABANDONED
}

fun rule(verification: &Verification, inputs: &Inputs, act: &Act): Ruling {
    let (attempt, terms) = (verification.attempt(), verification.terms());
    let unchallenged = verification.proposal().filter!(|it| it.challenger().is_none());
    let (result, truth_score_bps, final_phase, jury_seat_ids) = if (unchallenged.is_some()) {
        let proposal = unchallenged.destroy_some();
        act.require_past(proposal.challenge_deadline_ms());
        (proposal.result(), option::none(), option::none(), vector[])
    } else {
        let is_revealed = attempt.has_jury() && attempt.jury().is_revealed();
        require(is_revealed, refusal::reveals_outstanding!());
        require(attempt.is_settled(), refusal::no_first_round_quorum!());
        let (jury, votes) = (attempt.jury(), attempt.jury().votes());
        let score = option::some(vote::truth_score_bps(&votes));
        (vote::result(&votes), score, option::some(jury.phase()), jury.seat_ids())
    };
    ruling::new(
        act.authority(),
        verification.id(),
        attempt.attempt_id(),
        terms.content_hash(),
        result,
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
    )
}
