//! What is fixed when a verification opens, for all of its attempts.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Budget, MIST_PER_SUI, Optimistic, Refusal, require};
use crate::{
    Hash,
    beacon::Beacon,
    canonical,
    claim::Submission,
    ids::to_bcs,
    log::Quilt,
    time,
    vote::{MAX_OPTIONS, Outcome, Phase},
};

/// What Sui's public fact-check entry takes at most: one SUI.
pub const MAX_FACT_CHECK_BUDGET: u64 = MIST_PER_SUI;
pub(super) const MAX_DURATION_MS: u64 = 30 * 24 * 3_600_000;
const DEFAULT_ACCEPTANCE_MS: u64 = 20_000;
const EVIDENCE_CUTOFF_MS: u64 = 60_000;
/// The numbers of the later fields.
const ACCEPTANCE_MS: u8 = 1;
const QUILT: u8 = 2;
const OPTIONS: u8 = 3;
const DEADLINE_MS: u8 = 4;
const APPEAL_WINDOW_MS: u8 = 5;
const STATEMENT_HASH: u8 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self", rename_all = "camelCase")]
pub struct Terms {
    /// Of the question alone, so that asking again shows as the same question.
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
    /// How long a drawn seat has to answer its offer, in place of 20 s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acceptance_ms: Option<u64>,
    /// Where the submission is on Walrus.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quilt: Option<Quilt>,
    /// How many named outcomes it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<u8>,
    /// The last instant that the question is about. Until then only YES or an option settles it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline_ms: Option<u64>,
    /// How long a jury's verdict on a bonded claim can be appealed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub appeal_window_ms: Option<u64>,
    /// The content hash of its bare statement, if that is not its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement_hash: Option<Hash>,
}

/// A published Move struct can gain no field. So in BCS the terms end in a list of later fields,
/// each a number and its bytes, in rising order.
type Bcs = (
    Hash,
    Hash,
    u64,
    Option<u64>,
    u8,
    String,
    Ladder,
    Budget,
    Option<Optimistic>,
    Option<Beacon>,
    bool,
    Vec<(u8, Vec<u8>)>,
);

impl Serialize for Terms {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            return Self::serialize(self, to);
        }
        let later = [
            self.acceptance_ms.map(|it| (ACCEPTANCE_MS, to_bcs(&it))),
            self.quilt.map(|it| (QUILT, to_bcs(&it))),
            self.options.map(|it| (OPTIONS, to_bcs(&it))),
            self.deadline_ms.map(|it| (DEADLINE_MS, to_bcs(&it))),
            self.appeal_window_ms.map(|it| (APPEAL_WINDOW_MS, to_bcs(&it))),
            self.statement_hash.map(|it| (STATEMENT_HASH, to_bcs(&it))),
        ];
        let fields: Bcs = (
            self.content_hash,
            self.submission_hash,
            self.evidence_cutoff_ms,
            self.not_before_ms,
            self.min_sites,
            self.search_provider.clone(),
            self.ladder,
            self.budget,
            self.optimistic,
            self.beacon,
            self.draws_from_beacon,
            later.into_iter().flatten().collect(),
        );
        fields.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Terms {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            return Self::deserialize(from);
        }
        let fields = Bcs::deserialize(from)?;

        if !fields.11.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(de::Error::custom("the later fields are out of order"));
        }
        if fields.11.iter().any(|(number, _)| !(ACCEPTANCE_MS..=STATEMENT_HASH).contains(number)) {
            return Err(de::Error::custom("unknown later field"));
        }
        Ok(Self {
            content_hash: fields.0,
            submission_hash: fields.1,
            evidence_cutoff_ms: fields.2,
            not_before_ms: fields.3,
            min_sites: fields.4,
            search_provider: fields.5,
            ladder: fields.6,
            budget: fields.7,
            optimistic: fields.8,
            beacon: fields.9,
            draws_from_beacon: fields.10,
            acceptance_ms: later(&fields.11, ACCEPTANCE_MS)?,
            quilt: later(&fields.11, QUILT)?,
            options: later(&fields.11, OPTIONS)?,
            deadline_ms: later(&fields.11, DEADLINE_MS)?,
            appeal_window_ms: later(&fields.11, APPEAL_WINDOW_MS)?,
            statement_hash: later(&fields.11, STATEMENT_HASH)?,
        })
    }
}

fn later<T: de::DeserializeOwned, E: de::Error>(
    fields: &[(u8, Vec<u8>)],
    number: u8,
) -> Result<Option<T>, E> {
    let found = fields.iter().find(|it| it.0 == number);
    found.map(|(_, bytes)| bcs::from_bytes(bytes).map_err(E::custom)).transpose()
}

