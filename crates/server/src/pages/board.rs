//! Every claim, with search, filters and paging.

use axum::{
    Router,
    extract::State,
    response::{IntoResponse, Response},
    routing::get,
};
use maud::{Markup, html};
use openverdict_protocol::{Hash, claim::ClaimState, rules::Stage};
use openverdict_service as service;
use serde::Deserialize;

use super::{
    PageError,
    layout::{Page, script, stylesheet},
    listing::{listing, with_queued},
    parts::{empty, sentence},
};
use crate::{ApiError, App, extract::Query};

const PAGE_ROWS: u32 = 25;
/// On the first page of all claims. The rest are under their own filter.
const QUEUED_ROWS: u32 = 10;

/// Its word in the address, its name, and what it keeps.
type View = (&'static str, &'static str, Option<ClaimState>, Option<Stage>);

const VIEWS: [View; 13] = [
    ("", "All", None, None),
    ("yes", "Yes", Some(ClaimState::Yes), None),
    ("no", "No", Some(ClaimState::No), None),
    ("answered", "Answered", Some(ClaimState::Answered), None),
    ("unresolved", "Unresolved", Some(ClaimState::Unresolved), None),
    ("queued", "Queued", Some(ClaimState::Queued), None),
    ("open", "In progress", Some(ClaimState::Open), None),
    ("unproposed", "Awaiting a proposal", Some(ClaimState::Open), Some(Stage::Created)),
    ("proposed", "Open to challenge", Some(ClaimState::Proposed), None),
    ("provisional", "Open to appeal", Some(ClaimState::Provisional), None),
    ("too-early", "Too early", Some(ClaimState::TooEarly), None),
    ("gave-up", "No verdict", Some(ClaimState::GaveUp), None),
    ("cancelled", "Cancelled", Some(ClaimState::Cancelled), None),
];

pub(super) fn routes() -> Router<App> {
    Router::new().route("/claims", get(show))
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filter {
    q: String,
    show: String,
    content_hash: Option<Hash>,
    before: Option<u64>,
}

async fn show(
    State(app): State<App>,
    filter: Result<Query<Filter>, ApiError>,
) -> Result<Response, PageError> {
    let Query(filter) = filter?;
    let view = VIEWS.into_iter().find(|view| view.0 == filter.show);
    let (.., state, stage) =
        view.ok_or_else(|| ApiError::invalid("show", "no list has this name"))?;
    let Filter { content_hash, before, .. } = filter;
    let text = Some(filter.q.clone());
    let query = service::Query { state, stage, text, content_hash, before, limit: PAGE_ROWS };
    let found = match (state, before) {
        (None, None) => with_queued(&app, query, QUEUED_ROWS),
        _ => app.service.claims(query).map_err(ApiError::from),
    };
    match found {
        Ok(found) => Ok(filter.page(None, filter.results(&found, app.now_ms())).into_response()),
        Err(error) if error.field() == Some("q") => {
            Ok(error.respond_with(filter.page(Some(error.problem()), Markup::default())))
        }
        Err(error) => Err(error.into()),
    }
}

impl Filter {
    fn address(&self) -> String {
        let pairs = [
            ("q", self.q.clone()),
            ("show", self.show.clone()),
            ("contentHash", self.content_hash.map(|it| it.to_string()).unwrap_or_default()),
            ("before", self.before.map(|it| it.to_string()).unwrap_or_default()),
        ];
        let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        if query.is_empty() { "/claims".into() } else { format!("/claims?{query}") }
    }

    fn page(&self, fault: Option<&str>, results: Markup) -> Page {
        let body = html! {
            h1 { "Verdicts and open claims" }
            form.search action="/claims" role="search" {
                .field {
                    label for="q" { "Search" }
                    .row {
                        input #q type="search" name="q" value=(self.q) dir="auto" aria-describedby="q-hint"
                            aria-invalid=[fault.map(|_| "true")] autofocus[fault.is_some()];
                        button { "Search" }
                    }
                    @match fault {
                        Some(fault) => p.error #q-hint { (sentence(fault)) },
                        None => p.hint #q-hint { "Words of the statement, in any order." },
                    }
                }
                @if !self.show.is_empty() { input type="hidden" name="show" value=(self.show); }
            }
            nav.views aria-label="Filter" {
                @for (word, name, ..) in VIEWS {
                    a href=(Self { show: word.into(), before: None, ..self.clone() }.address())
                        aria-current=[(word == self.show).then_some("true")] { (name) }
                }
            }
            @if self.content_hash.is_some() {
                p.notice { "These are the askings of one question. " a href="/claims" { "Show all claims" } }
            }
            @match self.show.as_str() {
                "unproposed" => p.muted { "Anyone can put up a bond and propose an answer to these. It stands unless someone challenges it in time." },
                "proposed" => p.muted { "Each of these answers will stand with no jury, unless someone matches its bond in time." },
                _ => {}
            }
            (results)
        };
        Page {
            title: "Verdicts and open claims".into(),
            description: "Every claim that was put to this court, newest first.".into(),
            section: "/claims",
            head: html! { (stylesheet("court.css")) (script("board.js")) },
            body,
            ..Page::default()
        }
    }

    fn results(&self, found: &service::Page, now_ms: u64) -> Markup {
        let from = |before| Self { before, ..self.clone() }.address();
        html! {
            @if !found.rows.is_empty() {
                (listing(&found.rows, now_ms))
            } @else if found.next.is_some() {
                (empty("Nothing matches so far", html! { "There are older claims still to search." }))
            } @else if self.address() == "/claims" {
                (empty("No claim has been heard yet", html! { a href="/" { "Put the first to a jury" } }))
            } @else {
                (empty("No claim matches", html! {
                    a href="/claims" { "Show all claims" } ", or " a href="/" { "ask a new one" } "."
                }))
            }
            @if self.before.is_some() || found.next.is_some() {
                nav.row.paging aria-label="Pages" {
                    @if self.before.is_some() { a.button href=(from(None)) { "Newest" } }
                    @if found.next.is_some() { a.button href=(from(found.next)) rel="next" { "Older" } }
                }
            }
        }
    }
}
