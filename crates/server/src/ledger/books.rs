//! Which ledger this is, its registry and its bank in the rules' own shapes, and the embedded one's log.
//! Amounts are whole numbers of MIST.

use axum::{extract::State, http::StatusCode};
use openverdict_api::{
    AdmissionRequest, Holdings, LatestCheckpoint, LedgerIdentity, LogPage, RegistryState,
    SeatBooks, schema::Hex32,
};
use openverdict_audit::Attestation;
use openverdict_ledger::{EmbeddedLedger, Error::Damaged};
use openverdict_protocol::{Hash, PublicKey, canonical::Record, juror::Manifest};
use openverdict_service::Error::Engine;
use serde::Deserialize;
use utoipa::IntoParams;

use super::policy::refused;
use crate::{
    ApiError, App,
    extract::{Json, Path, Query},
    guard::Operator,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct At {
    /// The registry as it was at this head of its chain, which an entry cites.
    #[param(value_type = Option<Hex32>)]
    head: Option<Hash>,
}

/// The roster and the admin's settings.
#[utoipa::path(get, path = "/api/ledger/registry", tag = "ledger", operation_id = "ledgerRegistry",
    params(At),
    responses(
        (status = 200, description = "The registry", body = RegistryState),
        (status = 404, description = "`registry_not_found`: it never had that head"),
    ))]
pub(super) async fn registry(
    State(app): State<App>,
    Query(At { head }): Query<At>,
) -> Result<Json<RegistryState>, ApiError> {
    let ledger = app.service.ledger();
    let registry = match head {
        None => ledger.registry().await?,
        Some(head) => match ledger.registry_at(head).await {
            // A ledger expects to be asked only for heads that its own entries cite.
            Err(Damaged(_)) => return Err(ApiError::not_found("registry", "head")),
            read => Some(read?),
        },
    };
    Ok(Json(RegistryState { registry }))
}

/// The bond, duties and track record of every seat that was ever registered.
#[utoipa::path(get, path = "/api/ledger/seats", tag = "ledger", operation_id = "ledgerSeats",
    responses((status = 200, description = "The seats", body = SeatBooks)))]
pub(super) async fn seats(State(app): State<App>) -> Result<Json<SeatBooks>, ApiError> {
    Ok(Json(SeatBooks { seats: app.service.ledger().seats().await? }))
}

/// What a key holds.
#[utoipa::path(get, path = "/api/ledger/accounts/{owner}", tag = "ledger", operation_id = "ledgerAccount",
    params(("owner" = Hex32, Path, description = "An Ed25519 public key")),
    responses(
        (status = 200, description = "Its coins and tickets", body = Holdings),
        (status = 429, description = "`rate_limited`"),
    ))]
pub(super) async fn account(
    State(app): State<App>,
    Path(owner): Path<PublicKey>,
) -> Result<Json<Holdings>, ApiError> {
    let ledger = app.service.ledger();
    Ok(Json(Holdings {
        account: ledger.account(owner).await?,
        tickets: ledger.tickets(owner).await?,
    }))
}

/// Lets an independent seat be staked, or move to a new manifest.
#[utoipa::path(post, path = "/api/ledger/admissions", tag = "ledger", operation_id = "admitSeat",
    request_body = AdmissionRequest,
    security(("operator" = [])),
    responses(
        (status = 200, description = "The registry, with the admission", body = RegistryState),
        (status = 409, description = "The rules' refusal, such as `model_not_listed`"),
        Operator,
    ))]
pub(super) async fn admit(
    State(app): State<App>,
    _: Operator,
    Json(AdmissionRequest { manifest, staker }): Json<AdmissionRequest>,
) -> Result<Json<RegistryState>, ApiError> {
    if !Manifest::has_version(manifest.version.into()) {
        return Err(ApiError::invalid("manifest.version", "this server does not know it"));
    } else if manifest.independent.is_none() {
        return Err(ApiError::invalid("manifest", "it is not an independent seat's"));
    } else if !manifest.tool_policy.is_within_limits() {
        return Err(ApiError::invalid("manifest.toolPolicy", "it passes the protocol's limits"));
    }
    Attestation::at_admission(&manifest, app.now_ms()).map_err(|error| {
        ApiError::invalid("manifest.independent.attestation", error.to_string())
    })?;
    app.service.admit_seat(&manifest, staker).await.map_err(|error| match &error {
        Engine(cause) if let Some(refusal) = cause.refusal() => refused(refusal.clone()),
        _ => error.into(),
    })?;
    Ok(Json(RegistryState { registry: app.service.ledger().registry().await? }))
}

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
    Ok(Json(LogPage { next: from.saturating_add(entries.len() as u64), entries }))
}

pub(super) fn embedded(app: &App) -> Result<&EmbeddedLedger, ApiError> {
    app.service.ledger().log().ok_or_else(|| {
        let message = "this court is on Sui, which has no log or checkpoint of ours";
        ApiError::new(StatusCode::NOT_FOUND, "log_not_found", message)
    })
}
