//! One page that a claim names as binding. Every search finds it, and nothing else.

use std::sync::Arc;

use async_trait::async_trait;
use openverdict_protocol::Hash;

use crate::{Error, Hit, Page, Snapshot, Sources};

/// The page at `url`, as `sources` open it.
pub struct Bound {
    sources: Arc<dyn Sources>,
    url: String,
}

impl Bound {
    /// Without a `url`, the sources as they are.
    pub fn to(url: Option<&str>, sources: Arc<dyn Sources>) -> Arc<dyn Sources> {
        match url {
            Some(url) => Arc::new(Self { sources, url: url.into() }),
            None => sources,
        }
    }
}

#[async_trait]
impl Sources for Bound {
    fn provider(&self) -> &str {
        self.sources.provider()
    }

    async fn search(&self, _: &str, _: usize) -> Result<Vec<Hit>, Error> {
        let (title, url) = (self.url.clone(), self.url.clone());
        Ok(vec![Hit {
            title,
            url,
            snippet: String::new(),
            published_at: None,
            headings: Vec::new(),
        }])
    }

    async fn open(&self, url: &str) -> Result<Page, Error> {
        self.sources.open(url).await
    }

    async fn snapshot(&self) -> Result<Option<Snapshot>, Error> {
        self.sources.snapshot().await
    }

    async fn restore(&self, root: Hash, listing: Option<Vec<u8>>) -> Result<Snapshot, Error> {
        self.sources.restore(root, listing).await
    }

    fn prune(&self, is_needed: &dyn Fn(Hash) -> bool) {
        self.sources.prune(is_needed);
    }
}
