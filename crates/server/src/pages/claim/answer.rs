//! How a claim ended, and why.
//!
//! The five votes on the Truth Score's scale. Across, all is in percent, so no text is ever scaled.

use maud::{Markup, html};
use openverdict_audit::Why;
use openverdict_protocol::{
    Id,
    claim::{DEFAULT_CRITERIA, Submission},
    rules::{Certificate, Conclusion, Verification},
    vote::{JURY_SIZE, Verdict, Vote, quorum, truth_score_bps},
};

use super::{
    document,
    evidence::most_quoted,
    hearing::{Juror, PublicAttempt},
    words,
};
use crate::pages::parts::{Tone, count};

const LEAD_CHARS: usize = 420;

/// What the page, its title and its link preview all say.
pub(super) struct Answer {
    label: String,
    pub(super) headline: &'static str,
    /// Of a jury's result. It may quote a search, so a link preview leaves it out.
    reason: Option<String>,
    pub(super) why: String,
    /// A ledger certifies sealed runs unseen, so only an audit finds a false one.
    pub(super) fails_audit: bool,
}

/// An option's text, or the word.
fn result(certificate: &Certificate, options: &[String]) -> String {
    certificate
        .option
        .map_or(certificate.result.to_string(), |_| certificate.outcome().name(options))
}

/// What a reader is offered to check.
pub(super) fn noun(certificate: Option<&Certificate>) -> &'static str {
    if certificate.is_some_and(|certificate| certificate.reviewed) { "verdict" } else { "record" }
}

impl Answer {
    pub(super) fn of(
        verification: &Verification,
        conclusion: &Conclusion,
        asked: &Submission,
        hearing: &PublicAttempt,
    ) -> Self {
        match conclusion {
            Conclusion::Certified(certificate) if certificate.reviewed => {
                let mut answer = Self::by_jury(verification, certificate, &asked.options);
                let research: Vec<_> = hearing.jurors.iter().filter_map(Juror::research).collect();
                answer.reason = Why::of(verification, asked, &research).map(|why| why.text);
                // Criteria can make any statement true, so even a link preview tells of them.
                if asked.resolution_criteria != DEFAULT_CRITERIA {
                    answer.why += &match hearing
                        .jurors
                        .iter()
                        .filter(|it| it.reads_criteria)
                        .count()
                    {
                        0 => " Its submitter wrote criteria, which none of them could read.".into(),
                        JURY_SIZE => " They judged it by criteria that its submitter wrote.".into(),
                        some => format!(
                            " Its submitter wrote criteria, which only {some} of them could read and apply."
                        ),
                    };
                }
                answer
            }
            Conclusion::Certified(certificate) => Self {
                label: format!("Unchallenged {}", result(certificate, &asked.options)),
                headline: "Nobody challenged this answer.",
                why: "It was proposed on a bond, and stood because nobody matched the bond in \
                      time. No jury reviewed it, so it has no evidence and no Truth Score."
                    .into(),
                reason: None,
                fails_audit: false,
            },
            Conclusion::GaveUp(reason) => Self::closed(words::giving_up(*reason)),
            _ => Self::closed(
                "It was cancelled before any jury sat: its creator withdrew it, or no jury could \
                 be started for it.",
            ),
        }
    }

    pub(super) fn closed(why: &str) -> Self {
        Self {
            label: "Closed without a verdict".into(),
            headline: "This claim was closed without a verdict.",
            why: format!("{why} That says nothing about whether the statement is true."),
            reason: None,
            fails_audit: false,
        }
    }

    /// It goes before the statement in a title.
    pub(super) fn label(&self) -> &str {
        if self.fails_audit { "Failed its audit" } else { &self.label }
    }

