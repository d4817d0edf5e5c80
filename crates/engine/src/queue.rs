//! Submissions from acceptance to conclusion, the time of the last launch, and the last weather.

use openverdict_database::{Database, Param, Tx, params};
use openverdict_protocol::{Hash, Id, canonical, corpus::Snapshot, rules::Terms};

use crate::{Error, Weather};

const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE queue (
        position INTEGER PRIMARY KEY,
        verification_id BLOB NOT NULL UNIQUE,
        status TEXT NOT NULL,
        queued_at_ms INTEGER NOT NULL,
        nonce BLOB NOT NULL,
        account TEXT NOT NULL,
        terms TEXT NOT NULL,
        note TEXT NOT NULL
    );
    CREATE INDEX queue_by_status ON queue (status);
    CREATE TABLE last_launch (id INTEGER PRIMARY KEY CHECK (id = 0), time_ms INTEGER NOT NULL);
    CREATE TABLE weather (setup BLOB PRIMARY KEY, report TEXT NOT NULL);
",
    "
    ALTER TABLE queue ADD COLUMN has_cutoff INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE queue ADD COLUMN is_served INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE leases (
        verification_id BLOB PRIMARY KEY,
        epoch INTEGER NOT NULL,
        holder TEXT,
        expires_at_ms INTEGER NOT NULL
    );
    CREATE INDEX leases_by_holder ON leases (holder) WHERE holder IS NOT NULL;
",
    "
    ALTER TABLE queue ADD COLUMN snapshot TEXT;
    ALTER TABLE queue ADD COLUMN snapshot_root BLOB;
    CREATE TABLE handshakes (model BLOB PRIMARY KEY, handshake TEXT NOT NULL);
    CREATE TABLE listings (root BLOB PRIMARY KEY, listing BLOB NOT NULL);
    CREATE TABLE documents (hash BLOB PRIMARY KEY, bytes BLOB NOT NULL);
",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QueueStatus {
    /// Waiting for its launch, or launched and not yet concluded.
    Open,
    Concluded,
    /// It waited six hours and never launched.
    Expired,
    /// Its submitter would not wait.
    Cancelled,
}

impl QueueStatus {
    fn read(word: &str) -> Result<Self, Error> {
        let all = [Self::Open, Self::Concluded, Self::Expired, Self::Cancelled];
        let status = all.into_iter().find(|status| status.as_str() == word);
        status.ok_or_else(|| Error::Inconsistent(format!("a ticket has the status {word}")))
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Open => "OPEN",
            Self::Concluded => "CONCLUDED",
            Self::Expired => "EXPIRED",
            Self::Cancelled => "CANCELLED",
        }
    }
}

/// An accepted submission. Its id is known before anything reaches the ledger.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ticket {
    pub verification_id: Id,
    /// From 1, in the order of acceptance.
    pub position: u64,
    pub queued_at_ms: u64,
    pub terms: Terms,
    /// Whatever the submitter needs in order to resume.
    pub note: String,
    /// The documents that it is heard on, if they are a corpus's.
    pub snapshot: Option<Snapshot>,
    pub(crate) nonce: Hash,
    pub(crate) account: String,
    /// Whether the submitter chose the evidence cutoff. If not, it is set again at the opening.
    pub(crate) has_cutoff: bool,
    /// Whether workers see to it, so that no command need resume it.
    pub(crate) is_served: bool,
}

#[derive(Clone)]
pub struct Queue(pub(crate) Database);

impl Queue {
    pub fn open(database: Database) -> Result<Self, Error> {
        database.migrate("queue", MIGRATIONS)?;
        Ok(Self(database))
    }

    /// Oldest first.
    pub fn unfinished(&self) -> Result<Vec<Ticket>, Error> {
        let open =
            self.select("status = ?1 ORDER BY position", params![QueueStatus::Open.as_str()]);
        Ok(open?.into_iter().map(|(ticket, _)| ticket).collect())
    }

    /// The first `limit` tickets that came after the one at `position`, finished or not.
    pub fn after(&self, position: u64, limit: u32) -> Result<Vec<Ticket>, Error> {
        let later =
            self.select("position > ?1 ORDER BY position LIMIT ?2", params![position, limit]);
        Ok(later?.into_iter().map(|(ticket, _)| ticket).collect())
    }

    pub fn ticket(&self, id: Id) -> Result<Option<(Ticket, QueueStatus)>, Error> {
        Ok(self.select("verification_id = ?1", params![id.0])?.pop())
    }

