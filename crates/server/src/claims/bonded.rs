//! A stranger's own statement, on the optimistic path.
//!
//! The operator opens it through the queue, as it does a fact-check, so the same caps hold. The
//! stranger then proposes like anyone else, and until then has paid nothing.

use axum::{extract::State, http::HeaderMap};
use openverdict_api::{
    Accepted, FactCheck,
    schema::{Mist, Moment, WebAddress},
};
use openverdict_protocol::rules::{MIN_BOND, Optimistic, in_sui};
use openverdict_service::Request;
use serde::Deserialize;
use utoipa::ToSchema;

use super::submit::{DEFAULT_WINDOW_MS, Idempotency, accept, request};
use crate::{
    ApiError, App,
    extract::Json,
    guard::PublicWrite,
    ledger::{FAUCET_PER_CALL, GAS_ESTIMATE},
};

/// With the largest bond. A stranger who could choose a short window, or a bond that nobody can
/// match, could have any statement certified.
pub(crate) const PUBLIC_TERMS: Optimistic = Optimistic {
    bond: FAUCET_PER_CALL,
    proposal_window_ms: 600_000,
    challenge_window_ms: DEFAULT_WINDOW_MS,
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct BondedStatement {
    #[schema(min_length = 5, max_length = 1000)]
    statement: String,
    #[schema(max_length = 2000)]
    resolution_criteria: Option<String>,
    /// Named outcomes, in place of YES and NO. Numeric ranges may not overlap.
    #[schema(max_items = 16)]
    options: Option<Vec<String>>,
    /// The only page that jurors may cite.
    #[schema(value_type = Option<WebAddress>)]
    source: Option<String>,
    /// The last instant that the question is about. By default it is read from the question's words.
    deadline: Option<Moment>,
    /// In MIST, from 1000000 to 10000000000. A SUI is 1000000000 MIST.
    bond: Mist,
}

/// Opens a claim that waits ten minutes for a proposal, and then a day for a challenge. A verdict
/// can be appealed for the server's `appeal_window_seconds`.
///
/// Once it is on the ledger, propose through `/api/ledger/prepare`.
#[utoipa::path(post, path = "/api/optimistic-claims", tag = "claims", operation_id = "open_optimistic_claim",
    params(Idempotency), request_body = BondedStatement,
    responses(
        (status = 200, description = "Accepted", body = Accepted),
        PublicWrite,
        (status = 422, description = "`idempotency_key_reused`"),
        (status = 503, description = "`queue_full`, `token_cap_reached`, `subsidy_cap_reached`"),
    ))]
pub(super) async fn open(
    State(app): State<App>,
    caller: PublicWrite,
    headers: HeaderMap,
    Json(bonded): Json<BondedStatement>,
) -> Result<Json<Accepted>, ApiError> {
    let BondedStatement {
        statement: claim,
        resolution_criteria,
        options,
        source,
        deadline,
        bond: Mist(bond),
    } = bonded;
    let asked =
        FactCheck { claim, resolution_criteria, options, source, deadline, ..FactCheck::default() };
    let mut request = request(asked, &app, &headers, "statement")?;
    request.options.appeal_window_ms = app.settings.appeal_window_ms();
    if !(MIN_BOND..=PUBLIC_TERMS.bond).contains(&bond) {
        let (least, most) = (in_sui(MIN_BOND), in_sui(PUBLIC_TERMS.bond));
        return Err(ApiError::invalid(
            "bond",
            format!("give {MIN_BOND} to {} MIST, which is {least} to {most}", PUBLIC_TERMS.bond),
        ));
    }
    // With no proposal it uses no tokens, so no other cap would bound the gas that opens and ends it.
    if app.service.ledger().capabilities().charges_gas && !caller.is_operator {
        app.service.spend_subsidy(2 * GAS_ESTIMATE)?;
    }
    let optimistic = Some(Optimistic { bond, ..PUBLIC_TERMS });
    accept(&app, Request { optimistic, is_public: !caller.is_operator, ..request }).await
}
