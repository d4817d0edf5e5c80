//! Writes a step's quilt, and writes it again before or after it expires.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use openverdict_archive::{Archive, Error, Publisher};
use openverdict_database::Database;
use openverdict_protocol::{
    Hash,
    log::{BlobId, Quilt},
};

use crate::{
    blob_id_text,
    http::Endpoint,
    retention,
    store::{fitting, store},
    written::Written,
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
        let epochs = retention::check(epochs).map_err(Error::Unavailable)?;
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
        let epochs = retention::check(epochs).map_err(Error::Unavailable)?;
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
        let needed = retention::epochs_for(keep_for, self.epoch).map_err(Error::Unavailable)?;
        // Only Walrus knows whether an earlier copy still lasts, so it is asked again. With one
        // epoch less, a restart across the turn of an epoch buys nothing either.
        let epochs = needed.max(self.epochs - u32::from(self.written.has(&hashes)?));
        let fresh = hashes.iter().map(|hash| (*hash, blobs[hash].clone())).collect();
        let quilt = store(&self.publisher, fresh, epochs, needed).await?;
        self.written.insert(quilt.blob_id, &hashes)?;
        Ok(Some(quilt))
    }
}
