//! Submissions from acceptance to conclusion, with the documents that each is heard on, the time of
//! the last launch, and the last weather.
//!
//! No document here is in the archive, where any blob that a seat cites becomes public.

use openverdict_database::{Database, Param, Tx, params};
use openverdict_protocol::{
    Hash, Id,
    canonical::{self, Record},
    corpus::{self, Unread},
    rules::Terms,
};
use openverdict_sources::{Snapshot, Sources};

use crate::{Error, Stores, Weather};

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
        status.ok_or_else(|| Error::Inconsistent(format!("a queue item has the status {word}")))
    }

    fn as_str(self) -> &'static str {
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
pub struct QueueItem {
    pub verification_id: Id,
    /// From 1, in the order of acceptance.
    pub position: u64,
    pub queued_at_ms: u64,
    pub terms: Terms,
    /// Whatever the submitter needs in order to resume.
    pub note: String,
    /// The documents that it is heard on, if they are a corpus's.
    pub snapshot: Option<corpus::Snapshot>,
    pub(crate) nonce: Hash,
    pub(crate) account: String,
    /// Whether the submitter chose the evidence cutoff. If not, it is set again at the opening.
    pub has_cutoff: bool,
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
    pub fn unfinished(&self) -> Result<Vec<QueueItem>, Error> {
        let open =
            self.select("status = ?1 ORDER BY position", params![QueueStatus::Open.as_str()]);
        Ok(open?.into_iter().map(|(item, _)| item).collect())
    }

    /// The first `limit` queue items that came after the one at `position`, finished or not.
    pub fn after(&self, position: u64, limit: u32) -> Result<Vec<QueueItem>, Error> {
        let later =
            self.select("position > ?1 ORDER BY position LIMIT ?2", params![position, limit]);
        Ok(later?.into_iter().map(|(item, _)| item).collect())
    }

    pub fn item(&self, id: Id) -> Result<Option<(QueueItem, QueueStatus)>, Error> {
        Ok(self.select("verification_id = ?1", params![id.0])?.pop())
    }

