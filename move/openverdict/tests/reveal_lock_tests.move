/// Seal's policy.
#[test_only]
module openverdict::reveal_lock_tests;

use openverdict::reveal_lock;

const DEADLINE_MS: u64 = 1_788_406_041_694;

#[test]
fun a_key_opens_one_millisecond_after_its_deadline() {
    approve(identity(), DEADLINE_MS + 1)
}

#[test, expected_failure(abort_code = 19, location = openverdict_registry::refusal)]
fun a_key_stays_shut_in_the_millisecond_of_its_deadline() {
    approve(identity(), DEADLINE_MS)
}

#[test, expected_failure(abort_code = 19, location = openverdict_registry::refusal)]
fun a_key_stays_shut_before_its_deadline() {
    approve(identity(), 0)
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_short_identity_never_opens() {
    approve(identity().take(72), 2 * DEADLINE_MS)
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_long_identity_never_opens() {
    approve(vector[identity(), vector[0]].flatten(), 2 * DEADLINE_MS)
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun an_empty_identity_never_opens() {
    approve(vector[], 2 * DEADLINE_MS)
}

fun identity(): vector<u8> {
    let (claim, seat, deadline_ms) = (@0xc1a1, @0x5ea7, DEADLINE_MS);
    vector[claim.to_bytes(), seat.to_bytes(), vector[1], std::bcs::to_bytes(&deadline_ms)].flatten()
}

fun approve(identity: vector<u8>, now_ms: u64) {
    let mut clock = sui::clock::create_for_testing(&mut tx_context::dummy());
    clock.set_for_testing(now_ms);
    reveal_lock::seal_approve(identity, &clock);
    clock.destroy_for_testing()
}
