//! Which ledger this is, and the embedded one's whole log.

use axum::{extract::State, http::StatusCode};
use openverdict_api::{LatestCheckpoint, LedgerIdentity, LogPage};
use openverdict_ledger::EmbeddedLedger;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    ApiError, App,
    extract::{Json, Query},
};

const MAX_ENTRIES: u32 = 500;
/// A page ends early once it holds this much.
const PAGE_BYTES: usize = 4 << 20;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Range {
    /// The index of the first entry.
    #[serde(default)]
    #[param(required = false)]
    from: u64,
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u32>,
}

/// Which ledger the server has.
#[utoipa::path(get, path = "/api/ledger", tag = "ledger", operation_id = "ledger",
    responses((status = 200, description = "Its identity", body = LedgerIdentity)))]
pub(super) async fn identity(State(app): State<App>) -> Json<LedgerIdentity> {
    let origin = app.service.ledger().origin();
    let (kind, package) = (origin.capabilities().kind.into(), origin.package());
    Json(LedgerIdentity { kind, ledger_key: origin.key(), package, now_ms: app.now_ms() })
}

/// The embedded ledger's latest signed checkpoint.
#[utoipa::path(get, path = "/api/ledger/checkpoint", tag = "ledger", operation_id = "ledgerCheckpoint",
    responses(
        (status = 200, description = "The checkpoint", body = LatestCheckpoint),
        (status = 404, description = "`log_not_found`: the ledger is Sui"),
    ))]
pub(super) async fn checkpoint(State(app): State<App>) -> Result<Json<LatestCheckpoint>, ApiError> {
    Ok(Json(LatestCheckpoint { checkpoint: embedded(&app)?.checkpoint()? }))
}

/// A page of the embedded ledger's log.
///
/// Read the checkpoint first, and then as many entries as it covers.
#[utoipa::path(get, path = "/api/ledger/entries", tag = "ledger", operation_id = "ledgerEntries",
    params(Range),
    responses(
        (status = 200, description = "The entries, oldest first", body = LogPage),
        (status = 404, description = "`log_not_found`: the ledger is Sui"),
    ))]
pub(super) async fn entries(
    State(app): State<App>,
    Query(Range { from, limit }): Query<Range>,
) -> Result<Json<LogPage>, ApiError> {
    let limit = limit.unwrap_or(MAX_ENTRIES);
    if !(1..=MAX_ENTRIES).contains(&limit) {
        return Err(ApiError::invalid("limit", format!("give 1 to {MAX_ENTRIES}")));
    }
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for entry in embedded(&app)?.entries(from.min(i64::MAX as u64), limit)? {
        bytes += entry.len();
        entries.push(String::from_utf8(entry).map_err(ApiError::internal)?);
        if bytes >= PAGE_BYTES {
            break;
        }
    }
    Ok(Json(LogPage { next: from + entries.len() as u64, entries }))
}

fn embedded(app: &App) -> Result<&EmbeddedLedger, ApiError> {
    app.service.ledger().log().ok_or_else(|| {
        let message = "this court is on Sui, which has no log or checkpoint of ours";
        ApiError::new(StatusCode::NOT_FOUND, "log_not_found", message)
    })
}
