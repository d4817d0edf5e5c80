/// The commands on tickets, bonds and pools.
module openverdict_registry::bank_action;

use openverdict_registry::act::Act;
use openverdict_registry::bank::Bank;
use openverdict_registry::reader::Reader;
use openverdict_registry::refusal::{Self, require};
use sui::balance::Balance;
use sui::sui::SUI;

public enum BankAction has copy, drop {
    Faucet { amount: u64 },
    Withdraw { ticket_id: address },
    Reclaim { agent_profile_id: address },
    SetPoolLimit { agent_profile_id: address, limit: u64 },
    JoinPool { agent_profile_id: address, amount: u64 },
    LeavePool { agent_profile_id: address },
}

public fun read(from: &mut Reader): BankAction {
    match (from.read_code(0, 5)) {
        0 => BankAction::Faucet { amount: from.read_u64() },
        1 => BankAction::Withdraw { ticket_id: from.read_address() },
        2 => BankAction::Reclaim { agent_profile_id: from.read_address() },
        3 => BankAction::SetPoolLimit {
            agent_profile_id: from.read_address(),
            limit: from.read_u64(),
        },
        4 => BankAction::JoinPool {
            agent_profile_id: from.read_address(),
            amount: from.read_u64(),
        },
        _ => BankAction::LeavePool { agent_profile_id: from.read_address() },
    }
}

public fun joins_pool(self: &BankAction): bool {
    match (self) {
        BankAction::JoinPool { .. } => true,
        _ => false,
    }
}

public fun moves_own_money(self: &BankAction): bool {
    match (self) {
        BankAction::Faucet { .. } => false,
        _ => true,
    }
}

public fun apply<T>(
    self: BankAction,
    bank: &mut Bank,
    funds: &mut Balance<SUI>,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    match (self) {
        BankAction::Faucet { .. } => require(false, refusal::no_faucet!()),
        BankAction::Withdraw { ticket_id } => bank.withdraw<T>(ticket_id, act, ctx),
        BankAction::Reclaim { agent_profile_id } => bank.reclaim<T>(agent_profile_id, act, ctx),
        BankAction::SetPoolLimit { agent_profile_id, limit } => {
            bank.set_pool_limit(agent_profile_id, limit, act)
        },
        BankAction::JoinPool { agent_profile_id, amount } => {
            bank.join_pool(agent_profile_id, amount, funds, act)
        },
        BankAction::LeavePool { agent_profile_id } => bank.leave_pool(agent_profile_id, act),
    }
}
