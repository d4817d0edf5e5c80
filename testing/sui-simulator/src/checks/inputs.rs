//! Loading the objects that a transaction names, and checking that it may use them.

use std::{collections::BTreeMap, sync::Arc};

use sui_sdk_types::{
    Address, Command, Digest, Input, Mutability, Object, ObjectReference, Owner, SharedInput,
    Transaction, TransactionExpiration, TypeTag, WithdrawFrom,
};

use super::{Rejection, program, require, shape::MAX_GAS_BUDGET, unsupported};
use crate::{
    objects::{CLOCK_ID, Draft, RANDOM_ID, mist_in},
    world::World,
};

/// Of the gas coin that is no object: an imaginary one, or a budget from an address balance.
pub(crate) const MOCK_GAS_ID: Address = Address::new([0xff; 32]);
const MOCK_GAS_MIST: u64 = 1_000_000_000_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scrutiny {
    Full,
    /// With no gas coin, an imaginary one pays, unless the address balance can.
    Simulation,
    /// A simulation that does not ask who owns an object.
    Unchecked,
}

#[derive(Default)]
pub(crate) struct Inputs {
    /// Owned objects, gas coins too, and shared ones taken mutably. Each gets a new version.
    pub(crate) mutable: BTreeMap<Address, Arc<Object>>,
    pub(crate) read_only: BTreeMap<Address, Arc<Object>>,
    /// Never empty. The others are merged into the first.
    pub(crate) gas: Vec<Address>,
}

impl Inputs {
    /// Owned objects are loaded at the version named. Only [`super::Locks`] asks for the latest.
    pub(super) fn load(
        world: &World,
        transaction: &Transaction,
        scrutiny: Scrutiny,
    ) -> Result<Self, Rejection> {
        let program = program(transaction).ok_or_else(|| unsupported("system transactions"))?;
        let signer = |address| (scrutiny != Scrutiny::Unchecked).then_some(address);
        let (mut inputs, mut reserved) = (Self::default(), BTreeMap::<_, u64>::new());
        for input in &program.inputs {
            match input {
                Input::Pure(_) => {}
                Input::ImmutableOrOwned(reference) => {
                    inputs.add(owned(world, reference, signer(transaction.sender))?, true)?;
                }
                Input::Shared(input) => {
                    inputs.add(shared(world, input)?, input.mutability().is_mutable())?;
                }
                Input::FundsWithdrawal(it) if it.source() == WithdrawFrom::Sender => {
                    let amount = it.amount().filter(|it| *it > 0).ok_or_else(|| {
                        Rejection::invalid("Balance withdraw reservation amount must be non-zero")
                    })?;
                    *reserved.entry(transaction.sender).or_default() += amount;
                }
                _ => return Err(unsupported("received objects, or withdrawals but the sender's")),
            }
        }
        program.commands.iter().flat_map(packages).try_for_each(|id| package(world, id))?;

        let payment = &transaction.gas_payment;
        let coins = payment.objects.iter().map(|it| owned(world, it, signer(payment.owner)));
        let mut coins = coins.collect::<Result<Vec<_>, _>>()?;
        if coins.is_empty() {
            let is_guarded = matches!(transaction.expiration, TransactionExpiration::ValidDuring { min_epoch: Some(first), max_epoch: Some(last), .. } if (first..=first + 1).contains(&last));
            let is_real = scrutiny == Scrutiny::Full
                || payment.budget <= world.address_balance(payment.owner)
                    && payment.budget < MAX_GAS_BUDGET;
            require(is_guarded || !is_real, || {
                "Transactions with no gas coin must be valid during one or two epochs".into()
            })?;
            *reserved.entry(payment.owner).or_default() += if is_real { payment.budget } else { 0 };
            let mock = Draft::coin(
                MOCK_GAS_ID,
                payment.owner,
                if is_real { payment.budget } else { MOCK_GAS_MIST },
            );
            coins.push(Arc::new(mock.into_object(1, Digest::ZERO, 0)));
        }
        for (owner, amount) in reserved {
            let available = world.address_balance(owner);
            require(amount <= available, || {
                format!(
                    "Invalid withdraw reservation: Available amount in account {owner} is less than requested: {available} < {amount}"
                )
            })?;
        }
        inputs.add_gas(coins, payment.budget)?;
        Ok(inputs)
    }

