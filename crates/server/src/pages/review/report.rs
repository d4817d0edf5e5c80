//! A review for an editor: as a part of a page, and as one file that loads nothing.

use std::collections::HashSet;

use maud::{Markup, PreEscaped, html};
use openverdict_api::{BlockKind, NoClaim, Place, Review, ReviewedClaim, SourceQuote, Tally};
use openverdict_protocol::{slice::Location, vote::Verdict};
use openverdict_review::{REPORT_TITLE, source_name};

use crate::pages::parts::{Tone, badge, count, outside_link, sentence, short_id};

/// How every report starts, and so how an earlier one is known.
pub const REPORT_OPENING: &str = "<!DOCTYPE html><!-- openverdict review -->";
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const MAX_QUOTES: usize = 3;

/// The claims with one result.
struct Group {
    result: Option<Verdict>,
    id: &'static str,
    name: &'static str,
    tone: Tone,
    /// Beside a claim's number in the draft, for print and for those who see no colour.
    sign: &'static str,
    advice: &'static str,
}

const GROUPS: [Group; 4] = [
    Group {
        result: Some(Verdict::No),
        id: "false",
        name: "False",
        tone: Tone::No,
        sign: "✗",
        advice: "The sources say otherwise. Read each quote before you correct the draft.",
    },
    Group {
        result: None,
        id: "unchecked",
        name: "Not checked",
        tone: Tone::Provisional,
        sign: "…",
        advice: "No jury has finished on these.",
    },
    Group {
        result: Some(Verdict::Unresolved),
        id: "unresolved",
        name: "Unresolved",
        tone: Tone::Unsure,
        sign: "?",
        advice: "The jury could not settle these, so they may be true or false. Check them by hand, starting with those that some jurors found false.",
    },
    Group {
        result: Some(Verdict::Yes),
        id: "supported",
        name: "Supported",
        tone: Tone::Yes,
        sign: "✓",
        advice: "The sources say the same.",
    },
];

/// The report's file.
pub fn review_report(review: &Review) -> String {
    let page = html! {
        (PreEscaped(REPORT_OPENING))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="referrer" content="no-referrer";
                title { (REPORT_TITLE) (review.title) }
                style { (PreEscaped(crate::STYLESHEET)) (PreEscaped(include_str!("../../../assets/review.css"))) }
            }
            body.report {
                header.masthead { span.wordmark { "OpenVerdict" } }
                main.review { @for (id, part) in parts(review) { div id=(id) { (part) } } }
            }
        }
    };
    page.into_string()
}

/// Each part with its id. The false claims come first, and then the draft.
pub(super) fn parts(review: &Review) -> Vec<(&'static str, Markup)> {
    let section = |group: &Group| (group.id, claims(review, group));
    let mut parts =
        vec![("summary", summary(review)), section(&GROUPS[0]), ("draft", draft(review))];
    parts.extend(GROUPS[1..].iter().map(section));
    parts.extend([("passed-over", passed_over(review)), ("proof", proof(review))]);
    parts
}

fn summary(review: &Review) -> Markup {
    let day =
        review.reviewed_at.parse::<jiff::Timestamp>().unwrap_or_default().strftime("%-d %B %Y");
    let shown = GROUPS.iter().filter(|it| it.result.is_some() || review.count(None) > 0);
    html! {
        p.eyebrow { "Fact check · " (day) }
        h1 dir="auto" { (review.title) }
        p.lede {
            (count(review.claims.len(), "claim"))
            @if !review.searched.is_empty() { ", checked against " bdi { (review.searched) } } "."
        }
        ul.tally {
            @for group in shown {
                li class=(group.tone.class()) {
                    a href={ "#" (group.id) } { strong { (review.count(group.result)) } " " span aria-hidden="true" { (group.sign) " " } (group.name) }
                }
            }
        }
        @for warning in &review.warnings { p.notice.unsure.small dir="auto" { (warning) "." } }
    }
}

/// Those that wait for their jury are only in the draft.
fn claims(review: &Review, group: &Group) -> Markup {
    let is_listed = |claim: &ReviewedClaim| {
        claim.result == group.result && (claim.result.is_some() || claim.error.is_some())
    };
    let listed: Vec<_> =
        review.by_urgency().into_iter().filter(|(_, claim)| is_listed(claim)).collect();
    html! {
        @if !listed.is_empty() {
            section.section {
                h2 { (group.name) }
                p.muted { (group.advice) }
                ol.findings { @for (number, claim) in listed { (finding(number, claim, group)) } }
            }
        }
    }
}

