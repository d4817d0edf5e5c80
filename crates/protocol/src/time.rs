//! Times are milliseconds since 1970, UTC, and always come in as arguments.

/// The start of the year 9999: every time below it prints as a date and is exact in JSON.
pub const MAX_MS: u64 = 253_370_764_800_000;

/// ISO 8601 with milliseconds, such as `2026-09-03T03:27:21.694Z`.
pub fn iso(ms: u64) -> String {
    let instant = jiff::Timestamp::from_millisecond(ms.min(MAX_MS) as i64);
    format!("{:.3}", instant.expect("MAX_MS is in range"))
}

/// Where the code around the state machines gets the time, so that a test can run a claim's half
/// hour in an instant.
pub trait Clock: Send + Sync {
    /// It never goes back.
    fn now_ms(&self) -> u64;

    /// How far the system's clock has leapt ahead of this one, or behind it, if it has.
    fn leap_ms(&self) -> Option<i64> {
        None
    }

    /// For a claim that keeps its own time, how far that is ahead of the ledger's.
    fn offset_ms(&self) -> i64 {
        0
    }
}
