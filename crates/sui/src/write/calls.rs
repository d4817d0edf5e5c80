//! Which function of `relay` takes a command, how many commands go in one transaction, and the
//! programmable transactions that are ever built.

use openverdict_ledger::Error;
use openverdict_protocol::{
    Id,
    rules::{BankAction, ClaimAction, Command, RegistryChange, SeatAction, Signed},
};
use sui_sdk_types::{
    Address, Digest, Identifier, ObjectReference, StructTag, TransactionKind, TypeTag,
};
use sui_transaction_builder as builder;
use sui_transaction_builder::{Argument, ObjectInput, TransactionBuilder};

use super::OfferError;
use crate::{
    bytecode::Linked,
    layout::{COURT, REGISTRY_CHAIN, RELAY},
    read::Shared,
};

/// Sui takes an argument of less than 16 KiB, of which two bytes are its length.
const MAX_COMMAND_BYTES: usize = 16 * 1024 - 3;
/// Of Sui's 128 KiB for a transaction, the rest is kept for references to coins.
const MAX_CALL_BYTES: usize = 100 * 1024;
/// A call's package, names, type and arguments, and the commands that make its payment.
const BYTES_AROUND_COMMAND: usize = 256;
/// Of Sui's 1,024, the rest is kept for the payouts that end a verification.
const MAX_EVENTS: usize = 960;
const EVENTS_PER_COMMAND: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Function {
    Found,
    Change,
    Stake,
    Collect,
    JoinPool,
    Open,
    Bond,
    Step,
    Act,
    Roll,
}

/// The calls of one transaction, and the shared objects that they take.
pub(crate) struct Calls<'a> {
    pub(super) package: Address,
    pub(super) admin_cap: StructTag,
    pub(super) court: Shared,
    pub(super) claim: Option<Shared>,
    pub(super) random: Option<Shared>,
    /// Each with the coin that it deals in.
    pub(super) commands: Vec<(&'a Signed, TypeTag)>,
}

impl Function {
    pub(super) fn of(signed: &Signed) -> Self {
        match &signed.message.command {
            Command::Registry { change: RegistryChange::Found { .. }, .. } => Self::Found,
            Command::Registry { change: RegistryChange::Stake { .. }, .. } => Self::Stake,
            Command::Registry { .. } => Self::Change,
            Command::Bank { action: BankAction::JoinPool { .. }, .. } => Self::JoinPool,
            Command::Bank { .. } => Self::Collect,
            Command::Open { .. } => Self::Open,
            command => match command.action() {
                Some(action) if action.deposit().is_some() => Self::Bond,
                Some(ClaimAction::Roll) => Self::Roll,
                // A failure ends the attempt, and so releases its seats in the court's bank.
                Some(ClaimAction::Seat {
                    action: SeatAction::Fail { .. } | SeatAction::Reject,
                    ..
                }) => Self::Act,
                Some(
                    ClaimAction::FreezeEvidence { .. }
                    | ClaimAction::Cite { .. }
                    | ClaimAction::Seat { .. },
                ) => Self::Step,
                _ => Self::Act,
            },
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Change => "change",
            Self::Stake => "stake",
            Self::Collect => "collect",
            Self::JoinPool => "join_pool",
            Self::Step => "step",
            Self::Open => "open",
            Self::Bond => "bond",
            Self::Act => "act",
            Self::Roll => "roll",
        }
    }

    /// Whether it matters who sends it.
    pub(super) fn needs_payer(self) -> bool {
        self == Self::Found || self.takes_coins()
    }

    fn takes_coins(self) -> bool {
        matches!(self, Self::Stake | Self::JoinPool | Self::Open | Self::Bond)
    }
}

impl Calls<'_> {
    pub(super) fn has(&self, function: Function) -> bool {
        self.commands.iter().any(|(signed, _)| Function::of(signed) == function)
    }

    /// All that they take from the sender. On one chain that is in one coin.
    pub(super) fn due(&self) -> Option<(u64, &TypeTag)> {
        let paying = self.commands.iter().map(|(signed, coin)| (deposit(signed), coin));
        paying.filter(|it| it.0 > 0).reduce(|sum, next| (sum.0.saturating_add(next.0), sum.1))
    }

    /// Whoever opens a claim picks its coin, and every amount is shown to its payer as SUI.
    pub(super) fn require_sui(&self) -> Result<(), OfferError> {
        let is_in_sui = self.due().is_none_or(|(_, coin)| *coin == StructTag::sui().into());
        is_in_sui.then_some(()).ok_or(OfferError::OtherCoin)
    }
}

