//! What can go wrong between here and a server. The texts quote the server: escape them.

use std::{fmt::Display, time::Duration};

use openverdict_protocol::{PublicKey, rules::Refusal, text};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("a server's address starts with https:// or http://, and has no user name or query")]
    Address,
    #[error("the server cannot be reached: {0}")]
    Unreachable(String),
    #[error("the server answered {status}: {message}{}", advice(*.retry_after))]
    Refused { status: u16, code: String, message: String, retry_after: Option<Duration> },
    #[error("the server's answer is not to be believed: {0}")]
    Malformed(String),
    #[error("the server's ledger is {0}, which is not one that you trust")]
    Untrusted(PublicKey),
}

impl Error {
    pub(crate) fn malformed(cause: &dyn Display) -> Self {
        Self::Malformed(text::head(&cause.to_string(), 300).into())
    }

    /// The `error` of the server's answer.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Refused { code, .. } => Some(code),
            _ => None,
        }
    }

    /// Whether the server, or the way to it, is out of order and may be back in a moment.
    pub fn is_passing(&self) -> bool {
        matches!(self.code(), Some("unavailable" | "busy"))
            || matches!(
                self,
                Self::Unreachable(_)
                    | Self::Refused { status: 500 | 502..=504, retry_after: None, .. }
            )
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(openverdict_net::root_cause(&error))
    }
}

impl From<Error> for openverdict_ledger::Error {
    fn from(error: Error) -> Self {
        let named = |code| match code {
            "claim_not_found" => Some(Refusal::UnknownClaim),
            code => Refusal::ALL.iter().find(|refusal| refusal.name() == code).cloned(),
        };
        match (error.code().and_then(named), error) {
            (Some(refusal), _) => Self::Refused(refusal),
            (_, error @ Error::Malformed(_)) => Self::Damaged(error.to_string()),
            (_, error) => Self::Unavailable(error.to_string()),
        }
    }
}

fn advice(retry_after: Option<Duration>) -> String {
    retry_after.map(|wait| format!("; try again in {} s", wait.as_secs())).unwrap_or_default()
}
