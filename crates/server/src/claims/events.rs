//! A claim's events, as a stream or all at once.

use std::time::Duration;

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::StreamExt;
use openverdict_api::{
    ClaimEvent,
    schema::{Flag, Hex32},
};
use openverdict_protocol::Id;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    ApiError, App,
    extract::{Json, Path, Query},
    frame::{Client, too_many_at_once},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Start {
    /// The first sequence to send.
    from: Option<u64>,
    /// Answers with the events so far, as JSON.
    #[param(inline)]
    snapshot: Option<Flag>,
}

#[derive(Serialize, ToSchema)]
struct Snapshot {
    #[schema(value_type = Vec<ClaimEvent>)]
    events: Vec<ClaimEvent>,
}

/// A claim's events. The stream ends after the claim's last, and when the server shuts down.
#[utoipa::path(get, path = "/api/claims/{id}/events", tag = "claims", operation_id = "claim_events",
    params(
        ("id" = Hex32, Path),
        Start,
        ("Last-Event-ID" = Option<u64>, Header, nullable = false, description = "The last sequence seen. It overrides `from`"),
    ),
    responses(
        (status = 200, description = "Unnamed events whose data is a `ClaimEvent` and whose id is its sequence, or a snapshot",
            content(("text/event-stream"), (Snapshot = "application/json"))),
        (status = 204, description = "The claim has ended and has no later event, so there is no need to reconnect"),
        (status = 404, description = "`claim_not_found`"),
    ))]
pub(super) async fn events(
    State(app): State<App>,
    client: Client,
    Path(id): Path<Id>,
    Query(Start { from, snapshot }): Query<Start>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let seen = headers.get("last-event-id").map(|value| {
        let sequence = value.to_str().ok().and_then(|text| text.parse::<u64>().ok());
        sequence.ok_or_else(|| ApiError::invalid("Last-Event-ID", "give an event's sequence"))
    });
    let seen = seen.transpose()?;
    let after = seen.unwrap_or(from.unwrap_or(0).saturating_sub(1));
    let id = verification_id(&app, id).await?;
    if Flag::is_on(snapshot) {
        return Ok(Json(Snapshot { events: app.service.events(id, after)? }).into_response());
    }
    // An `EventSource` would reconnect to an empty stream for ever.
    if after > 0 && app.service.has_ended(id)? && app.service.events(id, after)?.is_empty() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let turn = app.shares.streams.try_take(client).ok_or_else(too_many_at_once)?;
    let events = (app.service.follow(id, after))
        .take_until(app.stopping.clone().cancelled_owned())
        .map(move |event| {
            let _held = &turn;
            Event::default().id(event.sequence.to_string()).json_data(event)
        });
    let interval = Duration::from_secs(app.settings.heartbeat_seconds.get().into());
    let stream = Sse::new(events).keep_alive(KeepAlive::new().interval(interval).text("heartbeat"));
    // Otherwise nginx would hold events back.
    Ok(([("x-accel-buffering", "no")], stream).into_response())
}

/// The index and the queue know most ids, at less cost than the ledger.
async fn verification_id(app: &App, id: Id) -> Result<Id, ApiError> {
    if app.service.claim(id)?.is_some() || app.service.queued(id)?.is_some() {
        return Ok(id);
    }
    Ok(app.claim(id).await?.id)
}
