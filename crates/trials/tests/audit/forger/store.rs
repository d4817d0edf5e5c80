//! The forger's blobs, of which a case file gets only those that its record still cites.

use std::collections::BTreeMap;

use openverdict_audit::case_file::Files;
use openverdict_protocol::{
    Hash, RunKey, canonical,
    evidence::Source,
    log::Entry,
    rules::{ClaimAction, SeatAction},
    text::Texts,
};
use serde::Serialize;

pub(crate) struct Store {
    blobs: BTreeMap<Hash, Vec<u8>>,
    /// The key and the plaintext of each sealed blob, which cites blobs too.
    cores: BTreeMap<Hash, (RunKey, Vec<u8>)>,
}

impl Store {
    pub(super) fn of(files: &Files) -> Self {
        let blobs = files.iter().filter(|(name, _)| name.starts_with("blobs/"));
        let blobs = blobs.map(|(_, bytes)| (Hash::of(bytes), bytes.clone())).collect();
        Self { blobs, cores: BTreeMap::new() }
    }

    pub(crate) fn put(&mut self, bytes: impl AsRef<[u8]>) -> Hash {
        let hash = Hash::of(&bytes);
        self.blobs.insert(hash, bytes.as_ref().to_vec());
        hash
    }

    pub(crate) fn text(&self, hash: Hash) -> String {
        String::from_utf8(self.blobs[&hash].clone()).unwrap()
    }

    /// Makes `source` a plain text whose bytes, hashes and length all agree.
    pub(crate) fn replace(&mut self, source: &mut Source, text: &str) {
        let hash = self.put(text);
        (source.content_hash, source.canonical_hash) = (hash, hash);
        source.byte_length = text.len() as u64;
    }

    pub(super) fn save(&mut self, record: &impl Serialize) -> Hash {
        self.put(canonical::to_string(record))
    }

    pub(super) fn load<T: canonical::Record>(&self, hash: Hash) -> T {
        canonical::read(&self.blobs[&hash]).unwrap()
    }

    pub(super) fn save_sealed(
        &mut self,
        sealed: &impl Serialize,
        key: RunKey,
        core: String,
    ) -> Hash {
        let hash = self.save(sealed);
        self.cores.insert(hash, (key, core.into_bytes()));
        hash
    }

    /// A source whose text is not held gets none.
    pub(super) fn texts<'a>(&self, sources: impl Iterator<Item = &'a Source>) -> Texts {
        let mut texts = Texts::default();
        for source in sources.filter(|source| self.blobs.contains_key(&source.canonical_hash)) {
            texts.insert(self.text(source.canonical_hash));
        }
        texts
    }

    /// A run that is still sealed cites nothing.
    pub(super) fn cited_by(&self, entries: &[Entry]) -> BTreeMap<Hash, Vec<u8>> {
        let keys: Vec<_> = entries.iter().filter_map(revealed_key).collect();
        let core = |hash| self.cores.get(&hash).filter(|(key, _)| keys.contains(key));
        let mut cited = BTreeMap::new();
        let mut pending = hashes_in(serde_json::to_string(entries).unwrap().as_bytes());
        while let Some(hash) = pending.pop() {
            if let Some(bytes) = self.blobs.get(&hash)
                && cited.insert(hash, bytes.clone()).is_none()
            {
                pending.extend(hashes_in(core(hash).map_or(bytes, |(_, core)| core)));
            }
        }
        cited
    }
}

fn revealed_key(entry: &Entry) -> Option<RunKey> {
    match entry.signed.message.command.action()? {
        ClaimAction::Seat { action: SeatAction::Reveal { run_key, .. }, .. } => Some(*run_key),
        _ => None,
    }
}

fn hashes_in(bytes: &[u8]) -> Vec<Hash> {
    String::from_utf8_lossy(bytes)
        .split("\"0x")
        .filter_map(|rest| rest.get(..64)?.parse().ok())
        .collect()
}
