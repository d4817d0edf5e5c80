//! Why a claim ended as it did, in one sentence that follows from its record.

use std::collections::BTreeSet;

use openverdict_local_juror::Doubt;
use openverdict_protocol::{
    claim::Submission,
    juror::{Answer, Bundle, ErrorCode, Seen, StepAction, StepResult},
    rules::Verification,
    text::head,
    time,
    vote::{Outcome, Vote, count, quorum, tally},
};
use serde::Serialize;

use crate::{Case, SeatRecord};

/// The reason for a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// `SUPPORTED`, `REFUTED`, `ANSWERED`, `OTHERWISE`, `UNCHALLENGED`, `PROVISIONAL` or
    /// `TOO_EARLY`.
    /// For UNRESOLVED: `NOTHING_FOUND`, `TOO_FEW_SOURCES`,
    /// `SOURCES_CONFLICT`, `SPLIT_JURY` or `UNREADABLE_LANGUAGE`.
    pub code: &'static str,
    /// It may hold a juror's search and the names of pages, so treat it as text from outside.
    pub text: String,
}

#[doc(hidden)]
impl Case {
    pub fn why(&self) -> Option<Why> {
        let seats = self.attempts.last().and_then(|attempt| attempt.rounds.first());
        let runs: Vec<_> = seats.into_iter().flatten().filter_map(SeatRecord::bundle).collect();
        Why::of(&self.verification, self.submission.as_ref()?, &runs)
    }
}

#[doc(hidden)]
impl Why {
    /// Nothing until it has a result, if only a provisional one. `research` is the last attempt's
    /// first round, as far as it was published.
    pub fn of(
        verification: &Verification,
        asked: &Submission,
        research: &[&Bundle],
    ) -> Option<Self> {
        let (attempt, options) = (verification.attempt(), &asked.options);
        let Some(votes) = attempt.rounds.last().and_then(|round| round.votes()) else {
            let certificate = verification.certificate()?;
            let result = certificate
                .option
                .map_or(certificate.result.to_string(), |_| certificate.outcome().name(options));
            let text =
                format!("{result} was proposed on a bond, and nobody challenged it in time.");
            return Some(Self { code: "UNCHALLENGED", text });
        };
        if verification.certificate().is_none() && !verification.state().is_waiting() {
            return None;
        }
        let otherwise = verification.docket(attempt, asked.clone()).resolution(0).otherwise;
        let (code, text) = match attempt.decision().ok()? {
            None => {
                let deadline = time::iso(verification.terms.deadline_ms?);
                (
                    "TOO_EARLY",
                    format!(
                        "The question is open until {deadline}, and the jury did not find that it has already happened."
                    ),
                )
            }
            Some(Outcome::Unsure) => {
                unresolved(&votes, research, verification.terms.min_sites, options)
            }
            Some(side) if otherwise == Some(side) && quoted_pages(research, side).is_empty() => {
                let name = side.name(options);
                (
                    "OTHERWISE",
                    format!(
                        "Its deadline has passed and the jurors found nothing that shows another outcome, so its rules give {name}."
                    ),
                )
            }
            Some(side @ Outcome::Yes) => ("SUPPORTED", found(&votes, research, side, "it true")),
            Some(side @ Outcome::No) => ("REFUTED", found(&votes, research, side, "it false")),
            Some(side) => {
                ("ANSWERED", found(&votes, research, side, &format!("for {}", side.name(options))))
            }
        };
        Some(match verification.provisional {
            Some(_) => Self {
                code: "PROVISIONAL",
                text: format!("{text} This is not final, since it can be appealed."),
            },
            None => Self { code, text },
        })
    }
}

fn quoted_pages<'r>(research: &[&'r Bundle], side: Outcome) -> Vec<&'r str> {
    let outputs = research.iter().map(|run| &run.validated_output).filter(|it| it.outcome == side);
    let quoted = outputs.flat_map(|output| {
        let is_on_side = move |id: &String| match side {
            Outcome::Yes => output.evidence_for.contains(id),
            Outcome::No => output.evidence_against.contains(id),
            _ => true,
        };
        output
            .citations()
            .iter()
            .filter(move |it| !it.quote.is_empty() && is_on_side(&it.evidence_id))
    });
    Vec::from_iter(quoted.map(|it| head(&it.url, MAX_CHARS)).collect::<BTreeSet<_>>())
}

fn found(votes: &[Vote], research: &[&Bundle], side: Outcome, words: &str) -> String {
    let pages = quoted_pages(research, side);
    let source = match pages[..] {
        [] => String::new(),
        [page] => format!(", quoting {page}"),
        [first, second] => format!(", quoting {first} and {second}"),
        [first, ..] => format!(", quoting {first} and {} other pages", pages.len() - 1),
    };
    format!("{} of {} jurors found {words}{source}.", count(votes, side), votes.len())
}

