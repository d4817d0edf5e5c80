//! Puts a weighing into the words of a ballot. The prose comes from templates, and says so.
//!
//! The debate and the table vote. A seat keeps its first vote: local seats have read the same
//! passages, and one that followed the others would no longer be a check on them.

use openverdict_protocol::{
    debate::{DebateInput, PriorSeat, Speech, TableInput},
    juror::{Assessment, Output, TraceEntry},
    vote::Outcome,
};

use super::weighing::{Bearing, Finding, Weighing};
use crate::{TEMPLATE, replies::cited_ids};

/// Why a local seat voted UNSURE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Language,
    NoPassage,
    Unsettled,
    Conflict,
    TooFewSites,
    OneSideUnread,
    Refused,
}

impl Doubt {
    const REASONS: [(Self, &str); 7] = [
        (Self::Language, "the model reads only English"),
        (Self::NoPassage, "no passage is about the statement"),
        (Self::Unsettled, "the passages do not settle the statement"),
        (Self::Conflict, "the sources disagree"),
        (Self::TooFewSites, "too few sites agree"),
        (
            Self::OneSideUnread,
            "the pages of a support search and a challenge search could not be read",
        ),
        (Self::Refused, "its quotes were refused as too few, or as copies of one article"),
    ];

    /// The one that a local seat's `reasoning` gives.
    pub fn in_reasoning(reasoning: &str) -> Option<Self> {
        let reason = reasoning.strip_prefix(TEMPLATE)?.strip_prefix(UNSURE_BECAUSE)?;
        Self::REASONS.iter().find(|(_, words)| reason.starts_with(words)).map(|(doubt, _)| *doubt)
    }

    fn reason(self) -> &'static str {
        Self::REASONS.iter().find(|(doubt, _)| *doubt == self).map_or("", |(_, words)| words)
    }
}

const UNSURE_BECAUSE: &str = " The vote is UNSURE, because ";

/// The vote is `voted`, which stands for the weighing's side. `aside` is a sentence or two that the
/// reasoning ends with.
pub(super) fn of(weighing: &Weighing<'_>, voted: Outcome, aside: &str) -> Output {
    let (outcome, findings) = (weighing.outcome(), &weighing.findings);
    let on = |side| findings.iter().filter(move |it| it.side() == Some(side));
    let (own, other) = match outcome {
        Outcome::Yes => (on(Outcome::Yes).collect(), on(Outcome::No).next()),
        Outcome::No => (on(Outcome::No).collect(), on(Outcome::Yes).next()),
        _ => (Vec::new(), None),
    };
    let cited: Vec<_> = match outcome {
        Outcome::Unsure => findings.iter().filter(|it| it.side().is_some()).collect(),
        _ => own.clone(),
    };
    let conclusion = match weighing.vote {
        Ok(_) => format!(" The vote is {voted}."),
        Err(doubt) => format!("{UNSURE_BECAUSE}{}.", doubt.reason()),
    };
    let counts = (!findings.is_empty()).then(|| {
        let (read, supporting, opposing) =
            (findings.len(), on(Outcome::Yes).count(), on(Outcome::No).count());
        format!(
            " Passages read: {read}. Cited for the statement: {supporting}. Against it: {opposing}."
        )
    });
    let counter_evidence = match other {
        Some(it) => format!(
            "{TEMPLATE} This passage points the other way: \"{}\"",
            it.evidence.citation.quote
        ),
        None => format!("{TEMPLATE} The model found no current passage that points the other way."),
    };
    Output {
        outcome: voted,
        confidence_bps: weighing.confidence_bps(),
        evidence_for: evidence_ids(on(Outcome::Yes)),
        evidence_against: evidence_ids(on(Outcome::No)),
        unsupported_claims: Vec::new(),
        decisive_evidence: evidence_ids(own.into_iter()),
        reasoning: format!("{TEMPLATE}{conclusion}{} {aside}", counts.unwrap_or_default())
            .trim_end()
            .into(),
        public_reasoning_trace: trace(findings),
        counter_evidence_summary: (outcome != Outcome::Unsure).then_some(counter_evidence),
        citations: Some(cited.into_iter().map(|it| it.evidence.citation.clone()).collect()),
    }
}

