//! The feed's events for the ledger's, and what they do to a claim's row on the board.

use openverdict_protocol::{
    Id,
    claim::ClaimState,
    debate::DebateTranscript,
    evidence::EvidenceManifest,
    juror::{FailureRecord, Output, Seen, run_id},
    log::Entry,
    rules::{ClaimAction, Command, Event, SeatAction, Stage, Void, state_after},
    vote::{Outcome, Phase},
};
use serde_json::{Value, json};

use super::{Seat, Source, Update};
use crate::{Bond, Error, Row, Service};

fn seat_action(entry: &Entry) -> Option<&SeatAction> {
    match entry.signed.message.command.action()? {
        ClaimAction::Seat { action, .. } => Some(action),
        _ => None,
    }
}

impl Update {
    fn ledger_event(&mut self, entry: &Entry, event: &Event) {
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
    fn close_entry(&mut self, entry: &Entry, before: Option<Row>) {
        let is_opening = entry.signed.message.command.opens();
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
        let mut seat = |attempt_id: Id, id: Id, phase: Phase, agent_profile_id| {
            let run_id = run_id(attempt_id, id, phase);
            let seat = Seat { agent_profile_id, run_id, sealed_hash: None, steps: 0 };
            self.state.seats.insert(id, seat);
        };
        match *event {
            Event::ClaimCreated { attempt_id, attempt, deadlines, .. } => {
                (row.attempt_id, row.attempt) = (attempt_id, attempt);
                row.state = ClaimState::Open;
                row.stage = deadlines.map_or(Stage::Created, |_| Stage::ReviewRequested);
                self.state.seats.clear();
                self.state.next_turn = 0;
            }
            Event::PhaseChanged { new_phase, .. } => {
                row.stage = new_phase;
                row.state = match new_phase {
                    Stage::Proposed => ClaimState::Proposed,
                    Stage::Provisional => ClaimState::Provisional,
                    Stage::TooEarly => ClaimState::TooEarly,
                    _ => ClaimState::Open,
                };
            }
            Event::OutcomeProposed { .. }
            | Event::OutcomeChallenged { .. }
            | Event::VerdictAppealed { .. }
            | Event::RehearingAsked { .. } => {
                self.wakes = true;
                self.bonds.extend(Bond::posted(event, entry.time_ms));
            }
            Event::ClaimTooEarly { .. } => {
                row.state = ClaimState::TooEarly;
                self.bonds.clear();
                self.has_settled_bonds = true;
            }
            Event::CommitteeSelected {
                attempt_id,
                phase,
                ref agent_profile_ids,
                ref jury_seat_ids,
                ..
            } => {
                for (id, profile) in jury_seat_ids.iter().zip(agent_profile_ids) {
                    seat(attempt_id, *id, phase, *profile);
                }
            }
            Event::SeatReplaced { attempt_id, jury_seat_id, agent_profile_id, .. } => {
                seat(attempt_id, jury_seat_id, Phase::One, agent_profile_id);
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
                (row.option, row.is_reviewed) = (it.option, it.reviewed);
            }
            Event::VerificationVoided { void, .. } => self.voids.push(void.reason),
            Event::VerificationGaveUp { .. } => row.state = ClaimState::GaveUp,
            Event::ClaimCancelled { .. } => row.state = ClaimState::Cancelled,
            _ => {}
        }
    }

    fn debate(&mut self, debate: &DebateTranscript) {
        debate.turns.iter().for_each(|turn| self.turn(turn));
        if let Some((exchange, last)) = debate.converged_after_exchange.zip(debate.turns.last()) {
            let payload = json!({ "exchange": exchange });
            self.emit("debate_converged", Source::Engine, last.at_ms, None, payload);
        }
    }

    fn failure(&mut self, void: &Void, record: Option<FailureRecord>) {
        let Some(id) = void.jury_seat_id.filter(|_| void.record_hash.is_some()) else { return };
        let retry_count = record.map(|record| {
            let retries = record.observations.iter().map(|observation| match &observation.seen {
                Seen::Reply(call) => call.other_tries.len(),
                _ => 0,
            });
            retries.sum::<usize>()
        });
        let run_id = self.state.seats.get(&id).map(|seat| seat.run_id);
        let payload = json!({
            "jury_seat_id": id, "run_id": run_id, "category": void.reason, "retry_count": retry_count,
        });
        self.emit("inference_failed", Source::Model, void.at_ms, Some(id), payload);
    }

    fn evidence(&mut self, frozen: &EvidenceManifest) {
        let mut emit =
            |kind, payload| self.emit(kind, Source::Evidence, frozen.frozen_at_ms, None, payload);
        for item in &frozen.items {
            let (id, source) = (&item.evidence_id, &item.source);
            emit(
                "evidence_submitted",
                json!({ "evidence_id": id, "source_class": item.source_class }),
            );
            if !source.source_url.starts_with("urn:") {
                let payload = json!({
                    "evidence_id": id, "status": "ACCEPTED",
                    "url": source.source_url, "bytes": source.byte_length,
                });
                emit("evidence_retrieved", payload);
            }
        }
        for omission in &frozen.omitted {
            let payload =
                json!({ "status": "REJECTED", "url": omission.url, "reason": omission.reason });
            emit("evidence_retrieved", payload);
        }
    }

    fn argument(&mut self, seat: Id, model_id: &str, output: Output, at_ms: u64) {
        let mut emit = |kind, payload| self.emit(kind, Source::Model, at_ms, Some(seat), payload);
        let dropped = output.citations().iter().filter(|it| it.quote.is_empty()).count();
        if dropped > 0 {
            let payload = json!({ "jury_seat_id": seat, "field": "citations", "dropped": dropped });
            emit("output_repaired", payload);
        }
        let payload = json!({ "jury_seat_id": seat, "model_id": model_id, "output": output });
        emit("inference_completed", payload);
        let payload = json!({
            "jury_seat_id": seat, "reasoning": output.reasoning,
            "public_reasoning_trace": output.public_reasoning_trace,
        });
        emit("argument_published", payload);
    }
}

/// Its kind, the seat that it is about, and its payload. Amounts are decimal strings.
fn describe(entry: &Entry, event: &Event) -> Option<(&'static str, Option<Id>, Value)> {
    let (kind, payload) = match event {
        Event::ClaimCreated { attempt_id, attempt, creator, content_hash, deadlines } => (
            "claim_created",
            json!({
                "claim_id": attempt_id, "attempt": attempt, "creator": creator,
                "content_hash": content_hash, "deadlines": deadlines,
            }),
        ),
        Event::OutcomeProposed { attempt_id, proposer, outcome, amount, challenge_deadline_ms } => {
            (
                "proposal_submitted",
                json!({
                    "claim_id": attempt_id, "proposer": proposer, "outcome": outcome,
                    "amount": amount.to_string(), "challenge_deadline_ms": challenge_deadline_ms,
                }),
            )
        }
        Event::OutcomeChallenged { attempt_id, challenger, reason_hash, amount, deadlines } => (
            "challenge_submitted",
            json!({
                "claim_id": attempt_id, "challenger": challenger, "reason_hash": reason_hash,
                "amount": amount.to_string(), "deadlines": deadlines,
            }),
        ),
        Event::ClaimCancelled { attempt_id } => {
            ("claim_cancelled", json!({ "claim_id": attempt_id }))
        }
        Event::PhaseChanged { attempt_id, previous_phase, new_phase } => (
            "phase_changed",
            json!({ "claim_id": attempt_id, "previous_phase": previous_phase, "new_phase": new_phase }),
        ),
        Event::EvidenceFrozen { attempt_id, phase, root } => {
            let manifest_hash = match entry.signed.message.command.action() {
                Some(ClaimAction::FreezeEvidence { manifest_hash, .. }) => Some(manifest_hash),
                _ => None,
            };
            let payload = json!({
                "claim_id": attempt_id, "phase": phase, "root": root, "manifest_blob_id": manifest_hash,
            });
            ("evidence_frozen", payload)
        }
        Event::CommitteeSelected {
            attempt_id, phase, agent_profile_ids, jury_seat_ids, ..
        } => (
            "committee_selected",
            json!({
                "claim_id": attempt_id, "phase": phase,
                "agent_profile_ids": agent_profile_ids, "jury_seat_ids": jury_seat_ids,
            }),
        ),
        Event::VerdictProvisional { attempt_id, outcome, appeal_deadline_ms } => (
            "verdict_provisional",
            json!({
                "claim_id": attempt_id, "provisional_result": state_after(*outcome),
                "provisional_option": outcome.and_then(Outcome::option),
                "appeal_deadline_ms": appeal_deadline_ms,
            }),
        ),
        Event::VerdictAppealed { attempt_id, appellant, reason_hash, bond, fee } => (
            "appeal_submitted",
            json!({
                "claim_id": attempt_id, "appellant": appellant, "reason_hash": reason_hash,
                "amount": bond.to_string(), "fee": fee.to_string(),
            }),
        ),
        Event::ClaimTooEarly { attempt_id, deadline_ms } => {
            ("claim_too_early", json!({ "claim_id": attempt_id, "deadline_ms": deadline_ms }))
        }
        Event::RehearingAsked { attempt_id, payer, fee } => (
            "rehearing_asked",
            json!({ "claim_id": attempt_id, "payer": payer, "fee": fee.to_string() }),
        ),
        Event::ClaimFinalized(it) | Event::ClaimUnresolved(it) => (
            "claim_finalized",
            json!({
                "claim_id": it.claim_id, "result": it.result, "reviewed": it.reviewed,
                "truth_score_bps": it.truth_score_bps, "final_phase": it.final_phase,
                "finalized_at_ms": it.finalized_at_ms, "option": it.option,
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
    let (kind, attempt_id, seat, mut payload) = match *event {
        Event::SeatReplaced { attempt_id, vacant_seat_id, jury_seat_id, .. } => {
            ("seat_replaced", attempt_id, jury_seat_id, json!({ "vacant_seat_id": vacant_seat_id }))
        }
        Event::RunApproved { attempt_id, jury_seat_id, run_hash } => {
            ("run_approved", attempt_id, jury_seat_id, json!({ "run_hash": run_hash }))
        }
        Event::VoteCommitted { attempt_id, jury_seat_id, phase, .. } => {
            ("vote_committed", attempt_id, jury_seat_id, json!({ "phase": phase }))
        }
        Event::VoteRevealed {
            attempt_id, jury_seat_id, phase, outcome, confidence_bps, ..
        } => {
            let payload = json!({
                "phase": phase, "outcome": outcome, "confidence_bps": confidence_bps, "valid": true,
            });
            ("vote_revealed", attempt_id, jury_seat_id, payload)
        }
        _ => return None,
    };
    (payload["claim_id"], payload["jury_seat_id"]) = (json!(attempt_id), json!(seat));
    Some((kind, Some(seat), payload))
}

/// Takes an entry in, with the events that come from the records which it makes public.
impl Service {
    pub(super) async fn take_in(&self, update: &mut Update, entry: &Entry) -> Result<(), Error> {
        let (before, at_ms) = (update.state.row.clone(), entry.time_ms);
        (update.state.next_index, update.ledger_index) = (entry.index + 1, Some(entry.index));
        let mut reader = self.reader();
        match &entry.signed.message.command {
            Command::Open { terms, .. } => {
                let statement = reader.submission(terms).await?.statement;
                update.state.row = Some(Row::new(update.id, terms, statement, at_ms));
            }
            Command::Ask { statement, .. } => {
                let terms = self.ledger().verification(update.id).await?.terms;
                update.state.row = Some(Row::new(update.id, &terms, statement.clone(), at_ms));
            }
            Command::Claim {
                action: ClaimAction::FreezeEvidence { manifest_hash, .. }, ..
            } => match reader.record::<EvidenceManifest>(Some(*manifest_hash)).await? {
                Some(first) if first.phase == Phase::One => update.evidence(&first),
                Some(second) => {
                    reader.debate(&second).await?.iter().for_each(|it| update.debate(it))
                }
                None => {}
            },
            Command::Claim { .. } => {
                for event in &entry.events {
                    if let Event::VerificationVoided { void, .. } = event {
                        update.failure(void, reader.record(void.record_hash).await?);
                    }
                }
            }
            _ => {}
        }
        for event in &entry.events {
            update.ledger_event(entry, event);
            if let Event::VoteRevealed { jury_seat_id, .. } = *event
                && let verification = self.stores.ledger.verification(update.id).await?
                && let Some(run) = verification.runs().find(|run| run.seat.id == jury_seat_id)
                && let Some(output) = reader.output(run.seat).await?
            {
                update.argument(jury_seat_id, &run.seat.agent.profile.model_id, output, at_ms);
            }
        }
        // The embedded log is read whole for these, with the bank's entries.
        if self.ledger().log().is_none() {
            update.movements.extend(self.movements(entry).await?);
        }
        update.close_entry(entry, before);
        update.ledger_index = None;
        Ok(())
    }
}
