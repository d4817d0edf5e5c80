/// What a seat does in a round, from its offer to its reveal. `index` is its place in the jury.
module openverdict_verification::voting;

use openverdict_registry::act::Act;
use openverdict_registry::beacon::{Self, Beacon, Escrow};
use openverdict_registry::refusal::{Self, require};
use openverdict_verification::attempt::Attempt;
use openverdict_verification::events;
use openverdict_verification::stage;
use openverdict_verification::void::{Self, Void};
use openverdict_verification::vote::{Self, Vote};

public(package) fun answer_offer(attempt: &mut Attempt, index: u64, accepts: bool, act: &mut Act) {
    act.require_signer(attempt.seat(index).agent().owner());
    require_commit_stage(attempt, act);
    attempt.jury_mut().seat_mut(index).answer_offer(accepts, act);
    let (attempt_id, seat_id) = (attempt.attempt_id(), attempt.seat(index).id());
    if (accepts) events::seat_accepted(act, attempt_id, seat_id)
    else events::seat_declined(act, attempt_id, seat_id)
}

/// By anyone.
public(package) fun replace(attempt: &mut Attempt, index: u64, act: &mut Act) {
    require_commit_stage(attempt, act);
    let until_ms = attempt.offer_deadline_ms(act.now_ms());
    attempt.jury_mut().replace(index, until_ms, act)
}

public(package) fun approve(attempt: &mut Attempt, index: u64, run_hash: address, act: &mut Act) {
    act.require_signer(runner(attempt, index));
    require_locked(attempt, act);
    attempt.jury_mut().seat_mut(index).approve(run_hash);
    events::run_approved(act, attempt.attempt_id(), attempt.seat(index).id(), run_hash)
}

/// Returns the void that the failure calls for.
public(package) fun fail(
    attempt: &Attempt,
    index: u64,
    status: u8,
    record_hash: address,
    act: &Act,
): Void {
    act.require_signer(runner(attempt, index));
    require_locked(attempt, act);
    let seat = attempt.seat(index);
    require(seat.run_hash().is_none(), refusal::already_done!());
    void::failure(status, act.now_ms(), seat.id(), record_hash)
}

/// Returns the void that a false run calls for. Only an audit can confirm that it is false.
public(package) fun reject(attempt: &Attempt, index: u64, act: &Act): Void {
    act.require_signer(attempt.operator());
    let (seat, stage) = (attempt.seat(index), attempt.stage());
    require(seat.agent().profile().is_independent(), refusal::not_independent!());
    let is_open = stage == stage::reveal(attempt.jury().phase()) || stage == stage::discussion!();
    require(is_open && seat.has_revealed(), refusal::wrong_stage!());
    void::rejection(act.now_ms(), seat.id())
}

public(package) fun commit(
    attempt: &mut Attempt,
    index: u64,
    commitment: address,
    escrow: Option<Escrow>,
    beacon: Option<Beacon>,
    act: &mut Act,
) {
    act.require_signer(attempt.seat(index).agent().owner());
    require_locked(attempt, act);
    attempt.jury_mut().seat_mut(index).commit(commitment);
    let phase = attempt.jury().phase();
    let fits = beacon::fits(beacon, escrow, attempt.deadlines().reveal_ms(phase));
    require(fits, refusal::invalid_escrow!());
    events::vote_committed(act, attempt.attempt_id(), attempt.seat(index).id(), phase, commitment);
    if (attempt.jury().is_committed()) attempt.enter(stage::reveal(phase), act)
}

/// By anyone who has the preimage.
public(package) fun reveal(
    attempt: &mut Attempt,
    index: u64,
    vote: Vote,
    output_hash: address,
    run_key: address,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    let (attempt_id, phase, seat) = (attempt.attempt_id(), attempt.jury().phase(), attempt.seat(index));
    require(attempt.jury().is_committed(), refusal::commits_outstanding!());
    require(!seat.has_revealed(), refusal::already_done!());
    attempt.require_stage(stage::reveal(phase));
    act.require_by(attempt.deadlines().grace_ms(phase));
    vote.validate();

    let (seat_id, run_hash) = (seat.id(), seat.run_hash().destroy_some());
    let preimage = vote::preimage(
        attempt_id,
        seat.agent().id(),
        seat_id,
        phase,
        vote,
        attempt.evidence_roots()[(phase - 1) as u64],
        output_hash,
        run_hash,
        vote::salt(run_key),
    );
    require(seat.commitment().contains(&preimage.commitment()), refusal::commitment_mismatch!());

    let is_late = act.now_ms() > attempt.deadlines().reveal_ms(phase);
    attempt.jury_mut().seat_mut(index).reveal(vote, preimage.publish(act.now_ms(), ctx), is_late);
    let (outcome, bps) = (vote.outcome(), vote.confidence_bps());
    events::vote_revealed(act, attempt_id, seat_id, phase, outcome, bps, output_hash, run_hash);
    if (attempt.jury().is_revealed() && !attempt.is_settled()) {
        attempt.enter(stage::discussion!(), act)
    }
}

/// Whoever runs the seat.
fun runner(attempt: &Attempt, index: u64): address {
    let agent = attempt.seat(index).agent();
    if (agent.profile().is_independent()) agent.owner() else attempt.operator()
}

fun require_commit_stage(attempt: &Attempt, act: &Act) {
    let phase = attempt.jury().phase();
    attempt.require_stage(stage::commit(phase));
    act.require_by(attempt.deadlines().commit_ms(phase))
}

fun require_locked(attempt: &Attempt, act: &Act) {
    require_commit_stage(attempt, act);
    require(attempt.jury().is_locked(), refusal::committee_not_locked!())
}
