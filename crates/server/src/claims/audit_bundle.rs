//! The ids and hashes behind a report, by which a reader finds its records.

use openverdict_api::schema::Hex32;
use openverdict_protocol::{
    Hash, Id,
    juror::RunRecord,
    rules::{Attempt, Certificate, Seat, SeatRun},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{jury::EvidenceRoot, outcome::Certified};

/// An index. The case file is what an audit takes.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AuditBundle {
    version: u8,
    claim: Cited,
    #[serde(skip_serializing_if = "Option::is_none")]
    committee: Option<Committee>,
    evidence: Vec<EvidenceRoot>,
    /// The last round's, as with `reveals`.
    runs: Vec<RevealedRun>,
    run_approvals: Vec<RunApproval>,
    commitments: Vec<Committed>,
    reveals: Vec<Reveal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<Certified>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Cited {
    /// The attempt's.
    #[schema(value_type = Hex32)]
    claim_id: Id,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Committee {
    #[schema(value_type = Vec<Hex32>)]
    agent_profile_ids: Vec<Id>,
    #[schema(value_type = Vec<Hex32>)]
    jury_seat_ids: Vec<Id>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RevealedRun {
    #[schema(value_type = Hex32)]
    run_id: Id,
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    gonka_request_id: String,
    #[schema(value_type = Hex32)]
    prompt_hash: Hash,
    #[schema(value_type = Hex32)]
    input_hash: Hash,
    #[schema(value_type = Hex32)]
    output_hash: Hash,
    #[schema(value_type = Hex32)]
    tool_transcript_hash: Hash,
    #[schema(value_type = Hex32)]
    run_hash: Hash,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RunApproval {
    #[schema(value_type = Hex32)]
    run_id: Id,
    #[schema(value_type = Hex32)]
    run_hash: Hash,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Committed {
    phase: u8,
    #[schema(value_type = Hex32)]
    jury_seat_id: Id,
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    #[schema(value_type = Hex32)]
    commitment: Hash,
    revealed: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Reveal {
    #[schema(value_type = Hex32)]
    run_id: Id,
    /// Whether it landed in the grace period.
    late: bool,
}

impl AuditBundle {
    pub(super) fn empty(claim_id: Id) -> Self {
        Self {
            version: 1,
            claim: Cited { claim_id },
            committee: None,
            evidence: Vec::new(),
            runs: Vec::new(),
            run_approvals: Vec::new(),
            commitments: Vec::new(),
            reveals: Vec::new(),
            certificate: None,
        }
    }

    pub(super) fn of(attempt: &Attempt, certificate: Option<&Certificate>) -> Self {
        let mut bundle = Self {
            committee: attempt.rounds.first().map(|round| Committee {
                agent_profile_ids: round.seats.iter().map(|it| it.agent.agent_profile_id).collect(),
                jury_seat_ids: round.seats.iter().map(|seat| seat.id).collect(),
            }),
            evidence: EvidenceRoot::all(attempt),
            certificate: certificate.map(Certified::of),
            ..Self::empty(attempt.claim_id)
        };
        for SeatRun { phase, seat, run_id, .. } in attempt.runs() {
            let approval = seat.approval.map(|it| RunApproval { run_id, run_hash: it.run_hash });
            bundle.run_approvals.extend(approval);
            bundle.commitments.extend(seat.commitment.map(|commitment| Committed {
                phase: phase as u8,
                jury_seat_id: seat.id,
                agent_profile_id: seat.agent.agent_profile_id,
                commitment,
                revealed: seat.revealed.is_some(),
            }));
            let last = seat.revealed.filter(|_| phase as usize == attempt.rounds.len());
            bundle.reveals.extend(last.map(|revealed| Reveal { run_id, late: revealed.late }));
        }
        bundle
    }

    pub(super) fn add_run(&mut self, seat: &Seat, record: &RunRecord) {
        self.runs.push(RevealedRun {
            run_id: record.run_id,
            agent_profile_id: seat.agent.agent_profile_id,
            gonka_request_id: record.gonka_request_id.clone(),
            prompt_hash: record.prompt_hash,
            input_hash: record.input_hash,
            output_hash: record.output_hash,
            tool_transcript_hash: record.tool_transcript_hash,
            run_hash: record.hash(),
        });
    }
}
