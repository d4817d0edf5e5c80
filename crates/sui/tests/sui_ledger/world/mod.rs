//! A deployed court on the simulator.

mod commands;
mod scenarios;

use std::{
    fmt::Debug,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    task::Poll,
    time::Duration,
};

use openverdict_database::Database;
use openverdict_ledger::{Batch, Error, Ledger};
use openverdict_protocol::{
    Id,
    log::{BlobId, Quilt},
    rules::{ClaimAction, Command, Event, MIST_PER_SUI, Refusal, RegistryChange, Signed},
    time::Clock,
};
use openverdict_sui::{Deployment, Endpoints, SuiLedger, deploy};
use openverdict_sui_simulator::SuiSimulator;
use tempfile::TempDir;

pub(crate) use commands::*;

pub(crate) const SUI: u64 = MIST_PER_SUI;
pub(crate) const DAY_MS: u64 = 24 * 3_600_000;
pub(crate) const QUILT: Quilt = Quilt { blob_id: BlobId([7; 32]), end_epoch: 53 };

pub(crate) struct Time(AtomicU64);

/// A simulator and a data folder, with nothing published.
pub(crate) struct Network {
    pub(crate) sui: SuiSimulator,
    pub(crate) time: Arc<Time>,
    folder: TempDir,
}

pub(crate) struct World {
    pub(crate) network: Network,
    pub(crate) deployment: Deployment,
    pub(crate) ledger: SuiLedger,
}

impl Clock for Time {
    fn now_ms(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Time {
    pub(crate) fn pass(&self, ms: u64) {
        self.0.fetch_add(ms, Ordering::Relaxed);
    }
}

impl std::ops::Deref for World {
    type Target = Network;

    fn deref(&self) -> &Network {
        &self.network
    }
}

impl Network {
    pub(crate) async fn start() -> Self {
        keep_time_slow();
        let time = Arc::new(Time(AtomicU64::new(1_800_000_000_000)));
        Self { sui: SuiSimulator::start(time.clone()).await, time, folder: TempDir::new().unwrap() }
    }

    pub(crate) fn endpoints(&self) -> Endpoints {
        Endpoints { node: self.sui.url().into(), ..Endpoints::default() }
    }

    pub(crate) fn with_archival(&self) -> Endpoints {
        Endpoints { archival: Some(self.sui.archival_url().into()), ..self.endpoints() }
    }

    /// A connection of its own, as another process would have.
    pub(crate) fn database(&self) -> Database {
        Database::open(&self.folder.path().join("data.sqlite")).unwrap()
    }

    pub(crate) async fn deploy(&self) -> Result<Deployment, Error> {
        let (operator, now_ms) = (key("operator").public(), self.time.now_ms());
        let (gas, admin) = (key("gas"), key("admin"));
        deploy(self.endpoints(), gas, &admin, operator, now_ms, self.database()).await
    }

    pub(crate) fn fund(&self, name: &str, mist: u64) {
        self.sui.fund(address(name), mist);
    }

    /// The `relay` functions of each transaction from the `first` on.
    pub(crate) fn calls_since(&self, first: usize) -> Vec<String> {
        self.sui.transactions()[first..].iter().map(|it| it.functions.join(" ")).collect()
    }

    pub(crate) fn count(&self) -> usize {
        self.sui.transactions().len()
    }
}

impl World {
    /// With nine seats, one gas coin, and 10 SUI for the creator.
    pub(crate) async fn new() -> Self {
        let network = Network::start().await;
        network.fund("gas", 100 * SUI);
        network.fund("creator", 10 * SUI);
        let deployment = network.deploy().await.unwrap();
        let ledger = open(network.endpoints(), deployment, "gas", network.database());
        let world = Self { network, deployment, ledger };
        let add = (0..9).map(agent).collect();
        world.change("admin", RegistryChange::Enroll { add, retire: Vec::new() }).await.unwrap();
        world
    }

    /// Another process on the same folder.
    pub(crate) fn restart(&self) -> SuiLedger {
        open(self.endpoints(), self.deployment, "gas", self.database())
    }

    pub(crate) async fn reader(&self) -> SuiLedger {
        SuiLedger::reader(self.endpoints(), self.deployment.court).await.unwrap()
    }

    pub(crate) fn sign(&self, name: &str, command: Command) -> Signed {
        Signed::new(&key(name), self.deployment.court, self.time.now_ms() + 600_000, command)
    }

    /// A batch of one that its signer pays for.
    pub(crate) fn paid(&self, name: &str, command: Command) -> Batch {
        let mut batch = Batch::of(vec![self.sign(name, command)]);
        batch.payer = Some(key(name));
        batch
    }

    pub(crate) async fn send(&self, name: &str, command: Command) -> Result<Vec<Event>, Error> {
        self.ledger.submit_batch(self.paid(name, command)).await
    }

    pub(crate) async fn change(
        &self,
        name: &str,
        change: RegistryChange,
    ) -> Result<Vec<Event>, Error> {
        let sequence = self.ledger.registry().await?.unwrap().sequence;
        self.send(name, Command::Registry { sequence, change }).await
    }

    pub(crate) async fn act(&self, id: Id, action: ClaimAction) -> Result<Vec<Event>, Error> {
        self.send("operator", on(id, action)).await
    }

    /// The creator's opening of a claim with a budget of one SUI, and the claim's id.
    pub(crate) fn opening(&self, label: &str) -> (Batch, Id) {
        let batch = self.paid("creator", opening(label, terms()));
        let id = batch.commands[0].verification_id().unwrap();
        (batch, id)
    }

    pub(crate) async fn open(&self, label: &str) -> Id {
        let (batch, id) = self.opening(label);
        self.ledger.submit_batch(batch).await.unwrap();
        id
    }
}

/// Paused time leaps to the next timer whenever no task is ready, though a socket may be about to
/// be. With a timer always a millisecond away, pauses cost little and no request times out.
pub(crate) fn keep_time_slow() {
    tokio::spawn(async {
        loop {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    });
}

/// Drops `work` after it has been polled `polls` times, as a crash would. True if it had not ended.
pub(crate) async fn cut_short(polls: usize, work: impl Future) -> bool {
    let (mut work, mut left) = (std::pin::pin!(work), polls);
    std::future::poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Ready(_) => Poll::Ready(false),
        Poll::Pending if left == 0 => Poll::Ready(true),
        Poll::Pending => {
            left -= 1;
            Poll::Pending
        }
    })
    .await
}

pub(crate) fn open(
    endpoints: Endpoints,
    at: Deployment,
    sponsor: &str,
    database: Database,
) -> SuiLedger {
    SuiLedger::open(endpoints, at.court, at.package, key(sponsor), database).unwrap()
}

#[track_caller]
pub(crate) fn refusal<T: Debug>(result: Result<T, Error>) -> Refusal {
    match result {
        Err(Error::Refused(refusal)) => refusal,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[track_caller]
pub(crate) fn assert_unavailable<T>(result: Result<T, Error>, words: &str) {
    match result.map(drop) {
        Err(Error::Unavailable(cause)) => assert!(cause.contains(words), "{cause}"),
        other => panic!("expected {words:?}, got {other:?}"),
    }
}
