//! What every process that serves or works holds.

use std::sync::{Arc, atomic::AtomicU64};

use futures::future::BoxFuture;
use openverdict_database::Database;
use openverdict_engine::{Engine, Stores, Weather};
use openverdict_models::Model;
use openverdict_sources::Crawler;
use tokio::{sync::Notify, task::JoinSet};
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Limits, Metrics,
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
    watching: tokio::sync::Mutex<()>,
}

impl Service {
    /// Nothing runs until [`Self::work`] or [`Self::watch`].
    pub fn open(stores: Stores, engine: Engine, limits: Limits) -> Result<Self, Error> {
        let database = stores.database().clone();
        limits.validate()?;
        database.migrate("service", tables::MIGRATIONS)?;
        let crawler = |allow| Crawler::new(allow).map_err(|cause| Error::invalid("allow", cause));
        let shared = Shared {
            inbox: Inbox::default(),
            followers: Followers::at_end_of(&database)?,
            own_crawler: crawler(&limits.webhook_allow[..])?,
            public_crawler: crawler(&[])?,
            uncounted_tokens: AtomicU64::default(),
            duty_is_due: Notify::new(),
            delivery_is_due: Default::default(),
            watching: tokio::sync::Mutex::default(),
        };
        Ok(Self {
            stores,
            engine,
            database,
            limits: Arc::new(limits),
            metrics: Arc::default(),
            shared: Arc::new(shared),
        })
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
        shutdown.cancelled().await;
        loops.shutdown().await;
    }

    pub fn now_ms(&self) -> u64 {
        self.stores.clock.now_ms()
    }
}
