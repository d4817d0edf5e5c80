//! The list of claims. It is read from the index alone, so a page costs no replay.

use axum::extract::State;
use openverdict_api::{ClaimPage, ClaimSummary, ResultSummary, schema::Hex32};
use openverdict_protocol::{Hash, claim::ClaimState, rules::Stage};
use openverdict_service as service;
use openverdict_service::Row;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    ApiError, App,
    extract::{Json, Query},
};

/// Every filter that is given must match.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Filter {
    /// A claim's `state`, by number or name, or its `status`.
    #[param(
        pattern = "^([0-9]|1[0-5]|TOO_EARLY|PROVISIONAL|ANSWERED|CREATED|PROPOSED|CHALLENGED|REVIEW_REQUESTED|(COMMIT|REVEAL)_[12]|DISCUSSION|FINALIZED_(UNCHALLENGED|REVIEWED)|UNRESOLVED|CANCELLED|VOIDED|QUEUED|OPEN|YES|NO|GAVE_UP)$"
    )]
    state: Option<String>,
    /// Words of the statement, in any order. Case, accents and English endings do not matter.
    #[param(max_length = 1000)]
    q: Option<String>,
    /// Finds every asking of one question.
    #[param(value_type = Option<Hex32>)]
    content_hash: Option<Hash>,
    /// An earlier page's `next`.
    before: Option<u64>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
}

/// Lists and searches claims.
#[utoipa::path(get, path = "/api/claims", tag = "claims", operation_id = "list_claims",
    params(Filter),
    responses((status = 200, description = "One page", body = ClaimPage)))]
pub(super) async fn list(
    State(app): State<App>,
    Query(filter): Query<Filter>,
) -> Result<Json<ClaimPage>, ApiError> {
    let Filter { state, q: text, content_hash, before, limit } = filter;

    let mut query = service::Query { text, content_hash, before, ..service::Query::default() };
    query.limit = limit.unwrap_or(query.limit);
    if let Some(word) = state {
        let is_named = |stage: &Stage| stage.as_str() == word || stage.code().to_string() == word;
        let is_listed = |state: &_| *state != ClaimState::Expired;
        query.state = ClaimState::ALL
            .iter()
            .copied()
            .find(|state| is_listed(state) && state.as_str() == word);
        query.stage = Stage::ALL.iter().copied().find(is_named).filter(|_| query.state.is_none());
        if query.state.is_none() && query.stage.is_none() {
            return Err(ApiError::invalid("state", "give 0 to 15, or a word such as OPEN or YES"));
        }
    }
    let page = app.service.claims(query)?;
    Ok(Json(ClaimPage { claims: page.rows.into_iter().map(summary).collect(), next: page.next }))
}

fn summary(row: Row) -> ClaimSummary {
    let (claim_id, status, truth_score_bps) = (row.verification_id, row.state, row.truth_score_bps);
    ClaimSummary {
        claim_id,
        mode: 1 + u8::from(row.is_optimistic),
        state: row.stage.code(),
        status,
        statement: row.statement,
        content_hash: row.content_hash,
        attempt: row.attempt,
        fails_audit: row.fails_audit,
        not_before_ms: row.not_before_ms,
        opened_at_ms: row.opened_at_ms,
        updated_at_ms: row.updated_at_ms,
        result: status.result().map(|result| ResultSummary {
            claim_id,
            result,
            option: row.option,
            truth_score_bps,
        }),
    }
}
