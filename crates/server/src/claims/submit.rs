//! New claims: anyone's fact-check, and the operator's claim with money on it.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
};
use openverdict_api::{
    Accepted, FactCheck, WebhookTarget,
    schema::{Mist, Moment, WebAddress},
};
use openverdict_engine::Options;
use openverdict_protocol::{
    claim::{Submission, SubmissionError, public_url},
    rules::{Budget, Optimistic, Refusal},
};
use openverdict_service::{Request, Webhook};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{
    ApiError, App,
    extract::Json,
    guard::{Operator, PublicWrite},
};

pub(super) const DEFAULT_WINDOW_MS: u64 = 24 * 3_600_000;

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct NewClaim {
    #[schema(min_length = 5, max_length = 1000)]
    statement: String,
    #[schema(max_length = 2000)]
    resolution_criteria: Option<String>,
    #[schema(max_length = 20000)]
    text: Option<String>,
    #[schema(value_type = Option<Vec<WebAddress>>, max_items = 5)]
    urls: Option<Vec<String>>,
    /// Named outcomes, in place of YES and NO. Numeric ranges may not overlap.
    #[schema(max_items = 16)]
    options: Option<Vec<String>>,
    /// The only page that jurors may cite.
    #[schema(value_type = Option<WebAddress>)]
    source: Option<String>,
    /// The last instant that the question is about. By default it is read from the question's words.
    deadline: Option<Moment>,
    not_before: Option<Moment>,
    evidence_cutoff: Option<Moment>,
    webhook: Option<WebhookTarget>,
    /// 1 goes straight to a jury. 2 waits for a proposal, and has a jury only if that is challenged.
    #[schema(minimum = 1, maximum = 2, default = 1)]
    mode: Option<u8>,
    committee_budget: Option<Mist>,
    evidence_budget: Option<Mist>,
    /// Needed in mode 2, and refused in mode 1, as are the windows.
    bond: Option<Mist>,
    /// From the claim's start. A day by default.
    #[schema(minimum = 1, maximum = 2592000000_u64)]
    proposal_window_ms: Option<u64>,
    /// From the proposal. A day by default.
    #[schema(minimum = 1, maximum = 2592000000_u64)]
    challenge_window_ms: Option<u64>,
    /// From a jury's verdict. By default it is the server's, and with 0 the verdict is final at once.
    #[schema(maximum = 2592000000_u64)]
    appeal_window_ms: Option<u64>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "it only describes the header")]
pub(super) struct Idempotency {
    /// For a day, the same request with this key gets the same answer. Make it random: keys are not
    /// kept apart by client.
    #[param(rename = "Idempotency-Key", nullable = false, min_length = 1, max_length = 255)]
    key: Option<String>,
}

/// Puts a claim to a jury. Once this answers, the submission is on disk.
#[utoipa::path(post, path = "/api/fact-checks", tag = "claims", operation_id = "submit_fact_check",
    params(Idempotency), request_body = FactCheck,
    responses(
        (status = 200, description = "Accepted", body = Accepted),
        PublicWrite,
        (status = 422, description = "`idempotency_key_reused`"),
        (status = 503, description = "`queue_full`, `token_cap_reached`, `subsidy_cap_reached`, `WEATHER_NOT_CLEAR`"),
    ))]
pub(crate) async fn fact_check(
    State(app): State<App>,
    caller: PublicWrite,
    headers: HeaderMap,
    Json(asked): Json<FactCheck>,
) -> Result<Json<Accepted>, ApiError> {
    let request = request(asked, &app, &headers, "claim")?;
    accept(&app, Request { is_public: !caller.is_operator, ..request }).await
}

/// Opens a claim with a budget from the operator's account, or one on the optimistic path.
#[utoipa::path(post, path = "/api/claims", tag = "claims", operation_id = "open_claim",
    security(("operator" = [])), params(Idempotency), request_body = NewClaim,
    responses(
        (status = 201, description = "Accepted", body = Accepted),
        Operator,
        (status = 422, description = "`idempotency_key_reused`"),
        (status = 503, description = "`queue_full`, `token_cap_reached`, `subsidy_cap_reached`, `WEATHER_NOT_CLEAR`"),
    ))]
pub(super) async fn open(
    State(app): State<App>,
    _: Operator,
    headers: HeaderMap,
    Json(new): Json<NewClaim>,
) -> Result<(StatusCode, Json<Accepted>), ApiError> {
    let (optimistic, budget) = (new.optimistic()?, new.budget(app.options.budget)?);
    let asked = FactCheck {
        claim: new.statement,
        resolution_criteria: new.resolution_criteria,
        text: new.text,
        urls: new.urls,
        options: new.options,
        source: new.source,
        deadline: new.deadline,
        not_before: new.not_before,
        evidence_cutoff: new.evidence_cutoff,
        webhook: new.webhook,
    };
    let mut request = Request { optimistic, ..request(asked, &app, &headers, "statement")? };
    request.options.budget = budget;
    request.options.appeal_window_ms =
        new.appeal_window_ms.unwrap_or(app.settings.appeal_window_ms());
    Ok((StatusCode::CREATED, accept(&app, request).await?))
}

