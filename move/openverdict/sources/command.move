/// Signed commands, in the BCS of the Rust rules. Anyone may relay one: only its signer matters.
///
/// A wallet signs no bare message. So a party's own money commands may instead name its address as
/// their signer, with a marker for a signature, and must then be sent by that address.
module openverdict::command;

use openverdict_registry::act::{Self, Act};
use openverdict_registry::bank_action::{Self, BankAction};
use openverdict_registry::ids;
use openverdict_registry::reader::{Self, Reader};
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_registry::registry_change::{Self, RegistryChange};
use openverdict_registry::terms::{Self, Terms};
use openverdict_rulings::authority::Authority;
use openverdict_verification::claim_action::{Self, ClaimAction};
use std::string::String;
use sui::clock::Clock;
use sui::ed25519::ed25519_verify;

const DOMAIN: vector<u8> = b"OPENVERDICT_COMMAND";
const VERSION: u8 = 2;
/// The number of the Rust rules' `Command::Ask`.
const ASK: u8 = 5;
const KEY_BYTES: u64 = 32;
const SIGNATURE_BYTES: u64 = 64;
/// Every byte of the marker. Its scalar is above the group's order, so no key gives it.
const MARKER_BYTE: u8 = 0xff;

public struct Signed has drop {
    bytes: vector<u8>,
    version: u8,
    ledger: address,
    expires_at_ms: u64,
    command: Command,
    signer: address,
    signature: vector<u8>,
}

public enum Command has copy, drop {
    Registry(Change),
    Open(Opening),
    Claim(Step),
    Bank(Collection),
}

public struct Change has copy, drop { sequence: u64, change: RegistryChange }

public struct Opening has copy, drop { nonce: address, terms: Terms }

public struct Step has copy, drop {
    verification_id: address,
    attempt_id: address,
    action: ClaimAction,
}

public struct Collection has copy, drop { nonce: u64, action: BankAction }

public struct Asking has drop {
    version: u8,
    ledger: address,
    expires_at_ms: u64,
    variant: u8,
    verification_id: address,
    statement: String,
    criteria: Option<String>,
    not_before_ms: Option<u64>,
    budget: u64,
    options: vector<String>,
    source: Option<String>,
    deadline_ms: Option<u64>,
    signer: address,
}

/// The command by which the sender asks in words. Only the court writes one, so that nobody can
/// choose its id: `decode` does not read it.
public(package) fun ask(
    ledger: address,
    verification_id: address,
    statement: String,
    criteria: Option<String>,
    not_before_ms: Option<u64>,
    budget: u64,
    options: vector<String>,
    source: Option<String>,
    deadline_ms: Option<u64>,
    act: &Act,
): vector<u8> {
    let mut bytes = std::bcs::to_bytes(&Asking {
        version: VERSION,
        ledger,
        expires_at_ms: act.now_ms(),
        variant: ASK,
        verification_id,
        statement,
        criteria,
        not_before_ms,
        budget,
        options,
        source,
        deadline_ms,
        signer: act.signed_by(),
    });
    SIGNATURE_BYTES.do!(|_| bytes.push_back(MARKER_BYTE));
    bytes
}

public(package) fun decode(bytes: vector<u8>): Signed {
    let mut from = reader::new(bytes);
    let signed = Signed {
        bytes,
        version: from.read_u8(),
        ledger: from.read_address(),
        expires_at_ms: from.read_u64(),
        command: read_command(&mut from),
        signer: from.read_address(),
        signature: from.read_bytes(SIGNATURE_BYTES),
    };
    from.finish();
    signed
}

/// Checks that the signer meant this command for this ledger at this time.
public(package) fun authenticate(
    self: &Signed,
    authority: &Authority,
    ledger: address,
    clock: &Clock,
    ctx: &TxContext,
): Act {
    let now_ms = clock.timestamp_ms();
    require(self.version == VERSION, refusal::unknown_version!());
    require(self.ledger == ledger, refusal::wrong_ledger!());
    terms::require_in_range(self.expires_at_ms);
    require(now_ms <= self.expires_at_ms, refusal::expired!());

    if (self.signature.all!(|byte| *byte == MARKER_BYTE)) {
        require(self.signer == ctx.sender() && self.moves_own_money(), refusal::bad_signature!());
        return act::new(authority, self.signer, self.signer, now_ms)
    };
    let (bytes, domain) = (&self.bytes, DOMAIN);
    let mut message = std::bcs::to_bytes(&domain);
    (bytes.length() - KEY_BYTES - SIGNATURE_BYTES).do!(|at| message.push_back(bytes[at]));
    let is_signed = ed25519_verify(&self.signature, &self.signer.to_bytes(), &message);
    require(is_signed, refusal::bad_signature!());
    act::new(authority, self.signer, ids::sui_address(self.signer), now_ms)
}

public(package) fun into_bytes(self: Signed): vector<u8> {
    let Signed { bytes, .. } = self;
    bytes
}

/// The number of changes before it, and the change.
public(package) fun as_change(self: &Signed): (u64, RegistryChange) {
    let Change { sequence, change } = expected(match (&self.command) {
        Command::Registry(change) => option::some(*change),
        _ => option::none(),
    });
    (sequence, change)
}

/// The nonce that names the verification, and its terms.
public(package) fun as_opening(self: &Signed): (address, Terms) {
    let Opening { nonce, terms } = expected(match (&self.command) {
        Command::Open(opening) => option::some(*opening),
        _ => option::none(),
    });
    (nonce, terms)
}

/// The verification's id, the attempt's, and the action.
public(package) fun as_step(self: &Signed): (address, address, ClaimAction) {
    let Step { verification_id, attempt_id, action } = expected(match (&self.command) {
        Command::Claim(step) => option::some(*step),
        _ => option::none(),
    });
    (verification_id, attempt_id, action)
}

/// The number of the signer's bank commands before it, and the action.
public(package) fun as_collection(self: &Signed): (u64, BankAction) {
    let Collection { nonce, action } = expected(match (&self.command) {
        Command::Bank(collection) => option::some(*collection),
        _ => option::none(),
    });
    (nonce, action)
}

fun moves_own_money(self: &Signed): bool {
    match (&self.command) {
        Command::Registry(it) => it.change.stakes() || it.change.unstakes(),
        Command::Open(_) => false,
        Command::Claim(it) => it.action.posts_bond(),
        Command::Bank(it) => it.action.moves_own_money(),
    }
}

fun expected<T>(kind: Option<T>): T {
    or_refuse(kind, refusal::wrong_entry!())
}

fun read_command(from: &mut Reader): Command {
    match (from.read_code(0, 3)) {
        0 => Command::Registry(Change {
            sequence: from.read_u64(),
            change: registry_change::read(from),
        }),
        1 => Command::Open(Opening { nonce: from.read_address(), terms: terms::read(from) }),
        2 => Command::Claim(Step {
            verification_id: from.read_address(),
            attempt_id: from.read_address(),
            action: claim_action::read(from),
        }),
        _ => Command::Bank(Collection { nonce: from.read_u64(), action: bank_action::read(from) }),
    }
}
