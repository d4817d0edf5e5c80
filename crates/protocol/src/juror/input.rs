//! The first user message of a research run.

use serde::{Deserialize, Serialize};

use super::{Assignment, Role};
use crate::{
    Hash, Id,
    claim::Docket,
    evidence::{EvidenceManifest, SourceClass},
    resolution::Resolution,
    text::{MissingText, Texts, head},
    time,
};

pub(crate) const PROTOCOL_VERSION: &str = "1.0";
const EXCERPT_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResearchInput {
    pub protocol_version: String,
    pub run_id: Id,
    pub agent_role: Role,
    pub prompt_version: String,
    pub submission: SubmissionDigest,
    pub claim: ResearchClaim,
    pub evidence_manifest: EvidenceDigest,
    #[serde(default)]
    pub output_contract: OutputContract,
}

impl ResearchInput {
    pub(super) fn new(
        assignment: &Assignment,
        docket: &Docket,
        evidence: &EvidenceManifest,
        texts: &Texts,
    ) -> Result<Self, MissingText> {
        let submission = &docket.submission;
        let kind = match (&submission.text, submission.urls.is_empty()) {
            (Some(_), false) => "TEXT_AND_URL",
            (Some(_), true) => "TEXT",
            (None, _) => "URL",
        };
        // A juror must not take a later date for one that has passed.
        let cutoff_ms = docket.evidence_cutoff_ms.min(assignment.commit_deadline_ms);
        Ok(Self {
            protocol_version: PROTOCOL_VERSION.into(),
            run_id: assignment.run_id(),
            agent_role: assignment.manifest.role,
            prompt_version: assignment.manifest.prompt_spec.version.clone(),
            submission: SubmissionDigest {
                kind: kind.into(),
                submitted_text_hash: submission.text.as_ref().map(Hash::of),
                submitted_urls: submission.urls.clone(),
            },
            claim: ResearchClaim {
                statement: submission.statement.clone(),
                resolution_criteria: submission.resolution_criteria.clone(),
                resolution: docket.resolution(assignment.position),
                relevant_deadline: time::iso(cutoff_ms),
            },
            evidence_manifest: EvidenceDigest::new(assignment.evidence_root, evidence, texts)?,
            output_contract: OutputContract::default(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SubmissionDigest {
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submitted_text_hash: Option<Hash>,
    pub submitted_urls: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResearchClaim {
    pub statement: String,
    pub resolution_criteria: String,
    #[serde(flatten)]
    pub resolution: Resolution,
    pub relevant_deadline: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EvidenceDigest {
    pub root: Hash,
    pub items: Vec<EvidenceExcerpt>,
}

impl EvidenceDigest {
    pub(crate) fn new(
        root: Hash,
        evidence: &EvidenceManifest,
        texts: &Texts,
    ) -> Result<Self, MissingText> {
        let items = evidence.items.iter().map(|item| {
            let excerpt = match &item.source.slice {
                Some(slice) => head(&slice.text(), EXCERPT_CHARS).into(),
                None => texts.get(item.source.canonical_hash)?.slice(0, EXCERPT_CHARS).into(),
            };
            Ok(EvidenceExcerpt {
                evidence_id: item.evidence_id.clone(),
                source_class: item.source_class,
                retrieved_at: time::iso(item.source.retrieved_at),
                walrus_blob_id: item.source.canonical_hash.to_string(),
                content_hash: item.source.content_hash,
                excerpt,
            })
        });
        Ok(Self { root, items: items.collect::<Result<_, _>>()? })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceExcerpt {
    pub evidence_id: String,
    pub source_class: SourceClass,
    pub retrieved_at: String,
    /// The key is the specification's. It holds the canonical text's hash, whatever the store.
    pub walrus_blob_id: String,
    pub content_hash: Hash,
    pub excerpt: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OutputContract {
    pub required_outcome: bool,
    pub required_evidence_ids: bool,
    pub maximum_reason_length: u32,
}

impl Default for OutputContract {
    fn default() -> Self {
        Self { required_outcome: true, required_evidence_ids: true, maximum_reason_length: 4_000 }
    }
}
