//! Amounts, and who is paid what when a verification ends. All amounts are in MIST.

use serde::{Deserialize, Serialize};

use super::{Conclusion, Refusal, Verification, require};
use crate::{
    Id, PublicKey,
    vote::{self, MAX_BPS, Verdict},
};

pub const MIST_PER_SUI: u64 = 1_000_000_000;
/// No amount is larger, so that each is exact in JSON.
pub const MAX_SUPPLY: u64 = 9_000_000 * MIST_PER_SUI;
pub const MIN_STAKE: u64 = MIST_PER_SUI / 10;
pub const MIN_BOND: u64 = MIST_PER_SUI / 1_000;
pub const DEFAULT_FEE_BPS: u16 = 500;
pub const MAX_FEE_BPS: u16 = 2_000;

/// A claim's three vaults. Only the committee's is spent: the others return to the creator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub creation: u64,
    pub committee: u64,
    pub evidence: u64,
}

coded_enum!(PayoutReason {
    CreatorRefund = 1 "CREATOR_REFUND",
    JuryReward = 2 "JURY_REWARD",
    ProposerWin = 3 "PROPOSER_WIN",
    ChallengerWin = 4 "CHALLENGER_WIN",
    ProposerRefund = 5 "PROPOSER_REFUND",
    ChallengerRefund = 6 "CHALLENGER_REFUND",
    Cancelled = 7 "CANCELLED",
    ProtocolFee = 8 "PROTOCOL_FEE",
});

/// A ticket, which its recipient can withdraw once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Payout {
    pub ticket_id: Id,
    pub verification_id: Id,
    pub recipient: PublicKey,
    pub amount: u64,
    pub reason: PayoutReason,
    /// The seat that earned a jury reward.
    pub agent_profile_id: Option<Id>,
}

impl Budget {
    pub fn total(&self) -> Result<u64, Refusal> {
        let total = self.creation.saturating_add(self.committee).saturating_add(self.evidence);
        require(total <= MAX_SUPPLY, Refusal::AmountTooLarge).map(|()| total)
    }
}

/// `bps` ten-thousandths of `amount`, rounded down.
pub(super) fn share(amount: u64, bps: u16) -> u64 {
    (u128::from(amount) * u128::from(bps.min(MAX_BPS)) / u128::from(MAX_BPS)) as u64
}

/// The tickets that empty the vaults and the bonds. None is for nothing.
pub(super) fn payouts(
    verification: &Verification,
    conclusion: &Conclusion,
) -> Result<Vec<Payout>, Refusal> {
    use PayoutReason::*;

    let mut tickets = Tickets { verification_id: verification.id, issued: Vec::new() };
    let (terms, mut left) = (&verification.terms, verification.terms.budget.total()?);
    let jury_result = verification.attempt().final_votes().ok().map(|votes| vote::verdict(&votes));
    if let (Some(_), Some(round)) = (jury_result, verification.attempt().rounds.last()) {
        let fee = share(terms.budget.committee, verification.protocol_fee_bps);
        let reward = terms.budget.committee.strict_sub(fee).strict_div(round.seats.len() as u64);
        tickets.issue(verification.treasury, fee, ProtocolFee, None);
        for seat in &round.seats {
            let staker = seat.agent.stake.map_or(verification.operator, |stake| stake.staker);
            tickets.issue(staker, reward, JuryReward, Some(seat.agent.agent_profile_id));
        }
        left = left.strict_sub(fee).strict_sub(reward.strict_mul(round.seats.len() as u64));
    }

    if let Some((proposal, optimistic)) = verification.proposal.zip(terms.optimistic) {
        let (proposer, bond) = (proposal.proposer, optimistic.bond);
        let challenger = verification.challenge.as_ref().map(|challenge| challenge.challenger);
        match (challenger, jury_result.filter(|result| *result != Verdict::Unresolved)) {
            (Some(_), Some(result)) if result == proposal.verdict() => {
                tickets.issue(proposer, bond.strict_mul(2), ProposerWin, None);
            }
            (Some(challenger), Some(_)) => {
                tickets.issue(challenger, bond.strict_mul(2), ChallengerWin, None)
            }
            (challenger, _) => {
                tickets.issue(proposer, bond, ProposerRefund, None);
                challenger
                    .into_iter()
                    .for_each(|it| tickets.issue(it, bond, ChallengerRefund, None));
            }
        }
    }
    let reason = if *conclusion == Conclusion::Cancelled { Cancelled } else { CreatorRefund };
    tickets.issue(verification.creator, left, reason, None);
    Ok(tickets.issued)
}

struct Tickets {
    verification_id: Id,
    issued: Vec<Payout>,
}

impl Tickets {
    fn issue(&mut self, recipient: PublicKey, amount: u64, reason: PayoutReason, seat: Option<Id>) {
        let verification_id = self.verification_id;
        let ticket_id = Id::of_label(&format!("ticket:{verification_id}:{}", self.issued.len()));
        self.issued.extend((amount > 0).then_some(Payout {
            ticket_id,
            verification_id,
            recipient,
            amount,
            reason,
            agent_profile_id: seat,
        }));
    }
}

/// An amount as people read it: "0.1 SUI".
pub fn in_sui(mist: u64) -> String {
    let decimal = format!("{}.{:09}", mist / MIST_PER_SUI, mist % MIST_PER_SUI);
    format!("{} SUI", decimal.trim_end_matches('0').trim_end_matches('.'))
}
