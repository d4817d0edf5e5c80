/// The shared object that holds what all claims have in common. Its id is the ledger's, which
/// signatures cover. All that grows is in dynamic fields, so its own size never does.
module openverdict::court;

use openverdict::claim::{Self, Claim};
use openverdict::command::{Self, Signed};
use openverdict::record::{Self, Record};
use openverdict_registry::act::{Self, Act};
use openverdict_registry::bank::{Self, Bank};
use openverdict_registry::ids;
use openverdict_registry::refusal::{Self, require};
use openverdict_registry::registry::Registry;
use openverdict_registry::terms::Terms;
use openverdict_rulings::authority::{Self, Authority, FoundingCap};
use openverdict_rulings::request::Request;
use openverdict_verification::inputs;
use openverdict_verification::question;
use openverdict_verification::verification;
use sui::balance::{Self, Balance};
use sui::clock::Clock;
use sui::sui::SUI;
use sui::table::{Self, Table};

/// Between two entries of the court, a claim takes far fewer steps of its own than this.
const INDEX_STEP: u64 = 1_024;
const REGISTRY_CHAIN: address = @0x0;
const BANK_CHAIN: address = @0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff;

/// Clients read the fields by position, as far as `openings`.
public struct Court has key {
    id: UID,
    version: u64,
    /// The number of entries that have gone through it.
    size: u64,
    registry_head: address,
    /// By sequence. They are few, and no node prunes a live object.
    registry_log: Table<u64, Record>,
    /// By the id of any attempt.
    claims: Table<address, Located>,
    bank: Bank,
    /// The id of each verification, in the order of their openings. An operator follows this, since
    /// nodes prune events.
    openings: Table<u64, address>,
    authority: Authority,
    bank_head: address,
    /// The court's own id. Only a test, whose commands are signed beforehand, gives it another.
    ledger: address,
    /// How many verifications have each statement.
    askings: Table<address, u32>,
    /// Absent until it is founded.
    registry: Option<Registry>,
}

/// Founds the registry and migrates the court. All else that an admin does, it signs.
public struct AdminCap has key, store { id: UID }

public struct Located has copy, drop, store {
    /// The shared `Claim`.
    object: address,
    verification_id: address,
    /// Of the entry that opened it.
    index: u64,
}

/// Shares the court, and gives the sender its `AdminCap`.
public fun create(cap: FoundingCap, ctx: &mut TxContext) {
    share(cap, option::none(), ctx)
}

/// Hands the court over to this version of the package, and shuts older versions out of it.
entry fun migrate(self: &mut Court, _: &AdminCap) {
    require(self.version < claim::version!(), refusal::wrong_version!());
    self.version = claim::version!()
}

public(package) fun require_version(self: &Court) {
    require(self.version == claim::version!(), refusal::wrong_version!())
}

public(package) fun change_registry(
    self: &mut Court,
    signed: Signed,
    funds: &mut Balance<SUI>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let (sequence, change) = signed.as_change();
    let mut act = signed.authenticate(&self.authority, self.ledger, clock, ctx);
    require(sequence == self.registry_log.length(), refusal::stale_sequence!());
    change.apply(&mut self.registry, self.ledger, sequence, &mut self.bank, funds, &mut act, ctx);
    let record = record::plain(self.next_index(), act.now_ms(), signed.into_bytes());
    self.registry_log.add(sequence, record);
    record.append(REGISTRY_CHAIN, &mut self.registry_head, @0x0, act.into_events())
}

public(package) fun collect<T>(
    self: &mut Court,
    signed: Signed,
    funds: &mut Balance<SUI>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let (nonce, action) = signed.as_collection();
    let mut act = signed.authenticate(&self.authority, self.ledger, clock, ctx);
    self.bank.use_nonce(act.signed_by(), nonce);
    action.apply<T>(&mut self.bank, funds, &mut act, ctx);
    let record = record::plain(self.next_index(), act.now_ms(), signed.into_bytes());
    let events = act.into_events();
    record::announce_collection(events);
    record.append(BANK_CHAIN, &mut self.bank_head, @0x0, events)
}

public(package) fun open<T>(
    self: &mut Court,
    signed: Signed,
    is_fact_check: bool,
    funds: &mut Balance<T>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let (nonce, terms) = signed.as_opening();
    let act = signed.authenticate(&self.authority, self.ledger, clock, ctx);
    // The signature does not cover `T`, so a relayer could open the claim in a worthless coin.
    require(ctx.sender() == act.payee(), refusal::wrong_signer!());
    if (is_fact_check) terms.require_fact_check();
    let id = ids::verification(self.ledger, act.signed_by(), nonce);
    self.add_claim(id, terms, signed.into_bytes(), act, funds, ctx)
}

public(package) fun ask(self: &mut Court, request: Request, clock: &Clock, ctx: &mut TxContext) {
    let (id, now_ms) = (request.verification_id(), clock.timestamp_ms());
    let (options, source, deadline) = (request.options(), request.source(), request.deadline_ms());
    let (statement, criteria, start, mut funds) = request.into_parts(&self.authority);
    let (sender, budget) = (ctx.sender(), funds.value());
    let act = act::new(&self.authority, sender, sender, now_ms);
    let (registry, ledger) = (&self.registry, self.ledger);
    let terms =
        question::terms(registry, statement, criteria, options, source, start, deadline, budget, now_ms);
    let command =
        command::ask(ledger, id, statement, criteria, start, budget, options, source, deadline, &act);
    self.add_claim(id, terms, command, act, &mut funds, ctx);
    funds.destroy_zero()
}

