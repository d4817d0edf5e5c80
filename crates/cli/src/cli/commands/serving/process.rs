//! What a long-lived process asks of its operating system.

use std::io;

/// SIGTERM and Ctrl-C.
pub(super) struct Signals {
    #[cfg(unix)]
    both: [tokio::signal::unix::Signal; 2],
}

#[cfg(unix)]
impl Signals {
    /// From now on they no longer end the process.
    pub(super) fn catch() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        Ok(Self { both: [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?] })
    }

    pub(super) async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.both;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        Ok(Self {})
    }

    pub(super) async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}

/// Each stream and each call to a model is a file, and the usual soft limit is 1,024. Gives the
/// limit that then holds.
#[cfg(unix)]
#[allow(unsafe_code, clippy::useless_conversion)]
pub(super) fn raise_open_file_limit() -> Option<u64> {
    /// macOS refuses an unlimited hard limit as the soft one, and older versions more than 10,240.
    const WANTED: [libc::rlim_t; 2] = [1 << 20, 10_240];

    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`, and is not kept.
    if unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) } != 0 {
        return None;
    }
    let wanted = WANTED.map(|asked| asked.min(limit.rlim_max).max(limit.rlim_cur));
    let granted = wanted.into_iter().find(|&rlim_cur| {
        // SAFETY: as above.
        unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur, ..limit }) == 0 }
    });
    granted.unwrap_or(limit.rlim_cur).try_into().ok()
}

#[cfg(not(unix))]
pub(super) fn raise_open_file_limit() -> Option<u64> {
    None
}
