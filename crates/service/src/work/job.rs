//! One job: it takes a claim as far as it can without waiting, and says when to come back.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures::FutureExt;
use openverdict_engine as engine;
use openverdict_engine::{Keys, Lease, LeaseGuard, Outcome, Patience, QueueStatus};
use openverdict_protocol::Id;
use tokio_util::sync::CancellationToken;

use super::{
    Worker,
    duties::{Duty, Next},
};
use crate::{Error, Service, feed::Listener, pace};

const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// Nothing tells us of a command that goes straight to Sui.
const SUI_POLL_MS: u64 = 15_000;
const RECHECK_MS: u64 = 1_000;

impl Worker {
    /// Returns early if `stop` is cancelled. The journal holds all that a successor needs.
    pub(super) async fn run_job(&self, id: Id, stop: &CancellationToken) -> Result<(), Error> {
        let service = &self.service;
        let Some(duty) = service.duty(id)?.filter(|duty| duty.due_at_ms <= service.now_ms()) else {
            return Ok(());
        };
        let lost = stop.clone();
        let guard =
            if duty.is_accepted { self.leases.take(id, move || lost.cancel())? } else { None };
        let lease = guard.as_ref().map(LeaseGuard::lease);
        if duty.is_accepted && lease.is_none() {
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
        service.database.write(|tx| {
            lease.iter().try_for_each(|lease| lease.release(tx))?;
            service.reschedule(tx, id, &duty, next)
        })
    }
}

impl Service {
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
                time_ms.min(now_ms + SUI_POLL_MS)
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
        let Some((ticket, QueueStatus::Open)) = self.stores.queue.ticket(id)? else {
            if self.on_ledger(id).await?.is_none() {
                self.note_dropped(id, "it was withdrawn before its launch".into());
            }
            return Ok((None, None));
        };
        let listener = Listener::new(self.clone(), id);
        let engine = self.engine.clone().under(lease).with_observer(move |it| listener.hear(it));
        let settled = engine.settle(&ticket, Patience::Defer).await;
        if settled.is_err() {
            // Though no jury can sit on it, its deadlines still end it and free its bonds. If this
            // fails too, the first error is the one to report.
            let _ = self.stores.clone().under(lease).party(Keys::OPERATOR).close(id).await;
        }
        let Outcome { verification, held_back, resume_at_ms, .. } = settled?;
        if verification.is_none() && resume_at_ms.is_none() {
            self.note_dropped(id, held_back.clone().unwrap_or_default());
        }
        Ok((resume_at_ms, held_back))
    }

    /// For a claim that was not accepted here: takes the steps that time has opened to anyone.
    async fn keep_time(&self, id: Id) -> Result<Option<u64>, Error> {
        let now_ms = self.now_ms();
        let Some(mut verification) = self.on_ledger(id).await? else {
            if let Some((_, QueueStatus::Open)) = self.stores.queue.ticket(id)? {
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
        Ok(engine::next_deadline_ms(&verification, now_ms))
    }

    fn retry(&self, id: Id, duty: &Duty, error: &str) -> Next {
        self.metrics.count_error("claim");
        tracing::warn!(claim = %id, error, failures = duty.failures + 1, "will retry");
        let wait = pace::backoff(duty.failures + 1, LONGEST_WAIT);
        Next::Retry { time_ms: self.now_ms() + pace::millis(wait) }
    }
}
