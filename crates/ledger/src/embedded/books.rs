//! The bank's books, a row for each line. An entry reads and writes only the lines that it concerns,
//! and the protocol's own [`Bank`] does the sums on that part.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_database::{Param, Tx, params};
use openverdict_protocol::{
    Id, PublicKey, canonical,
    log::Books,
    rules::{Account, Bank, BankAction, Command, Event, Payout, SeatBook, Signed},
};
use serde::{Deserialize, Serialize};

use super::tables::{Tables, damaged, placeholders};
use crate::Error;

const SUPPLY: &str = "supply";
const FETCHED_TOGETHER: usize = 16;

#[derive(PartialEq, Serialize, Deserialize)]
enum Line {
    Supply {
        minted: u64,
        burned: u64,
    },
    Account(PublicKey, Account),
    Vault(Id, u64),
    Ticket(Payout),
    /// Without its duties, of which a busy seat has thousands.
    Seat(Id, Box<SeatBook>),
    Duty {
        seat: Id,
        verification: Id,
    },
}

/// Makes the books from the whole log, unless they are there.
pub(super) fn open(tx: &Tx, key: PublicKey) -> Result<(), Error> {
    let supply = "SELECT 1 FROM ledger_books WHERE name = ?1";
    if tx.optional::<(bool,)>(supply, params![SUPPLY])?.is_some() {
        return Ok(());
    }
    let mut books = Books::default();
    Tables(tx).each_body(|body| {
        books.take_in(key, &canonical::read(body).map_err(damaged)?).map_err(damaged)
    })?;
    tx.execute("DELETE FROM ledger_books", params![])?;
    lines(&books.bank).iter().try_for_each(|(name, line)| put(tx, name, line))
}

/// Whether the stored lines are exactly those of `bank`.
pub(super) fn are(tx: &Tx, bank: &Bank) -> Result<bool, Error> {
    let stored = tx.all::<(String, String)>("SELECT name, line FROM ledger_books", params![])?;
    let read = |(name, line): (String, String)| Some((name, serde_json::from_str(&line).ok()?));
    Ok(stored.into_iter().map(read).collect::<Option<BTreeMap<_, _>>>() == Some(lines(bank)))
}

/// The part of the bank that decides and records `signed`. A bank command needs no `events`.
pub(super) fn part_for(tx: &Tx, signed: &Signed, events: &[Event]) -> Result<Bank, Error> {
    let names = Vec::from_iter(concerned(signed, events));
    let mut found = Vec::new();
    for names in names.chunks(FETCHED_TOGETHER) {
        let list = placeholders(names.len());
        let names: Vec<_> = names.iter().map(|name| name as &dyn Param).collect();
        found.extend(
            tx.all(&format!("SELECT line FROM ledger_books WHERE name IN ({list})"), &names)?,
        );
    }
    if let Command::Bank { action: BankAction::Reclaim { agent_profile_id }, .. } =
        signed.message.command
    {
        found.extend(starting(tx, &format!("duty {agent_profile_id} "), 1)?);
    }
    bank_of(found)
}

/// Takes in an accepted command, given its [part](part_for) of the bank.
pub(super) fn record(
    tx: &Tx,
    mut part: Bank,
    signed: &Signed,
    events: &[Event],
) -> Result<(), Error> {
    let mut before = lines(&part);
    part.record(signed, events);
    for (name, line) in lines(&part) {
        if before.remove(&name).as_ref() != Some(&line) {
            put(tx, &name, &line)?;
        }
    }
    for name in before.keys() {
        tx.execute("DELETE FROM ledger_books WHERE name = ?1", params![name])?;
    }
    Ok(())
}

pub(super) fn account(tx: &Tx, owner: PublicKey) -> Result<Account, Error> {
    Ok(bank_of(starting(tx, &format!("account {owner}"), 1)?)?.account(owner))
}

pub(super) fn tickets(tx: &Tx, recipient: PublicKey) -> Result<Vec<Payout>, Error> {
    let bank = bank_of(starting(tx, &format!("owed {recipient} "), u32::MAX)?)?;
    Ok(bank.tickets.into_values().collect())
}

pub(super) fn seats(tx: &Tx) -> Result<BTreeMap<Id, SeatBook>, Error> {
    let lines = [starting(tx, "seat ", u32::MAX)?, starting(tx, "duty ", u32::MAX)?];
    Ok(bank_of(lines.into_iter().flatten())?.seats)
}

pub(super) fn stakes(tx: &Tx, staker: PublicKey) -> Result<BTreeMap<Id, SeatBook>, Error> {
    let mut lines = starting(tx, &format!("staked {staker} "), u32::MAX)?;
    for seat in bank_of(lines.clone())?.seats.keys() {
        lines.extend(starting(tx, &format!("duty {seat} "), u32::MAX)?);
    }
    Ok(bank_of(lines)?.seats)
}

