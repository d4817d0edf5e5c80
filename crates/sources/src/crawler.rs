//! Fetches pages that strangers and models choose, without reaching anything private.
//!
//! The proxy through which `https` pages and searches go. A proxy looks a name up again, and may
//! get another address than the guard checked. Over TLS that reaches nothing without a certificate
//! for the name. Plain `http` has no such check, so it never goes through a proxy.

mod guard;

use std::{net::IpAddr, sync::Arc, time::Duration};

use hyper_util::client::proxy::matcher::Matcher;
use openverdict_protocol::web::normal_url;
use reqwest::{
    Client, Method, RequestBuilder,
    header::{ACCEPT, CONTENT_TYPE, HeaderValue, LOCATION, USER_AGENT},
};
use tempfile::SpooledTempFile;
use url::Url;

use self::guard::{Guard, SystemResolver};
use crate::{Error, Page, http, page::blocking};

pub use guard::Resolver;

/// Fetches public web pages. Clones share connections.
#[derive(Clone)]
pub struct Crawler {
    client: reqwest::Client,
    pub(crate) proxy: Option<Arc<Proxy>>,
    pub(crate) user_agent: HeaderValue,
    pub(crate) has_contact: bool,
    is_https_only: bool,
    guard: Guard,
    limits: Limits,
}

/// What one fetch may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of the body, after decompression.
    pub bytes: usize,
    /// The time from the first lookup to the last byte, over all redirects.
    pub time: Duration,
    /// The number of redirects to follow.
    pub redirects: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 16 << 20, time: Duration::from_secs(20), redirects: 5 }
    }
}

impl Crawler {
    /// `allow` lists the host names, addresses and CIDR ranges that may be fetched though private.
    /// It uses the proxy that the environment names.
    pub fn new(allow: &[String]) -> Result<Self, Error> {
        Ok(Self::with_resolver(allow, Arc::new(SystemResolver))?.with_proxy(Proxy::from_env()?))
    }

    /// Like [`Self::new`], with names looked up by `resolver`, and no proxy.
    pub fn with_resolver(allow: &[String], resolver: Arc<dyn Resolver>) -> Result<Self, Error> {
        let guard = Guard::new(allow, resolver)?;
        // The guard is the client's only way to an address, so it connects to what was checked.
        let client = http::finish(http::builder().dns_resolver(Arc::new(guard.clone())))?;
        let (user_agent, limits) = (http::user_agent(None)?, Limits::default());
        Ok(Self {
            client,
            proxy: None,
            user_agent,
            has_contact: false,
            is_https_only: false,
            guard,
            limits,
        })
    }

    /// Sends `https` requests through `proxy`.
    pub fn with_proxy(self, proxy: Option<Proxy>) -> Self {
        Self { proxy: proxy.map(Arc::new), ..self }
    }

    /// Tells sites, and the search that is made with this crawler, how to reach the operator.
    pub fn with_contact(self, contact: Option<&str>) -> Result<Self, Error> {
        Ok(Self { user_agent: http::user_agent(contact)?, has_contact: contact.is_some(), ..self })
    }

    /// Refuses `http` pages and redirects, which anyone on the way could change.
    pub fn https_only(self, is_https_only: bool) -> Self {
        Self { is_https_only, ..self }
    }

    /// Replaces the default limits.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The addresses that a fetch of `url` would try, or its refusal. Connects to nothing.
    pub async fn addresses(&self, url: &str) -> Result<Vec<IpAddr>, Error> {
        let url = parse(url)?;
        match self.guard.check_url(&url)? {
            Some(address) => Ok(vec![address]),
            None => self.guard.look_up(url.host_str().unwrap_or_default()).await,
        }
    }

    /// Fetches `url`, checking every redirect like the first request, and extracts its text.
    pub async fn fetch(&self, url: &str) -> Result<Page, Error> {
        let download = tokio::time::timeout(self.limits.time, self.download(parse(url)?));
        let Download { url, redirects, media_type, raw } =
            download.await.map_err(|_| Error::TimedOut(self.limits.time))??;
        let final_url = normal_url(url.as_str()).unwrap_or_else(|| url.into());
        let page = blocking(move || Page::read(final_url, raw, media_type)).await?;
        Ok(Page { redirects, ..page })
    }

