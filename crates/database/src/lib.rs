//! OpenVerdict's database: SQLite in a data folder, or PostgreSQL for several machines. The ledger,
//! the archive, the journal and the service each keep their own tables and migrations in it.
//!
//! Statements are written once, in the SQL that both speak:
//! - Parameters are `?1`, `?2` and so on. Columns are `BLOB`, `INTEGER` or `TEXT`, in capitals. A
//!   `bool` is stored as the integer 0 or 1, and text compares byte by byte.
//! - An upsert names its conflict, and the table of any old value: `SET n = tally.n + 1`.
//! - A statement that fails ends its transaction.
//! - On PostgreSQL writers run side by side. One that acts on what it read takes [`Tx::lock`] first.
//!
//! [`Database`] runs a closure on a [`Tx`]. It has no tables of its own but the list of migrations.

mod compression;
mod error;
mod pool;
mod postgres;
mod private;
mod sqlite;
mod transfer;
mod tx;
mod value;

use std::{
    panic::{self, AssertUnwindSafe},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use tokio::{
    runtime::{Handle, RuntimeFlavor},
    sync::oneshot,
};

pub use compression::{compress, decompress};
pub use error::Error;
pub use private::create_private;
pub use tx::Tx;
pub use value::{Column, Param, Row};

use self::{
    postgres::Postgres,
    sqlite::{Queued, Sqlite},
};

/// More than any step of a claim usually writes.
const PROBE_BYTES: usize = 1 << 20;

/// Its calls block. On a multi-thread runtime the caller's other tasks move to another thread.
#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    backend: Backend,
    /// Set when a write finds no room, until a trial write has succeeded.
    is_suspect: AtomicBool,
}

enum Backend {
    Sqlite(Box<Sqlite>),
    Postgres(Box<Postgres>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

impl Database {
    /// An SQLite file. Several processes may open one.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self::on(Backend::Sqlite(Sqlite::open(path)?.into())))
    }

    pub fn in_memory() -> Result<Self, Error> {
        Ok(Self::on(Backend::Sqlite(Sqlite::in_memory()?.into())))
    }

    /// The PostgreSQL database at a `postgres://` URL. Connections that are lost are made again.
    pub fn postgres(url: &str) -> Result<Self, Error> {
        let database = Self::on(Backend::Postgres(Postgres::new(url)?.into()));
        database.ping()?;
        Ok(database)
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.0.backend, Backend::Postgres(_))
    }

    /// Whether it answers now.
    pub fn ping(&self) -> Result<(), Error> {
        self.read(|tx| tx.one::<(i64,)>("SELECT 1", params![]).map(drop))
    }

    /// Whether a write would be kept now. It writes only if an earlier write has failed.
    pub fn check_writes(&self) -> Result<(), Error> {
        if let Ok(sqlite) = self.sqlite() {
            sqlite.check_room()?;
        }
        if !self.0.is_suspect.load(Ordering::Relaxed) {
            return self.ping();
        }
        // Random, since PostgreSQL would compress anything else.
        let mut filler = vec![0; PROBE_BYTES];
        getrandom::fill(&mut filler).map_err(|cause| Error::Failed(cause.to_string()))?;
        self.write(|tx| {
            tx.lock("schema")?;
            tx.script("CREATE TABLE trial_write (filler BLOB)")?;
            tx.execute("INSERT INTO trial_write VALUES (?1)", params![filler])?;
            tx.script("DROP TABLE trial_write")
        })?;
        self.0.is_suspect.store(false, Ordering::Relaxed);
        Ok(())
    }

    /// Copies an SQLite database, as it is at one moment, to a new file. Writers carry on.
    pub fn copy_to(&self, path: &Path) -> Result<(), Error> {
        blocking(&mut || self.sqlite()?.copy_to(path))
    }

    /// Reads all of an SQLite database, to see that its pages and indexes are whole.
    pub fn check(&self) -> Result<(), Error> {
        self.sqlite()?;
        let (finding,): (String,) =
            self.read(|tx| tx.one("PRAGMA integrity_check(1)", params![]))?;
        if finding == "ok" { Ok(()) } else { Err(Error::Failed(finding)) }
    }

    /// Runs those of `steps` that `part` has not had yet, all or none. Released steps never change.
    pub fn migrate(&self, part: &'static str, steps: &[&str]) -> Result<(), Error> {
        self.write(|tx| {
            tx.lock("schema")?;
            tx.script(
                "CREATE TABLE IF NOT EXISTS schema_versions
                 (part TEXT PRIMARY KEY, version INTEGER NOT NULL)",
            )?;
            let done = "SELECT version FROM schema_versions WHERE part = ?1";
            let (done,) = tx.optional::<(usize,)>(done, params![part])?.unwrap_or_default();
            let pending = steps.get(done..).ok_or(Error::Newer(part))?;
            if !pending.is_empty() {
                pending.iter().try_for_each(|step| tx.script(step))?;
                let note = "INSERT INTO schema_versions VALUES (?1, ?2)
                    ON CONFLICT (part) DO UPDATE SET version = ?2";
                tx.execute(note, params![part, steps.len()])?;
            }
            Ok(())
        })
    }

