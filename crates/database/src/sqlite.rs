//! SQLite in write-ahead mode: one writer, and readers that never wait for it.
//!
//! Group commit. Each write is a savepoint in a shared transaction. A writer that sees another
//! waiting leaves the commit to it, so those that arrive during one sync share the next.

use std::{
    fmt::Display,
    fs::File,
    io,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use rusqlite::{
    CachedStatement, Connection,
    types::{ToSqlOutput, ValueRef},
};

use crate::{
    Access, Error, Param, Tx, Work, create_private,
    pool::Pool,
    tx,
    value::{Bound, Cell},
};

const READERS: usize = 16;
const CACHED_STATEMENTS: usize = 256;
/// How long to wait for another process's write.
const BUSY_MS: i32 = 60_000;

pub(crate) struct Sqlite {
    readers: Pool<Connection>,
    writer: Writer,
    /// Absent for a database in memory, which only the writer's connection can see.
    path: Option<PathBuf>,
}

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let failed = |cause: io::Error| Error::Open(format!("{}: {cause}", path.display()));
        let path = std::path::absolute(path).map_err(failed)?;
        // SQLite does not wait for a busy database while it changes the journal mode.
        let lock = File::create(path.with_extension("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        if !path.exists() {
            // It will hold the submitter's documents. SQLite gives its side files the same mode.
            create_private(&path).map_err(failed)?;
        }
        let connection = connect(
            &path,
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;
             PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 4096;
             PRAGMA journal_size_limit = 67108864",
        )?;
        Ok(Self { readers: Pool::new(READERS), writer: Writer::new(connection), path: Some(path) })
    }

    pub(crate) fn in_memory() -> Result<Self, Error> {
        let connection = connect(Path::new(":memory:"), "")?;
        Ok(Self { readers: Pool::new(0), writer: Writer::new(connection), path: None })
    }

    pub(crate) fn copy_to(&self, copy: &Path) -> Result<(), Error> {
        let failed = |cause: &dyn Display| Error::Failed(format!("{}: {cause}", copy.display()));
        let path = self.path.as_ref().ok_or_else(|| failed(&"the original is not a file"))?;
        let name = std::path::absolute(copy).map_err(|cause| failed(&cause))?;
        let name = name.to_str().ok_or_else(|| failed(&"the name is not UTF-8"))?;
        create_private(copy).map_err(|cause| failed(&cause))?;
        connect(path, "")?.execute("VACUUM INTO ?1", [name]).map(drop).map_err(Error::sqlite)
    }

    pub(crate) fn transact(&self, access: Access, work: Work) -> Result<(), Error> {
        let (Access::Read, Some(path)) = (access, &self.path) else {
            return self.writer.transact(access, work);
        };
        let loan = self.readers.borrow();
        let reader = loan.idle().map_or_else(|| connect(path, "PRAGMA query_only = ON"), Ok)?;
        run(&reader, "BEGIN")?;
        work(&Tx::new(&reader, access));
        if run(&reader, "ROLLBACK").is_ok() {
            loan.put_back(reader);
        }
        Ok(())
    }
}

fn connect(path: &Path, pragmas: &str) -> Result<Connection, Error> {
    let mut connection = Connection::open(path).map_err(Error::sqlite)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    connection.busy_handler(Some(wait_a_moment)).map_err(Error::sqlite)?;
    connection.execute_batch(pragmas).map_err(Error::sqlite)?;
    Ok(connection)
}

/// SQLite's own handler backs off to 100 ms, and would miss the gaps that a busy server leaves.
fn wait_a_moment(tries: i32) -> bool {
    thread::sleep(Duration::from_millis(1));
    tries < BUSY_MS
}

impl tx::Connection for Connection {
    fn execute(&self, sql: &str, params: &[&dyn Param]) -> Result<u64, Error> {
        let changed = bind(self, sql, params).and_then(|mut statement| statement.raw_execute());
        changed.map(|rows| rows as u64).map_err(Error::sqlite)
    }

    fn query(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Vec<Cell>>, Error> {
        let mut statement = bind(self, sql, params).map_err(Error::sqlite)?;
        let columns = statement.column_count();
        let rows =
            statement.raw_query().mapped(|row| (0..columns).map(|at| cell(row, at)).collect());
        rows.collect::<Result<_, _>>().map_err(Error::sqlite)
    }

    fn script(&self, sql: &str) -> Result<(), Error> {
        self.execute_batch(sql).map_err(Error::sqlite)
    }

    fn lock(&self, _name: &str) -> Result<(), Error> {
        Ok(())
    }
}

pub(super) fn run(connection: &Connection, sql: &str) -> Result<(), Error> {
    tx::Connection::execute(connection, sql, &[]).map(drop)
}

fn bind<'a>(
    connection: &'a Connection,
    sql: &str,
    params: &[&dyn Param],
) -> rusqlite::Result<CachedStatement<'a>> {
    let mut statement = connection.prepare_cached(sql)?;
    let expected = statement.parameter_count();
    if params.len() != expected {
        return Err(rusqlite::Error::InvalidParameterCount(params.len(), expected));
    }
    for (at, param) in params.iter().enumerate() {
        let value = match param.bound() {
            Bound::Integer(integer) => integer.map(ValueRef::Integer),
            Bound::Text(text) => text.map(|text| ValueRef::Text(text.as_bytes())),
            Bound::Blob(bytes) => bytes.map(ValueRef::Blob),
        };
        let value = ToSqlOutput::Borrowed(value.unwrap_or(ValueRef::Null));
        statement.raw_bind_parameter(at + 1, value)?;
    }
    Ok(statement)
}

fn cell(row: &rusqlite::Row, at: usize) -> rusqlite::Result<Cell> {
    Ok(match row.get_ref(at)? {
        ValueRef::Null => Cell::Null,
        ValueRef::Text(_) => Cell::Text(row.get(at)?),
        ValueRef::Blob(bytes) => Cell::Blob(bytes.to_vec()),
        ValueRef::Integer(_) | ValueRef::Real(_) => Cell::Integer(row.get(at)?),
    })
}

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
