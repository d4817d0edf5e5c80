//! One seat's run: sealed until its reveal, and then whole.

use axum::extract::State;
use openverdict_api::schema::{Hex32, OutcomeWord};
use openverdict_protocol::{
    Hash, Id, RunKey,
    juror::{Answer, Bundle, FailureRecord, Seen},
    rules::SeatRun,
    seal::Sealed,
    vote::Outcome,
};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    cache::{Key, Rendered},
    run_of,
    view::Deadlines,
};
use crate::{ApiError, App, extract::Path};

/// What is not public yet is null.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RunProof {
    #[schema(value_type = Hex32)]
    run_id: Id,
    /// The attempt's own id, which the run's hashes cover.
    #[schema(value_type = Hex32)]
    claim_id: Id,
    #[schema(value_type = Hex32)]
    verification_id: Id,
    phase: u8,
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    #[schema(value_type = Hex32)]
    jury_seat_id: Id,
    #[schema(value_type = Option<Hex32>)]
    prompt_hash: Option<Hash>,
    #[schema(value_type = Option<Hex32>)]
    input_hash: Option<Hash>,
    #[schema(value_type = Option<Hex32>)]
    output_hash: Option<Hash>,
    #[schema(value_type = Option<Hex32>)]
    run_hash: Option<Hash>,
    gateway: Option<GatewayIds>,
    claim_deadlines: Deadlines,
    #[schema(value_type = Option<Hex32>)]
    commitment: Option<Hash>,
    #[schema(value_type = Option<Hex32>)]
    sealed_blob_id: Option<Hash>,
    /// The sealed run, as in a case file.
    #[schema(value_type = Option<Object>)]
    sealed: Option<Sealed>,
    revealed: bool,
    reveal: Option<RevealedVote>,
    /// What `sealed` opens to. It stays null if that is not the run that the seat committed to.
    #[schema(value_type = Option<Object>)]
    bundle: Option<Bundle>,
    /// The record of a run that voided its attempt, as in a case file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    failure: Option<FailureRecord>,
}

/// Those of the run's last call.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct GatewayIds {
    #[serde(skip_serializing_if = "Option::is_none")]
    gateway_request_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    devshard_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_fingerprint: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RevealedVote {
    #[schema(value_type = OutcomeWord)]
    outcome: Outcome,
    confidence_bps: u16,
    /// The AES-256-GCM key of `sealed`.
    #[schema(value_type = Hex32)]
    run_key: RunKey,
    late: bool,
}

/// The proof of one seat's run, in any attempt of a claim.
#[utoipa::path(get, path = "/api/claims/{id}/runs/{run}/proof", tag = "claims", operation_id = "run_proof",
    params(("id" = Hex32, Path), ("run" = Hex32, Path, description = "A `runId` in the claim's `commitments`")),
    responses(
        (status = 200, description = "As much as is public", body = RunProof),
        (status = 404, description = "`claim_not_found`, `run_not_found`"),
    ))]
pub(super) async fn proof(
    State(app): State<App>,
    Path((id, run)): Path<(Id, Id)>,
) -> Result<Rendered, ApiError> {
    let key = Key::Proof { id, run };
    if let Some(kept) = app.cache.get(key) {
        return Ok(Rendered(kept));
    }
    let verification = app.claim(id).await?;
    let SeatRun { attempt, phase, seat, run_id } = run_of(&verification, run)?;
    let mut reader = app.service.reader();
    let sealed = reader.sealed(seat).await?;
    let bundle = reader.run(seat).await?;
    let own_void = attempt.void.filter(|void| void.jury_seat_id == Some(seat.id));
    let proof = RunProof {
        run_id,
        claim_id: attempt.attempt_id,
        verification_id: verification.id,
        phase: phase as u8,
        agent_profile_id: seat.agent.agent_profile_id,
        jury_seat_id: seat.id,
        prompt_hash: bundle.as_ref().map(|bundle| bundle.audit.prompt_hash),
        input_hash: bundle.as_ref().map(|bundle| bundle.audit.input_hash),
        output_hash: seat.revealed.map(|revealed| revealed.output_hash),
        run_hash: seat.approval.map(|approval| approval.run_hash),
        gateway: bundle.as_ref().and_then(GatewayIds::of),
        claim_deadlines: Deadlines::of(&verification, attempt),
        commitment: seat.commitment,
        sealed_blob_id: seat.approval.map(|approval| approval.sealed_hash),
        sealed,
        revealed: seat.revealed.is_some(),
        reveal: seat.revealed.map(|revealed| RevealedVote {
            outcome: revealed.vote.outcome,
            confidence_bps: revealed.vote.confidence_bps,
            run_key: revealed.run_key,
            late: revealed.late,
        }),
        bundle,
        failure: reader.record(own_void.and_then(|void| void.record_hash)).await?,
    };
    Ok(app.cache.render(key, &proof, verification.conclusion.is_some() && reader.is_whole()))
}

impl GatewayIds {
    fn of(bundle: &Bundle) -> Option<Self> {
        let Seen::Reply(call) = &bundle.observations.last()?.seen else { return None };
        let Answer::Completion(body) = &call.answer else { return None };
        let body: Value = serde_json::from_str(body).unwrap_or_default();
        Some(Self {
            gateway_request_id: call.gateway.get("x-request-id").cloned(),
            devshard_id: call.gateway.get("x-devshard-id").cloned(),
            system_fingerprint: body["system_fingerprint"].as_str().map(Into::into),
        })
    }
}
