/// A seat on the roster.
module openverdict_registry::agent;

use openverdict_registry::listing::{Self, Listing};
use openverdict_registry::reader::Reader;
use std::string::String;

public struct Agent has copy, drop, store {
    /// How many seats were registered before it. Four bytes name it in a fixed roster.
    serial: u32,
    id: address,
    profile: NewAgent,
    /// Absent for a seat that the admin enrolled.
    stake: Option<Stake>,
}

/// What the rules need to know of a manifest.
public struct NewAgent has copy, drop, store {
    owner: address,
    manifest_hash: address,
    listing: Listing,
    role: u8,
    /// Whether someone other than the operator runs it.
    independent: bool,
}

public struct Stake has copy, drop, store {
    /// Takes the seat's rewards, and alone can take the bond back.
    staker: address,
    /// What opened the seat. Slashes are shares of this.
    amount: u64,
}

public(package) macro fun skeptic(): u8 { 1 }
public(package) macro fun source_checker(): u8 { 2 }
public(package) macro fun investigator(): u8 { 3 }

public(package) fun new(serial: u32, id: address, profile: NewAgent, stake: Option<Stake>): Agent {
    Agent { serial, id, profile, stake }
}

public(package) fun serial(self: &Agent): u32 { self.serial }

public fun id(self: &Agent): address { self.id }

public fun profile(self: &Agent): &NewAgent { &self.profile }

public(package) fun profile_mut(self: &mut Agent): &mut NewAgent { &mut self.profile }

public(package) fun stake(self: &Agent): Option<Stake> { self.stake }

public fun owner(self: &Agent): address { self.profile.owner }

public(package) fun family(self: &Agent): &String { self.profile.listing.family() }

public(package) fun role(self: &Agent): u8 { self.profile.role }

public fun staker(self: &Agent): Option<address> {
    self.stake.map_ref!(|stake| stake.staker)
}

public(package) fun staked(self: &Agent): u64 {
    if (self.stake.is_some()) self.stake.borrow().amount else 0
}

public(package) fun new_stake(staker: address, amount: u64): Stake {
    Stake { staker, amount }
}

public(package) fun is_from(self: &Stake, staker: address): bool { self.staker == staker }

public(package) fun read_profile(from: &mut Reader): NewAgent {
    NewAgent {
        owner: from.read_address(),
        manifest_hash: from.read_address(),
        listing: listing::new(from.read_string(), from.read_string()),
        role: from.read_code(skeptic!(), investigator!()),
        independent: from.read_bool(),
    }
}

public(package) fun listing(self: &NewAgent): &Listing { &self.listing }

public fun is_independent(self: &NewAgent): bool { self.independent }

public(package) fun manifest_hash(self: &NewAgent): address { self.manifest_hash }

public(package) fun set_manifest_hash(self: &mut NewAgent, manifest_hash: address) {
    self.manifest_hash = manifest_hash
}
