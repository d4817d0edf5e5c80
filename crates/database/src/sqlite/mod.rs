//! SQLite in write-ahead mode: one writer, and readers that never wait for it.

mod file;
mod writer;

use std::{fmt::Display, fs::File, io, path::Path, sync::Arc, thread, time::Duration};

use rusqlite::{
    CachedStatement, Connection,
    config::DbConfig,
    types::{ToSqlOutput, ValueRef},
};

pub(crate) use self::writer::Queued;
use self::{file::OpenFile, writer::Writer};
use crate::{
    Access, Error, Param, Tx, Work, create_private,
    error::DISK_FULL,
    pool::Pool,
    tx,
    value::{Bound, Cell},
};

const READERS: usize = 16;
const CACHED_STATEMENTS: usize = 256;
/// How long to wait for another process's write.
const BUSY_MS: i32 = 60_000;
/// With less free space than this, a claim might not be stored whole.
const LEAST_ROOM_BYTES: u64 = 16 << 20;

pub(crate) struct Sqlite {
    readers: Pool<Connection>,
    writer: Arc<Writer>,
    /// Absent for a database in memory, which only the writer's connection can see.
    file: Option<OpenFile>,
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
        let file = Some(OpenFile::at(path));
        Ok(Self {
            readers: Pool::new(READERS),
            writer: Writer::new(connection, file.clone()),
            file,
        })
    }

    pub(crate) fn in_memory() -> Result<Self, Error> {
        let connection = connect(Path::new(":memory:"), "")?;
        Ok(Self { readers: Pool::new(0), writer: Writer::new(connection, None), file: None })
    }

    pub(crate) fn copy_to(&self, copy: &Path) -> Result<(), Error> {
        let failed = |cause: &dyn Display| Error::Failed(format!("{}: {cause}", copy.display()));
        let path = self.path().ok_or_else(|| failed(&"the original is not a file"))?;
        let name = std::path::absolute(copy).map_err(|cause| failed(&cause))?;
        let name = name.to_str().ok_or_else(|| failed(&"the name is not UTF-8"))?;
        create_private(copy).map_err(|cause| failed(&cause))?;
        connect(path, "")?.execute("VACUUM INTO ?1", [name]).map(drop).map_err(Error::sqlite)
    }

    pub(crate) fn has_readers(&self) -> bool {
        self.file.is_some()
    }

    fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(OpenFile::path)
    }

    pub(crate) fn check_room(&self) -> Result<(), Error> {
        self.file.iter().try_for_each(OpenFile::require_in_place)?;
        match self.path().map(fs4::available_space) {
            Some(Ok(..LEAST_ROOM_BYTES)) => Err(Error::Unwritable(DISK_FULL.into())),
            _ => Ok(()),
        }
    }

    pub(crate) fn enqueue(&self, write: Box<dyn Queued>) {
        self.writer.enqueue(write);
    }

    pub(crate) fn transact(&self, access: Access, work: Work) -> Result<(), Error> {
        let (Access::Read, Some(path)) = (access, self.path()) else {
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
    // Otherwise a statement with a bound LIMIT is planned again each time that it runs.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map_err(Error::sqlite)?;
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

fn run(connection: &Connection, sql: &str) -> Result<(), Error> {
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
