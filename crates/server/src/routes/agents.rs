//! The seats from which juries are drawn.

use std::collections::{BTreeMap, BTreeSet};

use axum::{extract::State, http::header, response::IntoResponse};
use openverdict_api::schema::{Hex32, Mist};
use openverdict_database::{Database, Error, params};
use openverdict_protocol::{
    Hash, Id, PublicKey, canonical,
    juror::{Manifest, Role},
    rules::{Conduct, SeatBook, Stake},
    time,
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    ApiError, App,
    extract::{Json, Path},
};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_agents)).routes(routes!(agent_manifest))
}

#[derive(Serialize, ToSchema)]
pub(crate) struct AgentList {
    pub(crate) agents: Vec<AgentRow>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AgentRow {
    #[schema(value_type = Hex32)]
    pub(crate) agent_profile_id: Id,
    #[schema(value_type = Hex32)]
    pub(crate) owner: PublicKey,
    pub(crate) model_id: String,
    pub(crate) family: String,
    #[schema(value_type = String)]
    pub(crate) role: Role,
    #[schema(value_type = Hex32)]
    pub(crate) manifest_hash: Hash,
    pub(crate) active: bool,
    /// Whether someone other than the operator runs it.
    pub(crate) independent: bool,
    pub(crate) backing: Backing,
    pub(crate) track_record: TrackRecord,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    pub(crate) staker: Option<PublicKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stake_mist: Option<Mist>,
    /// What is left of the stake.
    pub(crate) bond_mist: Mist,
    /// When the bond can be taken back, once the seat is unstaked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) available_at: Option<String>,
    pub(crate) earned_mist: Mist,
    pub(crate) slashed_mist: Mist,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Backing {
    /// `WALLET_STAKED`; `ZKLOGIN_BACKED` if this server verified that the staker's address is a
    /// Google sign-in's; or `ENROLLED` by the admin with no bond.
    pub(crate) kind: &'static str,
}

/// Counted in attempts. The ledger does not say how far an `INTERRUPTED` seat had come, so
/// `committed` and `revealed` leave those out.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TrackRecord {
    pub(crate) seats_served: u64,
    pub(crate) committed: u64,
    pub(crate) revealed: u64,
    /// How many attempts ended in each way, such as `SERVED` or `MISSED_REVEAL`.
    #[schema(value_type = BTreeMap<String, u32>)]
    pub(crate) conduct: BTreeMap<Conduct, u32>,
}

/// Every seat that was ever registered, the active ones first.
#[utoipa::path(get, path = "/api/agents", tag = "agents", responses((status = 200, description = "The seats", body = AgentList)))]
pub(crate) async fn list_agents(State(app): State<App>) -> Result<Json<AgentList>, ApiError> {
    let seats = app.service.ledger().seats().await?;
    let google = GoogleStakers::read(app.service.database())?;
    let row = |(id, seat)| AgentRow::of(id, seat, &google);
    let mut agents: Vec<_> = seats.into_iter().map(row).collect();
    agents.sort_by(|a, b| (!a.active, &a.model_id, a.role).cmp(&(!b.active, &b.model_id, b.role)));
    Ok(Json(AgentList { agents }))
}

/// A seat's manifest, as the very bytes whose BLAKE2b-256 is its `manifestHash`.
#[utoipa::path(get, path = "/api/agents/{id}/manifest", tag = "agents",
    params(("id" = Hex32, Path, description = "An `agentProfileId`")),
    responses((status = 200, description = "The document", body = Object), (status = 404, description = "`manifest_not_found`")),
)]
async fn agent_manifest(
    State(app): State<App>,
    Path(id): Path<Id>,
) -> Result<impl IntoResponse, ApiError> {
    let seat = app.service.ledger().seats().await?.remove(&id);
    let seat = seat.ok_or_else(|| ApiError::not_found("manifest", "id"))?;
    let (_, bytes) = read_manifest(&app, seat.profile.manifest_hash).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], bytes))
}

/// The manifest, and the bytes that have this hash.
pub(crate) async fn read_manifest(app: &App, hash: Hash) -> Result<(Manifest, Vec<u8>), ApiError> {
    let absent = || ApiError::not_found("manifest", "id");
    let bytes = app.service.blob(hash).await?.ok_or_else(absent)?;
    // A seat can name any hash as its manifest, such as that of a page which is still private.
    Ok((canonical::read(&bytes).map_err(|_| absent())?, bytes))
}

impl AgentRow {
    fn of(agent_profile_id: Id, seat: SeatBook, google: &GoogleStakers) -> Self {
        use Conduct::*;

        let count = |kinds: &[Conduct]| -> u64 {
            kinds.iter().filter_map(|kind| seat.record.get(kind)).copied().map(u64::from).sum()
        };
        let revealed = count(&[Served, RevealedLate]);
        let committed = revealed + count(&[MissedReveal]);
        let seats_served = committed + count(&[MissedCommit, Failed, Interrupted]);
        Self {
            agent_profile_id,
            owner: seat.profile.owner,
            model_id: seat.profile.model_id,
            family: seat.profile.family,
            role: seat.profile.role,
            manifest_hash: seat.profile.manifest_hash,
            active: seat.active,
            independent: seat.profile.independent,
            backing: Backing { kind: google.kind_of(seat.stake) },
            track_record: TrackRecord { seats_served, committed, revealed, conduct: seat.record },
            staker: seat.stake.map(|stake| stake.staker),
            stake_mist: seat.stake.map(|stake| Mist(stake.amount)),
            bond_mist: Mist(seat.bond),
            available_at: seat.available_at_ms.map(time::iso),
            earned_mist: Mist(seat.earned),
            slashed_mist: Mist(seat.slashed),
        }
    }
}

pub(crate) const TABLE: &str = "CREATE TABLE google_stakers (address TEXT PRIMARY KEY);";

/// Which stakers have proved a Google sign-in. Sui's records do not keep a transaction's signature,
/// so the label is this server's word.
pub(super) struct GoogleStakers(BTreeSet<String>);

impl GoogleStakers {
    pub(super) fn read(database: &Database) -> Result<Self, Error> {
        let rows = database.read(|tx| tx.all("SELECT address FROM google_stakers", params![]))?;
        Ok(Self(rows.into_iter().map(|(address,)| address).collect()))
    }

    pub(super) fn add(database: &Database, staker: PublicKey) -> Result<(), Error> {
        let sql = "INSERT INTO google_stakers VALUES (?1) ON CONFLICT (address) DO NOTHING";
        database.write(|tx| tx.execute(sql, params![staker.to_string().as_str()]).map(drop))
    }

    /// A seat's `backing.kind`.
    pub(super) fn kind_of(&self, stake: Option<Stake>) -> &'static str {
        match stake {
            Some(stake) if self.0.contains(&stake.staker.to_string()) => "ZKLOGIN_BACKED",
            Some(_) => "WALLET_STAKED",
            None => "ENROLLED",
        }
    }
}
