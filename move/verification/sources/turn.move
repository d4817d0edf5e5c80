/// One turn of the debate that fell to an independent seat.
module openverdict_verification::turn;

public struct Turn has drop, store {
    /// Its place in the debate, from 0.
    ordinal: u32,
    jury_seat_id: address,
    deadline_ms: u64,
    is_spoken: bool,
}

public(package) fun new(ordinal: u32, jury_seat_id: address, deadline_ms: u64): Turn {
    Turn { ordinal, jury_seat_id, deadline_ms, is_spoken: false }
}

public(package) fun ordinal(self: &Turn): u32 { self.ordinal }

public(package) fun jury_seat_id(self: &Turn): address { self.jury_seat_id }

public(package) fun deadline_ms(self: &Turn): u64 { self.deadline_ms }

public(package) fun is_spoken(self: &Turn): bool { self.is_spoken }

public(package) fun mark_spoken(self: &mut Turn) { self.is_spoken = true }
