//! Commands sent to the simulator's court, and all that it did with them.

use std::{collections::BTreeMap, rc::Rc};

use openverdict_protocol::{
    Hash, Id,
    rules::{Stage, Verification},
};
use openverdict_sui_simulator::package::{Abort, Call, Court, Packages, Receipt};
use sui_sdk_types::{Address, StructTag, TypeTag};

use crate::{
    ledger::{LEDGER, Ledger, START_MS},
    relay::Relay,
};

pub(crate) const PACKAGES: Packages = Packages {
    registry: Address::new([0xe1; 32]),
    verification: Address::new([0xe2; 32]),
    court: Address::ZERO,
};

#[derive(Clone)]
pub(crate) struct Trace {
    pub(crate) name: String,
    pub(crate) court: Court,
    pub(crate) now_ms: u64,
    pub(crate) latest_claim: Option<Id>,
    pub(crate) steps: Vec<Step>,
    pub(crate) refused: Vec<Refused>,
    /// The contents of each object after the last step.
    pub(crate) stored: BTreeMap<Address, (StructTag, Vec<u8>)>,
}

/// An accepted command.
#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) relay: Relay,
    pub(crate) receipt: Receipt,
    /// The objects and table items that it made or changed.
    pub(crate) written: Vec<(StructTag, Vec<u8>)>,
    pub(crate) vaults: BTreeMap<Id, u64>,
    pub(crate) burned: u64,
}

/// A branch off a trace: an abort ends a Move test.
#[derive(Clone)]
pub(crate) struct Refused {
    /// How many steps come before it.
    pub(crate) after: usize,
    pub(crate) relay: Relay,
    pub(crate) code: u64,
    /// That of the claim which was passed.
    pub(crate) stage: Option<Stage>,
}

impl Trace {
    pub(crate) fn new(name: &str) -> Self {
        let tables = (0..).map(|n: u8| Hash::of([n]).0);
        let mut ids = [LEDGER.0].into_iter().chain(tables).map(Address::new);
        Self {
            name: name.into(),
            court: Court::new(PACKAGES, 1, || ids.next().unwrap()),
            now_ms: START_MS,
            latest_claim: None,
            steps: Vec::new(),
            refused: Vec::new(),
            stored: BTreeMap::new(),
        }
    }

    /// Records the call as a step, or as refused with the abort code that it returns.
    pub(crate) fn send(&mut self, relay: Relay) -> Result<(), u64> {
        let mut court = self.court.clone();
        let call = self.call(&relay);
        let opened = relay.opened(call.transaction);
        // A claim's object has its verification's id here, and the harness allows for that.
        match court.relay(&call, || opened.map_or(Address::ZERO, |id| Address::new(id.0))) {
            Ok(receipt) => {
                let stored = court.stored();
                let written = stored.iter().filter(|(id, now)| self.stored.get(id) != Some(now));
                self.steps.push(Step {
                    relay,
                    receipt,
                    written: written.map(|(_, object)| object.clone()).collect(),
                    vaults: court.bank().vaults.clone(),
                    burned: court.bank().burned,
                });
                (self.court, self.stored) = (court, stored);
                self.latest_claim = opened.or(self.latest_claim);
                Ok(())
            }
            Err(Abort(code)) => {
                let claim = relay.claim.and_then(|id| self.verification(id));
                let stage = claim.filter(|_| relay.passes_claim()).map(|it| it.attempt().stage);
                self.refused.push(Refused { after: self.steps.len(), relay, code, stage });
                Err(code)
            }
        }
    }

    /// What the call would abort with. Nothing is recorded.
    pub(crate) fn abort_code(&self, relay: &Relay) -> Option<u64> {
        let answer = self.court.clone().relay(&self.call(relay), || Address::ZERO);
        answer.err().map(|Abort(code)| code)
    }

    pub(crate) fn verification(&self, id: Id) -> Option<&Verification> {
        self.court.verifications().find(|claim| claim.id == id)
    }

    /// The state as the economy's generators read it.
    pub(crate) fn ledger(&self) -> Ledger {
        Ledger {
            now_ms: self.now_ms,
            registry: Rc::new(self.court.registry().unwrap().clone()),
            claims: self.court.verifications().map(|it| (it.id, Rc::new(it.clone()))).collect(),
            bank: self.court.bank().clone(),
        }
    }

    fn call(&self, relay: &Relay) -> Call {
        Call {
            function: relay.function,
            coin: if relay.in_other_coin { TypeTag::U8 } else { StructTag::sui().into() },
            claim: relay.claim.map(|id| Address::new(id.0)),
            payment: relay.coins.iter().sum(),
            command: relay.command.clone(),
            question: relay.question.clone(),
            seed: relay.seed,
            sender: Address::new(relay.sender.0),
            // The harness gives each transaction the same digest as this.
            transaction: Hash::of((self.steps.len() as u64).to_le_bytes()),
            version: 1,
            now_ms: relay.now_ms,
        }
    }
}
