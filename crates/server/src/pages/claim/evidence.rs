//! The jurors' quotes, for and against, each within the text of its archived page.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use maud::{Markup, html};
use openverdict_protocol::{
    Hash,
    evidence::Item,
    juror::{Assessment, Citation, Output},
    slice::Location,
    text::Text,
    vote::Verdict,
};
use openverdict_record::Reader;

use super::{
    document::{self, merged},
    hearing::PublicAttempt,
    words,
};
use crate::{ApiError, pages::parts::sentence};

/// On each side of a quote.
const CONTEXT_CHARS: usize = 140;
const PARAGRAPH: &str = "\n\n";
/// The protocol's limit, which only an audit holds an independent seat's record to.
const MAX_QUOTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    For,
    Against,
    Neither,
}

pub(super) struct Quote<'a> {
    seat: usize,
    side: Side,
    pub(super) item: &'a Item,
    pub(super) words: &'a str,
    pub(super) location: &'a Location,
    /// Whether it is from a copy of an article that its seat had already quoted.
    is_copy: bool,
    is_found: bool,
}

/// By the hash of each document's whole text.
type Texts = BTreeMap<Hash, Text>;

pub(super) fn quotes<'a>(hearing: &'a PublicAttempt) -> Vec<Quote<'a>> {
    let mut quotes = Vec::new();
    for juror in &hearing.jurors {
        let Some(run) = juror.research() else { continue };
        for checked in run.transcript.iter().flat_map(|it| &it.citations).take(MAX_QUOTES) {
            let citation = &checked.citation;
            let item = hearing.document(&citation.evidence_id);
            quotes.extend(item.filter(|_| !citation.quote.is_empty()).map(|item| Quote {
                seat: juror.number,
                side: side(&run.validated_output, citation),
                item,
                words: &citation.quote,
                location: &checked.location,
                is_copy: checked.copy_of.is_some(),
                is_found: checked.found,
            }));
        }
    }
    quotes
}

/// Of the quotes that were found, and read as pointing to `result`.
pub(super) fn most_quoted<'a>(hearing: &'a PublicAttempt, result: Verdict) -> Option<Quote<'a>> {
    let side = match result {
        Verdict::Yes | Verdict::Answered => Side::For,
        Verdict::No => Side::Against,
        Verdict::Unresolved => return None,
    };
    let mut quotes = quotes(hearing);
    quotes.retain(|quote| quote.is_found && quote.side == side);
    let times = |at: &usize| quotes.iter().filter(|it| it.words == quotes[*at].words).count();
    let at = (0..quotes.len()).rev().max_by_key(times)?;
    Some(quotes.swap_remove(at))
}

/// A juror files pages, not quotes. For a page on both sides, a finding that repeats the quote decides.
fn side(output: &Output, Citation { evidence_id, quote, .. }: &Citation) -> Side {
    let finding = output.public_reasoning_trace.iter().find(|it| it.finding.contains(quote));
    let is_in = |ids: &[String]| ids.contains(evidence_id);
    match (
        is_in(&output.evidence_for),
        is_in(&output.evidence_against),
        finding.map(|it| it.assessment),
    ) {
        (true, false, _) | (true, true, Some(Assessment::Supports)) => Side::For,
        (false, true, _) | (true, true, Some(Assessment::Contradicts)) => Side::Against,
        _ => Side::Neither,
    }
}

pub(super) async fn evidence(
    hearing: &PublicAttempt<'_>,
    reader: &mut Reader<'_>,
) -> Result<Markup, ApiError> {
    let (mut found, mut texts) = (quotes(hearing), Texts::default());
    for hash in found.iter().map(|it| it.item.source.canonical_hash).collect::<BTreeSet<_>>() {
        let items = hearing.documents.iter().filter(|item| item.source.canonical_hash == hash);
        let text = match document::shown(items) {
            None => reader.text(hash).await?,
            shown => shown,
        };
        texts.extend(text.map(|text| (hash, Text::new(text))));
    }
    // The record's word is taken only for a page that cannot be read here.
    let is_absent = |quote: &mut Quote| match texts.get(&quote.item.source.canonical_hash) {
        Some(text) => !text.has_quote(quote.words),
        None => !quote.is_found,
    };
    let absent: Vec<_> = found.extract_if(.., is_absent).collect();
    let on = |side| found.iter().filter(|quote| quote.side == side).collect::<Vec<_>>();
    let neither = on(Side::Neither);
    Ok(html! {
        h2 { "The evidence" }
        @if found.is_empty() {
            p.muted { "No juror quoted a passage that was found on its page." }
        } @else {
            p.muted {
                "What the jurors quoted is marked, within the page as it was archived. Which side \
                 a passage is on is their reading of it."
            }
            div.columns.sides {
                @for (side, heading) in [(Side::For, "For"), (Side::Against, "Against")] {
                    @let quotes = on(side);
                    div {
                        h3.side { (heading) @if hearing.options.is_empty() { " the statement" } @else { " the juror’s option" } }
                        @if quotes.is_empty() { p.muted { "No juror quoted anything on this side." } }
                        (pages(hearing, &quotes, &texts))
                    }
                }
            }
        }
        @if !neither.is_empty() {
            h3.side { "Quoted, but not put on one side" }
            div.prose { (pages(hearing, &neither, &texts)) }
        }
        @if !absent.is_empty() {
            h3.side { "Quotes that were not found" }
            p.muted { "These words are not on the pages that they were said to be from." }
            ul.absent {
                @for quote in absent {
                    li {
                        q { bdi { (quote.words) } }
                        span.small.muted {
                            " Seat " (quote.seat) ", citing " (document::link(hearing.id, quote.item, None))
                        }
                    }
                }
            }
        }
    })
}

