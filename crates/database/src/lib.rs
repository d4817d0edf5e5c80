//! OpenVerdict's database: SQLite in a data folder, or PostgreSQL for several machines. The ledger,
//! the archive, the journal and the service each keep their own tables and migrations in it.
//!
//! Statements are written once, in the SQL that both speak:
//! - Parameters are `?1`, `?2` and so on. Columns are `BLOB`, `INTEGER` or `TEXT`, in capitals. A
//!   `bool` is stored as the integer 0 or 1, and text compares byte by byte.
//! - `INTEGER PRIMARY KEY AUTOINCREMENT` numbers rows, though on PostgreSQL not in commit order.
//! - An upsert names its conflict, and the table of any old value: `SET n = tally.n + 1`.
//! - A statement that fails ends its transaction.
//! - On PostgreSQL writers run side by side. One that acts on what it read takes [`Tx::lock`] first.
//!
//! [`Database`] runs a closure on a [`Tx`]. It has no tables of its own but the list of migrations.

mod error;
mod pool;
mod postgres;
mod private;
mod sqlite;
mod tx;
mod value;

use std::{path::Path, sync::Arc};

use tokio::runtime::{Handle, RuntimeFlavor};

pub use error::Error;
pub use private::create_private;
pub use tx::Tx;
pub use value::{Column, Param, Row};

use self::{postgres::Postgres, sqlite::Sqlite};

/// Its calls block. On a multi-thread runtime the caller's other tasks move to another thread.
#[derive(Clone)]
pub struct Database(Arc<Backend>);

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
        Ok(Self(Arc::new(Backend::Sqlite(Sqlite::open(path)?.into()))))
    }

    pub fn in_memory() -> Result<Self, Error> {
        Ok(Self(Arc::new(Backend::Sqlite(Sqlite::in_memory()?.into()))))
    }

    /// The PostgreSQL database at a `postgres://` URL. Connections that are lost are made again.
    pub fn postgres(url: &str) -> Result<Self, Error> {
        let database = Self(Arc::new(Backend::Postgres(Postgres::new(url)?.into())));
        database.ping()?;
        Ok(database)
    }

    pub fn is_postgres(&self) -> bool {
        matches!(*self.0, Backend::Postgres(_))
    }

    /// Whether it answers now.
    pub fn ping(&self) -> Result<(), Error> {
        self.read(|tx| tx.one::<(i64,)>("SELECT 1", params![]).map(drop))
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

    fn sqlite(&self) -> Result<&Sqlite, Error> {
        match &*self.0 {
            Backend::Sqlite(sqlite) => Ok(sqlite),
            Backend::Postgres(_) => Err(Error::Failed("PostgreSQL's own tools do this".into())),
        }
    }

    fn transact<T, E: From<Error>>(
        &self,
        access: Access,
        work: impl FnOnce(&Tx) -> Result<T, E>,
    ) -> Result<T, E> {
        let (mut work, mut outcome) = (Some(work), None);
        let mut run = |tx: &Tx| {
            outcome = work.take().map(|work| tx.run(work));
            matches!(outcome, Some(Ok(_)))
        };
        blocking(&mut || match &*self.0 {
            Backend::Sqlite(sqlite) => sqlite.transact(access, &mut run),
            Backend::Postgres(postgres) => postgres.transact(access, &mut run),
        })?;
        outcome.expect("a transaction that ended well ran its work")
    }
}

/// A transaction's statements. It says whether to keep their changes.
type Work<'a> = &'a mut dyn FnMut(&Tx) -> bool;

fn blocking(call: &mut dyn FnMut() -> Result<(), Error>) -> Result<(), Error> {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(call),
        _ => call(),
    }
}
