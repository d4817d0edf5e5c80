/// The exhaustive search behind the draw and the feasibility guard.
module openverdict_registry::search;

use openverdict_registry::agent::{Self, Agent};
use openverdict_registry::diversity::{Self, fits_jury, has_own_key};
use openverdict_registry::refusal::{Self, or_refuse};

/// The other seats of a draw rule out at most six keys and two families.
const PER_FAMILY: u64 = 6 + 1;
const PER_KEY: u64 = 2 + 1;
const PER_ROLE: u64 = 6 * PER_KEY + 2 * PER_FAMILY + 1;

public struct Panel has drop {
    jury: vector<Agent>,
    reserves: vector<Agent>,
}

public(package) fun panel(jury: vector<Agent>, reserves: vector<Agent>): Panel {
    Panel { jury, reserves }
}

public fun into_jury_and_reserves(self: Panel): (vector<Agent>, vector<Agent>) {
    let Panel { jury, reserves } = self;
    (jury, reserves)
}

/// The first valid panel in the order of `roster` whose jury begins with `jury`.
public(package) fun first(roster: &vector<Agent>, mut jury: vector<Agent>): Panel {
    let found = if (diversity::is_plainly_possible(roster)) {
        complete(&shortlist(roster), 0, &mut jury, true)
    } else option::none();
    panel(jury, or_refuse(found, refusal::no_jury!()))
}

/// Any valid panel whose jury begins with `jury`. One greedy pass nearly always finds one, for much
/// less gas than a shortlist takes.
public(package) fun any(roster: &vector<Agent>, jury: vector<Agent>): Panel {
    let mut greedy = jury;
    let reserves = complete(roster, 0, &mut greedy, false);
    if (reserves.is_some()) panel(greedy, reserves.destroy_some()) else first(roster, jury)
}

/// Whether `roster` admits a jury.
public(package) fun is_possible(roster: &vector<Agent>): bool {
    complete(roster, 0, &mut vector[], false).is_some() || (
        diversity::is_plainly_possible(roster)
            && complete(&shortlist(roster), 0, &mut vector[], true).is_some()
    )
}

/// The feasibility guard: each seat of `roster` from `newcomers` on must fit some jury.
public(package) fun require_seats_fit(roster: &vector<Agent>, newcomers: u64) {
    let mut found = vector<Panel>[];
    newcomers.range_do!(roster.length(), |index| {
        let seat = &roster[index];
        if (!found.any!(|panel| panel.could_swap_in(seat))) {
            found.push_back(any(roster, vector[*seat]))
        }
    })
}

/// The first skeptic and source checker of `seats` that could be the reserves of `jury`.
public(package) fun reserves(seats: &vector<Agent>, jury: &vector<Agent>): Option<vector<Agent>> {
    'found: {
        seats.do_ref!(|skeptic| if (is_free(skeptic, agent::skeptic!(), jury)) {
            seats.do_ref!(|checker| {
                let is_free = is_free(checker, agent::source_checker!(), jury);
                if (is_free && checker.owner() != skeptic.owner()) {
                    return 'found option::some(vector[*skeptic, *checker])
                }
            })
        });
        option::none()
    }
}

fun is_free(seat: &Agent, role: u8, jury: &vector<Agent>): bool {
    seat.role() == role && has_own_key(jury, seat)
}

/// Whether the panel stays valid with `seat` in place of a juror of its family and role.
fun could_swap_in(self: &Panel, seat: &Agent): bool {
    self.jury.any!(|juror| juror.role() == seat.role() && juror.family() == seat.family())
        && has_own_key(&self.jury, seat)
        && has_own_key(&self.reserves, seat)
}

/// At most 33 seats of each role, so that the search does not grow with the roster. A seat is left
/// out only if more seats could stand in for it than the rest of any draw can rule out.
fun shortlist(roster: &vector<Agent>): vector<Agent> {
    let (mut kept, mut by_role) = (vector[], vector<vector<Agent>>[vector[], vector[], vector[]]);
    roster.do_ref!(|seat| {
        let peers = &mut by_role[(seat.role() - agent::skeptic!()) as u64];
        if (!is_redundant(seat, peers)) {
            peers.push_back(*seat);
            kept.push_back(*seat);
        }
    });
    kept
}

fun is_redundant(seat: &Agent, peers: &vector<Agent>): bool {
    let (family, owner) = (seat.family(), seat.owner());
    let (mut of_family, mut of_key) = (0u64, 0u64);
    peers.length() >= PER_ROLE || peers.any!(|peer| {
        let (same_family, same_key) = (peer.family() == family, peer.owner() == owner);
        if (same_family) of_family = of_family + 1;
        if (same_key) of_key = of_key + 1;
        (same_family && same_key) || of_family == PER_FAMILY || of_key == PER_KEY
    })
}

/// Fills `jury`, the required roles first and then any seat from `from` on, and finds its reserves.
fun complete(
    seats: &vector<Agent>,
    from: u64,
    jury: &mut vector<Agent>,
    backtracks: bool,
): Option<vector<Agent>> {
    // More jurors only make reserves scarcer, so a branch without any is dead already.
    let reserves = reserves(seats, jury);
    if (reserves.is_none() || jury.length() == diversity::jury_size!()) return reserves;
    let lacking = diversity::lacking_role(jury);
    'found: {
        from.range_do!(seats.length(), |index| {
            let seat = &seats[index];
            if ((lacking.is_none() || lacking.contains(&seat.role())) && fits_jury(jury, seat)) {
                jury.push_back(*seat);
                let next = if (lacking.is_some()) 0 else index + 1;
                let reserves = complete(seats, next, jury, backtracks);
                if (reserves.is_some() || !backtracks) return 'found reserves;
                jury.pop_back();
            }
        });
        option::none()
    }
}
