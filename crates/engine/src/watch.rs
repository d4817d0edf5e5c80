//! Waiting for what others do: independent seats, a beacon, or whoever mends the roster.

use std::sync::{Mutex, MutexGuard, PoisonError};

use openverdict_protocol::{
    rules::{Attempt, Event, Round},
    time,
};

use crate::{Activity, Engine, Error, drive::Step};

/// What has held the current attempt up, so that each reason is reported once.
#[derive(Default)]
pub(crate) struct Stalls(Mutex<Vec<String>>);

impl Stalls {
    pub(crate) fn report(&self, engine: &Engine, reason: String) {
        if !self.reasons().contains(&reason) {
            self.reasons().push(reason.clone());
            engine.report(Activity::Stalled(reason));
        }
    }

    /// The latest reason. All are forgotten.
    pub(crate) fn take(&self) -> Option<String> {
        std::mem::take(&mut *self.reasons()).pop()
    }

    fn reasons(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Engine {
    pub(crate) fn poll_ms(&self) -> u64 {
        self.stores.ledger.capabilities().poll_ms
    }

    pub(crate) async fn pause(&self) {
        self.sleep_past(self.now_ms() + self.poll_ms()).await;
    }
}

impl Step<'_> {
    pub(crate) fn stall(&self, reason: String) {
        self.stalls.report(self.engine, reason);
    }

    /// This attempt as the ledger has it now.
    pub(crate) async fn latest(&self) -> Result<Attempt, Error> {
        let verification = self.engine.stores.ledger.verification(self.verification.id).await?;
        let attempt = verification.attempts.into_iter().find(|it| it.number == self.attempt.number);
        attempt.ok_or_else(|| Error::Inconsistent("the ledger has lost an attempt".into()))
    }

    /// This attempt, once `is_ready` holds of it, it has left its stage, or `deadline_ms` has passed.
    pub(crate) async fn until(
        &self,
        deadline_ms: u64,
        mut is_ready: impl FnMut(&Attempt) -> bool,
    ) -> Result<Attempt, Error> {
        loop {
            // The time comes first, so that all that was done in time is in what is read.
            let now_ms = self.engine.now_ms();
            let attempt = self.latest().await?;
            if is_ready(&attempt) || attempt.stage != self.attempt.stage || now_ms > deadline_ms {
                return Ok(attempt);
            }
            self.engine.sleep_past(deadline_ms.min(now_ms + self.engine.poll_ms())).await;
        }
    }

    pub(crate) async fn until_changed(&self, deadline_ms: u64) -> Result<Attempt, Error> {
        self.until(deadline_ms, |attempt| attempt != self.attempt).await
    }

    /// Waits out the commit stage, and passes on what independent seats do in it.
    pub(crate) async fn watch_commits(&self, round: &Round) -> Result<(), Error> {
        let (claim_id, phase) = (self.attempt.claim_id, round.phase);
        let independent = round.seats.iter().filter(|seat| seat.agent.profile.independent);
        let mut awaited: Vec<_> =
            independent.filter(|seat| seat.commitment.is_none()).map(|seat| seat.id).collect();
        if !awaited.is_empty() {
            let deadline = time::iso(self.attempt.deadlines.window(phase).commit_ms);
            self.engine.report(Activity::Waiting(format!(
                "independent seats have until {deadline} to commit"
            )));
        }
        let pass_on = |attempt: &Attempt| {
            for seat in attempt.rounds.iter().flat_map(|round| &round.seats) {
                if let Some(commitment) = seat.commitment.filter(|_| awaited.contains(&seat.id)) {
                    let jury_seat_id = seat.id;
                    awaited.retain(|id| *id != jury_seat_id);
                    let event = Event::VoteCommitted { claim_id, jury_seat_id, phase, commitment };
                    self.engine.report(Activity::Ledger(event));
                }
            }
            false
        };
        let attempt = self.until(self.attempt.deadlines.window(phase).commit_ms, pass_on).await?;
        if let Some(void) = attempt.void
            && void.jury_seat_id.is_some_and(|id| awaited.contains(&id))
        {
            let (verification_id, attempt) = (self.verification.id, attempt.number);
            let event = Event::VerificationVoided { verification_id, attempt, void };
            self.engine.report(Activity::Ledger(event));
        }
        Ok(())
    }
}
