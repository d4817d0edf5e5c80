//! A second set of books. It takes its amounts from the accepted commands, and never from events.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::{Id, PublicKey, Signature, rules::*};

use super::{
    backers::Backers,
    owed::{self, End},
};
use crate::{cast::*, ledger::Ledger};

#[derive(Clone, Default)]
pub(super) struct Oracle {
    accepted: BTreeSet<Signature>,
    minted: u64,
    burned: u64,
    balances: BTreeMap<PublicKey, u64>,
    /// The treasury and its fee, once the admin has set them.
    policy: Option<(PublicKey, u16)>,
    purses: BTreeMap<Id, owed::Purse>,
    /// The attempts whose juries have been paid.
    heard: BTreeSet<Id>,
    issued: BTreeSet<Id>,
    tickets: BTreeMap<Id, (PublicKey, u64)>,
    bonds: BTreeMap<Id, Bond>,
    backers: Backers,
    late_seats: BTreeSet<Id>,
    /// Pairs of a verification and a profile that may not be drawn for it again.
    barred: BTreeSet<(Id, Id)>,
}

#[derive(Clone)]
struct Bond {
    staker: PublicKey,
    staked: u64,
    left: u64,
    retired_at_ms: Option<u64>,
}

impl Oracle {
    pub(super) fn accepted(&self) -> usize {
        self.accepted.len()
    }

    /// `ledger` has just accepted `signed`.
    pub(super) fn follow(&mut self, signed: &Signed, events: &[Event], ledger: &Ledger) {
        assert!(self.accepted.insert(signed.signature), "accepted twice: {signed:?}");
        assert!(ledger.now_ms <= signed.message.expires_at_ms);
        let signer = signed.signer;
        match &signed.message.command {
            Command::Bank { action, .. } => self.follow_bank(signer, *action, ledger),
            Command::Registry { change, .. } => self.follow_registry(signer, change, ledger),
            command => {
                let claim = &ledger.claims[&signed.verification_id().unwrap()];
                if let Some(action) = command.action() {
                    self.follow_claim(signer, action, claim, events, ledger.now_ms);
                } else {
                    self.take(signer, owed::budget(claim));
                    let policy = self.policy.unwrap_or((address(ADMIN), 500));
                    assert!(
                        self.purses.insert(claim.id, owed::Purse::new(claim, policy)).is_none()
                    );
                }
            }
        }
    }

    pub(super) fn reconcile(&self, ledger: &Ledger) {
        let bank = &ledger.bank;
        let balances: u64 = bank.accounts.values().map(|account| account.balance).sum();
        let tickets: u64 = bank.tickets.values().map(|ticket| ticket.amount).sum();
        let bonds =
            bank.seats.values().map(|seat| seat.bond).sum::<u64>() + self.backers.reconcile(bank);
        let vaults: u64 = bank.vaults.values().sum();
        assert_eq!(bank.minted, balances + vaults + tickets + bonds + bank.burned, "not conserved");
        assert_eq!((bank.minted, bank.burned), (self.minted, self.burned), "minted and burned");

        let held = ledger.open_claims().map(|claim| (claim.id, self.purses[&claim.id].held));
        let vaults = bank.vaults.iter().map(|(id, amount)| (*id, *amount));
        assert!(held.filter(|vault| vault.1 > 0).eq(vaults), "a vault differs from its claim");
        let open = bank.tickets.iter().map(|(id, it)| (*id, (it.recipient, it.amount)));
        assert!(open.eq(self.tickets.iter().map(|(id, it)| (*id, *it))), "the tickets differ");
        for (owner, balance) in &self.balances {
            assert_eq!(bank.account(*owner).balance, *balance, "the balance of {owner}");
        }
        for (id, bond) in &self.bonds {
            assert_eq!(bank.seats[id].bond, bond.left, "the bond of {id}");
        }
    }

    fn take(&mut self, owner: PublicKey, amount: u64) {
        let balance = self.balances.entry(owner).or_default();
        *balance = balance.checked_sub(amount).expect("nobody spends what it does not have");
    }

