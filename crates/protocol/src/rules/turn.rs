//! An independent seat's turn in the debate. The operator calls on it on the ledger, and it
//! answers there, so that nobody can put words in its mouth or pass over what it said.

use super::{Attempt, Event, Refusal, Seat, Stage, attempt::Act, require};
use crate::{
    Hash, Id,
    debate::{FREEZE_LEAD_MS, MAX_EXCHANGES, TURN_BUDGET_MS},
    vote::JURY_SIZE,
};

const MAX_TURNS: u32 = MAX_EXCHANGES as u32 * JURY_SIZE as u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CalledTurn {
    /// The turn's place in the debate, from 0.
    pub ordinal: u32,
    /// The speaker's seat in round one.
    pub jury_seat_id: Id,
    /// The blob that holds the canonical JSON of the [`Request`](crate::juror::Request).
    pub request_hash: Hash,
    pub called_at_ms: u64,
    pub spoken: Option<Spoken>,
    debate_closes_at_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spoken {
    /// The blob that holds the canonical JSON of the [`Call`](crate::juror::Call).
    pub reply_hash: Hash,
    pub at_ms: u64,
}

impl CalledTurn {
    /// No turn outlasts the debate, so that nothing can be said while its transcript is frozen.
    pub fn deadline_ms(&self) -> u64 {
        self.called_at_ms.saturating_add(TURN_BUDGET_MS).min(self.debate_closes_at_ms)
    }
}

impl Attempt {
    pub(super) fn call(
        &mut self,
        seat: &Seat,
        ordinal: u32,
        request_hash: Hash,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        require(act.by_operator, Refusal::WrongSigner)?;
        require(seat.agent.profile.independent, Refusal::NotIndependent)?;
        self.is_debating(act.now_ms)?;
        let is_later = self.called_turns.last().is_none_or(|last| ordinal > last.ordinal);
        require(is_later && ordinal < MAX_TURNS, Refusal::NotItsTurn)?;
        // The last speaker keeps its turn until it has spoken, or its time is up.
        let is_free = |last: &CalledTurn| last.spoken.is_some() || act.now_ms > last.deadline_ms();
        require(self.called_turns.last().is_none_or(is_free), Refusal::TooEarly)?;
        let (attempt_id, jury_seat_id) = (self.attempt_id, seat.id);
        self.called_turns.push(CalledTurn {
            ordinal,
            jury_seat_id,
            request_hash,
            called_at_ms: act.now_ms,
            spoken: None,
            debate_closes_at_ms: self.deadlines.discussion_ms.saturating_sub(FREEZE_LEAD_MS),
        });
        act.events.push(Event::TurnCalled { attempt_id, jury_seat_id, ordinal });
        Ok(())
    }

    pub(super) fn speak(
        &mut self,
        seat: &Seat,
        ordinal: u32,
        reply_hash: Hash,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        require(act.signer == seat.agent.profile.owner, Refusal::WrongSigner)?;
        self.is_debating(act.now_ms)?;
        let (attempt_id, jury_seat_id) = (self.attempt_id, seat.id);
        let turn = self.called_turns.last_mut();
        let turn = turn.filter(|turn| (turn.ordinal, turn.jury_seat_id) == (ordinal, jury_seat_id));
        let turn = turn.ok_or(Refusal::NotItsTurn)?;
        require(turn.spoken.is_none(), Refusal::AlreadyDone)?;
        require(act.now_ms <= turn.deadline_ms(), Refusal::TooLate)?;
        turn.spoken = Some(Spoken { reply_hash, at_ms: act.now_ms });
        act.events.push(Event::TurnSpoken { attempt_id, jury_seat_id, ordinal });
        Ok(())
    }

    fn is_debating(&self, now_ms: u64) -> Result<(), Refusal> {
        require(self.stage == Stage::Discussion, Refusal::WrongStage)?;
        require(now_ms <= self.deadlines.discussion_ms, Refusal::TooLate)
    }
}
