//! The feed's events for the ledger's, and what they do to a claim's row on the board.

use openverdict_protocol::{
    Id,
    claim::ClaimState,
    juror::run_id,
    log::Entry,
    rules::{ClaimAction, Command, Event, SeatAction, Stage, Terms},
    vote::Phase,
};
use serde_json::{Value, json};

use super::projection::{Seat, Source, Update};
use crate::{Bond, Row};

fn seat_action(entry: &Entry) -> Option<&SeatAction> {
    match entry.signed.message.command.action()? {
        ClaimAction::Seat { action, .. } => Some(action),
        _ => None,
    }
}

impl Update {
    pub(super) fn open(&mut self, terms: &Terms, statement: String, at_ms: u64) {
        self.state.row = Some(Row {
            verification_id: self.id,
            claim_id: self.id,
            attempt: 1,
            statement,
            content_hash: terms.content_hash,
            is_optimistic: terms.optimistic.is_some(),
            stage: Stage::Created,
            state: ClaimState::Open,
            truth_score_bps: None,
            not_before_ms: terms.not_before_ms,
            opened_at_ms: at_ms,
            updated_at_ms: at_ms,
        });
    }

    pub(super) fn ledger_event(&mut self, entry: &Entry, event: &Event) {
        self.remember(entry, event);
        if let Some((kind, seat, mut payload)) = describe(entry, event) {
            if let Some(seat) = seat.and_then(|id| self.state.seats.get(&id)) {
                payload["agent_profile_id"] = json!(seat.agent_profile_id);
                payload["run_id"] = json!(seat.run_id);
            }
            self.emit(kind, Source::Ledger, entry.time_ms, seat, payload);
        }
    }

    /// After an entry's last event. `before` is the row as the entry found it.
    pub(super) fn close_entry(&mut self, entry: &Entry, before: Option<Row>) {
        let is_opening = matches!(entry.signed.message.command, Command::Open { .. });
        let Some(row) = self.state.row.as_mut().filter(|row| Some(&**row) != before.as_ref())
        else {
            return;
        };
        row.updated_at_ms = entry.time_ms;
        let (has_ended, data) = (row.state.is_final(), json!(row));
        let kind = match (is_opening, has_ended) {
            (true, _) => "claim.opened",
            (_, true) => "claim.concluded",
            _ => "claim.updated",
        };
        self.tell(kind, entry.time_ms, data);
        if has_ended {
            self.state.seats.clear();
            (self.state.has_ended, self.wakes) = (true, true);
        }
    }

    fn remember(&mut self, entry: &Entry, event: &Event) {
        let Some(row) = &mut self.state.row else { return };
        let mut seat = |claim_id: Id, id: Id, phase: Phase, agent_profile_id| {
            let run_id = run_id(claim_id, id, phase);
            let seat = Seat { agent_profile_id, run_id, sealed_hash: None, steps: 0 };
            self.state.seats.insert(id, seat);
        };
        match *event {
            Event::ClaimCreated { claim_id, attempt, deadlines, .. } => {
                (row.claim_id, row.attempt) = (claim_id, attempt);
                row.stage = deadlines.map_or(Stage::Created, |_| Stage::ReviewRequested);
                self.state.seats.clear();
                self.state.next_turn = 0;
            }
            Event::PhaseChanged { new_phase, .. } => {
                row.stage = new_phase;
                row.state = if new_phase == Stage::Proposed {
                    ClaimState::Proposed
                } else {
                    ClaimState::Open
                };
            }
            Event::OutcomeProposed { .. } | Event::OutcomeChallenged { .. } => {
                self.wakes = true;
                self.bonds.extend(Bond::posted(event, entry.time_ms));
            }
            Event::CommitteeSelected {
                claim_id,
                phase,
                ref agent_profile_ids,
                ref jury_seat_ids,
                ..
            } => {
                for (id, profile) in jury_seat_ids.iter().zip(agent_profile_ids) {
                    seat(claim_id, *id, phase, *profile);
                }
            }
            Event::SeatReplaced { claim_id, jury_seat_id, agent_profile_id, .. } => {
                seat(claim_id, jury_seat_id, Phase::One, agent_profile_id);
            }
            Event::RunApproved { jury_seat_id, .. } => {
                if let Some(SeatAction::Approve { sealed_hash, .. }) = seat_action(entry)
                    && let Some(seat) = self.state.seats.get_mut(&jury_seat_id)
                {
                    seat.sealed_hash = Some(*sealed_hash);
                }
            }
            Event::ClaimFinalized(ref it) | Event::ClaimUnresolved(ref it) => {
                (row.state, row.truth_score_bps) = (it.result.into(), it.truth_score_bps);
            }
            Event::VerificationVoided { void, .. } => self.voids.push(void.reason),
            Event::VerificationGaveUp { .. } => row.state = ClaimState::GaveUp,
            Event::ClaimCancelled { .. } => row.state = ClaimState::Cancelled,
            _ => {}
        }
    }
}

