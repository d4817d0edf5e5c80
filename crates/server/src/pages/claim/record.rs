//! The rest of the record: the terms, the parties, the attempts, the money, and what is left to trust.

use maud::{Markup, html};
use openverdict_audit::{Basis, RestsOn};
use openverdict_protocol::{
    Id,
    claim::{DEFAULT_CRITERIA, Submission},
    evidence::Omission,
    juror::FailureRecord,
    rules::{Attempt, Stage, Terms, Verification, Void, in_sui},
};
use openverdict_record::Reader;

use super::{coin::Coin, words};
use crate::{
    ApiError,
    claims::chain::ChainPlaces,
    pages::parts::{
        Tone, badge, count, outside_link, rests_on, sentence, short_id, when, with_code,
    },
};

/// A claim that names no cutoff has none until it leaves the queue.
pub(super) fn asked(
    id: Id,
    asked: &Submission,
    terms: &Terms,
    has_cutoff: bool,
    omitted: &[Omission],
) -> Markup {
    html! {
        h2 { "What was asked" }
        dl.facts.terms {
            @if !asked.resolution_criteria.is_empty() {
                dt { @if asked.resolution_criteria == DEFAULT_CRITERIA { "Standard criteria" } @else { "The submitter’s criteria" } }
                dd.keep-lines dir="auto" { (asked.resolution_criteria) }
            }
            @if !asked.options.is_empty() {
                dt { "Options" }
                dd { ol { @for option in &asked.options { li dir="auto" { (option) } } } }
            }
            @if let Some(source) = &asked.source {
                dt { "Binding source" }
                dd { (outside_link(source, source)) }
            }
            @if let Some(ms) = terms.deadline_ms.filter(|ms| *ms > 0) {
                dt { "Deadline" }
                dd { (when(ms)) }
            }
            @if let Some(text) = &asked.text {
                dt { "Context" }
                dd { details #context { summary { "What the submitter added" } p.keep-lines dir="auto" { (text) } } }
            }
            @if !asked.urls.is_empty() {
                dt { "Pages supplied" }
                dd { (addresses(&asked.urls)) }
            }
            @if !omitted.is_empty() {
                dt { "Left out of evidence" }
                dd { @for it in omitted { p { bdi { (it.url) } span.muted { ": " bdi { (it.reason) } } } } }
            }
            dt { "Evidence cutoff" }
            dd {
                @if has_cutoff { (when(terms.evidence_cutoff_ms)) }
                @else { "Not set yet. It is set when the claim leaves the queue." }
            }
            dt { @if asked.options.is_empty() { "A YES or NO needs" } @else { "An answer needs" } }
            dd { "Quotes from " (count(terms.min_sites, "site")) " for each vote, and four votes of five" }
            dt { "Claim" }
            dd { code { (id) } }
        }
    }
}

fn addresses(urls: &[String]) -> Markup {
    html! { @for url in urls { p { (outside_link(url, url)) } } }
}

pub(super) fn parties(verification: &Verification, options: &[String], coin: &Coin) -> Markup {
    html! {
        @if let Some((proposal, terms)) = verification.proposal.zip(verification.terms.optimistic) {
            h2 { @if verification.challenge.is_some() { "The dispute" } @else { "The proposal" } }
            p {
                "The account " (short_id(proposal.proposer)) " proposed " strong { bdi { (proposal.outcome.name(options)) } }
                ", on a bond of " (coin.amount(terms.bond)) "."
            }
            @if let Some(challenge) = &verification.challenge {
                p { "The account " (short_id(challenge.challenger)) " matched the bond and called a jury, saying:" }
                blockquote.prose.keep-lines dir="auto" { (challenge.objection.reason) }
                div.small { (addresses(&challenge.objection.urls)) }
            }
            @for appeal in &verification.appeals {
                p { "The account " (short_id(appeal.appellant)) " appealed on a bond of " (coin.amount(appeal.bond)) ", saying:" }
                blockquote.prose.keep-lines dir="auto" { (appeal.objection.reason) }
                div.small { (addresses(&appeal.objection.urls)) }
            }
            // Until then, what the claim waits for has said so.
            @if !verification.awaits_party() { (coin.caveat()) }
        }
    }
}

/// Nothing unless one was voided, or there are several.
pub(super) async fn attempts(
    verification: &Verification,
    reader: &mut Reader<'_>,
) -> Result<Markup, ApiError> {
    let mut failures: Vec<_> = Vec::new();
    for attempt in &verification.attempts {
        failures.push(reader.failure(attempt).await?);
    }
    Ok(html! {
        @if verification.attempts[0].void.is_some() || verification.attempts.len() > 1 {
            h2 { "Every attempt" }
            p.muted {
                "If one juror fails, the whole attempt is voided in public and a new jury is drawn. \
                 Each hearing gets three attempts at most. No vote is ever filled in."
            }
            ol.attempts.ruled {
                @for (attempt, failure) in verification.attempts.iter().zip(&failures) {
                    li {
                        p.row {
                            strong { "Attempt " (attempt.number) }
                            @match attempt.void {
                                Some(_) => (badge(Tone::Plain, "Voided")),
                                None if attempt.stage == Stage::TooEarly => (badge(Tone::Plain, "Too early")),
                                None if attempt.number < verification.attempt().number => (badge(Tone::Plain, "Appealed")),
                                None if attempt.stage == Stage::Provisional => (badge(Tone::Provisional, "Open to appeal")),
                                None if verification.certificate().is_some() => (badge(Tone::Plain, "Gave the verdict")),
                                None => (badge(Tone::Provisional, "Under way")),
                            }
                            span.small.muted { "Began " (when(attempt.starts_at_ms)) }
                        }
                        @if let Some(void) = attempt.void {
                            (voided(attempt, void, failure.as_ref()))
                            @if !attempt.rounds.is_empty() {
                                p.screen-only {
                                    a href={ "/claims/" (verification.id) "/attempts/" (attempt.number) } {
                                        "See the jury of attempt " (attempt.number)
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    })
}

pub(super) fn voided(attempt: &Attempt, void: Void, failure: Option<&FailureRecord>) -> Markup {
    let failed = attempt.runs().find(|it| Some(it.seat.id) == void.jury_seat_id);
    html! {
        p { (sentence(words::void(void.reason, failure))) }
        @if let Some((failed, failure)) = failed.zip(failure) {
            details.small.muted {
                summary { "The error on record, for " bdi { (failed.seat.agent.profile.model_id) } }
                code { bdi { (failure.failure.message) } }
            }
        }
    }
}

pub(super) fn payouts(verification: &Verification, coin: &Coin) -> Markup {
    let conduct = verification.attempts.iter().flat_map(|attempt| &attempt.conduct);
    let slashes: Vec<_> = conduct.filter(|service| service.slashed > 0).collect();
    html! {
        @if !verification.payouts.is_empty() || !slashes.is_empty() {
            h2 { "Payouts" }
            table.prose {
                thead { tr { th scope="col" { "For" } th scope="col" { "To" } th.number scope="col" { "Amount" } } }
                tbody {
                    @for payout in &verification.payouts {
                        tr {
                            td { (words::payout(payout.reason)) }
                            td { (short_id(payout.recipient)) }
                            td.number { (coin.amount(payout.amount)) }
                        }
                    }
                    @for slash in slashes {
                        tr {
                            td { "A penalty on " a href={ "/jurors/" (slash.agent_profile_id) } { "a juror" } " who failed or was late" }
                            td { "Nobody: it is burned" }
                            td.number { (in_sui(slash.slashed)) }
                        }
                    }
                }
            }
            @if verification.proposal.is_none() { (coin.caveat()) }
            @if !matches!(coin, Coin::Foreign(_)) {
                p.small.muted.screen-only { "Each recipient withdraws its own, from " a href="/account" { "its account" } "." }
            }
        }
    }
}

/// Nothing unless the ledger is Sui.
pub(super) fn on_sui(places: Option<ChainPlaces>) -> Markup {
    let linked = |text: String, url: &Option<String>| {
        html! {
            code { @match url { Some(url) => (outside_link(url, &text)), None => (text) } }
        }
    };
    html! {
        @if let Some(places) = places {
            h2 { "On Sui" }
            dl.facts.terms {
                dt { "The claim’s object" }
                dd { (linked(places.claim.object_id.to_string(), &places.claim.url)) }
                @if let Some(certificate) = &places.certificate {
                    dt { "The certificate’s object" }
                    dd { (linked(certificate.object_id.to_string(), &certificate.url)) }
                }
                @for transaction in &places.transactions {
                    dt { (transaction.step) }
                    dd { (linked(transaction.digest.clone(), &transaction.url)) }
                }
            }
        }
    }
}

pub(super) fn standing(parts: &[RestsOn]) -> Markup {
    html! {
        @if !parts.is_empty() {
            p.eyebrow.vouching { "Who vouches for it" }
            dl.facts.small {
                @for it in parts {
                    dt { (sentence(it.part).trim_end_matches('.')) }
                    dd { (with_code(&it.text)) }
                }
            }
        }
    }
}

pub(super) fn basis(basis: &[Basis]) -> Markup {
    html! {
        @if !basis.is_empty() {
            h2 { "What this rests on" }
            p.muted { "A check shows that the record keeps the rules. This is what it leaves to trust." }
            dl.facts.terms {
                @for it in basis { (rests_on(it)) }
            }
        }
    }
}

pub(super) fn case_file(id: Id) -> Markup {
    html! {
        p.print-only { "Open this claim’s page in a browser to replay its record, or to download its case file." }
        p.download.screen-only {
            a href={ "/api/claims/" (id) "/case" } download { "Download the case file" }
            span.muted { ". It holds the whole record, with all that the jurors read. " code { "openverdict audit" } " checks it offline." }
        }
    }
}
