/// Reads BCS strictly. `sui::bcs` takes a padded length, which would give a command two spellings:
/// Sui would record one that no replay can read.
module openverdict_registry::reader;

use openverdict_registry::refusal::{Self, require, or_refuse};
use std::string::String;

const MAX_LENGTH_SHIFT: u8 = 28;

public struct Reader has drop {
    bytes: vector<u8>,
    at: u64,
}

public fun new(bytes: vector<u8>): Reader {
    Reader { bytes, at: 0 }
}

public fun finish(self: Reader) {
    require(self.at == self.bytes.length(), refusal::malformed!())
}

public fun read_u8(self: &mut Reader): u8 {
    let at = self.advance(1);
    self.bytes[at]
}

/// A byte from `least` to `most`. It also reads the number of an enum's variant, since no enum has
/// enough of them to need a second byte.
public fun read_code(self: &mut Reader, least: u8, most: u8): u8 {
    let code = self.read_u8();
    require(least <= code && code <= most, refusal::malformed!());
    code
}

public fun read_bool(self: &mut Reader): bool {
    self.read_code(0, 1) == 1
}

public fun read_u16(self: &mut Reader): u16 {
    self.read_little_endian(2) as u16
}

public fun read_u32(self: &mut Reader): u32 {
    self.read_little_endian(4) as u32
}

public fun read_u64(self: &mut Reader): u64 {
    self.read_little_endian(8)
}

/// Any 32 bytes: an id, a hash or a key.
public fun read_address(self: &mut Reader): address {
    sui::address::from_bytes(self.read_bytes(32))
}

/// `count` bytes with no length before them.
public fun read_bytes(self: &mut Reader, count: u64): vector<u8> {
    let start = self.advance(count);
    let (source, mut bytes) = (&self.bytes, vector[]);
    start.range_do!(self.at, |at| bytes.push_back(source[at]));
    bytes
}

public fun read_string(self: &mut Reader): String {
    let length = self.read_length();
    or_refuse(self.read_bytes(length).try_to_string(), refusal::malformed!())
}

/// ULEB128, in as few bytes as it can have.
public fun read_length(self: &mut Reader): u64 {
    let (mut length, mut shift) = (0u64, 0u8);
    loop {
        let byte = self.read_u8();
        require(shift <= MAX_LENGTH_SHIFT && (byte != 0 || shift == 0), refusal::malformed!());
        length = length | (((byte & 0x7f) as u64) << shift);
        if (byte < 0x80) return length;
        shift = shift + 7;
    }
}

public macro fun read_option<$T>(
    $self: &mut Reader,
    $read: |&mut Reader| -> $T,
): Option<$T> {
    let self = $self;
    if (self.read_bool()) option::some($read(self)) else option::none()
}

public macro fun read_vector<$T>(
    $self: &mut Reader,
    $read: |&mut Reader| -> $T,
): vector<$T> {
    let self = $self;
    vector::tabulate!(self.read_length(), |_| $read(self))
}

fun read_little_endian(self: &mut Reader, count: u64): u64 {
    let (start, mut value) = (self.advance(count), 0u64);
    count.do!(|place| value = value | ((self.bytes[start + place] as u64) << (8 * place as u8)));
    value
}

/// Returns where the `count` bytes start.
fun advance(self: &mut Reader, count: u64): u64 {
    let start = self.at;
    self.at = start + count;
    require(self.at <= self.bytes.length(), refusal::malformed!());
    start
}
