//! Finds the claim, the attempt or the run that a request names, and a submission that is still queued.

use axum::{extract::State, http::StatusCode};
use openverdict_api::{QueueEntry, SubmissionStatus, schema::Hex32};
use openverdict_protocol::{
    Id,
    claim::ClaimState,
    rules::{Attempt, SeatRun, Verification},
    time::iso,
};
use openverdict_service::Queued;

use crate::{
    ApiError, App,
    extract::{Json, Path},
};

impl App {
    /// The claim that has this id, or an attempt with it, or 404.
    pub(crate) async fn claim(&self, id: Id) -> Result<Verification, ApiError> {
        if let Some(verification) = self.service.find_claim(id).await? {
            return Ok(verification);
        }
        let state = queued_state(&self.queued(id)?);
        let message = format!("the claim is not on the ledger; its submission is {state}");
        Err(ApiError::new(StatusCode::NOT_FOUND, "claim_not_found", message).of_field("id"))
    }

    pub(crate) fn queued(&self, id: Id) -> Result<Queued, ApiError> {
        self.service.queued(id)?.ok_or_else(|| ApiError::not_found("claim", "id"))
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

/// Where a submission stands in the queue.
#[utoipa::path(get, path = "/api/fact-checks/queue/{id}", tag = "claims", operation_id = "queue_entry",
    params(("id" = Hex32, Path)),
    responses(
        (status = 200, description = "Its status", body = QueueEntry),
        (status = 404, description = "`claim_not_found`"),
    ))]
pub(super) async fn place(
    State(app): State<App>,
    Path(id): Path<Id>,
) -> Result<Json<QueueEntry>, ApiError> {
    let Queued { item, status, place, held_back, .. } = app.queued(id)?;
    let (claim_id, created_at) =
        ((status == SubmissionStatus::Launched).then_some(id), iso(item.queued_at_ms));
    Ok(Json(QueueEntry { queue_id: id, status, claim_id, created_at, place, held_back }))
}

pub(crate) fn is_dropped(queued: &Queued) -> bool {
    matches!(queued.status, SubmissionStatus::Expired | SubmissionStatus::Cancelled)
}

/// For a claim that the ledger did not have a moment ago.
pub(super) fn queued_state(queued: &Queued) -> ClaimState {
    match queued.status {
        SubmissionStatus::Queued | SubmissionStatus::Launched => ClaimState::Queued,
        SubmissionStatus::Expired => ClaimState::Expired,
        SubmissionStatus::Cancelled => ClaimState::Cancelled,
    }
}
