//! One attempt: freeze, draw, commit, reveal, and again after a debate. It is all or nothing.

use serde::{Deserialize, Serialize};

use super::{
    Acceptance, Agent, CalledTurn, Committee, Event, Ladder, Refusal, Round, Rules, Schedule, Seat,
    SeatConduct, Terms, require,
};
use crate::{
    Hash, Id, PublicKey,
    juror::{Assignment, FailureStatus, Manifest},
    seal::Identity,
    vote::{self, Outcome, Phase, Vote},
};

/// After the last reveal is due, how long the operator has to check independent seats' runs.
const SCREENING_MS: u64 = 600_000;

coded_enum!(
    /// The codes are the specification's, up to `Cancelled`.
    #[non_exhaustive]
    Stage {
        /// An optimistic claim that waits for its proposal.
        Created = 0 "CREATED",
        Proposed = 1 "PROPOSED",
        Challenged = 2 "CHALLENGED",
        ReviewRequested = 3 "REVIEW_REQUESTED",
        Commit1 = 4 "COMMIT_1",
        Reveal1 = 5 "REVEAL_1",
        Discussion = 6 "DISCUSSION",
        Commit2 = 7 "COMMIT_2",
        Reveal2 = 8 "REVEAL_2",
        FinalizedUnchallenged = 9 "FINALIZED_UNCHALLENGED",
        FinalizedReviewed = 10 "FINALIZED_REVIEWED",
        Unresolved = 11 "UNRESOLVED",
        Cancelled = 12 "CANCELLED",
        Voided = 13 "VOIDED",
        TooEarly = 14 "TOO_EARLY",
        /// Its jury's decision can be appealed, or was.
        Provisional = 15 "PROVISIONAL",
    }
);

coded_enum!(
    #[non_exhaustive]
    VoidReason {
        InvalidSchema = 1 "INVALID_SCHEMA",
        CitationInvalid = 2 "CITATION_INVALID",
        Timeout = 3 "TIMEOUT",
        ProviderError = 4 "PROVIDER_ERROR",
        MissingCommittee = 5 "MISSING_COMMITTEE",
        MissingCommit = 6 "MISSING_COMMIT",
        MissingReveal = 7 "MISSING_REVEAL",
        MissingEvidence = 8 "MISSING_EVIDENCE",
        /// An independent seat revealed a run that breaks the rules.
        InvalidRun = 9 "INVALID_RUN",
    }
);

