//! From the chain's objects and events to the states of the rules.

mod books;
mod court;
mod history;

pub(crate) use books::Books;
pub(crate) use court::{ClaimObject, Court, Shared, package_of, type_in};
pub(crate) use history::History;

use std::sync::{Mutex, MutexGuard, PoisonError};

use openverdict_ledger::Error;

/// A cache is only ever given whole values, so a panic cannot leave it wrong.
fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(cause.to_string())
}
