//! Bounds the memory and the work that a small file can ask for.

use std::cell::Cell;

use crate::Error;

const MAX_HELD_BYTES: usize = 176 << 20;

/// Whatever a reader keeps or copies is charged, and nothing is refunded.
///
/// Charges are constants and lengths, never `size_of`, so that every platform refuses the same files.
#[derive(Default)]
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub(super) fn charge(&self, bytes: usize) -> Result<(), Error> {
        self.0.set(self.0.get().saturating_add(bytes));
        if self.0.get() > MAX_HELD_BYTES {
            return Err(Error::TooComplex("its cells and text need more than 176 MiB"));
        }
        Ok(())
    }
}