/// The names of all lines that [`Bank::decide`] and [`Bank::record`] may read or change.
fn concerned(signed: &Signed, events: &[Event]) -> BTreeSet<String> {
    let (signer, verification) = (signed.signer, signed.verification_id());
    let seat = |id: &Id| format!("seat {id}");
    let mut names = BTreeSet::new();
    if let Command::Bank { action, .. } = &signed.message.command {
        let subject = match action {
            BankAction::Withdraw { ticket_id } => format!("ticket {ticket_id}"),
            _ => action.seat().as_ref().map_or(SUPPLY.into(), seat),
        };
        names.extend([format!("account {signer}"), subject]);
    }
    for event in events {
        if event.deposit().is_some() {
            names.insert(format!("account {signer}"));
            names.extend(verification.map(|id| format!("vault {id}")));
        }
        match event {
            Event::AgentManifestUpdated { agent_profile_id, .. }
            | Event::AgentRetired { agent_profile_id }
            | Event::UnstakeRequested { agent_profile_id, .. } => {
                names.insert(seat(agent_profile_id));
            }
            Event::CommitteeSelected { agent_profile_ids, reserve_profile_ids, .. } => {
                names.extend(agent_profile_ids.iter().chain(reserve_profile_ids).map(seat));
            }
            Event::JuryDischarged { seats, .. } => {
                names.insert(SUPPLY.into());
                for id in seats.iter().map(|service| service.agent_profile_id) {
                    names.insert(seat(&id));
                    names.extend(verification.map(|duty| format!("duty {id} {duty}")));
                }
            }
            Event::PayoutTicketCreated(ticket) => {
                names.insert(format!("vault {}", ticket.verification_id));
                names.extend(ticket.agent_profile_id.as_ref().map(seat));
            }
            _ => {}
        }
    }
    names
}

/// A ticket or a staked seat is there again for each of its owners, to be found by them.
fn lines(bank: &Bank) -> BTreeMap<String, Line> {
    let Bank { minted, burned, .. } = *bank;
    let mut lines = BTreeMap::from([(SUPPLY.into(), Line::Supply { minted, burned })]);
    for (&owner, &account) in &bank.accounts {
        lines.insert(format!("account {owner}"), Line::Account(owner, account));
    }
    for (&id, &amount) in &bank.vaults {
        lines.insert(format!("vault {id}"), Line::Vault(id, amount));
    }
    for (id, &ticket) in &bank.tickets {
        lines.insert(format!("ticket {id}"), Line::Ticket(ticket));
        lines.insert(format!("owed {} {id}", ticket.recipient), Line::Ticket(ticket));
    }
    for (&seat, book) in &bank.seats {
        let mut book = Box::new(book.clone());
        for verification in std::mem::take(&mut book.duties) {
            lines.insert(format!("duty {seat} {verification}"), Line::Duty { seat, verification });
        }
        for staker in book.holders() {
            lines.insert(format!("staked {staker} {seat}"), Line::Seat(seat, book.clone()));
        }
        lines.insert(format!("seat {seat}"), Line::Seat(seat, book));
    }
    lines
}

fn bank_of(rows: impl IntoIterator<Item = (String,)>) -> Result<Bank, Error> {
    let (mut bank, mut duties) = (Bank::default(), Vec::new());
    for (line,) in rows {
        match serde_json::from_str(&line).map_err(damaged)? {
            Line::Supply { minted, burned } => (bank.minted, bank.burned) = (minted, burned),
            Line::Account(owner, account) => _ = bank.accounts.insert(owner, account),
            Line::Vault(id, amount) => _ = bank.vaults.insert(id, amount),
            Line::Ticket(ticket) => _ = bank.tickets.insert(ticket.ticket_id, ticket),
            Line::Seat(id, book) => _ = bank.seats.insert(id, *book),
            Line::Duty { seat, verification } => duties.push((seat, verification)),
        }
    }
    for (seat, verification) in duties {
        bank.seats.entry(seat).and_modify(|book| _ = book.duties.insert(verification));
    }
    Ok(bank)
}

fn starting(tx: &Tx, prefix: &str, limit: u32) -> Result<Vec<(String,)>, Error> {
    let query =
        "SELECT line FROM ledger_books WHERE name >= ?1 AND name < ?2 ORDER BY name LIMIT ?3";
    Ok(tx.all(query, params![prefix, format!("{prefix}~"), limit])?)
}

fn put(tx: &Tx, name: &str, line: &Line) -> Result<(), Error> {
    let put = "INSERT INTO ledger_books VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET line = ?2";
    Ok(tx.execute(put, params![name, serde_json::to_string(line).map_err(damaged)?]).map(drop)?)
}
