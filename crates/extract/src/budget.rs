//! One memory budget for all the extractions of a process.

use std::sync::{Condvar, Mutex, PoisonError};

const BUDGET: usize = 400 << 20;
/// Leaves room for ordinary pages beside the heaviest.
const LARGEST_SHARE: usize = BUDGET / 4 * 3;
/// Bytes of memory for each byte of a file.
const EXPANSION: usize = 32;
/// Deflate can shrink a file a thousand times.
const ZIPPED_EXPANSION: usize = 2_048;

static RESERVED: Mutex<usize> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();

/// A share of the budget, which goes back when this is dropped.
#[must_use]
pub struct Reservation(usize);

impl Reservation {
    /// Blocks until there is room to extract a file of `length` bytes that begins with `start`.
    ///
    /// A thread that holds one reservation must not ask for another.
    pub fn for_file(length: usize, start: &[u8]) -> Self {
        let expansion = if start.starts_with(b"PK") { ZIPPED_EXPANSION } else { EXPANSION };
        let share = length.saturating_mul(expansion).min(LARGEST_SHARE);
        let reserved = RESERVED.lock().unwrap_or_else(PoisonError::into_inner);
        let reserved = RELEASED.wait_while(reserved, |reserved| *reserved + share > BUDGET);
        *reserved.unwrap_or_else(PoisonError::into_inner) += share;
        Self(share)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *RESERVED.lock().unwrap_or_else(PoisonError::into_inner) -= self.0;
        RELEASED.notify_all();
    }
}
