//! Votes, the quorum and the Truth Score.

use serde::{Deserialize, Serialize};

use crate::{Hash, Id, RunKey};

/// The seats on a jury.
pub const JURY_SIZE: usize = 5;
/// The votes that make a verdict.
pub const QUORUM: usize = 4;
/// Certainty, in basis points.
pub const MAX_BPS: u16 = 10_000;

const SALT_DOMAIN: &[u8] = b"OPENVERDICT_SALT_V1";

coded_enum!(
    /// What one juror can vote.
    Outcome {
        /// The statement is true.
        Yes = 1 "YES",
        /// It is false.
        No = 2 "NO",
        /// The evidence does not settle it.
        Unsure = 3 "UNSURE",
    }
);
coded_enum!(
    /// What a certificate can say.
    Verdict {
        /// The statement is true.
        Yes = 1 "YES",
        /// It is false.
        No = 2 "NO",
        /// The jury was unsure, or stayed split.
        Unresolved = 4 "UNRESOLVED",
    }
);

/// A round of voting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Phase {
    /// Each seat researches alone.
    One = 1,
    /// The table vote, after a split has been debated.
    Two = 2,
}

impl From<Phase> for u8 {
    fn from(phase: Phase) -> u8 {
        phase as u8
    }
}

impl TryFrom<u8> for Phase {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        match number {
            1 => Ok(Self::One),
            2 => Ok(Self::Two),
            _ => Err("a phase is 1 or 2"),
        }
    }
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        u8::from(*self).fmt(f)
    }
}

/// One juror's vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Vote {
    /// What it answers.
    pub outcome: Outcome,
    /// Its own estimate of the chance that `outcome` is right, up to [`MAX_BPS`].
    pub confidence_bps: u16,
}

/// `VotePreimageV1`. In BCS: three addresses, `u8` phase, `u8` outcome, `u16` confidence, then
/// four byte vectors, so each hash takes 33 bytes.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct VotePreimage<'a> {
    pub attempt_id: Id,
    pub agent_profile_id: Id,
    pub jury_seat_id: Id,
    pub phase: Phase,
    pub vote: Vote,
    pub evidence_root: Hash,
    pub output_hash: Hash,
    pub run_hash: Hash,
    pub salt: &'a [u8],
}

#[doc(hidden)]
impl VotePreimage<'_> {
    pub fn commitment(&self) -> Hash {
        Hash::of_bcs(&(
            (self.attempt_id, self.agent_profile_id, self.jury_seat_id, self.phase, self.vote),
            [&self.evidence_root.0[..], &self.output_hash.0, &self.run_hash.0, self.salt],
        ))
    }
}

/// The salt follows from the run's key, so whoever can open a run can reveal its vote.
#[doc(hidden)]
pub fn salt(key: &RunKey) -> Hash {
    Hash::of_parts(&[SALT_DOMAIN, &key.0])
}

/// The outcome that at least four votes share.
pub fn quorum(votes: &[Vote]) -> Option<Outcome> {
    let count = |outcome| votes.iter().filter(|vote| vote.outcome == outcome).count();
    Outcome::ALL.iter().copied().find(|&outcome| count(outcome) >= QUORUM)
}

/// What a final round's votes certify.
pub fn verdict(votes: &[Vote]) -> Verdict {
    match quorum(votes) {
        Some(Outcome::Yes) => Verdict::Yes,
        Some(Outcome::No) => Verdict::No,
        Some(Outcome::Unsure) | None => Verdict::Unresolved,
    }
}

/// The mean probability that the claim is true, rounded half up. No votes give no score.
pub fn truth_score_bps(votes: &[Vote]) -> Option<u16> {
    let probability = |vote: &Vote| match vote.outcome {
        Outcome::Yes => vote.confidence_bps,
        Outcome::No => MAX_BPS.saturating_sub(vote.confidence_bps),
        Outcome::Unsure => MAX_BPS / 2,
    };
    let sum: u64 = votes.iter().map(probability).map(u64::from).sum();
    let count = votes.len() as u64;
    u16::try_from(sum.strict_add(count / 2).checked_div(count)?).ok()
}
