//! What has happened to one account's coins.

use axum::extract::State;
use openverdict_api::schema::{Hex32, Mist, Moment, PayoutWord};
use openverdict_protocol::{Id, PublicKey, rules::PayoutReason};
use openverdict_service::{self as service, MovementKind};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    ApiError, App,
    extract::{Json, Path, Query},
};

const PAGE_ROWS: u32 = 25;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Earlier {
    /// An earlier page's `next`.
    before: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct History {
    /// Up to 25, newest first. They can be a moment behind the ledger.
    movements: Vec<Movement>,
    /// Null on the last page.
    next: Option<u64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Movement {
    /// AWARDED issues a payout, and WITHDRAWN moves it to the balance.
    #[schema(value_type = String, pattern = "^(MINTED|BUDGET_PAID|PROPOSED|CHALLENGED|APPEALED|BOND_LOST|AWARDED|WITHDRAWN|STAKED|SLASHED|RECLAIMED)$")]
    kind: MovementKind,
    at: Moment,
    amount_mist: Mist,
    #[schema(value_type = Option<Hex32>)]
    claim_id: Option<Id>,
    statement: Option<String>,
    /// Of an award.
    #[schema(value_type = Option<PayoutWord>)]
    reason: Option<PayoutReason>,
}

/// An account's bonds, stakes, payouts and losses.
///
/// On Sui it has only what happened on the claims that this server followed.
#[utoipa::path(get, path = "/api/ledger/accounts/{owner}/history", tag = "ledger", operation_id = "ledgerHistory",
    params(("owner" = Hex32, Path, description = "An Ed25519 public key, or the address of a Sui wallet"), Earlier),
    responses(
        (status = 200, description = "One page", body = History),
        (status = 429, description = "`rate_limited`"),
    ))]
pub(super) async fn history(
    State(app): State<App>,
    Path(owner): Path<PublicKey>,
    Query(Earlier { before }): Query<Earlier>,
) -> Result<Json<History>, ApiError> {
    let rows = app.service.history(owner, before, PAGE_ROWS)?;
    let next = rows.last().map(|(number, _)| *number).filter(|number| *number > 1);
    let mut movements = Vec::new();
    for (_, service::Movement { kind, at_ms, amount, verification_id: claim_id, reason, .. }) in
        rows
    {
        let row = claim_id.map(|id| app.service.claim(id)).transpose()?.flatten();
        let (at, statement) = (Moment(at_ms), row.map(|row| row.statement));
        movements.push(Movement {
            kind,
            at,
            amount_mist: Mist(amount),
            claim_id,
            statement,
            reason,
        });
    }
    Ok(Json(History { movements, next }))
}
