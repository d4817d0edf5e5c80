//! Holds the debate again from its turns' proofs. An independent seat speaks on the ledger, so the
//! operator's transcript must say the same.

use openverdict_protocol::{
    canonical,
    claim::Docket,
    debate::{Debate, DebateTranscript, FirstVote, NextTurn, SplitRound, Table, TurnProof},
    evidence::{DEBATE_URL, EvidenceManifest, SourceClass},
    juror::{Answer, Call, Failure, Observation, Seen},
    rules::{Attempt, CalledTurn},
};

use super::Auditor;
use crate::{
    AttemptRecord,
    CheckId::{I2, *},
};

impl Auditor<'_> {
    /// The table that round one and the debate lead to, if `frozen` is that table's evidence.
    pub(super) fn debate(
        &mut self,
        attempt: &Attempt,
        docket: &Docket,
        frozen: &EvidenceManifest,
        record: &mut AttemptRecord,
    ) -> Option<Table> {
        let item = frozen.items.iter().find(|item| {
            item.source_class == SourceClass::Protocol && item.source.source_url == DEBATE_URL
        });
        self.checks.require(D2, item.is_some(), "the second freeze has no debate transcript");
        let transcript: DebateTranscript =
            self.record(D1, "the debate transcript", item?.source.canonical_hash)?;
        self.checks.require(D1, !transcript.turns.is_empty(), "the debate has no turns");
        record.debate = Some(transcript.clone());
        self.no_called_turn_left_out(attempt, &transcript);
        self.behaviour(&transcript.versions)?;
        let seats = &record.rounds[0];
        let votes =
            seats.iter().map(|seat| Some(FirstVote::new(seat.manifest.clone()?, seat.bundle()?)));
        let Some((votes, first)) = votes.collect::<Option<Vec<_>>>().zip(record.evidence.as_ref())
        else {
            self.checks.unavailable(D5, "round one could not be established");
            return None;
        };

        let approvals = seats.iter().filter_map(|record| record.seat.approval);
        let voted_at_ms = approvals.map(|approval| approval.at_ms).max()?;
        let mut debate = Debate::new(SplitRound::new(docket, first, votes), &attempt.deadlines);
        for (number, turn) in (1..).zip(&transcript.turns) {
            let Some(next) = debate.next_turn() else {
                self.checks.fail(D5, format!("the debate was over before turn {number}"));
                return None;
            };
            let proof: TurnProof =
                self.record(D5, &format!("the proof of turn {number}"), turn.proof_hash)?;
            let speaker = next.slot.seat;
            self.checks
                .same(
                    D5,
                    &format!("the speaker of turn {number}"),
                    &(speaker + 1),
                    &turn.seat_number.into(),
                )
                .then_some(())?;
            self.checks
                .same(D5, &format!("the request of turn {number}"), &next.request, &proof.request)
                .then_some(())?;
            let manifest = seats[speaker].manifest.as_ref()?;
            if manifest.independent.is_some() {
                self.independent_turn(attempt, &debate, &next, &proof.observation);
            } else {
                self.observed(D5, manifest, &proof.observation, voted_at_ms);
            }
            self.local_reply(manifest, &next.request, &proof.observation);
            let fed = debate.feed(next, proof.observation.clone());
            let (expected, _) = fed
                .map_err(|error| {
                    self.checks.fail(D5, format!("turn {number} does not fit: {error}"))
                })
                .ok()?;
            self.checks.same(D5, &format!("turn {number}"), expected, turn).then_some(())?;
            record.turn_proofs.push(proof);
        }
        self.checks
            .require(D5, debate.next_turn().is_none(), "the debate was cut short")
            .then_some(())?;
        let table = debate.close();
        self.checks.same(D5, "the transcript", table.transcript(), &transcript).then_some(())?;
        self.checks
            .same(D6, "the second evidence manifest", table.evidence(), frozen)
            .then_some(table)
    }

    /// A debate that was voided halfway has no transcript, but its replies are still on record.
    pub(super) fn holds_replies(&mut self, attempt: &Attempt) {
        for called in &attempt.called_turns {
            self.reply(called);
        }
    }

    fn no_called_turn_left_out(&mut self, attempt: &Attempt, debate: &DebateTranscript) {
        for called in &attempt.called_turns {
            let speaker = debate.turns.get(called.ordinal as usize).map(|turn| turn.jury_seat_id);
            let what = format!("the seat of turn {}", called.ordinal + 1);
            self.checks.same(I2, &what, &Some(called.jury_seat_id), &speaker);
        }
    }

    /// Checks what the transcript's proof says came of `next`, which an independent seat had.
    fn independent_turn(
        &mut self,
        attempt: &Attempt,
        debate: &Debate,
        next: &NextTurn,
        found: &Observation,
    ) {
        let number = next.ordinal + 1;
        let Some(called) = attempt.called_turns.iter().find(|it| it.ordinal == next.ordinal) else {
            let had_no_time = found.started_at_ms >= debate.deadline_ms(found.started_at_ms);
            self.checks.require(
                I2,
                had_no_time && found.seen == Seen::Deadline,
                &format!("the ledger never called on the seat for turn {number}"),
            );
            return;
        };
        let what = format!("the hash of the request of turn {number}");
        self.checks.same(I2, &what, &canonical::hash(&next.request), &called.request_hash);
        let (completed_at_ms, seen) = match called.spoken {
            Some(spoken) => match self.reply(called) {
                Some(call) => (spoken.at_ms, Seen::Reply(call)),
                None => return,
            },
            // The debate itself refuses a deadline that had not come.
            None => (found.completed_at_ms, Seen::Deadline),
        };
        // Sui's clock may be behind that of the turn before.
        let earliest_ms =
            if self.origin.capabilities().has_own_clock { debate.latest_ms() } else { 0 };
        let expected = Observation {
            started_at_ms: called.called_at_ms.max(earliest_ms),
            completed_at_ms: completed_at_ms.max(earliest_ms),
            seen,
        };
        self.checks.same(I2, &format!("what came of turn {number}"), &expected, found);
    }

    fn reply(&mut self, called: &CalledTurn) -> Option<Call> {
        let what = format!("the seat's reply in turn {}", called.ordinal + 1);
        let bytes = self.blob(I2, &what, called.spoken?.reply_hash)?;
        let call = serde_json::from_slice::<Call>(bytes).ok();
        let call = call.filter(|call| canonical::to_string(call).as_bytes() == bytes);
        Some(call.unwrap_or_else(|| Answer::Failed(Failure::provider(UNREADABLE)).into()))
    }
}

const UNREADABLE: &str = "the seat's reply cannot be read";
