//! A submission between its acceptance and the ledger.

use axum::extract::State;
use openverdict_protocol::{Id, claim::ClaimState, time::iso};
use openverdict_service::{Queued, Status};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    ApiError, App,
    extract::{Json, Path},
    schema::Hex32,
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct QueueEntry {
    #[schema(value_type = Hex32)]
    queue_id: Id,
    #[schema(value_type = String, pattern = "^(QUEUED|LAUNCHED|EXPIRED|CANCELLED)$")]
    status: Status,
    /// The same id, once the claim is on the ledger.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    claim_id: Option<Id>,
    #[schema(format = DateTime)]
    created_at: String,
    /// From 1, while it is queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<u64>,
    /// What it waits for, or why it was dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    held_back: Option<String>,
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
    let Queued { ticket, status, place, held_back, .. } = app.queued(id)?;
    let (claim_id, created_at) =
        ((status == Status::Launched).then_some(id), iso(ticket.queued_at_ms));
    Ok(Json(QueueEntry { queue_id: id, status, claim_id, created_at, place, held_back }))
}

impl App {
    pub(crate) fn queued(&self, id: Id) -> Result<Queued, ApiError> {
        self.service.queued(id)?.ok_or_else(|| ApiError::not_found("claim", "id"))
    }
}

pub(crate) fn is_dropped(queued: &Queued) -> bool {
    matches!(queued.status, Status::Expired | Status::Cancelled)
}

/// For a claim that the ledger did not have a moment ago.
pub(super) fn queued_state(queued: &Queued) -> ClaimState {
    match queued.status {
        Status::Queued | Status::Launched => ClaimState::Queued,
        Status::Expired => ClaimState::Expired,
        Status::Cancelled => ClaimState::Cancelled,
    }
}
