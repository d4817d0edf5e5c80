//! A jury as the ledger has it: its seats, rounds and attempts.
//!
//! A debate's turns: from its frozen transcript, or before the freeze from the feed.

use openverdict_api::schema::{
    ConductWord, GiveUpWord, Hex32, Mist, OutcomeWord, RoleWord, VoidWord,
};
use openverdict_protocol::{
    Hash, Id, debate,
    juror::Role,
    rules::{
        Attempt, Conclusion, Conduct, GiveUpReason, MAX_ATTEMPTS, Round, Seat, SeatRun,
        Verification, VoidReason,
    },
    vote::quorum,
};
use openverdict_record::Reader;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{ApiError, App};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Commitment {
    #[schema(value_type = Hex32)]
    jury_seat_id: Id,
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    #[schema(value_type = Hex32)]
    run_id: Id,
    phase: u8,
    model_id: String,
    #[schema(value_type = RoleWord)]
    role: Role,
    /// Whether someone other than the operator runs it.
    independent: bool,
    committed: bool,
    revealed: bool,
    /// From the reveal on: 1 YES, 2 NO, 3 UNSURE.
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence_bps: Option<u16>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RoundSeats {
    phase: u8,
    #[schema(value_type = Vec<Hex32>)]
    expected_jury_seat_ids: Vec<Id>,
    #[schema(value_type = Vec<Hex32>)]
    committed_jury_seat_ids: Vec<Id>,
    #[schema(value_type = Vec<Hex32>)]
    revealed_jury_seat_ids: Vec<Id>,
}

/// How a drawn seat served.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SeatConduct {
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    #[schema(value_type = ConductWord)]
    conduct: Conduct,
    slashed_mist: Mist,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AttemptChain {
    #[schema(value_type = Hex32)]
    verification_id: Id,
    /// This attempt's own id, which its commitments cover.
    #[schema(value_type = Hex32)]
    attempt_id: Id,
    attempt: u8,
    max_attempts: u8,
    status: AttemptStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    void: Option<Voided>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    relaunched_as: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<GiveUpWord>)]
    gave_up_reason: Option<GiveUpReason>,
    previous_attempts: Vec<PreviousAttempt>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum AttemptStatus {
    /// Its jury decided, and that was no final verdict.
    Heard,
    Active,
    Voided,
    Settled,
    GaveUp,
    Cancelled,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Voided {
    #[schema(value_type = VoidWord)]
    reason: VoidReason,
    at_ms: u64,
    /// This and the rest are given if a seat's run failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    seat_id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PreviousAttempt {
    #[schema(value_type = Hex32)]
    claim_id: Id,
    attempt: u8,
    status: AttemptStatus,
    #[schema(value_type = Option<VoidWord>)]
    void_reason: Option<VoidReason>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct EvidenceRoot {
    phase: u8,
    #[schema(value_type = Hex32)]
    root: Hash,
    #[schema(value_type = Hex32)]
    manifest_blob_id: Hash,
}

impl Commitment {
    pub(super) fn of(SeatRun { phase, seat, run_id, .. }: SeatRun) -> Self {
        let (profile, vote) = (&seat.agent.profile, seat.revealed.map(|revealed| revealed.vote));
        Self {
            jury_seat_id: seat.id,
            agent_profile_id: seat.agent.agent_profile_id,
            run_id,
            phase: phase as u8,
            model_id: profile.model_id.clone(),
            role: profile.role,
            independent: profile.independent,
            committed: seat.commitment.is_some(),
            revealed: vote.is_some(),
            outcome: vote.map(|vote| vote.outcome.code()),
            confidence_bps: vote.map(|vote| vote.confidence_bps),
        }
    }
}

impl RoundSeats {
    pub(super) fn of(round: &Round) -> Self {
        let those = |have: fn(&&Seat) -> bool| round.seats.iter().filter(have).map(|it| it.id);
        Self {
            phase: round.phase as u8,
            expected_jury_seat_ids: those(|_| true).collect(),
            committed_jury_seat_ids: those(|seat| seat.commitment.is_some()).collect(),
            revealed_jury_seat_ids: those(|seat| seat.revealed.is_some()).collect(),
        }
    }
}

impl SeatConduct {
    pub(super) fn all(attempt: &Attempt) -> Vec<Self> {
        (attempt.conduct.iter())
            .map(|served| Self {
                agent_profile_id: served.agent_profile_id,
                conduct: served.conduct,
                slashed_mist: Mist(served.slashed),
            })
            .collect()
    }
}

impl EvidenceRoot {
    pub(super) fn all(attempt: &Attempt) -> Vec<Self> {
        ((1..).zip(&attempt.evidence))
            .map(|(phase, it)| Self { phase, root: it.root, manifest_blob_id: it.manifest_hash })
            .collect()
    }
}

impl AttemptChain {
    pub(super) async fn read(
        reader: &mut Reader<'_>,
        verification: &Verification,
        attempt: &Attempt,
    ) -> Result<Self, ApiError> {
        let next = verification.attempts.get(usize::from(attempt.number));
        let conclusion = verification.conclusion.as_ref().filter(|_| next.is_none());
        let (status, gave_up_reason) = match conclusion {
            Some(Conclusion::Certified(_)) => (AttemptStatus::Settled, None),
            Some(Conclusion::GaveUp(reason)) => (AttemptStatus::GaveUp, Some(*reason)),
            Some(_) => (AttemptStatus::Cancelled, None),
            None if attempt.void.is_some() => (AttemptStatus::Voided, None),
            None if !attempt.conduct.is_empty() => (AttemptStatus::Heard, None),
            None => (AttemptStatus::Active, None),
        };
        let failure = reader.failure(attempt).await?;
        let void = attempt.void.map(|void| {
            let failed = attempt.runs().find(|it| Some(it.seat.id) == void.jury_seat_id);
            Voided {
                reason: void.reason,
                at_ms: void.at_ms,
                seat_id: void.jury_seat_id,
                model_id: failed.map(|it| it.seat.agent.profile.model_id.clone()),
                phase: failed.map(|it| it.phase as u8),
                message: failure.map(|record| record.failure.message),
            }
        });
        let previous = |earlier: &Attempt| PreviousAttempt {
            claim_id: earlier.attempt_id,
            attempt: earlier.number,
            status: if earlier.void.is_some() {
                AttemptStatus::Voided
            } else {
                AttemptStatus::Heard
            },
            void_reason: earlier.void.map(|void| void.reason),
        };
        let earlier = &verification.attempts[..usize::from(attempt.number) - 1];
        Ok(Self {
            verification_id: verification.id,
            attempt_id: attempt.attempt_id,
            attempt: attempt.number,
            max_attempts: attempt.number - attempt.hearing.attempt + MAX_ATTEMPTS,
            status,
            void,
            relaunched_as: next.map(|next| next.attempt_id),
            gave_up_reason,
            previous_attempts: earlier.iter().map(previous).collect(),
        })
    }
}

#[derive(Default)]
pub(crate) struct Debate {
    pub(crate) converged_after_exchange: Option<u8>,
    pub(crate) turns: Vec<debate::Turn>,
}

/// A skipped turn has `failureStatus`, and a spoken one the fields after it.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the protocol's type")]
#[schema(rename_all = "camelCase")]
pub(super) struct Turn {
    /// The attempt's.
    claim_id: Hex32,
    jury_seat_id: Hex32,
    agent_profile_id: Hex32,
    model_id: String,
    seat_number: u8,
    ordinal: u32,
    exchange: u8,
    #[schema(pattern = "^(SPOKEN|SKIPPED)$")]
    status: String,
    argument: String,
    #[schema(required = false)]
    citations: Vec<String>,
    at_ms: u64,
    /// The blob with the turn's request and reply.
    proof_hash: Hex32,
    failure_status: Option<String>,
    answering: Option<u8>,
    their_point: Option<String>,
    analysis: Option<String>,
    question: Option<TurnQuestion>,
    position: Option<String>,
    stance: Option<OutcomeWord>,
    confidence_bps: Option<u16>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the protocol's type")]
struct TurnQuestion {
    seat: u8,
    text: String,
}

impl Debate {
    pub(crate) async fn read(
        app: &App,
        reader: &mut Reader<'_>,
        id: Id,
        attempt: &Attempt,
    ) -> Result<Self, ApiError> {
        if attempt.evidence.len() > 1 {
            let Some(evidence) = reader.evidence(attempt).await? else {
                return Ok(Self::default());
            };
            return Ok(reader.debate(&evidence).await?.map_or_else(Self::default, |frozen| Self {
                converged_after_exchange: frozen.converged_after_exchange,
                turns: frozen.turns,
            }));
        }
        let votes = attempt.rounds.first().and_then(|round| round.votes());
        if votes.is_none_or(|votes| quorum(&votes).is_some()) {
            return Ok(Self::default());
        }
        let turns = (app.service.events(id, 0)?.into_iter())
            .filter(|event| event.kind == "DELIBERATION_TURN")
            .filter(|event| event.payload["claimId"] == attempt.attempt_id.to_string())
            .filter_map(|event| serde_json::from_value(event.payload).ok());
        Ok(Self { converged_after_exchange: None, turns: turns.collect() })
    }
}
