/// One attempt: freeze, draw, commit, reveal, and again after a debate. It is all or nothing.
module openverdict_verification::attempt;

use openverdict_registry::act::Act;
use openverdict_registry::ladder::Ladder;
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_registry::terms::Terms;
use openverdict_verification::events;
use openverdict_verification::evidence;
use openverdict_verification::jury::Jury;
use openverdict_verification::schedule::Schedule;
use openverdict_verification::seat::Seat;
use openverdict_verification::stage;
use openverdict_verification::turn::Turn;
use openverdict_verification::vote;
use openverdict_verification::void::{Self, Void};

/// After the last reveal is due, how long the operator has to check independent seats' runs.
const SCREENING_MS: u64 = 600_000;

public struct Attempt has drop, store {
    /// From 1.
    number: u8,
    attempt_id: address,
    /// The registry's, as it was when the verification opened.
    operator: address,
    starts_at_ms: u64,
    deadlines: Ladder,
    acceptance_ms: u64,
    stage: u8,
    /// One of each for each phase so far.
    evidence_roots: vector<address>,
    evidence_bundles: vector<ID>,
    /// Until the draw.
    schedule: Option<Schedule>,
    jury: Option<Jury>,
    last_turn: Option<Turn>,
    void: Option<Void>,
}

public(package) fun new(
    number: u8,
    attempt_id: address,
    operator: address,
    starts_at_ms: u64,
    terms: &Terms,
    stage: u8,
): Attempt {
    Attempt {
        number,
        attempt_id,
        operator,
        starts_at_ms,
        deadlines: terms.ladder().starting_at(starts_at_ms),
        acceptance_ms: terms.acceptance_ms(),
        stage,
        evidence_roots: vector[],
        evidence_bundles: vector[],
        schedule: option::none(),
        jury: option::none(),
        last_turn: option::none(),
        void: option::none(),
    }
}

public(package) fun number(self: &Attempt): u8 { self.number }

public fun attempt_id(self: &Attempt): address { self.attempt_id }

public(package) fun operator(self: &Attempt): address { self.operator }

public(package) fun deadlines(self: &Attempt): &Ladder { &self.deadlines }

public(package) fun stage(self: &Attempt): u8 { self.stage }

public(package) fun evidence_roots(self: &Attempt): &vector<address> { &self.evidence_roots }

public(package) fun evidence_bundles(self: &Attempt): vector<ID> { self.evidence_bundles }

public(package) fun schedule(self: &Attempt): &Option<Schedule> { &self.schedule }

public(package) fun schedule_mut(self: &mut Attempt): &mut Option<Schedule> { &mut self.schedule }

public(package) fun has_jury(self: &Attempt): bool { self.jury.is_some() }

public(package) fun jury(self: &Attempt): &Jury { self.jury.borrow() }

public(package) fun jury_mut(self: &mut Attempt): &mut Jury { self.jury.borrow_mut() }

public(package) fun seat(self: &Attempt, index: u64): &Seat { &self.jury().seats()[index] }

public(package) fun last_turn_mut(self: &mut Attempt): &mut Option<Turn> { &mut self.last_turn }

public(package) fun void(self: &Attempt): &Option<Void> { &self.void }

public(package) fun is_settled(self: &Attempt): bool {
    self.void.is_none() && self.jury.is_some_and!(|jury| jury.is_settled())
}

/// What its jury decided. None means that it is too early.
public(package) fun decision(self: &Attempt, terms: &Terms): Option<u8> {
    require(self.has_jury() && self.jury().is_revealed(), refusal::reveals_outstanding!());
    require(self.jury().is_settled(), refusal::no_first_round_quorum!());
    require(self.void.is_none(), refusal::wrong_stage!());
    let outcome = vote::agreed(&self.jury().votes());
    if (terms.is_early(self.starts_at_ms) && !vote::is_event(outcome)) option::none()
    else option::some(outcome)
}

/// At first only the operator may take the decision of a jury with an independent seat, so that the
/// seat cannot have a false run certified before anyone has read it.
public(package) fun require_screened(self: &Attempt, act: &Act) {
    let has_outsider = self.jury().seats().any!(|seat| seat.agent().profile().is_independent());
    if (has_outsider && act.signed_by() != self.operator) {
        act.require_past(self.deadlines.grace_ms(self.jury().phase()) + SCREENING_MS)
    }
}

