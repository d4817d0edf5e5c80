//! A court as the objects and events of [`layout`].

use std::collections::BTreeMap;

use openverdict_protocol::{
    Hash, Id,
    rules::{self, Conduct, Event, Rules},
};
use openverdict_sui::layout::{self, BANK_CHAIN, Located, PooledSeat, Recorded, Table, Ticket};
use serde::Serialize;
use sui_sdk_types::{Address, Owner, StructTag, TypeTag};

use super::{Court, Packages};
use crate::objects::{Draft, encode, generic, plain};

/// Stands for the fields that follow the fixed ones, so that a client cannot count on there being none.
const FILLER: [u8; 27] = [0xee; 27];

/// The ids of the court's tables.
#[derive(Clone, Copy)]
pub(super) struct Tables {
    registry_log: Address,
    claims: Address,
    nonces: Address,
    tickets: Address,
    seats: Address,
    openings: Address,
}

impl Tables {
    pub(super) fn new(mut fresh_id: impl FnMut() -> Address) -> Self {
        let [registry_log, claims, nonces, tickets, seats, openings] =
            std::array::from_fn(|_| fresh_id());
        Self { registry_log, claims, nonces, tickets, seats, openings }
    }
}

impl Court {
    /// The court itself, its claims, and the items of its tables.
    pub(crate) fn objects(&self) -> BTreeMap<Address, Draft> {
        let mut objects = self.table_items();
        let table = |id: Address| {
            let size = objects.iter().filter(|item| item.owner == Owner::Object(id)).count();
            Table { id: Id(id.into_inner()), size: size as u64 }
        };
        let court = layout::Court {
            id: Id(self.id.into_inner()),
            version: layout::COURT_VERSION,
            size: self.size,
            registry_head: self.registry.head,
            registry_log: table(self.tables.registry_log),
            claims: table(self.tables.claims),
            nonces: table(self.tables.nonces),
            tickets: table(self.tables.tickets),
            seats: table(self.tables.seats),
            burned: self.bank.burned,
            openings: table(self.tables.openings),
        };
        let type_ = plain(self.packages.court, layout::COURT);
        objects.push(Draft::new(type_, Owner::Shared(self.shared_at), &(court, FILLER)));
        for (&verification_id, claim) in &self.claims {
            let fields = layout::Claim {
                id: Id(claim.id.into_inner()),
                verification_id,
                head: claim.chain.head,
                last_transaction: claim.last_transaction,
            };
            let type_ = generic(self.packages.court, layout::CLAIM, vec![claim.coin.clone()]);
            // The simulator makes no frozen objects, so this names none.
            let certificate = claim
                .chain
                .state
                .as_ref()
                .and_then(|it| it.certificate())
                .map(|_| Hash::of(claim.id.inner()));
            objects.push(Draft::new(
                type_,
                Owner::Shared(claim.shared_at),
                &(fields, FILLER, certificate),
            ));
        }
        objects.into_iter().map(|object| (object.id(), object)).collect()
    }

    /// The type and the bytes of each Move event of one command.
    pub(super) fn emit(&self, events: &[Event], recorded: &Recorded) -> Vec<(StructTag, Vec<u8>)> {
        let Packages { registry, verification, court } = self.packages;
        let package =
            if self.claims.contains_key(&recorded.chain) { verification } else { registry };
        let numbered: Vec<_> =
            events.iter().filter_map(|it| Some((it, it.to_bcs(Rules::V2)?))).collect();
        let of_rules = numbered.iter().filter_map(|(event, bytes)| {
            let shown = format!("{event:?}");
            let name = shown.split(|it: char| !it.is_alphanumeric()).next()?;
            // The first byte is the variant's number, for which Move has the type.
            Some((plain(package, (layout::EVENTS, name)), bytes[1..].to_vec()))
        });
        let collected = (recorded.chain == BANK_CHAIN).then(|| {
            (
                plain(court, layout::COLLECTED),
                encode(&Vec::from_iter(numbered.iter().map(|it| &it.1))),
            )
        });
        of_rules
            .chain(collected)
            .chain([(plain(court, layout::RECORDED), encode(recorded))])
            .collect()
    }

    fn table_items(&self) -> Vec<Draft> {
        let (tables, bank) = (self.tables, &self.bank);
        let own = |name| TypeTag::from(plain(self.packages.court, name));
        let mut items = Vec::new();
        for (sequence, record) in (0u64..).zip(&self.registry_log) {
            let value = (own(("record", "Record")), record);
            items.push(Draft::field(tables.registry_log, (TypeTag::U64, sequence), value));
        }
        for (position, id) in (0u64..).zip(&self.openings) {
            items.push(Draft::field(
                tables.openings,
                (TypeTag::U64, position),
                (TypeTag::Address, id),
            ));
        }
        for (&verification_id, claim) in &self.claims {
            let object = Id(claim.id.into_inner());
            let located = Located { object, verification_id, index: claim.opened_at_index };
            for &attempt_id in &claim.attempt_ids {
                items.push(item(tables.claims, attempt_id, own(("court", "Located")), located));
            }
        }
        for (key, account) in bank.accounts.iter().filter(|(_, account)| account.nonce > 0) {
            items.push(item(tables.nonces, Id(key.0), TypeTag::U64, account.nonce));
        }
        for (&id, &payout) in &bank.tickets {
            let type_ =
                generic(self.packages.registry, layout::TICKET, vec![StructTag::sui().into()]);
            let ticket = Ticket { payout, coins: payout.amount };
            items.push(item(tables.tickets, id, type_.into(), ticket));
        }
        for (&id, seat) in &bank.seats {
            let (type_, pool) =
                (plain(self.packages.registry, ("bank", "SeatBook")), seat.pool.clone());
            items.push(item(
                tables.seats,
                id,
                type_.into(),
                PooledSeat { book: seat_book(seat), pool },
            ));
        }
        items
    }
}

fn item(table: Address, key: Id, type_: TypeTag, value: impl Serialize) -> Draft {
    Draft::field(table, (TypeTag::Address, key), (type_, value))
}

fn seat_book(seat: &rules::SeatBook) -> layout::SeatBook {
    layout::SeatBook {
        profile: seat.profile.clone(),
        stake: seat.stake,
        active: seat.active,
        bond: seat.bond,
        available_at_ms: seat.available_at_ms,
        duties: seat.duties.iter().copied().collect(),
        record: Conduct::ALL.iter().map(|it| seat.record.get(it).copied().unwrap_or(0)).collect(),
        earned: seat.earned,
        slashed: seat.slashed,
    }
}