/// The vote that the claim's rules give, once its deadline has passed with nothing shown.
pub(super) fn by_default(weighing: &Weighing<'_>, outcome: Outcome, aside: &str) -> Output {
    let reasoning = format!(
        "{TEMPLATE} The vote is {outcome}, because the deadline has passed and no passage shows another outcome. {aside}"
    );
    Output {
        outcome,
        confidence_bps: BY_DEFAULT_BPS,
        reasoning: reasoning.trim_end().into(),
        counter_evidence_summary: Some(format!(
            "{TEMPLATE} It may have happened where no page that was read tells of it."
        )),
        ..of(weighing, Outcome::Unsure, "")
    }
}

/// The least that any other vote has. It is not calibrated.
const BY_DEFAULT_BPS: u16 = 7_000;

/// The pages of `findings`, each once.
fn evidence_ids<'a>(findings: impl Iterator<Item = &'a Finding<'a>>) -> Vec<String> {
    cited_ids(findings.map(|finding| &finding.evidence.citation))
}

fn trace(findings: &[Finding<'_>]) -> Vec<TraceEntry> {
    let entry = |Finding { evidence, bearing, comparison, .. }: &Finding<'_>| {
        let (assessment, reading) = match bearing {
            Bearing::Alone(Outcome::Yes) => (Assessment::Supports, "It supports the statement"),
            Bearing::Alone(_) => (Assessment::Contradicts, "It contradicts the statement"),
            Bearing::SupportsJointly => {
                (Assessment::Supports, "With another passage, it supports the statement")
            }
            Bearing::Superseded => (Assessment::Insufficient, "A later page says otherwise"),
            Bearing::None => {
                (Assessment::Insufficient, "It was read, and the vote does not rest on it")
            }
        };
        let finding = format!("{TEMPLATE} {reading}: \"{}\" {comparison}", evidence.citation.quote);
        TraceEntry {
            check: format!("{TEMPLATE} Does this passage settle the statement?"),
            evidence_ids: vec![evidence.citation.evidence_id.clone()],
            assessment,
            finding: finding.trim_end().into(),
        }
    };
    if findings.is_empty() {
        return vec![TraceEntry {
            check: format!("{TEMPLATE} Does any passage bear on the statement?"),
            evidence_ids: Vec::new(),
            assessment: Assessment::Insufficient,
            finding: format!("{TEMPLATE} None was read."),
        }];
    }
    findings.iter().take(MAX_TRACE_ENTRIES).map(entry).collect()
}

const MAX_TRACE_ENTRIES: usize = 8;

pub(super) fn speak(input: &DebateInput) -> Speech {
    let seat = |number| input.round_one_record.seats.iter().find(|it| it.seat_number == number);
    let (answered, stance) = (input.answer_seat.and_then(seat), input.own.round_one_outcome);
    let cited = seat(input.own.seat_number).map_or(&[][..], |own| &own.citations);
    let is_cited = |id: &&String| cited.iter().any(|it| it.evidence_id == **id);
    let point_of = |it: &PriorSeat| {
        format!("{TEMPLATE} Seat {} voted {} in round one.", it.seat_number, it.outcome)
    };
    Speech {
        answering: answered.map(|seat| seat.seat_number),
        their_point: answered.map(point_of).unwrap_or_default(),
        analysis: format!("{TEMPLATE} A local model goes by its own reading, and not by argument."),
        question: None,
        position: format!("{TEMPLATE} I stay at {stance}."),
        stance,
        confidence_bps: input.own.round_one_confidence_bps,
        citations: input.allowed_citations.iter().filter(is_cited).take(8).cloned().collect(),
    }
}

pub(super) fn vote(input: &TableInput) -> Output {
    Output { citations: None, ..input.own.round_one_output.clone() }
}
