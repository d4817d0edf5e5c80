/// A roster, fixed before anyone could know the seed that will draw from it.
module openverdict_verification::schedule;

/// Far shorter than unstaking takes, so that every seat on a fixed roster still has its bond.
const LIFETIME_MS: u64 = 3_600_000;

/// A claim's terms say which of `seed` and `round` it has.
public struct Schedule has drop, store {
    /// From `sui::random`.
    seed: Option<address>,
    /// Of the beacon.
    round: Option<u64>,
    at_ms: u64,
    registry_head: address,
    /// The serials of the eligible seats.
    eligible: vector<u32>,
}

public(package) fun new(
    seed: Option<address>,
    round: Option<u64>,
    at_ms: u64,
    registry_head: address,
    eligible: vector<u32>,
): Schedule {
    Schedule { seed, round, at_ms, registry_head, eligible }
}

public(package) fun seed(self: &Schedule): address { self.seed.destroy_some() }

public(package) fun round(self: &Schedule): u64 { self.round.destroy_some() }

public(package) fun expires_at_ms(self: &Schedule): u64 { self.at_ms + LIFETIME_MS }

public(package) fun registry_head(self: &Schedule): address { self.registry_head }

public(package) fun eligible(self: &Schedule): &vector<u32> { &self.eligible }
