//! What round one leaves on the table, and the frozen record on which round two votes.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{DebateBrief, DebateTranscript, DebaterSelf, SpokenTurn, order::Debater};
use crate::{
    Id, canonical,
    claim::{Docket, Question},
    evidence::{DEBATE_URL, EvidenceManifest, Item, ROUND_ONE_URL, Source, SourceClass},
    juror::{
        Assignment, Bundle, Citation, EvidenceDigest, Manifest, Observation, Output,
        OutputContract, Role, Task, TraceEntry, chat::Names, input::PROTOCOL_VERSION,
    },
    resolution::Resolution,
    text::{MissingText, Texts},
    vote::{Outcome, Phase},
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
                evidence_id: format!("{name}:{}", evidence.attempt_id),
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

    pub(crate) fn outcomes(&self) -> &[Outcome] {
        &self.round.resolution.outcomes
    }

    /// The two texts that phase two adds: the round-one record and the transcript.
    pub fn documents(&self) -> &[String] {
        &self.documents
    }

    /// What a chat model is told in place of `input`, and the names that it may cite.
    pub(crate) fn brief(&self, input: &TableInput, prompt: &str) -> (DebateBrief, Task, Names) {
        let (round, excerpts) = (&self.round, &input.evidence_manifest.items);
        let brief = DebateBrief::new(round, &input.debate, &input.own.seat, excerpts);
        (
            brief,
            round.task("vote on the statement", input.own.seat.seat_index.into()),
            round.names(prompt),
        )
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

/// One seat's revealed first vote.
#[derive(Clone, Debug)]
pub struct FirstVote {
    pub(super) jury_seat_id: Id,
    pub(super) agent_profile_id: Id,
    pub(super) manifest: Arc<Manifest>,
    pub(super) output: Output,
    pages: Vec<Item>,
}

impl FirstVote {
    pub fn new(manifest: Arc<Manifest>, bundle: &Bundle) -> Self {
        let sources = bundle.observations.iter().flat_map(Observation::sources);
        Self {
            jury_seat_id: bundle.audit.jury_seat_id,
            agent_profile_id: bundle.audit.agent_profile_id,
            manifest,
            output: bundle.validated_output.clone(),
            pages: sources
                .map(|source| Item::discovered(bundle.audit.claim_object_id, source.clone()))
                .collect(),
        }
    }
}

/// The five first votes in seat order, and the evidence that any of them opened.
#[derive(Clone, Debug)]
pub struct SplitRound {
    pub(super) question: Question,
    pub(super) resolution: Resolution,
    pub(super) evidence: EvidenceManifest,
    pub(super) votes: Vec<FirstVote>,
}

impl SplitRound {
    /// A page that repeats another's content is left out, and references to it move to its twin.
    pub fn new(docket: &Docket, first: &EvidenceManifest, mut votes: Vec<FirstVote>) -> Self {
        let mut evidence = EvidenceManifest { phase: Phase::Two, ..first.clone() };
        let mut twins = BTreeMap::new();
        for vote in &mut votes {
            for page in std::mem::take(&mut vote.pages) {
                let id = page.evidence_id.clone();
                twins.extend(evidence.admit(page).map(|twin| (id, twin)));
            }
            let redirect = |id: &mut String| {
                if let Some(twin) = twins.get(id) {
                    id.clone_from(twin);
                }
            };
            vote.output.evidence_ids_mut().for_each(redirect);
            vote.output
                .citations
                .iter_mut()
                .flatten()
                .for_each(|citation| redirect(&mut citation.evidence_id));
        }
        Self {
            question: docket.submission.question(),
            resolution: docket.resolution(0),
            evidence,
            votes,
        }
    }

    pub(super) fn debaters(&self) -> Vec<Debater> {
        self.votes
            .iter()
            .map(|vote| Debater { role: vote.manifest.role, first_vote: vote.output.outcome })
            .collect()
    }

    pub(super) fn evidence_ids(&self) -> Vec<String> {
        self.evidence.items.iter().map(|item| item.evidence_id.clone()).collect()
    }

    pub(super) fn public_record(&self) -> PriorRound {
        let seat = |(seat_index, FirstVote { manifest, output, .. }): (u8, &FirstVote)| PriorSeat {
            seat_index,
            seat_number: seat_index + 1,
            model_id: manifest.model.id.clone(),
            outcome: output.outcome,
            confidence_bps: output.confidence_bps,
            public_reasoning_trace: output.public_reasoning_trace.clone(),
            citations: output
                .citations()
                .iter()
                .filter(|citation| !citation.quote.is_empty())
                .cloned()
                .collect(),
        };
        PriorRound { phase: Phase::One, seats: (0..).zip(&self.votes).map(seat).collect() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PriorRound {
    pub phase: Phase,
    pub seats: Vec<PriorSeat>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PriorSeat {
    pub seat_index: u8,
    pub seat_number: u8,
    pub model_id: String,
    pub outcome: Outcome,
    pub confidence_bps: u16,
    pub public_reasoning_trace: Vec<TraceEntry>,
    /// The quotes that were found on their pages, so that a debater can weigh them itself.
    pub citations: Vec<Citation>,
}
