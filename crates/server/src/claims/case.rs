//! The case file, and the server's own audit of it. Both are too much work for an async thread.

use axum::{
    body::Bytes,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use openverdict_api::schema::Hex32;
use openverdict_audit::{Check, CheckId, CheckStatus, Status};
use openverdict_protocol::{Id, rules::Verification};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::cache::Key;
use crate::{ApiError, App, extract::Path, frame::Client, heavy::Keep};

/// The server's audit of its own record. It proves nothing to whoever doubts the server.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Recomputed {
    /// VERIFIED, FAILED or INCOMPLETE, which a claim is until it has ended.
    status: String,
    /// Each is true if there was something to recompute, and all of it agreed.
    commitments_recomputed: bool,
    truth_score_recomputed: bool,
    evidence_roots_recomputed: bool,
    /// The checks that failed or lacked what they need.
    issues: Vec<String>,
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct CaseFile(());

/// The case file as it stands, for `openverdict audit`. A run that was not revealed stays sealed.
#[utoipa::path(get, path = "/api/claims/{id}/case", tag = "claims", operation_id = "case_file",
    params(("id" = Hex32, Path)),
    responses(
        (status = 200, description = "An `.ovcase` file", body = CaseFile, content_type = "application/zip"),
        (status = 404, description = "`claim_not_found`"),
        (status = 503, description = "`busy`"),
    ))]
pub(super) async fn case_file(
    State(app): State<App>,
    client: Client,
    Path(id): Path<Id>,
) -> Result<Response, ApiError> {
    let bytes = match app.cache.get(Key::CaseFile(id)) {
        Some(kept) => kept,
        None => {
            let verification = app.claim(id).await?;
            let (service, claim) = (app.service.clone(), verification.id);
            let has_ended = verification.conclusion.is_some();
            let pack = async move {
                let export = service.export(claim).await?;
                let log = service.ledger().log();
                let is_whole = export.fault.is_none()
                    && !log.is_some_and(|log| log.lacks_cosignatures(&export.excerpt));
                let keep = Keep::for_good_if(has_ended && is_whole);
                Ok((Bytes::from(export.case_file.into_boxed_slice()), keep))
            };
            app.heavy_once(client, Key::CaseFile(claim), &verification, Box::pin(pack)).await?
        }
    };
    let headers = [
        (header::CONTENT_TYPE, "application/zip".into()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{id}.ovcase\"")),
    ];
    Ok((headers, bytes).into_response())
}

impl Recomputed {
    pub(super) async fn of(
        app: &App,
        client: Client,
        verification: &Verification,
    ) -> Result<Self, ApiError> {
        let (service, id) = (app.service.clone(), verification.id);
        let audit = async move {
            let export = service.export(id).await?;
            let report = export.audit().map_err(ApiError::internal)?;
            _ = service.note_audit(id, report.status);
            let json = serde_json::to_vec(&Self::from_checks(report.status, &report.checks));
            let keep = if export.fault.is_none() { Keep::WhileUnchanged } else { Keep::No };
            Ok((json.map_err(ApiError::internal)?.into(), keep))
        };
        let json = app.heavy_once(client, Key::Audit(id), verification, Box::pin(audit)).await?;
        serde_json::from_slice(&json).map_err(ApiError::internal)
    }

    pub(super) fn is_verified(&self) -> bool {
        self.status == Status::Verified.as_str()
    }

    fn from_checks(status: Status, checks: &[Check]) -> Self {
        let agrees = |id: CheckId| {
            let statuses = checks.iter().filter(|check| check.id == id).map(|check| check.status);
            statuses.max() == Some(CheckStatus::Pass)
        };
        let issue =
            |check: &Check| format!("{} {}: {}", check.id.as_str(), check.subject, check.detail);
        Self {
            status: status.as_str().into(),
            commitments_recomputed: agrees(CheckId::C2),
            truth_score_recomputed: agrees(CheckId::S1),
            evidence_roots_recomputed: agrees(CheckId::S4Manifest),
            issues: checks.iter().filter(|it| it.status > CheckStatus::Pass).map(issue).collect(),
        }
    }
}