fn unresolved(
    votes: &[Vote],
    research: &[&Bundle],
    min_sites: u8,
    options: &[String],
) -> (&'static str, String) {
    let doubts: Vec<_> = research.iter().filter_map(|run| doubt(run, min_sites)).collect();
    // Two seats without a vote are enough to keep a verdict from a jury.
    let blocks = |wanted: &[Doubt]| doubts.iter().filter(|it| wanted.contains(it)).count() >= 2;
    let mut searched = first_query(research).map(|it| format!(" for \"{it}\"")).unwrap_or_default();
    searched += &match unread_pages(research) {
        0 => String::new(),
        1 => " (one page could not be read)".into(),
        pages => format!(" ({pages} pages could not be read)"),
    };
    if blocks(&[Doubt::Language]) {
        let text = "The statement or its pages are not in English, the only language that the local \
                    models read; ask in English on English documents, or use hosted models.";
        ("UNREADABLE_LANGUAGE", text.into())
    } else if blocks(&[Doubt::Conflict]) {
        let text = format!(
            "The sources found{searched} disagree with each other; add a later or better one, or \
             say which time or thing is meant."
        );
        ("SOURCES_CONFLICT", text)
    } else if blocks(&[Doubt::TooFewSites, Doubt::Refused]) {
        let sites = if min_sites == 1 {
            "one site".into()
        } else {
            format!("{min_sites} independent sites")
        };
        let text = format!(
            "Something was found{searched}, but not on the {sites} that a verdict needs, where \
             submitted pages do not count; add sources to search, or require fewer sites."
        );
        ("TOO_FEW_SOURCES", text)
    } else if quorum(votes).is_none() {
        let [yes, no, unsure] =
            [Outcome::Yes, Outcome::No, Outcome::Unsure].map(|it| count(votes, it));
        let split = match options {
            [] => format!("{yes} YES, {no} NO and {unsure} UNSURE"),
            _ => Vec::from_iter(
                tally(votes).iter().map(|(count, it)| format!("{count} {}", it.name(options))),
            )
            .join(", "),
        };
        let text = format!(
            "The jurors split {split} over what they found{searched}, \
             and a verdict takes four; read their quotes, or ask one narrower thing."
        );
        ("SPLIT_JURY", text)
    } else if blocks(&[Doubt::Unsettled]) {
        let text = format!(
            "Passages were found{searched}, but the jurors found none that settles it; ask one \
             narrower thing, or add a document that speaks of it."
        );
        ("NOTHING_FOUND", text)
    } else {
        let text = format!(
            "Nothing that settles it was found{searched}; add a document that speaks of it, or \
             use the words that a source would."
        );
        ("NOTHING_FOUND", text)
    }
}

/// A local seat says why it is UNSURE. Another's reason shows in the evidence that it lists.
fn doubt(run: &Bundle, min_sites: u8) -> Option<Doubt> {
    let output = Some(&run.validated_output).filter(|it| !it.is_decisive())?;
    let is_local = run.observations.iter().any(
        |it| matches!(&it.seen, Seen::Reply(call) if matches!(call.answer, Answer::Local { .. })),
    );
    let listed = || match [&output.evidence_for, &output.evidence_against].map(Vec::len) {
        [0, 0] => Doubt::NoPassage,
        [pages, 0] | [0, pages] if pages < min_sites.into() => Doubt::TooFewSites,
        [_, 0] | [0, _] => Doubt::Unsettled,
        _ => Doubt::Conflict,
    };
    Some(Doubt::in_reasoning(&output.reasoning).filter(|_| is_local).unwrap_or_else(listed))
}

fn first_query<'r>(research: &[&'r Bundle]) -> Option<&'r str> {
    let steps = research.iter().flat_map(|run| &run.transcript).flat_map(|it| &it.steps);
    steps.into_iter().find_map(|step| match &step.action {
        StepAction::Search { query, .. } => Some(query.trim_end_matches('.')),
        _ => None,
    })
}

fn unread_pages(research: &[&Bundle]) -> usize {
    let steps = research.iter().flat_map(|run| &run.transcript).flat_map(|it| &it.steps);
    let urls = steps.filter_map(|step| match (&step.action, &step.result) {
        (StepAction::Open { url, .. }, StepResult::Error { code: ErrorCode::OpenFailed, .. }) => {
            Some(url)
        }
        _ => None,
    });
    urls.collect::<BTreeSet<_>>().len()
}

const MAX_CHARS: usize = 200;
