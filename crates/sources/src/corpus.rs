//! The user's own documents, searched through snapshots on disk.

mod files;
mod index;
mod json_lines;
mod loader;
mod snapshot;
mod store;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use async_trait::async_trait;
use files::Root;
use openverdict_protocol::{Hash, evidence::Source, web::normal_url};
use snapshot::Contents;
use store::Store;

use self::snapshot::Listing;
use crate::{Crawler, Error, Hit, Page, Sources, page::blocking};

pub use snapshot::Snapshot;

type Observer = Arc<dyn Fn(&str) + Send + Sync>;

/// Folders, files and JSON Lines as one collection, which may change. Clones share it.
///
/// It is searched as it was at its latest snapshot.
#[derive(Clone)]
pub struct Corpus {
    paths: Arc<[PathBuf]>,
    folder: Arc<Path>,
    crawler: Option<Crawler>,
    warn: Option<Observer>,
    latest: Arc<Mutex<Option<Stamped>>>,
}

/// A snapshot, after the stamp of the files that it was taken from.
type Stamped = (Hash, Arc<Contents>);

impl Corpus {
    /// The documents at `paths`, whose snapshots are kept under `folder`. Reads nothing yet.
    pub fn new(paths: &[PathBuf], folder: &Path) -> Self {
        Self {
            paths: paths.into(),
            folder: folder.into(),
            crawler: None,
            warn: None,
            latest: Arc::default(),
        }
    }

    /// A web page that is not among the documents is then fetched.
    pub fn with_crawler(self, crawler: Crawler) -> Self {
        Self { crawler: Some(crawler), ..self }
    }

    /// After the first scan, `warn` hears each [warning](Snapshot::warnings) that is new.
    pub fn with_observer(self, warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { warn: Some(Arc::new(warn)), ..self }
    }

    /// Whether its sites are those of web pages, and not the names of files.
    pub fn has_json_lines(paths: &[PathBuf]) -> bool {
        paths.iter().any(|path| files::is_json_lines(path) && !path.is_dir())
    }

    /// The files at `paths` that a scan would read. `warn` hears of the others.
    pub fn files(paths: &[PathBuf], warn: impl Fn(&str)) -> Result<Vec<PathBuf>, Error> {
        let found = files::find(&Root::all(paths)?, Path::new("")).into_iter().flatten();
        Ok(found.filter_map(|it| Some(it.inspect_err(|it| warn(&it.line)).ok()?.shown)).collect())
    }

    /// Takes a snapshot, for which only the files that have changed are read.
    ///
    /// Blocks, also while another process does so for the same paths.
    pub fn scan(&self) -> Result<Snapshot, Error> {
        let roots = Root::all(&self.paths)?;
        let store = Store::of(&self.folder, &roots)?;
        let found = files::find(&roots, &store.parent());
        let stamp = files::stamp(&roots, &found);
        let held = self.held().filter(|(held, _)| *held == stamp);
        let contents = match held {
            Some((_, contents)) => contents,
            None => Arc::new(store.lock()?.take(&roots, found, stamp)?),
        };
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let before = latest.replace((stamp, contents.clone())).filter(|(held, _)| *held != stamp);
        let now = Snapshot::new(self.clone(), contents);
        if let Some((warn, (_, before))) = self.warn.as_deref().zip(before) {
            let before = Snapshot::new(self.clone(), before);
            let told = HashSet::<_>::from_iter(before.warnings());
            now.warnings().into_iter().filter(|line| !told.contains(line)).for_each(warn);
        }
        Ok(now)
    }

    /// As [`Sources::prune`], for every corpus that has snapshots under `folder`.
    pub fn prune_all(folder: &Path, is_needed: &dyn Fn(Hash) -> bool) {
        // What cannot be dropped now is dropped when the next claim ends.
        Store::all(folder).for_each(|store| drop(store.prune(is_needed)));
    }

