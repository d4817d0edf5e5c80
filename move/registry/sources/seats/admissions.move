/// Seats that wait for their stake. Were a stake enough, a stranger could register a key of its own
/// as one that the operator runs, and veto verdicts at no cost.
module openverdict_registry::admissions;

use openverdict_registry::agent::NewAgent;
use openverdict_registry::refusal::{Self, or_refuse};

const MAX_ADMITTED: u64 = 64;

/// Oldest first.
public struct Admissions has store (vector<Admission>)

/// Leave for `staker` to open this seat, or to move its independent seat to this manifest.
public struct Admission has drop, store {
    profile: NewAgent,
    staker: address,
}

public(package) fun new(): Admissions { Admissions(vector[]) }

public(package) fun contains(self: &Admissions, manifest_hash: address, staker: address): bool {
    self.find(manifest_hash, staker).is_some()
}

/// The oldest gives way if there are too many.
public(package) fun add(self: &mut Admissions, profile: NewAgent, staker: address) {
    if (self.0.length() >= MAX_ADMITTED) { self.0.remove(0); };
    self.0.push_back(Admission { profile, staker })
}

public(package) fun take(self: &mut Admissions, manifest_hash: address, staker: address): NewAgent {
    let index = or_refuse(self.find(manifest_hash, staker), refusal::not_admitted!());
    self.0.remove(index).profile
}

fun find(self: &Admissions, manifest_hash: address, staker: address): Option<u64> {
    self.0.find_index!(|it| it.profile.manifest_hash() == manifest_hash && it.staker == staker)
}
