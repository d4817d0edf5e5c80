//! When to try: retries after a miss, and hedges beside a slow try.
//!
//! A slow try cannot be told from a hung one, so none has a time limit of its own. One is dropped
//! only to make room for the next, and the oldest is spared while there is any other way.

use std::{future::poll_fn, sync::atomic::Ordering, task::Poll, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use openverdict_net::Backoff;
use openverdict_protocol::{
    Hash,
    juror::{Answer, Call, Failure, FailureStatus, Try},
};
use tokio::time::{Instant, sleep_until};

use super::{
    Gateway,
    exchange::{Miss, Outlook, Prepared},
    hosts::Slot,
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
            slot = &mut next_slot, if tries.flights.len() < MAX_IN_FLIGHT => tries.launch(slot),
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
