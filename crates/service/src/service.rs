//! What every process that serves or works holds, and the rhythm of its background loops. No error
//! ends one.

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use futures::future::BoxFuture;
use openverdict_database::Database;
use openverdict_engine::{Engine, Stores, Weather};
use openverdict_models::Model;
use openverdict_net::Backoff;
use openverdict_protocol::SecretKey;
use openverdict_sources::Crawler;
use tokio::{
    sync::{Notify, watch},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Limits, Metrics, board,
    feed::{Followers, Inbox},
    tables,
};

/// Clones share everything. Any number of processes may open one database.
#[derive(Clone)]
pub struct Service {
    pub(crate) stores: Stores,
    pub(crate) engine: Engine,
    pub(crate) database: Database,
    pub limits: Arc<Limits>,
    pub metrics: Arc<Metrics>,
    pub(crate) shared: Arc<Shared>,
    /// Where strangers' submissions are read.
    pub(crate) aggregator: Option<String>,
}

pub(crate) struct Shared {
    pub(crate) inbox: Inbox,
    pub(crate) followers: Followers,
    /// It has the allow-list, which the other lacks.
    pub(crate) own_crawler: Crawler,
    pub(crate) public_crawler: Crawler,
    /// What juries have used since the day's count was last written.
    pub(crate) uncounted_tokens: AtomicU64,
    /// These spare this process's loops the wait for their next turn.
    pub(crate) duty_is_due: Notify,
    /// For the operator's webhooks, and for strangers'.
    pub(crate) delivery_is_due: [Notify; 2],
    pub(crate) operator: watch::Sender<SecretKey>,
    watching: tokio::sync::Mutex<()>,
}

impl Service {
    /// Nothing runs until [`Self::work`] or [`Self::watch`].
    pub fn open(stores: Stores, engine: Engine, limits: Limits) -> Result<Self, Error> {
        let database = stores.database().clone();
        limits.validate()?;
        database.migrate("service", tables::MIGRATIONS)?;
        board::index_again(&database)?;
        let crawler = |allow| Crawler::new(allow).map_err(|cause| Error::invalid("allow", cause));
        let shared = Shared {
            inbox: Inbox::default(),
            followers: Followers::at_end_of(&database)?,
            own_crawler: crawler(&limits.webhook_allow[..])?,
            public_crawler: crawler(&[])?,
            uncounted_tokens: AtomicU64::default(),
            duty_is_due: Notify::new(),
            delivery_is_due: Default::default(),
            operator: watch::Sender::new(stores.keys.operator()),
            watching: tokio::sync::Mutex::default(),
        };
        Ok(Self {
            stores,
            engine,
            database,
            limits: Arc::new(limits),
            metrics: Arc::default(),
            shared: Arc::new(shared),
            aggregator: None,
        })
    }

    /// The Walrus aggregator from which it reads the submissions of strangers' claims.
    pub fn with_aggregator(self, url: Option<String>) -> Self {
        Self { aggregator: url, ..self }
    }

    /// For tables of the caller's own.
    pub fn database(&self) -> &Database {
        &self.database
    }

    pub fn models(&self) -> &[Arc<dyn Model>] {
        self.engine.models()
    }

    pub fn search_provider(&self) -> &str {
        self.engine.search_provider()
    }

    /// The last report that any worker made, however old.
    pub fn weather(&self) -> Result<Option<Weather>, Error> {
        Ok(self.engine.kept_weather()?)
    }

    /// Keeps the board, the feed and this process's streams current. [`Self::work`] includes it.
    pub fn watch(&self, shutdown: CancellationToken) -> BoxFuture<'_, ()> {
        // Boxed, so that it is compiled and optimised here, and not in the caller.
        Box::pin(self.keep_watching(shutdown))
    }

    async fn keep_watching(&self, shutdown: CancellationToken) {
        let Some(_alone) = shutdown.run_until_cancelled(self.shared.watching.lock()).await else {
            return;
        };
        let mut loops = JoinSet::new();
        loops.spawn(self.clone().keep_projecting());
        loops.spawn(self.clone().keep_tailing());
        loops.spawn(self.clone().keep_streaming());
        loops.spawn(self.clone().keep_counting());
        loops.spawn(self.clone().keep_operator_current());
        loops.spawn(self.clone().keep_watching_the_clock());
        shutdown.cancelled().await;
        loops.shutdown().await;
    }

    pub fn now_ms(&self) -> u64 {
        self.stores.clock.now_ms()
    }

    pub(crate) fn log_retry(&self, task: &'static str, error: &Error) {
        self.metrics.count_error(task);
        tracing::warn!(task, error = error.for_log(), "will retry");
    }

    pub(crate) fn pace(&self, task: &'static str, period: Duration) -> Pace<'_> {
        Pace { service: self, task, period, nudge: None, failures: 0 }
    }
}

const FIRST_WAIT_MS: u64 = 250;
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Pace<'a> {
    service: &'a Service,
    task: &'static str,
    period: Duration,
    nudge: Option<&'a Notify>,
    failures: u32,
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
