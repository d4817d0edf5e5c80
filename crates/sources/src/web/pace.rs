//! Keeps the calls to a search service within its rate limit.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// A second longer than the service's, since calls do not arrive as they were sent.
const MINUTE: Duration = Duration::from_secs(61);
/// For how long after a refusal the free plan's limit is kept.
const CAUTION: Duration = Duration::from_secs(600);
/// Keeps sums of instants in range.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Pace {
    /// Calls a minute, if the limit is known.
    pub(super) limit: Option<usize>,
    /// The free plan's, which is taken to apply once the service has refused a call.
    free_limit: usize,
    /// Callers leave in the order in which they came.
    line: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// In the last minute, oldest first.
    sent: VecDeque<Instant>,
    barred_until: Option<Instant>,
    refused_at: Option<Instant>,
}

impl Pace {
    pub(super) fn new(free_limit: usize) -> Self {
        Self { limit: None, free_limit, line: Default::default(), state: Mutex::default() }
    }

    /// Returns when a call may be sent.
    pub(super) async fn wait(&self) {
        let _first = self.line.lock().await;
        while let Some(due) = self.take_turn() {
            sleep_until(due).await;
        }
    }

    /// How long a call would have to wait for the service's own reasons.
    pub(super) fn barred_for(&self) -> Duration {
        self.state().barred_until.map_or(Duration::ZERO, |until| until - Instant::now())
    }

    /// Notes a refusal, and the wait that came with it.
    pub(super) fn refused(&self, is_rate_limit: bool, wait: Option<Duration>) {
        let (mut state, now) = (self.state(), Instant::now());
        state.barred_until = state.barred_until.max(wait.map(|it| now + it.min(LONGEST_WAIT)));
        state.refused_at = is_rate_limit.then_some(now).or(state.refused_at);
    }

    fn take_turn(&self) -> Option<Instant> {
        let (mut state, now) = (self.state(), Instant::now());
        while state.sent.pop_front_if(|sent| *sent + MINUTE <= now).is_some() {}
        let is_cautious = state.refused_at.is_some_and(|at| now < at + CAUTION);
        let limit = self.limit.or(is_cautious.then_some(self.free_limit));
        let oldest = limit.and_then(|limit| state.sent.get(state.sent.len().checked_sub(limit)?));
        let due =
            oldest.map(|sent| *sent + MINUTE).max(state.barred_until).filter(|due| *due > now);
        if due.is_none() {
            state.sent.push_back(now);
        }
        due
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
