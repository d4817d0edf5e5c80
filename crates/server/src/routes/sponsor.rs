//! On Sui, pays the gas of a wallet that moves its own money.

use std::sync::Arc;

use axum::{extract::State, http::StatusCode};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use openverdict_api::schema::{Hex32, Mist, SignedCommand};
use openverdict_protocol::{
    Hash, Id,
    rules::{Event, Signed},
};
use openverdict_sui::{Offer, OfferError, SuiLedger};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{agents::GoogleStakers, staking::with_admission};
use crate::{ApiError, App, extract::Json, guard::PublicWrite};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(offer_gas)).routes(routes!(execute_sponsored))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct GasRequest {
    /// A stake, unstake, proposal, challenge, withdrawal or reclaim. A wallet gives its address as
    /// `signer` and 64 bytes of `ff` as `signature`, and authorises the command by sending it.
    #[schema(value_type = SignedCommand)]
    command: Signed,
    /// The Sui address that sends it, and whose coins pay. By default, the signer's.
    #[schema(value_type = Option<Hex32>)]
    sender: Option<Id>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GasOffer {
    /// Sui's `TransactionData`, as BCS in Base64, for the wallet to sign and not to send.
    transaction: String,
    /// The same, for a Wallet Standard wallet: `toJSON` gives this as a string.
    #[schema(value_type = Object)]
    transaction_json: serde_json::Value,
    digest: String,
    /// BLAKE2b-256 of Sui's intent and the transaction, which is what a key signs.
    #[schema(value_type = Hex32)]
    signing_digest: Hash,
    gas_budget_mist: Mist,
    #[schema(value_type = Hex32)]
    voucher: Hash,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WalletAnswer {
    /// As it was offered.
    #[schema(format = Byte)]
    transaction: String,
    #[schema(value_type = Hex32)]
    pub(super) voucher: Hash,
    /// The sender's, in Base64, as a Sui wallet gives it. Any of Sui's schemes will do.
    #[schema(format = Byte)]
    signature: String,
}

#[derive(Serialize, ToSchema)]
struct SponsoredTransaction {
    digest: String,
    #[schema(value_type = Vec<Object>)]
    events: Vec<Event>,
}

/// Builds the transaction for a command that moves its signer's money.
#[utoipa::path(post, path = "/api/sponsor", tag = "ledger", request_body = GasRequest,
    responses(
        (status = 200, description = "The transaction to sign", body = GasOffer),
        PublicWrite,
        (status = 404, description = "`claim_not_found`, `reservation_not_found`"),
        (status = 409, description = "`not_on_sui`, `other_coin`, `slots_exhausted`, `stale_transaction`, or the rules' refusal by its name"),
        (status = 503, description = "`subsidy_cap_reached`"),
    ),
)]
async fn offer_gas(
    State(app): State<App>,
    _: PublicWrite,
    Json(GasRequest { command, sender }): Json<GasRequest>,
) -> Result<Json<GasOffer>, ApiError> {
    let (sui, sender) = (sponsor(&app)?, sender.unwrap_or(command.sui_address()));
    command.authenticate(app.service.ledger().origin(), app.now_ms())?;
    app.service.spend_subsidy(0)?;
    Ok(Json(sui.offer(&with_admission(&app, command).await?, sender).await?.into()))
}

/// Signs for the gas of an offered transaction, and executes it. Asking again costs nothing.
#[utoipa::path(post, path = "/api/sponsor/execute", tag = "ledger", request_body = WalletAnswer,
    responses(
        (status = 200, description = "It was executed", body = SponsoredTransaction),
        PublicWrite,
        (status = 409, description = "`not_on_sui`, `sign_in_lapsed`, the rules' refusal by its name, or `stale_transaction`: ask for another"),
        (status = 503, description = "`subsidy_cap_reached`"),
    ),
)]
async fn execute_sponsored(
    State(app): State<App>,
    _: PublicWrite,
    Json(answer): Json<WalletAnswer>,
) -> Result<Json<SponsoredTransaction>, ApiError> {
    let (transaction, signature) = answer.decode()?;
    let sui = sponsor(&app)?;
    let offer = sui.check_offer(&transaction, answer.voucher, &signature).await?;
    if offer.gas_at_risk() > 0 {
        app.service.spend_subsidy(offer.gas_at_risk())?;
    }
    // Before the stake, so that no crash can come between it and its label.
    if let Some(staker) = offer.google_staker() {
        GoogleStakers::add(app.service.database(), staker)?;
    }
    let (digest, claim) =
        (offer.digest(), offer.commands().iter().find_map(Signed::verification_id));
    // A challenge must reach a worker even if its sender hangs up.
    let executing = tokio::spawn(async move {
        let events = sui.execute_offer(offer).await;
        if let Some(id) = claim {
            app.service.changed(id);
        }
        Ok::<_, ApiError>(events?)
    });
    let events = executing.await.map_err(ApiError::internal)??;
    Ok(Json(SponsoredTransaction { digest, events }))
}

pub(super) fn sponsor(app: &App) -> Result<Arc<SuiLedger>, ApiError> {
    let message = "this ledger needs no gas; send the signed command itself";
    let sponsor = app.tools.sponsor.clone();
    sponsor.ok_or_else(|| ApiError::new(StatusCode::CONFLICT, "not_on_sui", message))
}

impl WalletAnswer {
    /// The transaction and the signature.
    pub(super) fn decode(&self) -> Result<(Vec<u8>, Vec<u8>), ApiError> {
        let decode = |field, text| {
            BASE64_STANDARD.decode(text).map_err(|_| ApiError::invalid(field, "it is not Base64"))
        };
        Ok((decode("transaction", &self.transaction)?, decode("signature", &self.signature)?))
    }
}

impl From<Offer> for GasOffer {
    fn from(offer: Offer) -> Self {
        Self {
            transaction: BASE64_STANDARD.encode(offer.transaction),
            transaction_json: offer.json,
            digest: offer.digest,
            signing_digest: offer.signing_digest,
            gas_budget_mist: Mist(offer.gas_budget),
            voucher: offer.voucher,
        }
    }
}

impl From<OfferError> for ApiError {
    fn from(error: OfferError) -> Self {
        match error {
            OfferError::Ledger(error) => error.into(),
            OfferError::Stale => Self::new(StatusCode::CONFLICT, "stale_transaction", error),
            OfferError::LapsedSignIn => Self::new(StatusCode::CONFLICT, "sign_in_lapsed", error),
            OfferError::OtherCoin => Self::new(StatusCode::CONFLICT, "other_coin", error),
            OfferError::SponsorAsSender => Self::invalid("sender", error),
            OfferError::NotOffered => Self::invalid("voucher", error),
            OfferError::BadSignature => Self::invalid("signature", error),
            _ => Self::invalid("command", error),
        }
    }
}
