//! `/claims/ID`, from the queue to the verdict, and under it voided attempts and archived sources.

mod answer;
mod coin;
mod debate;
mod document;
mod evidence;
mod hearing;
mod page;
mod pending;
mod reasons;
mod record;
pub(super) mod words;

use std::collections::BTreeSet;

use axum::{
    Router,
    body::Bytes,
    extract::State,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use maud::{Markup, html};
use openverdict_protocol::{
    Hash, Id,
    rules::{Verification, Void},
    text::Text,
};

use self::hearing::PublicAttempt;
use super::{
    PageError,
    layout::{Page, respond, stylesheet},
};
use crate::{
    ApiError, App,
    claims::{Key, attempt_of},
    extract::Path,
    frame::Client,
    heavy::Keep,
};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/claims/{id}", get(claim))
        .route("/claims/{id}/attempts/{attempt}", get(attempt))
        .route("/claims/{id}/sources/{source}", get(source))
}

async fn claim(
    State(app): State<App>,
    client: Client,
    path: Result<Path<Id>, ApiError>,
) -> Result<Response, PageError> {
    let Path(id) = path?;
    if let Some(kept) = app.cache.get(Key::Page(id)) {
        return Ok(respond(kept, None));
    }
    // Read first, so that the page is at least as new as the event that its follower starts after.
    let events = app.service.events(id, 0)?;
    let Some(verification) = app.service.find_claim(id).await? else {
        return Ok(page::queued(&app, &app.queued(id)?, &events).await?.into_response());
    };
    if verification.id != id {
        return Ok(Redirect::permanent(&format!("/claims/{}", verification.id)).into_response());
    }
    if verification.conclusion.is_none() {
        let page =
            page::on_ledger(&app, &mut app.service.reader(), &verification, &events, None).await;
        return Ok(page?.into_response());
    }
    let work = Box::pin(ended(app.clone(), verification.clone()));
    Ok(respond(app.heavy_once(client, Key::Page(id), &verification, work).await?, None))
}

async fn ended(app: App, verification: Verification) -> Result<(Bytes, Keep), ApiError> {
    let export = app.service.export(verification.id).await?;
    let (report, mut reader) = (export.audit().ok(), app.service.reader());
    let page = page::on_ledger(&app, &mut reader, &verification, &[], report.as_ref()).await?;
    // The page says so itself, even if the board cannot be written to.
    report.inspect(|report| _ = app.service.note_audit(verification.id, report.status));
    Ok((page.to_bytes(), Keep::for_good_if(export.fault.is_none() && reader.is_whole())))
}

async fn attempt(
    State(app): State<App>,
    client: Client,
    path: Result<Path<(Id, u8)>, ApiError>,
) -> Result<Response, PageError> {
    let Path((id, number)) = path?;
    let verification = app.claim(id).await?;
    let id = verification.id;
    let Some(void) = attempt_of(&verification, Some(number))?.void else {
        return Ok(Redirect::to(&format!("/claims/{id}")).into_response());
    };
    let work = Box::pin(voided(app.clone(), verification.clone(), number, void));
    let key = Key::VoidedPage { id, attempt: number };
    Ok(respond(app.heavy_once(client, key, &verification, work).await?, None))
}

async fn voided(
    app: App,
    verification: Verification,
    number: u8,
    void: Void,
) -> Result<(Bytes, Keep), ApiError> {
    let (id, attempt) = (verification.id, attempt_of(&verification, Some(number))?);
    let mut reader = app.service.reader();
    let submission = reader.submission(&verification.terms).await?;
    let statement = page::statement_of(&submission);
    let hearing = PublicAttempt::read(&app, &mut reader, &verification, attempt).await?;

    let body = html! {
        p.eyebrow { "Voided attempt" }
        (page::headline(statement))
        div.closed {
            h2 { "Attempt " (number) " was voided, and none of its votes count." }
            (record::voided(attempt, void, hearing.failure.as_ref()))
            p { a href={ "/claims/" (id) } { "See what became of the claim" } }
        }
        (page::part("jury", true, &pending::seats(&hearing, &[])))
        (page::part("debate", true, &debate::debate(&hearing, false)))
        (page::part("reasons", true, &reasons::reasons(&hearing, false)))
    };
    let title = page::title(&format!("Voided attempt {number}"), statement);
    let page = annex(title, "This attempt was voided, and gave no verdict.", body).to_bytes();
    Ok((page, Keep::for_good_if(verification.conclusion.is_some() && reader.is_whole())))
}

async fn source(
    State(app): State<App>,
    client: Client,
    path: Result<Path<(Id, Hash)>, ApiError>,
) -> Result<Response, PageError> {
    let Path((id, hash)) = path?;
    if let Some(kept) = app.cache.get(Key::Source { id, hash }) {
        return Ok(respond(kept, None));
    }
    let verification = app.claim(id).await?;
    let work = Box::pin(archived(app.clone(), verification.clone(), hash));
    let key = Key::Source { id: verification.id, hash };
    Ok(respond(app.heavy_once(client, key, &verification, work).await?, None))
}

/// Only a text that the claim has made public: any other would tell what a sealed run has read.
async fn archived(
    app: App,
    verification: Verification,
    hash: Hash,
) -> Result<(Bytes, Keep), ApiError> {
    let (id, mut reader, mut hearings) = (verification.id, app.service.reader(), Vec::new());
    for attempt in verification.attempts.iter().rev() {
        hearings.push(PublicAttempt::read(&app, &mut reader, &verification, attempt).await?);
    }
    let unknown = || ApiError::not_found("source", "source");
    let documents = hearings.iter().flat_map(|hearing| &hearing.documents);
    let documents: Vec<_> = documents.filter(|item| item.source.canonical_hash == hash).collect();
    let item = *documents.first().ok_or_else(unknown)?;
    let text = match item.source.commitment {
        Some(_) => document::shown(documents),
        None => reader.text(hash).await?,
    };
    let text = Text::new(text.ok_or_else(unknown)?);
    let quotes = hearings.iter().flat_map(evidence::quotes);
    let quotes = quotes.filter(|quote| quote.item.source.canonical_hash == hash);
    let quotes: BTreeSet<_> = quotes.map(|quote| quote.words).collect();
    let submission = reader.submission(&verification.terms).await?;
    let body = document::show(id, page::statement_of(&submission), item, &text, quotes);
    let title = page::title("Archived source", &document::name(item));
    let page = annex(title, "The text of a page, as it was archived for a jury.", body).to_bytes();
    Ok((page, Keep::for_good_if(verification.conclusion.is_some() && reader.is_whole())))
}

/// A page under a claim's. Found by a search, it could pass for this site's own word.
fn annex(title: String, description: &str, body: Markup) -> Page {
    let head = html! { (stylesheet("claim.css")) meta name="robots" content="noindex"; };
    let description = description.into();
    Page { title, description, section: "/claims", head, body, ..Page::default() }
}
