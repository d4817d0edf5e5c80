//! From frozen evidence to five seats that have accepted.

use openverdict_archive::time_lock::TimeLock;
use openverdict_protocol::{
    rules::{Acceptance, ClaimAction, Refusal, Round, SeatAction},
    vote::Phase,
};

use crate::{Error, drive::Step};

/// Between two tries at a beacon that does not answer, or a roster that admits no jury.
pub(crate) const RETRY_MS: u64 = 2_000;

impl Step<'_> {
    pub(crate) async fn draw(&self) -> Result<(), Error> {
        if let Some(schedule) = &self.attempt.schedule {
            return match schedule.beacon_round() {
                Some(round) => self.draw_from_beacon(round).await,
                None => self.act(ClaimAction::DrawFromRoll).await,
            };
        }
        self.engine.enroll_roster().await?;
        let action = if self.verification.terms.draws_from_beacon {
            ClaimAction::ScheduleDraw
        } else if self.engine.stores.ledger.capabilities().has_randomness {
            ClaimAction::Roll
        } else {
            ClaimAction::Draw
        };
        let drawn = self.act(action).await;
        match drawn.as_ref().err().and_then(Error::refusal) {
            // Parties and seats that sit out are left out, and a new stake may yet make up for them.
            Some(refusal @ Refusal::NoJury(_)) => self.stall_draw(refusal.to_string()).await,
            _ => drawn,
        }
    }

    /// Accepts each of the operator's offered seats whose model it has, and declines the rest.
    pub(crate) async fn fill_seats(&self, round: &Round) -> Result<(), Error> {
        let (mut outbox, mut acted) = (self.outbox(Phase::One), false);
        for seat in &round.seats {
            if seat.is_vacant(self.engine.now_ms()) {
                outbox.flush().await?;
                let operator = self.engine.stores.keys.operator();
                match self.seat_act(&operator, Phase::One, seat, SeatAction::Replace).await {
                    Err(error) if error.refusal() == Some(&Refusal::NoReserveFits) => {}
                    replaced => return replaced,
                }
            } else if seat.acceptance != Acceptance::Accepted && !seat.agent.profile.independent {
                let manifest = self.manifest(seat).await?;
                let has_model = self.model(&manifest).is_ok();
                let answer = if has_model { SeatAction::Accept } else { SeatAction::Decline };
                outbox.add(self.key(&manifest)?, seat, answer).await?;
                acted = true;
            }
        }
        outbox.flush().await?;
        if !acted {
            self.engine.pause().await;
        }
        Ok(())
    }

    /// The claim's beacon, if it has one and the engine can fetch rounds.
    pub(crate) fn time_lock(&self) -> Option<TimeLock> {
        Some(TimeLock::new(self.verification.terms.beacon?, self.engine.rounds.clone()?))
    }

    async fn draw_from_beacon(&self, round: u64) -> Result<(), Error> {
        let Some(time_lock) = self.time_lock() else {
            return self.stall_draw("the draw needs a beacon, and none is configured".into()).await;
        };
        let fetch = async {
            self.engine.sleep_past(time_lock.beacon().time_of(round)).await;
            time_lock.signature(round).await
        };
        let fetched = tokio::select! {
            biased;
            fetched = fetch => fetched,
            changed = self.until_changed(self.attempt.draw_deadline_ms()) => return changed.map(drop),
        };
        match fetched {
            Ok(signature) => self.act(ClaimAction::DrawFromBeacon { signature }).await,
            Err(error) => self.stall_draw(error.to_string()).await,
        }
    }

    async fn stall_draw(&self, reason: String) -> Result<(), Error> {
        self.stall(reason);
        let retry_at_ms = self.engine.now_ms() + RETRY_MS;
        self.engine.sleep_past(retry_at_ms.min(self.attempt.draw_deadline_ms())).await;
        Ok(())
    }
}
