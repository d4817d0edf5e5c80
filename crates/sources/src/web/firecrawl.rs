//! Firecrawl's search endpoint: <https://docs.firecrawl.dev/features/search>.

use std::num::NonZeroUsize;

use async_trait::async_trait;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Api;
use crate::{Crawler, Error, Hit, Page, Sources};

/// Searches the web through Firecrawl.
#[derive(Debug)]
pub struct Firecrawl {
    api: Api,
    /// Marked sensitive, so `Debug` does not show it.
    authorization: Option<HeaderValue>,
    crawler: Crawler,
}

impl Firecrawl {
    /// The hosted service.
    pub const BASE_URL: &str = "https://api.firecrawl.dev";

    /// A self-hosted instance may need no key.
    pub fn new(base_url: &str, api_key: Option<&str>, crawler: Crawler) -> Result<Self, Error> {
        let authorization = api_key.map(bearer).transpose()?;
        Ok(Self {
            api: Api::new("Firecrawl", base_url, &crawler, FREE_LIMIT)?,
            authorization,
            crawler,
        })
    }

    /// Keeps to so many calls a minute, in place of its own choice.
    pub fn with_limit(mut self, per_minute: Option<NonZeroUsize>) -> Self {
        self.api.limit(per_minute);
        self
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.api.request(method, path);
        self.authorization.iter().fold(request, |it, value| it.header(AUTHORIZATION, value))
    }
}

#[async_trait]
impl Sources for Firecrawl {
    fn provider(&self) -> &str {
        "firecrawl"
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Error> {
        // More than are needed, so that there are other sites to choose from.
        let body = json!({ "query": query, "limit": limit.clamp(10, 100) });
        let request = self.request(Method::POST, "v2/search").json(&body);
        let reply: Reply = self.api.call(request, advice).await?;
        let hits = reply.data.web.into_iter().map(|found| Hit {
            title: found.title.unwrap_or_default(),
            url: found.url.unwrap_or_default(),
            snippet: found.description.unwrap_or_default(),
            published_at: None,
            headings: Vec::new(),
        });
        Ok(super::tidy(hits, limit))
    }

    /// A search would cost credits, and asking for the balance is free.
    async fn probe(&self) -> Result<(), Error> {
        let balance =
            self.api.read::<Value>(self.request(Method::GET, "v2/team/credit-usage")).await;
        match balance.map(|it| it["data"]["remainingCredits"].as_f64()) {
            Ok(Some(..=0.0)) => Err(self.api.explain(Error::Status(402), advice)),
            // An instance of one's own may keep no balance.
            Ok(_) | Err(Error::Status(404 | 405) | Error::NoResults) => Ok(()),
            Err(error) => Err(self.api.explain(error, advice)),
        }
    }

    async fn open(&self, url: &str) -> Result<Page, Error> {
        self.crawler.fetch(url).await
    }
}

/// Searches a minute. Its docs have given both 5 and 10 for the free plan.
const FREE_LIMIT: usize = 5;

fn bearer(api_key: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::from_str(&format!("Bearer {}", api_key.trim()))
        .map_err(|_| Error::Setting("the Firecrawl key holds a control character".into()))?;
    value.set_sensitive(true);
    Ok(value)
}

fn advice(error: &Error) -> Option<&'static str> {
    match error {
        Error::Status(401) => Some("check the API key"),
        Error::Status(402) => Some("the account is out of credits"),
        Error::Status(429) => Some("the account's rate limit was reached"),
        _ => None,
    }
}

#[derive(Deserialize)]
struct Reply {
    data: Groups,
}

#[derive(Deserialize)]
struct Groups {
    #[serde(default)]
    web: Vec<Found>,
}

#[derive(Deserialize)]
struct Found {
    url: Option<String>,
    title: Option<String>,
    description: Option<String>,
}
