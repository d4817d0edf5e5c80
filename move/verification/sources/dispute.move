/// What has come of a challenged proposal: its provisional verdict, and the appeals so far.
module openverdict_verification::dispute;

/// Each costs a search of the roster.
const SEATS_AVOIDED: u64 = 10;

public struct Dispute has drop, store {
    /// Present while a verdict can be appealed, or waits to be made final.
    appeal_deadline_ms: Option<u64>,
    /// That verdict's outcome. None if the jury found it too early.
    outcome: Option<u8>,
    appeals: vector<Appeal>,
    /// The seats that the next draw avoids, the latest first.
    earlier_seats: vector<address>,
}

public struct Appeal has copy, drop, store {
    appellant: address,
    bond: u64,
    /// The provisional outcome that it says is wrong.
    against: Option<u8>,
}

public(package) fun new(): Dispute {
    Dispute {
        appeal_deadline_ms: option::none(),
        outcome: option::none(),
        appeals: vector[],
        earlier_seats: vector[],
    }
}

public fun appeal_deadline_ms(self: &Dispute): Option<u64> { self.appeal_deadline_ms }

public(package) fun outcome(self: &Dispute): Option<u8> { self.outcome }

public(package) fun appeals(self: &Dispute): vector<Appeal> { self.appeals }

public(package) fun earlier_seats(self: &Dispute): &vector<address> { &self.earlier_seats }

public(package) fun open_window(self: &mut Dispute, outcome: Option<u8>, deadline_ms: u64) {
    self.outcome = outcome;
    self.appeal_deadline_ms = option::some(deadline_ms)
}

public(package) fun close_window(self: &mut Dispute) { self.appeal_deadline_ms = option::none() }

/// `jury` gave the verdict that is appealed.
public(package) fun add_appeal(
    self: &mut Dispute,
    appellant: address,
    bond: u64,
    mut jury: vector<address>,
) {
    self.appeals.push_back(Appeal { appellant, bond, against: self.outcome });
    jury.append(self.earlier_seats);
    while (jury.length() > SEATS_AVOIDED) { jury.pop_back(); };
    self.earlier_seats = jury;
    self.close_window()
}

public(package) fun appellant(self: &Appeal): address { self.appellant }

public(package) fun bond(self: &Appeal): u64 { self.bond }

public(package) fun against(self: &Appeal): Option<u8> { self.against }
