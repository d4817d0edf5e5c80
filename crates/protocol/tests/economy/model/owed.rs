//! The payout arithmetic, written apart from the rules and sharing no code with them.

use openverdict_protocol::{
    PublicKey,
    rules::{
        ClaimAction,
        PayoutReason::{self, *},
        Verification,
    },
    vote::Outcome,
};

use crate::cast::{OPERATOR, address};

pub(super) type Due = (PayoutReason, PublicKey, u64);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    /// A jury has decided.
    Heard,
    /// A window has passed.
    Closed,
    GaveUp,
    Cancelled,
}

pub(super) fn budget(claim: &Verification) -> u64 {
    let budget = claim.terms.budget;
    budget.creation + budget.committee + budget.evidence
}

/// What was paid into one claim, and has not been paid out.
#[derive(Clone)]
pub(super) struct Purse {
    pub(super) held: u64,
    /// The treasury and its fee when the claim was opened.
    policy: (PublicKey, u16),
    for_juries: u64,
    fee: Option<(PublicKey, u64)>,
    /// With the reason for its refund, and the decision that it is for or against.
    bonds: Vec<(Due, Option<Outcome>)>,
    /// The last jury's. None for too early.
    decision: Option<Outcome>,
}

impl Purse {
    pub(super) fn new(claim: &Verification, policy: (PublicKey, u16)) -> Self {
        let (held, for_juries) = (budget(claim), claim.terms.budget.committee);
        Self { held, policy, for_juries, fee: None, bonds: Vec::new(), decision: None }
    }

    /// Returns what `action` costs `payer`.
    pub(super) fn take(&mut self, payer: PublicKey, action: &ClaimAction) -> u64 {
        let proposed = self.bonds.first().and_then(|it| it.1);
        let (bond, fee) = match *action {
            ClaimAction::Propose { outcome, bond } => {
                (Some((ProposerRefund, bond, Some(outcome))), None)
            }
            ClaimAction::Challenge { bond, .. } => (Some((ChallengerRefund, bond, proposed)), None),
            ClaimAction::Appeal { bond, fee, .. } => {
                assert!(bond >= self.bonds[0].0.2 << (self.bonds.len() - 1), "a short appeal");
                (Some((AppellantRefund, bond, self.decision)), Some(fee))
            }
            ClaimAction::Rehear { fee } => (None, Some(fee).filter(|fee| *fee > 0)),
            _ => return 0,
        };
        self.bonds.extend(bond.map(|(reason, amount, about)| ((reason, payer, amount), about)));
        self.fee = fee.map(|fee| (payer, fee));
        let cost = bond.map_or(0, |it| it.1) + fee.unwrap_or(0);
        self.held += cost;
        cost
    }

    /// Sorted.
    pub(super) fn tickets(&mut self, claim: &Verification, end: End) -> Vec<Due> {
        let (attempt, mut dues) = (claim.attempt(), Vec::new());
        let round = attempt.rounds.last().filter(|_| matches!(end, End::Heard | End::Closed));
        let votes: Vec<_> = round
            .iter()
            .flat_map(|it| &it.seats)
            .map(|it| it.revealed.unwrap().vote.outcome)
            .collect();
        let count = |side| votes.iter().filter(|it| Some(**it) == side).count();
        if let Some(round) = round.filter(|_| end == End::Heard) {
            let agreed =
                votes.iter().copied().find(|it| count(Some(*it)) >= 4).unwrap_or(Outcome::Unsure);
            let is_early = claim.terms.deadline_ms >= Some(attempt.starts_at_ms);
            self.decision =
                Some(agreed).filter(|it| !is_early || ![Outcome::No, Outcome::Unsure].contains(it));
            let pay = self.fee.take().map(|it| it.1).unwrap_or_else(|| {
                let pay = self.for_juries / if self.decision.is_some() { 1 } else { 2 };
                self.for_juries -= pay;
                pay
            });
            let fee = u64::try_from(u128::from(pay) * u128::from(self.policy.1) / 10_000).unwrap();
            dues.push((ProtocolFee, self.policy.0, fee));
            for seat in &round.seats {
                let earner = seat.agent.stake.map_or(address(OPERATOR), |stake| stake.staker);
                dues.push((JuryReward, earner, (pay - fee) / 5));
            }
        }
        if end != End::Heard || claim.terms.appeal_window_ms.is_none() {
            let is_decided = round.is_some()
                && match self.decision {
                    Some(outcome) => outcome != Outcome::Unsure,
                    None => self.bonds.first().is_some_and(|proposal| count(proposal.1) <= 1),
                };
            dues.extend(self.settle(is_decided));
            let may_be_called_off =
                end == End::GaveUp && claim.terms.deadline_ms >= Some(attempt.starts_at_ms);
            if !may_be_called_off {
                assert_eq!(
                    claim.conclusion.is_none(),
                    round.is_some() && self.decision.is_none(),
                    "it stays open"
                );
            }
        }
        dues.extend(self.fee.take().map(|(payer, fee)| (FeeRefund, payer, fee)));
        if claim.conclusion.is_some() {
            let remainder = self.held - dues.iter().map(|due| due.2).sum::<u64>();
            dues.push((
                if end == End::Cancelled { Cancelled } else { CreatorRefund },
                claim.creator,
                remainder,
            ));
        }
        self.held -= dues.iter().map(|due| due.2).sum::<u64>();
        dues.retain(|due| due.2 > 0);
        dues.sort();
        dues
    }

    fn settle(&mut self, is_decided: bool) -> Vec<Due> {
        let bonds = std::mem::take(&mut self.bonds);
        if !is_decided || bonds.is_empty() {
            return bonds.into_iter().map(|it| it.0).collect();
        }
        let all: u64 = bonds.iter().map(|it| it.0.2).sum();
        let right = bonds.into_iter().filter(|((reason, ..), about)| {
            (*reason == ProposerRefund) == (*about == self.decision)
        });
        let mut won: Vec<_> = right.map(|it| it.0).collect();
        let backed: u128 = won.iter().map(|it| u128::from(it.2)).sum();
        for (reason, _, amount) in &mut won {
            *amount = u64::try_from(u128::from(*amount) * u128::from(all) / backed).unwrap();
            *reason = match *reason {
                ProposerRefund => ProposerWin,
                ChallengerRefund => ChallengerWin,
                _ => AppellantWin,
            };
        }
        won[0].2 += all - won.iter().map(|it| it.2).sum::<u64>();
        won
    }
}