/// The coins that a command takes if it is accepted.
fn deposit(signed: &Signed) -> u64 {
    match &signed.message.command {
        Command::Registry { change: RegistryChange::Stake { amount, .. }, .. }
        | Command::Bank { action: BankAction::JoinPool { amount, .. }, .. } => *amount,
        Command::Open { terms, .. } => terms.budget.total().unwrap_or(0),
        command => command.action().and_then(ClaimAction::deposit).unwrap_or(0),
    }
}

/// What a command changes: a verification, the registry or its signer's account.
pub(super) fn subject(signed: &Signed) -> Id {
    match signed.message.command {
        Command::Bank { .. } => Id(signed.signer.0),
        _ => signed.verification_id().unwrap_or(REGISTRY_CHAIN),
    }
}

/// The commands of each transaction. One ends at Sui's limits; after a roll, since no call may
/// follow one that takes `Random`; and after an opening, whose claim no call can name before it exists.
pub(super) fn pack(mut commands: &[Signed]) -> Result<Vec<&[Signed]>, Error> {
    let mut packs = Vec::new();
    while let Some(first) = commands.first() {
        let (mut count, mut bytes, mut events) = (0, 0, 0);
        for signed in commands {
            bytes += size(signed)? + BYTES_AROUND_COMMAND;
            events += most_events(signed);
            let fits = bytes <= MAX_CALL_BYTES && events <= MAX_EVENTS;
            if count > 0 && !(fits && are_on_one_chain(first, signed)) {
                break;
            }
            count += 1;
            if matches!(Function::of(signed), Function::Roll | Function::Open) {
                break;
            }
        }
        packs.extend(commands.split_off(..count));
    }
    Ok(packs)
}

fn are_on_one_chain(a: &Signed, b: &Signed) -> bool {
    let collects = |signed: &Signed| matches!(signed.message.command, Command::Bank { .. });
    a.verification_id() == b.verification_id() && collects(a) == collects(b)
}

fn size(signed: &Signed) -> Result<usize, Error> {
    match signed.to_bcs().len() {
        size @ ..=MAX_COMMAND_BYTES => Ok(size),
        size => Err(Error::Unavailable(format!(
            "a command of {size} bytes is too large for Sui, which takes {MAX_COMMAND_BYTES}"
        ))),
    }
}

fn most_events(signed: &Signed) -> usize {
    match &signed.message.command {
        // A new seat may delist a model and list it again.
        Command::Registry { change: RegistryChange::Enroll { add, retire }, .. } => {
            1 + 3 * add.len() + retire.len()
        }
        _ => EVENTS_PER_COMMAND,
    }
}

const CLOCK: Shared = Shared { id: Address::from_static("0x6"), since: 1 };

/// The sender's objects that the calls take.
#[derive(Default)]
pub(super) struct Owned {
    pub(super) admin_cap: Option<ObjectReference>,
    /// Empty if it cannot pay, so that the package says what is wrong first.
    pub(super) coins: Vec<ObjectReference>,
    /// What those lack, which comes from its address balance.
    pub(super) withdrawal: u64,
}

pub(super) fn relay(calls: &Calls, owned: &Owned) -> TransactionKind {
    let mut program = TransactionBuilder::new();
    let mut coins: Vec<_> = owned.coins.iter().map(|coin| object(&mut program, coin)).collect();
    coins.extend(withdraw(&mut program, owned.withdrawal));
    let (listed, mut left) = (merge(&mut program, &coins), calls.due().map_or(0, |due| due.0));
    for (signed, coin) in &calls.commands {
        let (function, mut arguments) = (Function::of(signed), Vec::new());
        if !matches!(function, Function::Bond | Function::Step) {
            arguments.push(shared(&mut program, calls.court, true));
        }
        if function == Function::Found {
            arguments.extend(owned.admin_cap.as_ref().map(|cap| object(&mut program, cap)));
        }
        if matches!(function, Function::Bond | Function::Step | Function::Act | Function::Roll) {
            arguments.extend(calls.claim.map(|claim| shared(&mut program, claim, true)));
        }
        if function.takes_coins() {
            left = left.saturating_sub(deposit(signed));
            let coins = match (listed, deposit(signed)) {
                // It holds just what is due, and a withdrawn coin may not be left over.
                (Some(listed), 1..) if owned.withdrawal > 0 && left == 0 => vec![listed],
                (Some(listed), amount @ 1..) => {
                    let amount = program.pure(&amount);
                    program.split_coins(listed, vec![amount])
                }
                _ => Vec::new(),
            };
            arguments
                .push(program.make_move_vec(Some(StructTag::coin(coin.clone()).into()), coins));
        }
        arguments.push(program.pure(&signed.to_bcs()));
        if function == Function::Roll {
            arguments.extend(calls.random.map(|random| shared(&mut program, random, false)));
        }
        arguments.push(shared(&mut program, CLOCK, false));

        let is_generic = !matches!(
            function,
            Function::Found | Function::Change | Function::Stake | Function::JoinPool
        );
        let (module, name) =
            (Identifier::from_static(RELAY), Identifier::from_static(function.name()));
        let function = builder::Function::new(calls.package, module, name)
            .with_type_args(is_generic.then(|| coin.clone()).into_iter().collect());
        program.move_call(function, arguments);
    }
    finish(program)
}

