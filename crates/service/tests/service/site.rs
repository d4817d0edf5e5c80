//! One database, and as many processes' worth of service on it as a test wants.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::StreamExt;
use openverdict_api::ClaimEvent;
use openverdict_database::{Database, params};
use openverdict_engine::{Keys, Options};
use openverdict_ledger::SystemClock;
use openverdict_protocol::{Id, time::Clock};
use openverdict_service::{Limits, Request, Service};
use openverdict_trials::{Court, ScriptedJury, submission};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// Only so that a test that would hang fails instead.
const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const HOUR_MS: u64 = 3_600_000;

/// The real time, and whatever has been skipped.
#[derive(Default)]
pub(crate) struct SkippingClock {
    real: SystemClock,
    skipped_ms: AtomicU64,
}

impl Clock for SkippingClock {
    fn now_ms(&self) -> u64 {
        self.real.now_ms() + self.skipped_ms.load(Ordering::Relaxed)
    }
}

pub(crate) struct Site {
    pub(crate) court: Court,
    clock: Arc<SkippingClock>,
}

pub(crate) fn sites() -> impl Iterator<Item = Site> {
    openverdict_postgres_server::databases().into_iter().map(Site::on)
}

impl Site {
    pub(crate) fn on(database: Database) -> Self {
        let clock = Arc::new(SkippingClock::default());
        Self { court: Court::on(database, Keys::from_secret([7; 32]), clock.clone()), clock }
    }

    pub(crate) fn service(&self, jury: &ScriptedJury, limits: Limits) -> Service {
        service_of(&self.court, jury, limits)
    }

    pub(crate) fn now_ms(&self) -> u64 {
        self.clock.now_ms()
    }

    pub(crate) fn skip(&self, ms: u64) {
        self.clock.skipped_ms.fetch_add(ms, Ordering::Relaxed);
    }

    pub(crate) fn count(&self, rows: &str) -> u64 {
        let query = format!("SELECT count(*) FROM {rows}");
        self.court.database.read(|tx| tx.one::<(u64,)>(&query, params![])).unwrap().0
    }
}

/// As a new process would open it.
pub(crate) fn service_of(court: &Court, jury: &ScriptedJury, limits: Limits) -> Service {
    let court = court.reopened();
    let engine = court.engine(jury);
    Service::open(court.stores, engine, limits).unwrap()
}

/// Dropping it is a crash.
pub(crate) struct Process {
    shutdown: CancellationToken,
    task: JoinHandle<()>,
}

impl Process {
    pub(crate) fn working(service: &Service) -> Self {
        let (service, shutdown) = (service.clone(), CancellationToken::new());
        let token = shutdown.clone();
        Self { shutdown, task: tokio::spawn(async move { service.work(token).await }) }
    }

    pub(crate) fn watching(service: &Service) -> Self {
        let (service, shutdown) = (service.clone(), CancellationToken::new());
        let token = shutdown.clone();
        Self { shutdown, task: tokio::spawn(async move { service.watch(token).await }) }
    }

    pub(crate) async fn stop(mut self) {
        self.shutdown.cancel();
        in_time(&mut self.task).await.unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub(crate) fn request(statement: &str) -> Request {
    Request::new(submission(statement), Options::default())
}

pub(crate) async fn submit(service: &Service, request: Request) -> Id {
    service.submit(request).await.unwrap().item.verification_id
}

/// Every event of a claim, once it has ended.
pub(crate) async fn to_the_end(service: &Service, id: Id) -> Vec<ClaimEvent> {
    let events: Vec<_> = in_time(service.follow(id, 0).collect()).await;
    assert!(events.iter().map(|event| event.sequence).eq(1..=events.len() as u64));
    assert!(events.last().unwrap().is_last());
    events
}

pub(crate) fn of_kind<'a>(events: &'a [ClaimEvent], kind: &str) -> Vec<&'a ClaimEvent> {
    events.iter().filter(|event| event.kind == kind).collect()
}

pub(crate) async fn until_seen(service: &Service, id: Id, kind: &str, count: usize) {
    let seen = service.follow(id, 0).filter(|event| std::future::ready(event.kind == kind));
    assert_eq!(in_time(seen.take(count).count()).await, count, "too few of {kind}");
}

pub(crate) async fn until(mut holds: impl FnMut() -> bool) {
    in_time(async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

pub(crate) async fn in_time<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it never happened")
}

pub(crate) fn has_metric(service: &Service, line: &str) -> bool {
    service.metrics.encode().lines().any(|it| it.strip_prefix("openverdict_") == Some(line))
}
