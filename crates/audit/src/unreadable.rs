//! The one error of an audit.

use openverdict_protocol::canonical::ReadError;

/// Why a file cannot be audited at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unreadable {
    /// It is not a sound ZIP archive, for the technical reason that this holds.
    #[error(
        "it is another kind of file, or was changed, damaged or cut short after it was written"
    )]
    Zip(String),
    /// It is too large, or has too many entries.
    #[error("it passes a limit: {0}")]
    Limit(&'static str),
    /// Two entries have this name.
    #[error("it has two entries named {0:?}")]
    DuplicateName(String),
    /// It has no `case.json`.
    #[error(
        "it has no case.json at its top; if it was zipped again, use the original .ovcase file"
    )]
    NoIndex,
    /// Its `case.json` is malformed, or of a later version.
    #[error("its case.json cannot be read: {0}")]
    Index(
        #[doc(hidden)]
        #[from]
        ReadError,
    ),
    /// Its kind of ledger is newer than this crate.
    #[error("it is from a kind of ledger that this build does not know; upgrade OpenVerdict")]
    UnknownLedger,
}