    fn held(&self) -> Option<Stamped> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn current(&self) -> Result<Snapshot, Error> {
        let corpus = self.clone();
        match self.held() {
            Some((_, contents)) => Ok(Snapshot::new(corpus, contents)),
            // The scan's own messages name local paths.
            None => blocking(move || corpus.scan()).await.map_err(|_| snapshot::unreadable()),
        }
    }

    fn earlier(&self, root: Hash, listing: Option<Vec<u8>>) -> Result<Snapshot, Error> {
        let found = |contents| Ok(Snapshot::new(self.clone(), contents));
        if let Some((_, contents)) = self.held().filter(|(_, it)| it.root() == root) {
            return found(contents);
        }
        let mut keepers = Store::all(&self.folder).filter(|store| store.has_snapshot(root));
        if let Some(contents) = keepers.find_map(|store| store.lock().ok()?.reopen(root).ok()) {
            return found(Arc::new(contents));
        }
        let now = self.scan()?;
        if now.root() == root {
            return Ok(now);
        }
        let listing = listing.and_then(|bytes| Listing::read(&bytes, root));
        let store = now.store().lock()?;
        found(Arc::new(store.adopt(listing.ok_or(Error::LostSnapshot)?)?))
    }
}

impl std::fmt::Debug for Corpus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Corpus").field("paths", &self.paths).finish_non_exhaustive()
    }
}

#[async_trait]
impl Sources for Corpus {
    fn provider(&self) -> &str {
        openverdict_protocol::corpus::PROVIDER
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Error> {
        self.current().await?.search(query, limit).await
    }

    async fn open(&self, url: &str) -> Result<Page, Error> {
        self.current().await?.open(url).await
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>, Error> {
        let corpus = self.clone();
        blocking(move || corpus.scan()).await.map(Some)
    }

    async fn restore(&self, root: Hash, listing: Option<Vec<u8>>) -> Result<Snapshot, Error> {
        let corpus = self.clone();
        blocking(move || corpus.earlier(root, listing)).await
    }

    fn prune(&self, is_needed: &dyn Fn(Hash) -> bool) {
        Self::prune_all(&self.folder, is_needed);
    }
}

/// The bytes of those of `wanted` that are at `paths`, by their URL and hash.
///
/// A file must have its document's name, so that a draft cannot pass for the signed copy. The
/// folder around it may have been moved or renamed.
pub fn find_documents(
    paths: &[PathBuf],
    wanted: &[Source],
) -> Result<BTreeMap<(String, Hash), Vec<u8>>, Error> {
    let roots = Root::all(paths)?;
    let files: Vec<_> =
        files::find(&roots, Path::new("")).into_iter().flatten().flatten().collect();
    let pages = json_lines::pages(&roots)?;
    let find = |source: &Source| {
        let url = &source.source_url;
        let named =
            files.iter().filter(|it| it.length == source.byte_length && is_same_name(&it.url, url));
        let page = pages.get(url).map(|page| page.text.clone().into_bytes());
        let mut found = named.filter_map(|file| std::fs::read(&file.path).ok()).chain(page);
        let raw = found.find(|raw| Hash::of(raw) == source.content_hash)?;
        Some(((url.clone(), source.content_hash), raw))
    };
    Ok(wanted.iter().filter_map(find).collect())
}

/// Whether the file at the URL `here` has the path that `recorded` has in its corpus folder.
fn is_same_name(here: &str, recorded: &str) -> bool {
    let path = recorded.strip_prefix("corpus://").and_then(|rest| Some(&rest[rest.find('/')?..]));
    path.is_some_and(|path| here.ends_with(path))
}

/// A normal form that normalising again leaves alone, as one ending in `//` would not be.
fn stable_url(url: &str) -> Option<String> {
    let mut url = normal_url(url)?;
    while let Some(next) = normal_url(&url).filter(|next| next.len() < url.len()) {
        url = next;
    }
    Some(url)
}
