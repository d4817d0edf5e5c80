//! Calls a search service's JSON API.

use std::{num::NonZeroUsize, time::Duration};

use openverdict_net::retry_after_of;
use reqwest::{Client, Method, RequestBuilder, header::ACCEPT_LANGUAGE};
use serde::de::DeserializeOwned;
use url::Url;

use super::pace::Pace;
use crate::{Crawler, Error, http};

/// The operator chose the base URL, so unlike a page's it may be private.
pub(super) struct Api {
    name: &'static str,
    client: Client,
    pub(super) base: Url,
    pace: Pace,
}

impl Api {
    /// It names itself as `crawler` does. `free_limit` is the calls a minute that anyone is allowed.
    pub(super) fn new(
        name: &'static str,
        base_url: &str,
        crawler: &Crawler,
        free_limit: usize,
    ) -> Result<Self, Error> {
        let base = Url::parse(base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| {
            Error::Setting(format!("the base URL of {name} must start with http:// or https://"))
        })?;
        let builder = http::builder().timeout(TIME_LIMIT).user_agent(&crawler.user_agent);
        let client = http::finish(match crawler.proxy.as_ref().filter(|it| it.serves(&base)) {
            Some(proxy) => builder.proxy(proxy.setting.clone()),
            None => builder,
        })?;
        Ok(Self { name, client, base, pace: Pace::new(free_limit) })
    }

    /// Keeps to so many calls a minute from the start, if a number is given.
    pub(super) fn limit(&mut self, per_minute: Option<NonZeroUsize>) {
        self.pace.limit = per_minute.map(NonZeroUsize::get).or(self.pace.limit);
    }

    /// The base URL with `segments` added to its path.
    pub(super) fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        // SearXNG's limiter takes a request without it for a bot's.
        self.client.request(method, self.url(path.split('/'))).header(ACCEPT_LANGUAGE, "en")
    }

    /// A search, in its turn. `advice` gives the cure for a failure.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        advice: Advice,
    ) -> Result<T, Error> {
        let barred = self.pace.barred_for();
        if barred > LONGEST_WAIT {
            let cause = format!("{} asks for a wait of {} s", self.name, barred.as_secs());
            return Err(Error::Outage { cause });
        }
        self.pace.wait().await;
        self.read(request).await.map_err(|cause| self.explain(cause, advice))
    }

    /// A call that no rate limit of searches counts. No error quotes the reply, which may echo a key.
    pub(super) async fn read<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, Error> {
        let response = request.send().await.map_err(http::failure)?;
        if !response.status().is_success() {
            self.pace.refused(response.status() == 429, retry_after_of(&response));
        }
        serde_json::from_slice(&http::body(response, MAX_BYTES).await?)
            .map_err(|_| Error::NoResults)
    }

    pub(super) fn explain(&self, error: Error, advice: Advice) -> Error {
        let advice = advice(&error).map(|it| format!("; {it}")).unwrap_or_default();
        let cause = format!("cannot search {}: {error}{advice}", self.name);
        if error.may_pass() { Error::Outage { cause } } else { Error::Unavailable(cause) }
    }
}

type Advice = fn(&Error) -> Option<&'static str>;

/// Shows the host alone, because a base URL may hold a password.
impl std::fmt::Debug for Api {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Api").field(&self.base.host_str()).finish()
    }
}

const MAX_BYTES: usize = 4 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// A call that would have to wait longer fails, so that its caller can say why.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
