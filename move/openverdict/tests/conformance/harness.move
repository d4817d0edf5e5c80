/// What the tests that `testing/conformance` generates are written in. Each command is one
/// transaction: `begin`, a function of `relay`, its events, `end`, and then what it stored.
///
/// Bytes are compared by their hash. A difference aborts here, and a refusal in `refusal`, so
/// neither can pass for the other.
#[test_only]
module openverdict::harness;

use openverdict::claim::Claim;
use openverdict::court::{Self, AdminCap, Court};
use openverdict::relay;
use openverdict_registry::bank::Ticket;
use std::bcs::to_bytes;
use sui::clock::{Self, Clock};
use sui::coin::{Self, Coin};
use sui::event;
use sui::sui::SUI;
use sui::test_scenario::{Self, Scenario};

const PUBLISHER: address = @0xad;

public struct OtherCoin has drop {}

public struct Harness {
    scenario: Scenario,
    clock: Clock,
    court: Court,
    admin_cap: AdminCap,
    claims: vector<Claim<SUI>>,
    transactions: u64,
}

public fun new(ledger: address): Harness {
    let mut scenario = test_scenario::begin(PUBLISHER);
    court::share_for_testing(ledger, scenario.ctx());
    let clock = clock::create_for_testing(scenario.ctx());
    scenario.next_tx(PUBLISHER);
    let (court, admin_cap) = (scenario.take_shared(), scenario.take_from_sender());
    Harness { scenario, clock, court, admin_cap, claims: vector[], transactions: 0 }
}

public fun finish(self: Harness) {
    std::unit_test::destroy(self)
}

/// The transaction's digest is the hash of its number.
public fun begin(self: &mut Harness, sender: address, now_ms: u64) {
    let digest = sui::hash::blake2b256(&to_bytes(&self.transactions));
    *self.scenario.ctx() = tx_context::new(sender, digest, 0, 0, 0);
    self.transactions = self.transactions + 1;
    self.clock.set_for_testing(now_ms)
}

/// The transaction emitted this many events, and gave away these coins and nothing else.
public fun end(self: &mut Harness, events: u64, owners: vector<address>, amounts: vector<u64>) {
    let effects = self.scenario.next_tx(PUBLISHER);
    assert!(effects.num_user_events() == events);
    effects.shared().do!(|id| self.claims.push_back(self.scenario.take_shared_by_id(id)));
    let (coins, paid) = effects.transferred_to_account().into_keys_values();
    assert!(paid == owners);
    coins.length().do!(|at| {
        let coin: Coin<SUI> = self.scenario.take_from_address_by_id(paid[at], coins[at]);
        assert!(coin.burn_for_testing() == amounts[at])
    })
}

// === The functions of `relay`. A claim is named by its verification's id. ===

public fun found(self: &mut Harness, command: vector<u8>) {
    relay::found(&mut self.court, &self.admin_cap, command, &self.clock, self.scenario.ctx())
}

public fun change(self: &mut Harness, command: vector<u8>) {
    relay::change(&mut self.court, command, &self.clock, self.scenario.ctx())
}

public fun stake(self: &mut Harness, coins: vector<u64>, command: vector<u8>) {
    let coins = self.mint(coins);
    relay::stake(&mut self.court, coins, command, &self.clock, self.scenario.ctx())
}

public fun collect<T>(self: &mut Harness, command: vector<u8>) {
    relay::collect<T>(&mut self.court, command, &self.clock, self.scenario.ctx())
}

public fun join_pool(self: &mut Harness, coins: vector<u64>, command: vector<u8>) {
    let coins = self.mint(coins);
    relay::join_pool(&mut self.court, coins, command, &self.clock, self.scenario.ctx())
}

public fun ask(
    self: &mut Harness,
    statement: vector<u8>,
    criteria: Option<vector<u8>>,
    not_before_ms: Option<u64>,
    budget: u64,
) {
    let (statement, criteria) = (statement.to_string(), criteria.map!(|it| it.to_string()));
    let budget = coin::mint_for_testing(budget, self.scenario.ctx());
    let ctx = self.scenario.ctx();
    relay::ask(&mut self.court, statement, criteria, not_before_ms, budget, &self.clock, ctx)
}

public fun request(
    self: &mut Harness,
    statement: vector<u8>,
    options: vector<vector<u8>>,
    source: Option<vector<u8>>,
    deadline_ms: Option<u64>,
    budget: u64,
) {
    let ctx = self.scenario.ctx();
    let budget = coin::mint_for_testing(budget, ctx);
    let (criteria, start) = (option::none(), option::none());
    let request = openverdict_rulings::request::new(statement.to_string(), criteria, start, budget, ctx);
    let mut request = request.with_options(options.map!(|it| it.to_string()));
    source.do!(|url| request = request.with_source(url.to_string()));
    deadline_ms.do!(|ms| request = request.with_deadline(ms));
    relay::open_request(&mut self.court, request, &self.clock, ctx)
}