/// A step that reads the registry or moves the bank. `seed` is for a roll, and `beacon_signed` for a
/// draw from a beacon.
public(package) fun step<T>(
    self: &mut Court,
    claim: &mut Claim<T>,
    signed: Signed,
    seed: Option<address>,
    beacon_signed: bool,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    let (id, attempt_id, action) = signed.as_step();
    let mut act = signed.authenticate(&self.authority, self.ledger, clock, ctx);
    claim.verification().require_current(id, attempt_id);

    let asking = claim.verification().terms().asking_hash();
    let count = if (action.finalizes()) option::some(self.askings[asking]) else option::none();
    let inputs = inputs::new(claim.head(), self.registry_head, seed, count, beacon_signed);
    action.apply(claim.verification_mut(), self.registry.borrow(), &inputs, &mut act, ctx);

    let latest = claim.verification().attempt().attempt_id();
    // An appeal or a rehearing begins its attempt without the court.
    if (!self.claims.contains(latest)) {
        let located = self.claims[id];
        self.claims.add(latest, located)
    };
    let cited = if (action.fixes_roster()) option::some(self.registry_head) else option::none();
    let (index, command) = (self.next_index(), signed.into_bytes());
    let record = record::new(index, act.now_ms(), command, cited, seed, count);
    let mut nothing = balance::zero();
    claim.append(record, act, &mut nothing, &mut self.bank, ctx);
    nothing.destroy_zero()
}

fun add_claim<T>(
    self: &mut Court,
    id: address,
    terms: Terms,
    command: vector<u8>,
    mut act: Act,
    funds: &mut Balance<T>,
    ctx: &mut TxContext,
) {
    require(!self.claims.contains(id), refusal::already_exists!());
    let opened = verification::open(id, terms, &self.registry, self.registry_head, &mut act);
    let mut claim = claim::new<T>(opened, self.ledger, &self.authority, ctx);
    let (index, position) = (self.next_index(), self.openings.length());
    self.claims.add(id, Located { object: object::id_address(&claim), verification_id: id, index });
    self.openings.add(position, id);
    self.count_asking(terms.asking_hash());
    let cited = option::some(self.registry_head);
    let record = record::new(index, act.now_ms(), command, cited, option::none(), option::none());
    claim.append(record, act, funds, &mut self.bank, ctx);
    claim.share()
}

#[allow(lint(self_transfer))]
fun share(cap: FoundingCap, ledger: Option<address>, ctx: &mut TxContext) {
    let id = object::new(ctx);
    let ledger = ledger.destroy_or!(id.to_address());
    transfer::share_object(Court {
        id,
        version: claim::version!(),
        size: 0,
        registry_head: @0x0,
        registry_log: table::new(ctx),
        claims: table::new(ctx),
        bank: bank::new(ctx),
        openings: table::new(ctx),
        authority: authority::new(cap),
        bank_head: @0x0,
        ledger,
        askings: table::new(ctx),
        registry: option::none(),
    });
    transfer::transfer(AdminCap { id: object::new(ctx) }, ctx.sender())
}

fun next_index(self: &mut Court): u64 {
    self.size = self.size + 1;
    (self.size - 1) * INDEX_STEP
}

fun count_asking(self: &mut Court, statement: address) {
    if (!self.askings.contains(statement)) self.askings.add(statement, 0);
    let count = &mut self.askings[statement];
    *count = *count + 1
}

/// As `create`, for commands that were signed for `ledger`.
#[test_only]
public fun share_for_testing(ledger: address, ctx: &mut TxContext) {
    share(authority::founding_cap_for_testing(ctx), option::some(ledger), ctx)
}

#[test_only]
public fun opening_for_testing(self: &Court, position: u64): address { self.openings[position] }

#[test_only]
public fun size(self: &Court): u64 { self.size }

#[test_only]
public fun registry_head(self: &Court): address { self.registry_head }

/// The shared `Claim` that has the attempt `attempt_id`.
#[test_only]
public fun claim_object(self: &Court, attempt_id: address): ID {
    self.claims[attempt_id].object.to_id()
}

#[test_only]
public fun seat_bytes_for_testing(self: &Court, agent_profile_id: address): vector<u8> {
    self.bank.seat_bytes_for_testing(agent_profile_id)
}

#[test_only]
public fun burned_for_testing(self: &Court): u64 { self.bank.burned_for_testing() }

/// The registry's log, the claims, the nonces and the tickets.
#[test_only]
public fun tables_for_testing(
    self: &Court,
): (&Table<u64, Record>, &Table<address, Located>, &Table<address, u64>, &sui::bag::Bag) {
    let (nonces, tickets) = self.bank.tables_for_testing();
    (&self.registry_log, &self.claims, nonces, tickets)
}

#[test_only]
public fun set_version_for_testing(self: &mut Court, version: u64) { self.version = version }
