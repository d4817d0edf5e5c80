//! Running a checked transaction. Nothing here changes the world: the node commits the outcome.

mod commands;
mod effects;
mod gas;
mod relay;
mod values;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use openverdict_protocol::Hash;
use sui_sdk_types::{
    Address, Event, ExecutionError, ExecutionStatus, MovePackage, Object, Transaction,
    TransactionEffects, TransactionEvents,
};

use crate::{
    Fault,
    checks::{self, Inputs},
    objects::{Draft, mist_in},
    package::Court,
    world::World,
};
use commands::Run;
pub(crate) use gas::{BASE_GAS_UNITS, REFERENCE_GAS_PRICE};

pub(crate) struct Outcome {
    pub(crate) effects: TransactionEffects,
    pub(crate) events: TransactionEvents,
    pub(crate) changes: BTreeMap<Address, Change>,
    pub(crate) read_only: BTreeMap<Address, Arc<Object>>,
    /// The new state of those that it touched, by package.
    pub(crate) courts: BTreeMap<Address, Court>,
    /// By how much each changes.
    pub(crate) address_balances: BTreeMap<Address, i128>,
}

pub(crate) struct Change {
    pub(crate) before: Option<Arc<Object>>,
    pub(crate) after: Option<Arc<Object>>,
}

/// What a transaction is run with.
#[derive(Clone, Copy)]
struct Setting<'a> {
    world: &'a World,
    transaction: &'a Transaction,
    inputs: &'a Inputs,
}

/// What the commands leave, before gas is charged.
#[derive(Default)]
struct Writes {
    objects: BTreeMap<Address, Draft>,
    deleted: BTreeSet<Address>,
    packages: Vec<MovePackage>,
    events: Vec<Event>,
    /// From the sender's address balance.
    withdrawn: u64,
    courts: BTreeMap<Address, Court>,
}

/// `seed` is what `Random` gives.
pub(crate) fn execute(
    world: &World,
    transaction: &Transaction,
    inputs: &Inputs,
    seed: Hash,
    fault: Option<Fault>,
) -> Outcome {
    let setting = Setting { world, transaction, inputs };
    let program = checks::program(transaction).expect("the checks take no other kind");
    let computation = gas::computation(program, transaction.gas_payment.price);
    let budget = transaction.gas_payment.budget;
    let run =
        Run::new(setting, program, seed).all(&program.commands).and_then(|mut writes| match fault
            .map_or(Ok(()), |fault| fault.disturb(&mut writes.events))
        {
            Ok(()) => Ok(writes),
            Err(error) => Err(Box::new(ExecutionStatus::Failure { error, command: None })),
        });
    let status = match run {
        Ok(writes) => {
            let cost = gas::cost(setting, &writes, computation);
            if gas::fits(&cost, budget) {
                return effects::outcome(setting, writes, cost, ExecutionStatus::Success);
            }
            ExecutionStatus::Failure { error: ExecutionError::InsufficientGas, command: None }
        }
        Err(failure) => *failure,
    };
    let writes = setting.untouched();
    let cost = gas::capped(gas::cost(setting, &writes, computation), budget);
    effects::outcome(setting, writes, cost, status)
}

impl Setting<'_> {
    /// All the gas coins as one, without the budget, which no command may spend.
    fn gas_coin(&self) -> Draft {
        let coins = self.inputs.gas.iter().filter_map(|id| mist_in(&self.inputs.mutable[id]));
        let payment = &self.transaction.gas_payment;
        let spendable = coins.fold(0, u64::saturating_add) - payment.budget;
        Draft::coin(self.inputs.gas[0], payment.owner, spendable)
    }

    /// A failure still merges the gas coins and rewrites every mutable input.
    fn untouched(&self) -> Writes {
        let drafts = self.inputs.mutable.values().filter_map(|object| Draft::of(object));
        let kept = drafts.filter(|it| !self.inputs.gas.contains(&it.id())).chain([self.gas_coin()]);
        Writes {
            objects: kept.map(|draft| (draft.id(), draft)).collect(),
            deleted: self.inputs.gas[1..].iter().copied().collect(),
            ..Writes::default()
        }
    }

    fn before(&self, id: &Address) -> Option<&Arc<Object>> {
        self.inputs.mutable.get(id).or_else(|| self.world.live.get(id))
    }
}
