//! Each juror's reasoning and research, from the runs that are public.

use maud::{Markup, html};
use openverdict_protocol::juror::{
    Intent, Output, Step, StepAction, StepResult, TEMPLATE, Transcript,
};

use super::{
    document::{cited, link},
    hearing::{Ballot, Juror, PublicAttempt},
    pending::who,
    words,
};
use crate::pages::parts::count;

pub(super) fn reasons(hearing: &PublicAttempt, is_certified: bool) -> Markup {
    let is_public = |juror: &&Juror| {
        juror.ballots[0].vote().is_some() || hearing.has_failed(juror.ballots[0].seat)
    };
    let jurors: Vec<_> = hearing.jurors.iter().filter(is_public).collect();
    html! {
        @if !jurors.is_empty() {
            h2 { "What each juror found" }
            @if jurors.iter().any(|juror| juror.is_local()) {
                p.muted {
                    "A local model writes nothing: it only scores passages. The words marked as a \
                     template were filled in from those scores."
                }
            }
            ol.jurors.ruled {
                @for juror in jurors {
                    li id={ "seat-" (juror.number) } {
                        div { h3 { "Seat " (juror.number) } p.small { (who(juror.agent)) } }
                        div {
                            @for it in &juror.ballots { (ballot(hearing, juror, it, is_certified)) }
                        }
                    }
                }
            }
        }
    }
}

fn ballot(hearing: &PublicAttempt, juror: &Juror, ballot: &Ballot, is_certified: bool) -> Markup {
    let key = format!("seat-{}-{}", juror.number, ballot.phase);
    let failure = hearing.failure.as_ref().filter(|_| hearing.has_failed(ballot.seat));
    let transcript = match &ballot.run {
        Some(run) => run.transcript.as_ref(),
        None => failure.and_then(|record| record.transcript.as_ref()),
    };
    html! {
        @if let Some(vote) = ballot.vote() {
            p.row.cast {
                @if juror.ballots.len() > 1 { strong.small { (words::round(ballot.phase)) } }
                (words::vote(vote, &hearing.options, is_certified))
                @if juror.is_local() { (template_label()) }
            }
            @match &ballot.run {
                Some(run) => {
                    p.serif.keep-lines dir="auto" { (juror.prose(&run.validated_output.reasoning)) }
                    details id={ (key) "-checks" } {
                        summary { "What it checked" }
                        (checks(hearing, juror, &run.validated_output))
                    }
                }
                None => p.muted { "Its vote is on the ledger, but the record of its reasons is missing." },
            }
        } @else if hearing.has_failed(ballot.seat) {
            p.cast { "Its run failed before it could vote, which voided the attempt." }
        }
        @if let Some(transcript) = transcript {
            details id={ (key) "-research" } {
                summary { (effort(transcript)) }
                ol.steps { @for it in &transcript.steps { (step(hearing, it)) } }
            }
        }
    }
}

pub(super) fn template_label() -> Markup {
    html! { span.template.small.muted { "Template prose, not the model’s words" } }
}

pub(super) fn search(query: &str, intent: Intent) -> Markup {
    let side = if intent == Intent::Support { "support" } else { "objections" };
    html! { span.muted { "Searched for " (side) ": " } q { bdi { (query) } } }
}

fn effort(Transcript { counts, opened, .. }: &Transcript) -> String {
    let searches = if counts.searches == 1 { "search" } else { "searches" };
    format!("Its research: {} {searches}, {}", counts.searches, count(opened.len(), "page"))
}

fn checks(hearing: &PublicAttempt, juror: &Juror, output: &Output) -> Markup {
    html! {
        dl.findings {
            @for entry in &output.public_reasoning_trace {
                dt { bdi { (entry.check.trim_start_matches(TEMPLATE).trim_start()) } span.muted { " (" (words::assessment(entry.assessment)) ")" } }
                dd {
                    // A chat model's trace is made from its reasoning, which stands above.
                    @if entry.finding != output.reasoning { bdi { (juror.prose(&entry.finding)) } }
                    (cited(hearing, &entry.evidence_ids))
                }
            }
            @if let Some(summary) = output.counter_evidence_summary.as_ref().filter(|it| !it.is_empty()) {
                dt { "The other side" }
                dd dir="auto" { (juror.prose(summary)) }
            }
        }
    }
}

fn step(hearing: &PublicAttempt, step: &Step) -> Markup {
    let read = match &step.result {
        StepResult::Open { evidence_id, .. } => hearing.document(evidence_id),
        _ => None,
    };
    html! {
        li {
            @match (&step.action, read) {
                (StepAction::Search { query, intent }, _) => (search(query, *intent)),
                (_, Some(item)) => { span.muted { "Read " } (link(hearing.id, item, None)) }
                (StepAction::Open { url, .. }, _) => { span.muted { "Tried to open " } bdi { (url) } }
                (StepAction::Answer, _) => span.muted { "Gave its answer" },
                (StepAction::Invalid, _) => span.muted { "Gave a reply that could not be read" },
            }
            @match &step.result {
                StepResult::Search { results } => span.muted { " (" (count(results.len(), "result")) ")" },
                StepResult::Error { message, .. } => span.muted { ", and was told: " bdi { (message) } },
                _ => {}
            }
        }
    }
}
