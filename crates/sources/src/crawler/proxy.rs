//! The proxy through which `https` pages and searches go.
//!
//! A proxy looks a name up again, and may get another address than the guard checked. Over TLS that
//! reaches nothing without a certificate for the name. Plain `http` has no such check, so it never
//! goes through a proxy.

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Client;
use url::Url;

use crate::{Error, http};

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

    pub(super) fn from_env() -> Result<Option<Self>, Error> {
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
