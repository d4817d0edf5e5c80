/// A model, and the family under which the draw counts it.
module openverdict_registry::listing;

use std::string::String;

const MAX_NAME_BYTES: u64 = 128;

public struct Listing has copy, drop, store {
    model_id: String,
    family: String,
}

public(package) fun new(model_id: String, family: String): Listing {
    Listing { model_id, family }
}

public(package) fun model_id(self: &Listing): &String { &self.model_id }

public(package) fun family(self: &Listing): &String { &self.family }

public(package) fun is_named(self: &Listing): bool {
    is_name(&self.model_id) && is_name(&self.family)
}

/// One model under two family names would defeat the family cap.
public(package) fun renames(self: &Listing, other: &Listing): bool {
    let (ours, theirs) = (self.model_id.as_bytes(), other.model_id.as_bytes());
    if (ours.length() != theirs.length() || &self.family == &other.family) return false;
    // From the end, since the models of one maker begin alike.
    let mut at = ours.length();
    while (at > 0 && lowercase(ours[at - 1]) == lowercase(theirs[at - 1])) at = at - 1;
    at == 0
}

fun is_name(name: &String): bool {
    !name.is_empty() && name.length() <= MAX_NAME_BYTES
}

fun lowercase(byte: u8): u8 {
    if (0x41 <= byte && byte <= 0x5a) byte + 0x20 else byte
}
