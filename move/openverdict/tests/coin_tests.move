/// Coins in and out, in SUI and in another coin, and which function takes them.
#[test_only]
module openverdict::coin_tests;

use openverdict::claim::Claim;
use openverdict::compose;
use openverdict::relay;
use openverdict::test_court::{Self, TestCourt};
use openverdict_registry::ids;
use std::unit_test::assert_eq;
use sui::sui::SUI;
use sui::test_scenario;

const STAKE: u64 = 100_000_000;
const BOND: u64 = 1_000_000;
const ONE_SUI: u64 = 1_000_000_000;
const DAY_MS: u64 = 24 * 3_600_000;

public struct Gold has drop ()

#[test]
fun a_claim_in_another_coin_pays_in_that_coin_and_adds_to_no_earnings() {
    let mut test_court = test_court::staffed();
    let claim = test_court.certified<Gold>(1_000);
    assert_eq!(claim.vault_for_testing(), 0);
    let tickets = ids::tickets(claim.verification_id());
    test_court.collect<Gold>(compose::admin(), compose::withdraw(0, tickets.nth(0)));
    test_court.collect<Gold>(compose::operator(), compose::withdraw(0, tickets.nth(1)));
    assert_eq!(test_court.wallet<Gold>(ids::sui_address(compose::admin())), vector[50]);
    assert_eq!(test_court.wallet<Gold>(ids::sui_address(compose::operator())), vector[190]);
    assert_eq!(earned(&mut test_court, &claim), 0);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test]
fun a_reward_in_sui_adds_to_the_earnings() {
    let mut test_court = test_court::staffed();
    let claim = test_court.certified<SUI>(1_000);
    assert_eq!(earned(&mut test_court, &claim), 190);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test, expected_failure(abort_code = 1003, location = openverdict_registry::refusal)]
fun a_ticket_is_not_paid_in_another_coin() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<Gold>(7, option::none());
    test_court.act(&mut claim, compose::creator(), compose::cancel());
    let ticket_id = ids::tickets(claim.verification_id()).nth(0);
    test_court.collect<SUI>(compose::creator(), compose::withdraw(0, ticket_id));
    abort
}

#[test, expected_failure(abort_code = 1003, location = openverdict_registry::refusal)]
fun a_bond_is_not_reclaimed_in_another_coin() {
    let mut test_court = test_court::staffed();
    let seat = unstaked(&mut test_court);
    test_court.collect<Gold>(compose::stranger(), compose::reclaim(0, seat));
    abort
}

#[test]
fun change_goes_to_the_sender_and_a_bond_to_the_staker() {
    let mut test_court = test_court::staffed();
    let seat = unstaked(&mut test_court);
    test_court.collect<SUI>(compose::stranger(), compose::reclaim(0, seat));
    assert_eq!(test_court.wallet<SUI>(test_court::sender()), vector[3]);
    assert_eq!(test_court.wallet<SUI>(ids::sui_address(compose::stranger())), vector[STAKE]);
    test_court.end();
}

#[test]
fun a_slash_goes_where_no_key_can_reach_it() {
    let mut test_court = test_court::staffed();
    9u64.do!(|n| {
        test_court.stake(compose::seat_key(n), n, STAKE, vector[STAKE]);
        let enrolled = test_court.seat_id(1, n);
        test_court.change(compose::admin(), compose::enroll(vector[], vector[enrolled]))
    });
    let mut claim = test_court.frozen<SUI>(0);
    test_court.roll(&mut claim, @0x1);
    test_court.draw(&mut claim);
    test_court.commit_all(&mut claim);
    test_court.wait(300_001);
    test_court.act(&mut claim, compose::stranger(), compose::lapse());
    assert_eq!(test_court.wallet<SUI>(@0x0), vector[5 * (STAKE / 5)]);
    assert_eq!(test_court.court().burned_for_testing(), 5 * (STAKE / 5));
    assert_eq!(test_court.wallet<SUI>(test_court::sender()), vector[]);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test, expected_failure(abort_code = 37, location = openverdict_registry::refusal)]
