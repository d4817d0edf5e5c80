/// The seats that juries are drawn from. Full, and with the longest names, it fits one object.
module openverdict_registry::roster;

use openverdict_registry::act::Act;
use openverdict_registry::agent::{Self, Agent, NewAgent, Stake};
use openverdict_registry::bank::Bank;
use openverdict_registry::events;
use openverdict_registry::ids::Label;
use openverdict_registry::money;
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_registry::search;
use sui::table::{Self, Table};

const MAX_SEATS: u64 = 512;

public struct Roster has store {
    /// Oldest first.
    active: vector<Agent>,
    /// By serial. A draw may still fall on a seat that left after its roster was fixed.
    retired: Table<u32, Agent>,
}

public(package) fun new(ctx: &mut TxContext): Roster {
    Roster { active: vector[], retired: table::new(ctx) }
}

public(package) fun active(self: &Roster): &vector<Agent> { &self.active }

public(package) fun position(self: &Roster, agent_profile_id: address): u64 {
    let index = self.active.find_index!(|agent| agent.id() == agent_profile_id);
    or_refuse(index, refusal::unknown_agent!())
}

public(package) fun register(
    self: &mut Roster,
    label: Label,
    profile: NewAgent,
    stake: Option<Stake>,
    act: &mut Act,
): Agent {
    self.require_room();
    let index = self.active.length();
    let (serial, id) = ((index + self.retired.length()) as u32, label.nth(index));
    self.active.push_back(agent::new(serial, id, profile, stake));
    events::agent_registered(act, id, profile, stake);
    self.active[index]
}

/// Whoever retires a staked seat, its bond starts on the way back to its staker.
public(package) fun retire(self: &mut Roster, index: u64, bank: &mut Bank, act: &mut Act) {
    let agent = self.active.remove(index);
    events::agent_retired(act, agent.id());
    let available_at_ms = agent.staker().map!(|staker| {
        let available_at_ms = act.now_ms() + money::unstake_delay_ms!();
        events::unstake_requested(act, agent.id(), staker, available_at_ms);
        available_at_ms
    });
    bank.retire_seat(agent.id(), available_at_ms);
    self.retired.add(agent.serial(), agent)
}

public(package) fun set_manifest_hash(self: &mut Roster, index: u64, manifest_hash: address) {
    self.active[index].profile_mut().set_manifest_hash(manifest_hash)
}

/// Refuses a profile that could not be added now, or could never be drawn.
public(package) fun require_could_seat(self: &Roster, profile: NewAgent) {
    self.require_room();
    let mut seats = self.active;
    seats.push_back(agent::new(0, @0x0, profile, option::none()));
    search::require_seats_fit(&seats, self.active.length())
}

/// The serials of the seats that no party runs or staked, and whose key is not benched. They must
/// admit a jury. Each of `earlier` is left out in turn, if they still do without it.
public fun fix(
    self: &Roster,
    parties: &vector<address>,
    benched: &vector<address>,
    earlier: &vector<address>,
): vector<u32> {
    let mut eligible = vector[];
    self.active.do_ref!(|agent| {
        let is_out = parties.contains(&agent.owner())
            || benched.contains(&agent.owner())
            || agent.staker().is_some_and!(|staker| parties.contains(staker));
        if (!is_out) eligible.push_back(*agent)
    });
    search::any(&eligible, vector[]);
    earlier.do_ref!(|id| {
        let rest = eligible.filter!(|agent| agent.id() != *id);
        if (rest.length() < eligible.length() && search::is_possible(&rest)) eligible = rest
    });
    eligible.map_ref!(|agent| agent.serial())
}

/// The seats that `fix` named. Nothing that a draw or a jury reads of a seat can change.
public fun recall(self: &Roster, serials: &vector<u32>): vector<Agent> {
    let (active, mut at) = (&self.active, 0);
    serials.map_ref!(|serial| {
        while (at < active.length() && active[at].serial() < *serial) at = at + 1;
        if (at < active.length() && active[at].serial() == *serial) active[at]
        else self.retired[*serial]
    })
}

fun require_room(self: &Roster) {
    require(self.active.length() < MAX_SEATS, refusal::roster_full!())
}
