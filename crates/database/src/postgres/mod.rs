//! PostgreSQL. Readers and writers have a pool each, so that no read waits behind a lock.

mod dialect;
mod session;

use sqlx::{ConnectOptions, postgres::PgConnectOptions};

use self::session::Session;
use crate::{Access, Error, Tx, Work, pool::Pool};

const READERS: usize = 4;
const WRITERS: usize = 8;

/// A process that stalls in a write loses its locks after this long.
const WRITER_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '20s'";

/// It has no `Debug`, because of the password.
pub(crate) struct Postgres {
    options: PgConnectOptions,
    readers: Pool<Session>,
    writers: Pool<Session>,
}

impl Postgres {
    pub(crate) fn new(url: &str) -> Result<Self, Error> {
        // The parser's own complaint may quote the URL. An `@` after the host is a password that
        // was cut short by a bare `/`, `?` or `#`, and whose parts would be taken for other things.
        let is_sound = |rest: &str| {
            rest.split_once(['/', '?', '#']).is_none_or(|(_, after_host)| !after_host.contains('@'))
        };
        let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"));
        let options = rest.filter(|rest| is_sound(rest)).and_then(|_| url.parse().ok());
        let options: PgConnectOptions = options.ok_or_else(|| {
            let form = "postgres://USER:PASSWORD@HOST:PORT/NAME, with symbols percent-encoded";
            Error::Open(format!("its URL must be {form}"))
        })?;
        Ok(Self {
            options: options.statement_cache_capacity(256).disable_statement_logging(),
            readers: Pool::new(READERS),
            writers: Pool::new(WRITERS),
        })
    }

    pub(crate) fn transact(&self, access: Access, work: Work) -> Result<(), Error> {
        let (pool, begin) = match access {
            Access::Read => (&self.readers, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
            Access::Write => (&self.writers, "BEGIN ISOLATION LEVEL READ COMMITTED"),
        };
        let loan = pool.borrow();
        // Idle connections that a restart broke are dropped here, before any work is done.
        let mut idle = std::iter::from_fn(|| loan.idle());
        let session = match idle.find(|session| session.command(begin).is_ok()) {
            Some(session) => session,
            None => self.connect(access).and_then(|new| new.command(begin).map(|()| new))?,
        };
        let must_commit = work(&Tx::new(&session, access)) && access == Access::Write;
        let ended = session.command(if must_commit { "COMMIT" } else { "ROLLBACK" });
        if ended.is_ok() {
            loan.put_back(session);
        }
        if must_commit { ended } else { Ok(()) }
    }

    fn connect(&self, access: Access) -> Result<Session, Error> {
        let (host, port) = (self.options.get_host(), self.options.get_port());
        let placed = |cause| format!("PostgreSQL at {host}:{port}: {cause}");
        let session = Session::connect(self.options.clone()).map_err(|error| match error {
            Error::Unavailable(cause) => Error::Unavailable(placed(cause)),
            Error::Failed(cause) => Error::Open(placed(cause)),
            other => other,
        })?;
        if access == Access::Write {
            session.command(WRITER_SETTINGS)?;
        }
        Ok(session)
    }
}
