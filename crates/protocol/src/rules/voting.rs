//! What a seat does in a round, from its offer to its reveal.
//!
//! An independent seat's turn in the debate. The operator calls on it on the ledger, and it answers
//! there, so that nobody can put words in its mouth or pass over what it said.

use super::{
    Acceptance, Approval, Attempt, Event, Refusal, Revealed, Round, Seat, SeatAction, Stage, Terms,
    Void, VoidReason, attempt::Act, require,
};
use crate::{
    Hash, Id, RunKey,
    beacon::{Beacon, Escrow},
    debate::{FREEZE_LEAD_MS, MAX_EXCHANGES, TURN_BUDGET_MS},
    vote::{self, JURY_SIZE, MAX_BPS, Phase, Vote, VotePreimage},
};

impl Attempt {
    /// Returns the void that a failure calls for.
    pub(super) fn seat(
        &mut self,
        id: Id,
        phase: Phase,
        action: &SeatAction,
        terms: &Terms,
        act: &mut Act,
    ) -> Result<Option<Void>, Refusal> {
        let round =
            self.rounds.last().filter(|round| round.phase == phase).ok_or(Refusal::UnknownSeat)?;
        let index =
            round.seats.iter().position(|seat| seat.id == id).ok_or(Refusal::UnknownSeat)?;
        let mut seat = round.seats[index].clone();
        let (attempt_id, jury_seat_id) = (self.attempt_id, id);
        let by_seat = act.signer == seat.agent.profile.owner;
        let by_its_runner = if seat.agent.profile.independent { by_seat } else { act.by_operator };
        let (authorised, needs_lock) = match *action {
            SeatAction::Accept | SeatAction::Decline => (by_seat, false),
            SeatAction::Commit { .. } => (by_seat, true),
            SeatAction::Approve { .. } | SeatAction::Fail { .. } => (by_its_runner, true),
            SeatAction::Replace | SeatAction::Reveal { .. } => (true, false),
            SeatAction::Reject => return self.reject(&seat, act).map(Some),
            SeatAction::Call { ordinal, request_hash } => {
                return self.call(&seat, ordinal, request_hash, act).map(|()| None);
            }
            SeatAction::Speak { ordinal, reply_hash } => {
                return self.speak(&seat, ordinal, reply_hash, act).map(|()| None);
            }
        };
        require(authorised, Refusal::WrongSigner)?;
        if !matches!(action, SeatAction::Reveal { .. }) {
            require(matches!(self.stage, Stage::Commit1 | Stage::Commit2), Refusal::WrongStage)?;
            require(act.now_ms <= self.deadlines.window(phase).commit_ms, Refusal::TooLate)?;
            require(!needs_lock || round.is_locked(), Refusal::CommitteeNotLocked)?;
        }

        let event = match *action {
            SeatAction::Accept => {
                seat.answer_offer(Acceptance::Accepted, act.now_ms)?;
                Event::SeatAccepted { attempt_id, jury_seat_id }
            }
            SeatAction::Decline => {
                seat.answer_offer(Acceptance::Declined, act.now_ms)?;
                Event::SeatDeclined { attempt_id, jury_seat_id }
            }
            SeatAction::Replace => {
                require(seat.is_vacant(act.now_ms), Refusal::SeatNotVacant)?;
                let reserve =
                    round.reserve_for(index, self.reserves()).ok_or(Refusal::NoReserveFits)?;
                let committee = self.committee.as_mut().ok_or(Refusal::WrongStage)?;
                let agent = committee.reserves.remove(reserve);
                committee.vacated.push(seat.agent);
                let agent_profile_id = agent.agent_profile_id;
                seat = Seat::new(attempt_id, phase, agent, self.offer(act.now_ms));
                Event::SeatReplaced {
                    attempt_id,
                    vacant_seat_id: id,
                    jury_seat_id: seat.id,
                    agent_profile_id,
                }
            }
            SeatAction::Approve { run_hash, sealed_hash } => {
                require(seat.approval.is_none(), Refusal::AlreadyDone)?;
                seat.approval = Some(Approval { run_hash, sealed_hash, at_ms: act.now_ms });
                Event::RunApproved { attempt_id, jury_seat_id, run_hash }
            }
            SeatAction::Commit { commitment, escrow } => {
                require(seat.approval.is_some(), Refusal::RunNotApproved)?;
                require(seat.commitment.is_none(), Refusal::AlreadyDone)?;
                self.check_escrow(phase, terms.beacon.as_ref(), escrow.as_ref())?;
                (seat.commitment, seat.escrow) = (Some(commitment), escrow);
                Event::VoteCommitted { attempt_id, jury_seat_id, phase, commitment }
            }
            SeatAction::Reveal { vote, output_hash, run_key } => {
                require(round.is_committed(), Refusal::CommitsOutstanding)?;
                let event =
                    self.reveal(&mut seat, phase, (vote, output_hash, run_key), act.now_ms)?;
                require(terms.outcomes().contains(&vote.outcome), Refusal::UnknownOutcome)?;
                event
            }
            SeatAction::Fail { status, record_hash } => {
                require(seat.approval.is_none(), Refusal::AlreadyDone)?;
                let (jury_seat_id, record_hash) = (Some(id), Some(record_hash));
                return Ok(Some(Void {
                    reason: status.into(),
                    at_ms: act.now_ms,
                    jury_seat_id,
                    record_hash,
                }));
            }
            SeatAction::Call { .. } | SeatAction::Speak { .. } | SeatAction::Reject => {
                return Err(Refusal::WrongStage);
            }
        };
        act.events.push(event);
        self.rounds[phase as usize - 1].seats[index] = seat;
        self.advance(act);
        Ok(None)
    }

