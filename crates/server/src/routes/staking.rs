//! Opens a seat that the operator runs, on a stranger's stake.
//!
//! A reservation is only a message to sign, and nothing of it is kept. The operator's admission
//! goes to the ledger with the signed stake, so one that is never paid for takes no place there.

use axum::{extract::State, http::StatusCode};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use openverdict_api::schema::{CommandMessage, Hex32, Mist, SignedCommand};
use openverdict_protocol::{
    Hash, Id, PublicKey, canonical,
    juror::{Manifest, ModelPin, Role},
    rules::{
        Admission, Agent, Command, Event, MIN_STAKE, Message, NewAgent, Refusal, Registry,
        RegistryChange, Signed, Stake,
    },
    time,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::agents::GoogleStakers;
use crate::{ApiError, App, extract::Json, guard::PublicWrite};

const RESERVATION_MS: u64 = 600_000;
/// An eighth of the roster. The rest is kept for the operator's seats and for independent ones.
const MAX_STAKED_SEATS: usize = 64;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(prepare_stake)).routes(routes!(confirm_stake))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StakeRequest {
    /// Who will be the command's `signer`: an Ed25519 public key, or a Sui wallet's address.
    #[schema(value_type = Hex32)]
    address: PublicKey,
    model_id: String,
    /// By default, the one of which this model has fewest seats.
    #[schema(value_type = Option<String>, pattern = "^(SKEPTIC|SOURCE_AUTHENTICITY|INVESTIGATOR)$")]
    role: Option<Role>,
    /// By default, the least.
    amount_mist: Option<Mist>,
}

/// It lapses at `expiresAt`, or when the registry changes.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Reservation {
    #[schema(value_type = Hex32)]
    reservation_id: Id,
    expires_at: String,
    #[schema(value_type = String)]
    role: Role,
    min_stake_mist: Mist,
    #[schema(value_type = Object)]
    manifest: Manifest,
    /// The command to sign, which stakes on that manifest's hash.
    #[schema(value_type = CommandMessage)]
    message: Message,
    /// Its BCS with the domain, in Base64: what the key signs.
    signing_bytes: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StakeProof {
    #[schema(value_type = Hex32)]
    reservation_id: Id,
    /// On the embedded ledger: `{message, signer, signature}`.
    #[schema(value_type = Option<SignedCommand>)]
    command: Option<Signed>,
    /// On Sui: the transaction in which `/api/sponsor` sent that command.
    digest: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct StakedSeat {
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    #[schema(value_type = Hex32)]
    staker: PublicKey,
    stake_mist: Mist,
    /// Null on the embedded ledger.
    digest: Option<String>,
    backing_kind: &'static str,
    #[schema(value_type = Hex32)]
    operational_owner: PublicKey,
}

/// Offers a seat, and gives the command that stakes on it.
#[utoipa::path(post, path = "/api/agents/stake/prepare", tag = "agents", request_body = StakeRequest,
    responses(
        (status = 200, description = "The offer", body = Reservation),
        PublicWrite,
        (status = 409, description = "`slots_exhausted`, or the rules' refusal by its name"),
    ),
)]
async fn prepare_stake(
    State(app): State<App>,
    _: PublicWrite,
    Json(asked): Json<StakeRequest>,
) -> Result<Json<Reservation>, ApiError> {
    let (service, pins) = (&app.service, pins(&app));
    let amount = asked.amount_mist.map_or(MIN_STAKE, |amount| amount.0);
    Stake::validate_amount(amount).map_err(|refusal| ApiError::invalid("amountMist", refusal))?;
    let pin = pins.iter().find(|pin| pin.id == asked.model_id).ok_or_else(|| {
        let ids: Vec<_> = pins.iter().map(|pin| pin.id.as_str()).collect();
        ApiError::invalid("modelId", format!("this server runs only {}", ids.join(", ")))
    })?;
    let registry = service.enrolled_registry().await?;
    require_slot(&registry)?;
    let seats_in = |role: &Role| {
        let profiles = registry.roster.iter().map(|agent| &agent.profile);
        profiles.filter(|seat| seat.model_id == pin.id && seat.role == *role).count()
    };
    let rarest = Role::ALL.iter().copied().min_by_key(seats_in);
    let role = asked.role.or(rarest).unwrap_or(Role::Investigator);
    let manifest = service.offer_seat(pin.clone(), role).await?;
    let profile = NewAgent::from(&manifest);
    registry.could_seat(&profile)?;

    let change = RegistryChange::Stake { manifest_hash: profile.manifest_hash, amount };
    // The admission comes first.
    let command = Command::Registry { sequence: registry.sequence + 1, change };
    let message = Message::new(service.ledger().id(), app.now_ms() + RESERVATION_MS, command);
    Ok(Json(Reservation {
        reservation_id: reservation_id(asked.address, profile.manifest_hash),
        expires_at: time::iso(message.expires_at_ms),
        role,
        min_stake_mist: Mist(MIN_STAKE),
        manifest,
        signing_bytes: BASE64_STANDARD.encode(message.signed_bytes()),
        message,
    }))
}