impl From<FailureStatus> for VoidReason {
    fn from(status: FailureStatus) -> Self {
        match status {
            FailureStatus::InvalidSchema => Self::InvalidSchema,
            FailureStatus::CitationInvalid => Self::CitationInvalid,
            FailureStatus::Timeout => Self::Timeout,
            FailureStatus::ProviderError => Self::ProviderError,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Void {
    pub reason: VoidReason,
    pub at_ms: u64,
    /// The seat whose run failed, and the blob with its failure record.
    pub jury_seat_id: Option<Id>,
    pub record_hash: Option<Hash>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frozen {
    pub root: Hash,
    pub manifest_hash: Hash,
    pub source_count: u16,
    pub at_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// From 1.
    pub number: u8,
    pub hearing: Hearing,
    /// Whether it began by the question's deadline.
    pub is_early: bool,
    /// Those that its verification was opened under.
    pub rules: Rules,
    pub attempt_id: Id,
    pub starts_at_ms: u64,
    pub deadlines: Ladder,
    pub(super) acceptance_ms: u64,
    pub stage: Stage,
    /// One for each phase so far, as with `rounds`.
    pub evidence: Vec<Frozen>,
    pub schedule: Option<Schedule>,
    pub committee: Option<Committee>,
    pub rounds: Vec<Round>,
    /// The debate's turns that fell to independent seats.
    pub called_turns: Vec<CalledTurn>,
    pub void: Option<Void>,
    /// How each drawn seat served, once the attempt has ended.
    pub conduct: Vec<SeatConduct>,
}

/// A hearing is one jury's decision, with the attempts that were voided on the way to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hearing {
    /// From 1.
    pub number: u8,
    /// This attempt's place in it, from 1.
    pub attempt: u8,
    /// How many of the verification's objections its jury is shown.
    pub(super) objections: usize,
}

/// Who signed a command and when, and where its events go.
pub(super) struct Act<'a> {
    pub(super) signer: PublicKey,
    pub(super) by_operator: bool,
    pub(super) now_ms: u64,
    pub(super) events: &'a mut Vec<Event>,
}

impl Attempt {
    pub(super) fn new(
        number: u8,
        hearing: Hearing,
        rules: Rules,
        attempt_id: Id,
        starts_at_ms: u64,
        terms: &Terms,
        stage: Stage,
    ) -> Self {
        Self {
            number,
            hearing,
            is_early: terms.is_early(starts_at_ms),
            rules,
            attempt_id,
            starts_at_ms,
            deadlines: terms.ladder.starting_at(starts_at_ms),
            acceptance_ms: terms.acceptance_ms(),
            stage,
            evidence: Vec::new(),
            schedule: None,
            committee: None,
            rounds: Vec::new(),
            called_turns: Vec::new(),
            void: None,
            conduct: Vec::new(),
        }
    }

    /// What `seat`, which is in one of this attempt's rounds, is to work on.
    pub fn assignment(
        &self,
        phase: Phase,
        seat: &Seat,
        manifest: std::sync::Arc<Manifest>,
    ) -> Assignment {
        let seats = &self.rounds[phase as usize - 1].seats;
        Assignment {
            position: seats.iter().position(|it| it.id == seat.id).unwrap_or(0),
            attempt_id: self.attempt_id,
            jury_seat_id: seat.id,
            agent_profile_id: seat.agent.agent_profile_id,
            phase,
            evidence_root: self.evidence[phase as usize - 1].root,
            commit_deadline_ms: self.deadlines.window(phase).commit_ms,
            multiplier: self.deadlines.multiplier(),
            manifest,
        }
    }

    /// What Seal locks the run key of `seat` to.
    pub fn identity(&self, phase: Phase, seat: &Seat) -> Identity {
        let reveal_deadline_ms = self.deadlines.window(phase).reveal_ms;
        Identity { attempt_id: self.attempt_id, jury_seat_id: seat.id, phase, reveal_deadline_ms }
    }

    /// Why this attempt can no longer finish, if that is so.
    pub fn lapsed(&self, now_ms: u64) -> Option<VoidReason> {
        let Some(round) = self.rounds.last() else {
            let missing = if self.evidence.is_empty() {
                VoidReason::MissingEvidence
            } else {
                VoidReason::MissingCommittee
            };
            return (self.stage == Stage::ReviewRequested && now_ms > self.draw_deadline_ms())
                .then_some(missing);
        };
        let window = self.deadlines.window(round.phase);
        match self.stage {
            Stage::Commit1 if !round.is_locked() => {
                let mut vacant =
                    (0..).zip(&round.seats).filter(|(_, seat)| seat.is_vacant(now_ms)).peekable();
                let stuck = vacant.peek().is_some()
                    && vacant.all(|(index, _)| round.reserve_for(index, self.reserves()).is_none());
                (stuck || now_ms > window.commit_ms).then_some(VoidReason::MissingCommittee)
            }
            Stage::Commit1 | Stage::Commit2 => {
                (now_ms > window.commit_ms).then_some(VoidReason::MissingCommit)
            }
            Stage::Reveal1 | Stage::Reveal2 => (now_ms > window.grace_ms
                && round.votes().is_none())
            .then_some(VoidReason::MissingReveal),
            Stage::Discussion => {
                (now_ms > self.deadlines.discussion_ms).then_some(VoidReason::MissingEvidence)
            }
            _ => None,
        }
    }

    pub(super) fn freeze(
        &mut self,
        phase: Phase,
        frozen: Frozen,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        require(act.by_operator, Refusal::WrongSigner)?;
        require(self.evidence.len() < phase as usize, Refusal::AlreadyFrozen)?;
        require(frozen.source_count > 0, Refusal::NoEvidence)?;
        let (stage, deadline_ms) = match phase {
            Phase::One => (Stage::ReviewRequested, self.deadlines.first.commit_ms),
            Phase::Two => (Stage::Discussion, self.deadlines.discussion_ms),
        };
        require(self.final_votes().is_err(), Refusal::RoundSettled)?;
        require(self.stage == stage, Refusal::WrongStage)?;
        require(act.now_ms >= self.starts_at_ms, Refusal::TooEarly)?;
        require(act.now_ms <= deadline_ms, Refusal::TooLate)?;
        self.evidence.push(frozen);
        act.events.push(Event::EvidenceFrozen {
            attempt_id: self.attempt_id,
            phase,
            root: frozen.root,
        });
        if phase == Phase::Two {
            let jury = self.rounds[0].seats.iter().map(|seat| seat.agent.clone()).collect();
            self.open_round(Phase::Two, jury, Acceptance::Accepted, act);
        }
        Ok(())
    }

    /// The votes on which a certificate can be issued.
    pub fn final_votes(&self) -> Result<Vec<Vote>, Refusal> {
        let round = self.rounds.last().ok_or(Refusal::RevealsOutstanding)?;
        let votes = round.votes().ok_or(Refusal::RevealsOutstanding)?;
        require(
            round.phase == Phase::Two || vote::quorum(&votes).is_some(),
            Refusal::NoFirstRoundQuorum,
        )?;
        require(self.void.is_none(), Refusal::WrongStage)?;
        Ok(votes)
    }

    /// What its jury decided. Nothing means that it is too early: before the deadline, only an
    /// event that has happened is an answer.
    pub fn decision(&self) -> Result<Option<Outcome>, Refusal> {
        let outcome = vote::quorum(&self.final_votes()?).unwrap_or(Outcome::Unsure);
        Ok(Some(outcome)
            .filter(|it| !(self.is_early && matches!(it, Outcome::No | Outcome::Unsure))))
    }

    /// Until when only the operator may take the jury's decision, so that a seat cannot have a
    /// false run certified before anyone has read it.
    pub fn screening_deadline_ms(&self) -> Option<u64> {
        let round = self.rounds.last().filter(|_| self.rules > Rules::V1)?;
        let has_outsider = round.seats.iter().any(|seat| seat.agent.profile.independent);
        has_outsider
            .then(|| self.deadlines.window(round.phase).grace_ms.saturating_add(SCREENING_MS))
    }

    pub(super) fn enter(&mut self, stage: Stage, act: &mut Act) {
        act.events.push(Event::PhaseChanged {
            attempt_id: self.attempt_id,
            previous_phase: self.stage,
            new_phase: stage,
        });
        self.stage = stage;
    }

    pub(super) fn open_round(
        &mut self,
        phase: Phase,
        jury: Vec<Agent>,
        acceptance: Acceptance,
        act: &mut Act,
    ) {
        let seats: Vec<_> = jury
            .into_iter()
            .map(|agent| Seat::new(self.attempt_id, phase, agent, acceptance))
            .collect();
        let drawn = self.committee.as_ref().filter(|_| phase == Phase::One);
        act.events.push(Event::CommitteeSelected {
            attempt_id: self.attempt_id,
            phase,
            seed: drawn.map(|committee| committee.seed),
            agent_profile_ids: seats.iter().map(|seat| seat.agent.agent_profile_id).collect(),
            jury_seat_ids: seats.iter().map(|seat| seat.id).collect(),
            reserve_profile_ids: drawn
                .iter()
                .flat_map(|drawn| &drawn.reserves)
                .map(|agent| agent.agent_profile_id)
                .collect(),
        });
        self.rounds.push(Round { phase, seats });
        self.enter(if phase == Phase::One { Stage::Commit1 } else { Stage::Commit2 }, act);
    }

    pub(super) fn reserves(&self) -> &[Agent] {
        self.committee.as_ref().map_or(&[], |committee| &committee.reserves)
    }

    /// Round one's, and then round two's.
    pub fn runs(&self) -> impl Iterator<Item = SeatRun<'_>> {
        self.rounds.iter().flat_map(move |Round { phase, seats, .. }| {
            seats.iter().map(move |seat| {
                let run_id = crate::juror::run_id(self.attempt_id, seat.id, *phase);
                SeatRun { attempt: self, phase: *phase, seat, run_id }
            })
        })
    }
}

/// A seat in one round of one attempt.
#[derive(Clone, Copy)]
pub struct SeatRun<'a> {
    pub attempt: &'a Attempt,
    pub phase: Phase,
    pub seat: &'a Seat,
    pub run_id: Id,
}
