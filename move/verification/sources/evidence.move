/// What a round's jurors were shown, fixed before they saw it.
module openverdict_verification::evidence;

/// It is frozen.
public struct EvidenceBundle has key {
    id: UID,
    attempt_id: address,
    phase: u8,
    /// Of the Merkle tree over the sources.
    root: address,
    manifest_hash: address,
    source_count: u16,
    frozen_at_ms: u64,
}

/// Freezes an `EvidenceBundle`, and returns its id.
public(package) fun publish(
    attempt_id: address,
    phase: u8,
    root: address,
    manifest_hash: address,
    source_count: u16,
    frozen_at_ms: u64,
    ctx: &mut TxContext,
): ID {
    let id = object::new(ctx);
    let bundle_id = id.to_inner();
    transfer::freeze_object(EvidenceBundle {
        id,
        attempt_id,
        phase,
        root,
        manifest_hash,
        source_count,
        frozen_at_ms,
    });
    bundle_id
}
