//! A copy of a recent checkpoint, outside the database. It shows when the database has lost entries.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

const PERIOD: Duration = Duration::from_secs(1);

pub(super) struct HighWater {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    size: u64,
    unwritten: Option<String>,
    written_at: Option<Instant>,
}

impl HighWater {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, state: Mutex::default() }
    }

    /// `checkpoint` must be durable already, so that the copy is never ahead.
    pub(super) fn note(&self, size: u64, checkpoint: String) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if size <= state.size {
            return;
        }
        (state.size, state.unwritten) = (size, Some(checkpoint));
        if state.written_at.is_none_or(|at| at.elapsed() > PERIOD) {
            state.write(&self.path);
        }
    }

    pub(super) fn flush(&self) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).write(&self.path);
    }
}

impl Drop for HighWater {
    fn drop(&mut self) {
        self.flush();
    }
}

impl State {
    /// A copy that lags only catches less, so a failure is no error.
    fn write(&mut self, path: &Path) {
        let Some(checkpoint) = self.unwritten.take() else { return };
        let replace = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            file.write_all(checkpoint.as_bytes())?;
            fs::rename(file.path(), path)
        };
        _ = replace();
        self.written_at = Some(Instant::now());
    }
}
