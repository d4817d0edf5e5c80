//! An archived document: its name, and the page that shows its text. Its own markup is never served.

use std::{collections::BTreeSet, ops::Range};

use maud::{Markup, html};
use openverdict_protocol::{
    Hash, Id,
    evidence::{
        Item, OBJECTION_URL, ROUND_ONE_URL, STATEMENT_URL, SUBMITTED_TEXT_URL, SourceClass,
    },
    slice::Shown,
    text::Text,
    web,
};

use super::{hearing::PublicAttempt, words};
use crate::pages::parts::{outside_link, short_id, when};

const TITLE_CHARS: usize = 120;

pub(super) fn name(item: &Item) -> String {
    let own = match item.source.source_url.as_str() {
        _ if item.source_class == SourceClass::Discovered => None,
        _ if item.is_debate() => Some("the debate"),
        ROUND_ONE_URL => Some("the record of the first vote"),
        STATEMENT_URL => Some("the statement"),
        SUBMITTED_TEXT_URL => Some("the submitter’s context"),
        OBJECTION_URL => Some("the challenger’s reason"),
        _ => None,
    };
    let title = item.source.title.as_deref().filter(|title| !title.trim().is_empty());
    words::clipped(own.or(title).unwrap_or(&item.source.final_url), TITLE_CHARS)
}

/// To its archived text, at `quote` if there is one. The protocol's own records are not prose.
pub(super) fn link(id: Id, item: &Item, quote: Option<&str>) -> Markup {
    html! {
        @if item.source_class == SourceClass::Protocol {
            (name(item))
        } @else {
            a href=(address(id, item, quote)) { bdi { (name(item)) } }
        }
    }
}

pub(super) fn address(id: Id, item: &Item, quote: Option<&str>) -> String {
    let fragment = quote.map(|quote| format!("#{}", anchor(quote))).unwrap_or_default();
    format!("/claims/{id}/sources/{}{fragment}", item.source.canonical_hash)
}

pub(super) fn cited(hearing: &PublicAttempt, evidence_ids: &[String]) -> Markup {
    let items: Vec<_> = evidence_ids.iter().filter_map(|id| hearing.document(id)).collect();
    html! {
        @if !items.is_empty() {
            p.cites.small.muted {
                "Cites "
                @for (at, item) in items.into_iter().enumerate() {
                    @if at > 0 { "; " }
                    (link(hearing.id, item, None))
                }
            }
        }
    }
}

/// Where it came from, which a title could lie about.
pub(super) fn origin(item: &Item) -> Markup {
    let url = &item.source.final_url;
    html! {
        @if let Some(site) = web::site(url) { (outside_link(url, &site)) }
        @if item.source_class == SourceClass::UserSubmitted { " (supplied with the claim)" }
    }
}

fn anchor(quote: &str) -> String {
    format!("quote-{}", &Hash::of(quote).to_string()[2..14])
}

/// The places of `found`, in order, with those that overlap joined.
pub(super) fn merged<T>(mut found: Vec<(Range<usize>, T)>) -> Vec<(Range<usize>, Vec<T>)> {
    found.sort_by_key(|(place, _)| place.start);
    let mut passages: Vec<(Range<usize>, Vec<T>)> = Vec::new();
    for (place, quote) in found {
        match passages.last_mut() {
            Some((last, quotes)) if place.start < last.end => {
                last.end = last.end.max(place.end);
                quotes.push(quote);
            }
            _ => passages.push((place, vec![quote])),
        }
    }
    passages
}

/// What jurors were shown of the one document that `items` name, unless they had it whole.
pub(super) fn shown<'a>(items: impl IntoIterator<Item = &'a Item>) -> Option<String> {
    let shown: Shown = items.into_iter().filter_map(|item| item.source.slice.as_ref()).collect();
    Some(shown.text()).filter(|text| !text.is_empty())
}

/// `text`, with each of `quotes` marked.
pub(super) fn show(
    id: Id,
    statement: &str,
    item: &Item,
    text: &Text,
    quotes: BTreeSet<&str>,
) -> Markup {
    let found = quotes.iter().filter_map(|quote| Some((text.locate(quote)?, anchor(quote))));
    let (passages, text, source) = (merged(found.collect()), text.as_str(), &item.source);
    let ends = std::iter::once(0).chain(passages.iter().map(|(place, _)| place.end));
    html! {
        p.eyebrow { "Archived source" }
        h1.statement dir="auto" { (name(item)) }
        p { "In evidence on " a href={ "/claims/" (id) } { bdi { (statement) } } }
        dl.facts.small {
            @if web::site(&source.final_url).is_some() {
                dt { "Address" }
                dd { (outside_link(&source.final_url, &source.final_url)) }
            }
            @if let Some(date) = &source.published_at {
                dt { "Published" }
                dd { (date) }
            }
            dt { "Archived" }
            dd { (when(source.retrieved_at)) }
            dt { "Fingerprint" }
            dd { (short_id(source.canonical_hash)) }
        }
        p.notice.small {
            "This is somebody else’s text, as it was extracted for the jurors. The original may have changed since."
            @if source.commitment.is_some() { " The record holds only the parts that they read." }
            @if !passages.is_empty() { " The passages that they quoted are marked." }
        }
        article.archived.serif.keep-lines dir="auto" {
            @for (from, (place, anchors)) in ends.zip(&passages) {
                (text[from..place.start])
                mark { @for anchor in anchors { span id=(anchor) {} } (text[place.clone()]) }
            }
            (text[passages.last().map_or(0, |(place, _)| place.end)..])
        }
    }
}
