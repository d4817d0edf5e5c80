//! The `.ovreview` format: a ZIP of a review, a signature on it, and the case file of each verdict.
//!
//! Its entries are stored, since case files are packed already. Only one is in memory at a time.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Write},
};

use openverdict_api::Review;
use openverdict_audit::case_file::MAX_FILE_BYTES;
use openverdict_protocol::{Hash, Id, PublicKey, SecretKey, Signature};
use rawzip::{
    CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder,
    ZipArchiveWriter,
};
use serde::{Deserialize, Serialize};

use crate::MAX_CLAIMS;

pub const EXTENSION: &str = "ovreview";
const REVIEW: &str = "review.json";
const SIGNATURE: &str = "signature.json";
const VERSION: u32 = 1;
const MAX_REVIEW_BYTES: u64 = 256 << 20;

/// What is signed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    version: u32,
    /// The ledger of its cases. The signer vouches for it.
    pub cases_key: PublicKey,
    pub review: Review,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    signer: PublicKey,
    signature: Signature,
}

/// A bundle that is open for reading.
pub struct Bundle {
    pub contents: Contents,
    /// Nothing if the signature does not fit the review.
    pub signer: Option<PublicKey>,
    archive: ZipArchive<FileReader>,
    entries: HashMap<Vec<u8>, ZipArchiveEntryWayfinder>,
}

/// Writes `review` with the file that `case_of` gives for each of its verdicts.
pub fn write(
    output: impl Write,
    review: &Review,
    (signer, cases_key): (&SecretKey, PublicKey),
    case_of: impl Fn(Id) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    let mut archive = ZipArchiveWriter::new(output);
    let mut add = |name: &str, bytes: &[u8]| {
        let (mut entry, config) = archive.new_file(name).start().map_err(io::Error::other)?;
        let mut writer = config.wrap(&mut entry);
        writer.write_all(bytes)?;
        let (_, descriptor) = writer.finish().map_err(io::Error::other)?;
        entry.finish(descriptor).map(drop).map_err(io::Error::other)
    };
    let contents =
        serde_json::to_vec(&Contents { version: VERSION, cases_key, review: review.clone() })?;
    let signed =
        Signed { signer: signer.public(), signature: signer.sign_review(Hash::of(&contents)) };
    add(REVIEW, &contents)?;
    add(SIGNATURE, &serde_json::to_vec(&signed)?)?;
    let mut ids: Vec<_> = review.claims.iter().filter_map(|claim| claim.claim_id).collect();
    ids.sort();
    ids.dedup();
    ids.into_iter().try_for_each(|id| add(&case_name(id), &case_of(id)?))?;
    archive.finish().map_err(io::Error::other)?.flush()
}

/// Whether a file that starts with these 64 bytes is a bundle.
pub fn is_start(bytes: &[u8]) -> bool {
    // The first entry's name follows a header of 30 bytes.
    bytes.starts_with(b"PK") && bytes.get(30..).is_some_and(|it| it.starts_with(REVIEW.as_bytes()))
}

impl Bundle {
    pub fn open(file: File) -> io::Result<Self> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_file(file, &mut buffer).map_err(io::Error::other)?;
        let (mut listing, mut entries) = (archive.entries(&mut buffer), HashMap::new());
        while let Some(header) = listing.next_entry().map_err(io::Error::other)? {
            let problem = if header.compression_method() != CompressionMethod::STORE {
                "it was packed again, with compression"
            } else if entries
                .insert(header.file_path().as_ref().to_vec(), header.wayfinder())
                .is_some()
            {
                "two of its entries have one name"
            } else if entries.len() > MAX_CLAIMS + 3 {
                "it has too many entries"
            } else {
                continue;
            };
            return Err(io::Error::other(problem));
        }
        let contents = read(&archive, &entries, REVIEW, MAX_REVIEW_BYTES)?;
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = serde_json::from_slice(&contents)?;
        if version != VERSION {
            return Err(io::Error::other(format!("it has version {version}; upgrade OpenVerdict")));
        }
        let Signed { signer, signature } =
            serde_json::from_slice(&read(&archive, &entries, SIGNATURE, 1 << 10)?)?;
        let signer = Some(signer).filter(|it| it.signed_review(Hash::of(&contents), &signature));
        let contents: Contents = serde_json::from_slice(&contents)?;
        if contents.review.claims.len() > MAX_CLAIMS {
            return Err(io::Error::other("it has too many claims"));
        }
        Ok(Self { contents, signer, archive, entries })
    }

    /// The case file of one of its claims.
    pub fn case(&self, id: Id) -> io::Result<Vec<u8>> {
        read(&self.archive, &self.entries, &case_name(id), MAX_FILE_BYTES)
    }
}

fn case_name(id: Id) -> String {
    format!("cases/{id}.ovcase")
}

fn read(
    archive: &ZipArchive<FileReader>,
    entries: &HashMap<Vec<u8>, ZipArchiveEntryWayfinder>,
    name: &str,
    limit: u64,
) -> io::Result<Vec<u8>> {
    let found = entries
        .get(name.as_bytes())
        .ok_or_else(|| io::Error::other(format!("it has no {name}")))?;
    let (entry, mut bytes) = (archive.get_entry(*found).map_err(io::Error::other)?, Vec::new());
    entry.verifying_reader(entry.reader()).take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        Err(io::Error::other(format!("its {name} is too large")))
    } else {
        Ok(bytes)
    }
}
