//! Writes a step's quilt, notes which blobs it holds, and writes it again before or after it
//! expires. Walrus sells whole epochs, and counts the current one, which may be about to end.
//!
//! `PUT /v1/quilts`. A quilt's id follows from its names and bytes. If that id is already stored
//! for as long as is asked, the publisher buys nothing. Otherwise it buys the whole term, from the
//! current epoch.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use openverdict_archive::{Archive, Error, Publisher};
use openverdict_database::{Database, params};
use openverdict_net::Backoff;
use openverdict_protocol::{
    Hash,
    log::{BlobId, Quilt},
};
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde::Deserialize;

use crate::{
    MAX_QUILT_BYTES, blob_id_text,
    http::{Endpoint, Failure, MAX_JSON_BYTES},
    read_blob_id,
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
        // A stranger's opening may cite any quilt, so only those written here are taken to hold anything.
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
fn check(epochs: u32) -> Result<u32, String> {
    if (1..=MAX_EPOCHS).contains(&epochs) {
        return Ok(epochs);
    }
    Err(format!("Walrus stores a blob for 1 to {MAX_EPOCHS} epochs at a time, not {epochs}"))
}

/// The fewest epochs, each as long as `epoch`, that are sure to last for `keep_for`.
fn epochs_for(keep_for: Duration, epoch: Duration) -> Result<u32, String> {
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
    fn open(database: Database) -> Result<Self, Error> {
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

/// On 1,000 shards a quilt has 667 columns, and its index takes one.
const MAX_BLOBS: usize = 666;
/// More than a part's boundary and headers take.
const FORM_BYTES_PER_BLOB: usize = 256;
/// The publisher answers after two transactions on Sui and an upload to most of the shards.
const TIME_LIMIT: Duration = Duration::from_secs(180);
/// A quilt that was stored after all is not paid for again.
const BACKOFF: Backoff = Backoff::new(250, 3, 2_500);
const RETRIES: u32 = 3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    blob_store_result: Outcome,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Outcome {
    NewlyCreated { blob_object: BlobObject },
    AlreadyCertified { blob_id: String, end_epoch: u32 },
    MarkedInvalid {},
    Error { error_msg: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlobObject {
    blob_id: String,
    registered_epoch: u32,
    storage: Storage,
    deletable: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Storage {
    end_epoch: u32,
}

/// A blob's name in its quilt.
pub(crate) fn name(hash: Hash) -> String {
    hash.to_string().split_off("0x".len())
}

/// Asks for `epochs`, and fails if the publisher shows that it bought fewer than `needed`.
async fn store(
    publisher: &Endpoint,
    blobs: BTreeMap<Hash, Vec<u8>>,
    epochs: u32,
    needed: u32,
) -> Result<Quilt, Error> {
    if let Some((misnamed, _)) = blobs.iter().find(|(hash, bytes)| Hash::of(bytes) != **hash) {
        return Err(Error::Damaged(*misnamed));
    }
    let add = |form: Form, (hash, bytes): (&Hash, &Vec<u8>)| {
        form.part(name(*hash), Part::bytes(bytes.clone()))
    };
    let send = || {
        let request = publisher
            .request(Method::PUT, "quilts")
            .query(&[("epochs", epochs.to_string().as_str()), ("permanent", "true")])
            .multipart(blobs.iter().fold(Form::new(), add))
            .timeout(TIME_LIMIT);
        publisher.send(request, MAX_JSON_BYTES)
    };
    let may_pass = |failure: &Failure| {
        matches!(
            failure,
            Failure::Unreachable(_)
                | Failure::BrokenOff
                | Failure::Slow
                | Failure::Refused { status: 429 | 500.., .. }
        )
    };
    let answer = BACKOFF.retry(RETRIES, send, may_pass).await.map_err(explain);
    let quilt = answer.and_then(|answer| read(publisher, &answer, needed));
    quilt.map_err(|cause| Error::Unavailable(format!("the Walrus publisher {cause}")))
}

/// As many of `hashes` as one quilt holds, in order. The largest blobs are the first to be left out.
fn fitting(mut hashes: Vec<Hash>, blobs: &BTreeMap<Hash, Vec<u8>>) -> Vec<Hash> {
    hashes.sort_by_key(|hash| blobs[hash].len());
    hashes.truncate(MAX_BLOBS);
    let mut bytes = 0;
    hashes.retain(|hash| {
        bytes += blobs[hash].len() + FORM_BYTES_PER_BLOB;
        bytes <= MAX_QUILT_BYTES
    });
    hashes.sort();
    hashes
}

fn read(publisher: &Endpoint, answer: &[u8], needed: u32) -> Result<Quilt, String> {
    let malformed = || Failure::Malformed.to_string();
    let answer: Answer = serde_json::from_slice(answer).map_err(|_| malformed())?;
    let (blob_id, end_epoch) = match answer.blob_store_result {
        // Only a permanent blob that outlasts the epochs asked for gets this answer.
        Outcome::AlreadyCertified { blob_id, end_epoch } => (blob_id, end_epoch),
        Outcome::NewlyCreated { blob_object: blob } => {
            let bought = blob.storage.end_epoch.saturating_sub(blob.registered_epoch);
            if blob.deletable {
                return Err("stored a deletable quilt, and not a permanent one".into());
            }
            if bought < needed {
                return Err(format!("bought {bought} of the {needed} epochs that are needed"));
            }
            (blob.blob_id, blob.storage.end_epoch)
        }
        Outcome::MarkedInvalid {} => return Err("says that the quilt is marked invalid".into()),
        Outcome::Error { error_msg } => {
            return Err(format!("could not store the quilt ({})", publisher.quote(&error_msg)));
        }
    };
    Ok(Quilt { blob_id: read_blob_id(&blob_id).ok_or_else(malformed)?, end_epoch })
}

fn explain(failure: Failure) -> String {
    let cure = match failure {
        Failure::Refused { status: 401 | 403, .. } => ": its token is missing or wrong",
        Failure::Refused { status: 413, .. } => ": the quilt is over its size limit",
        _ => "",
    };
    format!("{failure}{cure}")
}
