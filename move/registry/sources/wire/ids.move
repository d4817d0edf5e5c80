/// The one hash function, and the ids that follow from it. Every id is the hash of a label.
module openverdict_registry::ids;

const HEX_DIGITS: vector<u8> = b"0123456789abcdef";
const SUI_ED25519_FLAG: u8 = 0;

public struct Label has copy, drop (vector<u8>)

/// BLAKE2b-256.
public fun hash(bytes: &vector<u8>): address {
    sui::address::from_bytes(sui::hash::blake2b256(bytes))
}

public fun hash_of<T>(value: &T): address {
    hash(&std::bcs::to_bytes(value))
}

/// The Sui address that an Ed25519 public key controls.
public fun sui_address(key: address): address {
    let mut bytes = vector[SUI_ED25519_FLAG];
    bytes.append(key.to_bytes());
    hash(&bytes)
}

public fun verification(ledger: address, creator: address, nonce: address): address {
    Label(b"verification").hex(ledger).hex(creator).hex(nonce).id()
}

/// The first attempt has the verification's own id.
public fun attempt(verification_id: address, attempt: u8): address {
    if (attempt == 1) verification_id
    else Label(b"claim").hex(verification_id).nth(attempt as u64)
}

public fun seat(attempt_id: address, phase: u8, agent_profile_id: address): address {
    Label(b"seat").hex(attempt_id).number(phase as u64).hex(agent_profile_id).id()
}

/// What the seats that one change of the registry adds are numbered under.
public(package) fun agents(ledger: address, sequence: u64): Label {
    Label(b"agent").hex(ledger).number(sequence)
}

/// What a verification's tickets are numbered under.
public fun tickets(verification_id: address): Label {
    Label(b"ticket").hex(verification_id)
}

/// The ticket for a backer's share of the reward `ticket_id`.
public(package) fun share(ticket_id: address, staker: address): address {
    Label(b"share").hex(ticket_id).hex(staker).id()
}

public fun nth(self: Label, number: u64): address {
    self.number(number).id()
}

fun id(self: Label): address {
    hash(&self.0)
}

fun number(mut self: Label, number: u64): Label {
    self.0.append(b":");
    self.0.append(number.to_string().into_bytes());
    self
}

fun hex(mut self: Label, id: address): Label {
    let (digits, text) = (HEX_DIGITS, &mut self.0);
    text.append(b":0x");
    id.to_bytes().do_ref!(|byte| {
        text.push_back(digits[(*byte >> 4) as u64]);
        text.push_back(digits[(*byte & 0xf) as u64]);
    });
    self
}

#[test_only]
public fun agent_for_testing(ledger: address, sequence: u64, index: u64): address {
    agents(ledger, sequence).nth(index)
}
