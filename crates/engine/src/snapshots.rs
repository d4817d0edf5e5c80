//! What the queue's database keeps of a corpus: which documents each claim is heard on, and those
//! that jurors opened.
//!
//! None of it is in the archive, where any blob that a seat cites becomes public.

use openverdict_database::{Tx, params};
use openverdict_protocol::{
    Hash,
    canonical::Record,
    corpus::{self, Unread},
};
use openverdict_sources::{Snapshot, Sources};

use crate::{Error, Queue, QueueStatus, Stores};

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

impl Queue {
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

    pub(crate) fn keep_document(&self, bytes: &[u8]) -> Result<(), Error> {
        let keep = "INSERT INTO documents VALUES (?1, ?2) ON CONFLICT (hash) DO NOTHING";
        self.0.write(|tx| tx.execute(keep, params![Hash::of(bytes).0, bytes]))?;
        Ok(())
    }
}
