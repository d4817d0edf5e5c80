/// What a consumer reads, and what its tests are given.
#[test_only]
module openverdict_rulings::ruling_tests;

use openverdict_rulings::authority;
use openverdict_rulings::certificate::Certificate;
use openverdict_rulings::ruling::Ruling;
use openverdict_rulings::testing;
use std::unit_test::assert_eq;
use sui::test_scenario::{Self, Scenario};

#[test]
fun a_jury_gives_a_reviewed_ruling_with_a_truth_score() {
    let mut scenario = test_scenario::begin(@0xa);
    let answers = vector[option::some(true), option::some(false), option::none()];
    let rulings = answers.map!(|answer| certified(&mut scenario, answer, option::some(8_000)));
    scenario.end();
    assert!(rulings[0].is_yes() && rulings[1].is_no() && rulings[2].is_unresolved());
    assert!(rulings.all!(|it| it.is_reviewed() && it.truth_score_bps().contains(&8_000)));
}

#[test]
fun an_unchallenged_proposal_gives_a_ruling_with_neither() {
    let mut scenario = test_scenario::begin(@0xa);
    let ruling = certified(&mut scenario, option::some(false), option::none());
    scenario.end();
    assert!(ruling.is_no() && !ruling.is_reviewed() && ruling.truth_score_bps().is_none());
}

#[test]
fun a_later_field_is_absent_until_it_is_set() {
    let mut scenario = test_scenario::begin(@0xa);
    let ruling = certified(&mut scenario, option::some(true), option::none());
    scenario.end();
    let grown = ruling.with_later_field(&authority::for_testing(), 1, b"answer");
    assert_eq!(ruling.later_field(1), option::none());
    assert_eq!(grown.later_field(1), option::some(b"answer"));
}

fun certified(scenario: &mut Scenario, answer: Option<bool>, truth_score_bps: Option<u16>): Ruling {
    testing::certify(@0x1, answer, truth_score_bps, scenario.ctx());
    scenario.next_tx(@0xa);
    let certificate: Certificate = scenario.take_immutable();
    let ruling = *certificate.ruling();
    test_scenario::return_immutable(certificate);
    ruling
}
