//! How a claim ended, and the money on it.

use openverdict_api::schema::{Hex32, Mist, PayoutWord, VerdictWord};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    claim::Submission,
    juror::Bundle,
    rules::{Appeal, Attempt, Certificate, Payout, PayoutReason, Terms, Verification},
    vote::Verdict,
};
use openverdict_record::Reader;
use serde::Serialize;
use utoipa::ToSchema;

use crate::ApiError;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Certified {
    #[schema(value_type = Hex32)]
    claim_id: Id,
    #[schema(value_type = VerdictWord)]
    result: Verdict,
    /// If it is ANSWERED, the number of the option, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    option: Option<u8>,
    /// Null for a question with options, and for a proposal that nobody challenged, as is the phase.
    truth_score_bps: Option<u16>,
    final_phase: Option<u8>,
    attempt: u8,
    /// How many claims had this statement, under any criteria, this one included.
    same_content_claims: u32,
    /// The hash of the last ledger entry before the certificate.
    #[schema(value_type = Hex32)]
    chain_head: Hash,
    finalized_at_ms: u64,
}

/// The reason for a result.
#[derive(Serialize, ToSchema)]
pub(super) struct Why {
    #[schema(
        pattern = "^(SUPPORTED|REFUTED|ANSWERED|OTHERWISE|TOO_EARLY|PROVISIONAL|UNCHALLENGED|NOTHING_FOUND|TOO_FEW_SOURCES|SOURCES_CONFLICT|SPLIT_JURY|UNREADABLE_LANGUAGE)$"
    )]
    code: &'static str,
    /// One sentence. It may hold a juror's search and the names of pages.
    text: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Funds {
    creation_budget: Mist,
    committee_budget: Mist,
    evidence_budget: Mist,
    /// What a proposer posts and a challenger matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    bond: Option<Mist>,
    /// The least that an appeal posts now, beside the committee's budget for its jury.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) appeal_bond: Option<Mist>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PayoutTicket {
    #[schema(value_type = Hex32)]
    ticket_id: Id,
    #[schema(value_type = Hex32)]
    recipient: PublicKey,
    amount_mist: Mist,
    #[schema(value_type = PayoutWord)]
    reason: PayoutReason,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    agent_profile_id: Option<Id>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Challenged {
    #[schema(value_type = Hex32)]
    challenger: PublicKey,
    reason: String,
    urls: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Appealed {
    #[schema(value_type = Hex32)]
    appellant: PublicKey,
    bond: Mist,
    reason: String,
    urls: Vec<String>,
}

impl Appealed {
    pub(super) fn of(appeal: &Appeal) -> Self {
        let (reason, urls) = (appeal.objection.reason.clone(), appeal.objection.urls.clone());
        Self { appellant: appeal.appellant, bond: Mist(appeal.bond), reason, urls }
    }
}

impl Certified {
    pub(super) fn of(certificate: &Certificate) -> Self {
        Self {
            claim_id: certificate.verification_id,
            result: certificate.result,
            option: certificate.option,
            truth_score_bps: certificate.truth_score_bps,
            final_phase: certificate.final_phase.map(|phase| phase as u8),
            attempt: certificate.attempt,
            same_content_claims: certificate.same_content_claims,
            chain_head: certificate.chain_head,
            finalized_at_ms: certificate.finalized_at_ms,
        }
    }
}

impl Why {
    /// Nothing unless `attempt` is the latest, and has a result.
    pub(super) async fn read(
        reader: &mut Reader<'_>,
        verification: &Verification,
        asked: &Submission,
        attempt: &Attempt,
    ) -> Result<Option<Self>, ApiError> {
        let has_result = verification.certificate().is_some() || verification.state().is_waiting();
        if !has_result || attempt.number != verification.attempt().number {
            return Ok(None);
        }
        let mut research: Vec<Bundle> = Vec::new();
        for seat in attempt.rounds.first().map_or(&[][..], |round| &round.seats) {
            research.extend(reader.run(seat).await?);
        }
        let why = openverdict_audit::Why::of(verification, asked, &Vec::from_iter(&research));
        Ok(why.map(|it| Self { code: it.code, text: it.text }))
    }
}

impl Funds {
    pub(super) fn of(Terms { budget, optimistic, .. }: &Terms) -> Self {
        Self {
            creation_budget: Mist(budget.creation),
            committee_budget: Mist(budget.committee),
            evidence_budget: Mist(budget.evidence),
            bond: optimistic.map(|optimistic| Mist(optimistic.bond)),
            appeal_bond: None,
        }
    }
}

impl PayoutTicket {
    pub(super) fn of(payout: &Payout) -> Self {
        Self {
            ticket_id: payout.ticket_id,
            recipient: payout.recipient,
            amount_mist: Mist(payout.amount),
            reason: payout.reason,
            agent_profile_id: payout.agent_profile_id,
        }
    }
}

impl Challenged {
    pub(super) fn of(verification: &Verification) -> Option<Self> {
        let challenge = verification.challenge.clone()?;
        let (reason, urls) = (challenge.objection.reason, challenge.objection.urls);
        Some(Self { challenger: challenge.challenger, reason, urls })
    }
}
