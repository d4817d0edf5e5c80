//! The rhythm of a background loop. No error ends one.

use std::time::Duration;

use openverdict_net::Backoff;
use tokio::sync::Notify;

use crate::{Error, Service};

const FIRST_WAIT_MS: u64 = 250;
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Pace<'a> {
    service: &'a Service,
    task: &'static str,
    period: Duration,
    nudge: Option<&'a Notify>,
    failures: u32,
}

impl Service {
    pub(crate) fn log_retry(&self, task: &'static str, error: &Error) {
        self.metrics.count_error(task);
        tracing::warn!(task, error = error.for_log(), "will retry");
    }

    pub(crate) fn pace(&self, task: &'static str, period: Duration) -> Pace<'_> {
        Pace { service: self, task, period, nudge: None, failures: 0 }
    }
}

impl<'a> Pace<'a> {
    pub(crate) fn or_on(self, nudge: &'a Notify) -> Self {
        Self { nudge: Some(nudge), ..self }
    }

    /// Waits for the next turn, and longer after each turn that failed.
    pub(crate) async fn after(&mut self, turn: Result<(), Error>) {
        if let Err(error) = turn {
            self.service.log_retry(self.task, &error);
            self.failures += 1;
            return tokio::time::sleep(backoff(self.failures, LONGEST_WAIT)).await;
        }
        self.failures = 0;
        match self.nudge {
            Some(nudge) => drop(tokio::time::timeout(self.period, nudge.notified()).await),
            None => tokio::time::sleep(self.period).await,
        }
    }
}

pub(crate) fn backoff(failures: u32, longest: Duration) -> Duration {
    jitter(Backoff::new(FIRST_WAIT_MS, 2, millis(longest)).pause(failures))
}

/// Up to a quarter more, so that what failed together is not retried together.
pub(crate) fn jitter(wait: Duration) -> Duration {
    wait + wait / 1_024 * (getrandom::u32().unwrap_or_default() % 256)
}

pub(crate) fn millis(duration: Duration) -> u64 {
    duration.as_millis() as u64
}