public fun open(self: &mut Harness, coins: vector<u64>, command: vector<u8>) {
    let coins = self.mint(coins);
    relay::open(&mut self.court, coins, command, &self.clock, self.scenario.ctx())
}

public fun start_fact_check(self: &mut Harness, coins: vector<u64>, command: vector<u8>) {
    let coins = self.mint(coins);
    relay::start_fact_check(&mut self.court, coins, command, &self.clock, self.scenario.ctx())
}

public fun bond(self: &mut Harness, id: address, coins: vector<u64>, command: vector<u8>) {
    let (at, coins, ctx) = (self.place_of(id), self.mint(coins), self.scenario.ctx());
    relay::bond(&mut self.claims[at], coins, command, &self.clock, ctx)
}

public fun step(self: &mut Harness, id: address, command: vector<u8>) {
    let (at, ctx) = (self.place_of(id), self.scenario.ctx());
    relay::step(&mut self.claims[at], command, &self.clock, ctx)
}

public fun act(self: &mut Harness, id: address, command: vector<u8>) {
    let (at, ctx) = (self.place_of(id), self.scenario.ctx());
    relay::act(&mut self.court, &mut self.claims[at], command, &self.clock, ctx)
}

public fun act_on_beacon(self: &mut Harness, id: address, command: vector<u8>, signed: bool) {
    let (at, ctx) = (self.place_of(id), self.scenario.ctx());
    relay::act_for_testing(&mut self.court, &mut self.claims[at], command, signed, &self.clock, ctx)
}

public fun roll(self: &mut Harness, id: address, command: vector<u8>, seed: address) {
    let (at, ctx) = (self.place_of(id), self.scenario.ctx());
    relay::roll_for_testing(&mut self.court, &mut self.claims[at], command, seed, &self.clock, ctx)
}

// === What a command left ===

/// Of all the transaction's events of this type, in order.
public fun emitted<E: copy + drop>(digest: address) {
    assert!(hash(to_bytes(&event::events_by_type<E>())) == digest)
}

/// Of the fields that a client reads, less the ids of the court and of its six tables.
public fun court_is(self: &Harness, digest: address, burned: u64) {
    let bytes = to_bytes(&self.court);
    let mut fields = slice(&bytes, 32, 48);
    5u64.do!(|table| fields.append(slice(&bytes, 112 + 40 * table, 8)));
    // What was burned comes before the openings.
    fields.append(slice(&bytes, 112 + 40 * 5 + 8, 8));
    assert!(hash(fields) == digest);
    assert!(self.court.burned_for_testing() == burned)
}

/// Of the fields that a client reads, less the object's id.
public fun claim_is(self: &Harness, id: address, digest: address, vault: u64) {
    let claim = &self.claims[self.place_of(id)];
    assert!(hash(slice(&to_bytes(claim), 32, 96)) == digest);
    assert!(claim.vault_for_testing() == vault)
}

public fun record_is(self: &Harness, sequence: u64, digest: address) {
    let (registry_log, _, _, _) = self.court.tables_for_testing();
    assert!(hash(to_bytes(&registry_log[sequence])) == digest)
}

/// Of the fields after the id of the object, which is that of the verification `id`.
public fun location_is(self: &Harness, attempt_id: address, id: address, digest: address) {
    let (_, claims, _, _) = self.court.tables_for_testing();
    let bytes = to_bytes(&claims[attempt_id]);
    assert!(slice(&bytes, 0, 32) == object::id_bytes(&self.claims[self.place_of(id)]));
    assert!(hash(slice(&bytes, 32, bytes.length() - 32)) == digest)
}

public fun opening_is(self: &Harness, position: u64, id: address) {
    assert!(self.court.opening_for_testing(position) == id)
}

public fun nonce_is(self: &Harness, key: address, digest: address) {
    let (_, _, nonces, _) = self.court.tables_for_testing();
    assert!(hash(to_bytes(&nonces[key])) == digest)
}

public fun ticket_is(self: &Harness, id: address, digest: address) {
    let (_, _, _, tickets) = self.court.tables_for_testing();
    assert!(hash(to_bytes<Ticket<SUI>>(&tickets[id])) == digest)
}

public fun seat_is(self: &Harness, id: address, digest: address) {
    assert!(hash(self.court.seat_bytes_for_testing(id)) == digest)
}

fun mint(self: &mut Harness, amounts: vector<u64>): vector<Coin<SUI>> {
    amounts.map!(|amount| coin::mint_for_testing(amount, self.scenario.ctx()))
}

fun place_of(self: &Harness, id: address): u64 {
    self.claims.find_index!(|claim| claim.verification_id() == id).destroy_some()
}

fun slice(bytes: &vector<u8>, start: u64, length: u64): vector<u8> {
    vector::tabulate!(length, |at| bytes[start + at])
}

fun hash(bytes: vector<u8>): address {
    sui::address::from_bytes(sui::hash::blake2b256(&bytes))
}
