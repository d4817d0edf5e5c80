//! How a verification ends. Every end empties its vaults into payout tickets.

use super::{
    Context, Event, MAX_ATTEMPTS, RELAUNCH_WINDOW_MS, Refusal, SeatRun, Stage, Verification,
    attempt::Act, money, require,
};
use crate::{
    Certificate,
    claim::ClaimState,
    vote::{self, Verdict},
};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conclusion {
    Certified(Box<Certificate>),
    GaveUp(GiveUpReason),
    Cancelled,
}

coded_enum!(
    #[non_exhaustive]
    GiveUpReason {
        AttemptsExhausted = 1 "ATTEMPTS_EXHAUSTED",
        /// No relaunch came in time.
        WeatherTimeout = 2 "WEATHER_TIMEOUT",
        /// The operator chose not to relaunch.
        Abandoned = 3 "ABANDONED",
        /// Nobody proposed an outcome in time.
        NoProposal = 4 "NO_PROPOSAL",
    }
);

impl Verification {
    pub fn certificate(&self) -> Option<&Certificate> {
        match &self.conclusion {
            Some(Conclusion::Certified(certificate)) => Some(certificate),
            _ => None,
        }
    }

    /// Those of every attempt.
    pub fn runs(&self) -> impl Iterator<Item = SeatRun<'_>> {
        self.attempts.iter().flat_map(super::Attempt::runs)
    }

    pub fn state(&self) -> ClaimState {
        match &self.conclusion {
            Some(Conclusion::Certified(certificate)) => certificate.result.into(),
            Some(Conclusion::GaveUp(_)) => ClaimState::GaveUp,
            Some(Conclusion::Cancelled) => ClaimState::Cancelled,
            None if self.attempt().stage == Stage::Proposed => ClaimState::Proposed,
            None => ClaimState::Open,
        }
    }

    /// What giving up now would be recorded as.
    pub fn reason_to_give_up(&self, now_ms: u64) -> Result<GiveUpReason, Refusal> {
        if let Some(deadline_ms) = self.proposal_deadline_ms() {
            return require(now_ms > deadline_ms, Refusal::TooEarly)
                .map(|()| GiveUpReason::NoProposal);
        }
        let attempt = self.attempt();
        let void = attempt.void.ok_or(Refusal::WrongStage)?;
        Ok(if attempt.number >= MAX_ATTEMPTS {
            GiveUpReason::AttemptsExhausted
        } else if now_ms > void.at_ms.saturating_add(RELAUNCH_WINDOW_MS) {
            GiveUpReason::WeatherTimeout
        } else {
            GiveUpReason::Abandoned
        })
    }

    /// It has no deadline: nothing can void five open votes, or a proposal that outlasted its window.
    pub(super) fn finalize(&mut self, context: &Context, act: &mut Act) -> Result<(), Refusal> {
        let attempt = self.attempt();
        let (result, truth_score_bps) = match self.proposal.filter(|_| self.challenge.is_none()) {
            Some(proposal) => {
                require(act.now_ms > proposal.challenge_deadline_ms, Refusal::TooEarly)?;
                (proposal.verdict(), None)
            }
            None => {
                let votes = attempt.final_votes()?;
                (vote::verdict(&votes), vote::truth_score_bps(&votes))
            }
        };
        let (round, committee) = (attempt.rounds.last(), attempt.committee.as_ref());
        let certificate = Certificate {
            verification_id: self.id,
            claim_id: attempt.attempt_id,
            content_hash: self.terms.content_hash,
            result,
            reviewed: round.is_some(),
            truth_score_bps,
            final_phase: round.map(|round| round.phase),
            jury_seat_ids: round
                .iter()
                .flat_map(|round| &round.seats)
                .map(|seat| seat.id)
                .collect(),
            evidence_roots: attempt.evidence.iter().map(|frozen| frozen.root).collect(),
            min_sites: self.terms.min_sites,
            search_provider: self.terms.search_provider.clone(),
            attempt: attempt.number,
            same_content_claims: context
                .same_content_claims
                .filter(|count| *count > 0)
                .ok_or(Refusal::MissingContext)?,
            chain_head: context.chain_head,
            registry_head: committee
                .map_or(self.registry_head, |committee| committee.registry_head),
            finalized_at_ms: act.now_ms,
        };
        let (stage, event): (_, fn(_) -> _) = match (result, certificate.reviewed) {
            (Verdict::Unresolved, _) => (Stage::Unresolved, Event::ClaimUnresolved),
            (_, true) => (Stage::FinalizedReviewed, Event::ClaimFinalized),
            (_, false) => (Stage::FinalizedUnchallenged, Event::ClaimFinalized),
        };
        self.attempt_mut().enter(stage, act);
        self.attempt_mut().record_conduct(act);
        self.conclude(Conclusion::Certified(Box::new(certificate.clone())), event(certificate), act)
    }

    pub(super) fn give_up(&mut self, act: &mut Act) -> Result<(), Refusal> {
        let reason = self.reason_to_give_up(act.now_ms)?;
        require(reason != GiveUpReason::Abandoned || act.by_operator, Refusal::TooEarly)?;
        let event = Event::VerificationGaveUp {
            verification_id: self.id,
            attempt: self.attempt().number,
            reason,
        };
        self.conclude(Conclusion::GaveUp(reason), event, act)
    }

    /// Only while nobody has put up a bond or begun work.
    pub(super) fn cancel(&mut self, act: &mut Act) -> Result<(), Refusal> {
        require(act.signer == self.creator, Refusal::WrongSigner)?;
        let attempt = self.attempt();
        let is_fresh = attempt.number == 1 && attempt.void.is_none() && attempt.evidence.is_empty();
        require(is_fresh && self.proposal.is_none(), Refusal::UnderWay)?;
        self.attempt_mut().enter(Stage::Cancelled, act);
        self.conclude(Conclusion::Cancelled, Event::ClaimCancelled { attempt_id: self.id }, act)
    }

    /// `last` is the last event that the verification ever has.
    fn conclude(
        &mut self,
        conclusion: Conclusion,
        last: Event,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        self.payouts = money::payouts(self, &conclusion)?;
        act.events.extend(self.payouts.iter().copied().map(Event::PayoutTicketCreated));
        act.events.push(last);
        self.conclusion = Some(conclusion);
        Ok(())
    }
}
