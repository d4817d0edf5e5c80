//! Relays GonkaRouter's public receipts, which a browser cannot fetch from another origin.

use axum::{extract::State, http::StatusCode};
use openverdict_models::gateway::{self, Error, GONKA_BASE_URL};
use serde_json::{Map, Value};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    ApiError, App,
    extract::{Json, Path},
    frame::Client,
};

/// The gateway limits this server as a whole, so one client must not use that up.
const PER_CLIENT_A_MINUTE: u32 = 60;
const GATEWAY_RETRY: std::time::Duration = std::time::Duration::from_secs(30);

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(gateway_receipt))
}

/// GonkaRouter's receipt for a request. It is this server's word that the gateway sent it.
#[utoipa::path(get, path = "/api/gateway-receipts/{id}", tag = "runs",
    params(("id" = String, Path, description = "A run's `x-request-id`", pattern = "^[A-Za-z0-9_-]{1,128}$")),
    responses(
        (status = 200, description = "The document", body = Object),
        (status = 404, description = "`receipt_not_found`, always if no model is on GonkaRouter"),
        (status = 429, description = "`rate_limited`, `gateway_rate_limited`"),
        (status = 502, description = "`gateway_error`, `gateway_unreachable`"),
    ),
)]
async fn gateway_receipt(
    State(app): State<App>,
    client: Client,
    Path(id): Path<String>,
) -> Result<Json<Map<String, Value>>, ApiError> {
    let absent = || ApiError::not_found("receipt", "id");
    let failed = |code, cause: &str| ApiError::new(StatusCode::BAD_GATEWAY, code, cause);
    if app.tools.receipts.is_none() && !app.is_on_gonka() {
        return Err(absent());
    } else if app.settings.rate_limit() > 0 {
        app.limit("receipt", client, PER_CLIENT_A_MINUTE)?;
    }
    let fetched = match &app.tools.receipts {
        Some(transport) => gateway::receipt_with_transport(GONKA_BASE_URL, &id, &**transport).await,
        None => gateway::receipt(GONKA_BASE_URL, &id).await,
    };
    let body = fetched.map_err(|error| match error {
        Error::RequestId => ApiError::invalid("id", error),
        Error::ReceiptStatus(429) => {
            ApiError::new(StatusCode::TOO_MANY_REQUESTS, "gateway_rate_limited", error)
                .retry_after(GATEWAY_RETRY)
        }
        Error::ReceiptStatus(_) => failed("gateway_error", &error.to_string()),
        _ => failed("gateway_unreachable", &error.to_string()),
    })?;
    let receipt = serde_json::from_str(&body.ok_or_else(absent)?);
    receipt.map(Json).map_err(|_| failed("gateway_error", "the gateway's answer is no JSON object"))
}
