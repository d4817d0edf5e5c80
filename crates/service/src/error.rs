//! Why the service did not do as it was asked.

use std::{fmt::Display, time::Duration};

use openverdict_engine::{self as engine, Weather};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Denied(#[from] Denied),
    /// `field` is named as in the API.
    #[error("{field}: {problem}")]
    Invalid { field: &'static str, problem: String },
    /// A store failed, or the rules refused the claim's terms.
    #[error(transparent)]
    Engine(#[from] engine::Error),
}

/// A sound request that is not taken. Nothing of it is kept.
#[derive(Debug, thiserror::Error)]
pub enum Denied {
    #[error("the queue is full")]
    QueueFull,
    #[error("today's model tokens are spent")]
    TokenCap { retry_after: Duration },
    #[error("today's subsidy is spent")]
    SubsidyCap { retry_after: Duration },
    #[error("no jury can sit now: {}", .0.outage().unwrap_or_default())]
    Weather(Box<Weather>),
    #[error("this idempotency key was used with another request")]
    KeyReused,
}

impl Denied {
    /// Nothing if waiting will not help.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::QueueFull => Some(Duration::from_secs(30)),
            Self::TokenCap { retry_after } | Self::SubsidyCap { retry_after } => Some(*retry_after),
            Self::Weather(_) => Some(Duration::from_secs(120)),
            Self::KeyReused => None,
        }
    }
}

impl Error {
    pub(crate) fn invalid(field: &'static str, problem: impl Display) -> Self {
        Self::Invalid { field, problem: problem.to_string() }
    }

    /// A parser's message may quote a journal or a sealed run, so it stays out of the log.
    pub(crate) fn for_log(&self) -> String {
        match self {
            Self::Engine(engine::Error::Inconsistent(_)) => {
                "the claim's records do not fit together".into()
            }
            other => other.to_string(),
        }
    }
}

macro_rules! through_engine {
    ($($kind:ty),+) => {$(
        impl From<$kind> for Error {
            fn from(error: $kind) -> Self {
                Self::Engine(error.into())
            }
        }
    )+};
}

through_engine!(
    openverdict_archive::Error,
    openverdict_database::Error,
    openverdict_ledger::Error,
    openverdict_protocol::canonical::ReadError,
    openverdict_record::Error,
    serde_json::Error
);
