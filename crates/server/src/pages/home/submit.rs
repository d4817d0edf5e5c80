//! Takes the form to the API's own handlers, behind the API's own guard.

use std::cmp::Reverse;

use axum::{
    extract::{FromRequestParts, Request, State},
    http::{HeaderMap, HeaderValue, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use openverdict_api::FactCheck;
use openverdict_protocol::{Hash, Id, claim::Submission};
use openverdict_service::{MAX_PAGE, Query};

use super::{
    form::{Fault, Form},
    page,
};
use crate::{
    ApiError, App,
    claims::submit::fact_check,
    extract::{HAS_NUL, Json, read_body, require_type},
    guard::PublicWrite,
    pages::{
        PageError,
        listing::{listing, with_queued},
        parts::{count, sentence},
    },
    routes::extraction::{Extraction, ExtractionRequest, extract_claim},
};

/// Room for every field at its longest, at twelve bytes for each character.
const MAX_FORM_BYTES: usize = 768 << 10;

/// Which button was pressed.
#[derive(Clone, Copy)]
enum Step {
    Ask,
    Pick,
    /// One of the picks becomes the statement.
    Choose,
}

pub(super) async fn post(State(app): State<App>, request: Request) -> Result<Response, PageError> {
    let (mut parts, body) = request.into_parts();
    let mut form = Form::starting_with(String::new())?;
    let read = read(&app, Request::from_parts(parts.clone(), body), &mut form).await;
    let (error, field) = match read {
        Err(error) => (Some(error), None),
        Ok(Step::Choose) => (None, None),
        Ok(Step::Pick) => {
            let picked = pick(&app, &mut parts, &form.article).await;
            (picked.map(|picks| form.picks = Some(picks)).err(), Some("article"))
        }
        Ok(Step::Ask) => match ask(&app, &mut parts, &form).await {
            Ok(id) => return Ok(Redirect::to(&format!("/claims/{id}")).into_response()),
            Err(error) => (Some(error), None),
        },
    };
    let Some(error) = error else { return Ok(page(&app, &form).await.into_response()) };
    let field = field.or_else(|| field_of(&error));
    form.fault = Some(Fault { field, words: words(&error, field.is_some()) });
    Ok(error.respond_with(page(&app, &form).await))
}

async fn read(app: &App, request: Request, form: &mut Form) -> Result<Step, ApiError> {
    require_type(request.headers(), "application/x-www-form-urlencoded")?;
    let body = read_body(app, request, MAX_FORM_BYTES).await?;
    let (mut step, mut chosen, mut unfit) = (Step::Ask, String::new(), None);
    for (name, value) in url::form_urlencoded::parse(&body) {
        let field = match &*name {
            "statement" => &mut form.statement,
            "text" => &mut form.text,
            "urls" => &mut form.urls,
            "criteria" => &mut form.criteria,
            "article" => &mut form.article,
            "nonce" => &mut form.nonce,
            "chosen" => {
                step = Step::Choose;
                &mut chosen
            }
            "pick" => {
                step = Step::Pick;
                continue;
            }
            _ => continue,
        };
        // Browsers send each line break as two characters, which would count twice.
        *field = value.replace("\r\n", "\n").replace('\0', "\u{fffd}");
        if value.contains('\0') {
            unfit = Some(ApiError::invalid(&name, HAS_NUL));
        }
    }
    if let Step::Choose = step {
        form.statement = chosen;
    }
    unfit.map_or(Ok(step), Err)
}

async fn ask(app: &App, parts: &mut Parts, form: &Form) -> Result<Id, ApiError> {
    let caller = PublicWrite::from_request_parts(parts, app).await?;
    let Form { nonce, statement, criteria, text, urls, .. } = form;
    // The words are part of the key, so that a form which was sent and then edited is a new claim.
    let sent = serde_json::to_vec(&[nonce, statement, criteria, text, urls]);
    let key = Hash::of(sent.map_err(ApiError::internal)?).to_string();
    let mut headers = HeaderMap::new();
    headers.insert("idempotency-key", HeaderValue::try_from(key).map_err(ApiError::internal)?);

    let urls = urls.split('\n').map(str::trim).filter(|url| !url.is_empty()).map(Into::into);
    let asked = FactCheck {
        claim: statement.into(),
        resolution_criteria: Some(criteria.into()),
        text: Some(text.into()),
        urls: Some(urls.collect()),
        ..FactCheck::default()
    };
    Ok(fact_check(State(app.clone()), caller, headers, Json(asked)).await?.0.claim_id)
}

async fn pick(app: &App, parts: &mut Parts, article: &str) -> Result<Extraction, ApiError> {
    let caller = PublicWrite::from_request_parts(parts, app).await?;
    let article = article.trim();
    let request = if article.contains("://") && !article.contains(char::is_whitespace) {
        ExtractionRequest { url: Some(article.into()), text: None }
    } else {
        ExtractionRequest { url: None, text: Some(article.into()) }
    };
    Ok(extract_claim(State(app.clone()), caller, Json(request)).await?.0)
}

/// The form's name for the field that the API blames.
fn field_of(error: &ApiError) -> Option<&'static str> {
    match error.field()?.split('[').next()? {
        "claim" | "statement" => Some("statement"),
        "resolutionCriteria" | "criteria" => Some("criteria"),
        "text" => Some("text"),
        "urls" => Some("urls"),
        "article" => Some("article"),
        _ => None,
    }
}

fn words(error: &ApiError, is_beside_field: bool) -> String {
    let problem = sentence(error.problem());
    let wait = match error.wait().map(|wait| wait.as_secs_f64().ceil() as u64) {
        None => String::new(),
        Some(seconds @ ..=90) => format!(" Wait {}.", count(seconds.max(1), "second")),
        Some(seconds @ ..=5_400) => format!(" Wait {}.", count(seconds.div_ceil(60), "minute")),
        Some(seconds) => format!(" Wait {}.", count(seconds.div_ceil(3_600), "hour")),
    };
    let lead = if is_beside_field { "" } else { "The court could not take this. " };
    format!("{lead}{problem}{wait}")
}

const SHOWN: usize = 3;
const QUOTATION_MARKS: &str = "\"'`‘’‚“”„«»‹›「」『』";

/// Under any criteria, and whatever the case, accents, spacing, quotation marks and last stop.
pub(super) fn askings(app: &App, statement: &str) -> Result<Markup, ApiError> {
    let Ok(hash) = Submission::new(statement, None, None, &[]).map(|it| it.content_hash()) else {
        return Ok(Markup::default());
    };

    let newest = Query { limit: MAX_PAGE, ..Query::default() };
    let by_words = Query { text: Some(statement.trim().into()), ..newest.clone() };
    // Common words could bury the very same question, which its hash always finds.
    let by_hash = Query { content_hash: Some(hash), ..newest };

    let (mut rows, wanted) = (with_queued(app, by_words, MAX_PAGE)?.rows, fold(statement));
    rows.retain(|row| row.content_hash != hash && fold(&row.statement) == wanted);
    rows.extend(with_queued(app, by_hash, MAX_PAGE)?.rows);
    rows.sort_by_key(|row| Reverse(row.opened_at_ms));
    Ok(html! {
        @if !rows.is_empty() {
            .earlier {
                h2.eyebrow { "Asked before" }
                (listing(&rows[..rows.len().min(SHOWN)], app.now_ms()))
                p.hint {
                    @if rows.len() > SHOWN { "And " (count(rows.len() - SHOWN, "more time")) ". " }
                    "You can ask again. A new jury will sit, and both answers stay on record."
                }
            }
        }
    })
}

fn fold(statement: &str) -> String {
    let bare = openverdict_service::fold(statement).replace(|it| QUOTATION_MARKS.contains(it), "");
    let words: Vec<_> = bare.split_whitespace().collect();
    words.join(" ").trim_end_matches(['.', '。', '!', '?', ' ']).into()
}
