//! A corpus as it was at one moment.

use std::{
    collections::{HashMap, HashSet},
    fs,
    sync::{Arc, Mutex, PoisonError},
};

use async_trait::async_trait;
use openverdict_extract::Reservation;
use openverdict_protocol::{
    Hash, canonical,
    corpus::{self, Inclusion, UnreadFile},
    merkle::Tree,
    web::site,
};
use serde::{Deserialize, Serialize};

use super::{Corpus, files::Warning, stable_url, store::Store};
use crate::{
    Error, Hit, Page, Sources,
    page::blocking,
    search::{ranking, view::View},
    sites::spread,
};

const MAX_KEPT_SEARCHES: usize = 256;

/// Documents that stay as they are, whatever becomes of their files. Clones share them.
#[derive(Clone)]
pub struct Snapshot {
    corpus: Corpus,
    contents: Arc<Contents>,
}

pub(super) struct Contents {
    store: Store,
    listing: Listing,
    warnings: Vec<Warning>,
    view: View,
    /// Seats often search alike. Taking turns also bounds the memory of their searches.
    searches: Mutex<HashMap<(String, usize), Vec<Hit>>>,
    /// Keeps the snapshot from being pruned.
    _pin: fs::File,
}

impl Contents {
    pub(super) fn new(
        store: Store,
        listing: Listing,
        warnings: Vec<Warning>,
        view: View,
        pin: fs::File,
    ) -> Self {
        Self { store, listing, warnings, view, searches: Mutex::default(), _pin: pin }
    }

    pub(super) fn root(&self) -> Hash {
        self.listing.tree.root()
    }
}

impl Snapshot {
    pub(super) fn new(corpus: Corpus, contents: Arc<Contents>) -> Self {
        Self { corpus, contents }
    }

    /// Of the Merkle tree of its documents.
    pub fn root(&self) -> Hash {
        self.contents.root()
    }

    /// Changes if a document's URL or text does.
    pub fn digest(&self) -> Hash {
        let entries = self.entries().iter();
        canonical::hash(&entries.map(|it| (&it.url, Hash(it.canonical_hash))).collect::<Vec<_>>())
    }

    /// The names and hashes of its documents, for [`Sources::restore`].
    pub fn listing(&self) -> Vec<u8> {
        self.contents.listing.to_bytes()
    }

    /// One line for each file or page that was left out or misread, documents before files of other
    /// kinds. They name local paths. A restored snapshot has none.
    pub fn warnings(&self) -> Vec<&str> {
        self.contents.warnings.iter().map(|it| it.line.as_str()).collect()
    }

    /// Those of them that a juror misses something of, in words that may be published.
    pub fn unread(&self) -> impl Iterator<Item = UnreadFile> {
        let unread = self.contents.warnings.iter().filter_map(|it| it.unread.clone());
        unread.map(|(url, reason)| UnreadFile { url, reason })
    }

    /// The number of distinct sites among the documents, counted up to `limit`.
    pub fn sites(&self, limit: usize) -> usize {
        let mut seen = HashSet::new();
        let sites = self.entries().iter().filter_map(|it| site(&it.url));
        sites.filter(|site| seen.insert(site.clone())).take(limit).count()
    }

    /// The number of documents that can be found and opened.
    pub fn documents(&self) -> usize {
        self.entries().len()
    }

    /// The same without the documents that `is_left_out` picks by their URL, title and text, or
    /// nothing if none is left. Blocks, and reads every document.
    pub fn without(
        &self,
        mut is_left_out: impl FnMut(&str, &str, &str) -> bool,
    ) -> Result<Option<Self>, Error> {
        let mut kept = Vec::new();
        for entry in self.entries() {
            let text = self.stored(entry, Store::text)?.text;
            if !is_left_out(&entry.url, entry.title.as_deref().unwrap_or_default(), &text) {
                kept.push(entry.clone());
            }
        }
        if kept.is_empty() || kept.len() == self.documents() {
            return Ok((!kept.is_empty()).then(|| self.clone()));
        }
        let mut contents = self.store().lock()?.adopt(Listing::new(kept))?;
        contents.warnings.clone_from(&self.contents.warnings);
        Ok(Some(Self::new(self.corpus.clone(), Arc::new(contents))))
    }

    pub(super) fn store(&self) -> &Store {
        &self.contents.store
    }

    fn entries(&self) -> &[Entry] {
        &self.contents.listing.entries
    }

    fn hits(&self, query: String, limit: usize) -> Result<Vec<Hit>, Error> {
        let Contents { searches, view, .. } = &*self.contents;
        let mut searches = searches.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (query, limit);
        if let Some(hits) = searches.get(&key) {
            return Ok(hits.clone());
        }
        let (terms, ranked) = ranking::rank(view, &key.0).map_err(|_| unreadable())?;
        let chosen = spread(ranking::with_other_passages(ranked), limit, |found| {
            self.entries()[found.document].url.clone()
        });
        let hit = |found: &ranking::Match| {
            let entry = &self.entries()[found.document];
            let stored = self.stored(entry, Store::text)?;
            let snippet = found.snippet(&stored.text, &terms);
            let section = stored.outline.into_iter().rfind(|(start, _)| *start <= snippet.start);
            Ok(Hit {
                title: entry.title.clone().unwrap_or_else(|| entry.url.clone()),
                url: found.link(&entry.url, &stored.text),
                snippet: stored.text[snippet].into(),
                published_at: stored.published,
                headings: section.map(|(_, headings)| headings).unwrap_or_default(),
            })
        };
        let hits = chosen.iter().map(hit).collect::<Result<Vec<_>, Error>>()?;
        if searches.len() == MAX_KEPT_SEARCHES {
            searches.clear();
        }
        searches.insert(key, hits.clone());
        Ok(hits)
    }

