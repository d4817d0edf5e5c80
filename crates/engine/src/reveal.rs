//! Reveals the votes whose keys the engine has, and waits for the others.

use futures::future::try_join_all;
use openverdict_protocol::{
    Id, RunKey, canonical, juror,
    rules::{Event, Round, Seat, SeatAction, Stage},
    time,
    vote::Phase,
};
use openverdict_record::unseal;

use crate::{Activity, Error, drive::Step};

impl Step<'_> {
    /// Reveals the operator's seats first. The next step waits for the others.
    pub(crate) async fn reveal(&self, round: &Round) -> Result<(), Error> {
        let hidden = (1..).zip(&round.seats).filter(|(_, seat)| seat.revealed.is_none());
        let (awaited, own): (Vec<_>, Vec<_>) =
            hidden.partition(|(_, seat)| seat.agent.profile.independent);
        if !own.is_empty() {
            let seats: Vec<_> = own.into_iter().map(|(_, seat)| seat).collect();
            return self.reveal_own(round.phase, seats).await;
        }
        let deadline = time::iso(self.attempt.deadlines.window(round.phase).reveal_ms);
        for (number, _) in &awaited {
            self.engine
                .report(Activity::Waiting(format!("seat {number} has until {deadline} to reveal")));
        }
        let force = awaited.iter().map(|(number, seat)| self.force(round.phase, *number, seat));
        let force = try_join_all(force.collect::<Vec<_>>());
        let grace_ms = self.attempt.deadlines.window(round.phase).grace_ms;
        let settled = self.until(grace_ms, |attempt| attempt.final_votes().is_ok());
        let attempt = tokio::select! {
            Err(error) = force => return Err(error),
            attempt = settled => attempt?,
        };
        let seats = &attempt.rounds[round.phase as usize - 1].seats;
        let is_in_time = seats.iter().all(|seat| seat.revealed.is_some_and(|it| !it.late));
        // After a forced reveal, the engine's own command has brought this event.
        if attempt.stage == Stage::Discussion && is_in_time {
            self.engine.report(Activity::Ledger(Event::PhaseChanged {
                claim_id: attempt.claim_id,
                previous_phase: self.attempt.stage,
                new_phase: attempt.stage,
            }));
        }
        Ok(())
    }

    pub(crate) async fn reveal_own(
        &self,
        phase: Phase,
        seats: impl IntoIterator<Item = &Seat>,
    ) -> Result<(), Error> {
        let mut outbox = self.outbox(phase);
        for seat in seats {
            let run_key = self.engine.stores.keys.run(self.run_id(phase, seat));
            let key = self.runner_key(&*self.manifest(seat).await?)?;
            outbox.add(key, seat, self.reveal_of(seat, run_key).await?).await?;
        }
        outbox.flush().await
    }

    pub(crate) async fn reveal_of(
        &self,
        seat: &Seat,
        run_key: RunKey,
    ) -> Result<SeatAction, Error> {
        let archive = self.engine.stores.archive.as_ref();
        let output = unseal(archive, seat, &run_key).await?.validated_output;
        let (vote, output_hash) = (output.vote(), canonical::hash(&output));
        Ok(SeatAction::Reveal { vote, output_hash, run_key })
    }

    pub(crate) fn run_id(&self, phase: Phase, seat: &Seat) -> Id {
        juror::run_id(self.attempt.claim_id, seat.id, phase)
    }
}
