//! The folder in which one set of corpus paths has its snapshots.
//!
//! - `snapshots/ROOT` is a snapshot's listing. Whoever has it open holds a shared lock on it.
//! - `documents/KEY.raw` and `KEY.text` are one version of one document, however many list it.
//! - `index/` has the words of all those documents.
//! - `latest` and `readings` say what the last scan found, and `paths` where it looked.
//!
//! Whatever is missing or damaged is made again, as far as the corpus still has the same files.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use openverdict_protocol::Hash;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    files::{Found, Root, Warning},
    index::Index,
    loader::{Loaded, Loader},
    snapshot::{Contents, Entry, Listing},
};
use crate::{Error, Page};

#[derive(Clone)]
pub(super) struct Store(PathBuf);

/// A store that no other process or thread is changing.
pub(super) struct Locked {
    store: Store,
    _lock: fs::File,
}

/// What a search needs of a document.
#[derive(Serialize, Deserialize)]
pub(super) struct Text {
    pub(super) text: String,
    pub(super) published: Option<String>,
    /// The headings that hold from each of these bytes on.
    pub(super) outline: Vec<(usize, Vec<String>)>,
}

#[derive(Serialize, Deserialize)]
struct Latest {
    /// Another release may read the same files otherwise.
    release: (String, u32),
    root: [u8; 32],
    /// Of the files, unless they are to be scanned again anyway.
    stamp: Option<[u8; 32]>,
    warnings: Vec<Warning>,
}

impl Store {
    pub(super) fn of(folder: &Path, roots: &[Root]) -> Result<Self, Error> {
        // Not where links lead: one that is pointed at each new release is still the same corpus.
        let paths = roots.iter().map(|root| std::path::absolute(&root.given).unwrap_or_default());
        let mut paths: Vec<_> = paths.map(|it| it.components().collect::<PathBuf>()).collect();
        paths.sort();
        let paths: Vec<_> = paths.into_iter().map(PathBuf::into_os_string).collect();
        let paths = serde_json::to_vec(&paths).expect("paths are lists of numbers");
        let store = Self(folder.join(&Hash::of(&paths).to_string()[2..34]));
        let make = || {
            fs::create_dir_all(&store.0)?;
            let path = store.0.join(PATHS);
            if fs::read(&path).is_ok_and(|it| it == paths) {
                Ok(())
            } else {
                fs::write(path, paths)
            }
        };
        make().map_err(|cause| store.failed(cause))?;
        Ok(store)
    }

    pub(super) fn all(folder: &Path) -> impl Iterator<Item = Self> {
        children(folder).map(Self)
    }

    /// The folder of all the stores, with no link in its path.
    pub(super) fn parent(&self) -> PathBuf {
        fs::canonicalize(self.0.join("..")).unwrap_or_default()
    }

    pub(super) fn has_snapshot(&self, root: Hash) -> bool {
        self.listing_path(root).exists()
    }

    pub(super) fn lock(&self) -> Result<Locked, Error> {
        let lock = || {
            let file = fs::File::create(self.0.join(LOCK))?;
            file.lock()?;
            [DOCUMENTS, SNAPSHOTS].iter().try_for_each(|it| fs::create_dir_all(self.0.join(it)))?;
            Ok(Locked { store: self.clone(), _lock: file })
        };
        lock().map_err(|cause: io::Error| self.failed(cause))
    }

    pub(super) fn raw(&self, entry: &Entry) -> Option<Vec<u8>> {
        let raw = fs::read(self.document_path(entry.key(), RAW)).ok();
        raw.filter(|raw| Hash::of(raw).0 == entry.content_hash)
    }

    pub(super) fn text(&self, entry: &Entry) -> Option<Text> {
        read::<Text>(&self.document_path(entry.key(), TEXT))
            .filter(|it| Hash::of(&it.text).0 == entry.canonical_hash)
    }

    /// Has the next scan read a damaged document again.
    pub(super) fn discard(&self, entry: &Entry) -> Result<(), Error> {
        let _lock = self.lock()?;
        _ = fs::remove_file(self.document_path(entry.key(), TEXT));
        let latest = self.latest().map(|latest| Latest { stamp: None, ..latest });
        latest.map_or(Ok(()), |latest| self.write(LATEST, &latest))
    }