/// Its kind, the seat that it is about, and its payload. Amounts are decimal strings.
fn describe(entry: &Entry, event: &Event) -> Option<(&'static str, Option<Id>, Value)> {
    let (kind, payload) = match event {
        Event::ClaimCreated { claim_id, attempt, creator, content_hash, deadlines } => (
            "claim_created",
            json!({
                "claim_id": claim_id, "attempt": attempt, "creator": creator,
                "content_hash": content_hash, "deadlines": deadlines,
            }),
        ),
        Event::OutcomeProposed { claim_id, proposer, outcome, amount, challenge_deadline_ms } => (
            "proposal_submitted",
            json!({
                "claim_id": claim_id, "proposer": proposer, "outcome": outcome,
                "amount": amount.to_string(), "challenge_deadline_ms": challenge_deadline_ms,
            }),
        ),
        Event::OutcomeChallenged { claim_id, challenger, reason_hash, amount, deadlines } => (
            "challenge_submitted",
            json!({
                "claim_id": claim_id, "challenger": challenger, "reason_hash": reason_hash,
                "amount": amount.to_string(), "deadlines": deadlines,
            }),
        ),
        Event::ClaimCancelled { claim_id } => ("claim_cancelled", json!({ "claim_id": claim_id })),
        Event::PhaseChanged { claim_id, previous_phase, new_phase } => (
            "phase_changed",
            json!({ "claim_id": claim_id, "previous_phase": previous_phase, "new_phase": new_phase }),
        ),
        Event::EvidenceFrozen { claim_id, phase, root } => {
            let manifest_hash = match entry.signed.message.command.action() {
                Some(ClaimAction::FreezeEvidence { manifest_hash, .. }) => Some(manifest_hash),
                _ => None,
            };
            let payload = json!({
                "claim_id": claim_id, "phase": phase, "root": root, "manifest_blob_id": manifest_hash,
            });
            ("evidence_frozen", payload)
        }
        Event::CommitteeSelected { claim_id, phase, agent_profile_ids, jury_seat_ids, .. } => (
            "committee_selected",
            json!({
                "claim_id": claim_id, "phase": phase,
                "agent_profile_ids": agent_profile_ids, "jury_seat_ids": jury_seat_ids,
            }),
        ),
        Event::ClaimFinalized(it) | Event::ClaimUnresolved(it) => (
            "claim_finalized",
            json!({
                "claim_id": it.claim_id, "result": it.result, "reviewed": it.reviewed,
                "truth_score_bps": it.truth_score_bps, "final_phase": it.final_phase,
                "finalized_at_ms": it.finalized_at_ms,
            }),
        ),
        Event::VerificationVoided { verification_id: id, attempt, void } => (
            "verification_voided",
            json!({ "verification_id": id, "attempt": attempt, "reason": void.reason }),
        ),
        Event::VerificationRelaunched { verification_id: id, attempt, relaunched_as } => (
            "verification_relaunched",
            json!({ "verification_id": id, "attempt": attempt, "relaunched_as": relaunched_as }),
        ),
        Event::VerificationGaveUp { verification_id: id, attempt, reason } => (
            "verification_gave_up",
            json!({ "verification_id": id, "attempt": attempt, "reason": reason }),
        ),
        _ => return describe_seat(event),
    };
    Some((kind, None, payload))
}

fn describe_seat(event: &Event) -> Option<(&'static str, Option<Id>, Value)> {
    let (kind, claim_id, seat, mut payload) = match *event {
        Event::SeatReplaced { claim_id, vacant_seat_id, jury_seat_id, .. } => {
            ("seat_replaced", claim_id, jury_seat_id, json!({ "vacant_seat_id": vacant_seat_id }))
        }
        Event::RunApproved { claim_id, jury_seat_id, run_hash } => {
            ("run_approved", claim_id, jury_seat_id, json!({ "run_hash": run_hash }))
        }
        Event::VoteCommitted { claim_id, jury_seat_id, phase, .. } => {
            ("vote_committed", claim_id, jury_seat_id, json!({ "phase": phase }))
        }
        Event::VoteRevealed { claim_id, jury_seat_id, phase, outcome, confidence_bps, .. } => {
            let payload = json!({
                "phase": phase, "outcome": outcome, "confidence_bps": confidence_bps, "valid": true,
            });
            ("vote_revealed", claim_id, jury_seat_id, payload)
        }
        _ => return None,
    };
    (payload["claim_id"], payload["jury_seat_id"]) = (json!(claim_id), json!(seat));
    Some((kind, Some(seat), payload))
}
