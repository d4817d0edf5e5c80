//! A transaction in the form that a wallet is handed: version 2 of the JSON of Mysten's TypeScript
//! SDK. Nothing is left for the wallet to resolve, so it builds the same bytes again.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use sui_sdk_types::{
    Argument, Command, Input, ObjectReference, Transaction, TransactionExpiration, TransactionKind,
};

/// Absent if it has something that no offer has.
pub(super) fn of(transaction: &Transaction) -> Option<Value> {
    let Transaction { kind, sender, gas_payment: gas, expiration } = transaction;
    let TransactionKind::ProgrammableTransaction(program) = kind else { return None };
    let expiration = match *expiration {
        TransactionExpiration::Epoch(epoch) => json!({ "Epoch": epoch }),
        TransactionExpiration::ValidDuring {
            min_epoch,
            max_epoch,
            min_timestamp: None,
            max_timestamp: None,
            chain,
            nonce,
        } => json!({ "ValidDuring": {
            "minEpoch": min_epoch?.to_string(),
            "maxEpoch": max_epoch?.to_string(),
            "minTimestamp": null,
            "maxTimestamp": null,
            "chain": chain.to_string(),
            "nonce": nonce,
        } }),
        _ => return None,
    };
    Some(json!({
        "version": 2,
        "sender": sender.to_string(),
        "expiration": expiration,
        "gasData": {
            "budget": gas.budget.to_string(),
            "price": gas.price.to_string(),
            "owner": gas.owner.to_string(),
            "payment": Value::from_iter(gas.objects.iter().map(reference)),
        },
        "inputs": program.inputs.iter().map(input).collect::<Option<Value>>()?,
        "commands": program.commands.iter().map(command).collect::<Option<Value>>()?,
    }))
}

fn input(input: &Input) -> Option<Value> {
    Some(match input {
        Input::Pure(bytes) => json!({ "Pure": { "bytes": BASE64_STANDARD.encode(bytes) } }),
        Input::ImmutableOrOwned(it) => json!({ "Object": { "ImmOrOwnedObject": reference(it) } }),
        Input::Shared(it) => json!({ "Object": { "SharedObject": {
            "objectId": it.object_id().to_string(),
            "initialSharedVersion": it.version().to_string(),
            "mutable": it.mutability().is_mutable(),
        } } }),
        Input::FundsWithdrawal(it) => json!({ "FundsWithdrawal": {
            "reservation": { "MaxAmountU64": it.amount()?.to_string() },
            "typeArg": { "Balance": it.coin_type().to_string() },
            "withdrawFrom": { "Sender": true },
        } }),
        _ => return None,
    })
}

fn command(command: &Command) -> Option<Value> {
    let all = |arguments: &[Argument]| Value::from_iter(arguments.iter().map(argument));
    Some(match command {
        Command::MoveCall(it) => json!({ "MoveCall": {
            "package": it.package.to_string(),
            "module": it.module.as_str(),
            "function": it.function.as_str(),
            "typeArguments": Value::from_iter(it.type_arguments.iter().map(ToString::to_string)),
            "arguments": all(&it.arguments),
        } }),
        Command::SplitCoins(it) => {
            json!({ "SplitCoins": { "coin": argument(&it.coin), "amounts": all(&it.amounts) } })
        }
        Command::MergeCoins(it) => json!({ "MergeCoins": {
            "destination": argument(&it.coin),
            "sources": all(&it.coins_to_merge),
        } }),
        Command::MakeMoveVector(it) => json!({ "MakeMoveVec": {
            "type": it.type_.as_ref().map(ToString::to_string),
            "elements": all(&it.elements),
        } }),
        Command::TransferObjects(it) => json!({ "TransferObjects": {
            "objects": all(&it.objects),
            "address": argument(&it.address),
        } }),
        _ => return None,
    })
}

fn argument(argument: &Argument) -> Value {
    match *argument {
        Argument::Gas => json!({ "GasCoin": true }),
        Argument::Input(at) => json!({ "Input": at }),
        Argument::Result(at) => json!({ "Result": at }),
        Argument::NestedResult(at, part) => json!({ "NestedResult": [at, part] }),
    }
}

fn reference(object: &ObjectReference) -> Value {
    json!({
        "objectId": object.object_id().to_string(),
        "version": object.version().to_string(),
        "digest": object.digest().to_string(),
    })
}
