//! A worker. It polls the table of duties, and runs each claim that is due under a lease.
//!
//! Workers share nothing but the database. Of two that find the same claim, the lease lets one through.

mod duties;
mod job;

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use openverdict_engine::{LeaseHolder, Stores, Weather};
use openverdict_protocol::Id;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Error, Service};

const SWEEP: Duration = Duration::from_millis(250);
const WEATHER_CHECK: Duration = Duration::from_secs(5);
/// A report is renewed before it goes stale, so that no launch waits for a probe.
const WEATHER_AGE_MS: u64 = Weather::STALE_AFTER_MS - 60_000;
/// For the last events. What is not written by then is found on the ledger by someone else.
const LAST_WRITE: Duration = Duration::from_secs(5);

struct Worker {
    service: Service,
    leases: LeaseHolder,
    slots: Arc<Semaphore>,
    running: Mutex<HashSet<Id>>,
    tasks: TaskTracker,
    shutdown: CancellationToken,
}

impl Service {
    /// Runs claims and sends webhooks until `shutdown`, and then hands its claims over at once.
    /// No error ends it. If it is dropped instead, its claims wait for their leases to run out.
    pub async fn work(&self, shutdown: CancellationToken) {
        let shutdown = shutdown.child_token();
        let _stop_jobs = shutdown.clone().drop_guard();
        let (Stores { queue, clock, .. }, service) = (self.stores.clone(), self.clone());
        let on_error = move |error| service.log_retry("leases", &Error::from(error));
        let worker = Arc::new(Worker {
            service: self.clone(),
            leases: LeaseHolder::start(queue, clock, self.limits.lease, on_error),
            slots: Arc::new(Semaphore::new(self.limits.juries)),
            running: Mutex::default(),
            tasks: TaskTracker::new(),
            shutdown: shutdown.clone(),
        });
        tracing::info!(worker = worker.leases.name(), juries = self.limits.juries, "working");
        let (service, watching) = (self.clone(), CancellationToken::new());
        let mut loops = JoinSet::new();
        loops.spawn(async move { service.watch(watching).await });
        loops.spawn(self.clone().keep_weather());
        for is_public in [false, true] {
            loops.spawn(self.clone().keep_delivering(is_public));
        }
        shutdown.run_until_cancelled(worker.clone().keep_starting_jobs()).await;

        worker.tasks.close();
        worker.tasks.wait().await;
        let projected = tokio::time::timeout(LAST_WRITE, self.project()).await.unwrap_or(Ok(()));
        loops.shutdown().await;
        let steps =
            [worker.leases.release_all().map_err(Error::from), self.count_jury_tokens(), projected];
        for error in steps.into_iter().filter_map(Result::err) {
            tracing::warn!(error = error.for_log(), "the handover is left to the leases");
        }
        tracing::info!(worker = worker.leases.name(), "stopped");
    }

    async fn keep_weather(self) {
        let (mut pace, mut last_trouble) = (self.pace("weather", WEATHER_CHECK), None);
        loop {
            let report = self.engine.weather_since(self.now_ms().saturating_sub(WEATHER_AGE_MS));
            let turn = report.await.map(|weather| {
                let trouble = weather.trouble();
                self.metrics.weather_clear.set(trouble.is_none().into());
                match std::mem::replace(&mut last_trouble, trouble.clone()) {
                    None if trouble.is_some() => tracing::warn!(trouble, "bad weather"),
                    Some(_) if trouble.is_none() => tracing::info!("the weather has cleared"),
                    _ => {}
                }
            });
            pace.after(turn.map_err(Error::from)).await;
        }
    }
}

impl Worker {
    async fn keep_starting_jobs(self: Arc<Self>) {
        // Each launch does this too. Once here, the first launches do not race to found the registry.
        if let Err(error) = self.service.engine.enroll_roster().await {
            tracing::warn!(%error, "the roster is left to the first launch");
        }
        let mut pace = self.service.pace("sweep", SWEEP).or_on(&self.service.shared.duty_is_due);
        loop {
            pace.after(self.start_due()).await;
        }
    }

    fn start_due(self: &Arc<Self>) -> Result<(), Error> {
        let room @ 1.. = self.slots.available_permits() else { return Ok(()) };
        // A job that has yet to take its lease is among them.
        let unleased = self.running().len().saturating_sub(self.leases.count());
        for id in self.service.due(room + unleased)? {
            let Ok(slot) = self.slots.clone().try_acquire_owned() else { break };
            self.start(id, slot);
        }
        Ok(())
    }

    /// Does nothing if this worker is already at that claim.
    fn start(self: &Arc<Self>, id: Id, slot: OwnedSemaphorePermit) {
        let (worker, stop) = (self.clone(), self.shutdown.child_token());
        if !self.running().insert(id) {
            return;
        }
        self.tasks.spawn(async move {
            let service = &worker.service;
            service.metrics.running.inc();
            let ended = worker.run_job(id, &stop).await;
            service.metrics.running.dec();
            worker.running().remove(&id);
            drop(slot);
            match ended {
                Ok(()) => service.shared.duty_is_due.notify_one(),
                // Its duty is as it was, so a later sweep finds it.
                Err(error) => {
                    service.metrics.count_error("claim");
                    tracing::warn!(claim = %id, error = error.for_log(), "will retry");
                }
            }
        });
    }

    fn running(&self) -> MutexGuard<'_, HashSet<Id>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
