/// The models on which a seat may be staked.
module openverdict_registry::catalog;

use openverdict_registry::act::Act;
use openverdict_registry::agent::{Agent, NewAgent};
use openverdict_registry::events;
use openverdict_registry::listing::Listing;
use openverdict_registry::refusal::{Self, require, or_refuse};
use std::string::String;

const MAX_MODELS: u64 = 512;

public struct Catalog has store (vector<Listing>)

public(package) fun new(): Catalog { Catalog(vector[]) }

public(package) fun contains(self: &Catalog, listing: &Listing): bool { self.0.contains(listing) }

/// Does nothing if the model is listed already.
public(package) fun list(
    self: &mut Catalog,
    listing: Listing,
    seats: &vector<Agent>,
    act: &mut Act,
) {
    if (self.contains(&listing)) return;
    let is_sound = listing.is_named()
        && !seats.any!(|seat| listing.renames(seat.profile().listing()))
        && !self.0.any!(|listed| listing.renames(listed));
    require(is_sound, refusal::invalid_agent!());
    require(self.0.length() < MAX_MODELS, refusal::roster_full!());
    self.0.push_back(listing);
    events::model_listed(act, listing)
}

/// The model's seats stay.
public(package) fun delist(self: &mut Catalog, model_id: String, act: &mut Act) {
    let index = self.0.find_index!(|listed| listed.model_id() == &model_id);
    events::model_delisted(act, self.0.remove(or_refuse(index, refusal::model_not_listed!())))
}

/// A listing that no seat uses yields to a newcomer's, so that a model's family can be put right.
public(package) fun give_way(
    self: &mut Catalog,
    newcomers: &vector<NewAgent>,
    seats: &vector<Agent>,
    act: &mut Act,
) {
    let (stale, kept) = self.0.partition!(|listed| {
        !seats.any!(|seat| seat.profile().listing() == listed)
            && newcomers.any!(|profile| profile.listing().renames(listed))
    });
    self.0 = kept;
    stale.do!(|listing| events::model_delisted(act, listing))
}
