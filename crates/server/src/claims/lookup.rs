//! Finds the claim, the attempt or the run that a request names.

use axum::http::StatusCode;
use openverdict_protocol::{
    Id,
    rules::{Attempt, SeatRun, Verification},
};

use super::queue;
use crate::{ApiError, App};

impl App {
    /// The claim that has this id, or an attempt with it, or 404.
    pub(crate) async fn claim(&self, id: Id) -> Result<Verification, ApiError> {
        if let Some(verification) = self.service.find_claim(id).await? {
            return Ok(verification);
        }
        let state = queue::queued_state(&self.queued(id)?);
        let message = format!("the claim is not on the ledger; its submission is {state}");
        Err(ApiError::new(StatusCode::NOT_FOUND, "claim_not_found", message).of_field("id"))
    }
}

/// The seat that has this run, in any attempt, or 404.
pub(crate) fn run_of(verification: &Verification, id: Id) -> Result<SeatRun<'_>, ApiError> {
    verification
        .runs()
        .find(|run| run.run_id == id)
        .ok_or_else(|| ApiError::not_found("run", "run"))
}

/// The attempt with this number, or else the latest.
pub(crate) fn attempt_of(
    verification: &Verification,
    number: Option<u8>,
) -> Result<&Attempt, ApiError> {
    let Some(number) = number else { return Ok(verification.attempt()) };
    let found = verification.attempts.iter().find(|attempt| attempt.number == number);
    found.ok_or_else(|| ApiError::not_found("attempt", "attempt"))
}
