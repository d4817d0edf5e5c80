/// Amounts and coins. An amount is in the smallest unit of its coin.
module openverdict_registry::money;

use openverdict_registry::refusal::{Self, require};
use std::type_name;
use sui::balance::{Self, Balance};
use sui::coin::Coin;
use sui::sui::SUI;

/// No amount is larger, so that each is exact in JSON.
public macro fun max_supply(): u64 { 9_000_000_000_000_000 }
public macro fun min_bond(): u64 { 1_000_000 }
public(package) macro fun min_stake(): u64 { 100_000_000 }
public(package) macro fun unstake_delay_ms(): u64 { 24 * 3_600_000 }

/// `bps` ten-thousandths of `amount`, rounded down.
public fun share(amount: u64, bps: u16): u64 {
    ((amount as u128) * (bps as u128) / 10_000) as u64
}

public(package) fun is_sui<T>(): bool {
    type_name::with_defining_ids<T>() == type_name::with_defining_ids<SUI>()
}

public fun gather<T>(coins: vector<Coin<T>>): Balance<T> {
    let mut funds = balance::zero();
    coins.destroy!(|coin| funds.join(coin.into_balance()));
    funds
}

public fun take<T>(funds: &mut Balance<T>, amount: u64): Balance<T> {
    require(amount <= funds.value(), refusal::insufficient_funds!());
    funds.split(amount)
}

/// Makes no coin of nothing.
public fun pay<T>(funds: Balance<T>, recipient: address, ctx: &mut TxContext) {
    if (funds.value() == 0) funds.destroy_zero()
    else transfer::public_transfer(funds.into_coin(ctx), recipient)
}