/// Opens the reserved seat, or on Sui finds it. Asking again gives the same seat.
#[utoipa::path(post, path = "/api/agents/stake/confirm", tag = "agents", request_body = StakeProof,
    responses(
        (status = 200, description = "The seat is open", body = StakedSeat),
        PublicWrite,
        (status = 404, description = "`reservation_not_found`: it is unknown, or has lapsed"),
        (status = 409, description = "`slots_exhausted`, or the rules' refusal by its name"),
    ),
)]
async fn confirm_stake(
    State(app): State<App>,
    _: PublicWrite,
    Json(proof): Json<StakeProof>,
) -> Result<Json<StakedSeat>, ApiError> {
    let (ledger, id) = (app.service.ledger(), proof.reservation_id);
    let is_reserved = |agent: &Agent| {
        agent.stake.is_some_and(|it| reservation_id(it.staker, agent.profile.manifest_hash) == id)
    };
    let registered = |events: Vec<Event>| {
        events.into_iter().find_map(|event| match event {
            Event::AgentRegistered(agent) if is_reserved(&agent) => Some(agent),
            _ => None,
        })
    };
    let agent = match (&app.tools.sponsor, proof.command, &proof.digest) {
        (Some(sui), None, Some(digest)) => sui.events_in(digest).await?.and_then(registered),
        (None, Some(signed), None) if !ledger.capabilities().checks_senders => {
            let (manifest_hash, amount) = stake_in(&signed)
                .ok_or_else(|| ApiError::invalid("command", "it is not a stake"))?;
            let roster = ledger.registry().await?.map(|it| it.roster).unwrap_or_default();
            match roster.into_iter().find(is_reserved) {
                _ if reservation_id(signed.signer, manifest_hash) != id => None,
                // The same staker may have taken this seat by another command, as from another tab.
                Some(agent) => was_applied(&app, &signed)?.then_some(agent),
                None if ledger.account(signed.signer).await?.balance < amount => {
                    return Err(Refusal::InsufficientFunds.into());
                }
                None => registered(app.service.relay(with_admission(&app, signed).await?).await?),
            }
        }
        _ if ledger.capabilities().checks_senders => {
            return Err(ApiError::invalid("digest", "give it alone, from /api/sponsor/execute"));
        }
        _ => return Err(ApiError::invalid("command", "give the signed command, and no digest")),
    };
    let Some(Agent { agent_profile_id, profile, stake: Some(stake) }) = agent else {
        return Err(ApiError::not_found("reservation", "reservationId"));
    };
    Ok(Json(StakedSeat {
        agent_profile_id,
        staker: stake.staker,
        stake_mist: Mist(stake.amount),
        digest: proof.digest,
        backing_kind: GoogleStakers::read(app.service.database())?.kind_of(Some(stake)),
        operational_owner: profile.owner,
    }))
}

