//! Group commit. Each write is a savepoint in a shared transaction. A writer that sees another
//! waiting leaves the commit to it, so those that arrive during one sync share the next.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use rusqlite::Connection;

use super::run;
use crate::{Access, Error, Tx, Work};

/// How long a group may take in writers, while its first one waits.
const LONGEST_GROUP: Duration = Duration::from_millis(20);

pub(super) struct Writer {
    state: Mutex<State>,
    waiting: AtomicUsize,
}

struct State {
    connection: Connection,
    open: Option<Arc<Group>>,
}

struct Group {
    began: Instant,
    commit: OnceLock<Result<(), Error>>,
}

impl Writer {
    pub(super) fn new(connection: Connection) -> Self {
        Self { state: Mutex::new(State { connection, open: None }), waiting: AtomicUsize::new(0) }
    }

    pub(super) fn transact(&self, access: Access, work: Work) -> Result<(), Error> {
        self.waiting.fetch_add(1, Ordering::SeqCst);
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        self.waiting.fetch_sub(1, Ordering::SeqCst);

        let group = state.join()?;
        let mut ran = Ok(false);
        let saved = run(&state.connection, "SAVEPOINT write").and_then(|()| {
            // The rest of the group waits for a commit, which a panic must not skip.
            let tx = Tx::new(&state.connection, access);
            ran = panic::catch_unwind(AssertUnwindSafe(|| work(&tx)));
            if let Some(failure) = tx.failure().filter(|_| state.connection.is_autocommit()) {
                // SQLite has undone the whole group, as it may when the disk is full.
                return Err(failure);
            } else if !matches!(ran, Ok(true)) {
                run(&state.connection, "ROLLBACK TO write")?;
            }
            run(&state.connection, "RELEASE write")
        });
        let is_last =
            self.waiting.load(Ordering::SeqCst) == 0 || group.began.elapsed() > LONGEST_GROUP;
        if is_last || saved.is_err() {
            _ = group.commit.set(state.end(saved));
        }
        drop(state);

        if let Err(cause) = ran {
            panic::resume_unwind(cause);
        }
        // A write that was refused waits too: its reason may rest on an earlier one of the group.
        group.commit.wait().clone()
    }
}

impl State {
    fn join(&mut self) -> Result<Arc<Group>, Error> {
        if let Some(group) = &self.open {
            return Ok(group.clone());
        }
        run(&self.connection, "BEGIN IMMEDIATE")?;
        let group = Group { began: Instant::now(), commit: OnceLock::new() };
        Ok(self.open.insert(Arc::new(group)).clone())
    }

    fn end(&mut self, saved: Result<(), Error>) -> Result<(), Error> {
        self.open = None;
        let committed = saved.and_then(|()| run(&self.connection, "COMMIT"));
        if !self.connection.is_autocommit() {
            _ = run(&self.connection, "ROLLBACK");
        }
        committed
    }
}
