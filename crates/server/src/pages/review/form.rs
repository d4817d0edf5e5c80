//! The form that sends a draft, and the reviews that their senders have published.

use maud::{Markup, html};
use openverdict_api::ReviewRequest;
use openverdict_protocol::juror::Backend;

use crate::{
    ApiError, App,
    pages::{
        layout::{Page, script, stylesheet},
        parts::{count, grouped, sentence},
    },
};

const PITCH: &str = "Every claim in your draft goes to a jury, which checks it against your sources and quotes them.";
const ACCEPTED: &str = ".pdf,.docx,.odt,.pptx,.xlsx,.ods,.csv,.tsv,.html,.htm,.eml,.md,.txt";
const LISTED: usize = 50;

/// `refusal` is why the last one was not taken.
pub(super) async fn page(app: &App, refusal: Option<&ApiError>) -> Page {
    let published = app.ask_reviews(|reviews| Ok(reviews.published())).await.unwrap_or_default();
    let body = html! {
        h1 { "Review a draft" }
        p.lede { (PITCH) }
        .with-margin.opening {
            @if let Err(off) = app.reviews() {
                p.notice { (sentence(off.message())) }
            } @else if !app.has_public_writes() {
                p.notice { "This court takes drafts only from its operator." }
            } @else {
                (form(refusal))
            }
            aside.margin aria-label="Privacy and limits" { (terms(app)) }
        }
        @if !published.is_empty() {
            section.section {
                h2 { "Published reviews" }
                ul.ruled {
                    @for it in published.iter().take(LISTED) {
                        li { a.serif href={ "/reviews/" (it.id) } dir="auto" { (it.title) } " " span.small.muted { (count(it.claims, "claim")) } }
                    }
                }
            }
        }
    };
    Page {
        title: "Review a draft".into(),
        description: PITCH.into(),
        section: "/reviews",
        head: html! { (stylesheet("court.css")) (script("review-form.js")) },
        body,
        ..Page::default()
    }
}

fn form(refusal: Option<&ApiError>) -> Markup {
    html! {
        form #review method="post" action="/reviews" enctype="multipart/form-data" data-most=(ReviewRequest::MAX_BYTES) {
            @if let Some(refusal) = refusal { p.notice.no role="alert" { (sentence(refusal.message())) } }
            .field {
                label for="draft-file" { "The draft" }
                input #draft-file type="file" name="draft" accept=(ACCEPTED);
            }
            .field {
                label for="draft-text" { "Or paste its text" }
                textarea #draft-text name="draft" rows="7" dir="auto" {}
                p.hint { label { input type="checkbox" name="list" value="true"; " It is one claim, or a list with one on each line" } }
            }
            .field {
                label for="sources" { "Sources" }
                input #sources type="file" name="sources" multiple accept=(ACCEPTED) aria-describedby="sources-hint";
                p.hint #sources-hint { "PDFs, office files, web pages, email or text. With none, the jurors search what they usually do." }
            }
            .row.send {
                button.primary { "Review it" }
                span.small.muted { "No sign-in. It is private unless you publish it." }
            }
        }
    }
}

fn terms(app: &App) -> Markup {
    let is_hosted =
        app.service.models().iter().any(|it| matches!(it.pin().backend, Backend::Hosted(_)));
    html! {
        h2.eyebrow { "Who can see it" }
        p {
            "You get a secret link. No other visitor can list, search or read your draft, its sources or its review. "
            @if app.service.ledger().capabilities().publishes_blobs { "This court’s ledger is public, and your review is kept off it." }
            @else { "None of it goes on this court’s ledger." }
        }
        p {
            "This server’s operator can read it"
            @if is_hosted { ", and the hosts of the jurors’ models get its claims and the passages that they read" } ". "
            "If you send no sources, words of your claims may go to a search service."
        }
        p { "It is deleted after " (count(app.settings.review_days.get(), "day")) ", or when you say." }
        h2.eyebrow { "Limits" }
        p {
            (ReviewRequest::MAX_SOURCES) " sources, and " (ReviewRequest::MAX_BYTES >> 20) " MiB in all. "
            "A visitor’s draft may have " (grouped(app.settings.max_review_claims)) " claims."
        }
    }
}
