/// The seats that one draw bound: five in the current round, the reserves, and those replaced.
module openverdict_verification::jury;

use openverdict_registry::act::Act;
use openverdict_registry::agent::Agent;
use openverdict_registry::conduct::{Self, SeatConduct};
use openverdict_registry::diversity;
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_registry::search::Panel;
use openverdict_verification::events;
use openverdict_verification::seat::{Self, Seat};
use openverdict_verification::void::{Self, Void};
use openverdict_verification::vote::{Self, Vote};

public struct Jury has drop, store {
    attempt_id: address,
    /// Of the registry that it was drawn from.
    registry_head: address,
    phase: u8,
    seats: vector<Seat>,
    reserves: vector<Agent>,
    vacated: vector<Agent>,
}

public(package) fun offer(
    attempt_id: address,
    registry_head: address,
    seed: address,
    panel: Panel,
    until_ms: u64,
    act: &mut Act,
): Jury {
    let (jurors, reserves) = panel.into_jury_and_reserves();
    let seats = jurors.map!(|agent| seat::offer(attempt_id, agent, until_ms));
    let jury = Jury { attempt_id, registry_head, phase: 1, seats, reserves, vacated: vector[] };
    let (jurors, reserves) = (jury.profile_ids(), reserves.map_ref!(|agent| agent.id()));
    let seed = option::some(seed);
    events::committee_selected(act, attempt_id, 1, seed, jurors, jury.seat_ids(), reserves);
    act.bind(jurors);
    act.bind(reserves);
    jury
}

public(package) fun begin_round_two(self: &mut Jury, act: &mut Act) {
    let attempt_id = self.attempt_id;
    self.phase = 2;
    self.seats.do_mut!(|seat| seat.begin_round_two(attempt_id));
    let (jurors, seats) = (self.profile_ids(), self.seat_ids());
    events::committee_selected(act, attempt_id, 2, option::none(), jurors, seats, vector[])
}

public(package) fun registry_head(self: &Jury): address { self.registry_head }

public(package) fun phase(self: &Jury): u8 { self.phase }

public(package) fun seats(self: &Jury): &vector<Seat> { &self.seats }

public(package) fun seat_mut(self: &mut Jury, index: u64): &mut Seat { &mut self.seats[index] }

public(package) fun seat_ids(self: &Jury): vector<address> { self.seats.map_ref!(|seat| seat.id()) }

public(package) fun is_locked(self: &Jury): bool { self.seats.all!(|seat| seat.has_accepted()) }

public(package) fun is_committed(self: &Jury): bool {
    self.seats.all!(|seat| seat.commitment().is_some())
}

public(package) fun is_revealed(self: &Jury): bool { self.seats.all!(|seat| seat.has_revealed()) }

/// All five must be revealed.
public(package) fun votes(self: &Jury): vector<Vote> { self.seats.map_ref!(|seat| seat.vote()) }

/// Whether a certificate can be issued on its votes.
public(package) fun is_settled(self: &Jury): bool {
    self.is_revealed() && (self.phase == 2 || vote::quorum(&self.votes()).is_some())
}

/// Whether it has a vacancy, and no reserve fits any.
public(package) fun is_stuck(self: &Jury, now_ms: u64): bool {
    let vacant = self.seats.find_indices!(|seat| seat.is_vacant(now_ms));
    !vacant.is_empty() && vacant.all!(|index| self.reserve_for(*index).is_none())
}

/// Offers the seat at `index` to a reserve.
public(package) fun replace(self: &mut Jury, index: u64, until_ms: u64, act: &mut Act) {
    require(self.seats[index].is_vacant(act.now_ms()), refusal::seat_not_vacant!());
    let reserve = or_refuse(self.reserve_for(index), refusal::no_reserve_fits!());
    let offered = seat::offer(self.attempt_id, self.reserves.remove(reserve), until_ms);
    let vacant = &mut self.seats[index];
    events::seat_replaced(act, self.attempt_id, vacant.id(), offered.id(), offered.agent().id());
    self.vacated.push_back(*vacant.agent());
    *vacant = offered
}

/// Releases every seat that the draw bound. Returns the keys that sit out later draws: keys, since
/// one may hold several seats.
public(package) fun record_conduct(self: &Jury, void: &Option<Void>, act: &mut Act): vector<address> {
    let fell_short = void.is_some_and!(|void| void.reason() == void::missing_committee!());
    let mut agents = self.seats.map_ref!(|seat| *seat.agent());
    let mut conducts = self.seats.map_ref!(|seat| seat.conduct(void, act.now_ms()));
    agents.append(self.vacated);
    self.vacated.length().do!(|_| conducts.push_back(conduct::declined!()));
    agents.append(self.reserves);
    self.reserves.length().do!(|_| conducts.push_back(conduct::reserve!()));

    let mut benched = vector[];
    let conduct: vector<SeatConduct> = agents.zip_map_ref!(&conducts, |agent, conduct| {
        let served = conduct::of(agent, *conduct, fell_short);
        if (served.sits_out()) benched.push_back(agent.owner());
        served
    });
    events::jury_discharged(act, self.attempt_id, conduct);
    act.release(conduct);
    benched
}

fun profile_ids(self: &Jury): vector<address> {
    self.seats.map_ref!(|seat| seat.agent().id())
}

/// The first reserve that could take the seat at `index` and keep the jury diverse.
fun reserve_for(self: &Jury, index: u64): Option<u64> {
    let mut others = self.seats.map_ref!(|seat| *seat.agent());
    others.swap_remove(index);
    self.reserves.find_index!(|reserve| {
        let mut jury = others;
        jury.push_back(*reserve);
        diversity::fits_jury(&others, reserve) && diversity::lacking_role(&jury).is_none()
    })
}
