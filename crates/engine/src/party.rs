//! What someone with coins can do: propose, challenge, stake and collect. None of it needs a model.

use openverdict_protocol::{
    Hash, Id, PublicKey, RunKey, SecretKey,
    claim::Submission,
    juror::Manifest,
    rules::{
        BankAction, ClaimAction, Command, Event, GiveUpReason, NewAgent, Objection, Optimistic,
        Payout, RELAUNCH_WINDOW_MS, Refusal, RegistryChange, SeatAction, Stage, Stake,
        Verification,
    },
    vote::{Outcome, Vote},
};
use openverdict_sources::Sources;

use crate::{Error, Options, QueueItem, QueueStatus, Stores};

/// One account, acting on a ledger.
pub struct Party<'a> {
    stores: &'a Stores,
    key: SecretKey,
}

impl Stores {
    /// The account of this name, as [`Keys::account`](crate::Keys::account) derives it.
    pub fn party(&self, account: &str) -> Party<'_> {
        Party { stores: self, key: self.keys.account(account) }
    }

    /// Queues an optimistic claim in the name of `options.account`, who must also have the bond for any
    /// outcome that it has `proposed`.
    pub async fn queue_optimistic(
        &self,
        submission: &Submission,
        sources: &dyn Sources,
        options: Options,
        optimistic: Optimistic,
        proposed: Option<Outcome>,
    ) -> Result<QueueItem, Error> {
        let terms = options.terms(
            self.ledger.capabilities(),
            submission,
            sources.provider(),
            Some(optimistic),
            self.clock.now_ms(),
        );
        terms.validate().map_err(Error::refused)?;
        // Opening and proposing are two commands, and the first must not land without the second.
        proposed
            .map(|it| terms.check_proposal(it, self.clock.now_ms()))
            .transpose()
            .map_err(Error::refused)?;
        let bond = proposed.map_or(0, |_| optimistic.bond);
        self.party(&options.account)
            .afford(terms.budget.total().map_err(Error::refused)?.saturating_add(bond))
            .await?;
        self.enqueue(self.draft(submission, terms, options, sources).await?)
    }

    /// Opens that claim, and posts its creator's bond on `outcome` if there is one. It does only what
    /// is left to do. The registry must have been founded.
    pub async fn open_queued(
        &self,
        item: &QueueItem,
        outcome: Option<Outcome>,
    ) -> Result<(), Error> {
        match self.ledger.verification(item.verification_id).await.map_err(Error::from) {
            Err(error) if error.refusal() == Some(&Refusal::UnknownClaim) => {
                drop(self.open_or_cancel(item).await?)
            }
            opened => drop(opened?),
        }
        match outcome {
            Some(outcome) => self.party(&item.account).propose(item.verification_id, outcome).await,
            None => Ok(()),
        }
    }
}

