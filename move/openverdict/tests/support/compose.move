/// Commands, byte by byte.
///
/// Move cannot sign. So the keys here are the 14 spellings of Ed25519's points of small order, for
/// which one fixed signature is valid on every message under ZIP 215. The real check still runs.
#[test_only]
module openverdict::compose;

use std::bcs::to_bytes;

const KEYS: vector<address> = vector[
    @0x0100000000000000000000000000000000000000000000000000000000000000,
    @0x0100000000000000000000000000000000000000000000000000000000000080,
    @0xecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f,
    @0xecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff,
    @0x0000000000000000000000000000000000000000000000000000000000000000,
    @0x0000000000000000000000000000000000000000000000000000000000000080,
    @0x26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05,
    @0x26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc85,
    @0xc7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a,
    @0xc7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa,
    @0xedffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f,
    @0xedffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff,
    @0xeeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f,
    @0xeeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff,
];
const NO_BEACON: vector<u8> = vector[0, 0];
/// From one deadline to the next.
const RUNG_MS: u64 = 100_000;

public fun admin(): address { key(0) }

public fun operator(): address { key(1) }

public fun creator(): address { key(2) }

public fun stranger(): address { key(3) }

/// From 0 to 9.
public fun seat_key(number: u64): address { key(4 + number) }

public fun signed(signer: address, ledger: address, command: vector<u8>): vector<u8> {
    let signature = vector[key(0).to_bytes(), @0x0.to_bytes()].flatten();
    let expires_at_ms = 1_000_000_000u64;
    let head = vector[vector[2], ledger.to_bytes(), to_bytes(&expires_at_ms)].flatten();
    vector[head, command, signer.to_bytes(), signature].flatten()
}

public fun change(sequence: u64, change: vector<u8>): vector<u8> {
    vector[vector[0], to_bytes(&sequence), change].flatten()
}

public fun found(): vector<u8> { tagged(0, vector[operator().to_bytes()]) }

/// Fewer than 128 profiles.
public fun enroll(profiles: vector<vector<u8>>, retire: vector<address>): vector<u8> {
    tagged(1, vector[vector[profiles.length() as u8], profiles.flatten(), to_bytes(&retire)])
}

public fun admit(profile: vector<u8>, staker: address): vector<u8> {
    tagged(2, vector[profile, staker.to_bytes()])
}

public fun stake(manifest_hash: address, amount: u64): vector<u8> {
    tagged(3, vector[manifest_hash.to_bytes(), to_bytes(&amount)])
}

public fun unstake(agent_profile_id: address): vector<u8> {
    tagged(4, vector[agent_profile_id.to_bytes()])
}

public fun delist(spelled_model_id: vector<u8>): vector<u8> { tagged(7, vector[spelled_model_id]) }

public fun pause(code: u8): vector<u8> { vector[9, code] }

/// Run by the operator. Its model is named after its family, and its manifest's hash is its key.
public fun profile(owner: address, family: vector<u8>, role: u8): vector<u8> {
    let (key, name) = (owner.to_bytes(), to_bytes(&family));
    vector[key, key, name, name, vector[role, 0]].flatten()
}

/// A claim whose whole budget is the committee's. With a `bond` it is optimistic.
public fun open(nonce: address, budget: u64, bond: Option<u64>): vector<u8> {
    let window_ms = to_bytes(&1_000u64);
    let optimistic = bond.map!(|bond| tagged(1, vector[to_bytes(&bond), window_ms, window_ms]));
    let terms = vector[
        content_hash().to_bytes(),
        @0x5.to_bytes(), // submission
        to_bytes(&0u64), // evidence cutoff
        vector[0, 2], // at once, two sites
        to_bytes(&b"corpus"),
        vector::tabulate!(7, |rung| to_bytes(&((rung + 1) * RUNG_MS))).flatten(),
        vector[0, budget, 0].map!(|amount| to_bytes(&amount)).flatten(),
        optimistic.destroy_or!(vector[0]),
        NO_BEACON,
        vector[0], // later fields
    ];
    tagged(1, vector[nonce.to_bytes(), terms.flatten()])
}

public fun content_hash(): address { @0xc0 }

public fun step(verification_id: address, attempt_id: address, action: vector<u8>): vector<u8> {
    tagged(2, vector[verification_id.to_bytes(), attempt_id.to_bytes(), action])
}

public fun freeze_evidence(root: address): vector<u8> {
    tagged(0, vector[vector[1], root.to_bytes(), @0x6.to_bytes(), to_bytes(&1u16)])
}

public fun draw(): vector<u8> { vector[1] }

public fun finalize(): vector<u8> { vector[3] }

public fun lapse(): vector<u8> { vector[4] }

public fun give_up(): vector<u8> { vector[6] }

public fun propose(outcome: u8, bond: u64): vector<u8> {
    tagged(7, vector[vector[outcome], to_bytes(&bond)])
}

public fun cancel(): vector<u8> { vector[9] }

public fun roll(): vector<u8> { vector[12] }

public fun draw_from_roll(): vector<u8> { vector[13] }

public fun accept(seat: address): vector<u8> { on_seat(seat, 0, vector[]) }

public fun approve(seat: address, run_hash: address): vector<u8> {
    on_seat(seat, 3, vector[run_hash.to_bytes(), @0x7.to_bytes()])
}

public fun commit(seat: address, commitment: address): vector<u8> {
    on_seat(seat, 4, vector[commitment.to_bytes(), vector[0]])
}

public fun reveal(seat: address, vote: vector<u8>, output: address, run_key: address): vector<u8> {
    on_seat(seat, 5, vector[vote, output.to_bytes(), run_key.to_bytes()])
}

public fun withdraw(nonce: u64, ticket_id: address): vector<u8> {
    tagged(3, vector[to_bytes(&nonce), vector[1], ticket_id.to_bytes()])
}

public fun reclaim(nonce: u64, agent_profile_id: address): vector<u8> {
    tagged(3, vector[to_bytes(&nonce), vector[2], agent_profile_id.to_bytes()])
}

fun on_seat(seat: address, action: u8, fields: vector<vector<u8>>): vector<u8> {
    tagged(2, vector[seat.to_bytes(), vector[1, action], fields.flatten()])
}

fun tagged(variant: u8, fields: vector<vector<u8>>): vector<u8> {
    vector[vector[variant], fields.flatten()].flatten()
}

fun key(number: u64): address {
    let keys = KEYS;
    keys[number]
}
