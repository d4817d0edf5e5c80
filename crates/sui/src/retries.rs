//! How long to wait for trouble that may pass.

use std::time::Duration;

use openverdict_ledger::Error;
use openverdict_net::Backoff;
use tokio::time::Instant;

const BACKOFF: Backoff = Backoff::new(50, 2, 1_000);
const RETRIES: u32 = 10;
/// Ends it sooner when each try takes long to fail.
const LONGEST: Duration = Duration::from_secs(45);

pub(crate) struct Retries {
    pauses: u32,
    since: Instant,
}

impl Retries {
    pub(crate) fn new() -> Self {
        Self { pauses: 0, since: Instant::now() }
    }

    /// Pauses before another try, or gives up with `cause`.
    pub(crate) async fn wait(&mut self, cause: String) -> Result<(), Error> {
        if self.pauses == RETRIES || self.since.elapsed() >= LONGEST {
            return Err(Error::Unavailable(cause));
        }
        self.pauses += 1;
        tokio::time::sleep(BACKOFF.pause(self.pauses)).await;
        Ok(())
    }

    pub(crate) fn is_half_spent(&self) -> bool {
        self.pauses > RETRIES / 2
    }
}
