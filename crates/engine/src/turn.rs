//! One turn of the debate: a call to the operator's model, or the floor for an independent seat.

use openverdict_protocol::{
    debate::{Debate, Floor},
    juror::{Answer, Failure, Manifest, Observation, Seen},
    rules::{Attempt, CalledTurn, Refusal, SeatAction},
    vote::Phase,
};

use crate::{Activity, Error, Work, drive::Step};

/// A reply that the ledger has dated in time may take this long to show.
const WRITE_LAG_MS: u64 = 1_000;

impl Step<'_> {
    pub(crate) async fn turn(
        &self,
        debate: &Debate,
        floor: &Floor,
        speaker: &Manifest,
        not_before_ms: u64,
    ) -> Result<Observation, Error> {
        self.engine.report(Activity::Working { seat: floor.slot.seat, work: Work::Thinking });
        if speaker.independent.is_some() {
            self.engine.sleep_past(not_before_ms.saturating_sub(1)).await;
            return self.independent_turn(debate, floor).await;
        }
        let model = &self.model(speaker)?;
        let speak = |deadline_ms| async move {
            Ok(Seen::Reply(model.call(&floor.request, deadline_ms).await))
        };
        self.engine.observe(not_before_ms, |start_ms| debate.deadline_ms(start_ms), speak).await
    }

    async fn independent_turn(&self, debate: &Debate, floor: &Floor) -> Result<Observation, Error> {
        let (engine, ordinal) = (self.engine, floor.ordinal);
        let called = |attempt: &Attempt| {
            attempt.called_turns.iter().find(|turn| turn.ordinal == ordinal).copied()
        };
        if called(self.attempt).is_none() {
            let now_ms = engine.now_ms();
            if now_ms > debate.deadline_ms(now_ms) {
                let seen = Seen::Deadline;
                return Ok(Observation { started_at_ms: now_ms, completed_at_ms: now_ms, seen });
            }
            let seat = &self.attempt.rounds[0].seats[floor.slot.seat];
            let call =
                SeatAction::Call { ordinal, request_hash: engine.store(&floor.request).await? };
            self.seat_act(&engine.stores.keys.operator(), Phase::One, seat, call).await?;
        }
        let not_called = || Error::refused(Refusal::NotItsTurn);
        let deadline_ms = called(&self.latest().await?).ok_or_else(not_called)?.deadline_ms();
        let has_spoken = |attempt: &Attempt| called(attempt).is_some_and(|it| it.spoken.is_some());
        let attempt = self.until(deadline_ms + WRITE_LAG_MS, has_spoken).await?;
        if attempt.stage != self.attempt.stage {
            return Err(Error::refused(Refusal::WrongStage));
        }
        self.observation_of(debate, called(&attempt).ok_or_else(not_called)?).await
    }

    async fn observation_of(
        &self,
        debate: &Debate,
        turn: CalledTurn,
    ) -> Result<Observation, Error> {
        // Sui's clock may be behind that of the turn before.
        let started_at_ms = turn.called_at_ms.max(debate.latest_ms());
        let (completed_at_ms, seen) = match turn.spoken {
            Some(spoken) => {
                let unreadable =
                    || Answer::Failed(Failure::provider("the seat's reply cannot be read")).into();
                let call = self.engine.stores.load_message(spoken.reply_hash).await?;
                (spoken.at_ms.max(started_at_ms), Seen::Reply(call.unwrap_or_else(unreadable)))
            }
            None => {
                self.engine.sleep_past(debate.deadline_ms(started_at_ms)).await;
                (self.engine.now_ms(), Seen::Deadline)
            }
        };
        Ok(Observation { started_at_ms, completed_at_ms, seen })
    }
}
