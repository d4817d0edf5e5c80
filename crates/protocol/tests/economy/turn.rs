use openverdict_protocol::{
    Hash,
    rules::*,
    vote::{Outcome::*, Phase},
};

use crate::{case::Case, cast::*};

fn call(ordinal: u32) -> SeatAction {
    SeatAction::Call { ordinal, request_hash: Hash::ZERO }
}

fn speak(ordinal: u32) -> SeatAction {
    SeatAction::Speak { ordinal, reply_hash: Hash([1; 32]) }
}

/// Seat 0 is independent.
fn debating() -> Case {
    Case::with_staked_seat(true).0.locked().voted([Yes, Yes, Yes, No, No])
}

#[test]
fn only_the_operator_calls_an_independent_seat_and_only_in_a_debate() {
    let mut case = debating();
    assert_eq!(case.seat(ENROLLED, 0, call(0)), Err(Refusal::WrongSigner));
    assert_eq!(case.seat(OPERATOR, 1, call(0)), Err(Refusal::NotIndependent));
    assert_eq!(case.seat(OPERATOR, 0, call(15)), Err(Refusal::NotItsTurn));
    assert_eq!(case.after(1_560_001).seat(OPERATOR, 0, call(0)), Err(Refusal::TooLate));
    assert_eq!(case.seat(OPERATOR, 0, call(14)), Ok(()));
    let mut voting = case.then(OPERATOR, freeze(Phase::Two));
    assert_eq!(voting.seat(OPERATOR, 0, call(0)), Err(Refusal::WrongStage));
}

#[test]
fn a_called_seat_speaks_once_within_a_minute_and_nobody_speaks_for_it() {
    let mut case = debating();
    assert_eq!(case.seat(ENROLLED, 0, speak(2)), Err(Refusal::NotItsTurn));
    case.seat(OPERATOR, 0, call(2)).unwrap();
    let mut case = case.after(60_000);
    assert_eq!(case.after(1).seat(ENROLLED, 0, speak(2)), Err(Refusal::TooLate));
    assert_eq!(case.seat(OPERATOR, 0, speak(2)), Err(Refusal::WrongSigner));
    assert_eq!(case.seat(ENROLLED, 0, speak(3)), Err(Refusal::NotItsTurn));
    assert_eq!(case.seat(ENROLLED, 0, speak(2)), Ok(()));
    assert_eq!(case.seat(ENROLLED, 0, speak(2)), Err(Refusal::AlreadyDone));
    assert_eq!(case.attempt().called_turns[0].spoken.unwrap().reply_hash, Hash([1; 32]));
}

#[test]
fn a_seat_keeps_the_floor_until_it_speaks_or_its_time_is_up() {
    let mut case = debating();
    case.seat(OPERATOR, 0, call(2)).unwrap();
    assert_eq!(case.after(60_000).seat(OPERATOR, 0, call(7)), Err(Refusal::TooEarly));
    assert_eq!(case.after(60_001).seat(OPERATOR, 0, call(7)), Ok(()));
    case.seat(ENROLLED, 0, speak(2)).unwrap();
    assert_eq!(case.seat(OPERATOR, 0, call(2)), Err(Refusal::NotItsTurn));
    assert_eq!(case.seat(OPERATOR, 0, call(7)), Ok(()));
}
