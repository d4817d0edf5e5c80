/// A court that `court::create` made, and the steps that tests take in it.
#[test_only]
module openverdict::test_court;

use openverdict::claim::Claim;
use openverdict::compose;
use openverdict::court::{Self, AdminCap, Court};
use openverdict::relay;
use openverdict_registry::ids;
use openverdict_rulings::authority;
use openverdict_verification::testing;
use sui::clock::{Self, Clock};
use sui::coin::{Self, Coin};
use sui::test_scenario::{Self, Scenario};

const EVIDENCE_ROOT: address = @0xe1;
const RUN_HASH: address = @0xa1;
const OUTPUT_HASH: address = @0xa2;
const RUN_KEY: address = @0xa3;
/// YES, at 9,000 basis points.
const VOTE: vector<u8> = x"012823";

public struct TestCourt {
    scenario: Scenario,
    court: Court,
    clock: Clock,
    sequence: u64,
}

/// Whoever publishes it also sends every transaction, as the creator of claims must.
public fun sender(): address { ids::sui_address(compose::creator()) }

public fun unfounded(): TestCourt {
    let mut scenario = test_scenario::begin(@0x0);
    sui::random::create_for_testing(scenario.ctx());
    scenario.next_tx(sender());
    court::create(authority::founding_cap_for_testing(scenario.ctx()), scenario.ctx());
    scenario.next_tx(sender());
    let (court, clock) = (scenario.take_shared(), clock::create_for_testing(scenario.ctx()));
    TestCourt { scenario, court, clock, sequence: 0 }
}

public fun founded(): TestCourt {
    let mut self = unfounded();
    let cap: AdminCap = self.scenario.take_from_sender();
    let command = self.next_change(compose::admin(), compose::found());
    let (court, clock, ctx) = self.parts();
    relay::found(court, &cap, command, clock, ctx);
    self.scenario.return_to_sender(cap);
    self
}

/// With one seat for each of three families and three roles.
public fun staffed(): TestCourt {
    let mut self = founded();
    let profiles = vector::tabulate!(9, |n| profile(compose::seat_key(n), n));
    self.change(compose::admin(), compose::enroll(profiles, vector[]));
    self
}

public fun profile(owner: address, number: u64): vector<u8> {
    compose::profile(owner, vector[0x61 + (number % 3 as u8)], 1 + (number / 3 % 3 as u8))
}

public fun end(self: TestCourt) {
    let TestCourt { scenario, court, clock, .. } = self;
    test_scenario::return_shared(court);
    clock.destroy_for_testing();
    scenario.end();
}

public fun scenario(self: &mut TestCourt): &mut Scenario { &mut self.scenario }

public fun court(self: &mut TestCourt): &mut Court { &mut self.court }

public fun parts(self: &mut TestCourt): (&mut Court, &Clock, &mut TxContext) {
    (&mut self.court, &self.clock, self.scenario.ctx())
}

public fun ledger(self: &TestCourt): address { object::id_address(&self.court) }

public fun next_tx(self: &mut TestCourt): test_scenario::TransactionEffects {
    self.scenario.next_tx(sender())
}

public fun wait(self: &mut TestCourt, ms: u64) { self.clock.increment_for_testing(ms) }

public fun coins<T>(self: &mut TestCourt, amounts: vector<u64>): vector<Coin<T>> {
    amounts.map!(|amount| coin::mint_for_testing(amount, self.scenario.ctx()))
}

/// The coins that `owner` has been sent, oldest first.
public fun wallet<T>(self: &mut TestCourt, owner: address): vector<u64> {
    self.next_tx();
    test_scenario::ids_for_address<Coin<T>>(owner).map!(|id| {
        let coin: Coin<T> = self.scenario.take_from_address_by_id(owner, id);
        let value = coin.value();
        test_scenario::return_to_address(owner, coin);
        value
    })
}

public fun sign(self: &TestCourt, signer: address, command: vector<u8>): vector<u8> {
    compose::signed(signer, self.ledger(), command)
}

public fun next_change(self: &mut TestCourt, signer: address, change: vector<u8>): vector<u8> {
    self.sequence = self.sequence + 1;
    self.sign(signer, compose::change(self.sequence - 1, change))
}

public fun next_step<T>(
    self: &TestCourt,
    claim: &Claim<T>,
    signer: address,
    action: vector<u8>,
): vector<u8> {
    let attempt_id = claim.verification().attempt().attempt_id();
    self.sign(signer, compose::step(claim.verification_id(), attempt_id, action))
}

public fun change(self: &mut TestCourt, signer: address, change: vector<u8>) {
    let command = self.next_change(signer, change);
    relay::change(&mut self.court, command, &self.clock, self.scenario.ctx())
}

