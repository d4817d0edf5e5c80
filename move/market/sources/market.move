/// A yes/no market on one verification. The winners share the pot in proportion to their stakes.
/// Everyone is refunded if the result is UNRESOLVED, if the verification gives up, or if nobody
/// backed the winning side.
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

/// Its stakes are in the coin `C`, which need not be the claim's.
public struct Market<phantom C> has key {
    id: UID,
    /// Not the content hash: anyone can ask the same question again until a jury agrees with them.
    verification_id: address,
    /// The claim's start. From then on a jury's work may give the answer away.
    closes_at_ms: u64,
    state: State,
    /// The stakes on each side that are not yet redeemed.
    on_yes: u64,
    on_no: u64,
    pot: Balance<C>,
}

public enum State has copy, drop, store {
    Open,
    Won { by_yes: bool },
    Refunded,
}

public struct Position has key, store {
    id: UID,
    market: ID,
    on_yes: bool,
    stake: u64,
}

/// Shares a market, and asks for a jury at `closes_at_ms`. The same transaction must hand the request
/// to the court's `relay::open_request`, which refuses a `budget` below the operator's price.
public fun create<C>(
    statement: String,
    criteria: Option<String>,
    closes_at_ms: u64,
    budget: Coin<SUI>,
    clock: &Clock,
    ctx: &mut TxContext,
): Request {
    assert!(clock.timestamp_ms() < closes_at_ms, EClosed);
    let request = request::new(statement, criteria, option::some(closes_at_ms), budget, ctx);
    transfer::share_object(Market<C> {
        id: object::new(ctx),
        verification_id: request.verification_id(),
        closes_at_ms,
        state: State::Open,
        on_yes: 0,
        on_no: 0,
        pot: balance::zero(),
    });
    request
}

public fun bet<C>(
    self: &mut Market<C>,
    coin: Coin<C>,
    on_yes: bool,
    clock: &Clock,
    ctx: &mut TxContext,
): Position {
    assert!(self.state == State::Open && clock.timestamp_ms() < self.closes_at_ms, EClosed);
    let stake = coin.value();
    assert!(stake > 0, ENoStake);
    self.pot.join(coin.into_balance());
    let side = self.side_mut(on_yes);
    *side = *side + stake;
    Position { id: object::new(ctx), market: object::id(self), on_yes, stake }
}

/// By anyone.
public fun settle<C>(self: &mut Market<C>, certificate: &Certificate) {
    let ruling = certificate.ruling();
    let has_winners = (ruling.is_yes() && self.on_yes > 0) || (ruling.is_no() && self.on_no > 0);
    let state = if (has_winners) State::Won { by_yes: ruling.is_yes() } else State::Refunded;
    self.close(ruling.verification_id(), state)
}

/// By anyone, once the verification has ended with no certificate.
public fun call_off<C>(self: &mut Market<C>, ending: &NoCertificate) {
    self.close(ending.verification_id(), State::Refunded)
}

/// A losing position gives a coin of nothing.
public fun redeem<C>(self: &mut Market<C>, position: Position, ctx: &mut TxContext): Coin<C> {
    let Position { id, market, on_yes, stake } = position;
    id.delete();
    assert!(market == object::id(self), EOtherMarket);
    let (state, pot) = (self.state, self.pot.value());
    let side = self.side_mut(on_yes);
    let amount = match (state) {
        State::Open => abort ENotSettled,
        State::Refunded => stake,
        // A share of what is left, so that the last winner takes what rounding has spared.
        State::Won { by_yes } if (*by_yes == on_yes) => {
            ((pot as u128) * (stake as u128) / (*side as u128)) as u64
        },
        State::Won { .. } => 0,
    };
    *side = *side - stake;
    self.pot.split(amount).into_coin(ctx)
}

fun close<C>(self: &mut Market<C>, verification_id: address, state: State) {
    assert!(verification_id == self.verification_id, EOtherVerification);
    assert!(self.state == State::Open, EAlreadySettled);
    self.state = state
}

fun side_mut<C>(self: &mut Market<C>, on_yes: bool): &mut u64 {
    if (on_yes) &mut self.on_yes else &mut self.on_no
}
