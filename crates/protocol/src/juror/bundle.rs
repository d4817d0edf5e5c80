//! How a run ends: a bundle that backs a vote, or a public failure record.

use serde::{Deserialize, Serialize};

use super::{
    CheckedCitation, Citation, Failure, Observation, Output, PromptSpec, Request, ToolPolicy,
    Transcript,
};
use crate::{
    Hash, Id, canonical,
    rules::{Approval, Revealed},
    versions::Versions,
    vote::Phase,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Voted(Box<Bundle>),
    Failed(Box<FailureRecord>),
}

/// The plaintext of a sealed run. All but `observations` follows from them and from the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    pub version: u32,
    pub versions: Versions,
    pub prompt_spec: PromptSpec,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_policy: Option<ToolPolicy>,
    /// A local seat is sent it as it is, and a chat model the parts that it can use.
    pub input: serde_json::Value,
    /// The last request sent, which holds all earlier ones.
    pub request: Request,
    pub observations: Vec<Observation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<Transcript>,
    pub validated_output: Output,
    /// How a chat model's replies were brought within the limits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mended: Vec<String>,
    pub audit: RunRecord,
    pub run_hash: Hash,
    /// For a gateway's signed receipt or an enclave's quote. Nothing writes it yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attestation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FailureRecord {
    pub version: u32,
    pub versions: Versions,
    pub run_id: Id,
    #[serde(flatten)]
    pub failure: Failure,
    pub failed_at_ms: u64,
    pub observations: Vec<Observation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<Transcript>,
}

/// `RunRecordV1`. In BCS: four addresses, `u8` phase, `u16` attempt, three strings, five byte
/// vectors and two `u64`. The attempt, request id and times are those of the last model call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunRecord {
    pub run_id: Id,
    pub claim_object_id: Id,
    pub agent_profile_id: Id,
    pub jury_seat_id: Id,
    pub phase: Phase,
    pub attempt: u16,
    pub provider_id: String,
    pub model_id: String,
    pub gonka_request_id: String,
    pub prompt_hash: Hash,
    pub input_hash: Hash,
    pub output_hash: Hash,
    pub tool_transcript_hash: Hash,
    pub evidence_root: Hash,
    pub requested_at_ms: u64,
    pub completed_at_ms: u64,
}

impl RunRecord {
    pub fn hash(&self) -> Hash {
        let hashes = [
            &self.prompt_hash,
            &self.input_hash,
            &self.output_hash,
            &self.tool_transcript_hash,
            &self.evidence_root,
        ];
        Hash::of_bcs(&(
            [self.run_id, self.claim_object_id, self.agent_profile_id, self.jury_seat_id],
            (self.phase, self.attempt),
            [&self.provider_id, &self.model_id, &self.gonka_request_id],
            hashes.map(|hash| &hash.0[..]),
            [self.requested_at_ms, self.completed_at_ms],
        ))
    }
}

/// One of the hashes that tie a run to its seat's approval and reveal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunHash {
    Input,
    Output,
    RevealedOutput,
    Transcript,
    Run,
    ApprovedRun,
}

impl Bundle {
    /// Each hash as the run's contents give it, and then as it is recorded.
    pub fn hashes(&self, approval: &Approval, revealed: &Revealed) -> [(RunHash, Hash, Hash); 6] {
        let (output, run) = (canonical::hash(&self.validated_output), self.audit.hash());
        let transcript = self.transcript.as_ref().map_or_else(no_tools_hash, canonical::hash);
        [
            (RunHash::Input, canonical::hash(&self.input), self.audit.input_hash),
            (RunHash::Output, output, self.audit.output_hash),
            (RunHash::RevealedOutput, output, revealed.output_hash),
            (RunHash::Transcript, transcript, self.audit.tool_transcript_hash),
            (RunHash::Run, run, self.run_hash),
            (RunHash::ApprovedRun, run, approval.run_hash),
        ]
    }

    /// Each citation of the ballot, with where its quote was found.
    pub fn citations(&self) -> impl Iterator<Item = (&Citation, &CheckedCitation)> {
        let checked = self.transcript.iter().flat_map(|transcript| &transcript.citations);
        self.validated_output.citations().iter().zip(checked)
    }
}

/// The transcript hash of a table vote.
pub fn no_tools_hash() -> Hash {
    Hash::of([0])
}
