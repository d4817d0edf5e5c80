/// Votes, their commitments, the quorum and the Truth Score.
module openverdict_verification::vote;

use openverdict_registry::ids;
use openverdict_registry::reader::Reader;
use openverdict_registry::refusal::{Self, require};
use openverdict_rulings::ruling;

const YES: u8 = 1;
const NO: u8 = 2;
const UNSURE: u8 = 3;
/// An option's code is its number plus this.
const OPTION_CODES: u8 = 16;
const MAX_OPTIONS: u8 = 16;
const QUORUM: u64 = 4;
/// Certainty, in basis points.
const MAX_BPS: u16 = 10_000;
const SALT_DOMAIN: vector<u8> = b"OPENVERDICT_SALT_V1";

public struct Vote has copy, drop, store {
    outcome: u8,
    confidence_bps: u16,
}

/// `VotePreimageV1`, whose hash is a commitment.
public struct Preimage has drop, store {
    attempt_id: address,
    agent_profile_id: address,
    jury_seat_id: address,
    phase: u8,
    vote: Vote,
    evidence_root: vector<u8>,
    output_hash: vector<u8>,
    run_hash: vector<u8>,
    salt: vector<u8>,
}

/// A vote that matched its commitment. It is frozen.
public struct RevealedVote has key {
    id: UID,
    preimage: Preimage,
    revealed_at_ms: u64,
}

/// Round one is research; round two is the table vote.
public(package) fun read_phase(from: &mut Reader): u8 { from.read_code(1, 2) }

public(package) fun read_outcome(from: &mut Reader): u8 {
    let code = from.read_code(YES, OPTION_CODES + MAX_OPTIONS);
    require(code <= UNSURE || code > OPTION_CODES, refusal::malformed!());
    code
}

/// Refuses an outcome that a claim with this many `options` does not have.
public(package) fun require_among(outcome: u8, options: u8) {
    let is_known = if (outcome > OPTION_CODES) outcome - OPTION_CODES <= options
    else options == 0 || outcome == UNSURE;
    require(is_known, refusal::unknown_outcome!())
}

public(package) fun is_unsure(outcome: u8): bool { outcome == UNSURE }

/// Whether it says that something has happened, and so can be right before the deadline.
public(package) fun is_event(outcome: u8): bool { outcome != NO && outcome != UNSURE }

public(package) fun option_of(outcome: u8): Option<u8> {
    if (outcome > OPTION_CODES) option::some(outcome - OPTION_CODES) else option::none()
}

public(package) fun read(from: &mut Reader): Vote {
    Vote { outcome: read_outcome(from), confidence_bps: from.read_u16() }
}

public(package) fun outcome(self: &Vote): u8 { self.outcome }

public(package) fun confidence_bps(self: &Vote): u16 { self.confidence_bps }

public(package) fun validate(self: &Vote) {
    require(self.confidence_bps <= MAX_BPS, refusal::invalid_confidence!())
}

/// The salt follows from the run's key, so whoever can open a run can reveal its vote.
public(package) fun salt(run_key: address): vector<u8> {
    let mut bytes = SALT_DOMAIN;
    bytes.append(run_key.to_bytes());
    sui::hash::blake2b256(&bytes)
}

public(package) fun preimage(
    attempt_id: address,
    agent_profile_id: address,
    jury_seat_id: address,
    phase: u8,
    vote: Vote,
    evidence_root: address,
    output_hash: address,
    run_hash: address,
    salt: vector<u8>,
): Preimage {
    Preimage {
        attempt_id,
        agent_profile_id,
        jury_seat_id,
        phase,
        vote,
        evidence_root: evidence_root.to_bytes(),
        output_hash: output_hash.to_bytes(),
        run_hash: run_hash.to_bytes(),
        salt,
    }
}

public(package) fun commitment(self: &Preimage): address { ids::hash_of(self) }

/// Freezes a `RevealedVote`, and returns its id.
public(package) fun publish(preimage: Preimage, revealed_at_ms: u64, ctx: &mut TxContext): ID {
    let revealed = RevealedVote { id: object::new(ctx), preimage, revealed_at_ms };
    let id = object::id(&revealed);
    transfer::freeze_object(revealed);
    id
}

/// The outcome that at least four votes share.
public(package) fun quorum(votes: &vector<Vote>): Option<u8> {
    let index = votes.find_index!(|vote| votes.count!(|it| it.outcome == vote.outcome) >= QUORUM);
    index.map!(|index| votes[index].outcome)
}

/// What a final round's votes come to.
public(package) fun agreed(votes: &vector<Vote>): u8 { quorum(votes).get_with_default(UNSURE) }

public(package) fun result_of(outcome: u8): u8 {
    match (outcome) {
        YES => ruling::yes!(),
        NO => ruling::no!(),
        UNSURE => ruling::unresolved!(),
        _ => ruling::answered!(),
    }
}

/// The mean probability that the claim is true, rounded half up. There must be a vote.
public(package) fun truth_score_bps(votes: &vector<Vote>): u16 {
    let mut sum = 0;
    votes.do_ref!(|vote| sum = sum + (vote.probability_bps() as u64));
    ((sum + votes.length() / 2) / votes.length()) as u16
}

fun probability_bps(self: &Vote): u16 {
    match (self.outcome) {
        YES => self.confidence_bps,
        NO => MAX_BPS - self.confidence_bps,
        _ => MAX_BPS / 2,
    }
}