    fn page(&self, position: usize) -> Result<Page, Error> {
        let entry = &self.entries()[position];
        let Entry { url, title, media_type, extractor, .. } = entry.clone();
        let raw = self.stored(entry, Store::raw)?;
        let _memory = Reservation::for_file(raw.len(), &raw);
        let mut page = Page::of(url, raw, media_type, Some(extractor))?;
        page.document.title = title;
        if Entry::of(&mut page).leaf != entry.leaf {
            return Err(unreadable());
        }
        let path = self.contents.listing.tree.prove(position..position + 1);
        if let Some(commitment) = &mut page.commitment {
            commitment.inclusion = Some(Inclusion { index: position as u32, path });
        }
        Ok(page)
    }

    /// A copy that is damaged is made again, if its file has not changed.
    fn stored<T>(&self, entry: &Entry, read: fn(&Store, &Entry) -> Option<T>) -> Result<T, Error> {
        let mend = || {
            self.store().discard(entry).ok()?;
            self.corpus.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
            read(self.corpus.scan().ok()?.store(), entry)
        };
        read(self.store(), entry).or_else(mend).ok_or_else(unreadable)
    }
}

/// In place of a message that would name local paths.
pub(super) fn unreadable() -> Error {
    Error::Unavailable("the corpus cannot be read".into())
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Snapshot").field("root", &self.root()).finish_non_exhaustive()
    }
}

#[async_trait]
impl Sources for Snapshot {
    fn provider(&self) -> &str {
        self.corpus.provider()
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Error> {
        let (snapshot, query) = (self.clone(), query.to_owned());
        blocking(move || snapshot.hits(query, limit)).await
    }

    async fn open(&self, url: &str) -> Result<Page, Error> {
        let position = stable_url(url).and_then(|url| self.contents.listing.position(&url));
        match (position, &self.corpus.crawler) {
            (Some(position), _) => {
                let snapshot = self.clone();
                blocking(move || snapshot.page(position)).await
            }
            (None, Some(crawler)) if url.starts_with("http") => crawler.fetch(url).await,
            (None, _) => Err(Error::NotInCorpus),
        }
    }

    async fn snapshot(&self) -> Result<Option<Self>, Error> {
        Ok(Some(self.clone()))
    }

    async fn restore(&self, root: Hash, listing: Option<Vec<u8>>) -> Result<Self, Error> {
        if root == self.root() {
            Ok(self.clone())
        } else {
            self.corpus.restore(root, listing).await
        }
    }

    fn prune(&self, is_needed: &dyn Fn(Hash) -> bool) {
        self.corpus.prune(is_needed);
    }
}

/// Starts a stored listing.
const VERSION: u8 = 1;

/// One version of one document.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) url: String,
    pub(super) title: Option<String>,
    pub(super) media_type: String,
    pub(super) extractor: String,
    pub(super) content_hash: [u8; 32],
    pub(super) canonical_hash: [u8; 32],
    /// Its leaf in a snapshot's tree, which covers all the rest.
    pub(super) leaf: [u8; 32],
}

impl Entry {
    /// Gives `page` its commitment too.
    pub(super) fn of(page: &mut Page) -> Self {
        page.commitment = Some(page.document.passage_tree(&page.raw).commitment());
        let source = page.source(&page.final_url, 0);
        Self {
            leaf: corpus::leaf(&source).0,
            url: source.source_url,
            title: source.title,
            media_type: source.mime_type,
            extractor: source.parser_version,
            content_hash: source.content_hash.0,
            canonical_hash: source.canonical_hash.0,
        }
    }

    /// Names it in the store and the index.
    pub(super) fn key(&self) -> u64 {
        u64::from_be_bytes(std::array::from_fn(|at| self.leaf[at]))
    }
}

/// Which documents a snapshot has.
pub(super) struct Listing {
    /// In order of URL.
    pub(super) entries: Vec<Entry>,
    pub(super) tree: Tree,
}

impl Listing {
    pub(super) fn new(entries: Vec<Entry>) -> Self {
        Self { tree: Tree::new(entries.iter().map(|it| Hash(it.leaf)).collect()), entries }
    }

    /// Nothing if the bytes are damaged, or are another snapshot's.
    pub(super) fn read(bytes: &[u8], root: Hash) -> Option<Self> {
        let listing = Self::new(bcs::from_bytes(bytes.strip_prefix(&[VERSION])?).ok()?);
        (listing.tree.root() == root).then_some(listing)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        bcs::to_bytes(&(VERSION, &self.entries)).expect("no list is too long for BCS")
    }

    pub(super) fn position(&self, url: &str) -> Option<usize> {
        self.entries.binary_search_by(|it| it.url.as_str().cmp(url)).ok()
    }
}