fun a_stake_must_be_paid_in_full() {
    test_court::staffed().stake(compose::seat_key(9), 0, STAKE, vector[STAKE - 1]);
    abort
}

#[test]
fun a_fact_check_takes_one_sui() {
    let mut test_court = test_court::founded();
    start_fact_check(&mut test_court, ONE_SUI, option::none());
    assert_eq!(test_court.wallet<SUI>(test_court::sender()), vector[ONE_SUI]);
    let claim: Claim<SUI> = test_court.scenario().take_shared();
    assert_eq!(claim.vault_for_testing(), ONE_SUI);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test, expected_failure(abort_code = 38, location = openverdict_registry::refusal)]
fun a_fact_check_takes_no_more() {
    start_fact_check(&mut test_court::founded(), ONE_SUI + 1, option::none());
    abort
}

#[test, expected_failure(abort_code = 15, location = openverdict_registry::refusal)]
fun a_fact_check_is_not_optimistic() {
    start_fact_check(&mut test_court::founded(), 0, option::some(BOND));
    abort
}

#[test, expected_failure(abort_code = 4, location = openverdict_registry::refusal)]
fun nobody_else_chooses_the_coin_of_a_claim() {
    let mut test_court = test_court::founded();
    test_court.scenario().next_tx(@0xbad);
    let _claim = test_court.open<Gold>(7, option::none());
    abort
}

#[test]
fun a_bond_in_another_coin_joins_the_vault() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<Gold>(7, option::some(BOND));
    post(&mut test_court, &mut claim, compose::propose(1, BOND));
    assert_eq!(claim.vault_for_testing(), 7 + BOND);
    assert_eq!(test_court.wallet<Gold>(test_court::sender()), vector[2]);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun a_proposal_does_not_pass_without_coins() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<SUI>(0, option::some(BOND));
    test_court.step(&mut claim, compose::stranger(), compose::propose(1, BOND));
    abort
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun the_function_for_bonds_takes_nothing_else() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<Gold>(0, option::some(BOND));
    post(&mut test_court, &mut claim, compose::lapse());
    abort
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun a_stake_does_not_pass_without_coins() {
    test_court::founded().change(compose::stranger(), compose::stake(@0x1, STAKE));
    abort
}

#[test, expected_failure(abort_code = 1002, location = openverdict_registry::refusal)]
fun the_bank_takes_no_other_command() {
    test_court::founded().collect<SUI>(compose::admin(), compose::change(1, compose::pause(1)));
    abort
}

/// A seat that was staked with 3 MIST to spare, and unstaked a day ago.
fun unstaked(test_court: &mut TestCourt): address {
    test_court.stake(compose::seat_key(9), 0, STAKE, vector[STAKE - 2, 5]);
    let seat = test_court.seat_id(3, 9);
    test_court.change(compose::stranger(), compose::unstake(seat));
    test_court.wait(DAY_MS);
    seat
}

/// By its first juror. A seat's book ends with what it earned, what it lost and an empty pool.
fun earned<T>(test_court: &mut TestCourt, claim: &Claim<T>): u64 {
    let book = test_court.court().seat_bytes_for_testing(test_court::jurors(claim)[0]);
    sui::bcs::new(book.skip(book.length() - 8 - 8 - 18)).peel_u64()
}

fun start_fact_check(test_court: &mut TestCourt, budget: u64, bond: Option<u64>) {
    let command = test_court.sign(compose::creator(), compose::open(@0x1, budget, bond));
    let payment = test_court.coins<SUI>(vector[2 * ONE_SUI]);
    let (court, clock, ctx) = test_court.parts();
    relay::start_fact_check(court, payment, command, clock, ctx)
}

fun post(test_court: &mut TestCourt, claim: &mut Claim<Gold>, action: vector<u8>) {
    let command = test_court.next_step(claim, compose::stranger(), action);
    let payment = test_court.coins(vector[BOND + 2]);
    let (_, clock, ctx) = test_court.parts();
    relay::bond(claim, payment, command, clock, ctx)
}
