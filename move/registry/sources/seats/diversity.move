/// Who may sit together. A jury is five seats with five different keys, at most two of a model
/// family, at most three of a role, a skeptic and a source checker. Its two reserves are one more
/// of each of those roles, with keys of their own and no family cap.
module openverdict_registry::diversity;

use openverdict_registry::agent::{Self, Agent};

const FAMILY_CAP: u64 = 2;
const MIN_FAMILIES: u64 = 3;
const ROLE_CAP: u64 = 3;

public(package) macro fun jury_size(): u64 { 5 }
public(package) macro fun seats_drawn(): u64 { 7 }

/// Whether `candidate` can join a partial `jury` within the caps.
public fun fits_jury(jury: &vector<Agent>, candidate: &Agent): bool {
    let (family, role) = (candidate.family(), candidate.role());
    jury.count!(|seat| seat.family() == family) < FAMILY_CAP
        && jury.count!(|seat| seat.role() == role) < ROLE_CAP
        && has_own_key(jury, candidate)
}

public(package) fun has_own_key(seats: &vector<Agent>, candidate: &Agent): bool {
    let owner = candidate.owner();
    seats.all!(|seat| seat.owner() != owner)
}

public(package) fun has_role(seats: &vector<Agent>, role: u8): bool {
    seats.any!(|seat| seat.role() == role)
}

/// The first required role that nobody on `jury` has.
public fun lacking_role(jury: &vector<Agent>): Option<u8> {
    if (!has_role(jury, agent::skeptic!())) option::some(agent::skeptic!())
    else if (!has_role(jury, agent::source_checker!())) option::some(agent::source_checker!())
    else option::none()
}

/// Rules out the rosters on which a search would take longest to fail.
public(package) fun is_plainly_possible(roster: &vector<Agent>): bool {
    has_distinct!(roster, MIN_FAMILIES, |_| true, |seat| *seat.family())
        && has_distinct!(roster, seats_drawn!(), |_| true, |seat| seat.owner())
        && has_two_keys(roster, agent::skeptic!())
        && has_two_keys(roster, agent::source_checker!())
}

fun has_two_keys(roster: &vector<Agent>, role: u8): bool {
    has_distinct!(roster, 2, |seat| seat.role() == role, |seat| seat.owner())
}

macro fun has_distinct<$T: drop>(
    $roster: &vector<Agent>,
    $wanted: u64,
    $counts: |&Agent| -> bool,
    $value: |&Agent| -> $T,
): bool {
    let (roster, mut seen) = ($roster, vector<$T>[]);
    roster.any!(|seat| {
        if ($counts(seat)) {
            let value = $value(seat);
            if (!seen.contains(&value)) seen.push_back(value);
        };
        seen.length() == $wanted
    })
}