/// The most quoted page comes first.
fn pages(hearing: &PublicAttempt, quotes: &[&Quote], texts: &Texts) -> Markup {
    let mut pages: Vec<Vec<&Quote>> = Vec::new();
    for quote in quotes {
        let hash = quote.item.source.canonical_hash;
        match pages.iter_mut().find(|page| page[0].item.source.canonical_hash == hash) {
            Some(page) => page.push(quote),
            None => pages.push(vec![quote]),
        }
    }
    pages.sort_by_key(|page| std::cmp::Reverse(page.len()));
    html! {
        @for page in pages {
            @let item = page[0].item;
            article.source {
                h4 dir="auto" { (document::name(item)) }
                p.small.muted { (document::origin(item)) }
                @if let Some(text) = texts.get(&item.source.canonical_hash) {
                    @let found = page.iter().filter_map(|it| Some((text.locate(it.words)?, *it)));
                    @for (place, quotes) in merged(found.collect()) {
                        figure {
                            blockquote dir="auto" { (passage(text.as_str(), place)) }
                            figcaption.small.muted {
                                (located(quotes[0])) (quoted_by(&quotes)) " "
                                a.screen-only href=(document::address(hearing.id, item, Some(quotes[0].words))) { "Read the archived page" }
                            }
                        }
                    }
                } @else {
                    @for quote in page {
                        figure {
                            blockquote dir="auto" { (quote.words) }
                            figcaption.small.muted { (quoted_by(&[quote])) " The archived page is missing." }
                        }
                    }
                }
            }
        }
    }
}

fn located(quote: &Quote) -> Markup {
    html! {
        @if !quote.location.is_empty() { bdi { (sentence(&quote.location.to_string())) } " " }
        @if quote.is_copy { "This is a copy of another quoted article, and the two count as one source. " }
    }
}

fn quoted_by(quotes: &[&Quote]) -> String {
    let seats: BTreeSet<_> = quotes.iter().map(|quote| quote.seat).collect();
    format!("Quoted by seat{} {}.", if seats.len() == 1 { "" } else { "s" }, words::listed(seats))
}

/// A quote with what surrounds it: its own paragraph, and the next one on a side where that ends.
fn passage(text: &str, place: Range<usize>) -> Markup {
    let before = context(text[..place.start].rsplit(PARAGRAPH), |own, next| [next, own]);
    let after = context(text[place.end..].split(PARAGRAPH), |own, next| [own, next]);
    let lead = before.char_indices().rev().nth(CONTEXT_CHARS).map(|(at, _)| &before[at..]);
    html! {
        @match lead {
            Some(lead) => { "…" (lines(lead.split_once(char::is_whitespace).map_or(lead, |it| it.1))) }
            None => (lines(&before)),
        }
        mark { (lines(&text[place])) }
        (lines(&words::clipped(&after, CONTEXT_CHARS)))
    }
}

/// `paragraphs` go outwards from a quote. A heading or a table's row would only be clutter.
fn context<'a>(
    mut paragraphs: impl Iterator<Item = &'a str>,
    in_order: impl Fn(&'a str, &'a str) -> [&'a str; 2],
) -> String {
    let own = paragraphs.next().unwrap_or_default();
    let is_prose = |it: &&str| !it.contains(" | ") && !it.ends_with(char::is_alphanumeric);
    match paragraphs.next().filter(is_prose) {
        Some(next) if !own.contains(char::is_alphanumeric) => in_order(own, next).join(PARAGRAPH),
        _ => own.into(),
    }
}

/// Not `<p>`s, since a mark may span paragraphs.
fn lines(text: &str) -> Markup {
    html! {
        @for (at, paragraph) in text.split(PARAGRAPH).enumerate() {
            @if at > 0 { " " span.break {} }
            (paragraph)
        }
    }
}
