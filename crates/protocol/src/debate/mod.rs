//! The debate that follows a split first round, and the table that it leaves for round two.
//!
//! Every seat has one turn in each of up to three exchanges. A turn that cannot be read is
//! skipped, never sent back, and voids nothing. The debate ends after the first exchange in which
//! no speaker changes stance.

mod brief;
mod input;
pub mod order;
mod speech;
mod table;

use crate::{
    canonical::{self, Record as _},
    juror::{FailureStatus, FeedError, Observation, Request, Seen, chat::Mends, reply::Reply},
    rules::Ladder,
};

pub use self::table::{FirstVote, PriorRound, PriorSeat, SplitRound};
pub use brief::{BriefEvidence, BriefTurn, BriefVote, DebateBrief};
pub use input::{DebateInput, DebaterSelf, PendingQuestion, SpokenTurn};
pub use speech::{DebateTranscript, SeatQuestion, SkipReason, Speech, Turn, TurnProof, TurnStatus};
pub use table::{Table, TableInput, TableSelf};

pub const MAX_EXCHANGES: u8 = 3;
pub(crate) const TURN_BUDGET_MS: u64 = 60_000;
/// The debate stops this long before its deadline, to leave time to freeze the transcript.
pub(crate) const FREEZE_LEAD_MS: u64 = 30_000;

/// Whose turn it is, and what they are sent.
#[derive(Clone, Debug)]
pub struct NextTurn {
    pub ordinal: u32,
    pub slot: order::Slot,
    pub request: Request,
}

pub struct Debate {
    round: SplitRound,
    closes_at_ms: u64,
    multiplier: u64,
    turns: Vec<Turn>,
}

impl Debate {
    pub fn new(round: SplitRound, deadlines: &Ladder) -> Self {
        Self {
            round,
            closes_at_ms: deadlines.discussion_ms.saturating_sub(FREEZE_LEAD_MS),
            multiplier: deadlines.multiplier(),
            turns: Vec::new(),
        }
    }

    /// The next turn, or nothing if the debate is over.
    pub fn next_turn(&self) -> Option<NextTurn> {
        let slot = order::next(&self.round.debaters(), &self.moves())?;
        let exhausted = self.turns.last().is_some_and(|last| {
            last.failure_status == Some(SkipReason::WindowExhausted)
                && last.exchange < slot.exchange
        });
        if exhausted {
            return None;
        }
        let manifest = &self.round.votes[slot.seat].manifest;
        let input = DebateInput::new(&self.round, &self.turns, &slot);
        let input = if manifest.is_chat() {
            self.round.task(input.turn_instructions, slot.seat).after(&DebateBrief {
                exchange: Some(input.exchange),
                answer_seat: input.answer_seat,
                pending_question: input.pending_question,
                ..DebateBrief::new(&self.round, &input.debate_so_far, &input.own, &[])
            })
        } else {
            canonical::to_string(&input)
        };
        let request =
            manifest.debate_request(input).expect("it was just written as a turn's input");
        Some(NextTurn { ordinal: self.turns.len() as u32, slot, request })
    }

    /// The last instant at which the next turn may complete, if it starts at `started_at_ms`.
    pub fn deadline_ms(&self, started_at_ms: u64) -> u64 {
        let slot = order::next(&self.round.debaters(), &self.moves());
        let speaker = slot.map(|slot| &self.round.votes[slot.seat].manifest);
        // The ledger times an independent seat's turn.
        let times = match speaker.filter(|it| it.version > 1 && it.independent.is_none()) {
            Some(manifest) if manifest.model.thinks() => self.multiplier.saturating_mul(2),
            Some(_) => self.multiplier,
            None => 1,
        };
        started_at_ms.saturating_add(TURN_BUDGET_MS.saturating_mul(times)).min(self.closes_at_ms)
    }

    /// When the last turn ended. The next cannot start before.
    pub fn latest_ms(&self) -> u64 {
        self.turns.last().map_or(0, |turn| turn.at_ms)
    }

