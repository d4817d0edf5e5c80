//! Reads what a claim has made public, from a ledger and an archive.
//!
//! The engine, the event feed, the API and the pages all read a record here, so none of them shows
//! a run that its seat did not commit to. [`revealed_run`] and [`load`] fail on a bad record, and a
//! [`Reader`] passes over it. [`export`] gathers the whole record into a case file.
//!
//! It checks hashes and forms, and replays nothing: that is the job of `openverdict-audit`.

mod export;
mod reader;

pub use export::{Export, PublicBlobs, export, export_at_once, public_blobs};
use openverdict_protocol::{canonical::ReadError, seal::OpenError};
pub use reader::{Reader, load, revealed_run, unseal, unseal_output};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A blob is there, and is not what was cited.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Archive(#[from] openverdict_archive::Error),
    #[error(transparent)]
    Ledger(#[from] openverdict_ledger::Error),
}

impl Error {
    /// Whether a blob is absent or is not what was cited, with the stores themselves in order.
    pub fn is_bad_record(&self) -> bool {
        use openverdict_archive::Error::{Damaged, Missing};
        matches!(self, Self::Invalid(_) | Self::Archive(Missing(_) | Damaged(_)))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<OpenError> for Error {
    fn from(error: OpenError) -> Self {
        Self::Invalid(error.to_string())
    }
}
