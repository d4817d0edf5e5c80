//! A worker. It polls the table of duties, and runs each claim that is due under a lease.
//!
//! Workers share nothing but the database. Of two that find the same claim, the lease lets one through.

use std::{
    collections::HashSet,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use openverdict_database::{Tx, params};
use openverdict_engine as engine;
use openverdict_engine::{
    Keys, Lease, LeaseGuard, LeaseHolder, Outcome, Patience, QueueStatus, Stores, Weather,
};
use openverdict_protocol::Id;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Error, Service, feed::Listener, service};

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
    pub fn work(&self, shutdown: CancellationToken) -> BoxFuture<'_, ()> {
        // Boxed, so that it is compiled and optimised here, and not in the caller.
        Box::pin(self.keep_working(shutdown))
    }

    async fn keep_working(&self, shutdown: CancellationToken) {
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
        loops.spawn(self.clone().keep_following());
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

    async fn advance(&self, id: Id, lease: Option<Lease>) -> Result<Next, Error> {
        let (wake_at_ms, held_back) = match lease {
            Some(lease) => self.hear(lease).await?,
            None => (self.keep_time(id).await?, None),
        };
        self.changed(id);
        self.project().await?;
        let now_ms = self.now_ms();
        let time_ms = match wake_at_ms {
            Some(time_ms) if self.ledger().capabilities().is_permissionless => {
                let awaits_party = lease.is_none()
                    || self
                        .stores
                        .queue
                        .item(id)?
                        .is_some_and(|(it, _)| it.terms.optimistic.is_some());
                time_ms.min(now_ms + if awaits_party { SUI_POLL_MS } else { SUI_IDLE_POLL_MS })
            }
            Some(time_ms) => time_ms,
            None if self.has_ended(id)? => return Ok(Next::Never),
            None => now_ms + RECHECK_MS,
        };
        Ok(Next::At { time_ms, held_back })
    }

    /// When the claim can go on, unless it has ended, and what holds it back.
    async fn hear(&self, lease: Lease) -> Result<(Option<u64>, Option<String>), Error> {
        let id = lease.verification_id;
        let Some((item, QueueStatus::Open)) = self.stores.queue.item(id)? else {
            if self.on_ledger(id).await?.is_none() {
                self.note_dropped(id, "it was withdrawn before its launch".into());
            }
            return Ok((None, None));
        };
        let listener = Listener::new(self.clone(), id);
        let engine = self.engine.clone().under(lease).with_observer(move |it| listener.hear(it));
        let settled = engine.settle(&item, Patience::Defer).await;
        if settled.is_err() {
            // Though no jury can sit on it, its deadlines still end it and free its bonds. If this
            // fails too, the first error is the one to report.
            let _ = self.stores.clone().under(lease).party(Keys::OPERATOR).close(id).await;
        }
        let Outcome { verification, held_back, resume_at_ms, .. } = settled?;
        if verification.is_none() && resume_at_ms.is_none() {
            self.note_dropped(id, held_back.clone().unwrap_or_default());
        }
        // The ledger certifies sealed runs unseen, and a stranger's may be false.
        if let Some(ended) = verification.filter(|it| it.conclusion.is_some())
            && ended.runs().any(|run| run.seat.agent.profile.independent)
            && let Err(error) = self.audit(id).await
        {
            tracing::warn!(claim = %id, error = error.for_log(), "it was not audited");
        }
        Ok((resume_at_ms, held_back))
    }

    async fn audit(&self, id: Id) -> Result<(), Error> {
        let export = self.export(id).await?;
        match tokio::task::spawn_blocking(move || export.audit()).await {
            Ok(Ok(report)) => self.note_audit(id, report.status),
            _ => Ok(()),
        }
    }

    /// For a claim that was not accepted here: takes the steps that time has opened to anyone.
    async fn keep_time(&self, id: Id) -> Result<Option<u64>, Error> {
        let now_ms = self.now_ms();
        let Some(mut verification) = self.on_ledger(id).await? else {
            if let Some((_, QueueStatus::Open)) = self.stores.queue.item(id)? {
                return Ok(Some(now_ms + SUI_POLL_MS));
            }
            self.note_dropped(id, "it was withdrawn before its launch".into());
            return Ok(None);
        };
        if verification.conclusion.is_none() {
            if let Some(expires_at_ms) = self.stores.queue.leased_until(id, now_ms)? {
                return Ok(Some(expires_at_ms));
            }
            verification = self.stores.party(Keys::OPERATOR).close(id).await?;
            self.engine.prune_snapshots();
        }
        let offset_ms = self.ledger().clock_offset_ms(id).await?;
        let deadline_ms =
            engine::next_deadline_ms(&verification, now_ms.saturating_add_signed(offset_ms));
        Ok(deadline_ms.map(|ms| ms.saturating_sub_signed(offset_ms)))
    }

    fn retry(&self, id: Id, duty: &Duty, error: &str) -> Next {
        self.metrics.count_error("claim");
        tracing::warn!(claim = %id, error, failures = duty.failures + 1, "will retry");
        let wait = service::backoff(duty.failures + 1, LONGEST_WAIT);
        Next::Retry { time_ms: self.now_ms() + service::millis(wait) }
    }

    pub(crate) fn duty(&self, id: Id) -> Result<Option<Duty>, Error> {
        let query =
            "SELECT is_accepted, due_at_ms, failures, rings FROM duties WHERE verification_id = ?1";
        let found = self.database.read(|tx| tx.optional(query, params![id.0]))?;
        Ok(found.map(|(is_accepted, due_at_ms, failures, rings)| Duty {
            is_accepted,
            due_at_ms,
            failures,
            rings,
        }))
    }

    /// The duties that are due and that nobody is at work on. Launched claims come first.
    pub(super) fn due(&self, limit: usize) -> Result<Vec<Id>, Error> {
        self.database.read(|tx| {
            let mut due = Vec::new();
            for (test, order) in [("", ""), ("NOT", ", waiting_at")] {
                let query = format!(
                    "SELECT verification_id FROM duties AS d
                     WHERE waiting_at IS {test} NULL AND due_at_ms <= ?1
                     AND (is_accepted = 0 OR coalesce(
                        (SELECT expires_at_ms FROM leases WHERE verification_id = d.verification_id), 0)
                        NOT BETWEEN ?3 AND ?4)
                     ORDER BY due_at_ms{order} LIMIT ?2"
                );
                let (now_ms, room) = (self.now_ms(), limit - due.len());
                let held = Lease::held_at(now_ms);
                let rows = tx.all(&query, params![now_ms, room, *held.start(), *held.end()])?;
                due.extend(rows.into_iter().map(|(id,)| Id(id)));
            }
            Ok(due)
        })
    }

    /// Keeps other workers off a duty that takes no lease. False if one of them was first.
    fn postpone(&self, id: Id, duty: &Duty) -> Result<bool, Error> {
        let postpone =
            "UPDATE duties SET due_at_ms = ?3 WHERE verification_id = ?1 AND due_at_ms = ?2";
        let until_ms = self.now_ms() + service::millis(self.limits.lease);
        Ok(self
            .database
            .write(|tx| tx.execute(postpone, params![id.0, duty.due_at_ms, until_ms]))?
            == 1)
    }

    /// A claim that was woken since `duty` was read stays due.
    fn reschedule(&self, tx: &Tx, id: Id, duty: &Duty, next: Next) -> Result<(), Error> {
        match next {
            Next::At { time_ms, held_back } => tx.execute(
                "UPDATE duties SET due_at_ms = ?3, failures = 0, held_back = ?4
                 WHERE verification_id = ?1 AND rings = ?2",
                params![id.0, duty.rings, time_ms, held_back],
            ),
            Next::Retry { time_ms } => tx.execute(
                "UPDATE duties SET due_at_ms = ?2, failures = failures + 1 WHERE verification_id = ?1",
                params![id.0, time_ms],
            ),
            Next::Never => tx.execute("DELETE FROM duties WHERE verification_id = ?1", params![id.0]),
        }?;
        Ok(())
    }

    pub(crate) fn wake(&self, tx: &Tx, id: Id) -> Result<(), Error> {
        let wake = "UPDATE duties SET due_at_ms = ?2, rings = rings + 1 WHERE verification_id = ?1";
        tx.execute(wake, params![id.0, self.now_ms()])?;
        Ok(())
    }

    /// The claim is on the ledger, so it leaves the queue if it was in it.
    pub(crate) fn note_launch(&self, tx: &Tx, id: Id) -> Result<(), Error> {
        tx.execute(
            "INSERT INTO duties (verification_id, is_accepted, due_at_ms) VALUES (?1, 0, ?2)
             ON CONFLICT (verification_id) DO UPDATE SET waiting_at = NULL, held_back = NULL,
             summary = NULL, terms = NULL",
            params![id.0, self.now_ms()],
        )?;
        Ok(())
    }

    pub(crate) fn adopt(&self, tx: &Tx, id: Id) -> Result<(), Error> {
        tx.execute(
            "INSERT INTO duties (verification_id, is_accepted, due_at_ms) VALUES (?1, 0, ?2)
             ON CONFLICT (verification_id) DO NOTHING",
            params![id.0, self.now_ms()],
        )?;
        Ok(())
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

const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// Nothing tells us of a command that goes straight to Sui.
const SUI_POLL_MS: u64 = 15_000;
/// For a claim that only waits for its start, of which markets may open hundreds.
const SUI_IDLE_POLL_MS: u64 = 600_000;
const RECHECK_MS: u64 = 1_000;

/// One job: it takes a claim as far as it can without waiting, and says when to come back.
impl Worker {
    /// Returns early if `stop` is cancelled. The journal holds all that a successor needs.
    async fn run_job(&self, id: Id, stop: &CancellationToken) -> Result<(), Error> {
        let service = &self.service;
        let Some(duty) = service.duty(id)?.filter(|duty| duty.due_at_ms <= service.now_ms()) else {
            return Ok(());
        };
        let lost = stop.clone();
        let guard =
            if duty.is_accepted { self.leases.take(id, move || lost.cancel())? } else { None };
        let lease = guard.as_ref().map(LeaseGuard::lease);
        let is_ours =
            if duty.is_accepted { lease.is_some() } else { service.postpone(id, &duty)? };
        if !is_ours {
            return Ok(());
        }
        let work = AssertUnwindSafe(Box::pin(service.advance(id, lease))).catch_unwind();
        let next = match stop.run_until_cancelled(work).await {
            Some(Ok(Ok(next))) => next,
            None if self.shutdown.is_cancelled() => return Ok(()),
            None | Some(Ok(Err(Error::Engine(engine::Error::LeaseLost)))) => {
                service.metrics.leases_lost.inc();
                tracing::warn!(claim = %id, "another process has taken it over");
                return Ok(());
            }
            Some(Ok(Err(error))) => service.retry(id, &duty, &error.for_log()),
            Some(Err(_)) => service.retry(id, &duty, "its task panicked"),
        };
        let owned = service.clone();
        let write = service.database.write_async(move |tx| {
            lease.iter().try_for_each(|lease| lease.release(tx))?;
            owned.reschedule(tx, id, &duty, next)
        });
        write.await
    }
}

/// When each claim next needs a worker. A duty lasts until its claim's last event is stored.
pub(crate) struct Duty {
    /// Only such a claim gets a jury here. For any other, a worker takes the steps that time opens.
    pub(super) is_accepted: bool,
    pub(super) due_at_ms: u64,
    pub(super) failures: u32,
    rings: u64,
}

enum Next {
    At { time_ms: u64, held_back: Option<String> },
    Retry { time_ms: u64 },
    Never,
}
