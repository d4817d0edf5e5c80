//! A SearXNG instance's JSON API: <https://docs.searxng.org/dev/search_api>.

use std::num::NonZeroUsize;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::api::Api;
use crate::{Crawler, Error, Hit, PROBE, Page, Sources};

/// Searches the web through a SearXNG instance.
#[derive(Debug)]
pub struct Searxng {
    api: Api,
    crawler: Crawler,
}

impl Searxng {
    /// The instance must have the `json` format turned on.
    pub fn new(base_url: &str, crawler: Crawler) -> Result<Self, Error> {
        Ok(Self { api: Api::new("SearXNG", base_url, &crawler, LIMITER_LIMIT)?, crawler })
    }

    /// Keeps to so many calls a minute, in place of its own choice.
    pub fn with_limit(mut self, per_minute: Option<NonZeroUsize>) -> Self {
        self.api.limit(per_minute);
        self
    }

    async fn ask(&self, query: &str) -> Result<Reply, Error> {
        let request =
            self.api.request(Method::GET, "search").query(&[("q", query), ("format", "json")]);
        self.api.call(request, advice).await
    }
}

#[async_trait]
impl Sources for Searxng {
    fn provider(&self) -> &str {
        "searxng"
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Error> {
        // A word that starts with one of these picks an engine, a language or a time limit.
        let words = query.split_whitespace().map(|it| it.trim_start_matches(['!', '?', ':', '<']));
        let query = words.collect::<Vec<_>>().join(" ");
        if query.trim().is_empty() {
            return Ok(Vec::new());
        }
        let reply = self.ask(&query).await?;
        // A reply does not say whether any engine answered, so one that must have results does.
        if reply.is_silent() && (query == PROBE || self.ask(PROBE).await?.is_silent()) {
            return Err(Error::Outage { cause: "SearXNG's engines did not answer".into() });
        }
        let hits = reply.results.into_iter().map(|found| Hit {
            title: found.title.unwrap_or_default(),
            url: found.url.unwrap_or_default(),
            snippet: found.content.unwrap_or_default(),
            published_at: found.published_date,
            headings: Vec::new(),
        });
        Ok(super::tidy(hits, limit))
    }

    async fn open(&self, url: &str) -> Result<Page, Error> {
        self.crawler.fetch(url).await
    }
}

fn advice(error: &Error) -> Option<&'static str> {
    match error {
        Error::Status(403) => Some("add json to search.formats in its settings.yml"),
        Error::Status(429) => Some(
            "its limiter allows four JSON searches an hour, so put this machine on its pass_ip list",
        ),
        _ => None,
    }
}

/// Its limiter allows any client 150 requests in ten minutes.
const LIMITER_LIMIT: usize = 15;

#[derive(Deserialize)]
struct Reply {
    results: Vec<Found>,
    #[serde(default)]
    unresponsive_engines: Vec<IgnoredAny>,
}

impl Reply {
    fn is_silent(&self) -> bool {
        self.results.is_empty() && !self.unresponsive_engines.is_empty()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    url: Option<String>,
    title: Option<String>,
    content: Option<String>,
    published_date: Option<String>,
}
