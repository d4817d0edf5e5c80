//! Random commands, hostile ones among them, checked against a second set of books.
//!
//! `MODEL_COMMANDS` and `MODEL_SEED` change the run, and `--nocapture` shows its counts.

mod backers;
mod coverage;
mod dice;
mod hostile;
mod oracle;
mod owed;
mod plausible;

use openverdict_protocol::rules::*;

use self::{coverage::Coverage, dice::Dice, oracle::Oracle};
use crate::{
    cast::*,
    ledger::{Answer, Ledger},
};

const EPISODE_COMMANDS: u64 = 500;

#[derive(Clone)]
struct World {
    ledger: Ledger,
    oracle: Oracle,
}

impl World {
    /// Six staked seats sit beside the enrolled ones, and those who staked them also make claims.
    fn new() -> Self {
        let mut world = Self { ledger: Ledger::founded(), oracle: Oracle::default() };
        for party in plausible::PARTIES {
            let faucet = BankAction::Faucet { amount: 5 * SUI };
            world.must(party, world.ledger.to_bank(party, faucet));
        }
        for n in ENROLLED..ENROLLED + 6 {
            let (profile, staker) = (profile(n, n % 2 == 1), PROPOSER + n % 4);
            let stake = RegistryChange::Stake {
                manifest_hash: profile.manifest_hash,
                amount: SUI / 10 + u64::from(n),
            };
            world.must(ADMIN, world.ledger.to_registry(admit(profile, staker)));
            world.must(staker, world.ledger.to_registry(stake));
            let agent_profile_id = world.ledger.registry.roster.last().unwrap().agent_profile_id;
            let limit = BankAction::SetPoolLimit { agent_profile_id, limit: 2 * SUI };
            world.must(staker, world.ledger.to_bank(staker, limit));
        }
        world
    }

    fn submit(&mut self, signed: &Signed) -> Answer {
        let before = self.ledger.clone();
        let answer = self.ledger.submit(signed);
        match &answer {
            Ok(events) => self.oracle.follow(signed, events, &self.ledger),
            Err(refusal) => assert!(self.ledger == before, "{refusal:?} changed the state"),
        }
        self.oracle.reconcile(&self.ledger);
        answer
    }

    #[track_caller]
    fn must(&mut self, signer: u8, command: Command) {
        self.submit(&self.ledger.sign(signer, command)).unwrap();
    }

    /// A stranger ends every claim, and each party takes what is its own. Returns how many
    /// commands that took.
    fn drain(mut self) -> usize {
        let accepted = self.oracle.accepted();
        for _ in 0..5 {
            self.ledger.now_ms += 61 * DAY_MS;
            for id in self.ledger.open_claims().map(|claim| claim.id).collect::<Vec<_>>() {
                for action in [
                    ClaimAction::Finalize,
                    ClaimAction::Rehear { fee: 0 },
                    ClaimAction::Lapse,
                    ClaimAction::GiveUp,
                ] {
                    let signed = self.ledger.sign(STRANGER, self.ledger.to_claim(id, action));
                    self.submit(&signed).ok();
                }
            }
        }
        assert_eq!(self.ledger.open_claims().count(), 0, "a stranger could not end a claim");

        let seats = self.ledger.bank.seats.iter();
        let staked = seats.filter_map(|(id, seat)| Some((*id, holder(seat.stake?.staker))));
        let staked: Vec<_> = staked.collect();
        for &(agent_profile_id, staker) in &staked {
            if self.ledger.bank.seats[&agent_profile_id].active {
                let unstake = RegistryChange::Unstake { agent_profile_id };
                self.must(staker, self.ledger.to_registry(unstake));
            }
        }
        self.ledger.now_ms += DAY_MS;
        for (agent_profile_id, staker) in staked {
            for backer in self.ledger.bank.seats[&agent_profile_id].pool.backers.clone() {
                let (backer, reclaim) =
                    (holder(backer.staker), BankAction::Reclaim { agent_profile_id });
                self.must(backer, self.ledger.to_bank(backer, reclaim));
            }
            if self.ledger.bank.seats[&agent_profile_id].bond > 0 {
                let reclaim = BankAction::Reclaim { agent_profile_id };
                self.must(staker, self.ledger.to_bank(staker, reclaim));
            }
        }
        for (ticket_id, ticket) in self.ledger.bank.tickets.clone() {
            let recipient = holder(ticket.recipient);
            self.must(
                recipient,
                self.ledger.to_bank(recipient, BankAction::Withdraw { ticket_id }),
            );
        }

        let bank = &self.ledger.bank;
        assert!(bank.vaults.is_empty() && bank.tickets.is_empty());
        assert!(bank.seats.values().all(|seat| seat.pool.backers.is_empty()));
        assert!(bank.seats.values().all(|seat| seat.bond == 0 && seat.duties.is_empty()));
        let balances: u64 = bank.accounts.values().map(|account| account.balance).sum();
        assert_eq!(balances + bank.burned, bank.minted);
        self.oracle.accepted() - accepted
    }
}

fn episode(mut world: World, dice: &mut Dice, coverage: &mut Coverage) {
    let mut history = Vec::new();
    // Calm episodes reach second rounds, and restless ones miss their deadlines.
    let jump_odds = dice.pick([15, 60, 300]);
    for _ in 0..EPISODE_COMMANDS {
        world.ledger.now_ms += dice.below(200);
        if dice.one_in(jump_odds) {
            world.ledger.now_ms = hostile::jump(&world.ledger, dice);
        }
        let signed = if dice.one_in(4) {
            hostile::command(&world.ledger, &history, dice)
        } else {
            let (signer, command) = plausible::step(&world.ledger, dice);
            world.ledger.sign(signer, command)
        };
        let answer = world.submit(&signed);
        coverage.command(&answer);
        history.extend(answer.is_ok().then_some(signed));
        if dice.one_in(200) {
            coverage.drain(world.clone().drain());
        }
    }
    world.ledger.claims.values().for_each(|claim| coverage.claim(claim));
    coverage.pools(&world.ledger.bank);
    coverage.drain(world.drain());
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

#[test]
fn coins_are_conserved_paid_once_and_never_stranded() {
    let mut dice = Dice::new(setting("MODEL_SEED", 1));
    let (world, mut coverage) = (World::new(), Coverage::default());
    for _ in 0..setting("MODEL_COMMANDS", 100_000).div_ceil(EPISODE_COMMANDS) {
        episode(world.clone(), &mut dice, &mut coverage);
    }
    println!("{coverage}");
    assert_eq!(coverage.missing(), Vec::<String>::new(), "the run never reached these");
}
