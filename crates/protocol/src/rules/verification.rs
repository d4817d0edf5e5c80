//! A verification: one id across its attempts. Its budget and bonds carry from one to the next.

use super::{
    Agent, Appeal, Attempt, Challenge, ClaimAction, Command, Conclusion, Event, Frozen,
    GiveUpReason, Hearing, LostBond, Objection, Payout, Proposal, Provisional, Refusal, Registry,
    Rules, Signed, SigningDomain, Stage, Terms, Void, attempt::Act, draw, money::Vault, require,
};
use crate::{
    Hash, Id, PublicKey,
    claim::{self, Docket, Submission},
    log::Quilt,
};

/// For each hearing.
pub const MAX_ATTEMPTS: u8 = 3;
/// How many the operator may cite for each hearing.
pub const MAX_QUILTS: usize = 64;
/// How long after a void the operator has to relaunch.
pub const RELAUNCH_WINDOW_MS: u64 = 6 * 3_600_000;

/// So many of the latest objections fit in the evidence.
const OBJECTIONS_SHOWN: usize = 12;

/// What a ledger supplies to a rule.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub ledger: SigningDomain,
    pub now_ms: u64,
    /// The hash of this verification's latest entry.
    pub chain_head: Hash,
    /// The registry and the head of its chain, for opening and for the draw.
    pub registry: Option<(&'a Registry, Hash)>,
    /// For a draw that no beacon seeds.
    pub seed: Option<Hash>,
    /// For the certificate: how many verifications have this statement, this one included.
    pub same_content_claims: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verification {
    /// Also the claim id of the first attempt.
    pub id: Id,
    pub creator: PublicKey,
    /// Of the opening. It may commit to a [`Snapshot`](crate::corpus::Snapshot).
    pub nonce: Hash,
    /// These four are the registry's, as it was at the opening.
    pub operator: PublicKey,
    pub treasury: PublicKey,
    pub protocol_fee_bps: u16,
    pub registry_head: Hash,
    pub terms: Terms,
    pub opened_at_ms: u64,
    pub proposal: Option<Proposal>,
    pub challenge: Option<Challenge>,
    /// Of the current proposal's verdicts, oldest first.
    pub appeals: Vec<Appeal>,
    pub provisional: Option<Provisional>,
    /// Of every challenge and appeal so far.
    pub objections: Vec<Objection>,
    /// The seats that the next draw avoids, the latest first.
    pub(super) earlier_seats: Vec<Id>,
    /// When the wait for a proposal began.
    pub(super) proposals_from_ms: u64,
    pub(super) vault: Vault,
    /// Never empty. On the optimistic path the first has no jury until a challenge.
    pub attempts: Vec<Attempt>,
    pub conclusion: Option<Conclusion>,
    pub payouts: Vec<Payout>,
    pub lost_bonds: Vec<LostBond>,
    /// Those that the operator has cited, oldest first.
    pub quilts: Vec<Quilt>,
}

impl Verification {
    /// The verification after `signed`. `current` is absent until it is opened.
    pub fn apply(
        current: Option<&Self>,
        signed: &Signed,
        context: &Context,
    ) -> Result<(Self, Vec<Event>), Refusal> {
        signed.authenticate(context.ledger, context.now_ms)?;
        let rules = signed.message.rules()?;
        let id = signed.verification_id().ok_or(Refusal::UnknownClaim)?;
        let mut events = Vec::new();
        let by_operator = current.is_some_and(|current| signed.signer == current.operator);
        let mut act =
            Act { signer: signed.signer, by_operator, now_ms: context.now_ms, events: &mut events };
        let next = match (current, &signed.message.command) {
            (None, Command::Open { nonce, terms }) => {
                Self::open(id, *nonce, terms, rules, context, &mut act)?
            }
            (None, ask @ Command::Ask { not_before_ms, deadline_ms, budget, .. }) => {
                let (registry, _) = context.registry.ok_or(Refusal::NoRegistry)?;
                let standard = registry.standard_terms.as_ref().ok_or(Refusal::NoStandardTerms)?;
                let asked = ask.asked().ok_or(Refusal::InvalidQuestion)?;
                let terms = standard.for_question(
                    &asked,
                    *not_before_ms,
                    *deadline_ms,
                    *budget,
                    context.now_ms,
                )?;
                Self::open(id, Hash::ZERO, &terms, rules, context, &mut act)?
            }
            (Some(_), command) if command.opens() => return Err(Refusal::AlreadyExists),
            (Some(current), Command::Claim { attempt_id, action, .. }) if current.id == id => {
                require(current.conclusion.is_none(), Refusal::Concluded)?;
                require(current.attempt().attempt_id == *attempt_id, Refusal::UnknownClaim)?;
                let mut next = current.clone();
                next.act(action, context, &mut act)?;
                next
            }
            _ => return Err(Refusal::UnknownClaim),
        };
        Ok((next, events))
    }

    /// The latest attempt.
    pub fn attempt(&self) -> &Attempt {
        self.attempts.last().expect("opening launches an attempt")
    }

    /// The pages of its challengers and appellants are put in evidence after the creator's.
    pub fn docket(&self, attempt: &Attempt, mut submission: Submission) -> Docket {
        let objections =
            self.objections[..attempt.hearing.objections].iter().rev().take(OBJECTIONS_SHOWN);
        let reasons: Vec<_> = objections.clone().map(|it| it.reason.as_str()).collect();
        let urls = objections.flat_map(|it| &it.urls).filter_map(|url| crate::web::normal_url(url));
        for url in urls.filter(|url| claim::is_public_address(url)) {
            if !submission.urls.contains(&url) {
                submission.urls.push(url);
            }
        }
        Docket {
            attempt_id: attempt.attempt_id,
            submission,
            objection: (!reasons.is_empty()).then(|| reasons.join("\n\n")),
            min_sites: self.terms.min_sites,
            search_provider: self.terms.search_provider.clone(),
            evidence_cutoff_ms: self.evidence_cutoff_ms(attempt),
            deadline_ms: self.terms.deadline_ms,
            is_early: attempt.is_early,
        }
    }

    /// If the claim was opened by its deadline, each jury goes by what is known when it sits.
    pub fn evidence_cutoff_ms(&self, attempt: &Attempt) -> u64 {
        let moved = self
            .terms
            .is_early(self.opened_at_ms)
            .then(|| Terms::default_cutoff_ms(None, attempt.starts_at_ms));
        self.terms.evidence_cutoff_ms.max(moved.unwrap_or(0))
    }

    pub fn max_quilts(&self) -> usize {
        MAX_QUILTS.strict_mul(self.attempt().hearing.number.into())
    }

    /// The seats of `registry` that its next jury is drawn from: none that a party runs or staked,
    /// none whose key vetoed an earlier attempt, and as few as it can of those that were appealed.
    pub fn eligible(&self, registry: &Registry) -> Vec<Agent> {
        let proposer = self.proposal.map(|proposal| proposal.proposer);
        let parties =
            [Some(self.creator), proposer, self.challenge.as_ref().map(|it| it.challenger)];
        let parties: Vec<_> = parties
            .into_iter()
            .flatten()
            .chain(self.appeals.iter().map(|it| it.appellant))
            .collect();
        let is_party = |agent: &Agent| {
            let staker = agent.stake.map(|stake| stake.staker);
            parties.iter().any(|&party| party == agent.profile.owner || Some(party) == staker)
        };
        let benched: Vec<_> = self.attempts.iter().flat_map(Attempt::benched_keys).collect();
        let sits_out = |agent: &Agent| benched.contains(&agent.profile.owner);
        let free = registry.roster.iter().filter(|agent| !is_party(agent) && !sits_out(agent));
        draw::avoiding(free.cloned().collect(), &self.earlier_seats)
    }

    pub(super) fn attempt_mut(&mut self) -> &mut Attempt {
        self.attempts.last_mut().expect("opening launches an attempt")
    }

    fn open(
        id: Id,
        nonce: Hash,
        terms: &Terms,
        rules: Rules,
        context: &Context,
        act: &mut Act,
    ) -> Result<Self, Refusal> {
        terms.validate()?;
        let (registry, registry_head) = context.registry.ok_or(Refusal::NoRegistry)?;
        require(!registry.paused, Refusal::Paused)?;
        let mut opened = Self {
            id,
            creator: act.signer,
            nonce,
            operator: registry.operator,
            treasury: registry.treasury,
            protocol_fee_bps: registry.protocol_fee_bps,
            registry_head,
            terms: terms.clone(),
            opened_at_ms: act.now_ms,
            proposal: None,
            challenge: None,
            appeals: Vec::new(),
            provisional: None,
            objections: Vec::new(),
            earlier_seats: Vec::new(),
            proposals_from_ms: act.now_ms.max(terms.not_before_ms.unwrap_or(0)),
            vault: Vault::new(terms.budget)?,
            lost_bonds: Vec::new(),
            attempts: Vec::new(),
            conclusion: None,
            payouts: Vec::new(),
            quilts: Vec::new(),
        };
        opened.launch(
            Hearing { number: 1, attempt: 1, objections: 0 },
            rules,
            if terms.optimistic.is_some() { Stage::Created } else { Stage::ReviewRequested },
            act,
        );
        if let amount @ 1.. = terms.budget.total()? {
            act.events.push(Event::BudgetFunded { attempt_id: id, creator: act.signer, amount });
        }
        Ok(opened)
    }

    fn act(
        &mut self,
        action: &ClaimAction,
        context: &Context,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        let (now_ms, beacon) = (act.now_ms, self.terms.beacon);
        let draw_beacon = beacon.filter(|_| self.terms.draws_from_beacon);
        let roster = || {
            let (registry, head) = context.registry.ok_or(Refusal::MissingContext)?;
            Ok::<_, Refusal>((self.eligible(registry), head))
        };
        match *action {
            ClaimAction::FreezeEvidence { phase, root, manifest_hash, source_count } => {
                let frozen = Frozen { root, manifest_hash, source_count, at_ms: now_ms };
                self.attempt_mut().freeze(phase, frozen, act)
            }
            ClaimAction::Draw => {
                require(draw_beacon.is_none(), Refusal::WrongSeedSource)?;
                let ((eligible, head), seed) =
                    (roster()?, context.seed.ok_or(Refusal::MissingContext)?);
                require(self.attempt().schedule.is_none(), Refusal::WrongStage)?;
                self.attempt_mut().draw(seed, head, &eligible, act)
            }
            ClaimAction::Roll => {
                require(draw_beacon.is_none(), Refusal::WrongSeedSource)?;
                let ((eligible, head), seed) =
                    (roster()?, context.seed.ok_or(Refusal::MissingContext)?);
                self.attempt_mut().roll(seed, head, eligible, act)
            }
            ClaimAction::DrawFromRoll => {
                require(draw_beacon.is_none(), Refusal::WrongSeedSource)?;
                self.attempt_mut().draw_from_roll(act)
            }
            ClaimAction::ScheduleDraw => {
                let (beacon, (eligible, head)) =
                    (draw_beacon.ok_or(Refusal::WrongSeedSource)?, roster()?);
                self.attempt_mut().schedule_draw(&beacon, head, eligible, act)
            }
            ClaimAction::DrawFromBeacon { ref signature } => {
                let beacon = draw_beacon.ok_or(Refusal::WrongSeedSource)?;
                self.attempt_mut().draw_from_beacon(&beacon, signature, act)
            }
            ClaimAction::Seat { jury_seat_id, phase, ref action } => {
                let attempt = self.attempts.last_mut().ok_or(Refusal::UnknownClaim)?;
                let void = attempt.seat(jury_seat_id, phase, action, &self.terms, act)?;
                void.into_iter().for_each(|void| self.void(void, act));
                Ok(())
            }
            ClaimAction::Lapse => {
                let reason = self.attempt().lapsed(now_ms).ok_or(Refusal::NotLapsed)?;
                self.void(
                    Void { reason, at_ms: now_ms, jury_seat_id: None, record_hash: None },
                    act,
                );
                Ok(())
            }
            ClaimAction::Finalize => self.finalize(context, act),
            ClaimAction::Relaunch => self.relaunch(act),
            ClaimAction::GiveUp => self.give_up(act),
            ClaimAction::Propose { outcome, bond } => self.propose(outcome, bond, act),
            ClaimAction::Challenge { bond, ref objection } => self.challenge(bond, objection, act),
            ClaimAction::Cancel => self.cancel(act),
            ClaimAction::Cite { quilt } => self.cite(quilt, act),
            ClaimAction::Appeal { bond, fee, ref objection } => {
                self.appeal(bond, fee, objection, act)
            }
            ClaimAction::Rehear { fee } => self.rehear(fee, act),
        }
    }

    fn cite(&mut self, quilt: Quilt, act: &mut Act) -> Result<(), Refusal> {
        require(act.by_operator, Refusal::WrongSigner)?;
        require(self.quilts.len() < self.max_quilts(), Refusal::TooManyQuilts)?;
        self.quilts.push(quilt);
        act.events.push(Event::QuiltCited { attempt_id: self.attempt().attempt_id, quilt });
        Ok(())
    }

    fn void(&mut self, void: Void, act: &mut Act) {
        let (verification_id, attempt) = (self.id, self.attempt_mut());
        attempt.void = Some(void);
        attempt.enter(Stage::Voided, act);
        attempt.record_conduct(act);
        act.events.push(Event::VerificationVoided {
            verification_id,
            attempt: attempt.number,
            void,
        });
    }

    pub(super) fn launch_hearing(&mut self, stage: Stage, act: &mut Act) {
        let Attempt { hearing, rules, .. } = *self.attempt();
        let (number, objections) = (hearing.number.strict_add(1), self.objections.len());
        self.launch(Hearing { number, attempt: 1, objections }, rules, stage, act);
    }

    fn launch(&mut self, hearing: Hearing, rules: Rules, stage: Stage, act: &mut Act) {
        let number = self.attempts.len() as u8 + 1;
        let attempt_id = self.attempt_id(number);
        let starts_at_ms = act.now_ms.max(self.terms.not_before_ms.unwrap_or(0));
        let attempt =
            Attempt::new(number, hearing, rules, attempt_id, starts_at_ms, &self.terms, stage);
        act.events.push(Event::ClaimCreated {
            attempt_id,
            attempt: number,
            creator: self.creator,
            content_hash: self.terms.content_hash,
            deadlines: (stage == Stage::ReviewRequested).then_some(attempt.deadlines),
        });
        self.attempts.push(attempt);
    }

    fn attempt_id(&self, attempt: u8) -> Id {
        if attempt == 1 { self.id } else { Id::of_label(&format!("claim:{}:{attempt}", self.id)) }
    }

    fn relaunch(&mut self, act: &mut Act) -> Result<(), Refusal> {
        require(act.by_operator, Refusal::WrongSigner)?;
        require(self.attempt().void.is_some(), Refusal::WrongStage)?;
        match self.reason_to_give_up(act.now_ms)? {
            GiveUpReason::Abandoned => {}
            GiveUpReason::AttemptsExhausted => return Err(Refusal::AttemptsExhausted),
            _ => return Err(Refusal::TooLate),
        }
        let attempt = self.attempt().number;
        let relaunched_as = self.attempt_id(attempt + 1);
        act.events.push(Event::VerificationRelaunched {
            verification_id: self.id,
            attempt,
            relaunched_as,
        });
        let Attempt { hearing, rules, .. } = *self.attempt();
        self.launch(
            Hearing { attempt: hearing.attempt + 1, ..hearing },
            rules,
            Stage::ReviewRequested,
            act,
        );
        Ok(())
    }
}
