//! Reads a claim's blobs from the quilts that its entries cite.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use openverdict_archive::{Archive, Error};
use openverdict_net::Backoff;
use openverdict_protocol::{
    Hash,
    log::{BlobId, Quilt},
};
use reqwest::Method;
use serde::Deserialize;

use crate::{
    MAX_QUILT_BYTES, blob_id_text,
    http::{Endpoint, Failure, MAX_JSON_BYTES},
    publisher::name,
};

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// Walrus asks for a pause and another try when it is busy or a few shards are slow.
const BACKOFF: Backoff = Backoff::new(250, 4, 1_000);
const RETRIES: u32 = 2;

/// A read-only archive. A blob that no quilt holds is [`Error::Missing`], unless one of them
/// could not be read; [`Self::gone`] says whether expiry may be why.
pub struct Aggregator {
    service: Result<Endpoint, Failure>,
    quilts: Vec<Quilt>,
    listings: Mutex<BTreeMap<BlobId, Listing>>,
}

enum Listing {
    Holds(BTreeSet<Hash>),
    Gone,
    Unreadable,
}

impl Aggregator {
    /// Nothing is sent yet. A bad `url` is reported by the first read.
    pub fn new(url: &str, mut quilts: Vec<Quilt>) -> Self {
        let mut seen = BTreeSet::new();
        quilts.retain(|quilt| seen.insert(quilt.blob_id));
        Self { service: Endpoint::new(url, None), quilts, listings: Mutex::default() }
    }

    /// The quilts that reads so far have found to be expired, or never stored. Walrus does not
    /// tell the two apart.
    pub fn gone(&self) -> Vec<Quilt> {
        let listings = self.listings();
        let is_gone = |quilt: &&Quilt| matches!(listings.get(&quilt.blob_id), Some(Listing::Gone));
        self.quilts.iter().filter(is_gone).copied().collect()
    }

    /// What `quilt` has under the name of `hash`, unverified.
    async fn read(&self, quilt: BlobId, hash: Hash) -> Result<Option<Vec<u8>>, Failure> {
        let read = async {
            if !self.holds(quilt, hash).await? {
                return Ok(None);
            }
            let path = format!("blobs/by-quilt-id/{}/{}", blob_id_text(quilt), name(hash));
            self.fetch(&path, MAX_QUILT_BYTES).await.map(Some)
        };
        match read.await {
            // A bare 404 may come from any server, and says nothing of the quilt.
            Err(Failure::Refused { reason: Some(reason), .. }) if reason == "BLOB_NOT_FOUND" => {
                self.listings().insert(quilt, Listing::Gone);
                Ok(None)
            }
            Err(failure) => {
                self.listings().entry(quilt).or_insert(Listing::Unreadable);
                Err(failure)
            }
            read => read,
        }
    }

    async fn holds(&self, quilt: BlobId, hash: Hash) -> Result<bool, Failure> {
        #[derive(Deserialize)]
        struct Patch {
            identifier: String,
        }

        match self.listings().get(&quilt) {
            Some(Listing::Holds(hashes)) => return Ok(hashes.contains(&hash)),
            Some(Listing::Gone) => return Ok(false),
            Some(Listing::Unreadable) | None => {}
        }
        let path = format!("quilts/{}/patches", blob_id_text(quilt));
        let list = self.fetch(&path, MAX_JSON_BYTES).await?;
        let list: Vec<Patch> = serde_json::from_slice(&list).map_err(|_| Failure::Malformed)?;
        let hashes: BTreeSet<Hash> = list.iter().flat_map(|it| it.identifier.parse()).collect();
        let holds = hashes.contains(&hash);
        self.listings().insert(quilt, Listing::Holds(hashes));
        Ok(holds)
    }

    async fn fetch(&self, path: &str, limit: usize) -> Result<Vec<u8>, Failure> {
        let service = self.service.as_ref().map_err(Failure::clone)?;
        let send = || service.send(service.request(Method::GET, path).timeout(TIME_LIMIT), limit);
        BACKOFF
            .retry(RETRIES, send, |it| matches!(it, Failure::Refused { status: 429 | 503, .. }))
            .await
    }

    /// Those that have failed come last, so that a stranger's bad quilt does not slow every read.
    fn search_order(&self) -> Vec<BlobId> {
        let listings = self.listings();
        let mut order: Vec<_> = self.quilts.iter().map(|quilt| quilt.blob_id).collect();
        order.sort_by_key(|quilt| matches!(listings.get(quilt), Some(Listing::Unreadable)));
        order
    }

    fn listings(&self) -> MutexGuard<'_, BTreeMap<BlobId, Listing>> {
        self.listings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait::async_trait]
impl Archive for Aggregator {
    async fn put(&self, _: &[&[u8]]) -> Result<(), Error> {
        Err(Error::Unavailable("a Walrus aggregator stores nothing; that takes a publisher".into()))
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, Error> {
        // An opening may cite any quilt, so a bad one must not hide a good copy in the next.
        let (mut unread, mut absence) = (None, Error::Missing(hash));
        for quilt in self.search_order() {
            match self.read(quilt, hash).await {
                Ok(Some(bytes)) if Hash::of(&bytes) == hash => return Ok(bytes),
                Ok(Some(_)) => absence = Error::Damaged(hash),
                Ok(None) => {}
                Err(failure) => _ = unread.get_or_insert((quilt, failure)),
            }
        }
        Err(unread.map_or(absence, |(quilt, failure)| {
            let quilt = blob_id_text(quilt);
            Error::Unavailable(format!("the Walrus aggregator {failure}, for the quilt {quilt}"))
        }))
    }
}