/// Where the seat is in the current round.
public(package) fun seat_index(self: &Attempt, jury_seat_id: address, phase: u8): u64 {
    require(self.jury.is_some_and!(|jury| jury.phase() == phase), refusal::unknown_seat!());
    let index = self.jury().seats().find_index!(|seat| seat.id() == jury_seat_id);
    or_refuse(index, refusal::unknown_seat!())
}

/// The last instant for the first freeze and the draw.
public(package) fun draw_deadline_ms(self: &Attempt): u64 {
    let commit_ms = self.deadlines.commit_ms(1);
    if (self.schedule.is_some()) commit_ms.min(self.schedule.borrow().expires_at_ms())
    else commit_ms
}

/// The last instant to answer an offer that is made at `now_ms`.
public(package) fun offer_deadline_ms(self: &Attempt, now_ms: u64): u64 {
    (now_ms + self.acceptance_ms).min(self.deadlines.commit_ms(1))
}

/// Why this attempt can no longer finish, if that is so.
public(package) fun lapsed(self: &Attempt, now_ms: u64): Option<u8> {
    let (has_lapsed, reason) = if (self.stage == stage::review_requested!()) {
        let is_frozen = !self.evidence_roots.is_empty();
        let reason = if (is_frozen) void::missing_committee!() else void::missing_evidence!();
        (now_ms > self.draw_deadline_ms(), reason)
    } else if (self.stage == stage::discussion!()) {
        (now_ms > self.deadlines.discussion_ms(), void::missing_evidence!())
    } else if (self.has_jury()) {
        let (jury, phase) = (self.jury(), self.jury().phase());
        let is_past_commit = now_ms > self.deadlines.commit_ms(phase);
        if (self.stage != stage::commit(phase)) {
            let is_short = self.stage == stage::reveal(phase) && !jury.is_revealed();
            (is_short && now_ms > self.deadlines.grace_ms(phase), void::missing_reveal!())
        } else if (jury.is_locked()) (is_past_commit, void::missing_commit!())
        else (is_past_commit || jury.is_stuck(now_ms), void::missing_committee!())
    } else return option::none();
    if (has_lapsed) option::some(reason) else option::none()
}

public(package) fun require_stage(self: &Attempt, stage: u8) {
    require(self.stage == stage, refusal::wrong_stage!())
}

public(package) fun enter(self: &mut Attempt, stage: u8, act: &mut Act) {
    events::phase_changed(act, self.attempt_id, self.stage, stage);
    self.stage = stage
}

/// Phase two's freeze opens round two.
public(package) fun freeze_evidence(
    self: &mut Attempt,
    phase: u8,
    root: address,
    manifest_hash: address,
    source_count: u16,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    act.require_signer(self.operator);
    require(self.evidence_roots.length() < phase as u64, refusal::already_frozen!());
    require(source_count > 0, refusal::no_evidence!());
    require(!self.is_settled(), refusal::round_settled!());
    self.require_stage(if (phase == 1) stage::review_requested!() else stage::discussion!());
    act.require_from(self.starts_at_ms);
    act.require_by(if (phase == 1) self.deadlines.commit_ms(1) else self.deadlines.discussion_ms());

    let (id, at_ms) = (self.attempt_id, act.now_ms());
    let bundle = evidence::publish(id, phase, root, manifest_hash, source_count, at_ms, ctx);
    self.evidence_roots.push_back(root);
    self.evidence_bundles.push_back(bundle);
    events::evidence_frozen(act, id, phase, root);
    if (phase == 2) {
        self.jury_mut().begin_round_two(act);
        self.enter(stage::commit_2!(), act)
    }
}

public(package) fun seat_jury(self: &mut Attempt, jury: Jury, act: &mut Act) {
    self.jury.fill(jury);
    self.enter(stage::commit_1!(), act)
}

/// Enters a last `stage`, and releases the jury. Returns the keys that sit out later draws.
public(package) fun end(
    self: &mut Attempt,
    stage: u8,
    void: Option<Void>,
    act: &mut Act,
): vector<address> {
    self.void = void;
    self.enter(stage, act);
    if (self.has_jury()) self.jury().record_conduct(&void, act) else vector[]
}
