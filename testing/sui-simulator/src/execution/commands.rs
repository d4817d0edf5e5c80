//! The commands of a programmable transaction, in order.

use openverdict_protocol::Hash;
use openverdict_sui::layout::{ADMIN_CAP, COURT, FOUNDING_CAP, UPGRADE_CAP};
use sui_sdk_types::{
    Address, Command, CommandArgumentError as Misuse, Digest, ExecutionError, ExecutionStatus,
    Input, MakeMoveVector, MergeCoins, MoveCall, Owner, ProgrammableTransaction, Publish,
    SplitCoins, StructTag, TransferObjects, TypeTag,
};

use super::{
    Setting, Writes,
    values::{Value, Values, at},
};
use crate::{
    objects::{Draft, identifier, plain},
    package::{Court, Packages},
    world,
};

const MAX_PACKAGE_BYTES: u64 = 100 * 1024;

pub(super) struct Run<'a> {
    pub(super) setting: Setting<'a>,
    pub(super) digest: Digest,
    pub(super) seed: Hash,
    pub(super) values: Values,
    pub(super) writes: Writes,
    ids_created: u64,
}

type Returned = Result<Vec<Value>, ExecutionError>;

impl<'a> Run<'a> {
    pub(super) fn new(setting: Setting<'a>, program: &ProgrammableTransaction, seed: Hash) -> Self {
        let object = |id: &Address| match setting.inputs.mutable.get(id) {
            Some(object) => Draft::of(object).map(Value::Object),
            None => Draft::of(setting.inputs.read_only.get(id)?).map(Value::ReadOnly),
        };
        let inputs = program.inputs.iter().map(|input| match input {
            Input::Pure(bytes) => Some(Value::Pure(bytes.clone())),
            Input::ImmutableOrOwned(reference) => object(reference.object_id()),
            Input::Shared(shared) => object(&shared.object_id()),
            Input::FundsWithdrawal(withdrawal) => withdrawal.amount().map(Value::Withdrawal),
            _ => None,
        });
        let gas = Some(Value::Object(setting.gas_coin()));
        let values = Values { gas, inputs: inputs.collect(), results: Vec::new() };
        let digest = setting.transaction.digest();
        Self { setting, digest, seed, values, writes: Writes::default(), ids_created: 0 }
    }

    pub(super) fn all(mut self, commands: &[Command]) -> Result<Writes, Box<ExecutionStatus>> {
        let failure = |command| move |error| Box::new(ExecutionStatus::Failure { error, command });
        for (index, command) in (0..).zip(commands) {
            let returned = self.one(command).map_err(failure(Some(index)))?;
            self.values.results.push(returned.into_iter().map(Some).collect());
        }
        let Self { setting, values, mut writes, .. } = self;
        let left = values.finish().map_err(failure(None))?;
        writes.objects.extend(left.into_iter().map(|object| (object.id(), object)));
        for (package, court) in &writes.courts {
            let mut old = setting.world.courts.get(package).map(Court::objects).unwrap_or_default();
            let mut new = court.objects();
            new.retain(|id, object| old.remove(id).as_ref() != Some(object));
            writes.objects.append(&mut new);
            writes.deleted.extend(old.into_keys());
        }
        let consumed = setting.inputs.mutable.keys().filter(|id| !writes.objects.contains_key(id));
        writes.deleted.extend(consumed);
        Ok(writes)
    }

    pub(super) fn fresh_id(&mut self) -> Address {
        self.ids_created += 1;
        Address::derive_id(self.digest, self.ids_created - 1)
    }

    /// Makes no coin of nothing.
    pub(super) fn pay(&mut self, recipient: Address, mist: u64) {
        if mist > 0 {
            let id = self.fresh_id();
            self.writes.objects.insert(id, Draft::coin(id, recipient, mist));
        }
    }

    fn one(&mut self, command: &Command) -> Returned {
        match command {
            Command::MoveCall(call) => match (call.module.as_str(), call.function.as_str()) {
                ("coin", "redeem_funds") if call.package == Address::TWO => self.redeem(call),
                (module, "create") if module == COURT.0 => self.create_court(call),
                _ => self.call(call).map(|()| Vec::new()),
            },
            Command::TransferObjects(transfer) => self.transfer(transfer),
            Command::SplitCoins(split) => self.split(split),
            Command::MergeCoins(merge) => self.merge(merge),
            Command::MakeMoveVector(vector) => self.make_vector(vector),
            Command::Publish(publish) => self.publish(publish),
            _ => Err(ExecutionError::FeatureNotYetSupported),
        }
    }

    fn transfer(&mut self, TransferObjects { objects, address }: &TransferObjects) -> Returned {
        let owner = Owner::Address(self.values.pure(*address).map_err(at(objects.len()))?);
        for (place, argument) in objects.iter().enumerate() {
            let object = self.values.take_even_gas(*argument).map_err(at(place))?;
            if !object.is_transferable {
                return Err(at(place)(Misuse::InvalidTransferObject));
            }
            self.writes.objects.insert(object.id(), Draft { owner, ..object });
        }
        Ok(Vec::new())
    }

