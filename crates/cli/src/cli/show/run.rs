//! Picks runs out of a case, and tells a run or a debate as it happened.

use anyhow::Result;
use openverdict_audit::{AttemptRecord, Case, SeatRecord};
use openverdict_protocol::{
    debate::{DebateTranscript, Turn},
    juror::{CheckedCitation, Ending, Output, Step, StepAction, StepResult, Transcript},
};

use crate::{cli::args::Runs, text};

/// One seat in one round. Both are numbered from 1.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) round: u8,
    pub(crate) seat: u8,
    pub(crate) record: &'a SeatRecord,
}

impl Runs {
    /// The chosen attempt with its number, and the chosen runs in it.
    pub(crate) fn pick<'a>(
        &self,
        case: &'a Case,
    ) -> Result<(usize, &'a AttemptRecord, Vec<Run<'a>>)> {
        let number = self.attempt.map_or(case.attempts.len().max(1), usize::from);
        let attempt = case.attempts.get(number - 1).ok_or_else(|| {
            bad_input!("this case has {}", text::count(case.attempts.len(), "readable attempt"))
        })?;
        let runs = (1..).zip(&attempt.rounds).flat_map(|(round, seats)| {
            (1..).zip(seats).map(move |(seat, record)| Run { round, seat, record })
        });
        let runs: Vec<_> = runs
            .filter(|run| self.round.is_none_or(|round| round == run.round))
            .filter(|run| self.juror.is_none_or(|seat| seat == run.seat))
            .collect();
        if runs.is_empty() {
            let rounds = text::count(attempt.rounds.len(), "round");
            return Err(bad_input!("attempt {number} has {rounds}"));
        }
        Ok((number, attempt, runs))
    }
}

impl Run<'_> {
    pub(crate) fn heading(&self) {
        let profile = &self.record.seat.agent.profile;
        say!();
        say!(Heading: "Round {}, seat {} ({})", self.round, self.seat, text::juror(&profile.model_id, profile.role, profile.independent));
    }

    pub(crate) fn transcript(&self) -> Option<&Transcript> {
        self.record.transcript()
    }

    pub(crate) fn print(&self) {
        self.heading();
        if let Some(transcript) = self.transcript() {
            transcript.steps.iter().for_each(|it| step(it, transcript));
        }
        match &self.record.ending {
            Some(Ending::Voted(bundle)) => {
                ballot(&bundle.validated_output, self.transcript());
                mended(&bundle.mended);
            }
            Some(Ending::Failed(record)) => {
                say!("  Failed, {}: {}", record.failure.status, record.failure.message);
            }
            None if self.record.seat.commitment.is_some() => say!("  Its run is still sealed."),
            None => say!("  It committed no vote."),
        }
    }
}

/// Each turn of an attempt's debate that has its proof.
pub(crate) fn debate(debate: &DebateTranscript) {
    for exchange in debate.turns.chunk_by(|a, b| a.exchange == b.exchange) {
        say!();
        say!(Heading: "Debate, exchange {}", exchange[0].exchange);
        exchange.iter().for_each(turn);
    }
    if let Some(exchange) = debate.converged_after_exchange {
        say!("  Nobody changed stance in exchange {exchange}, so the debate ended.");
    }
}

fn turn(turn: &Turn) {
    let speaker = format!("Seat {} ({})", turn.seat_number, turn.model_id);
    let Some(speech) = &turn.speech else {
        let reason = turn.failure_status.map_or("no reason given", |reason| reason.as_str());
        return say!("  {speaker} is skipped: {reason}");
    };
    say!("  {speaker}: {}, {}% confident", speech.stance, text::out_of_100(speech.confidence_bps));
    if let Some(seat) = speech.answering {
        say!(Faint: "      To seat {seat}, on: {}", speech.their_point);
    }
    say!("      {}", speech.analysis);
    say!("      {}", speech.position);
    if let Some(question) = &speech.question {
        say!("      Asks seat {}: {}", question.seat, question.text);
    }
    if !speech.citations.is_empty() {
        say!(Faint: "      Cites {}", speech.citations.join(", "));
    }
    mended(&turn.mended);
}

fn mended(mends: &[String]) {
    mends.iter().for_each(|it| say!(Faint: "      Mended: {it}"));
}

fn step(step: &Step, transcript: &Transcript) {
    match (&step.action, &step.result) {
        (StepAction::Search { query, intent }, _) => say!("  Searches to {intent}: {query}"),
        (StepAction::Open { url, .. }, _) => say!("  Opens {url}"),
        (StepAction::Answer, StepResult::Error { .. }) => say!("  Answers, and is sent back"),
        (StepAction::Answer, _) => {}
        (StepAction::Invalid, _) => say!("  Replies with no valid action"),
    }
    match &step.result {
        StepResult::Search { results } if results.is_empty() => say!(Faint: "      No results"),
        StepResult::Search { results } => {
            results
                .iter()
                .for_each(|hit| say!(Faint: "      {}. {} ({})", hit.n, hit.title, hit.url));
        }
        StepResult::Open { evidence_id, from, chars } => {
            let total = transcript.page(evidence_id).map_or(0, |page| page.total_chars);
            say!(Faint: "      Reads {chars} of its {total} characters, from {from}");
        }
        StepResult::Error { code, message, errors } => {
            say!("      {code}: {message}");
            errors.iter().for_each(|error| say!("      {error}"));
        }
        StepResult::Answer { .. } => {}
    }
}

fn ballot(output: &Output, transcript: Option<&Transcript>) {
    say!("  Votes {}", text::vote(output.vote()));
    say!("      {}", output.reasoning);
    for entry in output.public_reasoning_trace.iter().filter(|it| it.finding != output.reasoning) {
        say!("      {} ({}): {}", entry.check, entry.assessment, entry.finding);
    }
    if let Some(summary) = output.counter_evidence_summary.as_ref().filter(|it| !it.is_empty()) {
        say!("      The other side: {summary}");
    }
    for checked in transcript.iter().flat_map(|transcript| &transcript.citations) {
        let verb = if checked.found { "Quotes" } else { "Gives a quote that is NOT on the page:" };
        say!("  {verb} \"{}\"", checked.citation.quote);
        let CheckedCitation { citation, location, copy_of, .. } = checked;
        say!(Faint: "      {}", text::place(&citation.url, location, copy_of.as_deref()));
    }
}