impl Party<'_> {
    pub fn address(&self) -> PublicKey {
        self.key.public()
    }

    pub async fn balance(&self) -> Result<u64, Error> {
        Ok(self.stores.ledger.account(self.address()).await?.balance)
    }

    /// Refuses `amount` as the ledger would, but before anything is sent.
    pub async fn afford(&self, amount: u64) -> Result<(), Error> {
        let has_enough = amount <= self.balance().await?;
        has_enough.then_some(()).ok_or(Error::refused(Refusal::InsufficientFunds))
    }

    pub async fn faucet(&self, amount: u64) -> Result<(), Error> {
        self.bank(BankAction::Faucet { amount }).await.map(drop)
    }

    pub async fn tickets(&self) -> Result<Vec<Payout>, Error> {
        Ok(self.stores.ledger.tickets(self.address()).await?)
    }

    pub async fn withdraw(&self, ticket_id: Id) -> Result<(), Error> {
        self.bank(BankAction::Withdraw { ticket_id }).await.map(drop)
    }

    /// Posts the claim's bond on `outcome`, unless it already has.
    pub async fn propose(&self, id: Id, outcome: Outcome) -> Result<(), Error> {
        let verification = self.stores.ledger.verification(id).await?;
        if verification
            .proposal
            .is_some_and(|it| (it.proposer, it.outcome) == (self.address(), outcome))
        {
            return Ok(());
        }
        self.act(&verification, ClaimAction::Propose { outcome, bond: bond_of(&verification) })
            .await
    }

    /// Matches the proposer's bond. The jury's deadlines start now, so an engine must be ready.
    pub async fn challenge(&self, id: Id, objection: Objection) -> Result<(), Error> {
        let verification = self.stores.ledger.verification(id).await?;
        self.act(&verification, ClaimAction::Challenge { bond: bond_of(&verification), objection })
            .await
    }

    /// Puts a provisional verdict to a new jury, on `bond` or the least allowed. An engine must be ready.
    pub async fn appeal(
        &self,
        id: Id,
        bond: Option<u64>,
        objection: Objection,
    ) -> Result<(), Error> {
        let verification = self.stores.ledger.verification(id).await?;
        let (bond, fee) =
            (bond.unwrap_or(verification.least_appeal_bond()), verification.terms.budget.committee);
        self.act(&verification, ClaimAction::Appeal { bond, fee, objection }).await
    }

    /// Pays for a new jury on a claim that was too early. An engine must be ready.
    pub async fn rehear(&self, id: Id) -> Result<(), Error> {
        let verification = self.stores.ledger.verification(id).await?;
        let fee = verification
            .rehearing_fee(self.address(), self.stores.on_time_of(id).await?.clock.now_ms());
        self.act(&verification, ClaimAction::Rehear { fee }).await
    }

    pub async fn cancel(&self, id: Id) -> Result<(), Error> {
        self.act(&self.stores.ledger.verification(id).await?, ClaimAction::Cancel).await?;
        self.stores.queue.close(id, QueueStatus::Concluded).await
    }

    /// Reveals the vote of a seat in the current round. Anyone who has its run's key may.
    pub async fn reveal(
        &self,
        id: Id,
        jury_seat_id: Id,
        vote: Vote,
        output_hash: Hash,
        run_key: RunKey,
    ) -> Result<(), Error> {
        let verification = self.stores.ledger.verification(id).await?;
        let round = verification.attempt().rounds.last();
        let phase = round.ok_or(Error::refused(Refusal::UnknownSeat))?.phase;
        let action = SeatAction::Reveal { vote, output_hash, run_key };
        self.act(&verification, ClaimAction::Seat { jury_seat_id, phase, action }).await
    }

    /// Takes every step that time alone has opened to anyone: settling an unchallenged proposal or
    /// five open votes, voiding a lapsed attempt, and giving up. Returns the claim as it then is.
    pub async fn close(&self, id: Id) -> Result<Verification, Error> {
        loop {
            let verification = self.stores.ledger.verification(id).await?;
            if verification.conclusion.is_some() {
                self.stores.journal.forget(id).await?;
                self.stores.queue.close(id, QueueStatus::Concluded).await?;
                return Ok(verification);
            }
            let now_ms = self.stores.on_time_of(id).await?.clock.now_ms();
            let Some(action) = due(&verification, now_ms) else {
                return Ok(verification);
            };
            let acted = self.act(&verification, action).await;
            // Someone else may have acted first.
            if self.stores.ledger.verification(id).await? == verification {
                acted?;
            }
        }
    }

    /// Refuses a stake that the ledger would refuse even once `profile` is admitted.
    pub async fn could_stake(&self, profile: &NewAgent, amount: u64) -> Result<(), Error> {
        Stake::validate_amount(amount).map_err(Error::refused)?;
        let registry = self.stores.ledger.registry().await?.ok_or(Refusal::NoRegistry);
        registry.and_then(|registry| registry.could_seat(profile)).map_err(Error::refused)?;
        self.afford(amount).await
    }

    /// The seat on the roster that this account has staked with `manifest`.
    pub async fn staked(&self, manifest: &Manifest) -> Result<Option<Id>, Error> {
        let (profile, registry) = (NewAgent::from(manifest), self.stores.ledger.registry().await?);
        let mut roster = registry.into_iter().flat_map(|registry| registry.roster);
        let own = roster.find(|it| {
            it.profile == profile && it.stake.is_some_and(|stake| stake.staker == self.address())
        });
        Ok(own.map(|agent| agent.agent_profile_id))
    }

    /// Opens the seat that was admitted for this account, and returns its id.
    pub async fn stake(&self, manifest: &Manifest, amount: u64) -> Result<Id, Error> {
        let manifest_hash = NewAgent::from(manifest).manifest_hash;
        let events = self.change_registry(RegistryChange::Stake { manifest_hash, amount }).await?;
        let opened = events.into_iter().find_map(|event| match event {
            Event::AgentStaked { agent_profile_id, .. } => Some(agent_profile_id),
            _ => None,
        });
        opened.ok_or_else(|| Error::Inconsistent("a stake opened no seat".into()))
    }

    pub async fn unstake(&self, agent_profile_id: Id) -> Result<(), Error> {
        self.change_registry(RegistryChange::Unstake { agent_profile_id }).await.map(drop)
    }

    /// Takes back what is left of an unstaked seat's bond.
    pub async fn reclaim(&self, agent_profile_id: Id) -> Result<(), Error> {
        self.bank(BankAction::Reclaim { agent_profile_id }).await.map(drop)
    }

    pub async fn change_registry(&self, change: RegistryChange) -> Result<Vec<Event>, Error> {
        self.stores.change_registry(&self.key, |_| Some(change.clone())).await
    }

    pub async fn bank(&self, action: BankAction) -> Result<Vec<Event>, Error> {
        loop {
            let nonce = self.stores.ledger.account(self.address()).await?.nonce;
            match self.stores.send(&self.key, Command::Bank { nonce, action }).await {
                // Another process used this account first.
                Err(error) if error.refusal() == Some(&Refusal::StaleNonce) => {}
                sent => return sent,
            }
        }
    }

    async fn act(&self, verification: &Verification, action: ClaimAction) -> Result<(), Error> {
        let (verification_id, attempt_id) = (verification.id, verification.attempt().attempt_id);
        let stores = self.stores.on_time_of(verification_id).await?;
        stores
            .send(&self.key, Command::Claim { verification_id, attempt_id, action })
            .await
            .map(drop)
    }
}

