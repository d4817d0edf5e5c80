//! The numbers that fit the method to one model. A seat's manifest pins them.

use std::collections::BTreeMap;

use crate::Error;

/// All in thousandths.
pub(super) struct Calibration {
    /// The least relevance of a passage that is read.
    pub(super) relevant: i64,
    /// The least that a passage's stance must score over "neither" for it to take a side.
    pub(super) leaning: i64,
    /// The same, for it to count in full and to carry a vote.
    pub(super) firm: i64,
    /// The log-odds of YES are `weight` times the mean lean of the passages, plus `bias`.
    weight: i64,
    bias: i64,
    /// The least log-odds, either way, of a YES or NO.
    pub(super) margin: i64,
    /// The least log-odds, with the other models' added, of a new vote in round two.
    pub(super) persuasion: i64,
    /// The least strength of the passage that such a vote rests on.
    pub(super) ground: i64,
}

impl Calibration {
    pub(super) fn from_parameters(parameters: &BTreeMap<String, i32>) -> Result<Self, Error> {
        let get = |name| {
            parameters.get(name).copied().map(i64::from).ok_or(Error::MissingParameter(name))
        };
        Ok(Self {
            relevant: get("relevant")?,
            leaning: get("leaning")?,
            firm: get("firm")?,
            weight: get("weight")?,
            bias: get("bias")?,
            margin: get("margin")?,
            persuasion: get("persuasion")?,
            ground: get("ground")?,
        })
    }

    pub(super) fn log_odds(&self, mean_lean: i64) -> i64 {
        self.weight.saturating_mul(mean_lean) / 1000 + self.bias
    }
}
