//! The case's blobs, and which of them the audit has read.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::{
    Hash,
    canonical::{self, ReadError, Record},
};

use super::Auditor;
use crate::{
    CheckId::{self, *},
    case_file::{self, Unpacked},
    checks::Checks,
};

pub(super) struct Blobs<'a> {
    by_hash: BTreeMap<Hash, &'a [u8]>,
    read: BTreeSet<Hash>,
}

impl<'a> Blobs<'a> {
    pub(super) fn new(Unpacked { index, files, .. }: &'a Unpacked, checks: &mut Checks) -> Self {
        let mut by_hash = BTreeMap::new();
        for &hash in BTreeSet::from_iter(&index.blobs) {
            let name = case_file::blob_name(hash);
            if let Some(bytes) = files.get(&name)
                && checks.same(F1, &format!("the hash of {name}"), &hash, &Hash::of(bytes))
            {
                by_hash.insert(hash, &bytes[..]);
            }
        }
        Self { by_hash, read: BTreeSet::new() }
    }

    /// A blob that the case may or may not hold.
    pub(super) fn optional(&mut self, hash: Hash) -> Option<&'a [u8]> {
        self.read.insert(hash);
        self.by_hash.get(&hash).copied()
    }

    pub(super) fn first_unread(&self) -> Option<Hash> {
        self.by_hash.keys().copied().find(|hash| !self.read.contains(hash))
    }
}

impl<'a> Auditor<'a> {
    pub(super) fn blob(&mut self, id: CheckId, what: &str, hash: Hash) -> Option<&'a [u8]> {
        let bytes = self.blobs.optional(hash);
        if bytes.is_none() {
            self.checks.unavailable(id, format!("{what} is missing (blob {hash})"));
        }
        bytes
    }

    pub(super) fn record<T: Record>(&mut self, id: CheckId, what: &str, hash: Hash) -> Option<T> {
        let bytes = self.blob(id, what, hash)?;
        self.parse(id, what, bytes)
    }

    pub(super) fn parse<T: Record>(&mut self, id: CheckId, what: &str, bytes: &[u8]) -> Option<T> {
        match canonical::read(bytes) {
            Ok(record) => return Some(record),
            Err(error @ ReadError::UnknownVersion(_)) => {
                self.checks.unavailable(V1, format!("{what}: {error}"))
            }
            Err(error) => self.checks.fail(id, format!("{what}: {error}")),
        }
        None
    }
}
