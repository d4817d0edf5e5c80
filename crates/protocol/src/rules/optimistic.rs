//! The optimistic path: a bonded proposal stands unless someone matches its bond in time.

use serde::{Deserialize, Serialize};

use super::{
    Attempt, Event, Hearing, MAX_SUPPLY, MIN_BOND, Refusal, Stage, Verification, attempt::Act,
    require, terms::MAX_DURATION_MS,
};
use crate::{
    Hash, PublicKey,
    claim::{MAX_URL_CHARS, MAX_URLS},
    vote::Outcome,
};

/// As much of a text as a juror's input shows, so that a challenger is heard in full.
pub const MAX_REASON_CHARS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Optimistic {
    /// What the proposer posts, and what a challenger must match.
    pub bond: u64,
    /// From the claim's start.
    pub proposal_window_ms: u64,
    /// From the proposal.
    pub challenge_window_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Proposal {
    pub proposer: PublicKey,
    pub outcome: Outcome,
    pub challenge_deadline_ms: u64,
}

/// A challenger's case. It is on the ledger whole, so that neither side can withhold it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub reason: String,
    /// Counter-evidence.
    pub urls: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Challenge {
    pub challenger: PublicKey,
    #[serde(flatten)]
    pub objection: Objection,
}

impl Optimistic {
    pub fn validate(&self) -> Result<(), Refusal> {
        require(self.bond >= MIN_BOND, Refusal::BondTooSmall)?;
        require(self.bond <= MAX_SUPPLY / 2, Refusal::AmountTooLarge)?;
        let windows = [self.proposal_window_ms, self.challenge_window_ms];
        require(windows.iter().all(|ms| (1..=MAX_DURATION_MS).contains(ms)), Refusal::InvalidWindow)
    }

    fn is_met_by(&self, bond: u64) -> Result<(), Refusal> {
        require(bond >= self.bond, Refusal::BondTooSmall)?;
        require(bond == self.bond, Refusal::BondMismatch)
    }
}

impl Objection {
    pub fn validate(&self) -> Result<(), Refusal> {
        let is_bounded = self.reason.chars().count() <= MAX_REASON_CHARS
            && self.urls.len() <= MAX_URLS
            && self.urls.iter().all(|url| url.len() <= MAX_URL_CHARS);
        require(is_bounded && !self.reason.trim_ascii().is_empty(), Refusal::InvalidObjection)
    }

    pub(super) fn hash(&self) -> Hash {
        Hash::of_bcs(self)
    }
}

impl Verification {
    /// Whether it has no jury until someone proposes, challenges, appeals or asks for a rehearing.
    pub fn awaits_party(&self) -> bool {
        use Stage::*;
        self.conclusion.is_none()
            && matches!(self.attempt().stage, Created | Proposed | Provisional | TooEarly)
    }

    /// The last instant for a proposal, on an optimistic claim that has none.
    pub fn proposal_deadline_ms(&self) -> Option<u64> {
        let has_none = matches!(self.attempt().stage, Stage::Created | Stage::TooEarly);
        let window_ms = self.terms.optimistic.filter(|_| has_none)?.proposal_window_ms;
        Some(
            self.proposals_from_ms
                .max(self.terms.deadline_ms.unwrap_or(0))
                .saturating_add(window_ms),
        )
    }

    pub(super) fn propose(
        &mut self,
        outcome: Outcome,
        bond: u64,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        let (optimistic, deadline_ms) =
            self.terms.optimistic.zip(self.proposal_deadline_ms()).ok_or(Refusal::WrongStage)?;
        require(act.now_ms >= self.attempt().starts_at_ms, Refusal::TooEarly)?;
        require(act.now_ms <= deadline_ms, Refusal::TooLate)?;
        optimistic.is_met_by(bond)?;
        self.terms.check_proposal(outcome, act.now_ms)?;
        if self.attempt().stage == Stage::TooEarly {
            self.hear_again(Stage::Created, act)?;
        }
        let challenge_deadline_ms = act.now_ms.saturating_add(optimistic.challenge_window_ms);
        let (attempt_id, proposer) = (self.attempt().attempt_id, act.signer);
        self.proposal = Some(Proposal { proposer, outcome, challenge_deadline_ms });
        act.events.push(Event::OutcomeProposed {
            attempt_id,
            proposer,
            outcome,
            amount: bond,
            challenge_deadline_ms,
        });
        self.attempt_mut().enter(Stage::Proposed, act);
        Ok(())
    }

    /// The jury's deadlines run from here.
    pub(super) fn challenge(
        &mut self,
        bond: u64,
        objection: &Objection,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        let (optimistic, proposal) =
            self.terms.optimistic.zip(self.proposal).ok_or(Refusal::WrongStage)?;
        require(self.challenge.is_none(), Refusal::AlreadyChallenged)?;
        require(act.signer != proposal.proposer, Refusal::OwnProposal)?;
        require(act.now_ms <= proposal.challenge_deadline_ms, Refusal::TooLate)?;
        optimistic.is_met_by(bond)?;
        objection.validate()?;
        let (attempt_id, challenger) = (self.attempt().attempt_id, act.signer);
        self.objections.push(objection.clone());
        let Attempt { number, hearing, rules, .. } = *self.attempt();
        let hearing = Hearing { objections: self.objections.len(), ..hearing };
        let mut attempt = Attempt::new(
            number,
            hearing,
            rules,
            attempt_id,
            act.now_ms,
            &self.terms,
            Stage::Proposed,
        );
        act.events.push(Event::OutcomeChallenged {
            attempt_id,
            challenger,
            reason_hash: objection.hash(),
            amount: bond,
            deadlines: attempt.deadlines,
        });
        attempt.enter(Stage::Challenged, act);
        attempt.enter(Stage::ReviewRequested, act);
        *self.attempt_mut() = attempt;
        self.challenge = Some(Challenge { challenger, objection: objection.clone() });
        Ok(())
    }
}
