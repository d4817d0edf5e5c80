//! What a supervisor, a load balancer and Prometheus ask.

use std::{error::Error, fmt::Display, time::Duration};

use axum::{extract::State, http::header, response::IntoResponse};
use openverdict_database::Error::Unwritable;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{ApiError, App, extract::Json};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// A store that takes longer counts as out of reach.
const CHECK_LIMIT: Duration = Duration::from_secs(2);

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz)).routes(routes!(metrics))
}

#[derive(Serialize, ToSchema)]
struct Healthy {
    /// Always `ok`.
    status: &'static str,
}

/// The process is alive. It asks no store, so an outage of one restarts nothing.
#[utoipa::path(get, path = "/healthz", tag = "server", responses((status = 200, description = "It is so", body = Healthy)))]
async fn healthz() -> Json<Healthy> {
    Json(Healthy { status: "ok" })
}

/// The database takes writes, the ledger answers, the clock has not leapt, and the process is not
/// shutting down.
#[utoipa::path(get, path = "/readyz", tag = "server", responses(
    (status = 200, description = "It is so", body = Healthy),
    (status = 503, description = "`not_ready`"),
))]
async fn readyz(State(app): State<App>) -> Result<Json<Healthy>, ApiError> {
    let not_ready = |why: &str| {
        let status = axum::http::StatusCode::SERVICE_UNAVAILABLE;
        ApiError::new(status, "not_ready", why).retry_after(CHECK_LIMIT)
    };
    if app.tools.draining.is_cancelled() || app.stopping.is_cancelled() {
        return Err(not_ready("this process is shutting down"));
    }
    if let Some(leap_ms) = app.service.clock_leap_ms() {
        let seconds = leap_ms / 1_000;
        return Err(not_ready(&format!(
            "the system's clock has leapt by {seconds} s; set it right, or restart if it is right"
        )));
    }
    // Database calls block, so only a thread of their own can be left behind.
    let database = app.service.database().clone();
    let check = async {
        match tokio::task::spawn_blocking(move || database.check_writes()).await? {
            Err(fault @ Unwritable(_)) => Ok::<_, Box<dyn Error + Send + Sync>>(Some(fault)),
            checked => Ok(checked.map(|()| None)?),
        }
    };
    let checked = in_time("database", check)
        .await
        .ok_or_else(|| not_ready("the database is out of reach"))?;
    if let Some(fault) = checked {
        return Err(not_ready(&fault.to_string()));
    }
    let registry = in_time("ledger", app.service.ledger().registry()).await;
    registry.ok_or_else(|| not_ready("the ledger is out of reach"))?;
    Ok(Json(Healthy { status: "ok" }))
}

/// This process's metrics, for Prometheus.
#[utoipa::path(get, path = "/metrics", tag = "server", responses(
    (status = 200, description = "The metrics", body = String, content_type = "application/openmetrics-text"),
))]
async fn metrics(State(app): State<App>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, OPEN_METRICS)], app.service.metrics.encode())
}

/// The answer of `store`, unless it fails or is slow. The cause goes to the log alone.
pub(super) async fn in_time<T, E: Display>(
    store: &str,
    answer: impl Future<Output = Result<T, E>>,
) -> Option<T> {
    let cause = match tokio::time::timeout(CHECK_LIMIT, answer).await {
        Ok(Ok(answer)) => return Some(answer),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => format!("no answer in {CHECK_LIMIT:?}"),
    };
    tracing::warn!(store, cause, "a store is out of reach");
    None
}
