//! The numbers that fit the method to one model. A seat's manifest pins them.

use openverdict_protocol::juror::LocalPin;
use openverdict_protocol::vote::Outcome;

use crate::Error;

/// Scores and log-odds are in thousandths.
pub(super) struct Calibration {
    /// By how much "supports" must lead the other two scores for a YES.
    pub(super) supported: i64,
    /// The same of "refutes", for a NO.
    pub(super) refuted: i64,
    /// For a language model, the least conflict of a passage that a NO rests on.
    pub(super) conflict: Option<i64>,
    /// The same, of one event in two years, for it to be one that happens only once.
    pub(super) once: Option<i64>,
    /// How far short of those a passage may fall, and still be cited beside others. It must
    /// exceed them by as much to be held against others.
    pub(super) slack: i64,
    /// The log-odds that a vote is right, if it only just has its lead.
    yes_odds: i64,
    no_odds: i64,
    /// What they gain with each logit beyond that.
    weight: i64,
    /// Whether each passage is also read alone, to find sources in conflict.
    pub(super) reads_each: bool,
    pub(super) reads_criteria: bool,
}

impl Calibration {
    pub(super) fn of(pin: &LocalPin) -> Result<Self, Error> {
        let get = |name| {
            pin.parameters.get(name).copied().map(i64::from).ok_or(Error::MissingParameter(name))
        };
        Ok(Self {
            supported: get("supported")?,
            refuted: get("refuted")?,
            conflict: get("conflict").ok(),
            once: get("once").ok(),
            slack: get("slack")?,
            yes_odds: get("yesOdds")?,
            no_odds: get("noOdds")?,
            weight: get("weight")?,
            reads_each: get("each")? == 1,
            reads_criteria: pin.reads_criteria(),
        })
    }

    /// That a vote for `side` is right.
    pub(super) fn log_odds(&self, side: Outcome, strength: i64) -> i64 {
        let start = if side == Outcome::Yes { self.yes_odds } else { self.no_odds };
        start + self.weight.saturating_mul(strength) / 1000
    }
}