    /// Posts `body` to `url`, and gives the status. A redirect is not followed, and no reply is read.
    pub async fn post(
        &self,
        url: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<u16, Error> {
        let request = self.checked(Method::POST, &parse(url)?).await?.body(body);
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        let sent = tokio::time::timeout(self.limits.time, request.send()).await;
        let response = sent.map_err(|_| Error::TimedOut(self.limits.time))?;
        Ok(response.map_err(http::failure)?.status().as_u16())
    }

    async fn download(&self, mut url: Url) -> Result<Download, Error> {
        let mut redirects = Vec::new();
        loop {
            let response = self.request(&url).await.map_err(|cause| match cause {
                Error::Refused(why) if !redirects.is_empty() => {
                    let hops = redirects.join(" to ");
                    Error::Refused(format!("{why}, after a redirect from {hops}"))
                }
                other => other,
            })?;
            let header = |name| {
                let value = response.headers().get(name)?;
                Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
            };
            let redirected = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
            let Some(location) = header(LOCATION).filter(|_| redirected) else {
                let media_type = header(CONTENT_TYPE).unwrap_or_else(|| "text/html".into());
                let spool = SpooledTempFile::new(MAX_WAITING_BYTES);
                let raw = http::body_into(spool, response, self.limits.bytes).await?;
                return Ok(Download { url, redirects, media_type, raw });
            };
            if redirects.len() == self.limits.redirects {
                return Err(Error::Refused(format!("more than {} redirects", redirects.len())));
            }
            let next =
                url.join(&location).map_err(|_| Error::Refused("a broken redirect".into()))?;
            redirects.push(std::mem::replace(&mut url, next).into());
        }
    }

    async fn request(&self, url: &Url) -> Result<reqwest::Response, Error> {
        let request = self.checked(Method::GET, url).await?.header(ACCEPT, ACCEPTED_TYPES);
        request.send().await.map_err(http::failure)
    }

    async fn checked(&self, method: Method, url: &Url) -> Result<RequestBuilder, Error> {
        if self.is_https_only && url.scheme() != "https" {
            return Err(Error::Refused("only https pages are fetched".into()));
        }
        let address = self.guard.check_url(url)?;
        let proxied = self.proxy.as_ref().filter(|proxy| proxy.serves(url)).map(|it| &it.client);
        if proxied.is_some() && address.is_none() {
            self.guard.check_for_proxy(url.host_str().unwrap_or_default()).await?;
        }
        let request = proxied.unwrap_or(&self.client).request(method, url.clone());
        Ok(request.header(USER_AGENT, &self.user_agent))
    }
}

impl std::fmt::Debug for Crawler {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Crawler").field("limits", &self.limits).finish_non_exhaustive()
    }
}

struct Download {
    url: Url,
    redirects: Vec<String>,
    media_type: String,
    raw: SpooledTempFile,
}

fn parse(url: &str) -> Result<Url, Error> {
    Url::parse(url).map_err(|cause| Error::Refused(format!("not a URL ({cause})")))
}

/// A larger body waits on disk for its turn to be extracted.
const MAX_WAITING_BYTES: usize = 1 << 20;
const ACCEPTED_TYPES: &str = "text/html, application/pdf, text/*;q=0.8, */*;q=0.1";

/// A proxy for `https`, and the hosts that bypass it.
pub struct Proxy {
    matcher: Matcher,
    pub(crate) setting: reqwest::Proxy,
    pub(super) client: Client,
}

impl Proxy {
    /// `bypass` is written as `NO_PROXY` is.
    pub fn new(url: &str, bypass: &str) -> Result<Self, Error> {
        // The URL may hold a password, so no error repeats it.
        let malformed = |_| Error::Setting("HTTPS_PROXY is not the URL of a proxy".into());
        let setting = reqwest::Proxy::all(url).map_err(malformed)?;
        let matcher = Matcher::builder().https(url).no(bypass).build();
        Ok(Self { matcher, client: http::finish(http::builder().proxy(setting.clone()))?, setting })
    }

    fn from_env() -> Result<Option<Self>, Error> {
        let first = |names: &[&str]| {
            names
                .iter()
                .filter_map(|name| std::env::var(name).ok())
                .find(|it| !it.trim().is_empty())
        };
        let bypass = first(&["NO_PROXY", "no_proxy"]).unwrap_or_default();
        let url = first(&["HTTPS_PROXY", "https_proxy"]);
        url.map(|url| Self::new(url.trim(), &bypass)).transpose()
    }

    pub(crate) fn serves(&self, url: &Url) -> bool {
        let origin = url.origin().ascii_serialization().parse();
        origin.is_ok_and(|origin| self.matcher.intercept(&origin).is_some())
    }
}
