/// One verification as a shared object, with its budget and bonds in the coin `T`. It is always
/// exactly one of undecided, certified and given up, and leaves only the first.
module openverdict::claim;

use openverdict::command::Signed;
use openverdict::record::{Self, Record};
use openverdict_registry::act::Act;
use openverdict_registry::bank::Bank;
use openverdict_registry::money;
use openverdict_registry::refusal::{Self, require};
use openverdict_rulings::authority::Authority;
use openverdict_rulings::ruling::Ruling;
use openverdict_verification::verification::Verification;
use sui::balance::{Self, Balance};
use sui::clock::Clock;

/// Clients read the first four fields by position.
public struct Claim<phantom T> has key {
    id: UID,
    verification_id: address,
    head: address,
    /// The digest of the transaction with its latest entry, from which a reader walks back.
    last_transaction: address,
    last_index: u64,
    /// These three let it take a step without the court.
    ledger: address,
    authority: Authority,
    /// Of the newest code that has taken a step in it.
    version: u64,
    vault: Balance<T>,
    verification: Verification,
}

/// An upgrade that must stop the old code raises this, and then `court::migrate` is called.
public(package) macro fun version(): u64 { 2 }

/// It stays the same across attempts, and is not the object's id.
public fun verification_id<T>(self: &Claim<T>): address { self.verification_id }

/// The hash of the statement, its criteria, its options and its source.
public fun content_hash<T>(self: &Claim<T>): address { self.verification.terms().content_hash() }

/// Before this time no outcome is proposed and no jury is drawn.
public fun starts_at_ms<T>(self: &Claim<T>): u64 { self.verification.starts_at_ms() }

/// Whether a proposal that nobody challenges can decide it, with no jury.
public fun is_optimistic<T>(self: &Claim<T>): bool { self.verification.terms().is_optimistic() }

public fun is_undecided<T>(self: &Claim<T>): bool { !self.verification.is_concluded() }

/// Whether it is undecided because a jury found that its time has not come.
public fun is_too_early<T>(self: &Claim<T>): bool { self.verification.is_too_early() }

/// Present while it is undecided because a jury's verdict is provisional. That has no `Ruling`.
public fun appeal_deadline_ms<T>(self: &Claim<T>): Option<u64> {
    self.verification.dispute().appeal_deadline_ms()
}

public fun is_certified<T>(self: &Claim<T>): bool { self.certificate_id().is_some() }

/// Whether it ended with no certificate: it gave up, or its creator cancelled it.
public fun gave_up<T>(self: &Claim<T>): bool { !self.is_undecided() && !self.is_certified() }

/// None unless it is certified.
public fun ruling<T>(self: &Claim<T>): Option<Ruling> { self.verification.ruling() }

/// The frozen `Certificate`, which holds the same ruling.
public fun certificate_id<T>(self: &Claim<T>): Option<ID> { self.verification.certificate() }

public(package) fun new<T>(
    verification: Verification,
    ledger: address,
    authority: &Authority,
    ctx: &mut TxContext,
): Claim<T> {
    Claim {
        id: object::new(ctx),
        verification_id: verification.id(),
        head: @0x0,
        last_transaction: @0x0,
        last_index: 0,
        ledger,
        authority: authority.delegate(),
        version: version!(),
        vault: balance::zero(),
        verification,
    }
}

#[allow(lint(share_owned))]
public(package) fun share<T>(self: Claim<T>) { transfer::share_object(self) }

public(package) fun head<T>(self: &Claim<T>): address { self.head }

public(package) fun verification<T>(self: &Claim<T>): &Verification { &self.verification }

public(package) fun verification_mut<T>(self: &mut Claim<T>): &mut Verification {
    &mut self.verification
}

/// Takes a step that concerns no other claim, and so cannot be held up by a congested court. It pays
/// nothing out.
public(package) fun step<T>(
    self: &mut Claim<T>,
    signed: Signed,
    funds: &mut Balance<T>,
    clock: &Clock,
    ctx: &mut TxContext,
) {
    require(self.version <= version!(), refusal::wrong_version!());
    let (id, attempt_id, action) = signed.as_step();
    let mut act = signed.authenticate(&self.authority, self.ledger, clock, ctx);
    self.verification.require_current(id, attempt_id);
    action.apply_local(&mut self.verification, &mut act, ctx);
    self.vault.join(money::take(funds, act.due()));
    let record = record::plain(self.last_index + 1, act.now_ms(), signed.into_bytes());
    self.link(record, act, ctx)
}

/// Moves the coins of a command that the rules have accepted, and adds it to the chain.
public(package) fun append<T>(
    self: &mut Claim<T>,
    record: Record,
    act: Act,
    funds: &mut Balance<T>,
    bank: &mut Bank,
    ctx: &mut TxContext,
) {
    self.vault.join(money::take(funds, act.due()));
    bank.settle(self.verification_id, &mut self.vault, &act, ctx);
    self.link(record, act, ctx)
}

fun link<T>(self: &mut Claim<T>, record: Record, act: Act, ctx: &TxContext) {
    self.last_index = record.index();
    self.version = version!();
    record.append(self.verification_id, &mut self.head, self.last_transaction, act.into_events());
    self.last_transaction = sui::address::from_bytes(*ctx.digest())
}

#[test_only]
public fun set_version_for_testing<T>(self: &mut Claim<T>, version: u64) { self.version = version }

#[test_only]
public fun vault_for_testing<T>(self: &Claim<T>): u64 { self.vault.value() }
