//! What jurors search and open: a folder of documents, or the web.
//!
//! [`Sources`] is the trait. A [`Corpus`] is searched through a [`Snapshot`]. [`Wikipedia`],
//! [`Firecrawl`] and [`Searxng`] find pages, which the [`Crawler`] fetches. Turning bytes into text
//! is the job of `openverdict-extract`.

mod bound;
mod corpus;
mod crawler;
mod deadline;
mod error;
mod http;
mod page;
mod search;
mod sentences;
mod sites;
mod web;

use async_trait::async_trait;
use openverdict_protocol::Hash;

pub use bound::Bound;
pub use corpus::{Corpus, Snapshot, find_documents};
pub use crawler::{Crawler, Limits, Proxy, Resolver};
pub use error::Error;
pub use page::Page;
pub use search::best_passage;
pub use sentences::sentences;
pub use web::{Firecrawl, Searxng, Wikipedia};

const PROBE: &str = "history of the printing press";

/// Somewhere to search for pages and to open them.
///
/// The text of an error from a search or an open may be published: it holds no local path and no key.
#[async_trait]
pub trait Sources: Send + Sync {
    /// The name that records give this kind of source.
    fn provider(&self) -> &str;

    /// Finds at most `limit` pages, best first.
    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Error>;

    /// Whether a search would be answered now, found out as cheaply as the provider allows.
    async fn probe(&self) -> Result<(), Error> {
        self.search(PROBE, 1).await.map(drop)
    }

    /// Reads the page at a URL, which has no fragment.
    async fn open(&self, url: &str) -> Result<Page, Error>;

    /// The documents as they are now, for a claim to be heard on. The web has no snapshots.
    async fn snapshot(&self) -> Result<Option<Snapshot>, Error> {
        Ok(None)
    }

    /// The earlier snapshot with this root. If it was taken on another machine, it is made again
    /// from the documents here, which its [listing](Snapshot::listing) picks out.
    async fn restore(&self, _root: Hash, _listing: Option<Vec<u8>>) -> Result<Snapshot, Error> {
        Err(Error::LostSnapshot)
    }

    /// Drops the earlier snapshots that nobody has open, but for those whose root `is_needed`.
    fn prune(&self, _is_needed: &dyn Fn(Hash) -> bool) {}
}

/// One result of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The page's title, or a stand-in such as its file name.
    pub title: String,
    /// Ends in `#char=N` if reading should start N Unicode scalar values into the text.
    pub url: String,
    /// At most 300 characters that show why the page matched.
    pub snippet: String,
    /// The date of publication as the provider gave it.
    pub published_at: Option<String>,
    /// Those above the snippet, outermost first.
    pub headings: Vec<String>,
}