    /// Runs `work` on one snapshot of what is durable, taken at its first statement.
    pub fn read<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        self.transact(Access::Read, work)
    }

    /// Runs `work`, and keeps its changes if it succeeds. They are durable when this returns, and
    /// not before: what `work` saw or made must not be shown or cached until then.
    ///
    /// `work` must not start another transaction. After an error that
    /// [may pass](Error::may_pass), the changes may or may not have been kept.
    pub fn write<T, E: From<Error>>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E> {
        self.transact(Access::Write, work)
    }

    /// As [`Self::write`], for a caller that must not hold a thread while the disk syncs. If the
    /// future is dropped, the changes may still be kept.
    pub async fn write_async<T, E>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        // Another thread would let a test's paused time run on.
        let (Backend::Sqlite(sqlite), true) = (&self.0.backend, is_multi_thread()) else {
            return self.write(work);
        };
        let (answer, answered) = oneshot::channel();
        sqlite.enqueue(Box::new(Awaited {
            work: Some(work),
            outcome: None,
            failure: None,
            answer,
        }));
        let (committed, failure, outcome) = answered.await.expect("every write is answered");
        let outcome = outcome.map(|it| it.unwrap_or_else(|cause| panic::resume_unwind(cause)));
        self.note_fault(failure.as_ref().or(committed.as_ref().err()));
        committed?;
        outcome.expect("a transaction that ended well ran its work")
    }

    fn on(backend: Backend) -> Self {
        Self(Arc::new(Shared { backend, is_suspect: AtomicBool::new(false) }))
    }

    fn sqlite(&self) -> Result<&Sqlite, Error> {
        match &self.0.backend {
            Backend::Sqlite(sqlite) => Ok(sqlite),
            Backend::Postgres(_) => Err(Error::Failed("PostgreSQL's own tools do this".into())),
        }
    }

    fn note_fault(&self, fault: Option<&Error>) {
        if let Some(Error::Unwritable(_)) = fault {
            self.0.is_suspect.store(true, Ordering::Relaxed);
        }
    }

    fn transact<T, E: From<Error>>(
        &self,
        access: Access,
        work: impl FnOnce(&Tx) -> Result<T, E>,
    ) -> Result<T, E> {
        let (mut work, mut outcome) = (Some(work), None);
        self.run(access, &mut |tx: &Tx| {
            outcome = work.take().map(|work| tx.run(work));
            self.note_fault(tx.failure().as_ref());
            matches!(outcome, Some(Ok(_)))
        })?;
        outcome.expect("a transaction that ended well ran its work")
    }

    fn run(&self, access: Access, work: Work) -> Result<(), Error> {
        let ended = match &self.0.backend {
            // Such a read waits for nobody, and takes less time than handing its thread over would.
            Backend::Sqlite(sqlite) if access == Access::Read && sqlite.has_readers() => {
                sqlite.transact(access, work)
            }
            Backend::Sqlite(sqlite) => blocking(&mut || sqlite.transact(access, work)),
            Backend::Postgres(postgres) => blocking(&mut || postgres.transact(access, work)),
        };
        ended.inspect_err(|fault| self.note_fault(Some(fault)))
    }
}

/// A transaction's statements. It says whether to keep their changes.
type Work<'a> = &'a mut dyn FnMut(&Tx) -> bool;

/// Whether the group was committed, the statement that failed, and what the work came to.
type Answer<R> = (Result<(), Error>, Option<Error>, Option<thread::Result<R>>);

struct Awaited<F, R> {
    work: Option<F>,
    outcome: Option<thread::Result<R>>,
    failure: Option<Error>,
    answer: oneshot::Sender<Answer<R>>,
}

impl<F, T: Send, E: From<Error> + Send> Queued for Awaited<F, Result<T, E>>
where
    F: FnOnce(&Tx) -> Result<T, E> + Send,
{
    fn run(&mut self, tx: &Tx) -> bool {
        let run = |work| panic::catch_unwind(AssertUnwindSafe(|| tx.run(work)));
        self.outcome = self.work.take().map(run);
        self.failure = tx.failure();
        matches!(self.outcome, Some(Ok(Ok(_))))
    }

    fn finish(self: Box<Self>, committed: Result<(), Error>) {
        _ = self.answer.send((committed, self.failure, self.outcome));
    }
}

fn is_multi_thread() -> bool {
    Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread)
}

fn blocking(call: &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error> {
    if is_multi_thread() { tokio::task::block_in_place(call) } else { call() }
}
