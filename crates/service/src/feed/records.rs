//! Takes an entry in, with the events that come from the records which it makes public.

use openverdict_protocol::{
    Id,
    debate::DebateTranscript,
    evidence::EvidenceManifest,
    juror::{Bundle, FailureRecord, Seen},
    log::Entry,
    rules::{ClaimAction, Command, Event, Void},
    vote::Phase,
};
use serde_json::json;

use super::projection::{Source, Update};
use crate::{Error, Service};

impl Service {
    pub(super) async fn take_in(&self, update: &mut Update, entry: &Entry) -> Result<(), Error> {
        let (before, at_ms) = (update.state.row.clone(), entry.time_ms);
        (update.state.next_index, update.ledger_index) = (entry.index + 1, Some(entry.index));
        let mut reader = self.reader();
        match &entry.signed.message.command {
            Command::Open { terms, .. } => {
                update.open(terms, reader.submission(terms).await?.statement, at_ms);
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
                && let Some(run) = reader.run(run.seat).await?
            {
                update.argument(jury_seat_id, run, at_ms);
            }
        }
        update.close_entry(entry, before);
        update.ledger_index = None;
        Ok(())
    }
}

impl Update {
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

    fn argument(&mut self, seat: Id, run: Bundle, at_ms: u64) {
        let (output, model_id) = (run.validated_output, run.audit.model_id);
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
