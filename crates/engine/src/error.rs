//! What can stop the engine. A juror's failure is not here: that voids an attempt, on the record.

use std::path::PathBuf;

use openverdict_protocol::{
    canonical::ReadError,
    evidence::RootError,
    juror::FeedError,
    rules::{Refusal, draw::Infeasible},
    seal::OpenError,
    text::MissingText,
};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("no jury can be drawn from these models: {0}")]
    NoJury(#[from] Infeasible),
    #[error(
        "no juror here can read criteria; leave them out, or seat a language model such as \
         HuggingFaceTB/SmolLM3-3B"
    )]
    CriteriaUnread,
    #[error("a seat on this jury needs the model {0} as it was configured when the claim began")]
    ModelMissing(String),
    #[error("this claim began with the search provider {0}; configure that again to resume it")]
    SearchChanged(String),
    #[error("the system clock is behind the ledger's; set it right, then resume")]
    ClockBehind,
    #[error("this claim began on another ledger; configure that again to resume it")]
    OtherLedger,
    #[error("the {0}'s key is not this data folder's")]
    NotHeld(&'static str),
    #[error("another process has taken this claim over")]
    LeaseLost,
    #[error("cannot use {}: {cause}", .path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("the key file {} {problem}", .path.display())]
    KeyFile { path: PathBuf, problem: &'static str },
    #[error("the data folder {} {problem}", .path.display())]
    Folder { path: PathBuf, problem: &'static str },
    #[error("the data folder's records do not fit together: {0}")]
    Inconsistent(String),
    #[error(transparent)]
    Sources(#[from] openverdict_sources::Error),
    #[error(transparent)]
    Ledger(#[from] openverdict_ledger::Error),
    #[error(transparent)]
    Archive(#[from] openverdict_archive::Error),
    #[error(transparent)]
    Database(#[from] openverdict_database::Error),
}

impl Error {
    pub(crate) fn refused(refusal: Refusal) -> Self {
        Self::Ledger(refusal.into())
    }

    /// Whether a blob is absent or is not what was cited, with the stores themselves in order.
    pub(crate) fn is_bad_record(&self) -> bool {
        use openverdict_archive::Error::{Damaged, Missing};

        matches!(self, Self::Inconsistent(_) | Self::Archive(Missing(_) | Damaged(_)))
    }

    /// Whether a network is at fault, so that the same step may work later.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Ledger(openverdict_ledger::Error::Unavailable(_)))
    }

    /// The fault in a record, without the claim that it is the data folder's.
    pub(crate) fn fault(&self) -> String {
        match self {
            Self::Inconsistent(fault) => fault.clone(),
            other => other.to_string(),
        }
    }

    /// Why the rules refused a command, if that is what went wrong.
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Ledger(openverdict_ledger::Error::Refused(refusal)) => Some(refusal),
            _ => None,
        }
    }
}

impl From<openverdict_record::Error> for Error {
    fn from(error: openverdict_record::Error) -> Self {
        match error {
            openverdict_record::Error::Invalid(fault) => Self::Inconsistent(fault),
            openverdict_record::Error::Archive(error) => error.into(),
            openverdict_record::Error::Ledger(error) => error.into(),
        }
    }
}

macro_rules! inconsistent {
    ($($kind:ty),+) => {$(
        impl From<$kind> for Error {
            fn from(error: $kind) -> Self {
                Self::Inconsistent(error.to_string())
            }
        }
    )+};
}

inconsistent!(ReadError, RootError, FeedError, OpenError, MissingText, serde_json::Error);
