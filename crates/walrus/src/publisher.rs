//! Writes a step's quilt, notes which blobs it holds, and writes it again before or after it expires.
//!
//! Walrus sells whole epochs, and counts the current one, which may be about to end.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use openverdict_archive::{Archive, Error, Publisher};
use openverdict_database::{Database, params};
use openverdict_protocol::{
    Hash,
    log::{BlobId, Quilt},
};

use crate::{
    blob_id_text,
    http::Endpoint,
    store::{fitting, store},
};

/// It has no `Debug`, because of the token.
#[derive(Clone)]
pub struct Settings {
    pub publisher: String,
    /// Sent as a bearer token with every write. Walrus's own publisher takes each JWT only once,
    /// so this is for a gateway in front of one.
    pub token: Option<String>,
    /// How long an epoch of the network lasts.
    pub epoch: Duration,
    /// How many epochs to buy, unless a claim's deadlines need more.
    pub epochs: u32,
}

pub struct Walrus {
    publisher: Endpoint,
    epoch: Duration,
    epochs: u32,
    written: Written,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renewal {
    pub blob_id: BlobId,
    /// The first epoch in which it is no longer kept, or why it was not renewed.
    pub outcome: Result<u32, String>,
}

impl Walrus {
    /// Nothing is sent yet.
    pub fn open(settings: Settings, database: Database) -> Result<Self, Error> {
        let Settings { publisher, token, epoch, epochs } = settings;
        if epoch.is_zero() {
            return Err(Error::Unavailable("a Walrus epoch must be longer than zero".into()));
        }
        let epochs = check(epochs).map_err(Error::Unavailable)?;
        let publisher = Endpoint::new(&publisher, token.as_deref())
            .map_err(|failure| Error::Unavailable(format!("the Walrus publisher {failure}")))?;
        Ok(Self { publisher, epoch, epochs, written: Written::open(database)? })
    }

    /// Stores this data folder's quilts, or those of them in `only`, for `epochs` from now, with
    /// the bytes in `archive`. Each keeps its id, so an expired one can be read again. One that is
    /// kept that long already costs nothing.
    pub async fn renew(
        &self,
        archive: &dyn Archive,
        epochs: u32,
        only: Option<&[BlobId]>,
    ) -> Result<Vec<Renewal>, Error> {
        let epochs = check(epochs).map_err(Error::Unavailable)?;
        let mut renewals = Vec::new();
        for blob_id in self.written.all()? {
            if only.is_none_or(|only| only.contains(&blob_id)) {
                let outcome = self.store_again(archive, blob_id, epochs).await;
                renewals.push(Renewal { blob_id, outcome: outcome.map_err(|it| it.to_string()) });
            }
        }
        Ok(renewals)
    }

    async fn store_again(
        &self,
        archive: &dyn Archive,
        blob_id: BlobId,
        epochs: u32,
    ) -> Result<u32, Error> {
        let mut blobs = BTreeMap::new();
        for hash in self.written.hashes(blob_id)? {
            blobs.insert(hash, archive.get(hash).await?);
        }
        let quilt = store(&self.publisher, blobs, epochs, epochs).await?;
        if quilt.blob_id != blob_id {
            return Err(Error::Unavailable(format!(
                "the Walrus publisher stored the same blobs as {}, which the ledger does not cite",
                blob_id_text(quilt.blob_id)
            )));
        }
        Ok(quilt.end_epoch)
    }
}

#[async_trait::async_trait]
impl Publisher for Walrus {
    fn held(&self, cited: &[Quilt]) -> Result<BTreeSet<Hash>, Error> {
        // Any relayer may cite any quilt, so only those written here are taken to hold anything.
        let mut held = BTreeSet::new();
        for quilt in cited {
            held.extend(self.written.hashes(quilt.blob_id)?);
        }
        Ok(held)
    }

