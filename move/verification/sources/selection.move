/// From frozen evidence to five offered seats, in two steps. The first fixes the roster and where
/// the seed comes from; the second is a pure function of those, which anyone can run.
module openverdict_verification::selection;

use openverdict_registry::act::Act;
use openverdict_registry::beacon::{Self, Beacon};
use openverdict_registry::draw;
use openverdict_registry::refusal::{Self, require};
use openverdict_registry::registry::Registry;
use openverdict_verification::attempt::Attempt;
use openverdict_verification::events;
use openverdict_verification::inputs::Inputs;
use openverdict_verification::jury;
use openverdict_verification::schedule::{Self, Schedule};
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;

/// Covers a chain's clock that is a little behind the beacon's.
const BEACON_LEAD_MS: u64 = 3_000;

/// A draw costs more on some seeds than on others. Were it made in the transaction that gets the
/// seed, a caller could leave just enough gas for the juries that it likes, and try again.
public(package) fun refuse_draw_in_one_step(verification: &Verification) {
    require_source(verification, false);
    require(false, refusal::missing_context!())
}

/// Nothing here may branch on the seed.
public(package) fun roll(
    verification: &mut Verification,
    registry: &Registry,
    inputs: &Inputs,
    act: &mut Act,
) {
    require_source(verification, false);
    fix_roster(verification, option::some(inputs.seed()), option::none(), registry, inputs, act);
    events::seed_rolled(act, verification.attempt().attempt_id(), inputs.seed())
}

public(package) fun draw_from_roll(
    verification: &mut Verification,
    registry: &Registry,
    act: &mut Act,
) {
    require_source(verification, false);
    let attempt = verification.attempt_mut();
    let schedule = take_schedule(attempt, act);
    seat_jury(attempt, schedule.seed(), schedule, registry, act)
}

public(package) fun schedule_draw(
    verification: &mut Verification,
    registry: &Registry,
    inputs: &Inputs,
    act: &mut Act,
) {
    let round = draw_beacon(verification).round_after(act.now_ms() + BEACON_LEAD_MS);
    fix_roster(verification, option::none(), option::some(round), registry, inputs, act);
    events::draw_scheduled(act, verification.attempt().attempt_id(), round)
}

public(package) fun draw_from_beacon(
    verification: &mut Verification,
    signature: vector<u8>,
    registry: &Registry,
    inputs: &Inputs,
    act: &mut Act,
) {
    let beacon = draw_beacon(verification);
    let attempt = verification.attempt_mut();
    let schedule = take_schedule(attempt, act);
    // A chain whose clock lags could have seen the round before it fixed the roster.
    act.require_from(beacon.time_of(schedule.round()));
    require(inputs.beacon_signed(), refusal::bad_beacon_signature!());
    let seed = beacon::seed(signature, attempt.attempt_id());
    seat_jury(attempt, seed, schedule, registry, act)
}

/// Whether `signature` is the beacon's for the round that `verification` waits for.
public(package) fun is_awaited(verification: &Verification, signature: &vector<u8>): bool {
    verification.terms().draws_from_beacon() && verification.attempt().schedule().is_some_and!(
        |schedule| draw_beacon(verification).signed(schedule.round(), signature),
    )
}

fun require_source(verification: &Verification, is_beacon: bool) {
    require(verification.terms().draws_from_beacon() == is_beacon, refusal::wrong_seed_source!())
}

fun draw_beacon(verification: &Verification): Beacon {
    require_source(verification, true);
    verification.terms().beacon().destroy_some()
}

fun fix_roster(
    verification: &mut Verification,
    seed: Option<address>,
    round: Option<u64>,
    registry: &Registry,
    inputs: &Inputs,
    act: &Act,
) {
    require_awaits_draw(verification.attempt(), act);
    require(verification.attempt().schedule().is_none(), refusal::already_exists!());
    let (parties, earlier) = (verification.parties(), verification.dispute().earlier_seats());
    let eligible = registry.roster().fix(&parties, verification.benched(), earlier);
    let schedule = schedule::new(seed, round, act.now_ms(), inputs.registry_head(), eligible);
    verification.attempt_mut().schedule_mut().fill(schedule)
}

fun take_schedule(attempt: &mut Attempt, act: &Act): Schedule {
    require_awaits_draw(attempt, act);
    require(attempt.schedule().is_some(), refusal::wrong_stage!());
    attempt.schedule_mut().extract()
}

fun seat_jury(
    attempt: &mut Attempt,
    seed: address,
    schedule: Schedule,
    registry: &Registry,
    act: &mut Act,
) {
    let panel = draw::draw(seed, registry.roster().recall(schedule.eligible()));
    let (attempt_id, until_ms) = (attempt.attempt_id(), attempt.offer_deadline_ms(act.now_ms()));
    let jury = jury::offer(attempt_id, schedule.registry_head(), seed, panel, until_ms, act);
    attempt.seat_jury(jury, act)
}

fun require_awaits_draw(attempt: &Attempt, act: &Act) {
    attempt.require_stage(stage::review_requested!());
    require(!attempt.evidence_roots().is_empty(), refusal::no_evidence!());
    act.require_by(attempt.draw_deadline_ms())
}
