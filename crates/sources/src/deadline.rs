//! A time limit for work that cannot be interrupted.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::Error;

/// Waits at most `limit` for `work`. Work that overruns is left on its thread, which does not
/// keep the process from exiting.
pub(crate) fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let (done, outcome) = mpsc::channel();
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || drop(done.send(work())))
        .map_err(|cause| Error::Unavailable(format!("cannot start the reader: {cause}")))?;
    outcome.recv_timeout(limit).map_err(|cause| match cause {
        RecvTimeoutError::Timeout => Error::TimedOut(limit),
        RecvTimeoutError::Disconnected => Error::Unavailable("the reader failed".into()),
    })
}

/// Overflowing the stack would end the whole process, and the PDF parser recurses.
const STACK_BYTES: usize = 64 << 20;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_never_ends_fails_at_its_limit() {
        let (_never, wait) = mpsc::channel::<()>();
        let outcome = within(Duration::from_millis(1), move || wait.recv());
        assert!(matches!(outcome, Err(Error::TimedOut(_))));
    }
}