fn bond_of(verification: &Verification) -> u64 {
    verification.terms.optimistic.map_or(0, |optimistic| optimistic.bond)
}

/// The first instant after `now_ms` at which time alone may open a step, unless the claim has ended.
pub fn next_deadline_ms(verification: &Verification, now_ms: u64) -> Option<u64> {
    let attempt = verification.attempt();
    let deadline_ms = match (attempt.stage, attempt.rounds.last()) {
        _ if verification.conclusion.is_some() => return None,
        _ if due(verification, now_ms).is_some() => now_ms,
        (Stage::Created | Stage::TooEarly, _) => {
            verification.proposal_deadline_ms().or(verification.rehearing_ms())?
        }
        (Stage::Provisional, _) => verification.provisional?.appeal_deadline_ms,
        _ if attempt.final_votes().is_ok() => attempt.screening_deadline_ms()?,
        (Stage::Proposed, _) => verification.proposal?.challenge_deadline_ms,
        (Stage::Voided, _) => attempt.void?.at_ms + RELAUNCH_WINDOW_MS,
        (Stage::Discussion, _) => attempt.deadlines.discussion_ms,
        (Stage::Reveal1 | Stage::Reveal2, Some(round)) => {
            attempt.deadlines.window(round.phase).grace_ms
        }
        (_, Some(round)) => attempt.deadlines.window(round.phase).commit_ms,
        (_, None) => attempt.draw_deadline_ms(),
    };
    Some(deadline_ms.max(now_ms).saturating_add(1))
}

/// Whether it was too early, and its deadline has now passed.
pub fn is_due_again(verification: &Verification, now_ms: u64) -> bool {
    verification.rehearing_ms().is_some_and(|deadline_ms| now_ms > deadline_ms)
}

/// The step that anyone may take now, with no model and no say in the matter.
pub(crate) fn due(verification: &Verification, now_ms: u64) -> Option<ClaimAction> {
    let attempt = verification.attempt();
    let closes_ms = match attempt.stage {
        Stage::Proposed => verification.proposal.map(|it| it.challenge_deadline_ms),
        Stage::Provisional => verification.provisional.map(|it| it.appeal_deadline_ms),
        Stage::TooEarly => None,
        _ => attempt.final_votes().ok().map(|_| attempt.screening_deadline_ms().unwrap_or(0)),
    };
    if closes_ms.is_some_and(|ms| now_ms > ms) {
        Some(ClaimAction::Finalize)
    } else if attempt.lapsed(now_ms).is_some() {
        Some(ClaimAction::Lapse)
    } else {
        let reason = verification.reason_to_give_up(now_ms).ok()?;
        (reason != GiveUpReason::Abandoned).then_some(ClaimAction::GiveUp)
    }
}
