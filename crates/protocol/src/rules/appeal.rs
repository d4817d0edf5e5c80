//! A jury's verdict on a bonded claim is provisional, until a window passes with no appeal.
//!
//! No appeal is the last that is allowed, so nobody can use up the others' turn.

use serde::Serialize;

use super::{Event, MAX_SUPPLY, Objection, Refusal, Stage, Verification, attempt::Act, require};
use crate::{
    PublicKey,
    claim::ClaimState,
    vote::{JURY_SIZE, Outcome},
};

/// Each costs a search of the roster.
const SEATS_AVOIDED: usize = 2 * JURY_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Provisional {
    /// None if the jury found it too early.
    pub outcome: Option<Outcome>,
    pub appeal_deadline_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Appeal {
    pub appellant: PublicKey,
    pub bond: u64,
    /// The provisional outcome that it says is wrong.
    #[serde(skip)]
    pub against: Option<Outcome>,
    #[serde(flatten)]
    pub objection: Objection,
}

/// What a claim becomes if a jury's `decision` stands.
pub fn state_after(decision: Option<Outcome>) -> ClaimState {
    decision.map_or(ClaimState::TooEarly, |outcome| outcome.verdict().into())
}

impl Provisional {
    pub fn result(&self) -> ClaimState {
        state_after(self.outcome)
    }
}

impl Verification {
    /// It follows from the number of appeals alone, so a large bond cannot price out the next.
    pub fn least_appeal_bond(&self) -> u64 {
        let bond = self.terms.optimistic.map_or(0, |terms| terms.bond);
        self.appeals.iter().fold(bond.saturating_mul(2), |bond, _| bond.saturating_mul(2))
    }

    /// The window never ends before the challenge window would have.
    pub(super) fn open_appeal_window(
        &mut self,
        outcome: Option<Outcome>,
        window_ms: u64,
        act: &mut Act,
    ) {
        let challenge_deadline_ms = self.proposal.map_or(0, |it| it.challenge_deadline_ms);
        let appeal_deadline_ms = act.now_ms.saturating_add(window_ms).max(challenge_deadline_ms);
        self.provisional = Some(Provisional { outcome, appeal_deadline_ms });
        let attempt_id = self.attempt().attempt_id;
        act.events.push(Event::VerdictProvisional { attempt_id, outcome, appeal_deadline_ms });
    }

    pub(super) fn appeal(
        &mut self,
        bond: u64,
        fee: u64,
        objection: &Objection,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        let provisional = self.provisional.take().ok_or(Refusal::WrongStage)?;
        require(act.now_ms <= provisional.appeal_deadline_ms, Refusal::TooLate)?;
        require(bond >= self.least_appeal_bond(), Refusal::AppealBondTooSmall)?;
        require(fee >= self.terms.budget.committee, Refusal::BudgetTooSmall)?;
        require(bond.max(fee) <= MAX_SUPPLY / 2, Refusal::AmountTooLarge)?;
        objection.validate()?;
        let (attempt, appellant) = (self.attempt(), act.signer);
        act.events.push(Event::VerdictAppealed {
            attempt_id: attempt.attempt_id,
            appellant,
            reason_hash: objection.hash(),
            bond,
            fee,
        });
        let jury = attempt.rounds.iter().take(1).flat_map(|round| &round.seats);
        let jury = jury.map(|seat| seat.agent.agent_profile_id);
        self.earlier_seats =
            jury.chain(self.earlier_seats.iter().copied()).take(SEATS_AVOIDED).collect();
        let (against, objection) = (provisional.outcome, objection.clone());
        self.objections.push(objection.clone());
        self.appeals.push(Appeal { appellant, bond, against, objection });
        self.vault.take_fee(appellant, fee);
        self.launch_hearing(Stage::ReviewRequested, act);
        Ok(())
    }
}
