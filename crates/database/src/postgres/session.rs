//! Statements on one PostgreSQL connection.

use std::{cell::RefCell, sync::LazyLock, time::Duration};

use sqlx::{
    AssertSqlSafe, Connection as _, PgConnection, Postgres, Row, TypeInfo, ValueRef,
    postgres::{PgArguments, PgConnectOptions, PgRow},
    query::Query,
};
use tokio::runtime::{Builder, Runtime};

use super::dialect;
use crate::{
    Error, Param, params,
    tx::Connection,
    value::{Bound, Cell},
};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const STATEMENT_LIMIT: Duration = Duration::from_secs(60);
/// A migration may rewrite a large table.
const MIGRATION_LIMIT: Duration = Duration::from_secs(3_600);

/// It is empty once a statement has gone unanswered.
pub(super) struct Session(RefCell<Option<PgConnection>>);

impl Session {
    pub(super) fn connect(options: PgConnectOptions) -> Result<Self, Error> {
        // Signing in yields to the scheduler, so it must be a task of the crate's own runtime.
        let connect = async move {
            let connect = async move { PgConnection::connect_with(&options).await };
            tokio::spawn(tokio::time::timeout(CONNECT_LIMIT, connect)).await.ok()?.ok()
        };
        let connected = wait(STATEMENT_LIMIT, connect)?.flatten().ok_or_else(silent)?;
        Ok(Self(RefCell::new(Some(connected.map_err(Error::postgres)?))))
    }

    /// Runs statements that are PostgreSQL's own, and have no parameters.
    pub(super) fn command(&self, sql: &'static str) -> Result<(), Error> {
        self.call(STATEMENT_LIMIT, async |it| sqlx::raw_sql(sql).execute(it).await.map(drop))
    }

    fn call<T>(
        &self,
        limit: Duration,
        call: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T, Error> {
        let mut connection = self.0.take().ok_or_else(silent)?;
        let answer = wait(limit, call(&mut connection))?.ok_or_else(silent)?;
        self.0.replace(Some(connection));
        answer.map_err(Error::postgres)
    }
}

impl Connection for Session {
    fn execute(&self, sql: &str, params: &[&dyn Param]) -> Result<u64, Error> {
        let done = self.call(STATEMENT_LIMIT, async |it| bind(sql, params).execute(it).await)?;
        Ok(done.rows_affected())
    }

    fn query(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Vec<Cell>>, Error> {
        let rows = self.call(STATEMENT_LIMIT, async |it| bind(sql, params).fetch_all(it).await)?;
        let cells = |row: PgRow| (0..row.len()).map(|at| cell(&row, at)).collect();
        rows.into_iter().map(cells).collect::<Result<_, _>>().map_err(Error::postgres)
    }

    fn script(&self, sql: &str) -> Result<(), Error> {
        let script = sqlx::raw_sql(AssertSqlSafe(dialect::translate(sql)));
        self.call(MIGRATION_LIMIT, async |it| script.execute(it).await.map(drop))
    }

    fn lock(&self, name: &str) -> Result<(), Error> {
        let lock = "SELECT pg_advisory_xact_lock(hashtextextended('openverdict ' || ?1, 0))";
        self.execute(lock, params![name]).map(drop)
    }
}

fn silent() -> Error {
    Error::Unavailable("it did not answer in time".into())
}

fn bind(sql: &str, params: &[&dyn Param]) -> Query<'static, Postgres, PgArguments> {
    let query = sqlx::query(AssertSqlSafe(dialect::translate(sql)));
    params.iter().fold(query, |query, param| match param.bound() {
        Bound::Integer(integer) => query.bind(integer),
        Bound::Text(text) => query.bind(text.map(dialect::escape)),
        Bound::Blob(bytes) => query.bind(bytes),
    })
}

fn cell(row: &PgRow, at: usize) -> sqlx::Result<Cell> {
    let value = row.try_get_raw(at)?;
    if value.is_null() {
        return Ok(Cell::Null);
    }
    Ok(match value.type_info().name() {
        "INT8" => Cell::Integer(row.try_get(at)?),
        "INT4" => Cell::Integer(row.try_get::<i32, _>(at)?.into()),
        "BOOL" => Cell::Integer(row.try_get::<bool, _>(at)?.into()),
        "NUMERIC" => {
            let whole = value.as_bytes().ok().and_then(dialect::whole_number);
            Cell::Integer(whole.ok_or_else(|| sqlx::Error::Decode("not a 64-bit integer".into()))?)
        }
        "BYTEA" => Cell::Blob(row.try_get(at)?),
        _ => Cell::Text(dialect::unescape(row.try_get(at)?)),
    })
}

/// Waits for sqlx's futures from blocking code. Their sockets and timers belong to a runtime of
/// this crate's own, since the caller's may have one thread, which is waiting, or a paused clock.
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
