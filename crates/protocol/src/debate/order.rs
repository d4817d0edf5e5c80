//! Who speaks next, and whom they answer. Seats are indexed from 0.
//!
//! 1. A seat's side is its last spoken stance before the exchange, else its first vote.
//! 2. The smallest side opens; a tie goes to the side with the lowest seat.
//! 3. With one side only, the first skeptic opens.
//! 4. The smallest and the largest side alternate, and the rest follow in seat order.
//! 5. A seat that the last speaker questioned goes next, if it has not had its turn.
//! 6. Otherwise the question waits for that seat's next turn.
//! 7. A seat answers its questioner, else the last speaker of this exchange, else the last
//!    opposing speaker, else the last speaker, else the first opposing seat.
//! 8. The order depends only on recorded turns, so whoever loses a race plans again.

use super::MAX_EXCHANGES;
use crate::{juror::Role, vote::Outcome};

#[derive(Clone, Copy, Debug)]
pub struct Debater {
    pub role: Role,
    pub first_vote: Outcome,
}

/// As much of a turn as the order depends on. A skipped turn has no stance.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub seat: usize,
    pub stance: Option<Outcome>,
    pub asks: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub seat: usize,
    /// From 1.
    pub exchange: u8,
    pub answers: Option<usize>,
    /// The ordinal of the turn whose question this seat still owes an answer.
    pub question: Option<usize>,
}

pub fn next(seats: &[Debater], moves: &[Move]) -> Option<Slot> {
    let finished = moves.len().checked_div(seats.len())?;
    if finished >= MAX_EXCHANGES.into() || converged_after(seats, moves).is_some() {
        return None;
    }
    let (earlier, current) = moves.split_at(finished * seats.len());
    let sides = stances(seats, earlier);
    let waiting = |seat: &usize| current.iter().all(|made| made.seat != *seat);
    let questioned = last_spoken(moves, |_| true).and_then(|last| last.asks).filter(waiting);
    let seat = questioned.or_else(|| planned(seats, &sides).into_iter().find(waiting))?;

    let since_last_turn = moves.iter().enumerate().rev().take_while(|(_, made)| made.seat != seat);
    let question = since_last_turn
        .filter(|(_, made)| made.asks == Some(seat))
        .map(|(ordinal, _)| ordinal)
        .next();
    let opposes = |other: usize| sides[other] != sides[seat];
    let answers = question
        .map(|ordinal| &moves[ordinal])
        .or_else(|| last_spoken(current, |other| other != seat))
        .or_else(|| last_spoken(moves, opposes))
        .or_else(|| last_spoken(moves, |other| other != seat))
        .map(|made| made.seat)
        .or_else(|| (0..seats.len()).find(|&other| opposes(other)));
    Some(Slot { seat, exchange: finished as u8 + 1, answers, question })
}

/// The first whole exchange in which somebody spoke and no speaker changed stance.
pub fn converged_after(seats: &[Debater], moves: &[Move]) -> Option<u8> {
    (1..=MAX_EXCHANGES).find(|&exchange| {
        let start = (usize::from(exchange) - 1) * seats.len();
        moves.get(start..start + seats.len()).is_some_and(|turns| {
            let before = stances(seats, &moves[..start]);
            let mut spoken = turns.iter().filter(|made| made.stance.is_some()).peekable();
            spoken.peek().is_some() && spoken.all(|made| made.stance == Some(before[made.seat]))
        })
    })
}

fn stances(seats: &[Debater], moves: &[Move]) -> Vec<Outcome> {
    let stance = |(seat, debater): (usize, &Debater)| {
        last_spoken(moves, |other| other == seat)
            .and_then(|made| made.stance)
            .unwrap_or(debater.first_vote)
    };
    seats.iter().enumerate().map(stance).collect()
}

fn last_spoken(moves: &[Move], by: impl Fn(usize) -> bool) -> Option<&Move> {
    moves.iter().rev().find(|made| made.stance.is_some() && by(made.seat))
}

/// The order of an exchange before any question. A seat's first appearance is the one that counts.
fn planned(seats: &[Debater], stances: &[Outcome]) -> Vec<usize> {
    let side =
        |outcome: &Outcome| (0..seats.len()).filter(|&seat| stances[seat] == *outcome).collect();
    let mut sides: Vec<Vec<usize>> = Outcome::every().map(|it| side(&it)).collect();
    sides.retain(|side| !side.is_empty());
    sides.sort_by_key(|side| (side.len(), side[0]));
    let mut order: Vec<usize> = match &sides[..] {
        [minority, .., majority] => {
            minority.iter().zip(majority).flat_map(|(a, b)| [*a, *b]).collect()
        }
        _ => seats.iter().position(|seat| seat.role == Role::Skeptic).into_iter().collect(),
    };
    order.extend(0..seats.len());
    order
}
