/// Large rosters against the size of a Sui object.
#[test_only]
module openverdict::roster_tests;

use openverdict::act;
use openverdict::agent;
use openverdict::catalog;
use openverdict::test_court::{Self, TestCourt};
use openverdict::compose;
use openverdict::ids;
use openverdict::reader;
use openverdict::roster;
use std::bcs::to_bytes;
use std::unit_test::{assert_eq, destroy};
use sui::sui::SUI;
use sui::test_scenario;

const SEATS_PER_COMMAND: u64 = 64;
/// Sui's limit, less room for the dynamic field around the value.
const MAX_VALUE_BYTES: u64 = 256_000 - 1_000;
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

#[test]
fun a_full_roster_and_a_full_catalog_each_fit_one_object() {
    let (mut roster, mut catalog) = (roster::new(&mut tx_context::dummy()), catalog::new());
    let (label, stake) = (ids::agents(@0x1, 0), option::some(agent::new_stake(@0x2, STAKE)));
    let mut act = act::new(@0x0, @0x0, 0);
    let mut name = vector::tabulate!(128, |_| 0x2d);
    512u64.do!(|number| {
        *&mut name[126] = 0x61 + (number / 26 as u8);
        *&mut name[127] = 0x61 + (number % 26 as u8);
        let profile = agent::read_profile(&mut reader::new(compose::profile(@0x3, name, 1)));
        roster.register(label, profile, stake, &mut act);
        catalog.list(*profile.listing(), &vector[], &mut act)
    });
    assert!(to_bytes(&roster).length() <= MAX_VALUE_BYTES);
    assert!(to_bytes(&catalog).length() <= MAX_VALUE_BYTES);
    destroy(roster);
    destroy(catalog)
}

#[test, expected_failure(abort_code = 12, location = openverdict::refusal)]
fun the_roster_takes_no_513th_seat() {
    let mut roster = roster::new(&mut tx_context::dummy());
    let (label, mut act) = (ids::agents(@0x1, 0), act::new(@0x0, @0x0, 0));
    let profile = agent::read_profile(&mut reader::new(test_court::profile(@0x3, 0)));
    513u64.do!(|_| roster.register(label, profile, option::none(), &mut act));
    abort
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
