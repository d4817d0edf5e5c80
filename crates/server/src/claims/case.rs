//! The case file, and the server's own audit of it. Both are too much work for an async thread.

use axum::{
    body::Bytes,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use openverdict_api::schema::Hex32;
use openverdict_audit::{Check, CheckId, CheckStatus, Status};
use openverdict_protocol::Id;
use serde::Serialize;
use utoipa::ToSchema;

use super::cache::Key;
use crate::{ApiError, App, extract::Path};

/// The server's audit of its own record. It proves nothing to whoever doubts the server.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Recomputed {
    /// VERIFIED, FAILED or INCOMPLETE, which a claim is until it has ended.
    status: &'static str,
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
    Path(id): Path<Id>,
) -> Result<Response, ApiError> {
    let bytes = match app.cache.get(Key::CaseFile(id)) {
        Some(kept) => kept,
        None => {
            let verification = app.claim(id).await?;
            let (service, claim) = (app.service.clone(), verification.id);
            let export = app.heavy(async move { Ok(service.export(claim).await?) }).await?;
            let bytes = Bytes::from(export.case_file.into_boxed_slice());
            if export.fault.is_none() && verification.conclusion.is_some() {
                app.cache.keep(Key::CaseFile(id), bytes.clone());
            }
            bytes
        }
    };
    let headers = [
        (header::CONTENT_TYPE, "application/zip".into()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{id}.ovcase\"")),
    ];
    Ok((headers, bytes).into_response())
}

impl Recomputed {
    pub(super) async fn of(app: &App, id: Id) -> Result<Self, ApiError> {
        let service = app.service.clone();
        let audit = async move { service.export(id).await?.audit().map_err(ApiError::internal) };
        let report = app.heavy(audit).await?;
        Ok(Self::from_checks(report.status, &report.checks))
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
            status: status.as_str(),
            commitments_recomputed: agrees(CheckId::C2),
            truth_score_recomputed: agrees(CheckId::S1),
            evidence_roots_recomputed: agrees(CheckId::S4Manifest),
            issues: checks.iter().filter(|it| it.status > CheckStatus::Pass).map(issue).collect(),
        }
    }
}
