//! The log on disk.

use std::collections::BTreeSet;

use openverdict_database::{Param, Tx, compress, decompress, params};
use openverdict_protocol::{
    Hash, Id, SecretKey, canonical,
    log::{Checkpoint, ClaimClock, ClockStep, Entry, Included, Place},
    rules::{Command, Event, MAX_ATTEMPTS},
};

use super::tree::Tree;
use crate::Error;

/// The chains of the registry, the bank and the clock. The others are named by their verification.
pub(super) const REGISTRY: Id = Id([0; 32]);
pub(super) const BANK: Id = Id([1; 32]);
pub(super) const CLOCK: Id = Id([2; 32]);

/// How many entries are in memory at once while the whole log is read.
pub(super) const PAGE: u32 = 256;
/// Up to `0x` and two digits, so many ids match that the newest are found soonest by going back.
const LONGEST_COMMON_PREFIX: usize = 4;

pub(super) struct Tables<'a>(pub(super) &'a Tx<'a>);

impl Tables<'_> {
    /// Where the next entry goes, by the ledger's clock. Its time is never before the last one's.
    pub(super) fn next_place(&self, now_ms: u64) -> Result<Place, Error> {
        let last = "SELECT idx + 1, time_ms FROM ledger_entries ORDER BY idx DESC LIMIT 1";
        let (index, last_ms) = self.0.optional(last, params![])?.unwrap_or((0, 0));
        Ok(Place { index, time_ms: now_ms.max(last_ms) })
    }

    pub(super) fn size(&self) -> Result<u64, Error> {
        Ok(self.next_place(0)?.index)
    }

    /// Stores `entry`, which was made when the ledger's clock read `ledger_ms`, and adds it to `tree`.
    pub(super) fn append(
        &self,
        entry: &Entry,
        ledger_ms: u64,
        tree: &mut Tree,
    ) -> Result<(), Error> {
        let body = canonical::to_string(entry).into_bytes();
        let chain = chain_of(entry);
        self.0.execute(
            "INSERT INTO ledger_entries VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![
                entry.index,
                chain.0,
                Hash::of(&body).0,
                ledger_ms,
                compress(&body),
                body.len()
            ],
        )?;
        if let Some((attempt_id, attempt, asking)) = attempt_opened_by(entry) {
            self.0.execute(
                "INSERT INTO ledger_claims VALUES (?1, ?2, ?3, ?4, ?5)",
                params![entry.index, attempt_id.to_string(), chain.0, attempt, asking.0],
            )?;
        }
        tree.grow(self.0, &body)
    }

    pub(super) fn checkpoint(&self) -> Result<Option<String>, Error> {
        Ok(self.0.optional("SELECT note FROM ledger_checkpoint", params![])?.map(|(note,)| note))
    }

    pub(super) fn sign(&self, checkpoint: Checkpoint, key: &SecretKey) -> Result<String, Error> {
        let keep =
            "INSERT INTO ledger_checkpoint VALUES (0, ?1) ON CONFLICT (id) DO UPDATE SET note = ?1";
        let note = checkpoint.sign(key);
        self.0.execute(keep, params![note])?;
        Ok(note)
    }

    /// Each with its index, oldest first.
    pub(super) fn clock_steps(&self) -> Result<Vec<(u64, ClockStep)>, Error> {
        let step = |entry: &Entry| Some((entry.index, ClockStep::named_by(entry)?));
        Ok(self.entries_of(CLOCK, 0)?.iter().filter_map(step).collect())
    }

    /// For the verification `id`, when the ledger's clock reads `ledger_ms`.
    pub(super) fn clock_offset_ms(
        &self,
        id: Id,
        steps: &[(u64, ClockStep)],
        ledger_ms: u64,
    ) -> Result<i64, Error> {
        if steps.is_empty() {
            return Ok(0);
        }
        let query = "SELECT idx, time_ms FROM ledger_entries WHERE chain = ?1 ORDER BY idx";
        let mut entries = self.0.all::<(u64, u64)>(query, params![id.0])?.into_iter().peekable();
        let mut clock = ClaimClock::default();
        for &(index, step) in steps {
            while let Some((_, ms)) = entries.next_if(|(at, _)| *at < index) {
                clock.note_entry(ms);
            }
            clock.note_step(step);
        }
        entries.for_each(|(_, ms)| clock.note_entry(ms));
        Ok(clock.offset_ms(ledger_ms))
    }

    /// The hash of the latest entry of `chain`, or zero.
    pub(super) fn head(&self, chain: Id) -> Result<Hash, Error> {
        // With `=`, PostgreSQL may plan to go back through the whole log.
        let last = "SELECT chain, hash FROM ledger_entries WHERE chain <= ?1
            ORDER BY chain DESC, idx DESC LIMIT 1";
        let last = self.0.optional(last, params![chain.0])?.filter(|(its, _)| Id(*its) == chain);
        Ok(last.map_or(Hash::ZERO, |(_, hash)| Hash(hash)))
    }

    pub(super) fn has(&self, chain: Id, hash: Hash) -> Result<bool, Error> {
        let query = "SELECT chain FROM ledger_entries WHERE hash = ?1";
        Ok(self.0.optional(query, params![hash.0])? == Some((chain.0,)))
    }

    /// The indexes and bytes of the entries that meet `condition`.
    fn select(&self, condition: &str, params: &[&dyn Param]) -> Result<Vec<(u64, Vec<u8>)>, Error> {
        let query = format!("SELECT idx, body, size FROM ledger_entries WHERE {condition}");
        let read = |(index, stored, size)| match decompress(stored, size) {
            Some(body) => Ok((index, body)),
            None => Err(damaged(format!("its entry {index} cannot be read"))),
        };
        self.0.all(&query, params)?.into_iter().map(read).collect()
    }

    pub(super) fn entries_of(&self, chain: Id, from_index: u64) -> Result<Vec<Entry>, Error> {
        let later = "(chain, idx) >= (?1, ?2) AND chain <= ?1 ORDER BY chain, idx";
        let bodies = self.select(later, params![chain.0, from_index])?;
        bodies.iter().map(|(_, body)| canonical::read(body).map_err(damaged)).collect()
    }

    pub(super) fn nth_of(&self, chain: Id, skipped: u64) -> Result<Option<Entry>, Error> {
        let found =
            self.select("chain = ?1 ORDER BY idx LIMIT 1 OFFSET ?2", params![chain.0, skipped])?;
        found.first().map(|(_, body)| canonical::read(body).map_err(damaged)).transpose()
    }

    pub(super) fn bodies(&self, from_index: u64, limit: u32) -> Result<Vec<Vec<u8>>, Error> {
        let bodies = self.select("idx >= ?1 ORDER BY idx LIMIT ?2", params![from_index, limit])?;
        Ok(bodies.into_iter().map(|(_, body)| body).collect())
    }

    /// The chain of each of those entries.
    pub(super) fn chains(&self, from_index: u64, limit: u32) -> Result<Vec<Id>, Error> {
        let query = "SELECT chain FROM ledger_entries WHERE idx >= ?1 ORDER BY idx LIMIT ?2";
        let chains = self.0.all(query, params![from_index, limit])?;
        Ok(chains.into_iter().map(|(chain,)| Id(chain)).collect())
    }

    pub(super) fn each_body<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        for from_index in (0..self.size()?).step_by(PAGE as usize) {
            self.bodies(from_index, PAGE)?.iter().try_for_each(|body| visit(body))?;
        }
        Ok(())
    }

    /// The entries of `chain`, the registry entries that they cite, and the clock's steps among
    /// those, without their proofs.
    pub(super) fn excerpt(&self, chain: Id) -> Result<Vec<Included>, Error> {
        let mut rows = self.select("chain = ?1", params![chain.0])?;
        let mut cited = Vec::new();
        for (_, body) in &rows {
            let entry: Entry = serde_json::from_slice(body).map_err(damaged)?;
            cited.extend(entry.inputs.registry_head.filter(|head| !cited.contains(head)));
        }
        for head in cited {
            let row = self.select("hash = ?1", params![head.0])?.pop();
            rows.push(row.ok_or_else(|| damaged(format!("it has no entry {head}")))?);
        }
        let indexes = || rows.iter().map(|(index, _)| *index);
        let span = params![CLOCK.0, indexes().min(), indexes().max()];
        let steps = self.select("chain = ?1 AND idx > ?2 AND idx < ?3", span)?;
        rows.extend(steps);
        rows.sort_by_key(|(index, _)| *index);
        let included = |(index, entry)| Included { index, entry, proof: Vec::new() };
        Ok(rows.into_iter().map(included).collect())
    }

    pub(super) fn verifications_with(&self, content_hash: Hash) -> Result<u32, Error> {
        let count = "SELECT count(*) FROM ledger_claims WHERE content_hash = ?1 AND attempt = 1";
        Ok(self.0.one::<(u32,)>(count, params![content_hash.0])?.0)
    }

    pub(super) fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error> {
        let digits = prefix.strip_prefix("0x");
        let is_hex =
            |digits: &str| digits.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
        if "0x".starts_with(prefix) {
            let newest = "SELECT verification_id FROM ledger_claims WHERE attempt = 1
                ORDER BY idx DESC LIMIT ?1";
            return Ok(self
                .0
                .all(newest, params![limit])?
                .into_iter()
                .map(|(id,)| Id(id))
                .collect());
        } else if !digits.is_some_and(is_hex) {
            return Ok(Vec::new());
        }
        // The `||` keeps the index out of the plan.
        let query = if prefix.len() <= LONGEST_COMMON_PREFIX {
            "SELECT verification_id FROM ledger_claims
             WHERE claim_id || '' LIKE ?1 || '%' ORDER BY idx DESC LIMIT ?2"
        } else {
            "SELECT verification_id FROM ledger_claims
             WHERE claim_id >= ?1 AND claim_id < ?1 || '~' ORDER BY idx + 0 DESC LIMIT ?2"
        };
        let most_rows = u64::from(limit) * u64::from(MAX_ATTEMPTS);
        let mut seen = BTreeSet::new();
        let ids = self.0.all(query, params![prefix, most_rows])?.into_iter().map(|(id,)| Id(id));
        Ok(ids.filter(|id| seen.insert(*id)).take(limit as usize).collect())
    }
}

