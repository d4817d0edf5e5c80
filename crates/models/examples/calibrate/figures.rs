//! The fit and the counts that a calibration reports.

use std::fmt;

use openverdict_protocol::vote::{Outcome, Verdict, Vote};

/// A logistic regression of whether a seat's vote was right, on its side and on the log-odds that
/// it gave.
#[derive(Default)]
pub(crate) struct Fit {
    points: Vec<Point>,
}

struct Point {
    /// Whether it is a YES, whether it is a NO, and its strength in logits.
    inputs: [f64; 3],
    is_right: bool,
    weight: f64,
}

/// Those of a seat's parameters that are fitted, in the order of a point's inputs.
pub(crate) const FITTED: [&str; 3] = ["yesOdds", "noOdds", "weight"];

/// Under these a vote's confidence shows its strength, and none is withheld for a low one.
pub(crate) const PROBE: [i32; 3] = [1000, 1000, 100];

impl Fit {
    /// `vote` was cast under [`PROBE`].
    pub(crate) fn add(&mut self, vote: Vote, label: Verdict, weight: f64) {
        let chance = f64::from(vote.confidence_bps) / 10_000.0;
        let [start, _, slope] = PROBE.map(|it| f64::from(it) / 1000.0);
        let strength = ((chance / (1.0 - chance)).ln() - start) / slope;
        let (inputs, side) = match vote.outcome {
            Outcome::Yes => ([1.0, 0.0, strength], Verdict::Yes),
            Outcome::No => ([0.0, 1.0, strength], Verdict::No),
            Outcome::Unsure | Outcome::Option(_) => return,
        };
        self.points.push(Point { inputs, is_right: side == label, weight });
    }

    /// [`FITTED`] in thousandths, by gradient descent.
    pub(crate) fn solve(&self) -> [i32; 3] {
        let mut factors = [0.0_f64; 3];
        let rate = LEARNING_RATE / self.points.iter().map(|it| it.weight).sum::<f64>();
        for _ in 0..STEPS {
            let error = |it: &Point| {
                let log_odds: f64 = it.inputs.iter().zip(factors).map(|(a, b)| a * b).sum();
                it.weight * (1.0 / (1.0 + (-log_odds).exp()) - f64::from(it.is_right))
            };
            let slope =
                |at: usize| self.points.iter().map(|it| error(it) * it.inputs[at]).sum::<f64>();
            factors = std::array::from_fn(|at| factors[at] - rate * slope(at));
        }
        factors.map(|value| (value * 1000.0).round() as i32)
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    asked: f64,
    decided: f64,
    right: f64,
}

impl Tally {
    pub(crate) fn add(&mut self, result: Verdict, label: Verdict, weight: f64) {
        self.asked += weight;
        if result != Verdict::Unresolved {
            self.decided += weight;
            self.right += weight * f64::from(result == label);
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |part: f64, whole: f64| 100.0 * part / whole.max(f64::EPSILON);
        let (decided, right) =
            (percent(self.decided, self.asked), percent(self.right, self.decided));
        write!(f, "{decided:.1}% decided, {right:.1}% of those right")
    }
}

const LEARNING_RATE: f64 = 0.1;
const STEPS: usize = 10_000;
