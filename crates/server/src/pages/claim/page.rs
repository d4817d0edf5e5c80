//! Puts a claim's page together, whether it is queued, being heard or over.
//!
//! What link previews and search engines are told of a claim.

use maud::{Markup, PreEscaped, html};
use openverdict_api::ClaimEvent;
use openverdict_audit::{Report, Status};
use openverdict_protocol::{
    Hash, Id,
    claim::Submission,
    rules::{Certificate, Verification},
    time,
    vote::Verdict,
};
use openverdict_record::Reader;
use openverdict_service::Queued;
use serde_json::{Value, json};

use super::{
    answer::{Answer, noun, plot},
    coin::Coin,
    debate::debate,
    evidence::evidence,
    hearing::PublicAttempt,
    pending::{Pending, seats},
    reasons::reasons,
    record, words,
};
use crate::{
    ApiError, App,
    claims::{chain::ChainPlaces, is_dropped},
    pages::{
        layout::{Page, script, stylesheet},
        money,
        parts::{sentence, when},
        verifier,
    },
};

const LONG_STATEMENT_CHARS: usize = 160;
const CONTENTS: [(&str, &str); 9] = [
    ("votes", "Votes"),
    ("evidence", "Evidence"),
    ("debate", "Debate"),
    ("reasons", "Jurors"),
    ("attempts", "Attempts"),
    ("payouts", "Payouts"),
    ("asked", "Terms"),
    ("sui", "On Sui"),
    ("basis", "What it rests on"),
];

enum Progress<'a> {
    /// With the last event that the page takes in.
    Pending(Pending, u64),
    Ended(Answer, Option<&'a Certificate>),
}

/// `events` were read before the queue, so none that is missing here can be missed by a follower.
pub(super) async fn queued(
    app: &App,
    queued: &Queued,
    events: &[ClaimEvent],
) -> Result<Page, ApiError> {
    let (id, terms) = (queued.item.verification_id, &queued.item.terms);
    let submission = app.service.reader().submission(terms).await?;
    let (progress, state) = if is_dropped(queued) {
        let told = events.iter().find(|event| event.kind == "submission_dropped");
        let reason = told.and_then(|event| event.payload["reason"].as_str());
        let reason = reason.or(queued.held_back.as_deref()).filter(|reason| !reason.is_empty());
        let why = sentence(&format!(
            "it was dropped before it reached the ledger{}",
            reason.map(|reason| format!(": {reason}")).unwrap_or_default()
        ));
        let answer = Answer::closed(&why);
        let shown = answer.show_closed(id);
        (Progress::Ended(answer, None), shown)
    } else {
        let pending = Pending::in_queue(queued, app.service.weather()?.as_ref(), app.now_ms());
        let shown = pending.show();
        (Progress::Pending(pending, last_sequence(events)), shown)
    };
    let sections = [("asked", record::asked(id, &submission, terms, queued.item.has_cutoff, &[]))];
    Ok(assemble(app, id, &submission, &progress, state, &sections))
}

