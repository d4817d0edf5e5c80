//! `PUT /v1/quilts`.
//!
//! A quilt's id follows from its names and bytes. If that id is already stored for as long as is
//! asked, the publisher buys nothing. Otherwise it buys the whole term, from the current epoch.

use std::{collections::BTreeMap, time::Duration};

use openverdict_archive::Error;
use openverdict_protocol::{Hash, log::Quilt};
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde::Deserialize;

use crate::{
    MAX_QUILT_BYTES,
    http::{Endpoint, Failure, MAX_JSON_BYTES},
    read_blob_id,
};

/// On 1,000 shards a quilt has 667 columns, and its index takes one.
const MAX_BLOBS: usize = 666;
/// More than a part's boundary and headers take.
const FORM_BYTES_PER_BLOB: usize = 256;
/// The publisher answers after two transactions on Sui and an upload to most of the shards.
const TIME_LIMIT: Duration = Duration::from_secs(180);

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
pub(crate) async fn store(
    publisher: &Endpoint,
    blobs: BTreeMap<Hash, Vec<u8>>,
    epochs: u32,
    needed: u32,
) -> Result<Quilt, Error> {
    if let Some((misnamed, _)) = blobs.iter().find(|(hash, bytes)| Hash::of(bytes) != **hash) {
        return Err(Error::Damaged(*misnamed));
    }
    let add = |form: Form, (hash, bytes)| form.part(name(hash), Part::bytes::<Vec<u8>>(bytes));
    let request = publisher
        .request(Method::PUT, "quilts")
        .query(&[("epochs", epochs.to_string().as_str()), ("permanent", "true")])
        .multipart(blobs.into_iter().fold(Form::new(), add))
        .timeout(TIME_LIMIT);
    let answer = publisher.send(request, MAX_JSON_BYTES).await.map_err(explain);
    let quilt = answer.and_then(|answer| read(publisher, &answer, needed));
    quilt.map_err(|cause| Error::Unavailable(format!("the Walrus publisher {cause}")))
}

/// As many of `hashes` as one quilt holds, in order. The largest blobs are the first to be left out.
pub(crate) fn fitting(mut hashes: Vec<Hash>, blobs: &BTreeMap<Hash, Vec<u8>>) -> Vec<Hash> {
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
