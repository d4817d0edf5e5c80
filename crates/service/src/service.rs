//! What every process that serves or works holds.

use std::sync::{Arc, atomic::AtomicU64};

use openverdict_database::Database;
use openverdict_engine::{Engine, Stores, Weather};
use openverdict_ledger::EmbeddedLedger;
use openverdict_protocol::Id;
use openverdict_record::{Export, Reader};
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
    pub stores: Stores,
    pub engine: Engine,
    pub database: Database,
    /// Absent on Sui.
    pub embedded: Option<Arc<EmbeddedLedger>>,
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
    /// `database` is the one that holds `stores.queue`. Nothing runs until [`Self::work`] or
    /// [`Self::watch`].
    pub fn open(
        stores: Stores,
        database: Database,
        engine: Engine,
        embedded: Option<Arc<EmbeddedLedger>>,
        limits: Limits,
    ) -> Result<Self, Error> {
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
            embedded: embedded.filter(|_| !stores.ledger.origin().is_sui()),
            stores,
            engine,
            database,
            limits: Arc::new(limits),
            metrics: Arc::default(),
            shared: Arc::new(shared),
        })
    }

    /// For the blobs of one answer.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self.stores.archive.as_ref())
    }

    /// The claim's case file as it stands.
    pub async fn export(&self, id: Id) -> Result<Export, Error> {
        Ok(openverdict_record::export(&*self.stores.ledger, &*self.stores.archive, id).await?)
    }

    /// The last report that any worker made, however old.
    pub fn weather(&self) -> Result<Option<Weather>, Error> {
        Ok(self.engine.kept_weather()?)
    }

    /// Keeps the board, the feed and this process's streams current. [`Self::work`] includes it.
    pub async fn watch(&self, shutdown: CancellationToken) {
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

    pub(crate) fn now_ms(&self) -> u64 {
        self.stores.clock.now_ms()
    }
}
