/// A challenger's case. It is in the record whole, so that neither side can withhold it.
module openverdict_verification::objection;

use openverdict_registry::reader::Reader;
use std::string::String;

const MAX_REASON_CHARS: u64 = 500;
const MAX_URLS: u64 = 5;
const MAX_URL_BYTES: u64 = 2_048;
const ASCII_WHITESPACE: vector<u8> = b" \t\n\x0c\r";

public struct Objection has copy, drop {
    reason: String,
    /// Counter-evidence.
    urls: vector<String>,
}

public(package) fun read(from: &mut Reader): Objection {
    Objection { reason: from.read_string(), urls: from.read_vector!(|from| from.read_string()) }
}

public(package) fun is_sound(self: &Objection): bool {
    let (reason, whitespace) = (self.reason.as_bytes(), ASCII_WHITESPACE);
    reason.count!(|byte| starts_character(*byte)) <= MAX_REASON_CHARS
        && reason.any!(|byte| !whitespace.contains(byte))
        && self.urls.length() <= MAX_URLS
        && self.urls.all!(|url| url.length() <= MAX_URL_BYTES)
}

fun starts_character(utf8_byte: u8): bool {
    utf8_byte & 0xc0 != 0x80
}
