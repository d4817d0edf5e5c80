//! Submitting a claim, listing claims, and following one.

use openverdict_protocol::{Hash, Id, claim::ClaimState, receipt::Receipt, vote::Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::{Hex32, Moment, VerdictWord, WebAddress};

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FactCheck {
    #[schema(min_length = 5, max_length = 1000, example = "The ferry first sailed in 1921.")]
    pub claim: String,
    #[schema(max_length = 2000)]
    pub resolution_criteria: Option<String>,
    /// Background for the jurors.
    #[schema(max_length = 20000)]
    pub text: Option<String>,
    /// Pages to put in evidence, over http or https.
    #[schema(value_type = Option<Vec<WebAddress>>, max_items = 5)]
    pub urls: Option<Vec<String>>,
    /// Named outcomes, in place of YES and NO. Numeric ranges may not overlap.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_items = 16)]
    pub options: Option<Vec<String>>,
    /// The only page that jurors may cite.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<WebAddress>)]
    pub source: Option<String>,
    /// The last instant that the question is about. By default it is read from the question's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Moment>,
    /// No jury sits before this. It is at most a year ahead, as is the cutoff.
    pub not_before: Option<Moment>,
    pub evidence_cutoff: Option<Moment>,
    pub webhook: Option<WebhookTarget>,
}

/// Told of each change of the claim's state, as Standard Webhooks describes.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookTarget {
    #[schema(value_type = WebAddress)]
    pub url: String,
    /// `whsec_` and the base64 of 24 to 64 random bytes.
    #[schema(pattern = "^whsec_[A-Za-z0-9+/]{32,86}={0,2}$")]
    pub secret: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    #[schema(value_type = Hex32)]
    pub claim_id: Id,
    /// The same id.
    #[schema(value_type = Hex32)]
    pub queue_id: Id,
    /// The instant that was recorded, in UTC, as with the cutoff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_cutoff: Option<Moment>,
    #[schema(value_type = SubmissionReceipt)]
    pub receipt: Receipt,
}

/// The operator's signed promise to put the submission on the ledger by `onLedgerByMs`.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
#[expect(dead_code, reason = "it is the schema of Receipt")]
struct SubmissionReceipt {
    version: u8,
    ledger: Hex32,
    verification_id: Hex32,
    content_hash: Hex32,
    submission_hash: Hex32,
    accepted_at_ms: u64,
    on_ledger_by_ms: u64,
    signer: Hex32,
    #[schema(pattern = "^0x[0-9a-f]{128}$")]
    signature: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueEntry {
    #[schema(value_type = Hex32)]
    pub queue_id: Id,
    #[schema(value_type = String, pattern = "^(QUEUED|LAUNCHED|EXPIRED|CANCELLED)$")]
    pub status: SubmissionStatus,
    /// The same id, once the claim is on the ledger.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    pub claim_id: Option<Id>,
    #[schema(format = DateTime)]
    pub created_at: String,
    /// From 1, while it is queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<u64>,
    /// What it waits for, or why it was dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_back: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum SubmissionStatus {
    Queued,
    /// It is on the ledger.
    Launched,
    /// Six hours passed without a launch.
    Expired,
    /// It will never be on the ledger.
    Cancelled,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ClaimPage {
    /// Newest first. Those that are not on the ledger yet are listed only with `state=QUEUED`.
    pub claims: Vec<ClaimSummary>,
    /// Null on the last page. A search may give a short page that is not the last.
    pub next: Option<u64>,
}

/// Its fields mean what a claim's do.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimSummary {
    #[schema(value_type = Hex32)]
    pub claim_id: Id,
    pub mode: u8,
    pub state: u8,
    #[schema(value_type = String)]
    pub status: ClaimState,
    pub statement: String,
    #[schema(value_type = Hex32)]
    pub content_hash: Hash,
    pub attempt: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before_ms: Option<u64>,
    pub opened_at_ms: u64,
    pub updated_at_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<ResultSummary>,
    /// Whether the server's own last audit of its record failed.
    #[serde(default)]
    pub fails_audit: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResultSummary {
    #[schema(value_type = Hex32)]
    pub claim_id: Id,
    #[schema(value_type = VerdictWord)]
    pub result: Verdict,
    /// If it is ANSWERED, the number of the option, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub option: Option<u8>,
    pub truth_score_bps: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimEvent {
    pub event_id: String,
    /// The verification id, in every attempt.
    #[schema(value_type = Hex32)]
    pub claim_id: Id,
    /// From 1, without gaps.
    pub sequence: u64,
    /// The attempt's stage, or `QUEUED`.
    pub phase: String,
    /// Such as `vote_committed`. Expect new kinds.
    pub kind: String,
    pub source: String,
    pub visibility: String,
    #[schema(format = DateTime)]
    pub occurred_at: String,
    #[schema(format = DateTime)]
    pub published_at: String,
    /// The agent profile of the seat that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    pub actor_id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    pub run_id: Option<Id>,
    /// Of the entry that it was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ledger_index: Option<u64>,
    #[schema(value_type = Object)]
    pub payload: serde_json::Value,
}

impl ClaimEvent {
    /// Whether its claim has ended, and will have no more.
    pub fn is_last(&self) -> bool {
        let endings =
            ["claim_finalized", "verification_gave_up", "claim_cancelled", "submission_dropped"];
        endings.contains(&self.kind.as_str())
    }
}
