//! What the court keeps in tables: accounts, tickets, seats, and where each claim is.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use openverdict_ledger::Error;
use openverdict_protocol::{
    Id, PublicKey,
    rules::{Account, Payout, Pool, SeatBook},
};
use sui_sdk_types::{Address, StructTag, TypeTag};

use super::{Court, court::field_id, lock};
use crate::{
    address,
    layout::{self, COURT_VERSION, Located, PooledSeat, Table, Ticket},
    retries::Retries,
};

pub(crate) struct Books {
    court: Arc<Court>,
    /// Each attempt's id and place, by the id of its field. Neither ever changes.
    attempts: Mutex<BTreeMap<Address, (Id, Located)>>,
    /// Whose each open ticket is, by the id of its field, so that nobody reads the others' again.
    recipients: Mutex<BTreeMap<Address, PublicKey>>,
}

impl Books {
    pub(crate) fn new(court: Arc<Court>) -> Self {
        Self { court, attempts: Mutex::default(), recipients: Mutex::default() }
    }

    pub(crate) async fn account(&self, owner: PublicKey) -> Result<Account, Error> {
        let (court, _) = self.court.latest().await?;
        let nonce = self.court.item(court.nonces, Id(owner.0)).await?.map_or(0, |it| it.value);
        Ok(Account {
            balance: self.court.node.balance(address(owner.sui_address())).await?.total,
            nonce,
        })
    }

    /// Only those in SUI, since a [`Payout`] does not name its coin.
    pub(crate) async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, Error> {
        let (court, _) = self.court.latest().await?;
        let table = court.tickets;
        let listed = BTreeSet::from_iter(self.court.node.fields(address(table.id)).await?);
        let fields: Vec<_> = {
            let mut known = lock(&self.recipients);
            known.retain(|field, _| listed.contains(field));
            // Its own are read each time, since a list may still have one that was withdrawn.
            let may_be_own = |field: &Address| known.get(field).is_none_or(|it| *it == recipient);
            listed.into_iter().filter(may_be_own).collect()
        };
        let mut items = self.court.items::<Id, Ticket>(table, &fields).await?;
        lock(&self.recipients).extend(items.iter().map(|item| {
            (field_id(table, &TypeTag::Address, item.key), item.value.payout.recipient)
        }));
        let sui = Some(StructTag::sui().into());
        items.retain(|item| item.value.payout.recipient == recipient && item.coin == sui);
        items.sort_by_key(|item| item.key);
        Ok(items.into_iter().map(|item| item.value.payout).collect())
    }

    pub(crate) async fn coin_of_ticket(
        &self,
        court: &layout::Court,
        ticket_id: Id,
    ) -> Result<Option<TypeTag>, Error> {
        Ok(self.court.item::<Ticket>(court.tickets, ticket_id).await?.and_then(|item| item.coin))
    }

    pub(crate) async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, Error> {
        let (court, _) = self.court.latest().await?;
        let fields = self.all_fields(court.seats).await?;
        if court.version < COURT_VERSION {
            let items = self.court.items(court.seats, &fields).await?.into_iter();
            return Ok(items
                .map(|it| (it.key, PooledSeat { book: it.value, pool: Pool::default() }.into()))
                .collect());
        }
        let items = self.court.items::<Id, PooledSeat>(court.seats, &fields).await?;
        Ok(items.into_iter().map(|item| (item.key, item.value.into())).collect())
    }

    pub(crate) async fn openings(&self, from: u64, limit: u32) -> Result<Vec<Id>, Error> {
        let (layout::Court { version, openings, .. }, _) = self.court.latest().await?;
        let size = if version < COURT_VERSION { 0 } else { openings.size };
        let positions = (from..size).take(limit as usize);
        let fields: Vec<_> = positions.map(|it| field_id(openings, &TypeTag::U64, it)).collect();
        let items = self.court.items::<u64, Id>(openings, &fields).await?;
        // A node that lags may lack one, and a reader goes on from the last that it got.
        Ok((from..)
            .zip(items)
            .take_while(|(at, it)| *at == it.key)
            .map(|(_, it)| it.value)
            .collect())
    }

    /// A whole id takes one look-up. A part of one takes a list of every attempt.
    pub(crate) async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error> {
        let (court, _) = self.court.latest().await?;
        let table = court.claims;
        let is_complete = lock(&self.attempts).len() as u64 >= table.size;
        let mut fields = match prefix.parse::<Id>() {
            _ if is_complete => Vec::new(),
            Ok(id) => vec![field_id(table, &TypeTag::Address, id)],
            Err(_) => self.all_fields(table).await?,
        };
        fields.retain(|field| !lock(&self.attempts).contains_key(field));
        let items = self.court.items::<Id, Located>(table, &fields).await?;

        let mut attempts = lock(&self.attempts);
        for item in items {
            attempts.insert(field_id(table, &TypeTag::Address, item.key), (item.key, item.value));
        }
        let matching = attempts.values().filter(|(id, _)| id.to_string().starts_with(prefix));
        let by_age: BTreeMap<_, _> =
            matching.map(|(_, it)| (it.index, it.verification_id)).collect();
        Ok(by_age.into_values().rev().take(limit as usize).collect())
    }

    /// Of a table that only grows. A node's lists can be behind its objects.
    async fn all_fields(&self, table: Table) -> Result<Vec<Address>, Error> {
        let (mut retries, node) = (Retries::new(), &self.court.node);
        loop {
            let fields = node.fields(address(table.id)).await?;
            let (listed, size) = (fields.len() as u64, table.size);
            if listed >= size {
                return Ok(fields);
            }
            retries.wait(format!("{node} lags: it lists {listed} of {size} items")).await?;
        }
    }
}