pub(super) fn chain_of(entry: &Entry) -> Id {
    match entry.signed.message.command {
        Command::Bank { .. } => BANK,
        Command::StepClock { .. } => CLOCK,
        _ => entry.signed.verification_id().unwrap_or(REGISTRY),
    }
}

/// Its row in `ledger_claims`: the attempt's id and number, and the hash that askings are counted by.
pub(super) fn attempt_opened_by(entry: &Entry) -> Option<(Id, u8, Hash)> {
    entry.events.iter().find_map(|event| {
        let Event::ClaimCreated { attempt_id, attempt, content_hash, .. } = event else {
            return None;
        };
        let asking = match &entry.signed.message.command {
            Command::Open { terms, .. } => terms.asking_hash(),
            _ => *content_hash,
        };
        Some((*attempt_id, *attempt, asking))
    })
}

/// Whether `chain` could be a verification's.
pub(super) fn is_claim(chain: Id) -> bool {
    ![REGISTRY, BANK, CLOCK].contains(&chain)
}

/// `?1, ?2, ...` for `count` parameters.
pub(super) fn placeholders(count: usize) -> String {
    (1..=count).map(|at| format!("?{at}")).collect::<Vec<_>>().join(", ")
}

pub(super) fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Damaged(error.to_string())
}