/// For a claim that has ended, this is heavy work, and `audit` is the server's own of its record.
pub(super) async fn on_ledger(
    app: &App,
    reader: &mut Reader<'_>,
    verification: &Verification,
    events: &[ClaimEvent],
    audit: Option<&Report>,
) -> Result<Page, ApiError> {
    let Verification { id, terms, conclusion, .. } = verification;
    let submission = reader.submission(terms).await?;
    let hearing = PublicAttempt::read(app, reader, verification, verification.attempt()).await?;
    let (certificate, coin) = (verification.certificate(), Coin::of(app, verification).await?);
    let basis = audit.and_then(|audit| audit.case.as_ref()).map(openverdict_engine::basis);
    let offset_ms = app.service.ledger().clock_offset_ms(*id).await?;
    let now_ms = app.now_ms().saturating_add_signed(offset_ms);
    let (progress, state) = match conclusion {
        Some(conclusion) => {
            let mut answer = Answer::of(verification, conclusion, &submission, &hearing);
            answer.fails_audit = audit.is_some_and(|audit| audit.status == Status::Failed);
            let shown = match certificate {
                Some(certificate) => answer.show(certificate, &hearing),
                None => answer.show_closed(*id),
            };
            let standing = record::standing(&audit.map(Report::rests_on).unwrap_or_default());
            (Progress::Ended(answer, certificate), html! { (shown) (standing) })
        }
        None => {
            let weather = app.service.weather()?.filter(|it| !it.is_stale(app.now_ms()));
            let unheard = app.service.why_unheard(*id)?.map(|reason| Pending::unheard(&reason));
            let pending =
                unheard.or_else(|| Pending::on_failing_host(&hearing, events)).unwrap_or_else(
                    || Pending::on_ledger(verification, &hearing, weather.as_ref(), &coin, now_ms),
                );
            let pending = pending.on_ledgers_time(offset_ms);
            let shown = pending.show();
            (Progress::Pending(pending, last_sequence(events)), shown)
        }
    };
    let mut sections = vec![("parties", record::parties(verification, &submission.options, &coin))];
    if !matches!(coin, Coin::Foreign(_)) {
        sections.push(("bond", money::panel(app, verification, &submission.options, now_ms)));
    }
    match certificate.filter(|certificate| certificate.reviewed) {
        Some(certificate) => {
            sections.extend(certificate.truth_score_bps.map(|bps| ("votes", plot(&hearing, bps))));
            sections.push(("evidence", evidence(&hearing, reader).await?));
        }
        None if conclusion.is_none() => sections.push(("jury", seats(&hearing, events))),
        None => {}
    }
    // Each jury of a claim that was given up has a page of its own.
    if certificate.is_some() || conclusion.is_none() {
        sections.push(("debate", debate(&hearing, certificate.is_some())));
        sections.push(("reasons", reasons(&hearing, certificate.is_some())));
    }
    let places = app.service.ledger().on_chain(*id).await?.map(ChainPlaces::of);
    sections.extend([
        ("attempts", record::attempts(verification, reader).await?),
        ("payouts", record::payouts(verification, &coin)),
        ("asked", record::asked(*id, &submission, terms, true, &hearing.omitted)),
        ("sui", record::on_sui(places)),
        ("basis", record::basis(&basis.unwrap_or_default())),
    ]);
    if conclusion.is_some() {
        let key = app.service.ledger().origin().key();
        let panel = verifier::panel(*id, key, noun(certificate));
        let check = html! { h2 { "Check it yourself" } (panel) (record::case_file(*id)) };
        sections.push(("check", check));
    }
    Ok(assemble(app, *id, &submission, &progress, state, &sections))
}

fn assemble(
    app: &App,
    id: Id,
    submission: &Submission,
    progress: &Progress,
    state: Markup,
    sections: &[(&str, Markup)],
) -> Page {
    let (statement, origin) = (statement_of(submission), app.settings.public_url.as_deref());
    let (label, description, certificate, following) = match progress {
        Progress::Pending(pending, sequence) => {
            let description = format!("There is no verdict yet. {}.", pending.headline);
            ("Pending", description, None, Some(sequence))
        }
        Progress::Ended(answer, certificate) => {
            (answer.label(), description(answer, *certificate), *certificate, None)
        }
    };
    let head = html! {
        (stylesheet("claim.css"))
        @if following.is_some() { (script("live.js")) }
        (tags(origin.map(|origin| format!("{origin}/claims/{id}")).as_deref()))
        @if let Progress::Ended(Answer { fails_audit: false, .. }, Some(certificate)) = progress {
            (claim_review(&submission.statement, certificate, &description, origin))
        }
    };
    let heading = html! {
        p.eyebrow {
            @match certificate {
                Some(it) if it.reviewed => { "Final verdict · " (when(it.finalized_at_ms)) }
                Some(it) => { "Settled without a jury · " (when(it.finalized_at_ms)) }
                None if following.is_some() => "An open claim",
                None => "Closed claim",
            }
        }
        (headline(statement))
    };
    let body = html! {
        div #claim data-events=[following.map(|_| format!("/api/claims/{id}/events"))] data-sequence=[following] {
            (part("statement", false, &heading))
            (part("state", false, &state))
            @if following.is_some() {
                // `live.js` keeps it, since its digest never changes.
                (part("connection", false, &html! {
                    p.small.muted.screen-only role="status" {
                        "This page does not update by itself. " a href={ "/claims/" (id) } { "Refresh it" }
                    }
                }))
            }
            @if certificate.is_some_and(|certificate| certificate.reviewed) { (part("contents", false, &contents(sections))) }
            @for (name, section) in sections { (part(name, true, section)) }
        }
    };
    let title = title(label, statement);
    Page { title, description, section: "/claims", head, body, ..Page::default() }
}

