//! The front page: the form that puts a claim to a jury, and the latest verdicts.

mod form;
mod submit;

use std::cmp::Reverse;

use axum::{Router, extract::State, routing::get};
use maud::{Markup, html};
use openverdict_protocol::{Id, claim::ClaimState};
use openverdict_service as service;
use openverdict_service::Row;
use serde::Deserialize;

use self::form::Form;
use super::{
    PageError,
    layout::{Page, script, stylesheet},
    listing::listing,
    parts::empty,
    status::{Outlook, has_local_jurors},
};
use crate::{ApiError, App, extract::Query};

const PITCH: &str = "Five AI jurors research your claim on their own, vote under seal, and leave a \
    record that anyone can check.";
const RECENT: u32 = 5;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/", get(show).post(submit::post))
}

/// A link can fill in the statement, or all of an earlier claim.
#[derive(Deserialize)]
struct Start {
    statement: Option<String>,
    again: Option<Id>,
}

async fn show(
    State(app): State<App>,
    start: Result<Query<Start>, ApiError>,
) -> Result<Page, PageError> {
    let Query(Start { statement, again }) = start?;
    let form = match again {
        Some(id) => {
            let terms = match app.service.find_claim(id).await? {
                Some(claim) => claim.terms,
                None => app.queued(id)?.item.terms,
            };
            Form::repeating(app.service.reader().submission(&terms).await?)?
        }
        None => Form::starting_with(statement.unwrap_or_default())?,
    };
    Ok(page(&app, &form).await)
}

/// It cannot fail, so that a store's outage loses nothing that was typed.
async fn page(app: &App, form: &Form) -> Page {
    let earlier = submit::askings(app, &form.statement).unwrap_or_default();
    let body = html! {
        h1 { "Put a claim to a jury" }
        p.lede { (PITCH) }
        .with-margin.opening {
            (form.render(app, earlier))
            aside.margin aria-label="The court" {
                @if let Ok(outlook) = Outlook::of(app).await {
                    h2.eyebrow { "The court now" }
                    (outlook.summary())
                    @if has_local_jurors(app) { p.outlook { "Its jurors are small models, and a weak jury." } }
                    p.small { a href="/status" { "See the status" } }
                }
                h2.eyebrow { "How it works" }
                (steps())
            }
        }
        section.section {
            h2 { "Recent verdicts" }
            @match recent(app) {
                Ok(rows) if rows.is_empty() => (empty("No verdict yet", html! { "The first will appear here." })),
                Ok(rows) => {
                    (listing(&rows, app.now_ms()))
                    p { a href="/claims" { "All claims, decided and open" } }
                }
                Err(_) => (empty("The verdicts cannot be read just now", html! { "Try again shortly." })),
            }
        }
    };
    Page {
        title: "Put a claim to a jury".into(),
        description: PITCH.into(),
        section: "/",
        head: html! { (stylesheet("court.css")) (script("ask.js")) },
        body,
        ..Page::default()
    }
}

fn steps() -> Markup {
    html! {
        ol.steps {
            li { strong { "Research." } " Five jurors, drawn from at least three families of model, look for evidence on both sides." }
            li { strong { "Sealed votes." } " None sees another’s vote until all five are cast." }
            li { strong { "Verdict." } " It takes four of five. A split jury debates, and votes once more." }
            li { strong { "Proof." } " You can " a href="/verify" { "replay the whole record" } " in your own browser." }
        }
    }
}

fn recent(app: &App) -> Result<Vec<Row>, ApiError> {
    use ClaimState::{Answered, No, Unresolved, Yes};

    let mut rows = Vec::new();
    for state in [Yes, No, Answered, Unresolved] {
        let query = service::Query { state: Some(state), limit: RECENT, ..Default::default() };
        rows.extend(app.service.claims(query)?.rows);
    }
    rows.sort_by_key(|row| Reverse(row.updated_at_ms));
    rows.truncate(RECENT as usize);
    Ok(rows)
}
