/// Every function that a client calls. Most take the BCS of one signed command, and anyone may send
/// it, unless it is a wallet's (see `command`). Change goes back to the sender.
module openverdict::relay;

use openverdict::claim::Claim;
use openverdict::command::{Self, Signed};
use openverdict::court::{AdminCap, Court};
use openverdict_registry::money;
use openverdict_registry::refusal::{Self, require};
use openverdict_rulings::request::{Self, Request};
use std::string::String;
use sui::clock::Clock;
use sui::coin::Coin;
use sui::random::Random;
use sui::sui::SUI;

/// Founds the registry. The command's signer becomes its admin.
public fun found(
    court: &mut Court,
    _: &AdminCap,
    command: vector<u8>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    change_registry(court, vector[], command, true, false, clock, ctx)
}

/// Any change of the registry but its founding and a stake.
public fun change(court: &mut Court, command: vector<u8>, clock: &Clock, ctx: &mut TxContext) {
    change_registry(court, vector[], command, false, false, clock, ctx)
}

public fun stake(
    court: &mut Court,
    payment: vector<Coin<SUI>>,
    command: vector<u8>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    change_registry(court, payment, command, false, true, clock, ctx)
}

/// Any command of the bank that takes no coins. What it frees goes to its signer's Sui address.
public fun collect<T>(court: &mut Court, command: vector<u8>, clock: &Clock, ctx: &mut TxContext) {
    use_bank<T>(court, vector[], command, false, clock, ctx)
}

public fun join_pool(
    court: &mut Court,
    payment: vector<Coin<SUI>>,
    command: vector<u8>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    use_bank<SUI>(court, payment, command, true, clock, ctx)
}

/// Opens a claim on the operator's standard terms, with no signed command. The jury shares the
/// whole `budget`, which must meet the operator's price.
public fun ask(
    court: &mut Court,
    statement: String,
    criteria: Option<String>,
    not_before_ms: Option<u64>,
    budget: Coin<SUI>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let request = request::new(statement, criteria, not_before_ms, budget, ctx);
    open_request(court, request, clock, ctx)
}

/// As `ask`, for what a contract has asked in the same transaction.
public fun open_request(court: &mut Court, request: Request, clock: &Clock, ctx: &mut TxContext) {
    court.require_version();
    court.ask(request, clock, ctx)
}

/// Shares a new `Claim<T>`. The sender must be the Sui address of the command's signer.
public fun open<T>(
    court: &mut Court,
    payment: vector<Coin<T>>,
    command: vector<u8>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    open_claim(court, payment, command, false, clock, ctx)
}

/// As `open`, for a claim that goes straight to a jury on a capped budget.
public fun start_fact_check<T>(
    court: &mut Court,
    payment: vector<Coin<T>>,
    command: vector<u8>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    open_claim(court, payment, command, true, clock, ctx)
}

/// Proposes, challenges, appeals, or asks for a rehearing.
public fun bond<T>(
    claim: &mut Claim<T>,
    payment: vector<Coin<T>>,
    command: vector<u8>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    step_locally(claim, payment, command, true, clock, ctx)
}

/// A freeze, a quilt, or anything that a seat does but fail.
public fun step<T>(claim: &mut Claim<T>, command: vector<u8>, clock: &Clock, ctx: &mut TxContext) {
    step_locally(claim, vector[], command, false, clock, ctx)
}

/// Any other command on a claim that takes no randomness.
public fun act<T>(
    court: &mut Court,
    claim: &mut Claim<T>,
    command: vector<u8>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = decode(court, command);
    let (_, _, action) = signed.as_step();
    let beacon_signed = action.is_signed_by_beacon(claim.verification());
    step_in_court(court, claim, signed, option::none(), beacon_signed, clock, ctx)
}

/// Fixes the roster and the seed of the draw, at a cost that does not depend on the seed. It is not
/// public, so that no contract can look at the seed and abort; and Sui lets no call follow one that
/// takes `Random` in the same transaction.
entry fun roll<T>(
    court: &mut Court,
    claim: &mut Claim<T>,
    command: vector<u8>,
    random: &Random,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = decode(court, command);
    let seed = sui::address::from_bytes(random.new_generator(ctx).generate_bytes(32));
    step_in_court(court, claim, signed, option::some(seed), false, clock, ctx)
}

/// Every command that takes the court passes its version gate here.
fun decode(court: &Court, command: vector<u8>): Signed {
    court.require_version();
    command::decode(command)
}

fun change_registry(
    court: &mut Court,
    payment: vector<Coin<SUI>>,
    command: vector<u8>,
    founds: bool,
    stakes: bool,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = decode(court, command);
    let (_, change) = signed.as_change();
    require(change.founds() == founds && change.stakes() == stakes, refusal::wrong_entry!());
    let mut funds = money::gather(payment);
    court.change_registry(signed, &mut funds, clock, ctx);
    money::pay(funds, ctx.sender(), ctx)
}

fun use_bank<T>(
    court: &mut Court,
    payment: vector<Coin<SUI>>,
    command: vector<u8>,
    joins_pool: bool,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = decode(court, command);
    let (_, action) = signed.as_collection();
    require(action.joins_pool() == joins_pool, refusal::wrong_entry!());
    let mut funds = money::gather(payment);
    court.collect<T>(signed, &mut funds, clock, ctx);
    money::pay(funds, ctx.sender(), ctx)
}

fun open_claim<T>(
    court: &mut Court,
    payment: vector<Coin<T>>,
    command: vector<u8>,
    is_fact_check: bool,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = decode(court, command);
    let mut funds = money::gather(payment);
    court.open(signed, is_fact_check, &mut funds, clock, ctx);
    money::pay(funds, ctx.sender(), ctx)
}

fun step_locally<T>(
    claim: &mut Claim<T>,
    payment: vector<Coin<T>>,
    command: vector<u8>,
    posts_bond: bool,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = command::decode(command);
    let (_, _, action) = signed.as_step();
    require(action.is_local() && action.posts_bond() == posts_bond, refusal::wrong_entry!());
    let mut funds = money::gather(payment);
    claim.step(signed, &mut funds, clock, ctx);
    money::pay(funds, ctx.sender(), ctx)
}

fun step_in_court<T>(
    court: &mut Court,
    claim: &mut Claim<T>,
    signed: Signed,
    seed: Option<address>,
    beacon_signed: bool,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let (_, _, action) = signed.as_step();
    require(!action.is_local() && action.rolls() == seed.is_some(), refusal::wrong_entry!());
    court.step(claim, signed, seed, beacon_signed, clock, ctx)
}

/// As `roll`, with its seed given.
#[test_only]
public fun roll_for_testing<T>(
    court: &mut Court,
    claim: &mut Claim<T>,
    command: vector<u8>,
    seed: address,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = decode(court, command);
    step_in_court(court, claim, signed, option::some(seed), false, clock, ctx)
}

/// As `act`, with the check of a beacon's signature given: not every test VM has BLS12-381.
#[test_only]
public fun act_for_testing<T>(
    court: &mut Court,
    claim: &mut Claim<T>,
    command: vector<u8>,
    beacon_signed: bool,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let signed = decode(court, command);
    step_in_court(court, claim, signed, option::none(), beacon_signed, clock, ctx)
}
