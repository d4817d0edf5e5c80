//! Keeps requests under a node's rate limit, and keeps most of that for juries.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use tokio::time::Instant;

/// A node counts over 30 s, and by when a request arrives.
const WINDOW: Duration = Duration::from_secs(31);
/// Visitors get one request in so many.
const VISITORS_PART: usize = 3;

/// A limit is on the machine, so all connections to one host share it.
static PACES: Mutex<BTreeMap<String, Arc<Pace>>> = Mutex::new(BTreeMap::new());

tokio::task_local! { static VISITOR: (); }

/// Has the requests of `work` take only a part of a limited node's allowance. Otherwise a crowd of
/// readers could hold a reveal up until its seat is slashed.
pub async fn for_visitor<T>(work: impl Future<Output = T>) -> T {
    VISITOR.scope((), work).await
}

pub(super) struct Pace {
    all: Window,
    visitors: Window,
}

struct Window {
    limit: usize,
    /// When the latest were sent. Its lock is the queue.
    sent: tokio::sync::Mutex<VecDeque<Instant>>,
}

impl Pace {
    pub(super) fn of(host: String, limit: usize) -> Arc<Self> {
        let window = |limit: usize| Window { limit: limit.max(1), sent: Default::default() };
        let new = || Arc::new(Self { all: window(limit), visitors: window(limit / VISITORS_PART) });
        PACES.lock().unwrap_or_else(PoisonError::into_inner).entry(host).or_insert_with(new).clone()
    }

    pub(super) async fn take_turn(&self) {
        if VISITOR.try_with(|()| ()).is_ok() {
            self.visitors.take_turn().await;
        }
        self.all.take_turn().await;
    }
}

impl Window {
    async fn take_turn(&self) {
        let mut sent = self.sent.lock().await;
        if sent.len() == self.limit {
            tokio::time::sleep_until(sent[0] + WINDOW).await;
            sent.pop_front();
        }
        sent.push_back(Instant::now());
    }
}
