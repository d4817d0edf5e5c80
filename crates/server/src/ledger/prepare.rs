//! Words a command for a signer that has no BCS of its own, such as a browser.

use axum::{
    extract::{FromRequestParts, State},
    http::request::Parts,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_api::schema::{CommandMessage, Hex32, Mist, Moment, OutcomeWord, WebAddress};
use openverdict_protocol::{
    Id, PublicKey,
    claim::{SubmissionError, public_url},
    rules::{
        BankAction, ClaimAction, Command, Event, Message, Objection, Refusal, RegistryChange,
        Signed, SigningDomain, Verification,
    },
    text::head,
    vote::Outcome,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::policy::{FAUCET_PER_CALL, refused};
use crate::{ApiError, App, extract::Json, guard::PublicWrite};

const LIFETIME_MS: u64 = 600_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CommandRequest {
    /// An Ed25519 public key, or the address of a Sui wallet.
    #[schema(value_type = Hex32)]
    signer: PublicKey,
    action: MoneyAction,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum MoneyAction {
    /// Takes as much play money as the faucet gives at a time.
    Faucet {},
    /// Closes a staked seat.
    #[serde(rename_all = "camelCase")]
    Unstake {
        #[schema(value_type = Hex32)]
        agent_profile_id: Id,
    },
    /// Takes back an unstaked seat's bond.
    #[serde(rename_all = "camelCase")]
    Reclaim {
        #[schema(value_type = Hex32)]
        agent_profile_id: Id,
    },
    /// As a seat's staker, lets backers stake up to this much behind it, all together.
    #[serde(rename_all = "camelCase")]
    SetPoolLimit {
        #[schema(value_type = Hex32)]
        agent_profile_id: Id,
        limit_mist: Mist,
    },
    /// Stakes behind someone else's seat, to share its rewards and slashes.
    #[serde(rename_all = "camelCase")]
    JoinPool {
        #[schema(value_type = Hex32)]
        agent_profile_id: Id,
        amount_mist: Mist,
    },
    /// Leaves a seat's pool. A day later, `reclaim` takes the bond back.
    #[serde(rename_all = "camelCase")]
    LeavePool {
        #[schema(value_type = Hex32)]
        agent_profile_id: Id,
    },
    /// Moves a payout to the balance.
    #[serde(rename_all = "camelCase")]
    Withdraw {
        #[schema(value_type = Hex32)]
        ticket_id: Id,
    },
    /// Proposes an answer, on the claim's bond.
    #[serde(rename_all = "camelCase")]
    Propose {
        #[schema(value_type = Hex32)]
        claim_id: Id,
        #[schema(value_type = OutcomeWord)]
        outcome: Outcome,
    },
    /// Matches a proposal's bond, which calls a jury.
    #[serde(rename_all = "camelCase")]
    Challenge {
        #[schema(value_type = Hex32)]
        claim_id: Id,
        #[schema(min_length = 1, max_length = 500)]
        reason: String,
        #[schema(value_type = Option<Vec<WebAddress>>, max_items = 5)]
        urls: Option<Vec<String>>,
    },
    /// Puts a provisional verdict to a new jury, on the least bond that is allowed and the jury's fee.
    #[serde(rename_all = "camelCase")]
    Appeal {
        #[schema(value_type = Hex32)]
        claim_id: Id,
        #[schema(min_length = 1, max_length = 500)]
        reason: String,
        #[schema(value_type = Option<Vec<WebAddress>>, max_items = 5)]
        urls: Option<Vec<String>>,
    },
    /// Pays for a new jury on a claim that was too early.
    #[serde(rename_all = "camelCase")]
    Rehear {
        #[schema(value_type = Hex32)]
        claim_id: Id,
    },
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PreparedCommand {
    #[schema(value_type = CommandMessage)]
    message: Message,
    /// Its BCS with the domain, in Base64: what a key signs.
    signing_bytes: String,
    expires_at: Moment,
    /// What it takes from the signer's balance.
    pays_mist: Mist,
    /// What it adds to it.
    receives_mist: Mist,
}

/// Gives the command for an action, if the rules would take it now.
///
/// Nothing is kept, and it counts as a read. A stake comes from `/api/agents/stake/prepare`.
#[utoipa::path(post, path = "/api/ledger/prepare", tag = "ledger", operation_id = "prepareCommand",
    request_body = CommandRequest,
    responses(
        (status = 200, description = "The command to sign", body = PreparedCommand),
        (status = 403, description = "`wrong_signer`, `writes_disabled`"),
        (status = 404, description = "`claim_not_found`"),
        (status = 429, description = "`rate_limited`"),
        (status = 409, description = "The rules' refusal by its name, such as `insufficient_funds`"),
    ))]
pub(super) async fn prepare(
    State(app): State<App>,
    mut parts: Parts,
    Json(CommandRequest { signer, action }): Json<CommandRequest>,
) -> Result<Json<PreparedCommand>, ApiError> {
    if !app.is_open_to(&parts.headers) {
        PublicWrite::from_request_parts(&mut parts, &app).await?;
    }
    let ledger = app.service.ledger();
    let command = action.command(&app, signer).await?;
    let now_ms = match command {
        Command::Claim { verification_id, .. } => app.service.now_ms_of(verification_id).await?,
        _ => app.now_ms(),
    };
    let message = Message::new(ledger.id(), now_ms + LIFETIME_MS, command);
    let (pays, receives) = match message.command {
        Command::Bank { action: BankAction::Faucet { amount }, .. } => (0, amount),
        _ => {
            let unsigned = Signed::by_sender(Id(signer.0), message.clone());
            let events = app.try_rules(&[unsigned], SigningDomain::rehearsal(ledger.id())).await?;
            (events.iter().filter_map(Event::deposit).sum(), events.iter().map(collected).sum())
        }
    };
    // On Sui the coins may be another address's, and the transaction's simulation looks for them.
    if !ledger.capabilities().checks_senders && ledger.account(signer).await?.balance < pays {
        return Err(refused(Refusal::InsufficientFunds));
    }
    Ok(Json(PreparedCommand {
        signing_bytes: BASE64_STANDARD.encode(message.signed_bytes()),
        expires_at: Moment(message.expires_at_ms),
        pays_mist: Mist(pays),
        receives_mist: Mist(receives),
        message,
    }))
}

impl MoneyAction {
    async fn command(self, app: &App, signer: PublicKey) -> Result<Command, ApiError> {
        let ledger = app.service.ledger();
        let action = match self {
            Self::Faucet {} if !ledger.capabilities().has_faucet => {
                return Err(refused(Refusal::NoFaucet));
            }
            Self::Faucet {} => BankAction::Faucet { amount: FAUCET_PER_CALL },
            Self::Withdraw { ticket_id } => BankAction::Withdraw { ticket_id },
            Self::Reclaim { agent_profile_id } => BankAction::Reclaim { agent_profile_id },
            Self::SetPoolLimit { agent_profile_id, limit_mist: Mist(limit) } => {
                BankAction::SetPoolLimit { agent_profile_id, limit }
            }
            Self::JoinPool { agent_profile_id, amount_mist: Mist(amount) } => {
                BankAction::JoinPool { agent_profile_id, amount }
            }
            Self::LeavePool { agent_profile_id } => BankAction::LeavePool { agent_profile_id },
            Self::Unstake { agent_profile_id } => {
                let sequence = ledger.registry().await?.ok_or(Refusal::NoRegistry)?.sequence;
                let change = RegistryChange::Unstake { agent_profile_id };
                return Ok(Command::Registry { sequence, change });
            }
            Self::Propose { claim_id, outcome } => {
                let (bond, on_claim) = bonded(app, claim_id).await?;
                return Ok(on_claim(ClaimAction::Propose { outcome, bond }));
            }
            Self::Challenge { claim_id, reason, urls } => {
                let objection = objection("challenge", &reason, &urls.unwrap_or_default())?;
                let (bond, on_claim) = bonded(app, claim_id).await?;
                return Ok(on_claim(ClaimAction::Challenge { bond, objection }));
            }
            Self::Appeal { claim_id, reason, urls } => {
                let objection = objection("appeal", &reason, &urls.unwrap_or_default())?;
                let claim = ledger.verification(claim_id).await?;
                let (bond, fee) = (claim.least_appeal_bond(), claim.terms.budget.committee);
                return Ok(on_latest(&claim)(ClaimAction::Appeal { bond, fee, objection }));
            }
            Self::Rehear { claim_id } => {
                let claim = ledger.verification(claim_id).await?;
                let fee = claim.rehearing_fee(signer, app.service.now_ms_of(claim_id).await?);
                return Ok(on_latest(&claim)(ClaimAction::Rehear { fee }));
            }
        };
        Ok(Command::Bank { nonce: ledger.account(signer).await?.nonce, action })
    }
}

/// The claim's bond, and what addresses an action to its latest attempt.
async fn bonded(
    app: &App,
    id: Id,
) -> Result<(u64, impl FnOnce(ClaimAction) -> Command + use<>), ApiError> {
    let verification = app.service.ledger().verification(id).await?;
    let bond = verification.terms.optimistic.ok_or(Refusal::WrongStage)?.bond;
    Ok((bond, on_latest(&verification)))
}

fn on_latest(verification: &Verification) -> impl FnOnce(ClaimAction) -> Command + use<> {
    let (verification_id, attempt_id) = (verification.id, verification.attempt().attempt_id);
    move |action| Command::Claim { verification_id, attempt_id, action }
}

fn objection(action: &str, reason: &str, urls: &[String]) -> Result<Objection, ApiError> {
    let invalid = |field: &str, problem: &dyn std::fmt::Display| {
        ApiError::invalid(&format!("action.{action}.{field}"), problem)
    };
    let mut objection = Objection { reason: reason.trim().into(), urls: Vec::new() };
    objection.validate().map_err(|refusal| invalid("reason", &refusal))?;
    for (at, url) in urls.iter().enumerate() {
        let problem = || SubmissionError::Url(head(url, 200).into());
        let url = public_url(url).ok_or_else(|| invalid(&format!("urls[{at}]"), &problem()))?;
        objection.urls.push(url);
        objection.validate().map_err(|_| invalid("urls", &SubmissionError::Urls(urls.len())))?;
    }
    Ok(objection)
}

fn collected(event: &Event) -> u64 {
    match *event {
        Event::PayoutWithdrawn { amount, .. } | Event::Unstaked { amount, .. } => amount,
        _ => 0,
    }
}
