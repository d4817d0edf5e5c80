//! SQLite's one writer, with group commit.
//!
//! Each write is a savepoint in a shared transaction. A writer that sees another waiting leaves the
//! commit to it, so those that arrive during one sync share the next. Async callers queue their
//! writes for one thread, which makes all that are waiting at once.

use std::{
    any::Any,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use rusqlite::Connection;

use super::{file::OpenFile, run};
use crate::{Access, Error, Tx, Work};

/// How long a group may take in writers, while its first one waits.
const LONGEST_GROUP: Duration = Duration::from_millis(20);
const MAX_QUEUED_TOGETHER: usize = 256;
/// A commit writes every page that it touched, so under load it pays to wait for more writes.
const BUSY_PERIOD: Duration = Duration::from_millis(10);
/// More writes than one jury makes at once.
const BUSY_GROUP: usize = 6;

pub(super) struct Writer {
    state: Mutex<State>,
    waiting: AtomicUsize,
    queue: OnceLock<mpsc::Sender<Box<dyn Queued>>>,
}

/// A write that its caller awaits.
pub(crate) trait Queued: Send {
    /// Says whether to keep its changes.
    fn run(&mut self, tx: &Tx) -> bool;

    fn finish(self: Box<Self>, committed: Result<(), Error>);
}

struct State {
    connection: Connection,
    file: Option<OpenFile>,
    open: Option<Arc<Group>>,
}

struct Group {
    began: Instant,
    commit: OnceLock<Result<(), Error>>,
}

type Panic = Box<dyn Any + Send>;

impl Writer {
    pub(super) fn new(connection: Connection, file: Option<OpenFile>) -> Arc<Self> {
        let state = Mutex::new(State { connection, file, open: None });
        Arc::new(Self { state, waiting: AtomicUsize::new(0), queue: OnceLock::new() })
    }

    pub(super) fn transact(&self, access: Access, work: Work) -> Result<(), Error> {
        let mut panic = None;
        let committed = self.in_group(|state| state.save(access, work, &mut panic));
        panic.map_or(committed, |cause| panic::resume_unwind(cause))
    }

    pub(super) fn enqueue(self: &Arc<Self>, write: Box<dyn Queued>) {
        let queue = self.queue.get_or_init(|| {
            let (queue, queued) = mpsc::channel();
            let writer = Arc::downgrade(self);
            thread::spawn(move || {
                let (mut last_size, mut last_began) = (0, Instant::now());
                while let Ok(first) = queued.recv() {
                    if last_size >= BUSY_GROUP {
                        thread::sleep(BUSY_PERIOD.saturating_sub(last_began.elapsed()));
                    }
                    last_began = Instant::now();
                    let others = queued.try_iter().take(MAX_QUEUED_TOGETHER);
                    let mut writes: Vec<_> = std::iter::once(first).chain(others).collect();
                    // It lets go of the writer first, so that the last caller closes the database.
                    let Some(committed) = writer.upgrade().map(|it| it.write_all(&mut writes))
                    else {
                        return;
                    };
                    last_size = writes.len();
                    writes
                        .into_iter()
                        .for_each(|write: Box<dyn Queued>| write.finish(committed.clone()));
                }
            });
            queue
        });
        queue.send(write).expect("the thread lives as long as the writer");
    }

    fn write_all(&self, writes: &mut [Box<dyn Queued>]) -> Result<(), Error> {
        self.in_group(|state| {
            let save = |write: &mut Box<dyn Queued>| {
                state.save(Access::Write, &mut |tx| write.run(tx), &mut None)
            };
            writes.iter_mut().try_for_each(save)
        })
    }

    /// Returns once the group that `save` joined has ended.
    fn in_group(&self, save: impl FnOnce(&State) -> Result<(), Error>) -> Result<(), Error> {
        self.waiting.fetch_add(1, Ordering::SeqCst);
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        self.waiting.fetch_sub(1, Ordering::SeqCst);
        let group = state.join()?;
        let saved = save(&state);
        let is_last =
            self.waiting.load(Ordering::SeqCst) == 0 || group.began.elapsed() > LONGEST_GROUP;
        if is_last || saved.is_err() {
            _ = group.commit.set(state.end(saved));
        }
        drop(state);
        // A write that was refused waits too: its reason may rest on an earlier one of the group.
        group.commit.wait().clone()
    }
}

impl State {
    fn join(&mut self) -> Result<Arc<Group>, Error> {
        if let Some(group) = &self.open {
            return Ok(group.clone());
        }
        self.file.iter().try_for_each(OpenFile::require_in_place)?;
        run(&self.connection, "BEGIN IMMEDIATE")?;
        let group = Group { began: Instant::now(), commit: OnceLock::new() };
        Ok(self.open.insert(Arc::new(group)).clone())
    }

    /// An error is the whole group's.
    fn save(&self, access: Access, work: Work, panic: &mut Option<Panic>) -> Result<(), Error> {
        run(&self.connection, "SAVEPOINT write")?;
        let tx = Tx::new(&self.connection, access);
        // The rest of the group waits for a commit, which a panic must not skip.
        let ran = panic::catch_unwind(AssertUnwindSafe(|| work(&tx)));
        let is_kept = ran.map_err(|cause| *panic = Some(cause)).unwrap_or(false);
        if let Some(failure) = tx.failure().filter(|_| self.connection.is_autocommit()) {
            // SQLite has undone the whole group, as it may when the disk is full.
            return Err(failure);
        } else if !is_kept {
            run(&self.connection, "ROLLBACK TO write")?;
        }
        run(&self.connection, "RELEASE write")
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