    pub(super) fn warning(&self) -> Option<&'static str> {
        self.fails_audit.then_some("This record fails the server’s own audit. Do not rely on it. ")
    }

    fn show_warning(&self) -> Markup {
        html! {
            @if let Some(warning) = self.warning() {
                p.notice.no { strong { (warning) } a.screen-only href="#check" { "See what failed" } }
            }
        }
    }

    fn by_jury(verification: &Verification, certificate: &Certificate, options: &[String]) -> Self {
        let rounds = verification.attempt().rounds.iter().filter_map(|round| round.votes());
        let rounds: Vec<Vec<Vote>> = rounds.collect();
        let tallies: Vec<_> = rounds.iter().map(|votes| words::tally(votes, options)).collect();
        let is_split = rounds.last().is_some_and(|votes| quorum(votes).is_none());
        let course = match &tallies[..] {
            [first, second] => format!(
                "Five AI jurors researched it separately, and split {first}. After a debate they \
                 voted {second}."
            ),
            _ => format!(
                "Five AI jurors researched it separately, and {}.",
                match tallies.concat().strip_prefix("5 ") {
                    Some(outcome) => format!("all voted {outcome}"),
                    None => format!("voted {}", tallies.concat()),
                }
            ),
        };
        let (headline, rule) = match certificate.result {
            Verdict::Answered => ("The jury found this to be the answer.", ""),
            Verdict::Yes => ("The jury found this statement true.", ""),
            Verdict::No => ("The jury found this statement false.", ""),
            Verdict::Unresolved if is_split => {
                ("The jury could not agree.", " A YES or a NO takes four of the five.")
            }
            Verdict::Unresolved => ("The jury found that the evidence does not settle this.", ""),
        };
        Self {
            label: format!("Verdict {}", result(certificate, options)),
            headline,
            why: course + rule,
            reason: None,
            fails_audit: false,
        }
    }

    pub(super) fn show_closed(&self, id: Id) -> Markup {
        html! {
            (self.show_warning())
            div.closed {
                h2 data-headline { (self.headline) }
                p { (self.why) }
                p.screen-only { a.button href={ "/?again=" (id) } { "Put it to a jury" } }
            }
        }
    }

    pub(super) fn show(&self, certificate: &Certificate, hearing: &PublicAttempt) -> Markup {
        let tone = match certificate.result {
            _ if !certificate.reviewed || self.fails_audit => Tone::Plain,
            Verdict::Yes | Verdict::Answered => Tone::Yes,
            Verdict::No => Tone::No,
            Verdict::Unresolved => Tone::Unsure,
        };
        html! {
            (self.show_warning())
            div class={ "answer with-margin is-" (tone.class()) } {
                div {
                    h2 data-headline {
                        span class={ "result " (tone.class()) } { bdi { (result(certificate, &hearing.options)) } }
                        span.visually-hidden { ". " }
                        (self.headline)
                    }
                    @if let Some(reason) = &self.reason { p.serif dir="auto" data-why { (reason) } }
                    p.serif { (self.why) }
                    (lead(hearing, certificate))
                    (cautions(certificate, hearing))
                    p.row.screen-only {
                        a.button.primary href="#check" { "Check this " (noun(Some(certificate))) " yourself" }
                    }
                }
                @if let Some(bps) = certificate.truth_score_bps {
                    div.score {
                        h3.eyebrow { "Truth Score" }
                        p { strong { (words::out_of_100(bps)) } span.muted { " out of 100" } }
                        p.small.muted {
                            "How likely the jurors think the statement is true, on average: 0 is \
                             surely false, and 100 surely true. It is their opinion, and not a \
                             measured probability."
                        }
                    }
                }
            }
        }
    }
}

/// The reasons of the most confident juror who voted with the result, and wrote them itself.
/// If none did, a passage speaks for them.
fn lead(hearing: &PublicAttempt, certificate: &Certificate) -> Markup {
    let (outcome, result) = (certificate.outcome(), certificate.result);
    let seat_report = hearing.jurors.iter().filter(|juror| !juror.is_local()).filter_map(|juror| {
        let vote = juror.latest().vote().filter(|vote| vote.outcome == outcome)?;
        Some((vote.confidence_bps, juror, &juror.latest().run.as_ref()?.validated_output))
    });
    html! {
        @if let Some((_, Juror { number, .. }, output)) = seat_report.rev().max_by_key(|it| it.0) {
            figure.lead {
                blockquote dir="auto" { (words::clipped(&output.reasoning, LEAD_CHARS)) }
                figcaption.small.muted {
                    a href={ "#seat-" (number) } { "Seat " (number) } ", on why it voted " (outcome.name(&hearing.options))
                }
            }
        } @else if let Some(quote) = most_quoted(hearing, result) {
            figure.lead {
                blockquote dir="auto" { (quote.words) }
                figcaption.small.muted {
                    "The passage that they quoted most, from " (document::link(hearing.id, quote.item, Some(quote.words)))
                    @if !quote.location.is_empty() { ", " bdi { (quote.location) } }
                }
            }
        }
    }
}