    async fn publish(
        &self,
        blobs: &BTreeMap<Hash, Vec<u8>>,
        cited: &[Quilt],
        keep_for: Duration,
    ) -> Result<Option<Quilt>, Error> {
        let held = self.held(cited)?;
        let hashes = blobs.keys().copied().filter(|hash| !held.contains(hash)).collect();
        let hashes = fitting(hashes, blobs);
        if hashes.is_empty() {
            return Ok(None);
        }
        let needed = epochs_for(keep_for, self.epoch).map_err(Error::Unavailable)?;
        // Only Walrus knows whether an earlier copy still lasts, so it is asked again. With one
        // epoch less, a restart across the turn of an epoch buys nothing either.
        let epochs = needed.max(self.epochs - u32::from(self.written.has(&hashes)?));
        let fresh = hashes.iter().map(|hash| (*hash, blobs[hash].clone())).collect();
        let quilt = store(&self.publisher, fresh, epochs, needed).await?;
        self.written.insert(quilt.blob_id, &hashes)?;
        Ok(Some(quilt))
    }
}

/// The furthest ahead that mainnet and testnet sell.
const MAX_EPOCHS: u32 = 53;

/// Refuses a number of epochs that Walrus would.
pub(crate) fn check(epochs: u32) -> Result<u32, String> {
    if (1..=MAX_EPOCHS).contains(&epochs) {
        return Ok(epochs);
    }
    Err(format!("Walrus stores a blob for 1 to {MAX_EPOCHS} epochs at a time, not {epochs}"))
}

/// The fewest epochs, each as long as `epoch`, that are sure to last for `keep_for`.
pub(crate) fn epochs_for(keep_for: Duration, epoch: Duration) -> Result<u32, String> {
    let needed = keep_for.as_nanos().div_ceil(epoch.as_nanos()) + 1;
    u32::try_from(needed).ok().filter(|needed| *needed <= MAX_EPOCHS).ok_or_else(|| {
        format!(
            "the claim's deadlines need its blobs kept for {needed} epochs, \
             and Walrus sells at most {MAX_EPOCHS}: choose earlier deadlines"
        )
    })
}

const MIGRATIONS: &[&str] = &["
    CREATE TABLE walrus_quilts (blob_id BLOB PRIMARY KEY, contents BLOB NOT NULL, hashes BLOB NOT NULL);
    CREATE INDEX walrus_quilts_by_contents ON walrus_quilts (contents)",
    "ALTER TABLE walrus_quilts ADD COLUMN position INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX walrus_quilts_by_position ON walrus_quilts (position)"];

pub(crate) struct Written(Database);

impl Written {
    pub(crate) fn open(database: Database) -> Result<Self, Error> {
        database.migrate("walrus", MIGRATIONS)?;
        Ok(Self(database))
    }

    pub(crate) fn insert(&self, blob_id: BlobId, hashes: &[Hash]) -> Result<(), Error> {
        let hashes = joined(hashes);
        let sql = "INSERT INTO walrus_quilts
            VALUES (?1, ?2, ?3, (SELECT coalesce(max(position), 0) + 1 FROM walrus_quilts))
            ON CONFLICT DO NOTHING";
        self.0.write(|tx| tx.execute(sql, params![blob_id.0, Hash::of(&hashes).0, hashes]))?;
        Ok(())
    }

    /// Whether some quilt holds these blobs and no others.
    pub(crate) fn has(&self, hashes: &[Hash]) -> Result<bool, Error> {
        let sql = "SELECT EXISTS (SELECT 1 FROM walrus_quilts WHERE contents = ?1)";
        let (exists,) = self.0.read(|tx| tx.one(sql, params![Hash::of(joined(hashes)).0]))?;
        Ok(exists)
    }

    /// Nothing if it was not written here.
    pub(crate) fn hashes(&self, blob_id: BlobId) -> Result<Vec<Hash>, Error> {
        let sql = "SELECT hashes FROM walrus_quilts WHERE blob_id = ?1";
        let row = self.0.read(|tx| tx.optional::<(Vec<u8>,)>(sql, params![blob_id.0]))?;
        Ok(row.unwrap_or_default().0.as_chunks().0.iter().copied().map(Hash).collect())
    }

    /// Oldest first.
    pub(crate) fn all(&self) -> Result<Vec<BlobId>, Error> {
        let sql = "SELECT blob_id FROM walrus_quilts ORDER BY position";
        let rows = self.0.read(|tx| tx.all(sql, params![]))?;
        Ok(rows.into_iter().map(|(blob_id,)| BlobId(blob_id)).collect())
    }
}

fn joined(hashes: &[Hash]) -> Vec<u8> {
    hashes.iter().flat_map(|hash| hash.0).collect()
}
