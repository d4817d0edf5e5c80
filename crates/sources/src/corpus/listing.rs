//! Which documents a snapshot has.

use openverdict_protocol::{Hash, corpus, merkle::Tree};
use serde::{Deserialize, Serialize};

use crate::Page;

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
