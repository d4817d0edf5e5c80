/// A command has one spelling.
#[test_only]
module openverdict::decoding_tests;

use openverdict::command;
use openverdict::compose;
use openverdict_registry::reader;
use std::unit_test::assert_eq;

#[test]
fun the_commands_that_the_other_tests_spoil_are_sound() {
    let profile = compose::profile(@0x1, b"family", 3);
    let commands = vector[
        compose::change(0, compose::pause(1)),
        compose::change(0, compose::delist(x"02c3a9")),
        compose::change(0, compose::admit(profile, @0x2)),
        compose::step(@0x1, @0x1, compose::propose(3, 0)),
        compose::step(@0x1, @0x1, vector[13]),
    ];
    commands.do!(|it| assert_eq!(command::decode(signed(it)).into_bytes(), signed(it)));
}

#[test]
fun lengths_of_several_bytes_are_read() {
    let lengths = vector[x"00", x"7f", x"8001", x"ac02", x"808001"];
    let read = lengths.map!(|bytes| reader::new(bytes).read_length());
    assert_eq!(read, vector[0, 127, 128, 300, 16_384]);
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun no_bytes_are_no_command() {
    command::decode(vector[]);
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_trailing_byte_is_refused() {
    let mut bytes = signed(compose::change(0, compose::pause(1)));
    bytes.push_back(0);
    command::decode(bytes);
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_missing_byte_is_refused() {
    let mut bytes = signed(compose::change(0, compose::pause(1)));
    bytes.pop_back();
    command::decode(bytes);
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_boolean_is_0_or_1() {
    command::decode(signed(compose::change(0, compose::pause(2))));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_padded_length_is_refused() {
    command::decode(signed(compose::change(0, compose::delist(x"8200c3a9"))));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_length_of_eleven_bytes_is_refused() {
    command::decode(signed(compose::change(0, compose::delist(x"8080808080808080808001"))));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_length_past_the_end_is_refused() {
    command::decode(signed(compose::change(0, compose::delist(x"ffffffff07"))));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun text_is_utf_8() {
    command::decode(signed(compose::change(0, compose::delist(x"02c328"))));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_padded_variant_is_refused() {
    command::decode(signed(compose::change(0, x"890001")));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun an_unknown_action_is_refused() {
    command::decode(signed(compose::step(@0x1, @0x1, vector[15])));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun an_outcome_of_0_is_refused() {
    command::decode(signed(compose::step(@0x1, @0x1, compose::propose(0, 0))));
}

#[test, expected_failure(abort_code = 1000, location = openverdict_registry::refusal)]
fun a_fourth_role_is_refused() {
    let profile = compose::profile(@0x1, b"family", 4);
    command::decode(signed(compose::change(0, compose::admit(profile, @0x2))));
}

fun signed(command: vector<u8>): vector<u8> { compose::signed(compose::admin(), @0x1, command) }