/// What a reader should know before passing the answer on.
fn cautions(certificate: &Certificate, hearing: &PublicAttempt) -> Markup {
    let asked_before = certificate.same_content_claims.saturating_sub(1);
    html! {
        @if hearing.jurors.iter().any(Juror::is_local) {
            p.small { "Small local models sat on this jury, which makes it " a href="#basis" { "a weak one" } "." }
        }
        @if let Some(unread) = &hearing.unread {
            details.small {
                summary { "The jurors could not read all of " (count(unread.total, "file")) "." }
                ul { @for file in &unread.files { li { bdi { (file.url) } ": " bdi { (file.reason) } } } }
            }
        }
        @if certificate.attempt > 1 {
            p.small {
                "This jury sat after " a href="#attempts" { (count(certificate.attempt - 1, if hearing.attempt.hearing.number > 1 { "earlier attempt" } else { "voided attempt" })) } "."
            }
        }
        @if asked_before > 0 {
            p.small {
                "The same statement had been asked "
                a href={ "/claims?contentHash=" (certificate.content_hash) } { (count(asked_before, "other time")) } "."
            }
        }
    }
}

const TOP: usize = 26;
const ROW: usize = 34;

pub(super) fn plot(hearing: &PublicAttempt, score_bps: u16) -> Markup {
    let bottom = TOP + ROW * hearing.jurors.len();
    let has_debated = hearing.attempt.rounds.len() > 1;
    let described = hearing.jurors.iter().map(describe).collect::<Vec<_>>().join(" ");
    // Near an end, a centred label would leave the plot.
    let anchor = match score_bps {
        ..1_500 => "start",
        8_500.. => "end",
        _ => "middle",
    };
    html! {
        h2 { "The five votes" }
        figure.plot {
            svg width="100%" height=(bottom + 42) role="img" aria-label=(described) {
                @for (at, anchor, meaning) in [(0, "start", "False"), (50, "middle", "Unsure"), (100, "end", "True")] {
                    @let x = format!("{at}%");
                    line.grid x1=(x) x2=(x) y1=(TOP) y2=(bottom) {}
                    text.scale x=(x) y=(bottom + 18) text-anchor=(anchor) { (at) }
                    text.scale x=(x) y=(bottom + 35) text-anchor=(anchor) { (meaning) }
                }
                line.mean x1=(percent(score_bps)) x2=(percent(score_bps)) y1=(TOP - 6) y2=(bottom) {}
                text.mean x=(percent(score_bps)) y=(TOP - 12) text-anchor=(anchor) {
                    "Truth Score " (words::out_of_100(score_bps))
                }
                @for juror in &hearing.jurors { (row(juror)) }
            }
            figcaption.small.muted {
                "Each dot is how likely that juror thinks the statement is true: its confidence for \
                 YES, the remainder for NO, and 50 for UNSURE. The Truth Score is their average"
                @if !score_bps.is_multiple_of(100) { ", which is " (words::exactly(score_bps)) " before rounding" }
                "."
                @if has_debated { " A ring is the same juror’s vote before the debate." }
            }
        }
    }
}

fn row(juror: &Juror) -> Markup {
    let y = TOP + ROW * juror.number - ROW / 2;
    let before = juror.ballots[0].vote().filter(|_| juror.ballots.len() > 1);
    let class = |vote: Vote| words::tone(vote.outcome).class();
    html! {
        text x="0" dx="-14" y=(y) dy="0.35em" text-anchor="end" { "Seat " (juror.number) }
        line.grid x1="0" x2="100%" y1=(y) y2=(y) {}
        @if let Some(vote) = juror.latest().vote() {
            @if let Some(before) = before {
                line.moved x1=(place(before)) x2=(place(vote)) y1=(y) y2=(y) {}
                circle class={ "before " (class(before)) } cx=(place(before)) cy=(y) r="9.5" {}
            }
            circle class=(class(vote)) cx=(place(vote)) cy=(y) r="6.5" {}
            text class={ "cast " (class(vote)) } x="100%" dx="14" y=(y) dy="0.35em" { (vote.outcome) }
        }
    }
}

fn describe(juror: &Juror) -> String {
    let votes = juror.ballots.iter().filter_map(|ballot| ballot.vote());
    let said = |vote: Vote| {
        format!("{}, {}% confident", vote.outcome, words::out_of_100(vote.confidence_bps))
    };
    format!("Seat {}: {}.", juror.number, votes.map(said).collect::<Vec<_>>().join(", and then "))
}

fn place(vote: Vote) -> String {
    percent(truth_score_bps(&[vote]).unwrap_or_default())
}

fn percent(bps: u16) -> String {
    format!("{}%", words::exactly(bps))
}
