/// What can be tested of a beacon on a VM that has no BLS12-381.
#[test_only]
module openverdict_registry::beacon_tests;

use openverdict_registry::beacon;
use std::unit_test::assert_eq;

#[test]
fun a_round_is_signed_as_the_sha_256_of_its_big_endian_number() {
    // printf '\0\0\0\0\0\0\x03\xe8' | sha256sum
    let expected = x"f652498d092acd949bad74e40683bf3824fb817980504a0c7e6722cfc5a9c0a3";
    assert_eq!(beacon::message(1_000), expected)
}