/// The `UpgradeCap` goes to `admin`.
pub(super) fn publish(compiled: &Linked, admin: Address) -> TransactionKind {
    let mut program = TransactionBuilder::new();
    let upgrade_cap = program.publish(compiled.modules.clone(), compiled.dependencies.clone());
    let admin = program.pure(&admin);
    program.transfer_objects(vec![upgrade_cap], admin);
    finish(program)
}

pub(super) fn create_court(package: Address, founding_cap: &ObjectReference) -> TransactionKind {
    let mut program = TransactionBuilder::new();
    let (module, name) = (Identifier::from_static(COURT.0), Identifier::from_static("create"));
    let cap = object(&mut program, founding_cap);
    program.move_call(builder::Function::new(package, module, name), vec![cap]);
    finish(program)
}

pub(super) fn transfer(objects: &[ObjectReference], recipient: Address) -> TransactionKind {
    let mut program = TransactionBuilder::new();
    let objects = objects.iter().map(|it| object(&mut program, it)).collect();
    let recipient = program.pure(&recipient);
    program.transfer_objects(objects, recipient);
    finish(program)
}

/// Makes a coin for `owner` out of its address balance.
pub(super) fn redeem(mist: u64, owner: Address) -> TransactionKind {
    let mut program = TransactionBuilder::new();
    let (coins, owner) = (Vec::from_iter(withdraw(&mut program, mist)), program.pure(&owner));
    program.transfer_objects(coins, owner);
    finish(program)
}

/// Makes more gas coins for `owner` out of the one that pays.
pub(super) fn split(parts: u64, mist_each: u64, owner: Address) -> TransactionKind {
    let mut program = TransactionBuilder::new();
    let (gas, amount, owner) = (program.gas(), program.pure(&mist_each), program.pure(&owner));
    let coins = program.split_coins(gas, vec![amount; parts as usize]);
    program.transfer_objects(coins, owner);
    finish(program)
}

/// Gives `recipient` all that is left of what pays for gas, with `coins` and a `withdrawal`.
pub(super) fn sweep(
    coins: &[ObjectReference],
    withdrawal: u64,
    recipient: Address,
) -> TransactionKind {
    let mut program = TransactionBuilder::new();
    let mut all = vec![program.gas()];
    all.extend(coins.iter().map(|coin| object(&mut program, coin)));
    all.extend(withdraw(&mut program, withdrawal));
    let (gas, recipient) = (Vec::from_iter(merge(&mut program, &all)), program.pure(&recipient));
    program.transfer_objects(gas, recipient);
    finish(program)
}

/// A coin from the sender's address balance, unless it would hold nothing.
fn withdraw(program: &mut TransactionBuilder, mist: u64) -> Option<Argument> {
    (mist > 0).then(|| program.funds_withdrawal_coin(StructTag::sui().into(), mist))
}

fn merge(program: &mut TransactionBuilder, coins: &[Argument]) -> Option<Argument> {
    let (first, others) = coins.split_first()?;
    if !others.is_empty() {
        program.merge_coins(*first, others.to_vec());
    }
    Some(*first)
}

fn object(program: &mut TransactionBuilder, reference: &ObjectReference) -> Argument {
    let (id, version, digest) = reference.clone().into_parts();
    program.object(ObjectInput::owned(id, version, digest))
}

fn shared(program: &mut TransactionBuilder, object: Shared, is_mutable: bool) -> Argument {
    program.object(ObjectInput::shared(object.id, object.since, is_mutable))
}

/// The builder insists on a sender and gas, but gas is chosen only after a simulation.
fn finish(mut program: TransactionBuilder) -> TransactionKind {
    program.set_sender(Address::ZERO);
    program.add_gas_objects([ObjectInput::owned(Address::ZERO, 0, Digest::ZERO)]);
    program.set_gas_price(0);
    program.set_gas_budget(0);
    program.try_build().expect("every input is complete").kind
}
