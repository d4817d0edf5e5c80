/// What the court's tests need of this package's insides.
#[test_only]
module openverdict_verification::testing;

use openverdict_registry::agent::Agent;
use openverdict_registry::reader;
use openverdict_verification::verification::Verification;
use openverdict_verification::vote;

/// The id of each seat of its jury, and who is in it.
public fun jury(verification: &Verification): (vector<address>, vector<Agent>) {
    let jury = verification.attempt().jury();
    (jury.seat_ids(), jury.seats().map_ref!(|seat| *seat.agent()))
}

public fun salt(run_key: address): vector<u8> { vote::salt(run_key) }

/// `vote` is its BCS.
public fun commitment(
    attempt_id: address,
    agent_profile_id: address,
    jury_seat_id: address,
    phase: u8,
    vote: vector<u8>,
    evidence_root: address,
    output_hash: address,
    run_hash: address,
    salt: vector<u8>,
): address {
    vote::preimage(
        attempt_id,
        agent_profile_id,
        jury_seat_id,
        phase,
        vote::read(&mut reader::new(vote)),
        evidence_root,
        output_hash,
        run_hash,
        salt,
    ).commitment()
}
