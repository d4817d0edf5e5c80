/// Large rosters against the size of a Sui object.
#[test_only]
module openverdict::roster_tests;

use openverdict::compose;
use openverdict::test_court::{Self, TestCourt};
use std::bcs::to_bytes;
use std::unit_test::assert_eq;
use sui::sui::SUI;
use sui::test_scenario;

const SEATS_PER_COMMAND: u64 = 64;
const STAKE: u64 = 100_000_000;

#[test]
fun a_jury_is_drawn_from_256_seats_and_one_more_is_staked() {
    let mut test_court = with_seats(256);
    test_court.stake(compose::seat_key(0), 0, STAKE, vector[STAKE]);
    let mut claim = test_court.frozen<SUI>(0);
    test_court.roll(&mut claim, @0x1);
    assert!(to_bytes(&claim).length() < 2_000);
    test_court.next_tx();
    test_court.draw(&mut claim);
    assert_eq!(test_court::jurors(&claim).length(), 5);
    test_scenario::return_shared(claim);
    test_court.end();
}

fun with_seats(count: u64): TestCourt {
    let mut test_court = test_court::founded();
    (count / SEATS_PER_COMMAND).do!(|command| {
        let profiles = vector::tabulate!(SEATS_PER_COMMAND, |n| {
            let number = command * SEATS_PER_COMMAND + n;
            test_court::profile(sui::address::from_u256(1_000 + (number as u256)), number)
        });
        test_court.change(compose::admin(), compose::enroll(profiles, vector[]));
        test_court.next_tx();
    });
    test_court
}
