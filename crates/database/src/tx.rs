//! A transaction, whichever database it is on.

use std::{any::type_name, cell::OnceCell};

use crate::{Access, Error, Param, Row, value::Cell};

pub struct Tx<'a> {
    connection: &'a dyn Connection,
    access: Access,
    /// PostgreSQL undoes a transaction at its first failed statement, and SQLite may.
    failure: OnceCell<Error>,
}

pub(crate) trait Connection {
    /// Returns how many rows it changed.
    fn execute(&self, sql: &str, params: &[&dyn Param]) -> Result<u64, Error>;

    fn query(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Vec<Cell>>, Error>;

    /// Runs several statements that have no parameters.
    fn script(&self, sql: &str) -> Result<(), Error>;

    fn lock(&self, name: &str) -> Result<(), Error>;
}

impl<'a> Tx<'a> {
    /// Returns how many rows it changed.
    pub fn execute(&self, sql: &str, params: &[&dyn Param]) -> Result<u64, Error> {
        self.change(|| self.connection.execute(sql, params))
    }

    /// The first row, which must exist.
    pub fn one<R: Row>(&self, sql: &str, params: &[&dyn Param]) -> Result<R, Error> {
        self.optional(sql, params)?.ok_or_else(|| Error::Failed(format!("no row answers `{sql}`")))
    }

    /// The first row, if there is one.
    pub fn optional<R: Row>(&self, sql: &str, params: &[&dyn Param]) -> Result<Option<R>, Error> {
        Ok(self.all(sql, params)?.into_iter().next())
    }

    pub fn all<R: Row>(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<R>, Error> {
        let misfit = || Error::Failed(format!("a row of `{sql}` is not {}", type_name::<R>()));
        let rows = self.cells(sql, params)?;
        rows.into_iter().map(|cells| R::read(cells).ok_or_else(misfit)).collect()
    }

    /// Waits until no other writer holds `name`, and holds it until this transaction ends. Later
    /// statements see all that earlier holders wrote.
    pub fn lock(&self, name: &str) -> Result<(), Error> {
        self.change(|| self.connection.lock(name))
    }

    pub(crate) fn new(connection: &'a dyn Connection, access: Access) -> Self {
        Self { connection, access, failure: OnceCell::new() }
    }

    pub(crate) fn cells(&self, sql: &str, params: &[&dyn Param]) -> Result<Vec<Vec<Cell>>, Error> {
        self.attempt(|| self.connection.query(sql, params))
    }

    pub(crate) fn script(&self, sql: &str) -> Result<(), Error> {
        self.change(|| self.connection.script(sql))
    }

    pub(crate) fn failure(&self) -> Option<Error> {
        self.failure.get().cloned()
    }

    /// Fails if a statement did, even if `work` overlooked it.
    pub(crate) fn run<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T, E>,
    ) -> Result<T, E> {
        let value = work(self)?;
        Ok(self.attempt(|| Ok(value))?)
    }

    fn change<T>(&self, statement: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.attempt(|| match self.access {
            Access::Read => Err(Error::Failed("a read tried to write".into())),
            Access::Write => statement(),
        })
    }

    fn attempt<T>(&self, statement: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        match self.failure() {
            Some(failure) => Err(failure),
            None => statement().inspect_err(|error| _ = self.failure.set(error.clone())),
        }
    }
}