    fn split(&mut self, SplitCoins { coin, amounts }: &SplitCoins) -> Returned {
        let mut parts = Vec::new();
        for (place, amount) in (1..).zip(amounts) {
            let mist: u64 = self.values.pure(*amount).map_err(at(place))?;
            let coin = self.values.borrow_mut(*coin, &StructTag::gas_coin()).map_err(at(0))?;
            let left = coin.mist().checked_sub(mist);
            coin.set_mist(left.ok_or(ExecutionError::InsufficientCoinBalance)?);
            let sender = self.setting.transaction.sender;
            parts.push(Value::Object(Draft::coin(self.fresh_id(), sender, mist)));
        }
        Ok(parts)
    }

    fn merge(&mut self, MergeCoins { coin, coins_to_merge }: &MergeCoins) -> Returned {
        for (place, argument) in (1..).zip(coins_to_merge) {
            let part = self.values.take(*argument).map_err(at(place))?;
            let coin = self.values.borrow_mut(*coin, &StructTag::gas_coin()).map_err(at(0))?;
            if part.type_ != coin.type_ {
                return Err(at(place)(Misuse::TypeMismatch));
            }
            let sum = coin.mist().checked_add(part.mist());
            coin.set_mist(sum.ok_or(ExecutionError::CoinBalanceOverflow)?);
        }
        Ok(Vec::new())
    }

    /// Only of objects.
    fn make_vector(&mut self, MakeMoveVector { type_, elements }: &MakeMoveVector) -> Returned {
        let mut of = match type_ {
            Some(TypeTag::Struct(tag)) => Some(StructTag::clone(tag)),
            Some(_) => return Err(ExecutionError::FeatureNotYetSupported),
            None => None,
        };
        let mut objects = Vec::new();
        for (place, argument) in elements.iter().enumerate() {
            let object = self.values.take(*argument).map_err(at(place))?;
            if *of.get_or_insert_with(|| object.type_.clone()) != object.type_ {
                return Err(at(place)(Misuse::TypeMismatch));
            }
            objects.push(object);
        }
        Ok(vec![Value::Vector(of.expect("the checks want a type or an element"), objects)])
    }

    fn redeem(&mut self, MoveCall { arguments, .. }: &MoveCall) -> Returned {
        let &[withdrawal] = &arguments[..] else { return Err(ExecutionError::ArityMismatch) };
        let mist = self.values.take_withdrawal(withdrawal).map_err(at(0))?;
        self.writes.withdrawn += mist;
        Ok(vec![Value::Object(Draft::coin(self.fresh_id(), self.setting.transaction.sender, mist))])
    }

    /// The court's package is the one that depends on three, each of which depends on the one before.
    fn create_court(&mut self, MoveCall { package, arguments, .. }: &MoveCall) -> Returned {
        let world = self.setting.world;
        let mut below = world.dependencies(*package).unwrap_or_default();
        below.sort_by_key(|id| world.dependencies(*id).map(|it| it.len()));
        let &[rulings, registry, verification] = &below[..] else {
            return Err(ExecutionError::FunctionNotFound);
        };
        let &[cap] = &arguments[..] else { return Err(ExecutionError::ArityMismatch) };
        self.values.take_of(cap, &plain(rulings, FOUNDING_CAP)).map_err(at(0))?;
        let (packages, shared_at) = (
            Packages { registry, verification, court: *package },
            self.setting.inputs.lamport_version(),
        );
        let court = Court::new(packages, shared_at, || self.fresh_id());
        self.writes.courts.insert(*package, court);
        self.give_capability(plain(*package, ADMIN_CAP));
        Ok(Vec::new())
    }

    fn give_capability(&mut self, of: StructTag) {
        let cap = Draft::new(of, Owner::Address(self.setting.transaction.sender), &self.fresh_id());
        self.writes.objects.insert(cap.id(), cap);
    }

    /// The bytes are not run, so the modules are named by their places. They must name each dependency.
    fn publish(&mut self, Publish { modules, dependencies }: &Publish) -> Returned {
        let is_named = |id: &Address| {
            modules.iter().any(|module| module.windows(Address::LENGTH).any(|it| it == id.inner()))
        };
        if !dependencies.iter().all(is_named) {
            return Err(ExecutionError::PublishUpgradeMissingDependency);
        }
        let object_size = modules.iter().map(|module| module.len() as u64).sum();
        if object_size > MAX_PACKAGE_BYTES {
            let max_object_size = MAX_PACKAGE_BYTES;
            return Err(ExecutionError::PackageTooBig { object_size, max_object_size });
        }
        let package = self.fresh_id();
        let names = (0..).map(|place| identifier(&format!("module_{place}")));
        self.writes.packages.push(world::package(
            package,
            names.zip(modules.clone()).collect(),
            dependencies,
        ));
        // One that depends only on the system's is the package of rulings.
        if dependencies
            .iter()
            .all(|id| id.inner()[..Address::LENGTH - 1].iter().all(|byte| *byte == 0))
        {
            self.give_capability(plain(package, FOUNDING_CAP));
        }
        let publisher = Owner::Address(self.setting.transaction.sender);
        let (version, policy) = (1u64, 0u8);
        let fields = (self.fresh_id(), package, version, policy);
        Ok(vec![Value::Object(Draft::new(plain(Address::TWO, UPGRADE_CAP), publisher, &fields))])
    }
}
