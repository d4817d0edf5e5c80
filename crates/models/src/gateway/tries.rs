//! When to try: retries after a miss, and hedges beside a slow try. A slow try cannot be told from
//! a hung one, so none has a time limit of its own. One is dropped only to make room for the next,
//! and the oldest is spared while there is any other way.
//!
//! What all the models at one host share.

use std::{
    collections::BTreeMap,
    future::poll_fn,
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError, Weak, atomic::Ordering},
    task::Poll,
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use lru::LruCache;
use openverdict_net::Backoff;
use openverdict_protocol::{
    Hash,
    juror::{Answer, Call, Failure, FailureStatus, Server, Try},
};
use tokio::{
    sync::{OnceCell, OwnedMutexGuard, Semaphore, SemaphorePermit},
    time::{Instant, sleep_until},
};

use super::{
    Endpoint, Gateway,
    exchange::{Miss, Outlook, Prepared},
};

/// The caller drops a call at its deadline, and the record of its tries with it.
const DEADLINE_MARGIN_MS: u64 = 250;
/// Keeps sums of instants in range.
const LONGEST_CALL: Duration = Duration::from_secs(24 * 60 * 60);
const MIN_HEDGE_DELAY: Duration = Duration::from_secs(5);
const MAX_HEDGE_DELAY: Duration = Duration::from_secs(25);
const MAX_IN_FLIGHT: usize = 3;
/// The least time for which a try keeps a slot that its own hedge is waiting for.
const MIN_TENURE: Duration = Duration::from_secs(60);
/// The least time for which a hedge is heard out before a newer one takes its place.
const HEDGE_TENURE: Duration = Duration::from_secs(90);
const BACKOFF: Backoff = Backoff::new(1_000, 2, 15_000);
const MAX_DOUBTFUL_MISSES: u32 = 3;

pub(super) async fn until_answered(
    gateway: &Gateway,
    request: &Prepared,
    deadline_ms: u64,
    on_trouble: &(dyn Fn() + Sync),
) -> Call {
    let mut tries = Tries::new(gateway, request, deadline_ms);
    let slot_from = |due| async move {
        // Even a timer that is already due may wait for the next tick.
        if due > Instant::now() {
            sleep_until(due).await;
        }
        gateway.host.slot(&gateway.pin.id, request.server).await
    };
    // It outlives each pass of the loop, so that it keeps its place in the host's line.
    let mut next_slot = Box::pin(slot_from(tries.due));
    while tries.has_hope() {
        let due = tries.due;
        let (spare, spared_until) = tries.next_to_drop();
        tokio::select! {
            biased;
            (index, result) = first_to_land(&mut tries.flights) => {
                let flight = tries.flights.remove(index);
                match result {
                    Ok(call) => {
                        gateway.note_latency(flight.started.elapsed());
                        return tries.end(call);
                    }
                    Err(miss) => tries.missed(flight, &miss),
                }
            }
            () = sleep_until(tries.stop) => break,
            slot = &mut next_slot, if tries.flights.len() < MAX_IN_FLIGHT => {
                // One failed try is no outage.
                if tries.ended.len() > 1 {
                    on_trouble();
                }
                tries.launch(slot);
            }
            () = sleep_until(spared_until), if spare < tries.flights.len() => {
                let flight = tries.flights.remove(spare);
                tries.record(flight, "no answer yet; dropped for a new try".into());
            }
        }
        if tries.due != due {
            next_slot.set(slot_from(tries.due));
        }
    }
    let failure = tries.refusal.take().unwrap_or_else(|| tries.timeout());
    tries.end(Answer::Failed(failure).into())
}

impl Gateway {
    /// A slow answer counts at once, and is forgotten over the next few.
    fn note_latency(&self, latency: Duration) {
        let faded = self.latency_ms.load(Ordering::Relaxed) * 3 / 4;
        self.latency_ms.store(faded.max(latency.as_millis() as u64), Ordering::Relaxed);
    }
}

/// A try on the wire. Dropping it closes its connection and frees its slot.
struct Flight<'a> {
    result: BoxFuture<'a, Result<Call, Miss>>,
    started: Instant,
    started_at_ms: u64,
    hedge: bool,
}

struct Tries<'a> {
    gateway: &'a Gateway,
    request: &'a Prepared,
    stop: Instant,
    hedge_delay: Duration,
    /// When the next try joins the line for a slot.
    due: Instant,
    /// The end of the longest wait that the server has asked for.
    barred_until: Instant,
    /// Oldest first.
    flights: Vec<Flight<'a>>,
    ended: Vec<Try>,
    misses: u32,
    doubtful_misses: u32,
    last_miss: Option<String>,
    /// Why no more tries start. Those on the wire may still answer.
    refusal: Option<Failure>,
}

