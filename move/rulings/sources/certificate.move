/// How a verification ended, as a frozen object, which any transaction can read without waiting its
/// turn. Each ends in exactly one of the two.
module openverdict_rulings::certificate;

use openverdict_rulings::authority::Authority;
use openverdict_rulings::ruling::Ruling;

public struct Certificate has key {
    id: UID,
    ruling: Ruling,
    /// The frozen `EvidenceBundle` of each round.
    evidence_bundles: vector<ID>,
    /// The frozen `RevealedVote`s of the last round.
    votes: vector<ID>,
}

/// The verification gave up, or its creator cancelled it.
public struct NoCertificate has key {
    id: UID,
    verification_id: address,
}

public fun ruling(self: &Certificate): &Ruling { &self.ruling }

public fun verification_id(self: &NoCertificate): address { self.verification_id }

/// Freezes a `Certificate`, and returns its id.
public fun publish(
    _: &Authority,
    ruling: Ruling,
    evidence_bundles: vector<ID>,
    votes: vector<ID>,
    ctx: &mut TxContext,
): ID {
    let certificate = Certificate { id: object::new(ctx), ruling, evidence_bundles, votes };
    let id = object::id(&certificate);
    transfer::freeze_object(certificate);
    id
}

public fun publish_none(_: &Authority, verification_id: address, ctx: &mut TxContext) {
    transfer::freeze_object(NoCertificate { id: object::new(ctx), verification_id })
}

#[test_only]
public fun cited_for_testing(self: &Certificate): (vector<ID>, vector<ID>) {
    (self.evidence_bundles, self.votes)
}