impl Terms {
    /// The evidence cutoff of a claim that names none: a minute after its start.
    pub fn default_cutoff_ms(not_before_ms: Option<u64>, now_ms: u64) -> u64 {
        now_ms.max(not_before_ms.unwrap_or(0)).saturating_add(EVIDENCE_CUTOFF_MS)
    }

    pub(super) fn acceptance_ms(&self) -> u64 {
        self.acceptance_ms.unwrap_or(DEFAULT_ACCEPTANCE_MS)
    }

    pub(super) fn has_later_fields(&self) -> bool {
        self.acceptance_ms.or(self.appeal_window_ms).is_some()
            || self.quilt.is_some()
            || self.is_of_one_question()
    }

    /// Whether it has a field that standard terms cannot.
    pub(super) fn is_of_one_question(&self) -> bool {
        self.options.is_some() || self.deadline_ms.is_some() || self.statement_hash.is_some()
    }

    /// Under which a ledger counts how often its statement has been asked.
    pub fn asking_hash(&self) -> Hash {
        self.statement_hash.unwrap_or(self.content_hash)
    }

    pub fn is_early(&self, time_ms: u64) -> bool {
        self.deadline_ms.is_some_and(|deadline_ms| time_ms <= deadline_ms)
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        Outcome::among(self.options.unwrap_or(0))
    }

    pub fn check_proposal(&self, outcome: Outcome, now_ms: u64) -> Result<(), Refusal> {
        require(self.outcomes().contains(&outcome), Refusal::UnknownOutcome)?;
        let is_event = !matches!(outcome, Outcome::No | Outcome::Unsure);
        require(is_event || !self.is_early(now_ms), Refusal::Premature)
    }

    /// With all that follows from `submission`. One source is one site.
    pub fn about(self, submission: &Submission) -> Self {
        let content_hash = submission.content_hash();
        Self {
            content_hash,
            submission_hash: canonical::hash(submission),
            statement_hash: Some(submission.statement_hash()).filter(|it| *it != content_hash),
            options: Some(submission.options.len() as u8).filter(|count| *count > 0),
            min_sites: if submission.source.is_some() { 1 } else { self.min_sites },
            ..self
        }
    }

    /// The terms of a claim that is asked on these standard terms, at `now_ms`.
    pub(super) fn for_question(
        &self,
        asked: &Submission,
        not_before_ms: Option<u64>,
        deadline_ms: Option<u64>,
        budget: u64,
        now_ms: u64,
    ) -> Result<Self, Refusal> {
        require(not_before_ms.unwrap_or(0) <= time::MAX_MS, Refusal::TimeOutOfRange)?;
        require(budget >= self.budget.committee, Refusal::BudgetTooSmall)?;
        Ok(Self {
            deadline_ms,
            evidence_cutoff_ms: Self::default_cutoff_ms(not_before_ms, now_ms),
            not_before_ms,
            budget: Budget { committee: budget, ..Budget::default() },
            ..self.clone().about(asked)
        })
    }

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
        require(
            has_time(self.ladder.first) && has_time(self.ladder.second),
            Refusal::InvalidBeacon,
        )?;
        require((1..=MAX_DURATION_MS).contains(&self.acceptance_ms()), Refusal::InvalidWindow)?;
        require(
            self.options.is_none_or(|count| (2..=MAX_OPTIONS).contains(&count)),
            Refusal::InvalidQuestion,
        )?;
        require(self.deadline_ms.unwrap_or(0) <= time::MAX_MS, Refusal::TimeOutOfRange)?;
        let is_sound = |ms| self.optimistic.is_some() && (1..=MAX_DURATION_MS).contains(&ms);
        require(self.appeal_window_ms.is_none_or(is_sound), Refusal::InvalidWindow)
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

    /// With minutes more for each commit and reveal, so that running one out by outbidding is dear.
    pub const FOR_CONGESTION: Self = Self {
        first: Window { commit_ms: 900_000, reveal_ms: 1_500_000, grace_ms: 1_800_000 },
        discussion_ms: 2_580_000,
        second: Window { commit_ms: 3_120_000, reveal_ms: 3_720_000, grace_ms: 4_020_000 },
    };

    /// With every deadline `multiplier` times as far off.
    pub fn times(&self, multiplier: u8) -> Self {
        self.map(|offset| offset.strict_mul(multiplier.into()))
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
