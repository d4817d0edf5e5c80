//! One answer to a labelled claim, whether a jury's, a model's or a seat's, and how such answers fare.

use std::cmp::{Ordering, Reverse};

use openverdict_protocol::vote::{self, MAX_BPS, Outcome, Verdict, Vote};
use serde::Serialize;

use super::estimate::{Estimate, mean};

const BINS: u16 = 10;
const EVEN_BPS: u16 = MAX_BPS / 2;

#[derive(Clone, Copy)]
pub(crate) struct Opinion {
    pub(crate) label: Verdict,
    pub(crate) answer: Verdict,
    pub(crate) score_bps: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Right,
    Wrong,
    Undecided,
}

#[derive(Serialize)]
pub(crate) struct Performance {
    pub(crate) claims: usize,
    /// Those answered YES or NO.
    pub(crate) decided: usize,
    /// Those of the decided that match their label.
    pub(crate) correct: usize,
    pub(crate) coverage: Option<Estimate>,
    pub(crate) accuracy: Option<Estimate>,
    pub(crate) brier: Option<Estimate>,
}

/// The claims whose Truth Score fell in one tenth of the scale.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Bin {
    pub(crate) claims: usize,
    pub(crate) mean_score: f64,
    pub(crate) labelled_yes: Estimate,
}

/// What answering only the surest claims, by the side of their score, would give.
#[derive(Serialize)]
pub(crate) struct Cut {
    pub(crate) coverage: f64,
    pub(crate) accuracy: Estimate,
}

impl Opinion {
    /// The side with more of `votes`, however few.
    pub(crate) fn leaning(label: Verdict, votes: &[Vote]) -> Self {
        let count = |outcome| votes.iter().filter(|vote| vote.outcome == outcome).count();
        let answer = side(count(Outcome::Yes).cmp(&count(Outcome::No)));
        Self { label, answer, score_bps: vote::truth_score_bps(votes) }
    }

    pub(crate) fn mark(self) -> Mark {
        match self.answer {
            Verdict::Unresolved => Mark::Undecided,
            answer if answer == self.label => Mark::Right,
            _ => Mark::Wrong,
        }
    }

    /// The score, and whether the claim is true. A claim labelled UNRESOLVED is neither.
    fn forecast(self) -> Option<(u16, bool)> {
        (self.label != Verdict::Unresolved).then_some((self.score_bps?, self.label == Verdict::Yes))
    }
}

impl Performance {
    pub(crate) fn of(opinions: &[Opinion]) -> Self {
        let count = |mark| opinions.iter().filter(|opinion| opinion.mark() == mark).count();
        let (claims, correct) = (opinions.len(), count(Mark::Right));
        let decided = correct + count(Mark::Wrong);
        let squared_errors: Vec<_> = forecasts(opinions)
            .map(|(score_bps, is_true)| (probability(score_bps) - f64::from(is_true)).powi(2))
            .collect();
        Self {
            claims,
            decided,
            correct,
            coverage: Estimate::share(decided, claims),
            accuracy: Estimate::share(correct, decided),
            brier: Estimate::mean(&squared_errors),
        }
    }
}

/// The Brier score of giving every claim the share of them that is true.
pub(crate) fn uninformed_brier(opinions: &[Opinion]) -> Option<f64> {
    let truths: Vec<_> = forecasts(opinions).map(|(_, is_true)| f64::from(is_true)).collect();
    mean(&truths).map(|share| share * (1.0 - share))
}

/// Empty bins are left out.
pub(crate) fn reliability(opinions: &[Opinion]) -> Vec<Bin> {
    let bin_of = |score_bps: u16| (score_bps / (MAX_BPS / BINS)).min(BINS - 1);
    let bin = |number| {
        let held: Vec<_> = forecasts(opinions).filter(|it| bin_of(it.0) == number).collect();
        let scores: Vec<_> = held.iter().map(|(score_bps, _)| probability(*score_bps)).collect();
        let true_ones = held.iter().filter(|(_, is_true)| *is_true).count();
        Some(Bin {
            claims: held.len(),
            mean_score: mean(&scores)?,
            labelled_yes: Estimate::share(true_ones, held.len())?,
        })
    };
    (0..BINS).filter_map(bin).collect()
}

/// Claims that are equally sure enter together, so the order of the file makes no difference.
pub(crate) fn accuracy_by_coverage(opinions: &[Opinion]) -> Vec<Cut> {
    let mut calls: Vec<(u16, bool)> = (opinions.iter())
        .filter_map(|opinion| {
            let score_bps = opinion.score_bps.filter(|score_bps| *score_bps != EVEN_BPS)?;
            Some((score_bps.abs_diff(EVEN_BPS), side(score_bps.cmp(&EVEN_BPS)) == opinion.label))
        })
        .collect();
    calls.sort_by_key(|(sureness, _)| Reverse(*sureness));
    let (mut answered, mut right) = (0, 0);
    let cut = |tied: &[(u16, bool)]| {
        answered += tied.len();
        right += tied.iter().filter(|(_, is_right)| *is_right).count();
        let coverage = answered as f64 / opinions.len() as f64;
        Some(Cut { coverage, accuracy: Estimate::share(right, answered)? })
    };
    calls.chunk_by(|a, b| a.0 == b.0).filter_map(cut).collect()
}

fn forecasts(opinions: &[Opinion]) -> impl Iterator<Item = (u16, bool)> {
    opinions.iter().filter_map(|opinion| opinion.forecast())
}

fn probability(score_bps: u16) -> f64 {
    f64::from(score_bps) / f64::from(MAX_BPS)
}

fn side(yes_against_no: Ordering) -> Verdict {
    match yes_against_no {
        Ordering::Greater => Verdict::Yes,
        Ordering::Less => Verdict::No,
        Ordering::Equal => Verdict::Unresolved,
    }
}
