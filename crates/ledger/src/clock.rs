//! The time that a process goes by.

use std::{
    sync::{Mutex, PoisonError},
    time::UNIX_EPOCH,
};

use openverdict_protocol::time::Clock;

const NS_PER_MS: i64 = 1_000_000;
/// A smaller difference is a correction, and is followed slowly.
const LEAP_NS: i64 = 60_000 * NS_PER_MS;
/// A correction takes this many times its size.
const SLEW: i64 = 20;

/// The system's time when the process first asked, carried on by a clock that nobody can set. So
/// a leap of the system's clock moves no deadline. Every value shows the same time.
#[derive(Debug, Default)]
pub struct SystemClock(());

#[derive(Clone, Copy)]
struct Reading {
    /// It counts the time that the machine sleeps.
    monotonic_ns: i64,
    time_ns: i64,
    /// How far the system's clock is ahead of `time_ns`.
    difference_ns: i64,
}

impl Reading {
    fn now() -> Self {
        static LATEST: Mutex<Option<Reading>> = Mutex::new(None);
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        let monotonic_ns = zeitstempel::now() as i64;
        let system_ns =
            UNIX_EPOCH.elapsed().map_or(0, |it| it.as_nanos().try_into().unwrap_or(i64::MAX));
        let last = latest.unwrap_or(Self { monotonic_ns, time_ns: system_ns, difference_ns: 0 });
        let elapsed_ns = (monotonic_ns - last.monotonic_ns).max(0);
        let mut time_ns = last.time_ns.saturating_add(elapsed_ns);
        if (system_ns - time_ns).abs() <= LEAP_NS {
            time_ns += (system_ns - time_ns).clamp(-elapsed_ns / SLEW, elapsed_ns / SLEW);
        }
        *latest.insert(Self { monotonic_ns, time_ns, difference_ns: system_ns - time_ns })
    }
}

impl Clock for SystemClock {
    fn now_ms(&self) -> u64 {
        (Reading::now().time_ns / NS_PER_MS) as u64
    }

    fn leap_ms(&self) -> Option<i64> {
        let difference_ns = Reading::now().difference_ns;
        (difference_ns.abs() > LEAP_NS).then_some(difference_ns / NS_PER_MS)
    }
}
