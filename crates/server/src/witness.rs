//! A witness, by C2SP's `tlog-witness`: it cosigns a log's checkpoint only if that extends the last.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{DefaultBodyLimit, Path, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::{Next, from_fn},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use openverdict_database::{Database, Tx, params};
use openverdict_protocol::{
    SecretKey,
    log::{AddCheckpoint, VerifierKey, WitnessRefusal},
    time::Clock,
};
use sha2::{Digest, Sha256};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::Settings;

const PATIENCE: Duration = Duration::from_secs(10);
const MAX_BODY_BYTES: usize = 64 << 10;
const MIGRATIONS: &[&str] =
    &["CREATE TABLE witness_checkpoints (origin TEXT PRIMARY KEY, note TEXT NOT NULL);"];

pub struct Witness {
    pub database: Database,
    pub key: VerifierKey,
    pub secret: SecretKey,
    pub logs: Vec<VerifierKey>,
    pub clock: Arc<dyn Clock>,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Refused(#[from] WitnessRefusal),
    #[error(transparent)]
    Database(#[from] openverdict_database::Error),
}

impl Witness {
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: CancellationToken,
    ) -> std::io::Result<()> {
        self.database.migrate("witness", MIGRATIONS).map_err(std::io::Error::other)?;
        let routes = Router::new()
            .route("/add-checkpoint", post(add_checkpoint))
            .route("/{origin}/checkpoint", get(checkpoint))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(from_fn(async |request: Request, next: Next| {
                timeout(PATIENCE, next.run(request)).await.or(Err(StatusCode::REQUEST_TIMEOUT))
            }));
        crate::frame::accept(
            listener,
            routes.with_state(Arc::new(self)),
            Router::new(),
            &Settings::default(),
            shutdown,
        )
        .await;
        Ok(())
    }

    /// Checking and keeping are one transaction, so that no two requests can both extend one checkpoint.
    fn cosign(&self, tx: &Tx, request: &AddCheckpoint) -> Result<String, Failure> {
        let log = request.log(&self.logs)?;
        tx.lock("witness")?;
        let note = request.check(log, last(tx, log)?.as_deref())?;
        let line = self
            .key
            .cosign(&self.secret, &note, self.clock.now_ms() / 1_000)
            .map_err(WitnessRefusal::Signature)?;
        let keep = "INSERT INTO witness_checkpoints VALUES (?1, ?2) ON CONFLICT (origin) DO UPDATE SET note = ?2";
        tx.execute(keep, params![log.name(), note + &line])?;
        Ok(line)
    }
}

fn last(tx: &Tx, log: &VerifierKey) -> Result<Option<String>, Failure> {
    let query = "SELECT note FROM witness_checkpoints WHERE origin = ?1";
    Ok(tx.optional(query, params![log.name()])?.map(|(note,)| note))
}

async fn add_checkpoint(
    State(witness): State<Arc<Witness>>,
    body: String,
) -> Result<String, Failure> {
    let request: AddCheckpoint = body.parse()?;
    // Only a log's own signature earns a turn at the database.
    match request.check(request.log(&witness.logs)?, None) {
        Err(refusal @ (WitnessRefusal::Malformed(_) | WitnessRefusal::Signature(_))) => {
            Err(refusal.into())
        }
        _ => witness.database.clone().write_async(move |tx| witness.cosign(tx, &request)).await,
    }
}

async fn checkpoint(
    State(witness): State<Arc<Witness>>,
    Path(origin): Path<String>,
) -> Result<String, Failure> {
    let log = witness.logs.iter().find(|it| format!("{:x}", Sha256::digest(it.name())) == origin);
    let note = log.map(|log| witness.database.read(|tx| last(tx, log))).transpose()?;
    Ok(note.flatten().ok_or(WitnessRefusal::UnknownLog)?)
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match &self {
            Self::Refused(WitnessRefusal::Conflict(size)) => {
                return (
                    StatusCode::CONFLICT,
                    [(CONTENT_TYPE, "text/x.tlog.size")],
                    format!("{size}\n"),
                )
                    .into_response();
            }
            Self::Refused(WitnessRefusal::UnknownLog) => StatusCode::NOT_FOUND,
            Self::Refused(WitnessRefusal::Signature(_)) => StatusCode::FORBIDDEN,
            Self::Refused(WitnessRefusal::Inconsistent) => {
                tracing::warn!("a log's checkpoint was refused, since it does not extend the last");
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Self::Refused(_) => StatusCode::BAD_REQUEST,
            Self::Database(error) => {
                tracing::error!(%error, "the witness cannot use its database");
                return StatusCode::SERVICE_UNAVAILABLE.into_response();
            }
        };
        (status, format!("{self}\n")).into_response()
    }
}
