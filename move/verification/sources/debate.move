/// An independent seat's turn in the debate. The operator calls on it on the ledger, and it
/// answers there, so that nobody can put words in its mouth or pass over what it said.
module openverdict_verification::debate;

use openverdict_registry::act::Act;
use openverdict_registry::refusal::{Self, require};
use openverdict_verification::attempt::Attempt;
use openverdict_verification::events;
use openverdict_verification::stage;
use openverdict_verification::turn;

/// Three exchanges of five.
const MAX_TURNS: u32 = 15;
const TURN_BUDGET_MS: u64 = 60_000;
/// No turn lasts into this, so that nothing can be said while the transcript is frozen.
const FREEZE_LEAD_MS: u64 = 30_000;

public(package) fun call(attempt: &mut Attempt, index: u64, ordinal: u32, act: &mut Act) {
    act.require_signer(attempt.operator());
    require(attempt.seat(index).agent().profile().is_independent(), refusal::not_independent!());
    require_debate(attempt, act);
    let (attempt_id, seat_id) = (attempt.attempt_id(), attempt.seat(index).id());
    let closes_at_ms = attempt.deadlines().discussion_ms().max(FREEZE_LEAD_MS) - FREEZE_LEAD_MS;

    let last = attempt.last_turn_mut();
    let is_stale = last.is_some_and!(|last| ordinal <= last.ordinal());
    require(!is_stale && ordinal < MAX_TURNS, refusal::not_its_turn!());
    // The last speaker keeps its turn until it has spoken, or its time is up.
    last.do_ref!(|last| if (!last.is_spoken()) act.require_past(last.deadline_ms()));
    let deadline_ms = (act.now_ms() + TURN_BUDGET_MS).min(closes_at_ms);
    *last = option::some(turn::new(ordinal, seat_id, deadline_ms));
    events::turn_called(act, attempt_id, seat_id, ordinal)
}

public(package) fun speak(attempt: &mut Attempt, index: u64, ordinal: u32, act: &mut Act) {
    act.require_signer(attempt.seat(index).agent().owner());
    require_debate(attempt, act);
    let (attempt_id, seat_id) = (attempt.attempt_id(), attempt.seat(index).id());

    let last = attempt.last_turn_mut();
    let is_its_turn = last.is_some_and!(|it| it.ordinal() == ordinal && it.jury_seat_id() == seat_id);
    require(is_its_turn, refusal::not_its_turn!());
    let turn = last.borrow_mut();
    require(!turn.is_spoken(), refusal::already_done!());
    act.require_by(turn.deadline_ms());
    turn.mark_spoken();
    events::turn_spoken(act, attempt_id, seat_id, ordinal)
}

fun require_debate(attempt: &Attempt, act: &Act) {
    attempt.require_stage(stage::discussion!());
    act.require_by(attempt.deadlines().discussion_ms())
}
