//! On Sui, what a page needs to work with a wallet or a Google sign-in.

use axum::extract::State;
use openverdict_api::schema::{Hex32, Mist};
use openverdict_protocol::Id;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::sponsor::{GasOffer, WalletAnswer, sponsor};
use crate::{
    ApiError, App,
    extract::{Json, Path},
    guard::PublicWrite,
    settings::Google,
};

pub(super) fn routes() -> OpenApiRouter<App> {
    let router = OpenApiRouter::new().routes(routes!(wallet_setup)).routes(routes!(wallet_balance));
    router.routes(routes!(offer_sweep)).routes(routes!(execute_sweep))
}

#[derive(Serialize, ToSchema)]
struct WalletSetup {
    /// `mainnet`, `testnet`, `devnet` or `localnet`.
    network: &'static str,
    /// Null unless the operator offers that sign-in.
    google: Option<GoogleSetup>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct GoogleSetup {
    client_id: String,
    enoki_public_key: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct WalletBalance {
    balance_mist: Mist,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SweepRequest {
    #[schema(value_type = Hex32)]
    sender: Id,
    #[schema(value_type = Hex32)]
    recipient: Id,
}

#[derive(Serialize, ToSchema)]
struct Swept {
    digest: String,
}

/// The network that a wallet must be on, and how to sign in with Google.
#[utoipa::path(get, path = "/api/wallet", tag = "ledger",
    responses(
        (status = 200, description = "The setup", body = WalletSetup),
        (status = 409, description = "`not_on_sui`"),
    ),
)]
async fn wallet_setup(State(app): State<App>) -> Result<Json<WalletSetup>, ApiError> {
    let network = sponsor(&app)?.network().await?.name();
    let setup =
        |Google { client_id, enoki_public_key }| GoogleSetup { client_id, enoki_public_key };
    Ok(Json(WalletSetup { network, google: app.settings.google.clone().map(setup) }))
}

/// The SUI that an address holds, in coins and in its address balance.
#[utoipa::path(get, path = "/api/wallet/balances/{address}", tag = "ledger",
    params(("address" = Hex32, Path, description = "A Sui address")),
    responses(
        (status = 200, description = "Its balance", body = WalletBalance),
        (status = 409, description = "`not_on_sui`"),
    ),
)]
async fn wallet_balance(
    State(app): State<App>,
    Path(address): Path<Id>,
) -> Result<Json<WalletBalance>, ApiError> {
    Ok(Json(WalletBalance { balance_mist: Mist(sponsor(&app)?.balance(address).await?) }))
}

/// Builds the transaction that sends all of an address's SUI to another. The sender pays its gas.
#[utoipa::path(post, path = "/api/wallet/sweep", tag = "ledger", request_body = SweepRequest,
    responses(
        (status = 200, description = "The transaction to sign", body = GasOffer),
        PublicWrite,
        (status = 409, description = "`not_on_sui`, or `insufficient_funds`: it cannot pay the gas"),
    ),
)]
async fn offer_sweep(
    State(app): State<App>,
    _: PublicWrite,
    Json(SweepRequest { sender, recipient }): Json<SweepRequest>,
) -> Result<Json<GasOffer>, ApiError> {
    if recipient == sender {
        return Err(ApiError::invalid("recipient", "that is the sender's own address"));
    }
    Ok(Json(sponsor(&app)?.offer_sweep(sender, recipient).await?.into()))
}

/// Executes that transaction. Asking again sends nothing twice.
#[utoipa::path(post, path = "/api/wallet/sweep/execute", tag = "ledger", request_body = WalletAnswer,
    responses(
        (status = 200, description = "It was executed", body = Swept),
        PublicWrite,
        (status = 409, description = "`not_on_sui`, `sign_in_lapsed`, or `stale_transaction`: ask for another"),
    ),
)]
async fn execute_sweep(
    State(app): State<App>,
    _: PublicWrite,
    Json(answer): Json<WalletAnswer>,
) -> Result<Json<Swept>, ApiError> {
    let (transaction, signature) = answer.decode()?;
    let digest = sponsor(&app)?.execute_sweep(&transaction, answer.voucher, &signature).await?;
    Ok(Json(Swept { digest }))
}
