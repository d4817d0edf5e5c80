//! How a verification ends. Every end empties its vaults into payout tickets.

use super::{
    Context, Event, MAX_ATTEMPTS, PayoutReason, RELAUNCH_WINDOW_MS, Refusal, SeatRun, Stage,
    Verification, attempt::Act, require,
};
use crate::{
    Certificate,
    claim::ClaimState,
    vote::{self, Outcome},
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
            None if self.attempt().stage == Stage::TooEarly => ClaimState::TooEarly,
            None if self.provisional.is_some() => ClaimState::Provisional,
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
        Ok(if attempt.hearing.attempt >= MAX_ATTEMPTS {
            GiveUpReason::AttemptsExhausted
        } else if now_ms > void.at_ms.saturating_add(RELAUNCH_WINDOW_MS) {
            GiveUpReason::WeatherTimeout
        } else {
            GiveUpReason::Abandoned
        })
    }

    /// It has no deadline: only a rejected run can void five open votes, and nothing a proposal or a
    /// verdict that outlasted its window.
    pub(super) fn finalize(&mut self, context: &Context, act: &mut Act) -> Result<(), Refusal> {
        let attempt = self.attempt();
        require(attempt.stage != Stage::TooEarly, Refusal::WrongStage)?;
        let unchallenged = self.proposal.filter(|_| self.challenge.is_none());
        let (decision, closes_ms) = match (unchallenged, self.provisional) {
            (Some(it), _) => (Some(it.outcome), Some(it.challenge_deadline_ms)),
            (_, Some(it)) => (it.outcome, Some(it.appeal_deadline_ms)),
            _ => {
                (attempt.decision()?, attempt.screening_deadline_ms().filter(|_| !act.by_operator))
            }
        };
        require(closes_ms.is_none_or(|ms| act.now_ms > ms), Refusal::TooEarly)?;
        let has_jury_just_sat = unchallenged.is_none() && self.provisional.take().is_none();
        let appeal_window_ms = self.terms.appeal_window_ms.filter(|_| has_jury_just_sat);
        let stage = match decision {
            _ if appeal_window_ms.is_some() => Stage::Provisional,
            None => Stage::TooEarly,
            Some(Outcome::Unsure) => Stage::Unresolved,
            Some(_) if unchallenged.is_some() => Stage::FinalizedUnchallenged,
            Some(_) => Stage::FinalizedReviewed,
        };
        self.attempt_mut().enter(stage, act);
        if has_jury_just_sat {
            self.attempt_mut().record_conduct(act);
            self.pay_jury(decision.is_none(), act);
        }
        match (appeal_window_ms, decision) {
            (Some(window_ms), _) => self.open_appeal_window(decision, window_ms, act),
            (_, None) => self.wait_for_deadline(act),
            (_, Some(outcome)) => self.certify(outcome, context, act)?,
        }
        Ok(())
    }

    fn certify(
        &mut self,
        outcome: Outcome,
        context: &Context,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        let attempt = self.attempt();
        let scored = attempt.final_votes().ok().filter(|_| self.terms.options.is_none());
        let (round, committee) = (attempt.rounds.last(), attempt.committee.as_ref());
        let certificate = Certificate {
            verification_id: self.id,
            claim_id: attempt.attempt_id,
            content_hash: self.terms.content_hash,
            result: outcome.verdict(),
            option: outcome.option(),
            reviewed: round.is_some(),
            truth_score_bps: scored.and_then(|votes| vote::truth_score_bps(&votes)),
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
        let is_resolved = outcome != Outcome::Unsure;
        let event = if is_resolved { Event::ClaimFinalized } else { Event::ClaimUnresolved };
        self.pay_bonds((is_resolved && certificate.reviewed).then_some(Some(outcome)), act);
        self.conclude(
            Conclusion::Certified(Box::new(certificate.clone())),
            event(certificate),
            act,
        );
        Ok(())
    }

    pub(super) fn give_up(&mut self, act: &mut Act) -> Result<(), Refusal> {
        let reason = self.reason_to_give_up(act.now_ms)?;
        require(reason != GiveUpReason::Abandoned || act.by_operator, Refusal::TooEarly)?;
        // Otherwise anyone could end the claim, by calling a jury during an outage.
        let was_called = self.attempt().hearing.number > 1 || self.terms.optimistic.is_some();
        if was_called && self.attempt().void.is_some() && self.terms.is_early(act.now_ms) {
            self.refund_fee(act);
            self.launch_hearing(Stage::TooEarly, act);
            self.wait_for_deadline(act);
            return Ok(());
        }
        let event = Event::VerificationGaveUp {
            verification_id: self.id,
            attempt: self.attempt().number,
            reason,
        };
        self.pay_bonds(None, act);
        self.conclude(Conclusion::GaveUp(reason), event, act);
        Ok(())
    }

    /// Only while nobody has put up a bond or begun work.
    pub(super) fn cancel(&mut self, act: &mut Act) -> Result<(), Refusal> {
        require(act.signer == self.creator, Refusal::WrongSigner)?;
        let attempt = self.attempt();
        let is_fresh = attempt.number == 1 && attempt.void.is_none() && attempt.evidence.is_empty();
        require(is_fresh && self.proposal.is_none(), Refusal::UnderWay)?;
        self.attempt_mut().enter(Stage::Cancelled, act);
        self.conclude(Conclusion::Cancelled, Event::ClaimCancelled { attempt_id: self.id }, act);
        Ok(())
    }

    /// `last` is the last event that the verification ever has.
    fn conclude(&mut self, conclusion: Conclusion, last: Event, act: &mut Act) {
        let is_cancelled = conclusion == Conclusion::Cancelled;
        self.refund(
            if is_cancelled { PayoutReason::Cancelled } else { PayoutReason::CreatorRefund },
            act,
        );
        act.events.push(last);
        self.conclusion = Some(conclusion);
    }
}
