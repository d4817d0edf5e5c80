//! Reviewing a draft in a browser: the form, and then a page that fills with its verdicts.

mod form;
mod report;

use axum::{
    Router,
    extract::{FromRequestParts, Request, State},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use maud::{Markup, html};
use openverdict_api::{ReviewProgress, ReviewState, ReviewStatus};
use openverdict_protocol::{Hash, Id};

pub use self::report::{REPORT_OPENING, review_report};
use super::{
    PageError,
    layout::{Page, script, stylesheet},
    parts::{count, sentence},
};
use crate::{
    ApiError, App,
    extract::Path,
    frame::Client,
    guard::{Operator, PublicWrite},
    reviews::routes as api,
};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(
            "/reviews",
            get(async |State(app): State<App>| form::page(&app, None).await).post(send),
        )
        .route("/reviews/{id}", get(show))
        .route("/reviews/{id}/{action}", post(act))
}

async fn send(State(app): State<App>, client: Client, request: Request) -> Response {
    match api::start(State(app.clone()), client, request).await {
        Ok((_, started)) => {
            Redirect::to(&format!("/reviews/{}", started.0.review_id)).into_response()
        }
        Err(refusal) => refusal.respond_with(form::page(&app, Some(&refusal)).await),
    }
}

async fn act(
    state: State<App>,
    path: Result<Path<(Id, String)>, ApiError>,
    request: Request,
) -> Result<Redirect, PageError> {
    let (Path((id, action)), (mut parts, _), app) = (path?, request.into_parts(), state.0.clone());
    match action.as_str() {
        "retry" => drop(api::retry(state, Path(id), parts).await?),
        "publish" => drop(
            api::publish(state, Path(id), PublicWrite::from_request_parts(&mut parts, &app).await?)
                .await?,
        ),
        "delete" => {
            api::delete(state, Path(id), Operator::from_request_parts(&mut parts, &app).await)
                .await?;
            return Ok(Redirect::to("/reviews"));
        }
        _ => return Err(PageError::not_found()),
    }
    Ok(Redirect::to(&format!("/reviews/{id}")))
}

async fn show(State(app): State<App>, id: Result<Path<Id>, ApiError>) -> Result<Page, PageError> {
    let (Path(id), days) = (id?, app.settings.review_days.get());
    Ok(app.ask_reviews(move |reviews| Ok(page(&reviews.status(id)?, days))).await?)
}

fn page(ReviewStatus { progress, review }: &ReviewStatus, days: u16) -> Page {
    let is_running = progress.state == ReviewState::Running;
    let is_sender = progress.public_id != Some(progress.review_id);
    let mut parts = report::parts(review);
    parts.insert(1, ("progress", self::progress(progress, review.ledger_key.is_some())));
    parts.extend(is_sender.then(|| ("keeping", keeping(progress, days))));
    Page {
        title: if is_running {
            format!("Reviewing {}", review.title)
        } else {
            format!("Review of {}", review.title)
        },
        description: format!("{} of a draft, each put to a jury.", count(progress.total, "claim")),
        section: "/reviews",
        head: html! {
            (stylesheet("review.css"))
            @if is_sender { meta name="robots" content="noindex"; }
            @if is_running { (script("review.js")) noscript { meta http-equiv="refresh" content="10"; } }
        },
        body: html! {
            #review.review data-id=(progress.review_id) data-done=(progress.done) {
                @for (id, part) in parts { div id=(id) data-digest=(Hash::of(&part.0)) { (part) } }
            }
        },
        ..Page::default()
    }
}

fn progress(progress: &ReviewProgress, has_bundle: bool) -> Markup {
    let ReviewProgress { review_id: id, done, total, .. } = progress;
    let left = progress.seconds_left.map(|seconds| match seconds {
        ..60 => "under a minute".into(),
        _ => format!("about {}", count((seconds + 30) / 60, "minute")),
    });
    html! {
        .screen-only {
            @if progress.state == ReviewState::Running {
                progress max=(total) value=(done) aria-label="Claims checked" {}
                p.working role="status" { (done) " of " (total) " checked" @if let Some(left) = left { ", " (left) " left" } ". You can leave this page and come back." }
            } @else {
                @if let Some(cause) = &progress.error {
                    form.notice.no method="post" action={ "/reviews/" (id) "/retry" } {
                        p { "The review stopped with " (count(total - done, "claim")) " not checked. " bdi { (sentence(cause)) } }
                        button { "Try those again" }
                    }
                }
                @if has_bundle {
                    p.row {
                        a.button.primary href={ "/api/reviews/" (id) "/report" } { "Save the report" }
                        a.button href={ "/api/reviews/" (id) "/csv" } { "CSV" }
                        a.button href={ "/api/reviews/" (id) "/bundle" } { "Bundle, for an audit" }
                    }
                }
            }
        }
    }
}

fn keeping(
    ReviewProgress { review_id: id, public_id, state, .. }: &ReviewProgress,
    days: u16,
) -> Markup {
    html! {
        section.section.screen-only {
            h2 { "Who can see this" }
            @if let Some(public_id) = public_id {
                p { "It is published. Share " a href={ "/reviews/" (public_id) } { "its public page" } ", and keep this one’s address to yourself: with it, anyone can delete the review." }
            } @else {
                p { "Only someone with this page’s address, which is a secret. It is deleted after " (count(days, "day")) "." }
            }
            @if public_id.is_none() && *state == ReviewState::Finished {
                details #publishing {
                    summary { "Publish it" }
                    form method="post" action={ "/reviews/" (id) "/publish" } {
                        p { "It will be listed and kept. Anyone will be able to read the whole draft, and all that the jurors read of your sources." }
                        p { button { "Publish for anyone to read" } }
                    }
                }
            }
            details #deleting {
                summary { "Delete it" }
                form method="post" action={ "/reviews/" (id) "/delete" } { button { "Delete the draft, its sources and its review" } }
            }
        }
    }
}
