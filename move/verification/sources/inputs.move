/// What the court supplies to a rule from outside the verification.
module openverdict_verification::inputs;

public struct Inputs has drop {
    /// The head of the verification's own chain, before this command.
    chain_head: address,
    registry_head: address,
    /// For a roll.
    seed: Option<address>,
    /// For a certificate: how many verifications have this content hash, this one included.
    same_content_claims: Option<u32>,
    /// Whether the command carries the awaited round of the beacon.
    beacon_signed: bool,
}

public fun new(
    chain_head: address,
    registry_head: address,
    seed: Option<address>,
    same_content_claims: Option<u32>,
    beacon_signed: bool,
): Inputs {
    Inputs { chain_head, registry_head, seed, same_content_claims, beacon_signed }
}

public(package) fun chain_head(self: &Inputs): address { self.chain_head }

public(package) fun registry_head(self: &Inputs): address { self.registry_head }

public(package) fun seed(self: &Inputs): address { self.seed.destroy_some() }

public(package) fun same_content_claims(self: &Inputs): u32 {
    self.same_content_claims.destroy_some()
}

public(package) fun beacon_signed(self: &Inputs): bool { self.beacon_signed }