fn finding(number: usize, claim: &ReviewedClaim, group: &Group) -> Markup {
    let is_false = claim.result == Some(Verdict::No);
    let is_reworded = words_of(&claim.statement) != words_of(&claim.place.text);
    let lead = match claim.result {
        Some(Verdict::No) => "The source says instead",
        Some(Verdict::Yes) => "The source says",
        _ => "The nearest that was found",
    };
    let quotes = &claim.quotes[..claim.quotes.len().min(if is_false { MAX_QUOTES } else { 2 })];
    let compared = claim.explanation.as_deref();
    let quoted: Vec<_> = quotes.iter().map(|it| it.quote.as_str()).collect();
    let page = claim.place.location.page.map(|it| ("page", it)).or(claim
        .place
        .location
        .slide
        .map(|it| ("slide", it)));
    html! {
        li id={ "claim-" (number) } class={ "finding is-" (group.id) } {
            p.row.small {
                (badge(group.tone, group.name))
                @if !is_false && claim.votes.no > 1 { strong.no { (claim.votes.no) " jurors found it false" } }
                a href={ "#at-" (number) } { "Claim " (number) @if let Some((unit, at)) = page { ", " (unit) " " (at) " of the draft" } }
                @if let Some(id) = claim.claim_id { span.muted.case { "Case " (short_id(id)) } }
            }
            p.statement dir="auto" {
                @if is_false { (contrasted(&claim.statement, &quoted.join(" "), compared)) } @else { (claim.statement) }
            }
            @if is_reworded { p.small.muted { "As written: " q dir="auto" { (claim.place.text) } } }
            @if !quotes.is_empty() { p.eyebrow { (lead) } }
            @for SourceQuote { url, quote, location } in quotes {
                figure {
                    blockquote dir="auto" { @if is_false { (contrasted(quote, &claim.statement, compared)) } @else { (quote) } }
                    figcaption.small.muted { (outside_link(url, &source_name(url))) @if !location.is_empty() { ", " bdi { (nearest(location)) } } }
                }
            }
            p.small.reason {
                @if let Some(explanation) = &claim.explanation { bdi { (explanation) } " " }
                (reason(claim))
            }
        }
    }
}

/// In an editor's words. The claim's own `why` is for someone at a terminal.
fn reason(claim: &ReviewedClaim) -> String {
    let Tally { yes, no, unsure } = claim.votes;
    let jurors = yes + no + unsure;
    match claim.why.as_ref().map(|why| why.code.as_str()) {
        None => sentence(claim.error.as_deref().unwrap_or_default()),
        Some("SUPPORTED") => format!("{yes} of {jurors} jurors found it true."),
        Some("REFUTED") => format!("{no} of {jurors} jurors found it false."),
        Some("SPLIT_JURY") => format!(
            "The jurors split: {yes} true, {no} false, {unsure} unsure. A verdict takes four."
        ),
        Some("SOURCES_CONFLICT") => "The sources disagree with each other.".into(),
        Some("TOO_FEW_SOURCES") => "Too few independent sources speak of it.".into(),
        Some("UNREADABLE_LANGUAGE") => "These jurors read only English.".into(),
        Some(_) => "The jurors found nothing that settles it.".into(),
    }
}

fn key(word: &str) -> String {
    word.trim_matches(|it: char| !it.is_alphanumeric()).to_lowercase()
}

fn words_of(text: &str) -> Vec<String> {
    text.split_whitespace().map(key).collect()
}

/// Without the headings further up, which mostly repeat the document's title.
fn nearest(location: &Location) -> Location {
    Location {
        headings: location.headings.last().cloned().into_iter().collect(),
        ..location.clone()
    }
}

