//! An independent seat speaks on the ledger, so the operator's transcript must say the same.

use openverdict_protocol::{
    canonical,
    debate::{Debate, DebateTranscript, Floor},
    juror::{Answer, Call, Failure, Observation, Seen},
    rules::{Attempt, CalledTurn},
};

use super::Auditor;
use crate::CheckId::I2;

const UNREADABLE: &str = "the seat's reply cannot be read";

impl Auditor<'_> {
    /// A debate that was voided halfway has no transcript, but its replies are still on record.
    pub(super) fn holds_replies(&mut self, attempt: &Attempt) {
        for called in &attempt.called_turns {
            self.reply(called);
        }
    }

    pub(super) fn no_called_turn_left_out(&mut self, attempt: &Attempt, debate: &DebateTranscript) {
        for called in &attempt.called_turns {
            let speaker = debate.turns.get(called.ordinal as usize).map(|turn| turn.jury_seat_id);
            let what = format!("the seat of turn {}", called.ordinal + 1);
            self.checks.same(I2, &what, &Some(called.jury_seat_id), &speaker);
        }
    }

    /// Checks what the transcript's proof says came of `floor`, which an independent seat had.
    pub(super) fn independent_turn(
        &mut self,
        attempt: &Attempt,
        debate: &Debate,
        floor: &Floor,
        found: &Observation,
    ) {
        let number = floor.ordinal + 1;
        let Some(called) = attempt.called_turns.iter().find(|it| it.ordinal == floor.ordinal)
        else {
            let had_no_time = found.started_at_ms >= debate.deadline_ms(found.started_at_ms);
            self.checks.require(
                I2,
                had_no_time && found.seen == Seen::Deadline,
                &format!("the ledger never gave the seat the floor for turn {number}"),
            );
            return;
        };
        let what = format!("the hash of the request of turn {number}");
        self.checks.same(I2, &what, &canonical::hash(&floor.request), &called.request_hash);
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