    fn select(
        &self,
        condition: &str,
        params: &[&dyn Param],
    ) -> Result<Vec<(QueueItem, QueueStatus)>, Error> {
        let query = format!(
            "SELECT position, verification_id, status, queued_at_ms, nonce, account, terms, note,
             has_cutoff, is_served, snapshot FROM queue WHERE {condition}"
        );
        let rows: Vec<(_, _, String, _, _, _, String, _, _, _, Option<String>)> =
            self.0.read(|tx| tx.all(&query, params))?;
        rows.into_iter()
            .map(|row| {
                let (position, id, status, queued_at_ms, nonce, account, terms, note, ..) = row;
                let item = QueueItem {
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
                Ok((item, QueueStatus::read(&status)?))
            })
            .collect()
    }

    /// Adds the queue item that `make` gives for the next position.
    pub(crate) fn push(tx: &Tx, make: impl FnOnce(u64) -> QueueItem) -> Result<QueueItem, Error> {
        tx.lock("queue")?;
        let (position,) = tx.one("SELECT coalesce(max(position), 0) + 1 FROM queue", params![])?;
        let item = make(position);
        let QueueItem {
            verification_id: id, queued_at_ms, note, nonce, account, has_cutoff, ..
        } = &item;
        let (status, terms) = (QueueStatus::Open.as_str(), serde_json::to_string(&item.terms)?);
        let snapshot = item.snapshot.as_ref();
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
                item.is_served,
                snapshot,
                root
            ],
        )?;
        Ok(item)
    }

    pub(crate) async fn close(&self, id: Id, status: QueueStatus) -> Result<(), Error> {
        let close = "UPDATE queue SET status = ?1 WHERE verification_id = ?2";
        let forget = "DELETE FROM listings WHERE NOT EXISTS
            (SELECT 1 FROM queue WHERE status = ?1 AND snapshot_root = listings.root)";
        let write = self.0.write_async(move |tx| {
            tx.lock("queue")?;
            tx.execute(close, params![status.as_str(), id.0])?;
            tx.execute(forget, params![QueueStatus::Open.as_str()])?;
            Ok(())
        });
        write.await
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
            // A launch that is dated far ahead was made under a clock that has since been set back.
 if now_ms < next_ms && next_ms - now_ms <= spacing_ms.saturating_mul(2) {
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

    /// Whether a claim that has not ended is heard on the snapshot with this root. In doubt, it is.
    pub fn needs_snapshot(&self, root: Hash) -> bool {
        let query = "SELECT position FROM queue WHERE snapshot_root = ?1 AND status = ?2 LIMIT 1";
        let open = QueueStatus::Open.as_str();
        !matches!(self.0.read(|tx| tx.optional::<(u64,)>(query, params![root.0, open])), Ok(None))
    }

    /// The documents that the claim of `snapshot` was opened on.
    pub async fn restore(
        &self,
        snapshot: &corpus::Snapshot,
        sources: &dyn Sources,
    ) -> Result<Snapshot, Error> {
        let query = "SELECT listing FROM listings WHERE root = ?1";
        let listing =
            self.0.read(|tx| tx.optional::<(Vec<u8>,)>(query, params![snapshot.root.0]))?;
        Ok(sources.restore(snapshot.root, listing.map(|(listing,)| listing)).await?)
    }

    /// The bytes of a document of a corpus, if a juror has opened it.
    pub fn document(&self, content_hash: Hash) -> Result<Option<Vec<u8>>, Error> {
        let query = "SELECT bytes FROM documents WHERE hash = ?1";
        let found = self.0.read(|tx| tx.optional::<(Vec<u8>,)>(query, params![content_hash.0]))?;
        Ok(found.map(|(bytes,)| bytes).filter(|bytes| Hash::of(bytes) == content_hash))
    }

    /// The kept documents whose bytes do not have their hash. It reads them all.
    pub fn damaged_documents(&self) -> Result<Vec<Hash>, Error> {
        let hashes: Vec<([u8; 32],)> =
            self.0.read(|tx| tx.all("SELECT hash FROM documents", params![]))?;
        let mut damaged = Vec::new();
        for (hash,) in hashes {
            damaged.extend(self.document(Hash(hash))?.is_none().then_some(Hash(hash)));
        }
        Ok(damaged)
    }

    pub(crate) fn keep_document(&self, bytes: &[u8]) -> Result<(), Error> {
        let keep = "INSERT INTO documents VALUES (?1, ?2)
            ON CONFLICT (hash) DO UPDATE SET bytes = ?2 WHERE documents.bytes <> ?2";
        self.0.write(|tx| tx.execute(keep, params![Hash::of(bytes).0, bytes]))?;
        Ok(())
    }
}

const MAX_UNREAD_FILES: usize = 100;

/// A snapshot for a claim that is not yet queued.
pub(crate) struct Taken {
    /// While it is open, nobody prunes it.
    snapshot: Snapshot,
    unread_hash: Option<Hash>,
}

impl Taken {
    pub(crate) fn record(&self, salt: Hash) -> corpus::Snapshot {
        let (root, documents) = (self.snapshot.root(), self.snapshot.documents() as u32);
        corpus::Snapshot { root, documents, unread_hash: self.unread_hash, salt }
    }

    /// Lets a worker on another machine make the same snapshot from its copy of the files.
    pub(crate) fn share(&self, tx: &Tx) -> Result<(), Error> {
        let root = self.snapshot.root();
        if tx
            .optional::<([u8; 32],)>("SELECT root FROM listings WHERE root = ?1", params![root.0])?
            .is_none()
        {
            let listing = self.snapshot.listing();
            tx.execute("INSERT INTO listings VALUES (?1, ?2)", params![root.0, listing])?;
        }
        Ok(())
    }
}

impl Stores {
    pub(crate) async fn take_snapshot(
        &self,
        sources: &dyn Sources,
    ) -> Result<Option<Taken>, Error> {
        let Some(snapshot) = sources.snapshot().await? else { return Ok(None) };
        let unread = Unread {
            version: Unread::VERSION,
            salt: Hash(self.keys.derive(&format!("unread:{}", snapshot.root()))),
            files: snapshot.unread().take(MAX_UNREAD_FILES).collect(),
            total: snapshot.unread().count() as u32,
        };
        let unread_hash = if unread.total > 0 { Some(self.store(&unread).await?) } else { None };
        Ok(Some(Taken { snapshot, unread_hash }))
    }
}
