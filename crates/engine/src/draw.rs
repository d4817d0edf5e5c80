//! From frozen evidence to five seats that have accepted.

use openverdict_archive::time_lock::TimeLock;
use openverdict_protocol::{
    Hash, SecretKey, log,
    rules::{Acceptance, ClaimAction, Context, Refusal, Round, Seat, SeatAction, Verification},
    vote::Phase,
};

use crate::{
    Error,
    drive::{Outbox, Step},
};

/// Between two tries at a beacon that does not answer, or a roster that admits no jury.
pub(crate) const RETRY_MS: u64 = 2_000;

impl Step<'_> {
    pub(crate) async fn draw(&self) -> Result<(), Error> {
        if let Some(schedule) = &self.attempt.schedule {
            return match schedule.beacon_round() {
                Some(round) => self.draw_from_beacon(round).await,
                None => self.offer(ClaimAction::DrawFromRoll).await,
            };
        }
        self.engine.enroll_roster().await?;
        let drawn = if self.verification.terms.draws_from_beacon {
            self.act(ClaimAction::ScheduleDraw).await
        } else if self.engine.stores.ledger.capabilities().has_randomness {
            self.act(ClaimAction::Roll).await
        } else {
            self.offer(ClaimAction::Draw).await
        };
        match drawn.as_ref().err().and_then(Error::refusal) {
            // Parties and seats that sit out are left out, and a new stake may yet make up for them.
            Some(refusal @ Refusal::NoJury(_)) => self.stall_draw(refusal.to_string()).await,
            _ => drawn,
        }
    }

    /// Replaces a seat that is vacant, and answers the offers that someone else's command made.
    pub(crate) async fn fill_seats(&self, round: &Round) -> Result<(), Error> {
        let (now_ms, mut outbox) = (self.engine.now_ms(), self.outbox(Phase::One));
        if self.answer_offers(&mut outbox, round).await? {
            return outbox.flush().await;
        }
        for seat in round.seats.iter().filter(|seat| seat.is_vacant(now_ms)) {
            let (jury_seat_id, action) = (seat.id, SeatAction::Replace);
            match self.offer(ClaimAction::Seat { jury_seat_id, phase: Phase::One, action }).await {
                Err(error) if error.refusal() == Some(&Refusal::NoReserveFits) => {}
                replaced => return replaced,
            }
        }
        self.engine.pause().await;
        Ok(())
    }

    /// Sends a command that offers seats, together with the answers of the operator's own. However
    /// busy the machine is, they then cannot miss their window.
    async fn offer(&self, action: ClaimAction) -> Result<(), Error> {
        let (operator, mut outbox) = (self.operator()?, self.outbox(Phase::One));
        let after = self.rehearse(&operator, &action).await?;
        outbox.add_step(operator, action);
        if let Some(round) = after.as_ref().and_then(|it| it.attempt().rounds.first()) {
            self.answer_offers(&mut outbox, round).await?;
        }
        outbox.flush().await
    }

    /// The claim as `action` would leave it. Nothing if the rules would refuse that.
    async fn rehearse(
        &self,
        key: &SecretKey,
        action: &ClaimAction,
    ) -> Result<Option<Verification>, Error> {
        let stores = &self.engine.stores;
        let (registry, seed) = match action {
            ClaimAction::Draw => (
                stores.ledger.registry().await?,
                log::seed_of(&stores.keys.ledger(), self.attempt.attempt_id),
            ),
            _ => (None, None),
        };
        let context = Context {
            ledger: stores.ledger.origin().into(),
            now_ms: self.engine.now_ms(),
            chain_head: Hash::ZERO,
            registry: registry.as_ref().map(|registry| (registry, Hash::ZERO)),
            seed,
            same_content_claims: None,
        };
        let signed = stores.sign(key, self.command(action.clone()));
        Ok(Verification::apply(Some(self.verification), &signed, &context).ok().map(|it| it.0))
    }

    /// Accepts for each of the operator's seats whose model it has, and declines for the rest. Says
    /// whether there was any.
    async fn answer_offers(&self, outbox: &mut Outbox<'_>, round: &Round) -> Result<bool, Error> {
        let now_ms = self.engine.now_ms();
        let is_asked = |seat: &&Seat| {
            seat.acceptance != Acceptance::Accepted
                && !seat.is_vacant(now_ms)
                && !seat.agent.profile.independent
        };
        let asked: Vec<_> = round.seats.iter().filter(is_asked).collect();
        for seat in &asked {
            let manifest = self.manifest(seat).await?;
            let answer = if self.model(&manifest).is_ok() {
                SeatAction::Accept
            } else {
                SeatAction::Decline
            };
            outbox.add(self.key(&manifest)?, seat, answer);
        }
        Ok(!asked.is_empty())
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
            Ok(signature) => self.offer(ClaimAction::DrawFromBeacon { signature }).await,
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
