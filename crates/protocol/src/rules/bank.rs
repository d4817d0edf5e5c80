//! Where every coin is. On Sui the chain keeps coins as objects; the embedded ledger keeps these
//! books, which follow from its events alone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    BankAction, Command, Conduct, Event, MAX_SUPPLY, MIST_PER_SUI, NewAgent, Payout, Pool, Refusal,
    SLASH_BPS, SeatConduct, Signed, SigningDomain, Stake, UNSTAKE_DELAY_MS, money, require,
};
use crate::{Id, PublicKey, vote::Phase};

/// The most that one call of the faucet gives.
pub const MAX_FAUCET: u64 = 1_000 * MIST_PER_SUI;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bank {
    pub minted: u64,
    pub burned: u64,
    pub accounts: BTreeMap<PublicKey, Account>,
    /// The budget and bonds of each open verification that has any.
    pub vaults: BTreeMap<Id, u64>,
    /// Those not yet withdrawn.
    pub tickets: BTreeMap<Id, Payout>,
    /// Every seat that was ever registered.
    pub seats: BTreeMap<Id, SeatBook>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub balance: u64,
    /// What its next bank command must carry.
    pub nonce: u64,
}

/// A seat's bond and its public track record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SeatBook {
    pub profile: NewAgent,
    pub stake: Option<Stake>,
    /// Whether it is on the roster.
    pub active: bool,
    /// What is left of the stake.
    pub bond: u64,
    /// When the bond may be taken back, from unstaking until it is.
    pub available_at_ms: Option<u64>,
    /// The verifications on whose jury it sits, or waits in reserve.
    pub duties: BTreeSet<Id>,
    /// How many attempts it ended in each way.
    pub record: BTreeMap<Conduct, u32>,
    /// These two count its backers' too.
    pub earned: u64,
    pub slashed: u64,
    #[serde(default, skip_serializing_if = "Pool::is_unused")]
    pub pool: Pool,
}

/// What the staker or one backer has in a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holding {
    pub bond: u64,
    /// When the bond may be taken back, once that has been asked for.
    pub available_at_ms: Option<u64>,
    /// How many unfinished juries bind it.
    pub juries: usize,
    pub is_backers: bool,
}

impl Holding {
    pub fn is_reclaimable(&self, now_ms: u64) -> bool {
        self.require_free(now_ms).is_ok()
    }

    fn require_free(&self, now_ms: u64) -> Result<(), Refusal> {
        require(now_ms >= self.available_at_ms.ok_or(Refusal::NotUnstaking)?, Refusal::TooEarly)?;
        require(self.juries == 0, Refusal::SeatOnDuty)
    }
}

impl SeatBook {
    /// That of a seat which has just been registered.
    pub fn new(profile: NewAgent, stake: Option<Stake>) -> Self {
        Self {
            profile,
            stake,
            active: true,
            bond: stake.map_or(0, |stake| stake.amount),
            available_at_ms: None,
            duties: BTreeSet::new(),
            record: BTreeMap::new(),
            earned: 0,
            slashed: 0,
            pool: Pool::default(),
        }
    }

    /// Whether its bond no longer covers an offence.
    pub fn is_spent(&self) -> bool {
        self.stake.is_some_and(|stake| self.bond < money::share(stake.amount, SLASH_BPS))
    }

    /// Those who have a bond in it that they have not taken back.
    pub fn holders(&self) -> impl Iterator<Item = PublicKey> {
        let own = self.stake.filter(|_| self.active || self.available_at_ms.is_some());
        own.map(|stake| stake.staker)
            .into_iter()
            .chain(self.pool.backers.iter().map(|it| it.staker))
    }

    /// Nothing unless `staker` staked the seat, or is in its pool.
    pub fn holding(&self, staker: PublicKey) -> Option<Holding> {
        if self.is_staked_by(staker) {
            let Self { bond, available_at_ms, .. } = *self;
            return Some(Holding {
                bond,
                available_at_ms,
                juries: self.duties.len(),
                is_backers: false,
            });
        }
        self.pool.backer(staker).map(|backer| Holding {
            bond: backer.bond,
            available_at_ms: backer.available_at_ms(),
            juries: self.pool.juries_of(backer),
            is_backers: true,
        })
    }

    fn is_staked_by(&self, staker: PublicKey) -> bool {
        self.stake.is_some_and(|stake| stake.staker == staker)
    }
}

impl Bank {
    pub fn account(&self, owner: PublicKey) -> Account {
        self.accounts.get(&owner).copied().unwrap_or_default()
    }