    /// Drops each snapshot that is not needed or open, and the documents that only those had. The
    /// latest stays, as the index of the files, for as long as one of their paths exists.
    pub(super) fn prune(&self, is_needed: &dyn Fn(Hash) -> bool) -> Result<(), Error> {
        let paths = fs::read(self.0.join(PATHS)).ok();
        let paths =
            paths.and_then(|it| serde_json::from_slice::<Vec<std::ffi::OsString>>(&it).ok());
        let is_gone = paths.is_some_and(|paths| paths.iter().all(|it| !Path::new(it).exists()));
        if self.roots().count() <= usize::from(!is_gone) && !self.0.join(UNTIDY).exists() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let latest = self.latest().filter(|_| !is_gone).map(|latest| Hash(latest.root));
        let failed = |cause| self.failed(cause);
        for root in self.roots().filter(|root| Some(*root) != latest) {
            let path = self.listing_path(root);
            // In this order, since a claim is queued before its snapshot is closed.
            if fs::File::open(&path).is_ok_and(|it| it.try_lock().is_ok()) && !is_needed(root) {
                fs::write(self.0.join(UNTIDY), "")
                    .and_then(|()| fs::remove_file(path))
                    .map_err(failed)?;
            }
        }
        if self.0.join(UNTIDY).exists() { self.tidy() } else { Ok(()) }
    }

    /// Removes the documents that no snapshot lists.
    fn tidy(&self) -> Result<(), Error> {
        let mut listed = HashSet::new();
        for root in self.roots() {
            listed.extend(
                self.listing(root).ok_or(Error::LostSnapshot)?.entries.iter().map(Entry::key),
            );
        }
        let failed = |cause| self.failed(cause);
        if listed.is_empty() {
            // The lock stays, since another process may be waiting for it.
            for path in children(&self.0).filter(|path| !path.ends_with(LOCK)) {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).map_err(failed)?;
            }
            return Ok(());
        }
        Index::open(&self.0)
            .and_then(|index| index.retain(&listed))
            .map_err(|it| self.failed(it))?;
        for path in children(&self.0.join(DOCUMENTS)) {
            if key_of(&path).is_none_or(|key| !listed.contains(&key)) {
                fs::remove_file(path).map_err(failed)?;
            }
        }
        fs::remove_file(self.0.join(UNTIDY)).map_err(failed)
    }

    fn roots(&self) -> impl Iterator<Item = Hash> {
        children(&self.0.join(SNAPSHOTS)).filter_map(|it| it.file_name()?.to_str()?.parse().ok())
    }

    fn latest(&self) -> Option<Latest> {
        read(&self.0.join(LATEST))
    }

    fn listing(&self, root: Hash) -> Option<Listing> {
        Listing::read(&fs::read(self.listing_path(root)).ok()?, root)
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let bytes = bcs::to_bytes(value).map_err(|cause| self.failed(cause))?;
        fs::write(self.0.join(name), bytes).map_err(|cause| self.failed(cause))
    }

    fn listing_path(&self, root: Hash) -> PathBuf {
        self.0.join(SNAPSHOTS).join(root.to_string())
    }

    fn document_path(&self, key: u64, extension: &str) -> PathBuf {
        self.0.join(document_name(key, extension))
    }

    fn failed(&self, cause: impl ToString) -> Error {
        Error::Index { path: self.0.parent().unwrap_or(&self.0).into(), cause: cause.to_string() }
    }
}

impl Locked {
    /// The snapshot of the files that were `found`, which have this `stamp`.
    pub(super) fn take(
        &self,
        roots: &[Root],
        found: Found,
        stamp: Hash,
    ) -> Result<Contents, Error> {
        let (store, release) =
            (&self.store, (env!("CARGO_PKG_VERSION").into(), openverdict_extract::VERSION));
        let latest = store.latest().filter(|latest| latest.release == release);
        let before = latest.as_ref().and_then(|latest| store.listing(Hash(latest.root)));
        let (readings, before) = match (latest, before) {
            (Some(latest), Some(listing)) if latest.stamp == Some(stamp.0) => {
                match self.open(listing, latest.warnings) {
                    Err(Error::LostSnapshot) => (read(&store.0.join(READINGS)), None),
                    opened => return opened,
                }
            }
            (Some(_), before) => (read(&store.0.join(READINGS)), before),
            (None, _) => (None, None),
        };
        // A scan that fails or is killed leaves documents that no snapshot lists.
        let (untidy, was_untidy) = (store.0.join(UNTIDY), store.0.join(UNTIDY).exists());
        fs::write(&untidy, "").map_err(|cause| store.failed(cause))?;
        let Loaded { listing, warnings, readings, may_differ } =
            Loader::new(self, readings.unwrap_or_default()).load(roots, found, before)?;
        let (root, stamp) = (listing.tree.root().0, (!may_differ).then_some(stamp.0));
        self.save(&listing)?;
        store.write(READINGS, &readings)?;
        store.write(LATEST, &Latest { release, root, stamp, warnings: warnings.clone() })?;
        if !was_untidy {
            _ = fs::remove_file(untidy);
        }
        self.open(listing, warnings)
    }

