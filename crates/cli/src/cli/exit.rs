//! Exit statuses.

use std::process::ExitCode;

use openverdict_audit::Status;

use crate::summary::Summary;

/// In rising order of gravity, so that the worst of several is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Done,
    /// No certificate, or an INCOMPLETE audit.
    Unsettled,
    BadInput,
    Failed,
}

impl Exit {
    pub(crate) fn of(error: &anyhow::Error) -> Self {
        if crate::error::is_bad_input(error) { Self::BadInput } else { Self::Failed }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Verified => Self::Done,
            Status::Failed => Self::Failed,
            Status::Incomplete => Self::Unsettled,
        }
    }
}

impl From<&Summary> for Exit {
    fn from(summary: &Summary) -> Self {
        if summary.certificate.is_some() { Self::Done } else { Self::Unsettled }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::Failed => 1,
            Exit::BadInput => 2,
            Exit::Unsettled => 3,
        })
    }
}