impl<'a> Tries<'a> {
    fn new(gateway: &'a Gateway, request: &'a Prepared, deadline_ms: u64) -> Self {
        let now = Instant::now();
        let left_ms = deadline_ms.saturating_sub(gateway.clock.now_ms());
        let left = Duration::from_millis(left_ms).min(LONGEST_CALL);
        let usual = Duration::from_millis(gateway.latency_ms.load(Ordering::Relaxed));
        let hedge_delay = match request.server {
            // There a hedge would only wait behind the try that it was meant to overtake.
            Some(_) => LONGEST_CALL,
            None => (left / 3).clamp(MIN_HEDGE_DELAY, MAX_HEDGE_DELAY).max(usual * 3 / 2),
        };
        Self {
            gateway,
            request,
            stop: now + left.saturating_sub(Duration::from_millis(DEADLINE_MARGIN_MS)),
            hedge_delay,
            due: now,
            barred_until: now,
            flights: Vec::new(),
            ended: Vec::new(),
            misses: 0,
            doubtful_misses: 0,
            last_miss: None,
            refusal: None,
        }
    }

    fn has_hope(&self) -> bool {
        Instant::now() < self.stop && (self.refusal.is_none() || !self.flights.is_empty())
    }

    fn launch(&mut self, slot: Slot<'a>) {
        let (gateway, request, started) = (self.gateway, self.request, Instant::now());
        let result = async move {
            let _slot = slot;
            Ok(gateway.try_once(request).await?.call)
        };
        self.flights.push(Flight {
            result: result.boxed(),
            started,
            started_at_ms: gateway.clock.now_ms(),
            hedge: !self.flights.is_empty(),
        });
        self.due = started + self.hedge_delay;
    }

    /// Which flight gives way if the next try has found no room, and when.
    fn next_to_drop(&self) -> (usize, Instant) {
        match &self.flights[..] {
            [] => (0, self.stop),
            [_, hedge, ..] => (1, self.due.max(hedge.started + HEDGE_TENURE)),
            [Flight { started, .. }] => {
                let tenure = (self.stop.saturating_duration_since(*started) / 3).max(MIN_TENURE);
                (0, self.due.max(*started + tenure))
            }
        }
    }

    /// Sets the time of the next try, or rules one out.
    fn missed(&mut self, flight: Flight, miss: &Miss) {
        let (now, message) = (Instant::now(), miss.message());
        self.record(flight, message.clone());
        if self.refusal.is_some() {
            return;
        }
        self.misses += 1;
        match miss.outlook {
            Outlook::Hopeless => return self.refuse(message),
            Outlook::Doubtful => self.doubtful_misses += 1,
            Outlook::Passing(wait) => {
                let wait = wait.unwrap_or_default().min(LONGEST_CALL);
                self.barred_until = self.barred_until.max(now + wait);
            }
        }
        if self.doubtful_misses == MAX_DOUBTFUL_MISSES {
            return self.refuse(message);
        }
        if self.barred_until > self.stop.max(now) {
            let seconds = (self.barred_until - now).as_secs_f64().ceil();
            let wait =
                format!("the host asks for a wait of {seconds} s, which passes the deadline");
            return self.refuse(format!("{message}; {wait}"));
        }
        let hedge_due = self.flights.last().map_or(now, |last| last.started + self.hedge_delay);
        self.due = (now + self.backoff()).max(self.barred_until).max(hedge_due);
        self.last_miss = Some(message);
    }

    fn refuse(&mut self, message: String) {
        self.refusal = Some(Failure::provider(message));
        self.due = self.stop;
    }

    /// Half to all of a doubling wait. The share comes from the request, so that seats which fail
    /// together come back apart and a simulation still repeats.
    fn backoff(&self) -> Duration {
        let body = self.request.http.body.as_deref().unwrap_or_default();
        let share = Hash::of_parts(&[body, &self.misses.to_le_bytes()]).0[0];
        let full = BACKOFF.pause(self.misses);
        full / 2 + full / 2 * share.into() / u8::MAX.into()
    }

    fn record(&mut self, Flight { started_at_ms, hedge, .. }: Flight, error: String) {
        let completed_at_ms = self.gateway.clock.now_ms();
        self.ended.push(Try { started_at_ms, completed_at_ms, hedge, error });
    }

