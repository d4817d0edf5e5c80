//! The checks that need no state: sizes, the gas price and budget, and the order of commands.

use sui_sdk_types::{
    Argument, Command, GasPayment, Input, ProgrammableTransaction, Transaction, TransactionKind,
};

use super::{Rejection, require, unsupported};
use crate::{
    execution::{BASE_GAS_UNITS, REFERENCE_GAS_PRICE},
    objects::{RANDOM_ID, encode},
};

pub(crate) const MAX_GAS_COINS: usize = 256;
const MAX_TRANSACTION_BYTES: usize = 128 * 1024;
/// These three are the first sizes that are too large.
const PURE_BYTES_LIMIT: usize = 16 * 1024;
const COMMANDS_LIMIT: usize = 1_024;
const ARGUMENTS_LIMIT: usize = 512;
const GAS_PRICE_LIMIT: u64 = 100_000;
pub(super) const MAX_GAS_BUDGET: u64 = 50_000_000_000;

pub(crate) fn program(transaction: &Transaction) -> Option<&ProgrammableTransaction> {
    match &transaction.kind {
        TransactionKind::ProgrammableTransaction(program) => Some(program),
        _ => None,
    }
}

pub(super) fn check(transaction: &Transaction) -> Result<(), Rejection> {
    let program = program(transaction).ok_or_else(|| unsupported("system transactions"))?;
    below(encode(transaction).len(), MAX_TRANSACTION_BYTES + 1, "serialized transaction size")?;
    below(program.commands.len(), COMMANDS_LIMIT, "commands in a programmable transaction")?;
    for input in &program.inputs {
        if let Input::Pure(bytes) = input {
            below(bytes.len(), PURE_BYTES_LIMIT, "pure argument size")?;
        }
    }
    program.commands.iter().try_for_each(command)?;
    after_random(program)?;
    gas(&transaction.gas_payment)
}

fn command(command: &Command) -> Result<(), Rejection> {
    let (count, may_be_empty) = match command {
        Command::MoveCall(it) => (it.arguments.len(), true),
        Command::TransferObjects(it) => (it.objects.len(), false),
        Command::SplitCoins(it) => (it.amounts.len(), false),
        Command::MergeCoins(it) => (it.coins_to_merge.len(), false),
        Command::MakeMoveVector(it) => (it.elements.len(), it.type_.is_some()),
        Command::Publish(it) => (it.modules.len(), false),
        _ => return Err(unsupported("upgrades")),
    };
    require(count > 0 || may_be_empty, || {
        "TransferObjects, MergeCoin, and Publish cannot have empty arguments. If MakeMoveVec has \
         empty arguments, it must have a type specified"
            .into()
    })?;
    below(count, ARGUMENTS_LIMIT, "arguments in a programmable transaction command")
}

/// Were more allowed, a later command could abort on a value that it dislikes.
fn after_random(program: &ProgrammableTransaction) -> Result<(), Rejection> {
    let is_random = |argument: &Argument| {
        let Argument::Input(index) = *argument else { return false };
        let input = program.inputs.get(usize::from(index));
        matches!(input, Some(Input::Shared(shared)) if shared.object_id() == RANDOM_ID)
    };
    let uses_random = |command: &Command| match command {
        Command::MoveCall(call) => call.arguments.iter().any(is_random),
        _ => false,
    };
    let mut later = program.commands.iter().skip_while(|command| !uses_random(command)).skip(1);
    require(
        later.all(|it| matches!(it, Command::TransferObjects(_) | Command::MergeCoins(_))),
        || {
            "Commands following a command with Random can only be TransferObjects or MergeCoins"
                .into()
        },
    )
}

fn gas(payment: &GasPayment) -> Result<(), Rejection> {
    let GasPayment { price, budget, ref objects, .. } = *payment;
    below(objects.len(), MAX_GAS_COINS + 1, "number of gas payment objects")?;
    require(price >= REFERENCE_GAS_PRICE, || {
        format!("Gas price {price} under reference gas price (RGP) {REFERENCE_GAS_PRICE}")
    })?;
    require(price < GAS_PRICE_LIMIT, || format!("Gas price cannot exceed {GAS_PRICE_LIMIT} mist"))?;
    require(budget <= MAX_GAS_BUDGET, || {
        format!("Gas budget: {budget} is higher than max: {MAX_GAS_BUDGET}")
    })?;
    let least = BASE_GAS_UNITS * price;
    require(budget >= least, || format!("Gas budget: {budget} is lower than min: {least}"))
}

fn below(size: usize, limit: usize, what: &str) -> Result<(), Rejection> {
    require(size < limit, || format!("Size limit exceeded: maximum {what} is {}", limit - 1))
}