    /// The events of a bank command. Nothing changes until they are [recorded](Self::record).
    pub fn decide(
        &self,
        signed: &Signed,
        ledger: impl Into<SigningDomain>,
        now_ms: u64,
    ) -> Result<Vec<Event>, Refusal> {
        signed.authenticate(ledger, now_ms)?;
        let Command::Bank { nonce, action } = signed.message.command else {
            return Err(Refusal::WrongStage);
        };
        let signer = signed.signer;
        require(nonce == self.account(signer).nonce, Refusal::StaleNonce)?;
        let seat = |id| self.seats.get(&id).ok_or(Refusal::UnknownAgent);
        let active_seat = |id| seat(id).ok().filter(|it| it.active).ok_or(Refusal::UnknownAgent);
        Ok(vec![match action {
            BankAction::Faucet { amount } => {
                require(amount > 0, Refusal::ZeroAmount)?;
                require(
                    amount <= MAX_FAUCET.min(MAX_SUPPLY.saturating_sub(self.minted)),
                    Refusal::AmountTooLarge,
                )?;
                Event::CoinsMinted { recipient: signer, amount }
            }
            BankAction::Withdraw { ticket_id } => {
                let ticket = self.tickets.get(&ticket_id).ok_or(Refusal::UnknownTicket)?;
                require(signer == ticket.recipient, Refusal::WrongSigner)?;
                let Payout { verification_id, recipient, amount, .. } = *ticket;
                Event::PayoutWithdrawn { verification_id, ticket_id, recipient, amount }
            }
            BankAction::Reclaim { agent_profile_id } => {
                let holding =
                    seat(agent_profile_id)?.holding(signer).ok_or(Refusal::WrongSigner)?;
                holding.require_free(now_ms)?;
                Event::Unstaked { agent_profile_id, staker: signer, amount: holding.bond }
            }
            BankAction::SetPoolLimit { agent_profile_id, limit } => {
                require(active_seat(agent_profile_id)?.is_staked_by(signer), Refusal::WrongSigner)?;
                require(limit <= MAX_SUPPLY, Refusal::AmountTooLarge)?;
                Event::PoolLimitSet { agent_profile_id, limit }
            }
            BankAction::JoinPool { agent_profile_id, amount } => {
                let seat = active_seat(agent_profile_id)?;
                require(seat.holding(signer).is_none(), Refusal::AlreadyExists)?;
                seat.pool.could_take(amount)?;
                Event::PoolJoined { agent_profile_id, staker: signer, amount }
            }
            BankAction::LeavePool { agent_profile_id } => {
                let backer =
                    seat(agent_profile_id)?.pool.backer(signer).ok_or(Refusal::WrongSigner)?;
                require(backer.available_at_ms().is_none(), Refusal::AlreadyDone)?;
                let available_at_ms = now_ms.saturating_add(UNSTAKE_DELAY_MS);
                Event::PoolLeft { agent_profile_id, staker: signer, available_at_ms }
            }
        }])
    }

    /// Whether `signer` has the coins that `events` take from it.
    pub fn afford(&self, signer: PublicKey, events: &[Event]) -> Result<(), Refusal> {
        let due: u64 = events.iter().filter_map(Event::deposit).fold(0, u64::saturating_add);
        require(due <= self.account(signer).balance, Refusal::InsufficientFunds)
    }

    /// Takes in any accepted command of the ledger, in the ledger's order.
    pub fn record(&mut self, signed: &Signed, events: &[Event]) {
        if matches!(signed.message.command, Command::Bank { .. }) {
            add(&mut self.accounts.entry(signed.signer).or_default().nonce, 1);
        }
        let verification_id = signed.verification_id();
        for event in events {
            if let Some(amount) = event.deposit() {
                take(&mut self.accounts.entry(signed.signer).or_default().balance, amount);
                verification_id
                    .into_iter()
                    .for_each(|id| add(self.vaults.entry(id).or_default(), amount));
            }
            self.record_coins(event);
        }
        // Rewards have now been shared by the bonds as they were before any slash.
        events.iter().for_each(|event| self.record_seats(event, verification_id));
    }

    /// A seat's backers get tickets of their own, and its staker the rest.
    fn issue(&mut self, mut ticket: Payout) {
        let seat = ticket.agent_profile_id.and_then(|id| self.seats.get(&id));
        let shares = seat.map(|it| it.pool.shares(ticket.verification_id, ticket.amount, it.bond));
        for (recipient, amount) in shares.into_iter().flatten().filter(|share| share.1 > 0) {
            let ticket_id = Id::of_label(&format!("share:{}:{recipient}", ticket.ticket_id));
            self.tickets.insert(ticket_id, Payout { ticket_id, recipient, amount, ..ticket });
            take(&mut ticket.amount, amount);
        }
        self.tickets.extend((ticket.amount > 0).then_some((ticket.ticket_id, ticket)));
    }