    fn follow_bank(&mut self, signer: PublicKey, action: BankAction, ledger: &Ledger) {
        let (owner, amount) = match action {
            BankAction::Faucet { amount } => {
                self.minted += amount;
                (signer, amount)
            }
            BankAction::Withdraw { ticket_id } => {
                self.tickets.remove(&ticket_id).expect("a ticket is paid once")
            }
            BankAction::SetPoolLimit { agent_profile_id, .. } => {
                (self.bonds[&agent_profile_id].staker, 0)
            }
            BankAction::JoinPool { agent_profile_id, amount } => {
                let pool = &ledger.bank.seats[&agent_profile_id].pool;
                assert!(pool.backers.iter().map(|it| it.amount).sum::<u64>() <= pool.limit);
                self.backers.join(agent_profile_id, signer, amount);
                return self.take(signer, amount);
            }
            BankAction::LeavePool { agent_profile_id } => {
                return self.backers.leave(agent_profile_id, Some(signer), ledger.now_ms);
            }
            BankAction::Reclaim { agent_profile_id }
                if signer != self.bonds[&agent_profile_id].staker =>
            {
                (
                    signer,
                    self.backers
                        .reclaim(agent_profile_id, signer, ledger.now_ms)
                        .expect("it is a backer's"),
                )
            }
            BankAction::Reclaim { agent_profile_id } => {
                let mut sitting = ledger
                    .open_claims()
                    .map(Verification::attempt)
                    .filter(|it| it.void.is_none() && !self.heard.contains(&it.attempt_id))
                    .flat_map(drawn);
                assert!(sitting.all(|it| it.agent_profile_id != agent_profile_id), "still on duty");
                let bond = self.bonds.get_mut(&agent_profile_id).unwrap();
                let retired_at_ms = bond.retired_at_ms.take().expect("a bond is paid once");
                assert!(ledger.now_ms >= retired_at_ms + DAY_MS);
                (bond.staker, std::mem::take(&mut bond.left))
            }
            _ => unreachable!(),
        };
        assert_eq!(signer, owner, "only its owner takes a coin out");
        *self.balances.entry(owner).or_default() += amount;
    }

    fn follow_registry(&mut self, signer: PublicKey, change: &RegistryChange, ledger: &Ledger) {
        match *change {
            RegistryChange::Stake { amount, .. } => {
                assert!(amount >= SUI / 10);
                self.take(signer, amount);
                let id = ledger.registry.roster.last().unwrap().agent_profile_id;
                let bond =
                    Bond { staker: signer, staked: amount, left: amount, retired_at_ms: None };
                assert!(self.bonds.insert(id, bond).is_none());
            }
            RegistryChange::Unstake { agent_profile_id } => {
                let bond = self.bonds.get_mut(&agent_profile_id).unwrap();
                assert_eq!(signer, bond.staker);
                self.backers.leave(agent_profile_id, None, ledger.now_ms);
                bond.retired_at_ms = Some(ledger.now_ms);
            }
            RegistryChange::Enroll { ref retire, .. } => {
                assert_eq!(signer, address(ADMIN));
                retire.iter().for_each(|id| self.backers.leave(*id, None, ledger.now_ms));
                let retired = self.bonds.iter_mut().filter(|(id, _)| retire.contains(id));
                retired.for_each(|(_, bond)| bond.retired_at_ms = Some(ledger.now_ms));
            }
            RegistryChange::SetTreasury { treasury, protocol_fee_bps } => {
                assert!(signer == address(ADMIN) && protocol_fee_bps <= 2_000);
                self.policy = Some((treasury, protocol_fee_bps));
            }
            _ => {}
        }
    }

    fn follow_claim(
        &mut self,
        signer: PublicKey,
        action: &ClaimAction,
        claim: &Verification,
        events: &[Event],
        now_ms: u64,
    ) {
        let attempt = claim.attempt();
        let cost = self.purses.get_mut(&claim.id).unwrap().take(signer, action);
        self.take(signer, cost);
        match *action {
            ClaimAction::Draw | ClaimAction::DrawFromBeacon { .. } => {
                self.check_draw(claim);
                drawn(attempt).for_each(|it| self.backers.drawn(it.agent_profile_id, claim.id));
            }
            ClaimAction::Seat { jury_seat_id, phase, action: SeatAction::Reveal { .. } } => {
                let is_late = now_ms > attempt.deadlines.window(phase).reveal_ms;
                self.late_seats.extend(is_late.then_some(jury_seat_id));
            }
            ClaimAction::Seat {
                jury_seat_id,
                action: SeatAction::Fail { .. } | SeatAction::Reject,
                ..
            } => self
                .slash(claim, |seat, _| seat.id == jury_seat_id && seat.agent.profile.independent),
            ClaimAction::Lapse => {
                self.slash(claim, |seat, round| {
                    let never_committed = round.is_locked() && seat.commitment.is_none();
                    (round.is_committed() && seat.revealed.is_none())
                        || ((never_committed || seat.is_vacant(now_ms))
                            && seat.agent.profile.independent)
                });
            }
            ClaimAction::Finalize
                if attempt.rounds.is_empty() || !self.heard.insert(attempt.attempt_id) =>
            {
                self.pay(claim, End::Closed, events)
            }
            ClaimAction::Finalize => {
                self.pay(claim, End::Heard, events);
                self.slash(claim, |_, _| false);
            }
            ClaimAction::GiveUp => self.pay(claim, End::GaveUp, events),
            ClaimAction::Cancel => {
                assert_eq!(signer, claim.creator);
                self.pay(claim, End::Cancelled, events);
            }
            _ => {}
        }
    }

