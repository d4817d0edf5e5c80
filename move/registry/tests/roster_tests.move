/// A full roster against the size of a Sui object.
#[test_only]
module openverdict_registry::roster_tests;

use openverdict_registry::act;
use openverdict_registry::agent::{Self, NewAgent};
use openverdict_registry::catalog;
use openverdict_registry::ids;
use openverdict_registry::reader;
use openverdict_registry::roster;
use openverdict_rulings::authority;
use std::bcs::to_bytes;
use std::unit_test::destroy;

/// Sui's limit, less room for the dynamic field around the value.
const MAX_VALUE_BYTES: u64 = 256_000 - 1_000;

#[test]
fun a_full_roster_and_a_full_catalog_each_fit_one_object() {
    let (mut roster, mut catalog) = (roster::new(&mut tx_context::dummy()), catalog::new());
    let (label, stake) = (ids::agents(@0x1, 0), option::some(agent::new_stake(@0x2, 1)));
    let mut act = act::new(&authority::for_testing(), @0x0, @0x0, 0);
    let mut name = vector::tabulate!(128, |_| 0x2d);
    512u64.do!(|number| {
        *&mut name[126] = 0x61 + (number / 26 as u8);
        *&mut name[127] = 0x61 + (number % 26 as u8);
        let profile = profile(name);
        roster.register(label, profile, stake, &mut act);
        catalog.list(*profile.listing(), &vector[], &mut act)
    });
    assert!(to_bytes(&roster).length() <= MAX_VALUE_BYTES);
    assert!(to_bytes(&catalog).length() <= MAX_VALUE_BYTES);
    destroy(roster);
    destroy(catalog)
}

#[test, expected_failure(abort_code = 12, location = openverdict_registry::refusal)]
fun the_roster_takes_no_513th_seat() {
    let mut roster = roster::new(&mut tx_context::dummy());
    let (label, mut act) = (ids::agents(@0x1, 0), act::new(&authority::for_testing(), @0x0, @0x0, 0));
    let profile = profile(b"a");
    513u64.do!(|_| roster.register(label, profile, option::none(), &mut act));
    abort
}

fun profile(name: vector<u8>): NewAgent {
    let (key, name) = (@0x3.to_bytes(), to_bytes(&name));
    agent::read_profile(&mut reader::new(vector[key, key, name, name, vector[1, 0]].flatten()))
}
