//! The three state machines, composed as the embedded ledger composes them, but in memory.

use std::{collections::BTreeMap, rc::Rc};

use openverdict_protocol::{Hash, Id, log::Needs, rules::*};

use crate::cast::*;

pub(crate) const LEDGER: Id = Id([1; 32]);
/// Six seconds before quicknet's round 1000.
pub(crate) const START_MS: u64 = 1_692_803_367_000 + 997 * 3_000;

pub(crate) type Answer = Result<Vec<Event>, Refusal>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ledger {
    pub(crate) now_ms: u64,
    pub(crate) registry: Rc<Registry>,
    pub(crate) claims: BTreeMap<Id, Rc<Verification>>,
    pub(crate) bank: Bank,
}

impl Ledger {
    /// With the enrolled seats, and no coins.
    pub(crate) fn founded() -> Self {
        let change = RegistryChange::Found { operator: address(OPERATOR) };
        let found =
            Signed::new(key(ADMIN), LEDGER, START_MS, Command::Registry { sequence: 0, change });
        let registry = Rc::new(Registry::apply(None, &found, LEDGER, START_MS).unwrap().0);
        let mut ledger =
            Self { now_ms: START_MS, registry, claims: BTreeMap::new(), bank: Bank::default() };
        let add = (0..ENROLLED).map(|n| profile(n, false)).collect();
        ledger.change(ADMIN, RegistryChange::Enroll { add, retire: Vec::new() }).unwrap();
        ledger
    }

    /// With 10 SUI for each of the creator, the proposer, the challenger and the staker.
    pub(crate) fn funded() -> Self {
        let mut ledger = Self::founded();
        for party in CREATOR..=STAKER {
            ledger.ask_bank(party, BankAction::Faucet { amount: 10 * SUI }).unwrap();
        }
        ledger
    }

    pub(crate) fn submit(&mut self, signed: &Signed) -> Answer {
        let events = if matches!(signed.message.command, Command::Bank { .. }) {
            let events = self.bank.decide(signed, LEDGER, self.now_ms)?;
            self.bank.afford(signed.signer, &events)?;
            events
        } else if let Some(id) = signed.verification_id() {
            let current = self.claims.get(&id).map(Rc::as_ref);
            let needs = Needs::of(&signed.message.command);
            let context = Context {
                ledger: LEDGER.into(),
                now_ms: self.now_ms,
                chain_head: Hash::ZERO,
                registry: needs.registry.then_some((&self.registry, Hash::ZERO)),
                seed: current.filter(|_| needs.seed).map(|it| Hash::of(it.attempt().attempt_id.0)),
                same_content_claims: needs.count.then_some(1),
            };
            let (next, events) = Verification::apply(current, signed, &context)?;
            self.bank.afford(signed.signer, &events)?;
            self.claims.insert(id, Rc::new(next));
            events
        } else {
            let (next, events) =
                Registry::apply(Some(&self.registry), signed, LEDGER, self.now_ms)?;
            self.bank.afford(signed.signer, &events)?;
            self.registry = Rc::new(next);
            events
        };
        self.bank.record(signed, &events);
        Ok(events)
    }

    /// It is good for a year, so that a replay meets the rules and not only the expiry.
    pub(crate) fn sign(&self, signer: u8, command: Command) -> Signed {
        Signed::new(key(signer), LEDGER, self.now_ms + 365 * DAY_MS, command)
    }

    pub(crate) fn send(&mut self, signer: u8, command: Command) -> Answer {
        self.submit(&self.sign(signer, command))
    }

    pub(crate) fn to_registry(&self, change: RegistryChange) -> Command {
        Command::Registry { sequence: self.registry.sequence, change }
    }

    pub(crate) fn to_bank(&self, signer: u8, action: BankAction) -> Command {
        Command::Bank { nonce: self.bank.account(address(signer)).nonce, action }
    }

    pub(crate) fn to_claim(&self, verification_id: Id, action: ClaimAction) -> Command {
        let attempt_id = self.claims[&verification_id].attempt().attempt_id;
        Command::Claim { verification_id, attempt_id, action }
    }

    pub(crate) fn change(&mut self, signer: u8, change: RegistryChange) -> Result<(), Refusal> {
        self.send(signer, self.to_registry(change)).map(drop)
    }

    pub(crate) fn ask_bank(&mut self, signer: u8, action: BankAction) -> Result<(), Refusal> {
        self.send(signer, self.to_bank(signer, action)).map(drop)
    }

    /// Admits the seat, and opens it with the least stake.
    pub(crate) fn stake(&mut self, profile: NewAgent, staker: u8) -> Id {
        let manifest_hash = profile.manifest_hash;
        self.change(ADMIN, admit(profile, staker)).unwrap();
        self.change(staker, RegistryChange::Stake { manifest_hash, amount: SUI / 10 }).unwrap();
        self.registry.roster.last().unwrap().agent_profile_id
    }

    pub(crate) fn balance(&self, owner: u8) -> u64 {
        self.bank.account(address(owner)).balance
    }

    pub(crate) fn open_claims(&self) -> impl Iterator<Item = &Verification> {
        self.claims.values().map(Rc::as_ref).filter(|claim| claim.conclusion.is_none())
    }
}