    fn check_draw(&self, claim: &Verification) {
        let proposer = claim.proposal.map(|it| it.proposer);
        let challenger = claim.challenge.as_ref().map(|it| it.challenger);
        for agent in drawn(claim.attempt()) {
            let staker = self.bonds.get(&agent.agent_profile_id).map(|bond| bond.staker);
            for party in [Some(claim.creator), proposer, challenger]
                .into_iter()
                .flatten()
                .chain(claim.appeals.iter().map(|it| it.appellant))
            {
                assert!(party != agent.profile.owner && Some(party) != staker, "a party's seat");
            }
            assert!(!self.barred.contains(&(claim.id, agent.agent_profile_id)), "a barred seat");
        }
    }

    /// The attempt has ended. A late reveal is an offence, whatever ended it.
    fn slash(&mut self, claim: &Verification, ended_it: impl Fn(&Seat, &Round) -> bool) {
        let rounds = &claim.attempt().rounds;
        let Some(last) = rounds.last() else { return };
        // A seat that a reserve replaced helped to leave the jury short, if it was.
        let replaced = claim.attempt().committee.iter().flat_map(|it| &it.vacated);
        let replaced = replaced.map(|it| (it, it.profile.independent && !last.is_locked()));
        let seated = last.seats.iter().map(|seat| (&seat.agent, ended_it(seat, last)));
        for (agent, ended_it) in seated.chain(replaced) {
            let id = agent.agent_profile_id;
            let mut seats = rounds.iter().flat_map(|round| &round.seats);
            let was_late =
                seats.any(|it| it.agent.agent_profile_id == id && self.late_seats.contains(&it.id));
            let is_offender = was_late || ended_it;
            let Some(bond) = self.bonds.get_mut(&id).filter(|_| is_offender) else { continue };
            let fine = (bond.staked / 5).min(bond.left);
            bond.left -= fine;
            self.burned += fine + self.backers.fine(id, claim.id);
            self.barred.extend(agent.profile.independent.then_some((claim.id, id)));
        }
        self.backers.discharge(claim.id);
    }

    fn pay(&mut self, claim: &Verification, end: End, events: &[Event]) {
        let mut paid = Vec::new();
        for event in events {
            let Event::PayoutTicketCreated(ticket) = event else { continue };
            assert!(self.issued.insert(ticket.ticket_id), "a ticket's id came twice");
            let mut rest = ticket.amount;
            if let Some(seat) = ticket.agent_profile_id
                && let Some(bond) = self.bonds.get(&seat)
            {
                for (backer, share) in self.backers.shares(seat, claim.id, rest, bond.left) {
                    self.tickets.insert(
                        Id::of_label(&format!("share:{}:{backer}", ticket.ticket_id)),
                        (backer, share),
                    );
                    rest -= share;
                }
            }
            self.tickets.extend((rest > 0).then_some((ticket.ticket_id, (ticket.recipient, rest))));
            paid.push((ticket.reason, ticket.recipient, ticket.amount));
        }
        paid.sort();
        assert_eq!(
            paid,
            self.purses.get_mut(&claim.id).unwrap().tickets(claim, end),
            "the payouts"
        );
    }
}

/// Seated or in reserve.
fn drawn(attempt: &Attempt) -> impl Iterator<Item = &Agent> {
    let seated = attempt.rounds.iter().flat_map(|round| &round.seats).map(|seat| &seat.agent);
    seated.chain(attempt.committee.iter().flat_map(|committee| &committee.reserves))
}
