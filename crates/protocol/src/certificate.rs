//! What the ledger issues for a settled claim.

use serde::{Deserialize, Serialize};

use crate::{
    Hash, Id,
    vote::{Outcome, Phase, Verdict},
};

/// How a claim was settled. It bears no signature, so believe only one that an audit gave you.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Certificate {
    /// The id that the claim keeps through all its attempts. Commands and the API call it `claimId`.
    pub verification_id: Id,
    /// The id of the attempt that was certified, under the specification's name for it. It is
    /// `verification_id` unless an earlier attempt was voided.
    pub claim_id: Id,
    /// The [hash of the question](crate::claim::Submission::content_hash).
    pub content_hash: Hash,
    /// The answer.
    pub result: Verdict,
    /// False for an unchallenged proposal, which has no score, round, seats or evidence.
    pub reviewed: bool,
    /// The last round's [Truth Score](crate::vote::truth_score_bps). A question with options has none.
    pub truth_score_bps: Option<u16>,
    /// The round whose votes settled it.
    pub final_phase: Option<Phase>,
    /// The five seats of that round.
    pub jury_seat_ids: Vec<Id>,
    /// The Merkle root of the evidence, each time that it was frozen.
    pub evidence_roots: Vec<Hash>,
    /// How many sites a YES or NO had to quote.
    pub min_sites: u8,
    /// What the operator's jurors searched, such as `corpus`.
    pub search_provider: String,
    /// From 1. Each earlier attempt was voided.
    pub attempt: u8,
    /// How many claims on this ledger had the same statement, under any criteria, this one included.
    pub same_content_claims: u32,
    /// The head of the chain of this claim's ledger entries.
    pub chain_head: Hash,
    /// The head of the registry's chain at the draw, or without one at the opening.
    pub registry_head: Hash,
    /// By the ledger's clock, in milliseconds since 1970.
    pub finalized_at_ms: u64,
    /// If the result is [`Verdict::Answered`], the number of the option, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub option: Option<u8>,
}

impl Certificate {
    /// The vote that agrees with it.
    pub fn outcome(&self) -> Outcome {
        match (self.option, self.result) {
            (Some(number), _) => Outcome::Option(number),
            (_, Verdict::Yes) => Outcome::Yes,
            (_, Verdict::No) => Outcome::No,
            _ => Outcome::Unsure,
        }
    }
}