fn contents(sections: &[(&str, Markup)]) -> Markup {
    let is_shown = |name| sections.iter().any(|it| it.0 == name && !it.1.0.is_empty());
    html! {
        nav.row.small.screen-only aria-label="On this page" {
            @for (name, words) in CONTENTS {
                @if is_shown(name) { a href={ "#" (name) } { (words) } }
            }
        }
    }
}

pub(super) fn statement_of(submission: &Submission) -> &str {
    match submission.statement.as_str() {
        "" => "A statement that was not published",
        statement => statement,
    }
}

pub(super) fn headline(statement: &str) -> Markup {
    let is_long = statement.chars().count() > LONG_STATEMENT_CHARS;
    html! { h1.statement.long[is_long] dir="auto" { (statement) } }
}

/// `live.js` swaps a part when its digest changes. An empty one is left out.
pub(super) fn part(name: &str, is_ruled: bool, content: &Markup) -> Markup {
    html! {
        @if !content.0.is_empty() {
            section.section[is_ruled] id=(name) data-digest=(Hash::of(&content.0).to_string()[2..18]) { (content) }
        }
    }
}

fn last_sequence(events: &[ClaimEvent]) -> u64 {
    events.last().map_or(0, |event| event.sequence)
}

const TITLE_CHARS: usize = 120;

/// The state comes first, so that no preview cuts it off.
pub(super) fn title(label: &str, statement: &str) -> String {
    format!("{label}: “{}”", words::clipped(statement, TITLE_CHARS))
}

pub(super) fn description(answer: &Answer, certificate: Option<&Certificate>) -> String {
    let score = certificate.and_then(|certificate| certificate.truth_score_bps);
    let score = score.map(|bps| format!(" Truth Score {} out of 100.", words::out_of_100(bps)));
    let warning = answer.warning().unwrap_or_default();
    format!("{warning}{} {}{}", answer.headline, answer.why, score.unwrap_or_default())
}

/// Those beside the ones that every page has, which X falls back on too.
pub(super) fn tags(url: Option<&str>) -> Markup {
    html! {
        meta property="og:type" content="article";
        @if let Some(url) = url {
            meta property="og:url" content=(url);
            link rel="canonical" href=(url);
        }
    }
}

/// Nothing for a proposal that went unchallenged: nobody reviewed that.
fn claim_review(
    statement: &str,
    certificate: &Certificate,
    explanation: &str,
    origin: Option<&str>,
) -> Markup {
    if !certificate.reviewed || statement.is_empty() {
        return html! {};
    }
    // One number must always mean one rating, which the Truth Score does not.
    let (name, value) = match certificate.result {
        Verdict::Yes => ("True", Some(5)),
        Verdict::No => ("False", Some(1)),
        // The vocabulary rates only statements.
        Verdict::Answered => return html! {},
        Verdict::Unresolved => ("Unresolved", None),
    };
    let mut review = json!({
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "claimReviewed": statement,
        "datePublished": time::iso(certificate.finalized_at_ms),
        "author": { "@type": "Organization", "name": "OpenVerdict" },
        "reviewRating": { "@type": "Rating", "alternateName": name, "ratingExplanation": explanation },
    });
    if let Some(value) = value {
        for (key, number) in [("ratingValue", value), ("worstRating", 1), ("bestRating", 5)] {
            review["reviewRating"][key] = number.into();
        }
    }
    if let Some(origin) = origin {
        review["url"] = format!("{origin}/claims/{}", certificate.verification_id).into();
        review["author"]["url"] = origin.into();
    }
    html! { script type="application/ld+json" { (PreEscaped(inert(&review))) } }
}

/// JSON in which no text can end its `<script>` or open a comment.
fn inert(value: &Value) -> String {
    ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(value.to_string(), |json, c| json.replace(c, &format!("\\u{:04x}", u32::from(c))))
}
