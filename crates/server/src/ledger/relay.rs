//! Signed commands from outside, and the blobs that an independent seat's commands cite.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    Extension,
    extract::{FromRequestParts, Request, State},
    http::{StatusCode, request::Parts},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_api::{Relayed, SignedCommands};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    rules::{Refusal, Signed},
};
use utoipa::ToSchema;

use super::policy::{RateClass, of_ledger, refused};
use crate::{
    ApiError, App,
    extract::{Json, read_body, require_type},
    guard::PublicWrite,
};

const HEADER: &str = "OpenVerdict-Commands";
const MAX_BLOBS: usize = 64;
/// Room for five pages of the largest size, and their texts.
const MAX_DELIVERY_BYTES: usize = 192 << 20;
/// How long a delivered command must still be good for.
const STORING_MS: u64 = 60_000;

/// The seats with a request under way. One at a time bounds what a seat can make the server hold.
#[derive(Default)]
pub(super) struct Busy(Mutex<BTreeSet<(Id, PublicKey)>>);

struct Turn(Arc<Busy>, (Id, PublicKey));

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct FramedBlobs(());

/// Relays a signed command, such as a proposal, a challenge, a withdrawal or a juror's step.
///
/// It is on the ledger when this answers. A drawn seat's steps count against no rate limit, nor do
/// withdrawals on the embedded ledger.
#[utoipa::path(post, path = "/api/ledger/commands", tag = "ledger", operation_id = "relayCommands",
    request_body = SignedCommands,
    responses(
        (status = 200, description = "It was applied", body = Relayed),
        (status = 403, description = "`bad_signature`, `wrong_signer`, `not_relayed`, `writes_disabled`"),
        (status = 409, description = "The rules' refusal by its name, such as `too_late`; `blob_missing`"),
        (status = 429, description = "`rate_limited`, `faucet_spent`, `seat_busy`"),
        (status = 503, description = "`subsidy_cap_reached`"),
    ))]
pub(super) async fn commands(
    State(app): State<App>,
    Extension(busy): Extension<Arc<Busy>>,
    mut parts: Parts,
    Json(SignedCommands { commands }): Json<SignedCommands>,
) -> Result<Json<Relayed>, ApiError> {
    let class = app.screen(&commands).await?;
    // Citing a blob makes it public, so a seat must show that it has what it cites.
    if cited_by(&commands).next().is_some() {
        let message = "a command that cites a blob goes with it, to /api/ledger/deliveries";
        return Err(ApiError::new(StatusCode::CONFLICT, "blob_missing", message));
    }
    let turn = match class {
        RateClass::Seat(id) => Some(busy.enter(id, commands[0].signer)?),
        RateClass::Owed if app.is_open_to(&parts.headers) => None,
        RateClass::Owed | RateClass::Public => {
            PublicWrite::from_request_parts(&mut parts, &app).await?;
            app.charge(&commands[0])?;
            None
        }
    };
    apply(app, commands, turn).await
}

/// Relays a drawn seat's approval, failure or speech, with the blob that it cites.
///
/// The body is that blob and then the pages of its run, each after its length in eight bytes,
/// big-endian. The pages stay private until the seat's reveal.
#[utoipa::path(post, path = "/api/ledger/deliveries", tag = "ledger", operation_id = "relayDelivery",
    params(("OpenVerdict-Commands" = String, Header, description = "The body of `/api/ledger/commands`, in base64")),
    request_body(content = FramedBlobs, content_type = "application/octet-stream"),
    responses(
        (status = 200, description = "It was applied", body = Relayed),
        (status = 403, description = "`bad_signature`, `wrong_signer`, `not_relayed`"),
        (status = 409, description = "The rules' refusal by its name, such as `already_challenged`"),
        (status = 429, description = "`seat_busy`"),
    ))]
pub(super) async fn deliver(
    State(app): State<App>,
    Extension(busy): Extension<Arc<Busy>>,
    request: Request,
) -> Result<Json<Relayed>, ApiError> {
    require_type(request.headers(), "application/octet-stream")?;
    let header = request.headers().get(HEADER).and_then(|it| BASE64_STANDARD.decode(it).ok());
    let SignedCommands { commands } = header
        .and_then(|json| serde_json::from_slice(&json).ok())
        .ok_or_else(|| ApiError::invalid(HEADER, "send the commands' JSON, in base64"))?;
    let cited: Vec<_> = cited_by(&commands).collect();
    let (RateClass::Seat(id), &[cited]) = (app.screen(&commands).await?, &cited[..]) else {
        return Err(ApiError::invalid(HEADER, "send one command of a seat that cites a blob"));
    };
    let turn = busy.enter(id, commands[0].signer)?;
    let body = read_body(&app, request, MAX_DELIVERY_BYTES).await?;
    let blobs = unframe(&body).ok_or_else(|| {
        ApiError::invalid("body", format!("send 1 to {MAX_BLOBS} blobs, each after its length"))
    })?;
    if blobs.first().map(Hash::of) != Some(cited) {
        return Err(ApiError::invalid("body", "its first blob is not the one that is cited"));
    }
    let now_ms = app.service.now_ms_of(id).await?;
    // Otherwise a seat could store blobs again and again, by letting its command expire meanwhile.
    if commands.iter().any(|it| it.message.expires_at_ms < now_ms + STORING_MS) {
        return Err(refused(Refusal::Expired));
    }
    app.service.store_blobs(&blobs).await?;
    drop(body);
    apply(app, commands, Some(turn)).await
}

/// It runs to its end even if the caller hangs up.
async fn apply(
    app: App,
    commands: Vec<Signed>,
    turn: Option<Turn>,
) -> Result<Json<Relayed>, ApiError> {
    let applying = tokio::spawn(async move {
        let _turn = turn;
        app.service.relay(commands).await
    });
    let events = applying.await.map_err(ApiError::internal)?.map_err(of_ledger)?;
    Ok(Json(Relayed { events }))
}

fn cited_by(commands: &[Signed]) -> impl Iterator<Item = Hash> {
    commands.iter().filter_map(|signed| signed.message.command.cited_blob())
}

fn unframe(mut body: &[u8]) -> Option<Vec<&[u8]>> {
    let mut blobs = Vec::new();
    while !body.is_empty() && blobs.len() < MAX_BLOBS {
        let (length, rest) = body.split_first_chunk()?;
        let (blob, rest) = rest.split_at_checked(u64::from_be_bytes(*length).try_into().ok()?)?;
        blobs.push(blob);
        body = rest;
    }
    body.is_empty().then_some(blobs)
}

impl Busy {
    fn enter(self: Arc<Self>, id: Id, signer: PublicKey) -> Result<Turn, ApiError> {
        if self.seats().insert((id, signer)) {
            return Ok(Turn(self, (id, signer)));
        }
        let message = "this seat has another request under way on this claim";
        let busy = ApiError::new(StatusCode::TOO_MANY_REQUESTS, "seat_busy", message);
        Err(busy.retry_after(Duration::from_secs(1)))
    }

    fn seats(&self) -> MutexGuard<'_, BTreeSet<(Id, PublicKey)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.seats().remove(&self.1);
    }
}
