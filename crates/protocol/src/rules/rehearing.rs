//! A claim that a jury found too early stays open under its id, and is heard again.

use super::{Event, MAX_SUPPLY, MIN_BOND, Refusal, Stage, Verification, attempt::Act, require};
use crate::{PublicKey, vote};

/// From this attempt on it waits for the deadline, so that the numbers cannot run out before then.
const MAX_EARLY_ATTEMPTS: u8 = 32;

impl Verification {
    /// The deadline after which its next jury is free, if it waits for that and not for a proposal.
    pub fn rehearing_ms(&self) -> Option<u64> {
        let is_waiting = self.attempt().stage == Stage::TooEarly && self.terms.optimistic.is_none();
        self.terms.deadline_ms.filter(|_| is_waiting)
    }

    /// The least that `payer` pays for a jury now. Where the first was free, a stranger's is not.
    pub fn rehearing_fee(&self, payer: PublicKey, now_ms: u64) -> u64 {
        match self.terms.budget.committee {
            _ if !self.terms.is_early(now_ms) => 0,
            price if payer == self.creator => price,
            price => price.max(MIN_BOND),
        }
    }

    /// Settles any bonds, and leaves the claim as it was before its proposal.
    pub(super) fn wait_for_deadline(&mut self, act: &mut Act) {
        let votes = self.attempt().final_votes().ok();
        // If two jurors thought that it had happened, the proposal was not plainly premature.
        let is_premature =
            self.proposal.zip(votes).is_some_and(|(it, votes)| vote::count(&votes, it.outcome) < 2);
        self.pay_bonds(is_premature.then_some(None), act);
        (self.proposal, self.challenge, self.proposals_from_ms) = (None, None, act.now_ms);
        (self.appeals, self.earlier_seats) = Default::default();
        let (attempt_id, deadline_ms) =
            (self.attempt().attempt_id, self.terms.deadline_ms.unwrap_or(0));
        act.events.push(Event::ClaimTooEarly { attempt_id, deadline_ms });
    }

    pub(super) fn rehear(&mut self, fee: u64, act: &mut Act) -> Result<(), Refusal> {
        self.rehearing_ms().ok_or(Refusal::WrongStage)?;
        require(fee >= self.rehearing_fee(act.signer, act.now_ms), Refusal::BudgetTooSmall)?;
        require(fee <= MAX_SUPPLY / 2, Refusal::AmountTooLarge)?;
        let (attempt_id, payer) = (self.attempt().attempt_id, act.signer);
        act.events.push(Event::RehearingAsked { attempt_id, payer, fee });
        if fee > 0 {
            self.vault.take_fee(payer, fee);
        }
        self.hear_again(Stage::ReviewRequested, act)
    }

    pub(super) fn hear_again(&mut self, stage: Stage, act: &mut Act) -> Result<(), Refusal> {
        let has_room = self.attempt().number < MAX_EARLY_ATTEMPTS;
        require(has_room || !self.terms.is_early(act.now_ms), Refusal::TooEarly)?;
        self.launch_hearing(stage, act);
        Ok(())
    }
}
