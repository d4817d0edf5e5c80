//! What has happened to each account's coins. It is a projection of the ledger.

use std::collections::BTreeMap;

use openverdict_database::{Tx, params};
use openverdict_ledger::EmbeddedLedger;
use openverdict_protocol::{
    Id, PublicKey, canonical,
    log::Entry,
    rules::{Event, LostBond, Payout, PayoutReason, SeatBook},
};
use serde::{Deserialize, Serialize};

use crate::{Error, Service, tables};

const CURSOR: &str = "history";
const ENTRIES_READ_TOGETHER: u32 = 500;
/// An entry with none of them moves no coins, and most are not worth parsing.
const SIGNS_OF_MONEY: [&str; 3] = ["\"fee\"", "\"amount\"", "\"slashed\""];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MovementKind {
    Minted,
    BudgetPaid,
    Proposed,
    Challenged,
    Appealed,
    /// The other side took it.
    BondLost,
    /// A payout was issued, which is still to be withdrawn.
    Awarded,
    Withdrawn,
    Staked,
    Slashed,
    Reclaimed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Movement {
    pub kind: MovementKind,
    pub at_ms: u64,
    pub amount: u64,
    pub verification_id: Option<Id>,
    /// Of an award.
    pub reason: Option<PayoutReason>,
}

/// A movement, with its account and its place in its entry.
pub(crate) type Line = (PublicKey, String, Movement);

impl Service {
    /// `owner`'s movements with their numbers, from the one before `before` back.
    pub fn history(
        &self,
        owner: PublicKey,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Vec<(u64, Movement)>, Error> {
        let query = "SELECT number, movement FROM history WHERE owner = ?1 AND number < ?2
            ORDER BY number DESC LIMIT ?3";
        let rows: Vec<(u64, String)> = self.database.read(|tx| {
            tx.all(query, params![owner.0, before.unwrap_or(u64::MAX).min(i64::MAX as u64), limit])
        })?;
        rows.iter().map(|(number, text)| Ok((*number, serde_json::from_str(text)?))).collect()
    }

    /// Takes in the entries of the embedded log that it has not read.
    pub(crate) async fn tail_history(&self, log: &EmbeddedLedger) -> Result<(), Error> {
        loop {
            let from = self.database.read(|tx| tables::cursor(tx, CURSOR))?;
            let (bodies, mut lines) = (log.entries(from, ENTRIES_READ_TOGETHER)?, Vec::new());
            if bodies.is_empty() {
                return Ok(());
            }
            for body in &bodies {
                if str::from_utf8(body)
                    .is_ok_and(|text| SIGNS_OF_MONEY.iter().any(|it| text.contains(it)))
                {
                    lines.extend(self.movements(&canonical::read(body)?).await?);
                }
            }
            let next = from + bodies.len() as u64;
            let write = self.database.write_async(move |tx| {
                keep(tx, &lines)?;
                Ok::<_, Error>(tables::advance(tx, CURSOR, next)?)
            });
            write.await?;
            if bodies.len() < ENTRIES_READ_TOGETHER as usize {
                return Ok(());
            }
        }
    }

    pub(crate) async fn movements(&self, entry: &Entry) -> Result<Vec<Line>, Error> {
        use MovementKind::*;
        let mut books = None;
        let (signer, id, mut found) =
            (entry.signed.signer, entry.signed.verification_id(), Vec::new());
        for event in &entry.events {
            match *event {
                Event::CoinsMinted { amount, .. } => found.push((signer, Minted, amount, id, None)),
                Event::BudgetFunded { amount, .. } => {
                    found.push((signer, BudgetPaid, amount, id, None))
                }
                Event::OutcomeProposed { amount, .. } => {
                    found.push((signer, Proposed, amount, id, None))
                }
                Event::OutcomeChallenged { amount, .. } => {
                    found.push((signer, Challenged, amount, id, None))
                }
                Event::VerdictAppealed { bond, fee, .. } => {
                    found.push((signer, Appealed, bond, id, None));
                    found.extend((fee > 0).then_some((signer, BudgetPaid, fee, id, None)));
                }
                Event::RehearingAsked { fee: fee @ 1.., .. } => {
                    found.push((signer, BudgetPaid, fee, id, None))
                }
                Event::AgentStaked { amount, .. } | Event::PoolJoined { amount, .. } => {
                    found.push((signer, Staked, amount, id, None))
                }
                Event::Unstaked { amount, .. } => found.push((signer, Reclaimed, amount, id, None)),
                Event::PayoutWithdrawn { verification_id, amount, .. } => {
                    found.push((signer, Withdrawn, amount, Some(verification_id), None));
                }
                // The bank shares it out, and the entry does not say how.
                Event::PayoutTicketCreated(payout)
                    if self.is_pooled(payout.agent_profile_id, &mut books).await? => {}
                Event::PayoutTicketCreated(payout) => {
                    found.push((payout.recipient, Awarded, payout.amount, id, Some(payout.reason)));
                    let lost = self.lost_to(&payout).await?;
                    found.extend(lost.iter().map(|it| (it.owner, BondLost, it.amount, id, None)));
                }
                Event::JuryDischarged { ref seats, .. }
                    if seats.iter().any(|it| it.slashed > 0) =>
                {
                    let books = self.ledger().seats().await?;
                    for seat in seats.iter().filter(|it| it.slashed > 0) {
                        let stake = books.get(&seat.agent_profile_id).and_then(|book| book.stake);
                        found.extend(stake.map(|it| (it.staker, Slashed, seat.slashed, id, None)));
                    }
                }
                _ => {}
            }
        }
        let line = |(at, (owner, kind, amount, verification_id, reason))| {
            let place = format!("{} {} {at}", id.unwrap_or(Id([0; 32])), entry.index);
            (owner, place, Movement { kind, at_ms: entry.time_ms, amount, verification_id, reason })
        };
        Ok(found.into_iter().enumerate().map(line).collect())
    }

    /// Whether backers have ever shared in `seat`. The `books` are read once for an entry.
    async fn is_pooled(
        &self,
        seat: Option<Id>,
        books: &mut Option<BTreeMap<Id, SeatBook>>,
    ) -> Result<bool, Error> {
        let Some(seat) = seat else { return Ok(false) };
        if books.is_none() {
            *books = Some(self.ledger().seats().await?);
        }
        Ok(books.iter().filter_map(|books| books.get(&seat)).any(|book| book.pool.has_served()))
    }

    /// The bonds that were lost as `payout` was issued.
    async fn lost_to(&self, payout: &Payout) -> Result<Vec<LostBond>, Error> {
        if !matches!(payout.reason, PayoutReason::ProposerWin | PayoutReason::ChallengerWin) {
            return Ok(Vec::new());
        }
        let mut lost = self.ledger().verification(payout.verification_id).await?.lost_bonds;
        lost.retain(|it| it.ticket_id == payout.ticket_id);
        Ok(lost)
    }
}

/// A line that is there already is left alone.
pub(crate) fn keep(tx: &Tx, lines: &[Line]) -> Result<(), Error> {
    let insert = "INSERT INTO history VALUES
        (?1, (SELECT coalesce(max(number), 0) + 1 FROM history WHERE owner = ?1), ?2, ?3)
        ON CONFLICT (place) DO NOTHING";
    for (owner, place, movement) in lines {
        tx.lock("history")?;
        tx.execute(insert, params![owner.0, place, serde_json::to_string(movement)?])?;
    }
    Ok(())
}
