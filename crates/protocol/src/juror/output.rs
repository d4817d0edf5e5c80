//! A juror's answer.

use serde::{Deserialize, Serialize};

use super::{
    action::URL,
    shape::{Field, Shape},
};
use crate::vote::{MAX_BPS, Outcome, Vote};

pub(super) const MAX_QUOTE_CHARS: usize = 300;
pub(super) const MAX_CITATIONS: usize = 16;

coded_enum!(Assessment {
    Supports = 1 "SUPPORTS",
    Contradicts = 2 "CONTRADICTS",
    Mixed = 3 "MIXED",
    Insufficient = 4 "INSUFFICIENT",
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub outcome: Outcome,
    pub confidence_bps: u16,
    pub evidence_for: Vec<String>,
    pub evidence_against: Vec<String>,
    pub unsupported_claims: Vec<String>,
    pub decisive_evidence: Vec<String>,
    pub reasoning: String,
    pub public_reasoning_trace: Vec<TraceEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counter_evidence_summary: Option<String>,
    /// Present in research, absent in a table vote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub citations: Option<Vec<Citation>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TraceEntry {
    pub check: String,
    pub evidence_ids: Vec<String>,
    pub assessment: Assessment,
    pub finding: String,
}

/// In a validated output, a quote that is not on its page is blank.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Citation {
    /// A reply may leave it out and name the page by URL alone.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub evidence_id: String,
    pub url: String,
    pub quote: String,
}

fn null_as_empty<'de, D: serde::Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

impl Output {
    pub fn vote(&self) -> Vote {
        Vote { outcome: self.outcome, confidence_bps: self.confidence_bps }
    }

    pub fn citations(&self) -> &[Citation] {
        self.citations.as_deref().unwrap_or_default()
    }

    /// The two-sided rules never bind UNSURE.
    pub fn is_decisive(&self) -> bool {
        self.outcome != Outcome::Unsure
    }

    pub fn has_counter_evidence(&self) -> bool {
        self.counter_evidence_summary.as_ref().is_some_and(|summary| !summary.trim().is_empty())
    }

    /// Every evidence id outside the citations.
    pub fn evidence_ids(&self) -> impl Iterator<Item = &String> {
        [
            &self.evidence_for,
            &self.evidence_against,
            &self.unsupported_claims,
            &self.decisive_evidence,
        ]
        .into_iter()
        .chain(self.public_reasoning_trace.iter().map(|entry| &entry.evidence_ids))
        .flatten()
    }

    pub(crate) fn evidence_ids_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [
            &mut self.evidence_for,
            &mut self.evidence_against,
            &mut self.unsupported_claims,
            &mut self.decisive_evidence,
        ]
        .into_iter()
        .chain(self.public_reasoning_trace.iter_mut().map(|entry| &mut entry.evidence_ids))
        .flatten()
    }
}

pub(crate) const OUTCOME: Shape = Shape::Outcome;
pub(crate) const CONFIDENCE: Shape = Shape::Whole(0, MAX_BPS as u64);

const ID: Shape = Shape::Text(1, 256);
const IDS: Shape = Shape::List(&ID, 0, 32);

const TRACE_ENTRY: Shape = Shape::Object(&[
    Field::Required("check", Shape::Text(1, 512)),
    Field::Required("evidenceIds", IDS),
    Field::Required(
        "assessment",
        Shape::OneOf(&["SUPPORTS", "CONTRADICTS", "MIXED", "INSUFFICIENT"]),
    ),
    Field::Required("finding", Shape::Text(1, 2_000)),
]);

const CITATION: Shape = Shape::Object(&[
    Field::Optional("evidenceId", ID),
    Field::Required("url", URL),
    Field::Required("quote", Shape::Text(0, MAX_QUOTE_CHARS)),
]);

pub(super) const CITATIONS: Shape = Shape::List(&CITATION, 0, MAX_CITATIONS);

const BALLOT: &[Field] = &[
    Field::Required("outcome", OUTCOME),
    Field::Required("confidenceBps", CONFIDENCE),
    Field::Required("evidenceFor", IDS),
    Field::Required("evidenceAgainst", IDS),
    // Models write prose here. It is dropped later, and must not fail the shape first.
    Field::Required("unsupportedClaims", Shape::List(&Shape::Text(0, 2_000), 0, 32)),
    Field::Required("decisiveEvidence", IDS),
    Field::Required("reasoning", Shape::Text(1, 4_000)),
    Field::Required("publicReasoningTrace", Shape::List(&TRACE_ENTRY, 1, 8)),
    Field::Optional("counterEvidenceSummary", Shape::Text(0, 600)),
];

pub(super) const TABLE_VOTE: Shape = Shape::Object(BALLOT);

pub(super) const RESEARCH: Shape =
    Shape::Object(&[Field::All(BALLOT), Field::Required("citations", CITATIONS)]);
