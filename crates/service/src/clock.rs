//! What the service does when the system's clock leaps, or the ledger's is stepped.

use std::time::Duration;

use openverdict_database::params;
use openverdict_protocol::Id;

use crate::{Error, Service, tables};

const STEPS: &str = "clock steps";

impl Service {
    /// The time by which the rules judge the verification `id`.
    pub async fn now_ms_of(&self, id: Id) -> Result<u64, Error> {
        Ok(self.now_ms().saturating_add_signed(self.ledger().clock_offset_ms(id).await?))
    }

    /// How far the system's clock has leapt from the time that this process goes by, if it has.
    pub fn clock_leap_ms(&self) -> Option<i64> {
        self.stores.clock.leap_ms()
    }

    pub(crate) async fn keep_watching_the_clock(self) {
        let (mut pace, mut had_leapt) = (self.pace("clock", Duration::from_secs(1)), false);
        loop {
            let leap_ms = self.clock_leap_ms();
            match (std::mem::replace(&mut had_leapt, leap_ms.is_some()), leap_ms) {
                (false, Some(leap_ms)) => tracing::warn!(
                    seconds = leap_ms / 1_000,
                    "the system's clock has leapt, and is ignored; if it is right, restart"
                ),
                (true, None) => tracing::info!("the system's clock is back"),
                _ => {}
            }
            pace.after(self.heed_steps()).await;
        }
    }

    /// Whatever was planned by the old time is looked at again.
    fn heed_steps(&self) -> Result<(), Error> {
        let Some(log) = self.ledger().log() else { return Ok(()) };
        let steps = log.keep_time()? as u64;
        if steps <= self.database.read(|tx| tables::cursor(tx, STEPS))? {
            return Ok(());
        }
        tracing::warn!(steps, "the ledger's clock was stepped; `audit --ledger` shows when");
        self.database.write(|tx| {
            let now_ms = params![self.now_ms()];
            tx.execute("UPDATE duties SET due_at_ms = ?1, rings = rings + 1", now_ms)?;
            tx.execute("UPDATE deliveries SET due_at_ms = ?1 WHERE due_at_ms > ?1", now_ms)?;
            Ok(tables::advance(tx, STEPS, steps)?)
        })
    }
}
