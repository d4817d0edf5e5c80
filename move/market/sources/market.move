/// A market on one verification. The winners share the pot in proportion to their stakes. Everyone is
/// refunded if the result is UNRESOLVED, if the verification gives up, or if nobody backed the winning
/// side. It settles only on a certificate, and so waits while it is too early, and out every appeal.
module market::market;

use openverdict_rulings::certificate::{Certificate, NoCertificate};
use openverdict_rulings::request::{Self, Request};
use std::string::String;
use sui::balance::{Self, Balance};
use sui::clock::Clock;
use sui::coin::Coin;
use sui::sui::SUI;

const EClosed: u64 = 0;
const ENoStake: u64 = 1;
const EOtherVerification: u64 = 2;
const EAlreadySettled: u64 = 3;
const ENotSettled: u64 = 4;
const EOtherMarket: u64 = 5;
const ENoSuchSide: u64 = 6;

/// The sides of a market without options. Any other's are the numbers of its options, from 1.
public macro fun yes(): u8 { 1 }
public macro fun no(): u8 { 2 }

/// Its stakes are in the coin `C`, which need not be the claim's.
public struct Market<phantom C> has key {
    id: UID,
    /// Not the content hash: anyone can ask the same question again until a jury agrees with them.
    verification_id: address,
    /// The claim's start. From then on a jury's work may give the answer away.
    closes_at_ms: u64,
    state: State,
    /// The stakes on each side that are not yet redeemed.
    stakes: vector<u64>,
    pot: Balance<C>,
}

public enum State has copy, drop, store {
    Open,
    Won { side: u8 },
    Refunded,
}

public struct Position has key, store {
    id: UID,
    market: ID,
    side: u8,
    stake: u64,
}

/// Shares a market, and asks for a jury at `closes_at_ms`. The same transaction must hand the request
/// to the court's `relay::open_request`, which refuses a `budget` below the operator's price. With no
/// `options` it is a market on YES and NO. If `deadline_ms` is later, the jury may find it too early.
public fun create<C>(
    statement: String,
    criteria: Option<String>,
    options: vector<String>,
    closes_at_ms: u64,
    deadline_ms: u64,
    budget: Coin<SUI>,
    clock: &Clock,
    ctx: &mut TxContext,
): Request {
    let request = request::new(statement, criteria, option::some(closes_at_ms), budget, ctx);
    create_on<C>(request.verification_id(), options.length().max(2), closes_at_ms, clock, ctx);
    request.with_options(options).with_deadline(deadline_ms)
}

/// Shares a market on a claim that is open already, such as a bonded one. Its bettors must check
/// that claim's terms, and that it takes no proposal before `closes_at_ms`.
public fun create_on<C>(
    verification_id: address,
    sides: u64,
    closes_at_ms: u64,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    assert!(clock.timestamp_ms() < closes_at_ms, EClosed);
    transfer::share_object(Market<C> {
        id: object::new(ctx),
        verification_id,
        closes_at_ms,
        state: State::Open,
        stakes: vector::tabulate!(sides, |_| 0),
        pot: balance::zero(),
    })
}

public fun bet<C>(
    self: &mut Market<C>,
    coin: Coin<C>,
    side: u8,
    clock: &Clock,
    ctx: &mut TxContext,
): Position {
    assert!(self.state == State::Open && clock.timestamp_ms() < self.closes_at_ms, EClosed);
    let stake = coin.value();
    assert!(stake > 0, ENoStake);
    self.pot.join(coin.into_balance());
    let staked = self.side_mut(side);
    *staked = *staked + stake;
    Position { id: object::new(ctx), market: object::id(self), side, stake }
}

/// By anyone.
public fun settle<C>(self: &mut Market<C>, certificate: &Certificate) {
    let ruling = certificate.ruling();
    let side = if (ruling.is_yes()) yes!()
    else if (ruling.is_no()) no!()
    else ruling.option().destroy_or!(0);
    let has_winners = self.has_side(side) && *self.side_mut(side) > 0;
    let state = if (has_winners) State::Won { side } else State::Refunded;
    self.close(ruling.verification_id(), state)
}

/// By anyone, once the verification has ended with no certificate.
public fun call_off<C>(self: &mut Market<C>, ending: &NoCertificate) {
    self.close(ending.verification_id(), State::Refunded)
}

/// A losing position gives a coin of nothing.
public fun redeem<C>(self: &mut Market<C>, position: Position, ctx: &mut TxContext): Coin<C> {
    let Position { id, market, side: own, stake } = position;
    id.delete();
    assert!(market == object::id(self), EOtherMarket);
    let (state, pot) = (self.state, self.pot.value());
    let staked = self.side_mut(own);
    let amount = match (state) {
        State::Open => abort ENotSettled,
        State::Refunded => stake,
        // A share of what is left, so that the last winner takes what rounding has spared.
        State::Won { side } if (*side == own) => {
            ((pot as u128) * (stake as u128) / (*staked as u128)) as u64
        },
        State::Won { .. } => 0,
    };
    *staked = *staked - stake;
    self.pot.split(amount).into_coin(ctx)
}

fun close<C>(self: &mut Market<C>, verification_id: address, state: State) {
    assert!(verification_id == self.verification_id, EOtherVerification);
    assert!(self.state == State::Open, EAlreadySettled);
    self.state = state
}

fun has_side<C>(self: &Market<C>, side: u8): bool {
    side >= 1 && (side as u64) <= self.stakes.length()
}

fun side_mut<C>(self: &mut Market<C>, side: u8): &mut u64 {
    assert!(self.has_side(side), ENoSuchSide);
    &mut self.stakes[(side - 1) as u64]
}