/// `signed`, and before it the operator's admission if it stakes on a seat that is on offer.
pub(super) async fn with_admission(app: &App, signed: Signed) -> Result<Vec<Signed>, ApiError> {
    let Some((manifest_hash, _)) = stake_in(&signed) else { return Ok(vec![signed]) };
    let (service, staker, now_ms) = (&app.service, signed.signer, app.now_ms());
    let (origin, registry) = (service.ledger().origin(), service.ledger().registry().await?);
    let lapsed = || {
        let message = "the reservation is unknown or has lapsed; prepare the stake again";
        ApiError::new(StatusCode::NOT_FOUND, "reservation_not_found", message)
    };
    let (registry, pins) = (registry.ok_or_else(lapsed)?, pins(app));
    let is_it = |it: &Admission| it.staker == staker && it.profile.manifest_hash == manifest_hash;
    if registry.admitted.iter().any(is_it) {
        return Ok(vec![signed]);
    }
    require_slot(&registry)?;
    let owner = service.offer_seat(pins[0].clone(), Role::Skeptic).await?.operational_owner;
    let pins = pins.iter().map(|pin| service.pinned(pin)).collect::<Result<Vec<_>, _>>()?;
    let manifest = on_offer(owner, &pins, manifest_hash).ok_or_else(lapsed)?;

    let admission = Admission { profile: (&manifest).into(), staker };
    let admission = service.sign_admission(&registry, admission, RESERVATION_MS)?;
    // The embedded ledger would keep the admission of a stake that it then refused.
    let (admitted, _) = Registry::apply(Some(&registry), &admission, origin, now_ms)?;
    Registry::apply(Some(&admitted), &signed, origin, now_ms).map_err(|refusal| match refusal {
        Refusal::Expired | Refusal::StaleSequence => lapsed(),
        other => other.into(),
    })?;
    service.store_blobs(&[canonical::to_string(&manifest).as_bytes()]).await?;
    Ok(vec![admission, signed])
}

fn was_applied(app: &App, signed: &Signed) -> Result<bool, ApiError> {
    let (Some(log), Command::Registry { sequence, .. }) =
        (app.service.ledger().log(), &signed.message.command)
    else {
        return Ok(false);
    };
    Ok(log.registry_change((*sequence).min(i64::MAX as u64))?.as_ref() == Some(signed))
}

fn on_offer(owner: PublicKey, pins: &[ModelPin], manifest_hash: Hash) -> Option<Manifest> {
    let mut offers = pins.iter().flat_map(|pin| {
        Role::ALL.iter().map(move |role| Manifest::standard(owner, *role, pin.clone()))
    });
    offers.find(|offer| canonical::hash(offer) == manifest_hash)
}

fn require_slot(registry: &Registry) -> Result<(), ApiError> {
    let staked = registry.roster.iter().filter(|it| it.stake.is_some() && !it.profile.independent);
    if staked.count() < MAX_STAKED_SEATS {
        return Ok(());
    }
    let message = format!("all {MAX_STAKED_SEATS} seats that are open to stakers are taken");
    Err(ApiError::new(StatusCode::CONFLICT, "slots_exhausted", message))
}

fn stake_in(signed: &Signed) -> Option<(Hash, u64)> {
    match signed.message.command {
        Command::Registry { change: RegistryChange::Stake { manifest_hash, amount }, .. } => {
            Some((manifest_hash, amount))
        }
        _ => None,
    }
}

fn reservation_id(staker: PublicKey, manifest_hash: Hash) -> Id {
    Id(Hash::of(format!("reservation:{staker}:{manifest_hash}")).0)
}

fn pins(app: &App) -> Vec<ModelPin> {
    app.service.models().iter().map(|model| model.pin().clone()).collect()
}
