//! Reveals the votes whose keys the engine has, waits for the others, and opens any that is still
//! hidden after its deadline through whichever time lock holds its key.

use futures::{
    FutureExt,
    future::{select_ok, try_join_all},
};
use openverdict_archive::time_lock;
use openverdict_protocol::{
    Id, RunKey,
    beacon::Escrow,
    canonical, juror,
    rules::{Event, Refusal, Round, Seat, SeatAction, Stage},
    seal::Sealed,
    time,
    vote::Phase,
};
use openverdict_record::{unseal, unseal_output};

use crate::{Activity, Error, draw::RETRY_MS, drive::Step};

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
        let force_reveal =
            awaited.iter().map(|(number, seat)| self.force_reveal(round.phase, *number, seat));
        let force_reveal = try_join_all(force_reveal.collect::<Vec<_>>());
        let grace_ms = self.attempt.deadlines.window(round.phase).grace_ms;
        let settled = self.until(grace_ms, |attempt| attempt.final_votes().is_ok());
        let attempt = tokio::select! {
            Err(error) = force_reveal => return Err(error),
            attempt = settled => attempt?,
        };
        let seats = &attempt.rounds[round.phase as usize - 1].seats;
        let is_in_time = seats.iter().all(|seat| seat.revealed.is_some_and(|it| !it.late));
        // After a forced reveal, the engine's own command has brought this event.
        if attempt.stage == Stage::Discussion && is_in_time {
            self.engine.report(Activity::Ledger(Event::PhaseChanged {
                attempt_id: attempt.attempt_id,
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
            outbox.add(key, seat, self.reveal_of(seat, run_key).await?);
        }
        outbox.flush().await
    }

    async fn reveal_of(&self, seat: &Seat, run_key: RunKey) -> Result<SeatAction, Error> {
        let archive = self.engine.stores.archive.as_ref();
        let output = match seat.approval {
            Some(own) if !seat.agent.profile.independent => {
                unseal_output(archive, own.sealed_hash, &run_key).await?
            }
            _ => unseal(archive, seat, &run_key).await?.validated_output,
        };
        let (vote, output_hash) = (output.vote(), canonical::hash(&output));
        Ok(SeatAction::Reveal { vote, output_hash, run_key })
    }

    pub(crate) fn run_id(&self, phase: Phase, seat: &Seat) -> Id {
        juror::run_id(self.attempt.attempt_id, seat.id, phase)
    }

    /// Whatever the seat has done to prevent it is no error: the attempt lapses.
    async fn force_reveal(&self, phase: Phase, number: usize, seat: &Seat) -> Result<(), Error> {
        self.engine.sleep_past(self.attempt.deadlines.window(phase).reveal_ms).await;
        if self.latest().await?.rounds[phase as usize - 1].seats[number - 1].revealed.is_some() {
            return Ok(());
        }
        let stall = |cause: String| self.stall(format!("seat {number}'s vote is hidden: {cause}"));
        let run_id = self.run_id(phase, seat);
        let (time_lock, in_seal) = (self.time_lock(), self.seal_escrow(seat).await);
        let mut locks = Vec::new();
        if let (Some(time_lock), Some(escrow @ Escrow::Locked { round, .. })) =
            (&time_lock, &seat.escrow)
        {
            let opens_at_ms = time_lock.beacon().time_of(*round);
            let open = move || time_lock.open(escrow, run_id);
            locks.push(self.unlock(opens_at_ms, open, &stall).boxed());
        }
        if let (Some(servers), Some(escrow)) = (&self.engine.key_servers, &in_seal) {
            let open = || servers.open(escrow, self.engine.now_ms());
            locks.push(self.unlock(0, open, &stall).boxed());
        }
        if locks.is_empty() {
            stall("no time lock holds its key".into());
        }
        // One lock may hold a false key and the other the true one.
        while !locks.is_empty() {
            let Ok((run_key, others)) = select_ok(locks).await else { break };
            locks = others;
            let operator = self.operator()?;
            let reveal = async {
                self.seat_act(&operator, phase, seat, self.reveal_of(seat, run_key).await?).await
            };
            match reveal.await {
                Err(error) if error.refusal() == Some(&Refusal::AlreadyDone) => break,
                Err(error) if error.is_bad_record() || error.refusal().is_some() => {
                    stall(error.fault())
                }
                revealed => return revealed,
            }
        }
        Ok(())
    }

    /// Tries `open` from `opens_at_ms` on, until it gives a key or shows that it holds none.
    async fn unlock<F: Future<Output = Result<RunKey, time_lock::Error>>>(
        &self,
        opens_at_ms: u64,
        open: impl Fn() -> F,
        stall: &impl Fn(String),
    ) -> Result<RunKey, time_lock::Error> {
        self.engine.sleep_past(opens_at_ms).await;
        loop {
            match open().await.inspect_err(|error| stall(error.to_string())) {
                ended @ (Ok(_) | Err(time_lock::Error::WrongEscrow)) => return ended,
                Err(_) => self.engine.sleep_past(self.engine.now_ms() + RETRY_MS).await,
            }
        }
    }

    async fn seal_escrow(&self, seat: &Seat) -> Option<Vec<u8>> {
        self.engine.load::<Sealed>(seat.approval?.sealed_hash).await.ok()?.escrow?.bytes()
    }
}
