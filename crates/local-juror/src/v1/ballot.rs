//! Puts a weighing into the words of a ballot. The prose comes from templates, and says so.

use openverdict_protocol::juror::{Assessment, Output, TraceEntry};
use openverdict_protocol::vote::Outcome;

use super::weighing::{Doubt, Finding, Weighing};
use crate::TEMPLATE;
use crate::replies::cited_ids;
use crate::words::clip;

pub(super) fn with_citations(weighing: &Weighing) -> Output {
    let citations = weighing.cited().map(|finding| finding.citation.clone()).collect();
    Output { citations: Some(citations), ..without_citations(weighing) }
}

pub(super) fn without_citations(weighing: &Weighing) -> Output {
    let with = |assessment| weighing.findings.iter().filter(move |it| it.assessment == assessment);
    let sides = match weighing.outcome() {
        Outcome::Yes => Some((Assessment::Supports, Assessment::Contradicts)),
        Outcome::No => Some((Assessment::Contradicts, Assessment::Supports)),
        Outcome::Unsure | Outcome::Option(_) => None,
    };
    Output {
        outcome: weighing.outcome(),
        confidence_bps: weighing.confidence_bps(),
        evidence_for: evidence_ids(with(Assessment::Supports)),
        evidence_against: evidence_ids(with(Assessment::Contradicts)),
        unsupported_claims: Vec::new(),
        decisive_evidence: sides.map(|(own, _)| evidence_ids(with(own))).unwrap_or_default(),
        reasoning: reasoning(weighing),
        public_reasoning_trace: trace(weighing),
        counter_evidence_summary: sides.map(|(_, other)| counter_evidence(with(other).next())),
        citations: None,
    }
}

pub(super) fn reasoning(weighing: &Weighing) -> String {
    let count = |side| weighing.findings.iter().filter(|it| it.assessment == side).count();
    let conclusion = match weighing.doubt {
        Some(doubt) => format!("UNSURE, because {}", reason(doubt)),
        None if weighing.is_backed => format!("{}, as other models voted", weighing.side),
        None => weighing.side.to_string(),
    };
    let (supporting, opposing) = (count(Assessment::Supports), count(Assessment::Contradicts));
    let is_outnumbered = match weighing.outcome() {
        Outcome::Yes => supporting <= opposing,
        Outcome::No => opposing <= supporting,
        Outcome::Unsure | Outcome::Option(_) => false,
    };
    let aside = if is_outnumbered { " Their strength counts, not their number." } else { "" };
    format!(
        "{TEMPLATE} Passages read: {}. For the statement: {supporting}. Against it: {opposing}.\
         {aside} The vote is {conclusion}.",
        weighing.findings.len(),
    )
}

fn reason(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::NoPassage => "no passage bears on the statement",
        Doubt::SourcesDisagree => "the sources disagree",
        Doubt::Unsettled => "the passages do not settle the statement",
        Doubt::TooFewSites => "too few sites agree",
        Doubt::AnswerRefused => "an earlier answer was refused",
        Doubt::OneSideUnread => {
            "the pages of a support search and a challenge search could not be read"
        }
        Doubt::Unpersuaded => {
            "the passages and the other models give too little reason for a new vote"
        }
    }
}

/// The pages of `findings`, each once.
pub(super) fn evidence_ids<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<String> {
    cited_ids(findings.map(|finding| &finding.citation))
}

/// The question that a trace asks of a passage.
pub(super) fn check(subject: Option<&str>) -> String {
    let about = subject.map(|name| format!(", from a page on {},", clip(name, MAX_NAME_CHARS)));
    format!("{TEMPLATE} Does this passage{} settle the statement?", about.unwrap_or_default())
}

fn counter_evidence(opposing: Option<&Finding>) -> String {
    match opposing {
        Some(it) => {
            format!("{TEMPLATE} This passage points the other way: \"{}\"", it.citation.quote)
        }
        None => format!("{TEMPLATE} No passage that the model read points the other way."),
    }
}

fn trace(weighing: &Weighing) -> Vec<TraceEntry> {
    let entry = |finding: &Finding| {
        let reading = match finding.assessment {
            Assessment::Supports if finding.is_plain() => "supports the statement",
            Assessment::Supports => "leans towards the statement",
            Assessment::Contradicts if finding.is_plain() => "contradicts the statement",
            Assessment::Contradicts => "leans against the statement",
            Assessment::Mixed | Assessment::Insufficient => "does not settle the statement",
        };
        TraceEntry {
            check: check(finding.subject.as_deref()),
            evidence_ids: vec![finding.citation.evidence_id.clone()],
            assessment: finding.assessment,
            finding: format!(
                "{TEMPLATE} By the model's scores it {reading}: \"{}\"",
                finding.citation.quote
            ),
        }
    };
    if weighing.findings.is_empty() {
        return vec![TraceEntry {
            check: format!("{TEMPLATE} Does any passage bear on the statement?"),
            evidence_ids: Vec::new(),
            assessment: Assessment::Insufficient,
            finding: format!("{TEMPLATE} None was found."),
        }];
    }
    weighing.findings.iter().map(entry).collect()
}

/// Leaves room for the rest of a check's 512 characters.
const MAX_NAME_CHARS: usize = 200;
