//! Drives a claim from submission to certificate.
//!
//! The engine keeps no state of its own. Each step is chosen from what the ledger says, and each
//! answer from outside is journalled before it is acted on, so resuming is the same as running.
//!
//! [`Engine`] takes one [`QueueItem`] to its end on some [`Stores`], under a [`Lease`].
//! [`IndependentSeat`] runs one seat for someone other than the operator, [`Party`] acts with
//! coins, and [`DataFolder`] holds the key and the database. Choosing which claim runs when is the
//! job of `openverdict-service`, and the rules are in `openverdict-protocol`.

mod activity;
mod basis;
mod claim_time;
mod data_folder;
mod debate;
mod draw;
mod drive;
mod error;
mod independent;
mod integrity;
mod journal;
mod keys;
mod launch;
mod lease;
mod pages;
mod party;
mod publishing;
mod queue;
mod recompute;
mod reexecute;
mod reveal;
mod roster;
mod run;
mod screening;
mod seat;
mod slicer;
mod stores;
mod strangers;
mod succession;
mod weather;

use std::{sync::Arc, time::Duration};

use openverdict_archive::{
    Archive,
    time_lock::{KeyServers, Rounds},
};
use openverdict_ledger::Batch;
use openverdict_models::Model;
use openverdict_protocol::{Hash, SecretKey, canonical::Record, rules::Command};
use openverdict_sources::Sources;
use serde::Serialize;

pub use self::keys::Keys;
pub use self::launch::Patience;
pub use self::run::trial_vote;
pub use activity::{Activity, Juror, Work};
pub use basis::{basis, measured_jury};
pub use data_folder::{ClaimLock, DataFolder};
pub use error::Error;
pub use independent::{IndependentSeat, SeatStatus};
pub use journal::{EmbeddedJournal, Journal, Slot};
pub use launch::{Draft, Options, Outcome, QUEUE_LIFETIME_MS};
pub use lease::{Lease, LeaseGuard, LeaseHolder};
pub use party::{Party, is_due_again, next_deadline_ms};
pub use publishing::Publishing;
pub use queue::{Queue, QueueItem, QueueStatus};
pub use recompute::{Rescorer, recompute};
pub use reexecute::{AskedAgain, ScoredAgain};
pub use roster::{check_criteria, check_jury};
pub use stores::Stores;
pub use weather::{Probe, Weather};

#[derive(Clone)]
pub struct Engine {
    stores: Stores,
    /// Where runs are published, if nobody else can read `stores.archive`.
    public_archive: Option<Arc<dyn Archive>>,
    models: Vec<Arc<dyn Model>>,
    sources: Arc<dyn Sources>,
    rounds: Option<Arc<dyn Rounds>>,
    key_servers: Option<Arc<dyn KeyServers>>,
    manifests: roster::Manifests,
    enrolled: roster::Enrolled,
    launch_spacing: Duration,
    /// That of the engine which this one was [made from](Self::on).
    parent: Option<Queue>,
    /// Held by whichever clone is probing the weather for the others.
    probing: Arc<tokio::sync::Mutex<()>>,
    shaking_hands: Arc<tokio::sync::Mutex<()>>,
    observer: Arc<dyn Fn(Activity) + Send + Sync>,
}

impl Engine {
    /// Refuses `models` from which no jury could be drawn.
    pub fn new(
        stores: Stores,
        models: Vec<Arc<dyn Model>>,
        sources: Arc<dyn Sources>,
    ) -> Result<Self, Error> {
        check_jury(&models.iter().map(|model| model.pin().clone()).collect::<Vec<_>>())?;
        Ok(Self::unchecked(stores, models, sources))
    }

    fn unchecked(stores: Stores, models: Vec<Arc<dyn Model>>, sources: Arc<dyn Sources>) -> Self {
        Self {
            stores,
            public_archive: None,
            models,
            sources,
            rounds: None,
            key_servers: None,
            manifests: Default::default(),
            enrolled: Default::default(),
            launch_spacing: Duration::ZERO,
            parent: None,
            probing: Arc::default(),
            shaking_hands: Arc::default(),
            observer: Arc::new(drop),
        }
    }

    /// The same jury on another ledger. It still takes its turn to launch among this one's claims.
    pub fn on(self, stores: Stores) -> Self {
        let fresh = Self::unchecked(stores, self.models, self.sources);
        let (rounds, launch_spacing) = (self.rounds, self.launch_spacing);
        Self { rounds, launch_spacing, parent: Some(self.stores.queue), ..fresh }
    }

    /// What the jurors of its next claims search.
    pub fn with_sources(self, sources: Arc<dyn Sources>) -> Self {
        Self { sources, ..self }
    }

    /// Where to fetch a claim's beacon rounds, to draw from them and to open withheld votes.
    pub fn with_rounds(self, rounds: Arc<dyn Rounds>) -> Self {
        Self { rounds: Some(rounds), ..self }
    }

    /// Seal's, with which its seats escrow their keys and it opens withheld votes. Only on Sui.
    pub fn with_key_servers(self, key_servers: Arc<dyn KeyServers>) -> Self {
        Self { key_servers: Some(key_servers), ..self }
    }

    /// The least time between two launches, shared by all who use this queue.
    pub fn with_launch_spacing(self, launch_spacing: Duration) -> Self {
        Self { launch_spacing, ..self }
    }

    /// `observer` hears of progress, and of no vote before its reveal. It hears of no search or
    /// page while an independent seat is on the jury.
    pub fn with_observer(self, observer: impl Fn(Activity) + Send + Sync + 'static) -> Self {
        Self { observer: Arc::new(observer), ..self }
    }

    /// It writes to the journal and the ledger only while `lease` is the latest.
    pub fn under(self, lease: Lease) -> Self {
        Self { stores: self.stores.under(lease), ..self }
    }

    pub fn models(&self) -> &[Arc<dyn Model>] {
        &self.models
    }

    pub fn search_provider(&self) -> &str {
        self.sources.provider()
    }

    fn report(&self, activity: Activity) {
        (self.observer)(activity);
    }

    fn now_ms(&self) -> u64 {
        self.stores.clock.now_ms()
    }

    /// Timers and the wall clock drift apart, and it is the wall clock that the record shows.
    async fn sleep_past(&self, time_ms: u64) {
        while let Some(left_ms) = time_ms.checked_sub(self.now_ms()) {
            tokio::time::sleep(Duration::from_millis(left_ms.min(60_000) + 1)).await;
        }
    }

    async fn send(&self, key: &SecretKey, command: Command) -> Result<(), Error> {
        self.send_all(Batch::of(vec![self.stores.sign(key, command)])).await
    }

    async fn send_all(&self, batch: Batch) -> Result<(), Error> {
        let events = self.stores.send_all(batch).await?;
        events.into_iter().for_each(|event| self.report(Activity::Ledger(event)));
        Ok(())
    }

    async fn store(&self, record: &impl Serialize) -> Result<Hash, Error> {
        self.stores.store(record).await
    }

    async fn load<T: Record>(&self, hash: Hash) -> Result<T, Error> {
        self.stores.load(hash).await
    }
}
