/// The test VM cannot verify an attestation, so these start from its fields.
#[test_only]
module openverdict_attested::seat_tests;

use openverdict_attested::seat::{Self, AttestedSeat};
use std::unit_test::{assert_eq, destroy};

fun image(byte: u8): vector<vector<u8>> {
    vector::tabulate!(3, |_| vector::tabulate!(48, |_| byte))
}

fun attested(key: Option<vector<u8>>, byte: u8): AttestedSeat {
    seat::new(key, image(byte), 5, &mut tx_context::dummy())
}

#[test]
fun it_names_its_key_and_only_its_own_image() {
    let seat = attested(option::some(@0xa.to_bytes()), 7);
    assert_eq!(seat.key(), @0xa);
    assert!(seat.runs(&image(7)) && !seat.runs(&image(8)));
    destroy(seat)
}

#[test, expected_failure(abort_code = seat::ENotMeasured)]
fun debug_mode_is_refused() { destroy(attested(option::some(@0xa.to_bytes()), 0)) }

#[test, expected_failure(abort_code = seat::ENoSeatKey)]
fun a_document_with_no_key_is_refused() { destroy(attested(option::none(), 7)) }
