/// Seal's policy for run keys: anyone may have one once its reveal deadline has passed.
module openverdict::reveal_lock;

use openverdict_registry::reader;
use openverdict_registry::refusal::{Self, require};
use sui::clock::Clock;

/// `id` is the 73 bytes of a claim's id, a seat's, the phase and the deadline. Key servers dry-run
/// this, each on its own node, so it changes nothing and reads nothing but the clock.
///
/// It has no version gate: a withheld vote must open whatever has become of the court.
entry fun seal_approve(id: vector<u8>, clock: &Clock) {
    let mut from = reader::new(id);
    let (_claim_id, _seat_id, _phase) = (from.read_address(), from.read_address(), from.read_u8());
    let reveal_deadline_ms = from.read_u64();
    from.finish();
    require(clock.timestamp_ms() > reveal_deadline_ms, refusal::too_early!())
}