/// The ledger's tables. The entries are the record; the rest follows from them.
pub(super) const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE ledger_entries (
        idx INTEGER PRIMARY KEY,
        chain BLOB NOT NULL,
        hash BLOB NOT NULL UNIQUE,
        time_ms INTEGER NOT NULL,
        body BLOB NOT NULL
    );
    CREATE INDEX ledger_entries_by_chain ON ledger_entries (chain, idx);
    CREATE TABLE ledger_tree (idx INTEGER PRIMARY KEY, hash BLOB NOT NULL);
    CREATE TABLE ledger_checkpoint (id INTEGER PRIMARY KEY CHECK (id = 0), note TEXT NOT NULL);
    CREATE TABLE ledger_books (id INTEGER PRIMARY KEY CHECK (id = 0), body BLOB NOT NULL);
    CREATE TABLE ledger_claims (
        idx INTEGER PRIMARY KEY,
        claim_id TEXT NOT NULL UNIQUE,
        verification_id BLOB NOT NULL,
        attempt INTEGER NOT NULL,
        content_hash BLOB NOT NULL
    );
    CREATE INDEX ledger_claims_by_content ON ledger_claims (content_hash, attempt);
    ",
    "
    DROP TABLE ledger_books;
    CREATE TABLE ledger_books (name TEXT PRIMARY KEY, line TEXT NOT NULL);
    ",
    // They are made again from the log, now with each staker's seats.
    "DELETE FROM ledger_books;",
    // An entry with a size is compressed.
    "ALTER TABLE ledger_entries ADD COLUMN size INTEGER;",
    "
    CREATE TABLE ledger_cosignatures (
        witness TEXT NOT NULL,
        size INTEGER NOT NULL,
        time_s INTEGER NOT NULL,
        note TEXT NOT NULL,
        PRIMARY KEY (witness, size)
    );
    ",
];
