//! A submission between its acceptance and the ledger.

use axum::extract::State;
use openverdict_api::{QueueEntry, SubmissionStatus, schema::Hex32};
use openverdict_protocol::{Id, claim::ClaimState, time::iso};
use openverdict_service::Queued;

use crate::{
    ApiError, App,
    extract::{Json, Path},
};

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
    let Queued { ticket, status, place, held_back, .. } = app.queued(id)?;
    let (claim_id, created_at) =
        ((status == SubmissionStatus::Launched).then_some(id), iso(ticket.queued_at_ms));
    Ok(Json(QueueEntry { queue_id: id, status, claim_id, created_at, place, held_back }))
}

impl App {
    pub(crate) fn queued(&self, id: Id) -> Result<Queued, ApiError> {
        self.service.queued(id)?.ok_or_else(|| ApiError::not_found("claim", "id"))
    }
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
