//! The frozen record on which round two votes.

use serde::{Deserialize, Serialize};

use super::{DebateBrief, DebateTranscript, DebaterSelf, PriorRound, SplitRound, SpokenTurn};
use crate::{
    Id, canonical,
    claim::Question,
    evidence::{DEBATE_URL, EvidenceManifest, Item, ROUND_ONE_URL, Source, SourceClass},
    juror::{
        Assignment, EvidenceDigest, Output, OutputContract, Role, Task, chat::Names,
        input::PROTOCOL_VERSION,
    },
    text::{MissingText, Texts},
};

#[derive(Clone, Debug)]
pub struct Table {
    round: SplitRound,
    transcript: DebateTranscript,
    documents: [String; 2],
}

impl Table {
    pub(super) fn new(mut round: SplitRound, transcript: DebateTranscript) -> Self {
        let documents =
            [canonical::to_string(&round.public_record()), canonical::to_string(&transcript)];
        let evidence = &mut round.evidence;
        evidence.frozen_at_ms =
            transcript.turns.last().map_or(evidence.frozen_at_ms, |turn| turn.at_ms);
        let names =
            [("round-1-public-record", ROUND_ONE_URL), ("deliberation-transcript", DEBATE_URL)];
        for ((name, url), document) in names.into_iter().zip(&documents) {
            evidence.items.push(Item {
                evidence_id: format!("{name}:{}", evidence.claim_id),
                source_class: SourceClass::Protocol,
                source: Source::verbatim(url, document, evidence.frozen_at_ms),
            });
        }
        Self { round, transcript, documents }
    }

    /// The manifest of phase two.
    pub fn evidence(&self) -> &EvidenceManifest {
        &self.round.evidence
    }

    pub fn transcript(&self) -> &DebateTranscript {
        &self.transcript
    }

    /// The two texts that phase two adds: the round-one record and the transcript.
    pub fn documents(&self) -> &[String] {
        &self.documents
    }

    /// What a chat model is told in place of `input`, and the names that it may cite.
    pub(crate) fn brief(&self, input: &TableInput, prompt: &str) -> (DebateBrief, Task, Names) {
        let (round, excerpts) = (&self.round, &input.evidence_manifest.items);
        let brief = DebateBrief::new(round, &input.debate, &input.own.seat, excerpts);
        (brief, round.task("vote on the statement"), round.names(prompt))
    }

    pub(crate) fn input(
        &self,
        assignment: &Assignment,
        index: usize,
        texts: &Texts,
    ) -> Result<TableInput, MissingText> {
        Ok(TableInput {
            protocol_version: PROTOCOL_VERSION.into(),
            kind: "TABLE_VOTE".into(),
            run_id: assignment.run_id(),
            agent_role: assignment.manifest.role,
            claim: self.round.question.clone(),
            evidence_manifest: EvidenceDigest::new(
                assignment.evidence_root,
                self.evidence(),
                texts,
            )?,
            prior_round: self.round.public_record(),
            debate: SpokenTurn::all(&self.transcript.turns),
            converged_after_exchange: self.transcript.converged_after_exchange,
            deliberation_spec_version: "4".into(),
            own: TableSelf {
                seat: DebaterSelf::new(&self.round, index),
                round_one_output: self.round.votes[index].output.clone(),
            },
            output_contract: OutputContract::default(),
        })
    }
}

/// The user message of a table vote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TableInput {
    pub protocol_version: String,
    pub kind: String,
    pub run_id: Id,
    pub agent_role: Role,
    pub claim: Question,
    pub evidence_manifest: EvidenceDigest,
    pub prior_round: PriorRound,
    pub debate: Vec<SpokenTurn>,
    pub converged_after_exchange: Option<u8>,
    pub deliberation_spec_version: String,
    #[serde(rename = "self")]
    pub own: TableSelf,
    pub output_contract: OutputContract,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TableSelf {
    #[serde(flatten)]
    pub seat: DebaterSelf,
    pub round_one_output: Output,
}
