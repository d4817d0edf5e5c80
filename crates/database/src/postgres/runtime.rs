//! Waits for sqlx's futures from blocking code. Their sockets and timers belong to a runtime of
//! this crate's own, since the caller's may have one thread, which is waiting, or a paused clock.

use std::{sync::LazyLock, time::Duration};

use tokio::runtime::{Builder, Runtime};

use crate::Error;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).thread_name("postgres").enable_all().build()
});

/// Polls `future` on this thread. Returns nothing if it takes longer than `limit`.
pub(super) fn wait<T>(
    limit: Duration,
    future: impl Future<Output = T>,
) -> Result<Option<T>, Error> {
    let runtime = RUNTIME.as_ref().map_err(|cause| Error::Unavailable(cause.to_string()))?;
    let _entered = runtime.enter();
    // A caller's task that has spent its budget would be woken only once this call had returned.
    let future = tokio::task::coop::unconstrained(tokio::time::timeout(limit, future));
    Ok(futures::executor::block_on(future).ok())
}
