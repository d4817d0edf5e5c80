/// The draw on `sui::random`.
#[test_only]
module openverdict::roll_tests;

use openverdict::claim::Claim;
use openverdict::compose;
use openverdict::record::Recorded;
use openverdict::relay;
use openverdict::test_court::{Self, TestCourt};
use openverdict_verification::events::{CommitteeSelected, SeedRolled};
use std::bcs::to_bytes;
use std::unit_test::assert_eq;
use sui::event;
use sui::random::Random;
use sui::sui::SUI;
use sui::test_scenario;

#[test]
fun a_roll_emits_and_records_its_seed_and_draws_nobody() {
    let mut test_court = test_court::staffed();
    let mut claim = test_court.frozen<SUI>(0);
    let seed = relay_roll(&mut test_court, &mut claim, compose::roll());
    let expected = vector[claim.verification_id().to_bytes(), seed.to_bytes()].flatten();
    assert_eq!(event::events_by_type<SeedRolled>().map!(|it| to_bytes(&it)), vector[expected]);
    assert!(event::events_by_type<CommitteeSelected>().is_empty());
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test]
fun two_rolls_get_two_seeds() {
    let mut test_court = test_court::staffed();
    let (mut first, mut second) = (test_court.frozen<SUI>(0), test_court.frozen<SUI>(0));
    let seed = relay_roll(&mut test_court, &mut first, compose::roll());
    assert!(seed != relay_roll(&mut test_court, &mut second, compose::roll()));
    vector[first, second].do!(|claim| test_scenario::return_shared(claim));
    test_court.end();
}

#[test]
fun the_jury_follows_from_the_recorded_seed_alone() {
    let mut test_court = test_court::staffed();
    let mut claims = vector::tabulate!(3, |_| test_court.frozen<SUI>(0));
    let seed = relay_roll(&mut test_court, &mut claims[0], compose::roll());
    test_court.roll(&mut claims[1], seed);
    test_court.roll(&mut claims[2], @0x1);
    claims.do_mut!(|claim| {
        test_court.next_tx();
        test_court.wait(1_000);
        test_court.draw(claim)
    });
    let juries = claims.map_ref!(|claim| test_court::jurors(claim));
    assert_eq!(juries[0], juries[1]);
    assert!(juries[0] != juries[2]);
    claims.do!(|claim| test_scenario::return_shared(claim));
    test_court.end();
}

#[test]
fun a_change_of_the_roster_after_the_roll_does_not_reach_the_draw() {
    let mut test_court = test_court::staffed();
    let (mut before, mut after) = (test_court.frozen<SUI>(0), test_court.frozen<SUI>(0));
    test_court.roll(&mut before, @0x1);
    test_court.roll(&mut after, @0x1);
    test_court.draw(&mut before);
    let jurors = test_court::jurors(&before);
    let newcomer = test_court::profile(compose::seat_key(9), 0);
    test_court.change(compose::admin(), compose::enroll(vector[newcomer], vector[jurors[0]]));
    test_court.change(compose::admin(), compose::enroll(vector[], vector[jurors[3]]));
    test_court.draw(&mut after);
    assert_eq!(test_court::jurors(&after), jurors);
    vector[before, after].do!(|claim| test_scenario::return_shared(claim));
    test_court.end();
}

#[test, expected_failure(abort_code = 9, location = openverdict_registry::refusal)]
fun there_is_no_second_roll_while_the_draw_waits() {
    let mut test_court = test_court::staffed();
    let mut claim = test_court.frozen<SUI>(0);
    relay_roll(&mut test_court, &mut claim, compose::roll());
    relay_roll(&mut test_court, &mut claim, compose::roll());
    abort
}

#[test, expected_failure(abort_code = 18, location = openverdict_registry::refusal)]
fun there_is_no_second_roll_after_the_draw() {
    let mut test_court = test_court::staffed();
    let mut claim = test_court.frozen<SUI>(0);
    relay_roll(&mut test_court, &mut claim, compose::roll());
    test_court.draw(&mut claim);
    relay_roll(&mut test_court, &mut claim, compose::roll());
    abort
}

#[test, expected_failure(abort_code = 6, location = openverdict_registry::refusal)]
fun there_is_no_draw_in_one_step() {
    let mut test_court = test_court::staffed();
    let mut claim = test_court.frozen<SUI>(0);
    test_court.act(&mut claim, compose::stranger(), compose::draw());
    abort
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun no_public_function_rolls() {
    let mut test_court = test_court::staffed();
    let mut claim = test_court.frozen<SUI>(0);
    test_court.act(&mut claim, compose::stranger(), compose::roll());
    abort
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun the_function_that_takes_randomness_only_rolls() {
    let mut test_court = test_court::staffed();
    let mut claim = test_court.frozen<SUI>(0);
    test_court.roll(&mut claim, @0x1);
    relay_roll(&mut test_court, &mut claim, compose::draw_from_roll());
    abort
}

/// In a transaction of its own. Returns the seed in its record.
fun relay_roll(test_court: &mut TestCourt, claim: &mut Claim<SUI>, action: vector<u8>): address {
    test_court.scenario().next_tx(@0x0);
    let mut random: Random = test_court.scenario().take_shared();
    if (test_court.scenario().ctx().epoch() == 0) {
        random.update_randomness_state_for_testing(0, b"a round", test_court.scenario().ctx());
    };
    // So that the one round is published once.
    test_court.scenario().next_epoch(test_court::sender());
    let command = test_court.next_step(claim, compose::stranger(), action);
    let (court, clock, ctx) = test_court.parts();
    relay::roll(court, claim, command, &random, clock, ctx);
    test_scenario::return_shared(random);
    let (_, seed, _, _) = event::events_by_type<Recorded>()[0].recorded_for_testing();
    seed.destroy_some()
}
