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

/// The most options that a question can have.
pub const MAX_OPTIONS: u8 = 16;
/// An option's code is its number plus this.
const OPTION_CODES: u8 = 16;
const OPTION_WORDS: [&str; MAX_OPTIONS as usize] = [
    "OPTION_1",
    "OPTION_2",
    "OPTION_3",
    "OPTION_4",
    "OPTION_5",
    "OPTION_6",
    "OPTION_7",
    "OPTION_8",
    "OPTION_9",
    "OPTION_10",
    "OPTION_11",
    "OPTION_12",
    "OPTION_13",
    "OPTION_14",
    "OPTION_15",
    "OPTION_16",
];

/// What one juror can vote. It is a word in JSON and a one-byte code in BCS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// The statement is true.
    Yes,
    /// It is false.
    No,
    /// The evidence does not settle it.
    Unsure,
    /// The question's option of this number, from 1 to [`MAX_OPTIONS`].
    Option(u8),
}

impl Outcome {
    /// Those of a claim without options.
    pub const ALL: &[Self] = &[Self::Yes, Self::No, Self::Unsure];

    /// Those of a claim with this many options, which may be none.
    pub fn among(options: u8) -> Vec<Self> {
        match options {
            0 => Self::ALL.into(),
            _ => (1..=options).map(Self::Option).chain([Self::Unsure]).collect(),
        }
    }

    /// Those of any claim.
    pub fn every() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().chain((1..=MAX_OPTIONS).map(Self::Option))
    }

    #[doc(hidden)]
    pub fn code(self) -> u8 {
        match self {
            Self::Yes => 1,
            Self::No => 2,
            Self::Unsure => 3,
            Self::Option(number) => OPTION_CODES.saturating_add(number),
        }
    }

    #[doc(hidden)]
    pub fn from_code(code: u8) -> Option<Self> {
        Self::every().find(|it| it.code() == code)
    }

    /// The one that has this word in JSON.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::every().find(|it| it.as_str() == word)
    }

    /// The word for it in JSON, such as `YES` or `OPTION_2`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Yes => "YES",
            Self::No => "NO",
            Self::Unsure => "UNSURE",
            Self::Option(_) => self.pick(&OPTION_WORDS).unwrap_or(&"OPTION"),
        }
    }

    /// Its number, if it is an option.
    pub fn option(self) -> Option<u8> {
        if let Self::Option(number) = self { Some(number) } else { None }
    }

    /// Its own among a question's `options`.
    pub fn pick<T>(self, options: &[T]) -> Option<&T> {
        options.get(usize::from(self.option()?.checked_sub(1)?))
    }

    /// For people: an option's text in quotation marks, or the word.
    pub fn name(self, options: &[String]) -> String {
        self.pick(options).map_or(self.as_str().into(), |text| format!("“{text}”"))
    }

    /// What a certificate says if this is the answer.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Yes => Verdict::Yes,
            Self::No => Verdict::No,
            Self::Unsure => Verdict::Unresolved,
            Self::Option(_) => Verdict::Answered,
        }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Outcome {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => to.serialize_str(self.as_str()),
            false => to.serialize_u8(self.code()),
        }
    }
}

impl<'de> Deserialize<'de> for Outcome {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let found = match from.is_human_readable() {
            true => Self::from_word(&String::deserialize(from)?),
            false => Self::from_code(u8::deserialize(from)?),
        };
        found.ok_or_else(|| serde::de::Error::custom("unknown Outcome"))
    }
}

coded_enum!(
    /// What a certificate can say.
    Verdict {
        /// The statement is true.
        Yes = 1 "YES",
        /// It is false.
        No = 2 "NO",
        /// The jury was unsure, or stayed split.
        Unresolved = 4 "UNRESOLVED",
        /// One of the question's options is the answer.
        Answered = 5 "ANSWERED",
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
    votes.iter().map(|vote| vote.outcome).find(|&outcome| count(votes, outcome) >= QUORUM)
}

/// How many of `votes` are for `outcome`.
pub fn count(votes: &[Vote], outcome: Outcome) -> usize {
    votes.iter().filter(|vote| vote.outcome == outcome).count()
}

/// Each outcome that has votes, with their number.
pub fn tally(votes: &[Vote]) -> Vec<(usize, Outcome)> {
    Outcome::every().map(|it| (count(votes, it), it)).filter(|(count, _)| *count > 0).collect()
}

/// What a final round's votes certify.
pub fn verdict(votes: &[Vote]) -> Verdict {
    quorum(votes).unwrap_or(Outcome::Unsure).verdict()
}

/// The mean probability that the claim is true, rounded half up. No votes give no score, and nor
/// does a vote for an option.
pub fn truth_score_bps(votes: &[Vote]) -> Option<u16> {
    let probability = |vote: &Vote| match vote.outcome {
        Outcome::Yes => Some(vote.confidence_bps),
        Outcome::No => Some(MAX_BPS.saturating_sub(vote.confidence_bps)),
        Outcome::Unsure => Some(MAX_BPS / 2),
        Outcome::Option(_) => None,
    };
    let sum = votes.iter().map(|vote| probability(vote).map(u64::from)).sum::<Option<u64>>()?;
    let count = votes.len() as u64;
    u16::try_from(sum.strict_add(count / 2).checked_div(count)?).ok()
}
