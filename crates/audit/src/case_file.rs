//! The `.ovcase` format: a ZIP of `case.json`, `ledger/…` and `blobs/…`.
//!
//! The container, read in memory under fixed limits.

use std::{
    collections::BTreeMap,
    io::{self, Read, Write},
};

use flate2::{Compression, bufread::DeflateDecoder, write::DeflateEncoder};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    canonical::{self, Record},
    log::{Cosignatures, Excerpt, Origin},
    text::head,
};
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};
use serde::{Deserialize, Serialize};

use crate::Unreadable;

pub(crate) const INDEX: &str = "case.json";
pub(crate) const CHECKPOINT: &str = "ledger/checkpoint";
pub(crate) const COSIGNATURES: &str = "ledger/cosignatures";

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
    if !excerpt.cosigned.is_empty() {
        let all = Cosignatures { version: Cosignatures::VERSION, checkpoints: excerpt.cosigned };
        files.insert(COSIGNATURES.into(), canonical::to_string(&all).into_bytes());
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
    if index.entries.len() + index.blobs.len() > MAX_ENTRIES {
        return Err(TOO_MANY_ENTRIES);
    }
    Ok(Unpacked { origin, index, files })
}

const MIB: u64 = 1 << 20;
/// The largest case file, packed or unpacked.
pub const MAX_FILE_BYTES: u64 = 1024 * MIB;
const MAX_ENTRY_BYTES: u64 = 64 * MIB;
pub(super) const MAX_ENTRIES: usize = 4_096;
pub(super) const TOO_MANY_ENTRIES: Unreadable = Unreadable::Limit("more than 4,096 entries");

/// A small file may unpack to 32 MiB, and a large one to 100 times its size.
fn unpacked_limit(packed: usize) -> u64 {
    (packed as u64).saturating_mul(100).clamp(32 * MIB, MAX_FILE_BYTES)
}

/// The entries of a ZIP. All declared sizes are checked before anything is inflated, and no entry
/// may inflate past what it declared.
pub fn unzip(bytes: &[u8]) -> Result<Files, Unreadable> {
    let damaged = |error: &dyn std::fmt::Display| Unreadable::Zip(error.to_string());
    let archive = ZipArchive::from_slice(bytes).map_err(|error| damaged(&error))?;
    let mut headers = Vec::new();
    let (mut entries, mut total, mut packed_total) = (archive.entries(), 0, 0_u64);
    while let Some(header) = entries.next_entry().map_err(|error| damaged(&error))? {
        if headers.len() == MAX_ENTRIES {
            return Err(TOO_MANY_ENTRIES);
        } else if header.uncompressed_size_hint() > MAX_ENTRY_BYTES {
            return Err(Unreadable::Limit("an entry is larger than 64 MiB"));
        }
        total = header.uncompressed_size_hint().saturating_add(total);
        packed_total = packed_total.saturating_add(header.compressed_size_hint());
        headers.push(header);
    }
    if total > unpacked_limit(bytes.len()) {
        return Err(Unreadable::Limit(
            "it unpacks to over 1 GiB, or to over 32 MiB and 100 times its size",
        ));
    } else if packed_total > bytes.len() as u64 {
        return Err(damaged(&"its entries overlap"));
    }

    let mut files = Files::new();
    for header in headers {
        let (name, size) = (
            String::from_utf8_lossy(header.file_path().as_ref()).into_owned(),
            header.uncompressed_size_hint(),
        );
        // Zip tools add these two folders when they pack the same entries again.
        if size == 0 && matches!(name.as_str(), "ledger/" | "blobs/") {
            continue;
        }
        let entry = archive.get_entry(header.wayfinder()).map_err(|error| damaged(&error))?;
        if entry.local_header().file_path().as_ref() != header.file_path().as_ref() {
            return Err(damaged(&"an entry has two names"));
        }
        let data: Box<dyn Read> = match header.compression_method() {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            _ => return Err(damaged(&"an entry is neither stored nor deflated")),
        };
        let mut content = Vec::with_capacity(size as usize);
        entry
            .verifying_reader(data)
            .take(size.saturating_add(1))
            .read_to_end(&mut content)
            .map_err(|error| damaged(&error))?;
        if content.len() as u64 != size {
            return Err(damaged(&"an entry is not the size that it declares"));
        }
        if files.insert(name.clone(), content).is_some() {
            return Err(Unreadable::DuplicateName(head(&name, 100).into()));
        }
    }
    Ok(files)
}

/// Deflates `files`, unless they shrink so much that the result would read as a ZIP bomb.
pub fn zip(files: &Files) -> Vec<u8> {
    let write = |level| write(files, level).expect("writing to memory cannot fail");
    // A server packs a case on request, and most of one is ciphertext, which effort does not shrink.
    let packed = write(Compression::fast());
    let total: u64 = files.values().map(|content| content.len() as u64).sum();
    if total > unpacked_limit(packed.len()) { write(Compression::none()) } else { packed }
}

fn write(files: &Files, level: Compression) -> io::Result<Vec<u8>> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (name, content) in files {
        let builder =
            archive.new_file(name.as_str()).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, config) = builder.start().map_err(io::Error::other)?;
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, level));
        writer.write_all(content)?;
        let (encoder, descriptor) = writer.finish().map_err(io::Error::other)?;
        encoder.finish()?;
        entry.finish(descriptor).map_err(io::Error::other)?;
    }
    archive.finish().map_err(io::Error::other)
}
