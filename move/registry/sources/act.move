/// One command as it is carried out: who signed it and when, and what it has done so far. The rules
/// touch no coins. They leave here what the bank is to do once they have all agreed.
///
/// Only the court can make one, so only the court can have the rules emit an event.
module openverdict_registry::act;

use openverdict_registry::conduct::SeatConduct;
use openverdict_registry::payout::Payout;
use openverdict_registry::refusal::{Self, require};
use openverdict_rulings::authority::Authority;

public struct Act has drop {
    authority: Authority,
    signer: address,
    /// The Sui address that the signer controls.
    payee: address,
    now_ms: u64,
    /// The BCS of each event, for the chain's head.
    events: vector<vector<u8>>,
    /// What the signer pays into the claim's vault.
    due: u64,
    /// The seats that a draw has bound, reserves included.
    drawn: vector<address>,
    conduct: vector<SeatConduct>,
    payouts: vector<Payout>,
}

public struct Numbered<Event> has drop (u8, Event)

public fun new(authority: &Authority, signer: address, payee: address, now_ms: u64): Act {
    Act {
        authority: authority.delegate(),
        signer,
        payee,
        now_ms,
        events: vector[],
        due: 0,
        drawn: vector[],
        conduct: vector[],
        payouts: vector[],
    }
}

public fun authority(self: &Act): &Authority { &self.authority }

public fun signed_by(self: &Act): address { self.signer }

public fun payee(self: &Act): address { self.payee }

public fun now_ms(self: &Act): u64 { self.now_ms }

public fun require_signer(self: &Act, key: address) {
    require(self.signer == key, refusal::wrong_signer!())
}

public fun require_from(self: &Act, start_ms: u64) {
    require(self.now_ms >= start_ms, refusal::too_early!())
}

/// A deadline's own millisecond is in time.
public fun require_by(self: &Act, deadline_ms: u64) {
    require(self.now_ms <= deadline_ms, refusal::too_late!())
}

public fun require_past(self: &Act, deadline_ms: u64) {
    require(self.now_ms > deadline_ms, refusal::too_early!())
}

public fun note<Event: drop>(self: &mut Act, number: u8, event: Event) {
    self.events.push_back(std::bcs::to_bytes(&Numbered(number, event)))
}

public fun charge(self: &mut Act, amount: u64) { self.due = self.due + amount }

public fun bind(self: &mut Act, seats: vector<address>) { self.drawn.append(seats) }

public fun release(self: &mut Act, seats: vector<SeatConduct>) { self.conduct.append(seats) }

public fun pay_out(self: &mut Act, payout: Payout) { self.payouts.push_back(payout) }

public fun due(self: &Act): u64 { self.due }

public(package) fun drawn(self: &Act): &vector<address> { &self.drawn }

public(package) fun conduct(self: &Act): &vector<SeatConduct> { &self.conduct }

public fun payouts(self: &Act): &vector<Payout> { &self.payouts }

public fun into_events(self: Act): vector<vector<u8>> {
    let Act { events, .. } = self;
    events
}
