//! Amounts, and who is paid what. All amounts are in MIST.

use serde::{Deserialize, Serialize};

use super::{Event, Refusal, Verification, attempt::Act, require};
use crate::{
    Id, PublicKey,
    vote::{MAX_BPS, Outcome},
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
    AppellantWin = 9 "APPELLANT_WIN",
    AppellantRefund = 10 "APPELLANT_REFUND",
    /// What was paid for a jury that never decided.
    FeeRefund = 11 "FEE_REFUND",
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

/// A bond that went to those who were right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LostBond {
    pub owner: PublicKey,
    pub amount: u64,
    /// The first ticket that it paid for.
    pub ticket_id: Id,
}

/// What a verification holds beside its bonds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Vault {
    /// It returns to the creator in the end.
    unspent: u64,
    /// The part of that which is still for juries.
    committee: u64,
    /// Who paid for the current hearing, and how much, if the budget does not.
    fee: Option<(PublicKey, u64)>,
}

impl Vault {
    pub(super) fn new(budget: Budget) -> Result<Self, Refusal> {
        Ok(Self { unspent: budget.total()?, committee: budget.committee, fee: None })
    }

    pub(super) fn take_fee(&mut self, payer: PublicKey, amount: u64) {
        self.fee = Some((payer, amount));
    }

    /// A jury that finds it too early leaves half of the budget for the one at the deadline.
    fn spend(&mut self, is_too_early: bool) -> u64 {
        if let Some((_, amount)) = self.fee.take() {
            return amount;
        }
        let amount = if is_too_early { self.committee / 2 } else { self.committee };
        self.committee = self.committee.strict_sub(amount);
        self.unspent = self.unspent.strict_sub(amount);
        amount
    }
}

struct Bond {
    owner: PublicKey,
    amount: u64,
    is_right: bool,
    win: PayoutReason,
    refund: PayoutReason,
}

impl Verification {
    pub(super) fn pay_jury(&mut self, is_too_early: bool, act: &mut Act) {
        let seats = self.attempt().rounds.last().into_iter().flat_map(|round| &round.seats);
        let jury: Vec<_> = seats.map(|it| (it.agent.stake, it.agent.agent_profile_id)).collect();
        let amount = self.vault.spend(is_too_early);
        let fee = share(amount, self.protocol_fee_bps);
        let (rewards, count) = (amount.strict_sub(fee), jury.len() as u64);
        self.issue(self.treasury, fee, PayoutReason::ProtocolFee, None, act);
        for (stake, seat) in jury {
            let staker = stake.map_or(self.operator, |stake| stake.staker);
            self.issue(
                staker,
                rewards.strict_div(count),
                PayoutReason::JuryReward,
                Some(seat),
                act,
            );
        }
        self.vault.unspent = self.vault.unspent.strict_add(rewards.strict_rem(count));
    }

    /// Those whom `decision` shows to be right share the others' bonds, in proportion to their own.
    /// Without a decision, every bond goes back.
    pub(super) fn pay_bonds(&mut self, decision: Option<Option<Outcome>>, act: &mut Act) {
        let bonds = self.bonds(decision.flatten());
        if decision.is_none() {
            return bonds
                .iter()
                .for_each(|it| self.issue(it.owner, it.amount, it.refund, None, act));
        }
        let (winners, losers): (Vec<_>, Vec<_>) = bonds.iter().partition(|it| it.is_right);
        let [backed, pot] =
            [&winners, &losers].map(|side| side.iter().map(|it| it.amount).sum::<u64>());
        let gain = |it: &&Bond| {
            u128::from(pot).strict_mul(it.amount.into()).strict_div(backed.into()) as u64
        };
        let mut remainder = pot.strict_sub(winners.iter().map(gain).sum());
        let ticket_id = self.next_ticket_id();
        self.lost_bonds.extend(losers.iter().map(|it| LostBond {
            owner: it.owner,
            amount: it.amount,
            ticket_id,
        }));
        for it in &winners {
            let amount = it.amount.strict_add(gain(it)).strict_add(std::mem::take(&mut remainder));
            self.issue(it.owner, amount, it.win, None, act);
        }
    }

    pub(super) fn refund_fee(&mut self, act: &mut Act) {
        if let Some((payer, amount)) = self.vault.fee.take() {
            self.issue(payer, amount, PayoutReason::FeeRefund, None, act);
        }
    }

    /// Empties the vault.
    pub(super) fn refund(&mut self, reason: PayoutReason, act: &mut Act) {
        self.refund_fee(act);
        let unspent = std::mem::take(&mut self.vault.unspent);
        self.issue(self.creator, unspent, reason, None, act);
    }

    /// An appellant is right if the decision that it appealed did not stand.
    fn bonds(&self, decision: Option<Outcome>) -> Vec<Bond> {
        use PayoutReason::*;

        let Some((proposal, terms)) = self.proposal.zip(self.terms.optimistic) else {
            return Vec::new();
        };
        let bond =
            |owner, amount, is_right, win, refund| Bond { owner, amount, is_right, win, refund };
        let has_stood = decision == Some(proposal.outcome);
        let proposer = bond(proposal.proposer, terms.bond, has_stood, ProposerWin, ProposerRefund);
        let challenger = self
            .challenge
            .iter()
            .map(|it| bond(it.challenger, terms.bond, !has_stood, ChallengerWin, ChallengerRefund));
        let appellants = self.appeals.iter().map(|it| {
            bond(it.appellant, it.bond, it.against != decision, AppellantWin, AppellantRefund)
        });
        [proposer].into_iter().chain(challenger).chain(appellants).collect()
    }

    fn next_ticket_id(&self) -> Id {
        Id::of_label(&format!("ticket:{}:{}", self.id, self.payouts.len()))
    }

    /// No ticket is for nothing.
    fn issue(
        &mut self,
        recipient: PublicKey,
        amount: u64,
        reason: PayoutReason,
        seat: Option<Id>,
        act: &mut Act,
    ) {
        if amount > 0 {
            let (ticket_id, verification_id) = (self.next_ticket_id(), self.id);
            let payout = Payout {
                ticket_id,
                verification_id,
                recipient,
                amount,
                reason,
                agent_profile_id: seat,
            };
            self.payouts.push(payout);
            act.events.push(Event::PayoutTicketCreated(payout));
        }
    }
}

/// An amount as people read it: "0.1 SUI".
pub fn in_sui(mist: u64) -> String {
    let decimal = format!("{}.{:09}", mist / MIST_PER_SUI, mist % MIST_PER_SUI);
    format!("{} SUI", decimal.trim_end_matches('0').trim_end_matches('.'))
}
