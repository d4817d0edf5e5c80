//! One verification's entries, and the blobs that they have made public.

use std::{
    collections::BTreeSet,
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError},
};

use axum::{Extension, extract::State, http::header, response::IntoResponse};
use lru::LruCache;
use openverdict_api::{FoundVerifications, LogExcerpt, ProvenEntry, schema::Hex32};
use openverdict_protocol::{
    Hash, Id,
    log::{Excerpt, Included},
    rules::Verification,
};
use serde::Deserialize;
use tokio::sync::OnceCell;
use utoipa::IntoParams;

use crate::{
    ApiError, App,
    extract::{Json, Path, Query},
};

const KEPT_RECORDS: NonZeroUsize = NonZeroUsize::new(128).unwrap();
const MAX_FOUND: u32 = 200;

/// Independent seats ask several times a second, so proofs and blobs are gathered once for a state.
pub(super) struct Records(Mutex<LruCache<Id, Arc<Record>>>);

struct Record {
    verification: Verification,
    excerpt: OnceCell<Excerpt>,
    public_blobs: OnceCell<BTreeSet<Hash>>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// The start of an attempt's id.
    #[param(pattern = "^0x[0-9a-f]{0,64}$")]
    prefix: String,
    #[param(minimum = 1, maximum = 200)]
    limit: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Since {
    /// Leaves out the entries with a lower index.
    #[serde(default)]
    #[param(required = false)]
    from: u64,
}

/// The verifications with an attempt whose id starts so, newest first.
#[utoipa::path(get, path = "/api/ledger/verifications", tag = "ledger", operation_id = "findVerifications",
    params(Search),
    responses((status = 200, description = "Their ids", body = FoundVerifications)))]
pub(super) async fn find(
    State(app): State<App>,
    Query(Search { prefix, limit }): Query<Search>,
) -> Result<Json<FoundVerifications>, ApiError> {
    let is_digit = |digit: u8| matches!(digit, b'0'..=b'9' | b'a'..=b'f');
    let limit = limit.unwrap_or(MAX_FOUND);
    if !prefix.strip_prefix("0x").is_some_and(|it| it.len() <= 64 && it.bytes().all(is_digit)) {
        return Err(ApiError::invalid("prefix", "give 0x and up to 64 lower-case hex digits"));
    } else if !(1..=MAX_FOUND).contains(&limit) {
        return Err(ApiError::invalid("limit", format!("give 1 to {MAX_FOUND}")));
    }
    Ok(Json(FoundVerifications { ids: app.service.ledger().find(&prefix, limit).await? }))
}

/// A verification's entries with their proofs, from which a client replays its state.
#[utoipa::path(get, path = "/api/ledger/verifications/{id}", tag = "ledger", operation_id = "ledgerExcerpt",
    params(("id" = Hex32, Path, description = "A verification's id"), Since),
    responses(
        (status = 200, description = "The entries, oldest first", body = LogExcerpt),
        (status = 404, description = "`claim_not_found`"),
    ))]
pub(super) async fn excerpt(
    State(app): State<App>,
    Extension(records): Extension<Arc<Records>>,
    Path(id): Path<Id>,
    Query(Since { from }): Query<Since>,
) -> Result<Json<LogExcerpt>, ApiError> {
    let record = records.latest(&app, id).await?;
    let excerpt = record.excerpt.get_or_try_init(|| app.service.ledger().excerpt(id)).await?;
    let proven = |included: &Included| ProvenEntry {
        index: included.index,
        entry: String::from_utf8_lossy(&included.entry).into_owned(),
        proof: included.proof.iter().copied().map(Hash).collect(),
    };
    let entries = excerpt.entries.iter().filter(|it| it.index >= from).map(proven).collect();
    let clock_offset_ms = app.service.ledger().clock_offset_ms(id).await?;
    Ok(Json(LogExcerpt { checkpoint: excerpt.checkpoint.clone(), entries, clock_offset_ms }))
}

/// A blob that the verification has made public.
///
/// A juror's pages are public from its reveal. Until then the answer is that of a hash which the
/// server has never seen.
#[utoipa::path(get, path = "/api/ledger/verifications/{id}/blobs/{hash}", tag = "ledger", operation_id = "ledgerBlob",
    params(
        ("id" = Hex32, Path, description = "A verification's id"),
        ("hash" = Hex32, Path, description = "The blob's BLAKE2b-256 hash"),
    ),
    responses(
        (status = 200, description = "Its bytes, whatever they hold", content_type = "application/octet-stream"),
        (status = 404, description = "`claim_not_found`, `blob_not_found`"),
    ))]
pub(super) async fn blob(
    State(app): State<App>,
    Extension(records): Extension<Arc<Records>>,
    Path((id, hash)): Path<(Id, Hash)>,
) -> Result<impl IntoResponse, ApiError> {
    let record = records.latest(&app, id).await?;
    let gather = || app.service.public_blobs(&record.verification);
    if !record.public_blobs.get_or_try_init(gather).await?.contains(&hash) {
        return Err(ApiError::not_found("blob", "hash"));
    }
    let bytes = app.service.blob(hash).await?.ok_or_else(|| ApiError::not_found("blob", "hash"))?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
    ];
    Ok((headers, bytes))
}

impl Default for Records {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(KEPT_RECORDS)))
    }
}

impl Records {
    async fn latest(&self, app: &App, id: Id) -> Result<Arc<Record>, ApiError> {
        let verification = app.service.ledger().verification(id).await?;
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(record) = kept.get(&id).filter(|it| it.verification == verification) {
            return Ok(record.clone());
        }
        let (excerpt, public_blobs) = Default::default();
        let record = Arc::new(Record { verification, excerpt, public_blobs });
        kept.put(id, record.clone());
        Ok(record)
    }
}