    fn reject(&self, seat: &Seat, act: &Act) -> Result<Void, Refusal> {
        require(act.by_operator, Refusal::WrongSigner)?;
        require(seat.agent.profile.independent, Refusal::NotIndependent)?;
        let is_open = matches!(self.stage, Stage::Reveal1 | Stage::Discussion | Stage::Reveal2);
        require(is_open && seat.revealed.is_some(), Refusal::WrongStage)?;
        Ok(Void {
            reason: VoidReason::InvalidRun,
            at_ms: act.now_ms,
            jury_seat_id: Some(seat.id),
            record_hash: None,
        })
    }

    /// Nobody can see yet whether the lock holds the right key. A seat whose lock does not is
    /// slashed like any other if its vote stays hidden.
    fn check_escrow(
        &self,
        phase: Phase,
        beacon: Option<&Beacon>,
        escrow: Option<&Escrow>,
    ) -> Result<(), Refusal> {
        let fits = match (beacon, escrow) {
            (None, None) | (Some(_), Some(Escrow::Failed)) => true,
            (Some(beacon), Some(Escrow::Locked { round, .. })) => {
                *round == beacon.round_after(self.deadlines.window(phase).reveal_ms)
            }
            _ => false,
        };
        require(fits, Refusal::InvalidEscrow)
    }

    fn reveal(
        &self,
        seat: &mut Seat,
        phase: Phase,
        (vote, output_hash, run_key): (Vote, Hash, RunKey),
        now_ms: u64,
    ) -> Result<Event, Refusal> {
        let window = self.deadlines.window(phase);
        require(seat.revealed.is_none(), Refusal::AlreadyDone)?;
        require(matches!(self.stage, Stage::Reveal1 | Stage::Reveal2), Refusal::WrongStage)?;
        require(now_ms <= window.grace_ms, Refusal::TooLate)?;
        require(vote.confidence_bps <= MAX_BPS, Refusal::InvalidConfidence)?;
        let run_hash = seat.approval.ok_or(Refusal::RunNotApproved)?.run_hash;
        let (attempt_id, jury_seat_id) = (self.attempt_id, seat.id);
        let preimage = VotePreimage {
            attempt_id,
            agent_profile_id: seat.agent.agent_profile_id,
            jury_seat_id,
            phase,
            vote,
            evidence_root: self.evidence[phase as usize - 1].root,
            output_hash,
            run_hash,
            salt: &vote::salt(&run_key).0,
        };
        require(seat.commitment == Some(preimage.commitment()), Refusal::CommitmentMismatch)?;
        seat.revealed =
            Some(Revealed { vote, output_hash, run_key, late: now_ms > window.reveal_ms });
        let Vote { outcome, confidence_bps } = vote;
        Ok(Event::VoteRevealed {
            attempt_id,
            jury_seat_id,
            phase,
            outcome,
            confidence_bps,
            output_hash,
            run_hash,
        })
    }

    /// A stage ends as soon as every seat has acted.
    fn advance(&mut self, act: &mut Act) {
        let committed = self.rounds.last().is_some_and(Round::is_committed);
        match self.stage {
            Stage::Commit1 if committed => self.enter(Stage::Reveal1, act),
            Stage::Commit2 if committed => self.enter(Stage::Reveal2, act),
            Stage::Reveal1 if self.final_votes() == Err(Refusal::NoFirstRoundQuorum) => {
                self.enter(Stage::Discussion, act)
            }
            _ => {}
        }
    }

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
