//! The library's error, which tells the caller's mistakes from ours.

use std::fmt;

/// Why a [`Court`](crate::Court) could not do as it was asked. Its text names the cause.
#[derive(Debug)]
pub struct Error(pub(crate) anyhow::Error);

impl Error {
    /// Whether the claim, the options or the configuration are at fault, so that trying again
    /// unchanged will not help.
    pub fn is_bad_input(&self) -> bool {
        is_bad_input(&self.0)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

/// A command that the rules refuse is the caller's mistake, and changed nothing.
pub(crate) fn is_bad_input(error: &anyhow::Error) -> bool {
    use openverdict_client::Error::{Address, Refused};

    error.is::<BadInput>()
        || error.downcast_ref().is_some_and(Error::is_bad_input)
        || error.downcast_ref().and_then(openverdict_engine::Error::refusal).is_some()
        || matches!(
            error.downcast_ref(),
            Some(Address | Refused { status: 400 | 404 | 409 | 413 | 422, .. })
        )
}

#[derive(Debug)]
pub(crate) struct BadInput(pub(crate) String);

impl fmt::Display for BadInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadInput {}

macro_rules! bad_input {
    ($($message:tt)+) => {
        anyhow::Error::new($crate::error::BadInput(format!($($message)+)))
    };
}