    /// One more than the highest version among them.
    pub(crate) fn lamport_version(&self) -> u64 {
        1 + self.all().map(|object| object.version()).max().unwrap_or(0)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.mutable.values().chain(self.read_only.values())
    }

    fn add(&mut self, object: Arc<Object>, is_mutable: bool) -> Result<(), Rejection> {
        let id = object.object_id();
        require(!self.mutable.contains_key(&id) && !self.read_only.contains_key(&id), || {
            format!("Mutable object {id} cannot appear more than once in one transaction")
        })?;
        if is_mutable { &mut self.mutable } else { &mut self.read_only }.insert(id, object);
        Ok(())
    }

    fn add_gas(&mut self, coins: Vec<Arc<Object>>, budget: u64) -> Result<(), Rejection> {
        let mut balance = 0u64;
        for coin in coins {
            let id = coin.object_id();
            let not_gas = || Rejection::invalid(format!("Object {id} is not a gas object"));
            balance = balance.saturating_add(mist_in(&coin).ok_or_else(not_gas)?);
            self.gas.push(id);
            self.add(coin, true)?;
        }
        require(balance >= budget, || {
            format!("Balance of gas object {balance} is lower than the needed amount: {budget}")
        })
    }
}

fn owned(
    world: &World,
    reference: &ObjectReference,
    signer: Option<Address>,
) -> Result<Arc<Object>, Rejection> {
    let (id, version, digest) = reference.clone().into_parts();
    let object = world.versions.get(&(id, version)).ok_or_else(|| not_found(id, Some(version)))?;
    require(object.digest() == digest, || {
        format!("Invalid Object digest for object {id}. Expected digest : {}", object.digest())
    })?;
    let reason = match (*object.owner(), signer) {
        (Owner::Address(owner), Some(signer)) if owner != signer => format!(
            "Transaction was not signed by the correct sender: Object {id} is owned by account \
             address {owner}, but given owner/signer address is {signer}"
        ),
        (Owner::Address(_), _) => return Ok(object.clone()),
        (Owner::Object(parent), _) => format!("Object {id} is owned by object {parent}"),
        (Owner::Immutable, _) => {
            format!("A move object is expected, instead a move package is passed: {id}")
        }
        _ => "Object used as owned is not owned".into(),
    };
    Err(Rejection::invalid(reason))
}

fn shared(world: &World, input: &SharedInput) -> Result<Arc<Object>, Rejection> {
    let id = input.object_id();
    let object = world.live.get(&id).ok_or_else(|| not_found(id, None))?;
    let Owner::Shared(initial_version) = *object.owner() else {
        return Err(Rejection::invalid("Object used as shared is not shared"));
    };
    require(input.version() == initial_version, || {
        "Wrong initial version given for shared object".into()
    })?;
    match input.mutability() {
        Mutability::NonExclusiveWrite => Err(unsupported("non-exclusive writes")),
        Mutability::Mutable if [CLOCK_ID, RANDOM_ID].contains(&id) => Err(Rejection::invalid(
            format!("Mutable parameter provided, immutable parameter expected: {id}"),
        )),
        _ => Ok(object.clone()),
    }
}

fn packages(command: &Command) -> Vec<Address> {
    let home = |type_: &TypeTag| match type_ {
        TypeTag::Struct(tag) => Some(*tag.address()),
        _ => None,
    };
    match command {
        Command::MoveCall(call) => {
            call.type_arguments.iter().filter_map(home).chain([call.package]).collect()
        }
        Command::MakeMoveVector(vector) => vector.type_.iter().filter_map(home).collect(),
        Command::Publish(publish) => publish.dependencies.clone(),
        _ => Vec::new(),
    }
}

fn package(world: &World, id: Address) -> Result<(), Rejection> {
    let missing = || Rejection::invalid(format!("Dependent package not found on-chain: {id}"));
    require(world.live.get(&id).ok_or_else(missing)?.as_struct().is_none(), || {
        format!("A move package is expected, instead a move object is passed: {id}")
    })
}

fn not_found(id: Address, version: Option<u64>) -> Rejection {
    Rejection::invalid(format!("Could not find the referenced object {id} at version {version:?}"))
}
