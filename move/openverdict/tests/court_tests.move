/// Publishing, the admin's capability and the version gate.
#[test_only]
module openverdict::court_tests;

use openverdict::compose;
use openverdict::court::{Self, AdminCap, Court};
use openverdict::relay;
use openverdict::test_court;
use openverdict_rulings::authority;
use std::unit_test::assert_eq;
use sui::sui::SUI;
use sui::test_scenario;

#[test]
fun creating_shares_the_court_and_gives_the_sender_the_only_capability() {
    let mut scenario = test_scenario::begin(@0xa);
    court::create(authority::founding_cap_for_testing(scenario.ctx()), scenario.ctx());
    let effects = scenario.next_tx(@0xb);
    assert_eq!(effects.shared(), test_scenario::most_recent_id_shared<Court>().to_vec());
    assert_eq!(effects.shared().length(), 1);
    assert_eq!(test_scenario::ids_for_address<AdminCap>(@0xa).length(), 1);
    assert_eq!(effects.transferred_to_account().length(), 1);
    scenario.end();
}

#[test]
fun the_court_does_not_grow_with_its_roster_or_its_claims() {
    let (mut test_court, mut sizes) = (test_court::founded(), vector[]);
    sizes.push_back(std::bcs::to_bytes(test_court.court()).length());
    let profiles = vector::tabulate!(9, |n| test_court::profile(compose::seat_key(n), n));
    test_court.change(compose::admin(), compose::enroll(profiles, vector[]));
    test_scenario::return_shared(test_court.frozen<SUI>(5));
    sizes.push_back(std::bcs::to_bytes(test_court.court()).length());
    assert_eq!(sizes[0], sizes[1]);
    test_court.end();
}

#[test, expected_failure(abort_code = 1, location = openverdict_registry::refusal)]
fun a_command_must_be_signed_for_the_id_of_the_court() {
    let mut test_court = test_court::founded();
    let command = compose::signed(compose::admin(), @0x1, compose::change(1, compose::pause(1)));
    let (court, clock, ctx) = test_court.parts();
    relay::change(court, command, clock, ctx);
    abort
}

#[test, expected_failure(abort_code = 3, location = openverdict_registry::refusal)]
fun the_fixed_signature_is_no_good_for_a_real_key() {
    // The base point.
    let key = @0x5866666666666666666666666666666666666666666666666666666666666666;
    test_court::founded().change(key, compose::pause(1));
    abort
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun the_registry_is_not_founded_without_the_capability() {
    test_court::unfounded().change(compose::admin(), compose::found());
    abort
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun the_capability_only_founds() {
    let mut test_court = test_court::founded();
    test_court.next_tx();
    let cap: AdminCap = test_court.scenario().take_from_sender();
    let command = test_court.next_change(compose::admin(), compose::pause(1));
    let (court, clock, ctx) = test_court.parts();
    relay::found(court, &cap, command, clock, ctx);
    abort
}

#[test, expected_failure(abort_code = 9, location = openverdict_registry::refusal)]
fun the_capability_does_not_found_twice() {
    let mut test_court = test_court::founded();
    test_court.next_tx();
    let cap: AdminCap = test_court.scenario().take_from_sender();
    let command = test_court.next_change(compose::stranger(), compose::found());
    let (court, clock, ctx) = test_court.parts();
    relay::found(court, &cap, command, clock, ctx);
    abort
}

#[test, expected_failure(abort_code = 1001, location = openverdict_registry::refusal)]
fun an_old_package_changes_no_registry() {
    let mut test_court = test_court::founded();
    test_court.court().set_version_for_testing(3);
    test_court.change(compose::admin(), compose::pause(1));
    abort
}

#[test, expected_failure(abort_code = 1001, location = openverdict_registry::refusal)]
fun an_old_package_moves_no_claim() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<SUI>(0, option::none());
    test_court.court().set_version_for_testing(3);
    test_court.act(&mut claim, compose::creator(), compose::cancel());
    abort
}

#[test, expected_failure(abort_code = 1001, location = openverdict_registry::refusal)]
fun an_old_package_pays_nothing() {
    let mut test_court = test_court::founded();
    test_court.court().set_version_for_testing(3);
    test_court.collect<SUI>(compose::creator(), compose::withdraw(0, @0x1));
    abort
}

#[test, expected_failure(abort_code = 1001, location = openverdict_registry::refusal)]
fun a_new_package_opens_nothing_before_the_migration() {
    let mut test_court = test_court::founded();
    test_court.court().set_version_for_testing(0);
    let _claim = test_court.open<SUI>(0, option::none());
    abort
}

#[test, expected_failure(abort_code = 1001, location = openverdict_registry::refusal)]
fun an_old_package_takes_no_step_in_a_claim_that_a_newer_one_has_moved() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<SUI>(0, option::none());
    claim.set_version_for_testing(3);
    test_court.step(&mut claim, compose::operator(), compose::freeze_evidence(@0x1));
    abort
}

#[test]
fun a_migrated_court_takes_commands_again() {
    let mut test_court = test_court::founded();
    test_court.next_tx();
    let cap: AdminCap = test_court.scenario().take_from_sender();
    test_court.court().set_version_for_testing(0);
    court::migrate(test_court.court(), &cap);
    test_court.change(compose::admin(), compose::pause(1));
    assert_eq!(test_court.court().size(), 2);
    test_court.scenario().return_to_sender(cap);
    test_court.end();
}

#[test, expected_failure(abort_code = 1001, location = openverdict_registry::refusal)]
fun an_old_package_cannot_take_the_court_back() {
    let mut test_court = test_court::unfounded();
    let cap: AdminCap = test_court.scenario().take_from_sender();
    test_court.court().set_version_for_testing(3);
    court::migrate(test_court.court(), &cap);
    abort
}