/// `text`, with the figures in bold that `other` lacks and that an `explanation` names.
fn contrasted(text: &str, other: &str, explanation: Option<&str>) -> Markup {
    let [known, named] =
        [other, explanation.unwrap_or_default()].map(|it| HashSet::<_>::from_iter(words_of(it)));
    let is_new_figure = |word: &str| {
        word.contains(char::is_numeric) && named.contains(&key(word)) && !known.contains(&key(word))
    };
    html! {
        @for word in text.split_inclusive(char::is_whitespace) {
            @if is_new_figure(word.trim_end()) { strong { (word) } } @else { (word) }
        }
    }
}

/// Some words of a block, and what became of them.
enum Span<'r> {
    Claim(usize, &'r ReviewedClaim),
    PassedOver(NoClaim),
}

fn draft(review: &Review) -> Markup {
    let mut spans: Vec<Vec<(&Place, Span)>> = review.blocks.iter().map(|_| Vec::new()).collect();
    let claims = (1..).zip(&review.claims).map(|(number, it)| (&it.place, Span::Claim(number, it)));
    for (place, span) in
        claims.chain(review.passed_over.iter().map(|it| (&it.place, Span::PassedOver(it.reason))))
    {
        if let Some(spans) = spans.get_mut(place.block) {
            spans.push((place, span));
        }
    }
    html! {
        section.section {
            h2 { "The draft" }
            p.small.muted.legend {
                @for group in GROUPS.iter().filter(|it| review.count(it.result) > 0) {
                    span class={ "claim is-" (group.id) } { (group.name) " " (group.sign) } " "
                }
                "Grey text is no claim."
            }
            .draft {
                @for (block, spans) in review.blocks.iter().zip(spans) {
                    @let text = marked(&block.text, spans);
                    @match block.kind {
                        BlockKind::Heading => h3 dir="auto" { (text) },
                        BlockKind::Paragraph => p dir="auto" { (text) },
                        BlockKind::Item => p.item dir="auto" { (text) },
                        BlockKind::Row => p.cells dir="auto" { (text) },
                    }
                }
            }
        }
    }
}

fn marked(text: &str, mut spans: Vec<(&Place, Span)>) -> Markup {
    spans.sort_by_key(|(place, _)| place.start);
    let (mut rest, mut taken) = (text.chars(), 0);
    let mut take_to = |end: usize| {
        let length = end.saturating_sub(taken);
        taken += length;
        rest.by_ref().take(length).collect::<String>()
    };
    html! {
        @for (place, span) in spans {
            (take_to(place.start))
            @let words = take_to(place.start.saturating_add(place.text.chars().count()));
            @match span {
                Span::PassedOver(reason) => span.muted title=(reason.words()) { (words) },
                Span::Claim(number, claim) => {
                    @let group = GROUPS.iter().find(|it| it.result == claim.result).unwrap_or(&GROUPS[1]);
                    @let link = (claim.result.is_some() || claim.error.is_some()).then(|| format!("#claim-{number}"));
                    a id={ "at-" (number) } class={ "claim is-" (group.id) } href=[link] {
                        (words)
                        sup { "\u{2060}" (number) span aria-hidden="true" { (group.sign) } span.visually-hidden { ", " (group.name) } }
                    }
                }
            }
        }
        (take_to(text.len()))
    }
}

fn passed_over(review: &Review) -> Markup {
    html! {
        @if !review.passed_over.is_empty() {
            section.section {
                h2 { "Passed over" }
                p.muted { "These were not taken for claims, so no jury was asked." }
                ul.ruled.passed.small {
                    @for it in &review.passed_over {
                        li { span.muted { (sentence(it.reason.words()).trim_end_matches('.')) } span dir="auto" { (it.place.text) } }
                    }
                }
            }
        }
    }
}

fn proof(review: &Review) -> Markup {
    html! {
        section.section.small {
            h2 { "How this was checked" }
            p {
                "Rules of grammar found the claims and worded each to stand alone, with a model’s help for pronouns. Five AI jurors then searched the \
                 sources for each one, and voted under seal. A verdict takes four of the five, and says only what these \
                 sources show. Jurors can be wrong."
                @if !review.models.is_empty() { " Their models were " (review.models.join(", ")) "." }
            }
            @if let Some(key) = review.ledger_key {
                p { "The review’s bundle holds every verdict’s record. Anyone can replay it, given the sender’s key from somewhere other than this page:" }
                pre { code { "openverdict audit BUNDLE.ovreview --trust " (key) } }
            }
        }
    }
}
