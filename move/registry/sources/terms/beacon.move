/// A drand chain of the scheme `bls-unchained-g1-rfc9380`, which keeps run keys until their reveal
/// deadline and may seed the draw. Its rounds count from 1.
module openverdict_registry::beacon;

use openverdict_registry::ids;
use openverdict_registry::reader::Reader;

const SEED_DOMAIN: vector<u8> = b"OPENVERDICT_BEACON_SEED_V1";
const KEY_BYTES: u64 = 96;
const SIGNATURE_BYTES: u64 = 48;
const LOCKED_KEY_BYTES: u64 = 176;

public struct Beacon has copy, drop, store {
    public_key: vector<u8>,
    /// When round 1 was published.
    genesis_ms: u64,
    period_ms: u64,
}

/// What a seat did with its run's key when it committed.
public enum Escrow has copy, drop {
    Locked { round: u64, key: vector<u8> },
    /// The seat could not lock it. Its vote counts all the same.
    Failed,
}

public(package) fun read(from: &mut Reader): Beacon {
    Beacon {
        public_key: from.read_bytes(KEY_BYTES),
        genesis_ms: from.read_u64(),
        period_ms: from.read_u64(),
    }
}

public fun read_signature(from: &mut Reader): vector<u8> {
    from.read_bytes(SIGNATURE_BYTES)
}

public fun read_escrow(from: &mut Reader): Escrow {
    match (from.read_code(0, 1)) {
        0 => Escrow::Locked { round: from.read_u64(), key: from.read_bytes(LOCKED_KEY_BYTES) },
        _ => Escrow::Failed,
    }
}

public(package) fun genesis_ms(self: &Beacon): u64 { self.genesis_ms }

public(package) fun period_ms(self: &Beacon): u64 { self.period_ms }

/// The first round that is published later than `time_ms`.
public fun round_after(self: &Beacon, time_ms: u64): u64 {
    if (time_ms < self.genesis_ms) 1 else (time_ms - self.genesis_ms) / self.period_ms + 2
}

public fun time_of(self: &Beacon, round: u64): u64 {
    self.genesis_ms + (round - 1) * self.period_ms
}

public fun signed(self: &Beacon, round: u64, signature: &vector<u8>): bool {
    sui::bls12381::bls12381_min_sig_verify(signature, &self.public_key, &message(round))
}

/// What a beacon signs: the SHA-256 of the round's number, big-endian.
public(package) fun message(round: u64): vector<u8> {
    let mut number = std::bcs::to_bytes(&round);
    number.reverse();
    std::hash::sha2_256(number)
}

/// Two claims that wait for one round still get different juries.
public fun seed(signature: vector<u8>, attempt_id: address): address {
    ids::hash(&vector[SEED_DOMAIN, signature, attempt_id.to_bytes()].flatten())
}

/// Nobody can see yet whether a lock holds the right key. A seat whose lock does not is slashed
/// like any other if its vote stays hidden.
public fun fits(beacon: Option<Beacon>, escrow: Option<Escrow>, reveal_ms: u64): bool {
    if (beacon.is_none() || escrow.is_none()) return beacon.is_none() && escrow.is_none();
    match (escrow.destroy_some()) {
        Escrow::Locked { round, .. } => round == beacon.borrow().round_after(reveal_ms),
        Escrow::Failed => true,
    }
}
