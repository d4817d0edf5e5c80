/// What a certificate says. Only the court can make a `Ruling`, and it makes at most one for
/// each verification. Its bytes are those of the Rust rules' `Certificate`.
module openverdict_rulings::ruling;

use openverdict_rulings::authority::Authority;
use std::string::String;
use sui::vec_map::{Self, VecMap};

/// The number of that later field.
const OPTION: u8 = 1;

public struct Ruling has copy, drop, store {
    verification_id: address,
    claim_id: address,
    content_hash: address,
    result: u8,
    reviewed: bool,
    truth_score_bps: Option<u16>,
    final_phase: Option<u8>,
    jury_seat_ids: vector<address>,
    evidence_roots: vector<address>,
    min_sites: u8,
    search_provider: String,
    attempt: u8,
    same_content_claims: u32,
    chain_head: address,
    /// That of the draw, or without one that of the opening.
    registry_head: address,
    finalized_at_ms: u64,
    /// What an upgrade adds, by its number: a published struct can gain no field.
    later_fields: VecMap<u8, vector<u8>>,
}

/// What a consumer binds to. Anyone can ask the same question again, under another id.
public fun verification_id(self: &Ruling): address { self.verification_id }

/// The hash of the statement, its criteria, its options and its source.
public fun content_hash(self: &Ruling): address { self.content_hash }

public fun is_yes(self: &Ruling): bool { self.result == yes!() }

public fun is_no(self: &Ruling): bool { self.result == no!() }

public fun is_unresolved(self: &Ruling): bool { self.result == unresolved!() }

/// For a question with options, the answer's number, from 1. None if it is unresolved.
public fun option(self: &Ruling): Option<u8> { self.later_field(OPTION).map!(|bcs| bcs[0]) }

/// Whether a jury gave it. If not, it is a bonded proposal that nobody challenged.
public fun is_reviewed(self: &Ruling): bool { self.reviewed }

/// The jury's mean probability that the statement is true, from 0 to 10,000. None without a jury,
/// and for a question with options.
public fun truth_score_bps(self: &Ruling): Option<u16> { self.truth_score_bps }

public macro fun yes(): u8 { 1 }
public macro fun no(): u8 { 2 }
public macro fun unresolved(): u8 { 4 }
public macro fun answered(): u8 { 5 }

public fun new(
    _: &Authority,
    verification_id: address,
    claim_id: address,
    content_hash: address,
    result: u8,
    truth_score_bps: Option<u16>,
    final_phase: Option<u8>,
    jury_seat_ids: vector<address>,
    evidence_roots: vector<address>,
    min_sites: u8,
    search_provider: String,
    attempt: u8,
    same_content_claims: u32,
    chain_head: address,
    registry_head: address,
    finalized_at_ms: u64,
): Ruling {
    Ruling {
        verification_id,
        claim_id,
        content_hash,
        result,
        reviewed: final_phase.is_some(),
        truth_score_bps,
        final_phase,
        jury_seat_ids,
        evidence_roots,
        min_sites,
        search_provider,
        attempt,
        same_content_claims,
        chain_head,
        registry_head,
        finalized_at_ms,
        later_fields: vec_map::empty(),
    }
}

/// The BCS of a field that an upgrade added. None if the ruling is older than the field.
public fun later_field(self: &Ruling, number: u8): Option<vector<u8>> {
    self.later_fields.try_get(&number)
}

public fun with_later_field(mut self: Ruling, _: &Authority, number: u8, bcs: vector<u8>): Ruling {
    self.later_fields.insert(number, bcs);
    self
}

public fun with_option(self: Ruling, authority: &Authority, number: u8): Ruling {
    self.with_later_field(authority, OPTION, vector[number])
}
