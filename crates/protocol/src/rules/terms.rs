//! What is fixed when a verification opens, for all of its attempts.

use serde::{Deserialize, Serialize};

use super::{Budget, MIST_PER_SUI, Optimistic, Refusal, require};
use crate::{Hash, beacon::Beacon, time, vote::Phase};

/// What Sui's public fact-check entry takes at most: one SUI.
pub const MAX_FACT_CHECK_BUDGET: u64 = MIST_PER_SUI;
pub(super) const MAX_DURATION_MS: u64 = 30 * 24 * 3_600_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// Of the statement and criteria alone, so that asking again shows as the same question.
    pub content_hash: Hash,
    /// The blob that holds the whole [`Submission`](crate::claim::Submission).
    pub submission_hash: Hash,
    pub evidence_cutoff_ms: u64,
    pub not_before_ms: Option<u64>,
    /// How many sites a YES or NO must quote.
    pub min_sites: u8,
    pub search_provider: String,
    /// Offsets from each launch, so that a relaunch leaves nothing to choose.
    pub ladder: Ladder,
    pub budget: Budget,
    /// Absent if the claim goes straight to a jury.
    pub optimistic: Option<Optimistic>,
    /// The beacon to which seats lock their run keys.
    pub beacon: Option<Beacon>,
    /// Whether that beacon seeds the draw, and not the ledger.
    pub draws_from_beacon: bool,
}

impl Terms {
    pub fn validate(&self) -> Result<(), Refusal> {
        let latest = self.evidence_cutoff_ms.max(self.not_before_ms.unwrap_or(0));
        require(latest <= time::MAX_MS, Refusal::TimeOutOfRange)?;
        require((1..=5).contains(&self.min_sites), Refusal::InvalidTerms)?;
        require((1..=64).contains(&self.search_provider.len()), Refusal::InvalidTerms)?;
        self.budget.total()?;
        self.optimistic.iter().try_for_each(Optimistic::validate)?;
        let is_sound =
            |it: Beacon| (1_000..=30_000).contains(&it.period_ms) && it.genesis_ms <= time::MAX_MS;
        require(self.beacon.map_or(!self.draws_from_beacon, is_sound), Refusal::InvalidBeacon)?;
        let rungs = self.ladder.rungs();
        let rising = rungs[0] > 0 && rungs.is_sorted_by(|a, b| a < b);
        require(rising && self.ladder.second.grace_ms <= MAX_DURATION_MS, Refusal::InvalidLadder)?;
        // A time lock opens within one period of the reveal deadline; a second is for the reveal.
        let needed_ms = self.beacon.map_or(0, |beacon| beacon.period_ms.saturating_mul(2));
        let has_time =
            |window: Window| window.grace_ms.saturating_sub(window.reveal_ms) >= needed_ms;
        require(has_time(self.ladder.first) && has_time(self.ladder.second), Refusal::InvalidBeacon)
    }
}

/// A jury's deadlines. Each is an upper bound, and its own millisecond is in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ladder {
    pub first: Window,
    pub discussion_ms: u64,
    pub second: Window,
}

/// One round's deadlines. A reveal after `reveal_ms` is late, but counts until `grace_ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub commit_ms: u64,
    pub reveal_ms: u64,
    pub grace_ms: u64,
}

impl Ladder {
    pub const STANDARD: Self = Self {
        first: Window { commit_ms: 600_000, reveal_ms: 720_000, grace_ms: 780_000 },
        discussion_ms: 1_560_000,
        second: Window { commit_ms: 1_800_000, reveal_ms: 1_920_000, grace_ms: 1_980_000 },
    };

    /// The standard one with every deadline `multiplier` times as far off.
    pub fn times(multiplier: u8) -> Self {
        Self::STANDARD.map(|offset| offset.strict_mul(multiplier.into()))
    }

    /// How many times the standard's time it gives the debate, rounded down, and at least 1. Runs
    /// and turns get as many times theirs.
    pub fn multiplier(&self) -> u64 {
        let debate_ms = |it: &Self| it.discussion_ms.saturating_sub(it.first.grace_ms);
        debate_ms(self).strict_div(debate_ms(&Self::STANDARD)).clamp(1, u8::MAX.into())
    }

    pub fn window(&self, phase: Phase) -> Window {
        match phase {
            Phase::One => self.first,
            Phase::Two => self.second,
        }
    }

    pub(super) fn starting_at(&self, start_ms: u64) -> Self {
        self.map(|offset| start_ms.saturating_add(offset))
    }

    fn map(&self, at: impl Fn(u64) -> u64) -> Self {
        let window = |w: Window| Window {
            commit_ms: at(w.commit_ms),
            reveal_ms: at(w.reveal_ms),
            grace_ms: at(w.grace_ms),
        };
        Self {
            first: window(self.first),
            discussion_ms: at(self.discussion_ms),
            second: window(self.second),
        }
    }

    fn rungs(&self) -> [u64; 7] {
        let Self { first: a, discussion_ms, second: b } = *self;
        [a.commit_ms, a.reveal_ms, a.grace_ms, discussion_ms, b.commit_ms, b.reveal_ms, b.grace_ms]
    }
}
