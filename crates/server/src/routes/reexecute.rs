//! Asks a revealed run's model again.

use std::{collections::BTreeMap, time::Duration};

use axum::{extract::State, http::StatusCode};
use openverdict_api::schema::Hex32;
use openverdict_audit::Case;
use openverdict_engine::{AskedAgain, ScoredAgain};
use openverdict_models::Model;
use openverdict_protocol::{
    Hash, Id, canonical,
    juror::{Backend, Bundle, ModelPin, Reading, Seen},
    rules::SeatRun,
    time,
    vote::Outcome,
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    ApiError, App,
    claims::run_of,
    extract::{Json, Path},
    frame::Client,
    guard::PublicWrite,
};

const SCORING_RETRY: Duration = Duration::from_secs(10);

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(reexecute))
}

/// A hosted model may fairly answer otherwise, so its answer only corroborates. A local model has
/// `scores` in place of a new ballot, and those must agree.
#[derive(Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Reexecution {
    requested_at: String,
    completed_at: String,
    latency_ms: u64,
    served_model: String,
    /// These three are null if the reply holds no ballot.
    #[schema(value_type = Option<Hex32>)]
    output_hash: Option<Hash>,
    #[schema(value_type = Option<String>)]
    outcome: Option<Outcome>,
    confidence_bps: Option<u16>,
    raw_content: Option<String>,
    matches: Option<Matches>,
    scores: Option<Rescoring>,
    /// The completion's id.
    gonka_request_id: Option<String>,
    /// The headers that name the request at its gateway.
    gateway: BTreeMap<String, String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Matches {
    outcome: bool,
    output_hash: bool,
    served_model: bool,
}

/// In thousandths of a logit.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Rescoring {
    agrees: bool,
    readings: usize,
    largest_difference: u32,
    tolerance: u32,
}

/// Sends a revealed run's last request to its model again.
#[utoipa::path(post, path = "/api/claims/{id}/runs/{run}/reexecute", tag = "runs",
    params(("id" = Hex32, Path), ("run" = Hex32, Path)),
    responses(
        (status = 200, description = "The comparison", body = Reexecution),
        PublicWrite,
        (status = 404, description = "`claim_not_found`, `run_not_found`"),
        (status = 409, description = "`run_not_revealed`, `model_not_served`"),
        (status = 502, description = "`provider_error`"),
        (status = 503, description = "`busy`, `token_cap_reached`"),
    ),
)]
async fn reexecute(
    State(app): State<App>,
    _: PublicWrite,
    client: Client,
    Path((id, run)): Path<(Id, Id)>,
) -> Result<Json<Reexecution>, ApiError> {
    let conflict = |code, message| ApiError::new(StatusCode::CONFLICT, code, message);
    let sealed = || conflict("run_not_revealed", "this run is sealed, or ended in no vote");
    let verification = app.claim(id).await?;
    let SeatRun { attempt, phase, seat, .. } = run_of(&verification, run)?;
    seat.revealed.ok_or_else(sealed)?;
    let case = app.heavy(client, read_case(app.clone(), verification.id)).await?;
    let attempt = case.attempts.get(usize::from(attempt.number) - 1).ok_or_else(sealed)?;
    let seats = attempt.rounds.get(phase as usize - 1).ok_or_else(sealed)?;
    let (number, record) =
        (1..).zip(seats).find(|(_, it)| it.seat.id == seat.id).ok_or_else(sealed)?;
    let (Some(bundle), Some(manifest)) = (record.bundle(), &record.manifest) else {
        return Err(conflict("run_not_revealed", "its seat did not publish this run"));
    };
    // An independent seat's manifest must not choose a host to call, or weights to download.
    let models = app.service.models();
    let model = models.iter().find(|model| is_same_model(model.pin(), &manifest.model));
    let model = model.ok_or_else(|| conflict("model_not_served", "this server lacks its model"))?;

    let requested_ms = app.now_ms();
    let found = match model.pin().backend {
        Backend::Hosted(_) => ask_again(&app, model.as_ref(), bundle).await?,
        Backend::Local(_) => {
            let statement = case.submission.as_ref().map_or("", |it| &it.statement);
            let recorded = ScoredAgain::readings(attempt, phase as u8, number, bundle);
            score_again(&app, model.pin(), statement, recorded).await?
        }
    };
    let completed_ms = app.now_ms();
    Ok(Json(Reexecution {
        requested_at: time::iso(requested_ms),
        completed_at: time::iso(completed_ms),
        latency_ms: completed_ms.saturating_sub(requested_ms),
        ..found
    }))
}

async fn ask_again(app: &App, model: &dyn Model, bundle: &Bundle) -> Result<Reexecution, ApiError> {
    app.spend_tokens_on(&bundle.request)?;
    let asked = AskedAgain::of(model, bundle, app.now_ms()).await;
    let asked = asked.map_err(|failure| provider_error(&failure.message))?;
    let (gonka_request_id, served_model) = asked.call.served().unwrap_or_default();
    let served_then = bundle.observations.iter().rev().find_map(|it| match &it.seen {
        Seen::Reply(call) => call.served(),
        _ => None,
    });
    let output_hash = asked.fresh.as_ref().map(canonical::hash);
    Ok(Reexecution {
        matches: Some(Matches {
            outcome: asked.agrees,
            output_hash: output_hash == Some(bundle.audit.output_hash),
            served_model: served_then.is_some_and(|(_, name)| name == served_model),
        }),
        served_model,
        output_hash,
        outcome: asked.fresh.as_ref().map(|fresh| fresh.outcome),
        confidence_bps: asked.fresh.as_ref().map(|fresh| fresh.vote().confidence_bps),
        raw_content: Some(asked.fresh_reply),
        gonka_request_id,
        gateway: asked.call.gateway,
        ..Reexecution::default()
    })
}

async fn score_again(
    app: &App,
    pin: &ModelPin,
    statement: &str,
    recorded: Vec<Reading>,
) -> Result<Reexecution, ApiError> {
    let turn = app.tools.scoring.clone().try_lock_owned().map_err(|_| {
        let message = "another run is being scored again";
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", message).retry_after(SCORING_RETRY)
    })?;
    // The model works on if its caller hangs up, so the turn must too.
    let (own_pin, statement) = (pin.clone(), statement.to_owned());
    let scored = tokio::spawn(async move {
        let _turn = turn;
        ScoredAgain::of(&own_pin, &statement, recorded, &|_, _, _| {}).await
    });
    let scored = scored.await.map_err(ApiError::internal)?.map_err(ApiError::internal)?;
    let ScoredAgain { agrees, largest_difference, tolerance, .. } = scored;
    let scores = Rescoring { agrees, readings: scored.fresh.len(), largest_difference, tolerance };
    Ok(Reexecution { served_model: pin.id.clone(), scores: Some(scores), ..Reexecution::default() })
}

pub(super) fn provider_error(cause: &str) -> ApiError {
    ApiError::new(StatusCode::BAD_GATEWAY, "provider_error", cause)
}

async fn read_case(app: App, id: Id) -> Result<Case, ApiError> {
    let report = app.service.export(id).await?.audit().map_err(ApiError::internal)?;
    report.case.ok_or_else(|| ApiError::internal(format!("the case of {id} does not replay")))
}

fn is_same_model(ours: &ModelPin, recorded: &ModelPin) -> bool {
    match (&ours.backend, &recorded.backend) {
        (Backend::Hosted(a), Backend::Hosted(b)) => {
            ours.id == recorded.id && a.base_url == b.base_url
        }
        _ => ours == recorded,
    }
}