    fn record_coins(&mut self, event: &Event) {
        let (owner, amount) = match *event {
            Event::CoinsMinted { recipient, amount } => {
                add(&mut self.minted, amount);
                (recipient, amount)
            }
            Event::PayoutWithdrawn { ticket_id, recipient, amount, .. } => {
                self.tickets.remove(&ticket_id);
                (recipient, amount)
            }
            Event::Unstaked { staker, amount, .. } => (staker, amount),
            Event::PayoutTicketCreated(ticket) => {
                let left = self
                    .vaults
                    .remove(&ticket.verification_id)
                    .unwrap_or(0)
                    .saturating_sub(ticket.amount);
                self.vaults.extend((left > 0).then_some((ticket.verification_id, left)));
                return self.issue(ticket);
            }
            _ => return,
        };
        add(&mut self.accounts.entry(owner).or_default().balance, amount);
    }

    fn record_seats(&mut self, event: &Event, verification_id: Option<Id>) {
        match event {
            Event::AgentRegistered(agent) => {
                let seat = SeatBook::new(agent.profile.clone(), agent.stake);
                self.seats.insert(agent.agent_profile_id, seat);
            }
            Event::AgentManifestUpdated { agent_profile_id, manifest_hash } => {
                self.change(agent_profile_id, |seat| seat.profile.manifest_hash = *manifest_hash);
            }
            Event::AgentRetired { agent_profile_id } => {
                self.change(agent_profile_id, |seat| seat.active = false)
            }
            Event::UnstakeRequested { agent_profile_id, available_at_ms, .. } => {
                self.change(agent_profile_id, |seat| {
                    seat.available_at_ms = Some(*available_at_ms);
                    seat.pool.leave(None, *available_at_ms);
                });
            }
            Event::Unstaked { agent_profile_id, staker, .. } => {
                self.change(agent_profile_id, |seat| match seat.is_staked_by(*staker) {
                    true => (seat.bond, seat.available_at_ms) = (0, None),
                    false => seat.pool.backers.retain(|backer| backer.staker != *staker),
                });
            }
            Event::PoolLimitSet { agent_profile_id, limit } => {
                self.change(agent_profile_id, |seat| seat.pool.limit = *limit);
            }
            Event::PoolJoined { agent_profile_id, staker, amount } => {
                self.change(agent_profile_id, |seat| seat.pool.join(*staker, *amount));
            }
            Event::PoolLeft { agent_profile_id, staker, available_at_ms } => {
                self.change(agent_profile_id, |seat| {
                    seat.pool.leave(Some(*staker), *available_at_ms)
                });
            }
            Event::CommitteeSelected {
                phase: Phase::One,
                agent_profile_ids,
                reserve_profile_ids,
                ..
            } => {
                let Some(duty) = verification_id else { return };
                for id in agent_profile_ids.iter().chain(reserve_profile_ids) {
                    self.change(id, |seat| {
                        seat.duties.insert(duty);
                        seat.pool.bind(duty);
                    });
                }
            }
            Event::JuryDischarged { seats, .. } => {
                seats.iter().for_each(|served| self.record_conduct(served, verification_id));
            }
            Event::PayoutTicketCreated(Payout { agent_profile_id: Some(id), amount, .. }) => {
                self.change(id, |seat| {
                    seat.earned = seat.earned.saturating_add(*amount).min(MAX_SUPPLY)
                });
            }
            _ => {}
        }
    }

    fn record_conduct(&mut self, served: &SeatConduct, verification_id: Option<Id>) {
        let Some(seat) = self.seats.get_mut(&served.agent_profile_id) else { return };
        seat.duties.retain(|duty| Some(*duty) != verification_id);
        *seat.record.entry(served.conduct).or_default() += 1;
        let mut slashed = served.slashed.min(seat.bond);
        take(&mut seat.bond, slashed);
        add(
            &mut slashed,
            verification_id.map_or(0, |id| seat.pool.release(id, served.slashed > 0)),
        );
        add(&mut seat.slashed, slashed);
        add(&mut self.burned, slashed);
    }

    fn change(&mut self, id: &Id, change: impl FnOnce(&mut SeatBook)) {
        if let Some(seat) = self.seats.get_mut(id) {
            change(seat);
        }
    }
}

/// The rules bound the supply, so an overflow here is a fault, and stops rather than mints.
fn add(total: &mut u64, amount: u64) {
    *total = total.strict_add(amount);
}

fn take(total: &mut u64, amount: u64) {
    *total = total.strict_sub(amount);
}
