/// An accepted command as Sui keeps it. Records form hash chains: one for each verification, one
/// for the registry and one for the bank. A head also covers the events, so a replay that reaches
/// it has reached the same events.
module openverdict::record;

use openverdict_registry::ids;

const DOMAIN: vector<u8> = b"OPENVERDICT_SUI_ENTRY_V1";

public struct Record has copy, drop, store {
    /// Its place. An entry that goes through the court takes the next multiple of 1,024, and one
    /// that concerns only its claim follows that claim's last.
    index: u64,
    time_ms: u64,
    /// The BCS of the signed command.
    command: vector<u8>,
    registry_head: Option<address>,
    seed: Option<address>,
    same_content_claims: Option<u32>,
    /// Empty. An upgrade may put further inputs here.
    later_fields: vector<u8>,
}

public struct Recorded has copy, drop {
    /// The verification's id, all zeros for the registry or all ones for the bank.
    chain: address,
    record: Record,
    head: address,
    /// The transaction with the verification's entry before this one, if there is one.
    previous_transaction: address,
}

/// The BCS of a bank command's events. Nobody replays the bank, so a client reads them here.
public struct Collected has copy, drop { events: vector<vector<u8>> }

public struct Link has drop {
    domain: vector<u8>,
    previous: address,
    record: Record,
    events: vector<vector<u8>>,
}

public(package) fun new(
    index: u64,
    time_ms: u64,
    command: vector<u8>,
    registry_head: Option<address>,
    seed: Option<address>,
    same_content_claims: Option<u32>,
): Record {
    Record {
        index,
        time_ms,
        command,
        registry_head,
        seed,
        same_content_claims,
        later_fields: vector[],
    }
}

/// A record whose rule takes nothing from outside its chain.
public(package) fun plain(index: u64, time_ms: u64, command: vector<u8>): Record {
    new(index, time_ms, command, option::none(), option::none(), option::none())
}

public(package) fun index(self: &Record): u64 { self.index }

public(package) fun announce_collection(events: vector<vector<u8>>) {
    sui::event::emit(Collected { events })
}

public(package) fun head(self: &Record, previous: address, events: vector<vector<u8>>): address {
    ids::hash_of(&Link { domain: DOMAIN, previous, record: *self, events })
}

/// Emits the record, and moves `head` on to it.
public(package) fun append(
    self: Record,
    chain: address,
    head: &mut address,
    previous_transaction: address,
    events: vector<vector<u8>>,
) {
    *head = self.head(*head, events);
    sui::event::emit(Recorded { chain, record: self, head: *head, previous_transaction })
}

#[test_only]
public fun recorded_for_testing(event: &Recorded): (address, Option<address>, address, address) {
    (event.chain, event.record.seed, event.head, event.previous_transaction)
}
