//! Opens a vote that is still hidden after its deadline, through whichever time lock holds its key.

use futures::{FutureExt, future::select_ok};
use openverdict_archive::time_lock;
use openverdict_protocol::{
    RunKey,
    beacon::Escrow,
    rules::{Refusal, Seat},
    seal::Sealed,
    vote::Phase,
};

use crate::{Error, draw::RETRY_MS, drive::Step};

impl Step<'_> {
    /// Whatever the seat has done to prevent it is no error: the attempt lapses.
    pub(crate) async fn force(
        &self,
        phase: Phase,
        number: usize,
        seat: &Seat,
    ) -> Result<(), Error> {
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
            let operator = self.engine.stores.keys.operator();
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