    fn timeout(&self) -> Failure {
        let message = match &self.last_miss {
            Some(miss) => format!("time ran out; the last error was: {miss}"),
            None if self.ended.is_empty() && self.flights.is_empty() => {
                "time ran out before a slot at the host was free".into()
            }
            None => "time ran out with no answer from the host".into(),
        };
        Failure { status: FailureStatus::Timeout, message }
    }

    fn end(mut self, call: Call) -> Call {
        let error = match call.answer {
            Answer::Failed(_) => "no answer when the call ended",
            _ => "another try answered first",
        };
        for flight in std::mem::take(&mut self.flights) {
            self.record(flight, error.into());
        }
        self.ended.sort_by_key(|ended| ended.started_at_ms);
        Call { other_tries: self.ended, ..call }
    }
}

/// Never ready while there are no flights.
async fn first_to_land(flights: &mut [Flight<'_>]) -> (usize, Result<Call, Miss>) {
    poll_fn(|context| {
        let mut polls = flights
            .iter_mut()
            .enumerate()
            .map(|(index, flight)| flight.result.poll_unpin(context).map(|result| (index, result)));
        polls.find(Poll::is_ready).unwrap_or(Poll::Pending)
    })
    .await
}

const REMEMBERED_IDS: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();

/// Limits the requests in flight to each host (scheme, name and port), over every gateway that is
/// made with it.
#[derive(Debug)]
pub struct Hosts {
    max_concurrent_calls: usize,
    by_origin: Mutex<BTreeMap<String, Arc<Host>>>,
}

impl Hosts {
    /// Hedges and probes count toward the limit, which is at least 1.
    pub fn new(max_concurrent_calls: usize) -> Self {
        let max_concurrent_calls = max_concurrent_calls.clamp(1, Semaphore::MAX_PERMITS);
        Self { max_concurrent_calls, by_origin: Mutex::default() }
    }

    pub(super) fn at(&self, endpoint: &Endpoint) -> Arc<Host> {
        let mut by_origin = self.by_origin.lock().unwrap_or_else(PoisonError::into_inner);
        let host = by_origin.entry(endpoint.origin()).or_insert_with(|| {
            Arc::new(Host {
                slots: Semaphore::new(self.max_concurrent_calls),
                completion_ids: Mutex::new(LruCache::sparse(REMEMBERED_IDS)),
                loaded: Arc::default(),
                batches: Mutex::default(),
            })
        });
        host.clone()
    }
}

#[derive(Debug)]
pub(super) struct Host {
    slots: Semaphore,
    completion_ids: Mutex<LruCache<Hash, ()>>,
    /// Held by the batch whose model the host is serving.
    loaded: Arc<tokio::sync::Mutex<()>>,
    /// By model, the latest.
    batches: Mutex<BTreeMap<String, Weak<Batch>>>,
}

/// Calls for one model that have their turn together. It is filled while they have it.
type Batch = OnceCell<OwnedMutexGuard<()>>;

/// The right to send one request.
pub(super) struct Slot<'a> {
    _permit: SemaphorePermit<'a>,
    _batch: Option<Arc<Batch>>,
}

impl Host {
    /// Waits in line. A `server` of one's own may have to load each model in turn, so there the
    /// calls for one model go together, and no other's go beside them.
    pub(super) async fn slot(&self, model: &str, server: Option<Server>) -> Slot<'_> {
        let batch = server.map(|_| self.batch(model));
        if let Some(batch) = &batch {
            batch.get_or_init(|| self.loaded.clone().lock_owned()).await;
        }
        let permit = self.slots.acquire().await.expect("the semaphore is never closed");
        Slot { _permit: permit, _batch: batch }
    }

    /// A batch that has its turn takes no more calls while another waits.
    fn batch(&self, model: &str) -> Arc<Batch> {
        let mut batches = self.batches.lock().unwrap_or_else(PoisonError::into_inner);
        batches.retain(|_, batch| batch.strong_count() > 0);
        let latest = batches.get(model).and_then(Weak::upgrade);
        latest.filter(|it| !it.initialized() || batches.len() == 1).unwrap_or_else(|| {
            let batch = Arc::default();
            batches.insert(model.into(), Arc::downgrade(&batch));
            batch
        })
    }

    /// Remembers `completion_id`, and says whether the host has used it before.
    pub(super) fn repeats(&self, completion_id: &str) -> bool {
        let mut ids = self.completion_ids.lock().unwrap_or_else(PoisonError::into_inner);
        ids.put(Hash::of(completion_id), ()).is_some()
    }
}
