//! What the key that pays gas will sign for a relayed command.

use openverdict_protocol::Id;
use sui_sdk_types::{
    Address, Argument, Command, Input, Transaction, TransactionKind, WithdrawFrom,
};

use crate::{address, id_of, layout::RELAY};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsponsored {
    #[error("it calls nothing")]
    NoCall,
    #[error("it calls {package}::{module}, and not this package's module relay")]
    ForeignCall { package: Id, module: String },
    #[error("it publishes, upgrades or transfers something")]
    ForeignCommand,
    #[error("it uses the gas coin for more than gas")]
    TouchesGas,
    #[error("it could spend what the sponsor owns")]
    SponsorsProperty,
}

/// Passes only a transaction that calls `package`'s module `relay`, does nothing else but prepare
/// the sender's coins for those calls, and can cost the gas owner nothing but gas.
pub fn check_sponsored(transaction: &Transaction, package: Id) -> Result<(), Unsponsored> {
    let TransactionKind::ProgrammableTransaction(program) = &transaction.kind else {
        return Err(Unsponsored::NoCall);
    };
    for command in &program.commands {
        if arguments(command, address(package))?.contains(&Argument::Gas) {
            return Err(Unsponsored::TouchesGas);
        }
    }
    // Owned inputs are the sender's, but a withdrawal can name the sponsor's balance.
    let is_anothers = transaction.sender != transaction.gas_payment.owner;
    let is_harmless = |input: &Input| match input {
        Input::Pure(_) | Input::Shared(_) => true,
        Input::ImmutableOrOwned(_) => is_anothers,
        Input::FundsWithdrawal(it) => is_anothers && it.source() == WithdrawFrom::Sender,
        _ => false,
    };
    if !program.inputs.iter().all(is_harmless) {
        return Err(Unsponsored::SponsorsProperty);
    }
    let has_call = program
        .commands
        .iter()
        .any(|it| matches!(it, Command::MoveCall(call) if call.module.as_str() == RELAY));
    has_call.then_some(()).ok_or(Unsponsored::NoCall)
}

fn arguments(command: &Command, package: Address) -> Result<Vec<Argument>, Unsponsored> {
    Ok(match command {
        Command::MoveCall(call) if call.package == package && call.module.as_str() == RELAY => {
            call.arguments.clone()
        }
        Command::MoveCall(call)
            if (call.package, call.module.as_str(), call.function.as_str())
                == (Address::TWO, "coin", "redeem_funds") =>
        {
            call.arguments.clone()
        }
        Command::MoveCall(call) => {
            let (package, module) = (id_of(call.package), call.module.to_string());
            return Err(Unsponsored::ForeignCall { package, module });
        }
        Command::SplitCoins(it) => [&[it.coin], it.amounts.as_slice()].concat(),
        Command::MergeCoins(it) => [&[it.coin], it.coins_to_merge.as_slice()].concat(),
        Command::MakeMoveVector(it) => it.elements.clone(),
        _ => return Err(Unsponsored::ForeignCommand),
    })
}
