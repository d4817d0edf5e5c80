//! Firecrawl's search endpoint: <https://docs.firecrawl.dev/features/search>.

use async_trait::async_trait;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde::Deserialize;
use serde_json::json;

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
        Ok(Self { api: Api::new("Firecrawl", base_url)?, authorization, crawler })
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
        let mut request = self.api.request(Method::POST, "v2/search").json(&body);
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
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

    async fn open(&self, url: &str) -> Result<Page, Error> {
        self.crawler.fetch(url).await
    }
}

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