    /// Records what came of `next`. If that turn was taken meanwhile, this one is refused and the
    /// caller plans again.
    pub fn feed(
        &mut self,
        next: NextTurn,
        observation: Observation,
    ) -> Result<(&Turn, TurnProof), FeedError> {
        if next.ordinal as usize != self.turns.len() {
            return Err(FeedError::Unexpected);
        }
        if !(self.latest_ms()..=observation.completed_at_ms).contains(&observation.started_at_ms) {
            return Err(FeedError::Backwards);
        }
        let speaker = &self.round.votes[next.slot.seat];
        let mut mends = Mends::default();
        let speech = match &observation.seen {
            _ if observation.completed_at_ms > self.closes_at_ms => {
                Err(SkipReason::WindowExhausted)
            }
            _ if observation.completed_at_ms > self.deadline_ms(observation.started_at_ms) => {
                Err(SkipReason::Timeout)
            }
            Seen::Deadline => return Err(FeedError::EarlyDeadline),
            Seen::Reply(call) => match Reply::read(call, &speaker.manifest.model) {
                Ok(reply) if speaker.manifest.is_chat() => {
                    let names =
                        self.round.names(&speaker.manifest.debate_prompt_spec.system_prompt);
                    Speech::of_chat(&reply, &next.slot, &names, &mut mends)
                }
                Ok(reply) => {
                    let opening = self.turns.iter().all(|turn| turn.speech.is_none());
                    let read =
                        Speech::read(&reply, next.slot.seat, opening, &self.round.evidence_ids());
                    let outcomes = &self.round.resolution.outcomes;
                    read.and_then(|it| {
                        outcomes.contains(&it.stance).then_some(it).ok_or(SkipReason::InvalidOutput)
                    })
                }
                Err(failure) if failure.status == FailureStatus::Timeout => {
                    Err(SkipReason::Timeout)
                }
                Err(_) => Err(SkipReason::ProviderError),
            },
            Seen::Search(_) | Seen::Pages(_) => return Err(FeedError::Unexpected),
        };
        let at_ms = observation.completed_at_ms;
        let proof = TurnProof { version: TurnProof::VERSION, request: next.request, observation };
        self.turns.push(Turn {
            attempt_id: self.round.evidence.attempt_id,
            jury_seat_id: speaker.jury_seat_id,
            agent_profile_id: speaker.agent_profile_id,
            model_id: speaker.manifest.model.id.clone(),
            seat_number: next.slot.seat as u8 + 1,
            ordinal: next.ordinal,
            exchange: next.slot.exchange,
            status: if speech.is_ok() { TurnStatus::Spoken } else { TurnStatus::Skipped },
            failure_status: speech.as_ref().err().copied(),
            argument: speech.as_ref().map(Speech::argument).unwrap_or_default(),
            speech: speech.ok(),
            mended: mends.0,
            at_ms,
            proof_hash: canonical::hash(&proof),
        });
        Ok((&self.turns[next.ordinal as usize], proof))
    }

    /// Freezes the debate into the evidence of round two.
    pub fn close(self) -> Table {
        let transcript = DebateTranscript {
            version: DebateTranscript::VERSION,
            versions: self.round.evidence.versions(),
            converged_after_exchange: order::converged_after(&self.round.debaters(), &self.moves()),
            turns: self.turns,
        };
        Table::new(self.round, transcript)
    }

    fn moves(&self) -> Vec<order::Move> {
        let seat_index = |number: u8| usize::from(number) - 1;
        let as_move = |turn: &Turn| order::Move {
            seat: seat_index(turn.seat_number),
            stance: turn.speech.as_ref().map(|speech| speech.stance),
            asks: turn
                .speech
                .as_ref()
                .and_then(|speech| Some(seat_index(speech.question.as_ref()?.seat))),
        };
        self.turns.iter().map(as_move).collect()
    }
}
