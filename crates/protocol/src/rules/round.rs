//! The five seats of one round, from offer to reveal.

use super::{Agent, Refusal, draw, require};
use crate::{
    Hash, Id, RunKey,
    beacon::Escrow,
    vote::{JURY_SIZE, Phase, Vote},
};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Round {
    pub phase: Phase,
    pub seats: Vec<Seat>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Seat {
    pub id: Id,
    /// A copy, so that no later change to the registry reaches this jury.
    pub agent: Agent,
    pub acceptance: Acceptance,
    pub approval: Option<Approval>,
    pub commitment: Option<Hash>,
    pub escrow: Option<Escrow>,
    pub revealed: Option<Revealed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acceptance {
    Offered { until_ms: u64 },
    Accepted,
    Declined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Approval {
    pub run_hash: Hash,
    pub sealed_hash: Hash,
    pub at_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revealed {
    pub vote: Vote,
    pub output_hash: Hash,
    pub run_key: RunKey,
    /// Whether it landed in the grace period.
    pub late: bool,
}

impl Seat {
    pub(super) fn new(attempt_id: Id, phase: Phase, agent: Agent, acceptance: Acceptance) -> Self {
        let id = Id::of_label(&format!("seat:{attempt_id}:{phase}:{}", agent.agent_profile_id));
        Self {
            id,
            agent,
            acceptance,
            approval: None,
            commitment: None,
            escrow: None,
            revealed: None,
        }
    }

    /// Declined, or silent past its window.
    pub fn is_vacant(&self, now_ms: u64) -> bool {
        match self.acceptance {
            Acceptance::Offered { until_ms } => now_ms > until_ms,
            Acceptance::Accepted => false,
            Acceptance::Declined => true,
        }
    }

    pub(super) fn answer_offer(&mut self, answer: Acceptance, now_ms: u64) -> Result<(), Refusal> {
        let Acceptance::Offered { until_ms } = self.acceptance else {
            return Err(Refusal::AlreadyDone);
        };
        require(now_ms <= until_ms, Refusal::TooLate)?;
        self.acceptance = answer;
        Ok(())
    }
}

impl Round {
    pub fn is_locked(&self) -> bool {
        self.seats.iter().all(|seat| seat.acceptance == Acceptance::Accepted)
    }

    pub fn is_committed(&self) -> bool {
        self.seats.iter().all(|seat| seat.commitment.is_some())
    }

    /// The five votes, once all are revealed.
    pub fn votes(&self) -> Option<Vec<Vote>> {
        self.seats.iter().map(|seat| Some(seat.revealed?.vote)).collect()
    }

    /// The first of `reserves` that could take the seat at `index` and keep the jury diverse.
    pub(super) fn reserve_for(&self, index: usize, reserves: &[Agent]) -> Option<usize> {
        let others = (0..JURY_SIZE).filter(|other| *other != index);
        let others: Vec<&Agent> = others.map(|other| &self.seats[other].agent).collect();
        reserves.iter().position(|reserve| {
            draw::fits_jury(&others, reserve)
                && draw::has_required_roles(&[&others[..], &[reserve]].concat())
        })
    }
}