pub(super) async fn accept(app: &App, request: Request) -> Result<Json<Accepted>, ApiError> {
    let not_before = request.options.not_before_ms.map(Moment);
    let evidence_cutoff = request.options.evidence_cutoff_ms.map(Moment);
    let accepted = app.service.submit(request).await?;
    let (id, receipt) = (accepted.item.verification_id, accepted.receipt);
    Ok(Json(Accepted { claim_id: id, queue_id: id, not_before, evidence_cutoff, receipt }))
}

pub(super) fn request(
    asked: FactCheck,
    app: &App,
    headers: &HeaderMap,
    name: &str,
) -> Result<Request, ApiError> {
    let urls = asked.urls.unwrap_or_default();
    let (criteria, text) = (asked.resolution_criteria.as_deref(), asked.text.as_deref());
    let submission = Submission::new(&asked.claim, criteria, text, &urls)
        .and_then(|it| {
            it.with_options(&asked.options.unwrap_or_default())?
                .with_source(asked.source.as_deref())
        })
        .and_then(|it| it.check_answerable().map(|()| it));
    let submission = submission.map_err(|error| {
        let field = match (&error, urls.iter().position(|url| public_url(url).is_none())) {
            (
                SubmissionError::Statement(_)
                | SubmissionError::Wordless
                | SubmissionError::OpenQuestion,
                _,
            ) => name.into(),
            (SubmissionError::Options(_), _) => "options".into(),
            (SubmissionError::Source(_), _) => "source".into(),
            (SubmissionError::Criteria(_), _) => "resolutionCriteria".into(),
            (SubmissionError::Text(_), _) => "text".into(),
            (SubmissionError::Url(_), Some(at)) => format!("urls[{at}]"),
            _ => "urls".into(),
        };
        ApiError::invalid(&field, error)
    })?;
    let mut options = Options::clone(&app.options);
    options.not_before_ms = asked.not_before.map(|moment| moment.0);
    options.deadline_ms = asked.deadline.map(|moment| moment.0);
    options.evidence_cutoff_ms = asked.evidence_cutoff.map(|moment| moment.0);

    let webhook = asked.webhook.map(|it| Webhook::new(&it.url, &it.secret)).transpose()?;
    Ok(Request {
        idempotency_key: idempotency_key(headers),
        webhook,
        ..Request::new(submission, options)
    })
}

/// Each byte stands for itself, so that no two keys fall together.
pub(super) fn idempotency_key(headers: &HeaderMap) -> Option<String> {
    Some(headers.get("idempotency-key")?.as_bytes().iter().copied().map(char::from).collect())
}

impl NewClaim {
    fn budget(&self, usual: Budget) -> Result<Budget, ApiError> {
        let budget = Budget {
            committee: self.committee_budget.map_or(usual.committee, |mist| mist.0),
            evidence: self.evidence_budget.map_or(usual.evidence, |mist| mist.0),
            ..usual
        };
        let larger =
            if budget.evidence > budget.committee { "evidenceBudget" } else { "committeeBudget" };
        budget.total().map(|_| budget).map_err(|refusal| ApiError::invalid(larger, refusal))
    }

    fn optimistic(&self) -> Result<Option<Optimistic>, ApiError> {
        let Self { bond, proposal_window_ms: proposal, challenge_window_ms: challenge, .. } = *self;
        match self.mode {
            Some(2) => {}
            None | Some(1)
                if bond.is_none() && proposal.or(challenge).or(self.appeal_window_ms).is_none() =>
            {
                return Ok(None);
            }
            None | Some(1) => {
                return Err(ApiError::invalid("mode", "a bond or a window needs mode 2"));
            }
            Some(_) => return Err(ApiError::invalid("mode", "give 1 (direct) or 2 (optimistic)")),
        }
        if self.appeal_window_ms > Some(30 * DEFAULT_WINDOW_MS) {
            return Err(ApiError::invalid("appealWindowMs", Refusal::InvalidWindow));
        }
        let terms = Optimistic {
            bond: bond.ok_or_else(|| ApiError::invalid("bond", "mode 2 needs one"))?.0,
            proposal_window_ms: proposal.unwrap_or(DEFAULT_WINDOW_MS),
            challenge_window_ms: challenge.unwrap_or(DEFAULT_WINDOW_MS),
        };
        let is_proposal_sound = Optimistic { challenge_window_ms: 1, ..terms }.validate().is_ok();
        terms.validate().map(|()| Some(terms)).map_err(|refusal| match refusal {
            Refusal::InvalidWindow if is_proposal_sound => {
                ApiError::invalid("challengeWindowMs", refusal)
            }
            Refusal::InvalidWindow => ApiError::invalid("proposalWindowMs", refusal),
            _ => ApiError::invalid("bond", refusal),
        })
    }
}
