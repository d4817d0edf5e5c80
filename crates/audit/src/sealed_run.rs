//! Runs whose seats committed and never revealed. Whoever gets a run's key can still read it.

use openverdict_protocol::{
    Hash, Id, RunKey,
    beacon::Escrow,
    canonical::{self, ReadError},
    juror::Bundle,
    rules::Attempt,
    seal::{OpenError, Sealed},
    vote::{self, Phase, Vote, VotePreimage},
};

use crate::{Case, SeatRecord};

#[derive(Clone, Debug)]
pub struct SealedRun {
    /// From 1.
    pub attempt: u8,
    pub phase: Phase,
    /// From 1.
    pub seat_number: usize,
    pub jury_seat_id: Id,
    pub run_id: Id,
    pub model_id: String,
    pub escrow: Option<Escrow>,
    pub reveal_deadline_ms: u64,
    /// Whether its attempt was voided, so that its vote can no longer count.
    pub is_void: bool,
    attempt_id: Id,
    agent_profile_id: Id,
    evidence_root: Hash,
    run_hash: Hash,
    commitment: Hash,
    sealed: Option<Sealed>,
}

/// All that a reveal needs beside the key. The bundle has not been replayed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Opened {
    pub vote: Vote,
    pub output_hash: Hash,
    pub bundle: Bundle,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unopenable {
    #[error("its sealed bundle is not in the case")]
    Missing,
    #[error(transparent)]
    Seal(#[from] OpenError),
    #[error("it does not hold a run bundle: {0}")]
    Bundle(#[from] ReadError),
    #[error("it is not the run that the seat committed to")]
    NotCommitted,
}

impl Case {
    /// Oldest first. A seat whose manifest is not in the case is left out.
    pub fn sealed_runs(&self) -> Vec<SealedRun> {
        let mut runs = Vec::new();
        for (attempt, record) in self.verification.attempts.iter().zip(&self.attempts) {
            for (round, seats) in attempt.rounds.iter().zip(&record.rounds) {
                let sealed = |(number, seat)| SealedRun::of(attempt, round.phase, number, seat);
                runs.extend((1..).zip(seats).filter_map(sealed));
            }
        }
        runs
    }
}

impl SealedRun {
    fn of(
        attempt: &Attempt,
        phase: Phase,
        seat_number: usize,
        record: &SeatRecord,
    ) -> Option<Self> {
        let seat = &record.seat;
        let commitment = seat.commitment.filter(|_| seat.revealed.is_none())?;
        let assignment = attempt.assignment(phase, seat, record.manifest.clone()?);
        Some(Self {
            attempt: attempt.number,
            phase,
            seat_number,
            jury_seat_id: seat.id,
            run_id: assignment.run_id(),
            model_id: seat.agent.profile.model_id.clone(),
            escrow: seat.escrow,
            reveal_deadline_ms: attempt.deadlines.window(phase).reveal_ms,
            is_void: attempt.void.is_some(),
            attempt_id: attempt.attempt_id,
            agent_profile_id: assignment.agent_profile_id,
            evidence_root: assignment.evidence_root,
            run_hash: seat.approval?.run_hash,
            commitment,
            sealed: record.sealed.clone(),
        })
    }

    /// Seal's encrypted object, if the run's key is in one.
    pub fn seal_escrow(&self) -> Option<Vec<u8>> {
        self.sealed.as_ref()?.escrow.as_ref()?.bytes()
    }

    /// Succeeds only if the run inside is the one that the seat committed to.
    pub fn open(&self, key: &RunKey) -> Result<Opened, Unopenable> {
        let core = self.sealed.as_ref().ok_or(Unopenable::Missing)?.open(key)?;
        let bundle: Bundle = canonical::read(&core)?;
        let output = &bundle.validated_output;
        let (vote, output_hash) = (output.vote(), canonical::hash(output));
        let preimage = VotePreimage {
            attempt_id: self.attempt_id,
            agent_profile_id: self.agent_profile_id,
            jury_seat_id: self.jury_seat_id,
            phase: self.phase,
            vote,
            evidence_root: self.evidence_root,
            output_hash,
            run_hash: self.run_hash,
            salt: &vote::salt(key).0,
        };
        if preimage.commitment() != self.commitment || bundle.audit.hash() != self.run_hash {
            return Err(Unopenable::NotCommitted);
        }
        Ok(Opened { vote, output_hash, bundle })
    }
}