    pub(super) fn reopen(&self, root: Hash) -> Result<Contents, Error> {
        self.open(self.store.listing(root).ok_or(Error::LostSnapshot)?, Vec::new())
    }

    /// Takes in a snapshot from elsewhere, if all its documents are here.
    pub(super) fn adopt(&self, listing: Listing) -> Result<Contents, Error> {
        let stored = self.documents();
        if !listing.entries.iter().all(|entry| stored.contains(&entry.key())) {
            return Err(Error::LostSnapshot);
        }
        self.save(&listing)?;
        self.open(listing, Vec::new())
    }

    /// The keys of the documents that are kept.
    pub(super) fn documents(&self) -> HashSet<u64> {
        let paths = children(&self.store.0.join(DOCUMENTS));
        let texts = paths.filter(|path| path.extension().is_some_and(|it| it == TEXT));
        texts.filter_map(|path| key_of(&path)).collect()
    }

    pub(super) fn keep(&self, key: u64, Page { raw, document, .. }: Page) -> Result<(), Error> {
        let (mut outline, mut start) = (Vec::<(usize, Vec<String>)>::new(), 0);
        for (text, location, _) in document.located() {
            if outline.last().map_or(&[][..], |(_, headings)| headings) != &*location.headings {
                outline.push((start, location.headings.to_vec()));
            }
            start += text.len();
        }
        let store = &self.store;
        fs::write(store.document_path(key, RAW), raw).map_err(|cause| store.failed(cause))?;
        let text = Text { text: document.text, published: document.published, outline };
        store.write(&document_name(key, TEXT), &text)
    }

    fn save(&self, listing: &Listing) -> Result<(), Error> {
        let (store, root) = (&self.store, listing.tree.root());
        if store.listing(root).is_some() {
            return Ok(());
        }
        let path = store.listing_path(root);
        let saved = fs::write(&path, listing.to_bytes());
        saved
            .and_then(|()| fs::File::options().write(true).open(&path)?.sync_all())
            .map_err(|cause| store.failed(cause))
    }

    fn open(&self, listing: Listing, warnings: Vec<Warning>) -> Result<Contents, Error> {
        let store = &self.store;
        let index = Index::open(&store.0).map_err(|cause| store.failed(cause))?;
        let mut is_whole = true;
        let text_of = |entry: &Entry| {
            let text = store.text(entry).map(|it| it.text);
            if text.is_none() {
                is_whole = false;
                _ = fs::remove_file(store.document_path(entry.key(), TEXT));
            }
            text
        };
        let view = index.view(&listing.entries, text_of).map_err(|cause| store.failed(cause))?;
        if !is_whole {
            return Err(Error::LostSnapshot);
        }
        let pin = fs::File::open(store.listing_path(listing.tree.root()));
        let pin = pin.and_then(|it| it.lock_shared().map(|()| it));
        let pin = pin.map_err(|cause| store.failed(cause))?;
        Ok(Contents::new(store.clone(), listing, warnings, view, pin))
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    bcs::from_bytes(&fs::read(path).ok()?).ok()
}

pub(super) fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn document_name(key: u64, extension: &str) -> String {
    format!("{DOCUMENTS}/{key:016x}.{extension}")
}

fn key_of(path: &Path) -> Option<u64> {
    u64::from_str_radix(path.file_stem()?.to_str()?, 16).ok()
}

const DOCUMENTS: &str = "documents";
const LATEST: &str = "latest";
const LOCK: &str = "lock";
const PATHS: &str = "paths";
const RAW: &str = "raw";
const READINGS: &str = "readings";
const SNAPSHOTS: &str = "snapshots";
const TEXT: &str = "text";
/// There while some documents may be in no snapshot.
const UNTIDY: &str = "untidy";
