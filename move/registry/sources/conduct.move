/// How a drawn seat served, and what that costs it.
module openverdict_registry::conduct;

use openverdict_registry::agent::Agent;
use openverdict_registry::money;

/// The share of its stake that one offence costs a seat.
const SLASH_BPS: u16 = 2_000;

public struct SeatConduct has copy, drop {
    agent_profile_id: address,
    conduct: u8,
    /// What its bond loses, or all that is left of the bond if that is less.
    slashed: u64,
    /// Whether it is left out of this verification's later draws.
    sits_out: bool,
}

public macro fun served(): u8 { 1 }
public macro fun revealed_late(): u8 { 2 }
public macro fun missed_reveal(): u8 { 3 }
public macro fun missed_commit(): u8 { 4 }
public macro fun failed(): u8 { 5 }
/// It declined, or let its offer pass.
public macro fun declined(): u8 { 6 }
/// The attempt was voided through no fault of its own.
public macro fun interrupted(): u8 { 7 }
/// It was never called on.
public macro fun reserve(): u8 { 8 }
public(package) macro fun conducts(): u64 { 8 }

/// An operator's seat fails when a provider does, so only withholding a vote is its offence. An
/// independent seat's silence cannot be told from a veto.
///
/// Declining is no offence, unless no reserve fits and so the attempt is voided.
public fun of(agent: &Agent, conduct: u8, jury_fell_short: bool): SeatConduct {
    let independent = agent.profile().is_independent();
    let withheld = conduct == revealed_late!() || conduct == missed_reveal!();
    let fell_silent = conduct == missed_commit!() || conduct == failed!();
    let left_it_short = jury_fell_short && conduct == declined!();
    let is_offence = withheld || ((fell_silent || left_it_short) && independent);
    SeatConduct {
        agent_profile_id: agent.id(),
        conduct,
        slashed: if (is_offence) slash_of(agent.staked()) else 0,
        sits_out: is_offence && independent,
    }
}

/// What one offence costs a stake of `amount`.
public(package) fun slash_of(amount: u64): u64 { money::share(amount, SLASH_BPS) }

public(package) fun agent_profile_id(self: &SeatConduct): address { self.agent_profile_id }

/// From 0.
public(package) fun conduct_index(self: &SeatConduct): u64 { (self.conduct - served!()) as u64 }

public(package) fun slashed(self: &SeatConduct): u64 { self.slashed }

public fun sits_out(self: &SeatConduct): bool { self.sits_out }
