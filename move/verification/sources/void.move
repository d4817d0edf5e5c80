/// Why an attempt ended with no certificate.
module openverdict_verification::void;

use openverdict_registry::reader::Reader;

const INVALID_RUN: u8 = 9;

public struct Void has copy, drop, store {
    reason: u8,
    at_ms: u64,
    /// The seat whose run failed, and the blob with its failure record.
    jury_seat_id: Option<address>,
    record_hash: Option<address>,
}

public(package) macro fun missing_committee(): u8 { 5 }
public(package) macro fun missing_commit(): u8 { 6 }
public(package) macro fun missing_reveal(): u8 { 7 }
public(package) macro fun missing_evidence(): u8 { 8 }

/// The first four reasons are the ways in which a run fails.
public(package) fun read_failure(from: &mut Reader): u8 { from.read_code(1, 4) }

public(package) fun lapse(reason: u8, at_ms: u64): Void {
    Void { reason, at_ms, jury_seat_id: option::none(), record_hash: option::none() }
}

public(package) fun failure(reason: u8, at_ms: u64, seat_id: address, record_hash: address): Void {
    Void {
        reason,
        at_ms,
        jury_seat_id: option::some(seat_id),
        record_hash: option::some(record_hash),
    }
}

public(package) fun reason(self: &Void): u8 { self.reason }

public(package) fun at_ms(self: &Void): u64 { self.at_ms }

public(package) fun blames(self: &Void, jury_seat_id: address): bool {
    self.jury_seat_id.contains(&jury_seat_id)
}

/// An independent seat revealed a run that breaks the rules.
public(package) fun rejection(at_ms: u64, seat_id: address): Void {
    let jury_seat_id = option::some(seat_id);
    Void { reason: INVALID_RUN, at_ms, jury_seat_id, record_hash: option::none() }
}