    fn select(
        &self,
        condition: &str,
        params: &[&dyn Param],
    ) -> Result<Vec<(Ticket, QueueStatus)>, Error> {
        let query = format!(
            "SELECT position, verification_id, status, queued_at_ms, nonce, account, terms, note,
             has_cutoff, is_served, snapshot FROM queue WHERE {condition}"
        );
        let rows: Vec<(_, _, String, _, _, _, String, _, _, _, Option<String>)> =
            self.0.read(|tx| tx.all(&query, params))?;
        rows.into_iter()
            .map(|row| {
                let (position, id, status, queued_at_ms, nonce, account, terms, note, ..) = row;
                let ticket = Ticket {
                    verification_id: Id(id),
                    position,
                    queued_at_ms,
                    terms: serde_json::from_str(&terms)?,
                    note,
                    snapshot: row.10.as_deref().map(serde_json::from_str).transpose()?,
                    nonce: Hash(nonce),
                    account,
                    has_cutoff: row.8,
                    is_served: row.9,
                };
                Ok((ticket, QueueStatus::read(&status)?))
            })
            .collect()
    }

    /// Adds the ticket that `make` gives for the next position.
    pub(crate) fn push(tx: &Tx, make: impl FnOnce(u64) -> Ticket) -> Result<Ticket, Error> {
        tx.lock("queue")?;
        let (position,) = tx.one("SELECT coalesce(max(position), 0) + 1 FROM queue", params![])?;
        let ticket = make(position);
        let Ticket { verification_id: id, queued_at_ms, note, nonce, account, has_cutoff, .. } =
            &ticket;
        let (status, terms) = (QueueStatus::Open.as_str(), serde_json::to_string(&ticket.terms)?);
        let snapshot = ticket.snapshot.as_ref();
        let (root, snapshot) = (snapshot.map(|it| it.root.0), snapshot.map(canonical::to_string));
        tx.execute(
            "INSERT INTO queue VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
            params![
                position,
                id.0,
                status,
                queued_at_ms,
                nonce.0,
                account,
                terms,
                note,
                has_cutoff,
                ticket.is_served,
                snapshot,
                root
            ],
        )?;
        Ok(ticket)
    }

    pub(crate) fn close(&self, id: Id, status: QueueStatus) -> Result<(), Error> {
        let close = "UPDATE queue SET status = ?1 WHERE verification_id = ?2";
        let forget = "DELETE FROM listings WHERE NOT EXISTS
            (SELECT 1 FROM queue WHERE status = ?1 AND snapshot_root = listings.root)";
        self.0.write(|tx| {
            tx.lock("queue")?;
            tx.execute(close, params![status.as_str(), id.0])?;
            tx.execute(forget, params![QueueStatus::Open.as_str()])?;
            Ok(())
        })
    }

    /// Takes the turn to launch, or says when it comes.
    pub(crate) fn take_launch(
        &self,
        now_ms: u64,
        spacing_ms: u64,
    ) -> Result<Result<(), u64>, Error> {
        self.0.write(|tx| {
            tx.lock("launch")?;
            let last = tx.optional::<(u64,)>("SELECT time_ms FROM last_launch", params![])?;
            let next_ms = last.map_or(0, |(last_ms,)| last_ms.saturating_add(spacing_ms));
            if now_ms < next_ms {
                return Ok(Err(next_ms));
            }
            let take =
                "INSERT INTO last_launch VALUES (0, ?1) ON CONFLICT (id) DO UPDATE SET time_ms = ?1";
            tx.execute(take, params![now_ms])?;
            Ok(Ok(()))
        })
    }

    /// The last report on `setup`. It is only a cache, so one that cannot be read is no report.
    pub(crate) fn weather(&self, setup: Hash) -> Result<Option<Weather>, Error> {
        let query = "SELECT report FROM weather WHERE setup = ?1";
        let report = self.0.read(|tx| tx.optional::<(String,)>(query, params![setup.0]))?;
        Ok(report.and_then(|(report,)| serde_json::from_str(&report).ok()))
    }

    pub(crate) fn keep_weather(&self, setup: Hash, weather: &Weather) -> Result<(), Error> {
        let report = serde_json::to_string(weather)?;
        let keep =
            "INSERT INTO weather VALUES (?1, ?2) ON CONFLICT (setup) DO UPDATE SET report = ?2";
        self.0.write(|tx| tx.execute(keep, params![setup.0, report]))?;
        Ok(())
    }
}
