//! What can go wrong, and whether it is worth another try.

use rusqlite::ErrorCode;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The connection was lost, or the database is starting or busy.
    #[error("the database is not available: {0}")]
    Unavailable(String),
    #[error("the database cannot be written to: {0}")]
    Unwritable(String),
    #[error("the database failed: {0}")]
    Failed(String),
    #[error("the database cannot be opened: {0}")]
    Open(String),
    #[error("the database's {0} was written by a newer OpenVerdict; upgrade to open it")]
    Newer(&'static str),
}

impl Error {
    /// Whether the same call may succeed later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Unwritable(_))
    }

    pub(crate) fn sqlite(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                Self::Unavailable(error.to_string())
            }
            Some(ErrorCode::DiskFull) => Self::Unwritable(DISK_FULL.into()),
            Some(ErrorCode::SystemIoFailure | ErrorCode::ReadOnly) => {
                Self::Unwritable(error.to_string())
            }
            _ => Self::Failed(error.to_string()),
        }
    }

    pub(crate) fn postgres(error: sqlx::Error) -> Self {
        match &error {
            sqlx::Error::Database(refusal) => {
                let (code, message) = (refusal.code().unwrap_or_default(), refusal.message());
                if UNWRITABLE_STATES.contains(&&*code) {
                    Self::Unwritable(message.into())
                } else if PASSING_STATES.iter().any(|state| code.starts_with(state)) {
                    Self::Unavailable(message.into())
                } else {
                    Self::Failed(message.into())
                }
            }
            sqlx::Error::Io(cause) => Self::Unavailable(cause.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

pub(crate) const DISK_FULL: &str = "its disk is full";

/// SQLSTATE codes: a standby, a full disk and a failing one.
const UNWRITABLE_STATES: [&str; 3] = ["25006", "53100", "58030"];

/// Beginnings of SQLSTATE codes: a lost connection, an idle transaction that was ended, a deadlock,
/// a lack of resources, a lock that was not had in time, and a shutdown or start.
const PASSING_STATES: [&str; 6] = ["08", "25P03", "40", "53", "55P03", "57"];