/// Admits a seat of the stranger's, and stakes `amount` on it out of `coins`.
public fun stake(
    self: &mut TestCourt,
    owner: address,
    number: u64,
    amount: u64,
    coins: vector<u64>,
) {
    self.change(compose::admin(), compose::admit(profile(owner, number), compose::stranger()));
    let command = self.next_change(compose::stranger(), compose::stake(owner, amount));
    let payment = self.coins(coins);
    relay::stake(&mut self.court, payment, command, &self.clock, self.scenario.ctx())
}

/// The id of the seat that the change `sequence` put at `index` on the roster.
public fun seat_id(self: &TestCourt, sequence: u64, index: u64): address {
    ids::agent_for_testing(self.ledger(), sequence, index)
}

public fun collect<T>(self: &mut TestCourt, signer: address, command: vector<u8>) {
    let command = self.sign(signer, command);
    relay::collect<T>(&mut self.court, command, &self.clock, self.scenario.ctx())
}

public fun open<T>(self: &mut TestCourt, budget: u64, bond: Option<u64>): Claim<T> {
    let nonce = sui::address::from_u256(self.court.size() as u256);
    let command = self.sign(compose::creator(), compose::open(nonce, budget, bond));
    let payment = self.coins<T>(vector[budget]);
    relay::open(&mut self.court, payment, command, &self.clock, self.scenario.ctx());
    self.next_tx();
    let id = ids::verification(self.ledger(), compose::creator(), nonce);
    self.scenario.take_shared_by_id(self.court.claim_object(id))
}

public fun act<T>(self: &mut TestCourt, claim: &mut Claim<T>, signer: address, action: vector<u8>) {
    let command = self.next_step(claim, signer, action);
    relay::act(&mut self.court, claim, command, &self.clock, self.scenario.ctx())
}

/// Without the court.
public fun step<T>(
    self: &mut TestCourt,
    claim: &mut Claim<T>,
    signer: address,
    action: vector<u8>,
) {
    let command = self.next_step(claim, signer, action);
    relay::step(claim, command, &self.clock, self.scenario.ctx())
}

/// A claim that is ready for its roll.
public fun frozen<T>(self: &mut TestCourt, budget: u64): Claim<T> {
    let mut claim = self.open(budget, option::none());
    self.step(&mut claim, compose::operator(), compose::freeze_evidence(EVIDENCE_ROOT));
    claim
}

public fun roll<T>(self: &mut TestCourt, claim: &mut Claim<T>, seed: address) {
    let command = self.next_step(claim, compose::stranger(), compose::roll());
    relay::roll_for_testing(&mut self.court, claim, command, seed, &self.clock, self.scenario.ctx())
}

public fun draw<T>(self: &mut TestCourt, claim: &mut Claim<T>) {
    self.act(claim, compose::stranger(), compose::draw_from_roll())
}

/// The profiles of its jury.
public fun jurors<T>(claim: &Claim<T>): vector<address> {
    let (_, agents) = testing::jury(claim.verification());
    agents.map!(|agent| agent.id())
}

/// All five accept, and commit to YES.
public fun commit_all<T>(self: &mut TestCourt, claim: &mut Claim<T>) {
    let (seats, agents) = testing::jury(claim.verification());
    seats.zip_do!(agents, |seat, agent| self.step(claim, agent.owner(), compose::accept(seat)));
    seats.zip_do!(agents, |seat, agent| {
        let commitment = testing::commitment(
            claim.verification_id(),
            agent.id(),
            seat,
            1,
            VOTE,
            EVIDENCE_ROOT,
            OUTPUT_HASH,
            RUN_HASH,
            testing::salt(RUN_KEY),
        );
        self.step(claim, compose::operator(), compose::approve(seat, RUN_HASH));
        self.step(claim, agent.owner(), compose::commit(seat, commitment))
    })
}

public fun reveal_all<T>(self: &mut TestCourt, claim: &mut Claim<T>) {
    let (seats, _) = testing::jury(claim.verification());
    seats.do!(|seat| {
        self.step(claim, compose::stranger(), compose::reveal(seat, VOTE, OUTPUT_HASH, RUN_KEY))
    })
}

/// A claim on which a jury has said YES, at a Truth Score of 9,000.
public fun certified<T>(self: &mut TestCourt, budget: u64): Claim<T> {
    let mut claim = self.frozen(budget);
    self.roll(&mut claim, @0x1);
    self.draw(&mut claim);
    self.commit_all(&mut claim);
    self.reveal_all(&mut claim);
    self.act(&mut claim, compose::stranger(), compose::finalize());
    claim
}
