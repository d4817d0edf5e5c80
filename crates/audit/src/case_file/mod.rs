//! The `.ovcase` format: a ZIP of `case.json`, `ledger/…` and `blobs/…`.

mod zip;

use std::collections::BTreeMap;

use openverdict_protocol::{
    Hash, Id, PublicKey,
    canonical::{self, Record},
    log::{Excerpt, Origin},
};
use serde::{Deserialize, Serialize};

pub use zip::{MAX_FILE_BYTES, unzip, zip};

use crate::Unreadable;

pub(crate) const INDEX: &str = "case.json";
pub(crate) const CHECKPOINT: &str = "ledger/checkpoint";

/// A ZIP's entries by name.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Index {
    version: u32,
    pub(crate) verification_id: Id,
    ledger_kind: String,
    /// On Sui, the court's id.
    ledger_key: PublicKey,
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<Id>,
    pub(crate) entries: Vec<IndexedEntry>,
    pub(crate) blobs: Vec<Hash>,
}

impl Record for Index {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct IndexedEntry {
    pub(crate) index: u64,
    /// SHA-256 digests, spelled like any other hash.
    pub(crate) proof: Vec<Hash>,
}

pub(crate) struct Unpacked {
    pub(crate) origin: Origin,
    pub(crate) index: Index,
    pub(crate) files: Files,
}

pub(crate) fn entry_name(index: u64) -> String {
    format!("ledger/{index}.json")
}

pub(crate) fn blob_name(hash: Hash) -> String {
    format!("blobs/{}", &hash.to_string()[2..])
}

/// The case file of one verification. `blobs` are those that its record cites.
pub fn pack(verification_id: Id, excerpt: Excerpt, blobs: BTreeMap<Hash, Vec<u8>>) -> Vec<u8> {
    let entries = excerpt.entries.iter().map(|included| IndexedEntry {
        index: included.index,
        proof: included.proof.iter().copied().map(Hash).collect(),
    });
    let index = Index {
        version: Index::VERSION,
        verification_id,
        ledger_kind: excerpt.origin.capabilities().kind.into(),
        package: excerpt.origin.package(),
        ledger_key: excerpt.origin.key(),
        entries: entries.collect(),
        blobs: blobs.keys().copied().collect(),
    };
    let mut files = Files::from([(INDEX.into(), canonical::to_string(&index).into_bytes())]);
    if excerpt.origin.capabilities().has_log {
        files.insert(CHECKPOINT.into(), excerpt.checkpoint.into_bytes());
    }
    files.extend(
        excerpt.entries.into_iter().map(|included| (entry_name(included.index), included.entry)),
    );
    files.extend(blobs.into_iter().map(|(hash, bytes)| (blob_name(hash), bytes)));
    zip(&files)
}

/// The case file `bytes`, with `blobs` too.
pub fn with_blobs(bytes: &[u8], blobs: Vec<Vec<u8>>) -> Result<Vec<u8>, Unreadable> {
    let Unpacked { mut index, mut files, .. } = unpack(bytes)?;
    for blob in blobs {
        let hash = Hash::of(&blob);
        index.blobs.push(hash);
        files.insert(blob_name(hash), blob);
    }
    index.blobs.sort();
    index.blobs.dedup();
    files.insert(INDEX.into(), canonical::to_string(&index).into_bytes());
    Ok(zip(&files))
}

/// The signed checkpoint in a case file, unchecked.
pub fn checkpoint(bytes: &[u8]) -> Result<String, Unreadable> {
    let files = unpack(bytes)?.files;
    Ok(String::from_utf8_lossy(files.get(CHECKPOINT).map_or(&[], Vec::as_slice)).into_owned())
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<Unpacked, Unreadable> {
    let files = unzip(bytes)?;
    let index: Index = canonical::read(files.get(INDEX).ok_or(Unreadable::NoIndex)?)?;
    let origin = Origin::from_parts(&index.ledger_kind, index.ledger_key, index.package)
        .ok_or(Unreadable::UnknownLedger)?;
    if index.entries.len() + index.blobs.len() > zip::MAX_ENTRIES {
        return Err(zip::TOO_MANY_ENTRIES);
    }
    Ok(Unpacked { origin, index, files })
}
