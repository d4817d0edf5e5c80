//! Base URLs, and which of them are GonkaRouter's.

use openverdict_protocol::juror::HostedPin;
use url::{Host, Url};

use super::{Error, gonka};

/// The provider id that a manifest gives a model at `base_url`.
pub fn provider_id(base_url: &str) -> &'static str {
    match Url::parse(base_url) {
        Ok(url) if is_gonka(&url) => gonka::PROVIDER_ID,
        _ => "openai-compatible",
    }
}

/// A base URL that is fit to publish.
pub(super) struct Endpoint(Url);

impl Endpoint {
    pub(super) fn of_pin(pin: &HostedPin) -> Result<Self, Error> {
        if pin.provider_id == gonka::PROVIDER_ID {
            return Self::of_gonka(&pin.base_url);
        }
        let endpoint = Self::parse(&pin.base_url)?;
        if endpoint.is_gonka() { Err(Error::UnmarkedGonka) } else { Ok(endpoint) }
    }

    pub(super) fn of_gonka(base_url: &str) -> Result<Self, Error> {
        let endpoint = Self::parse(base_url)?;
        if endpoint.is_gonka() && endpoint.0.scheme() == "https" {
            Ok(endpoint)
        } else {
            Err(Error::NotGonka(endpoint.origin()))
        }
    }

    pub(super) fn parse(base_url: &str) -> Result<Self, Error> {
        let url = Url::parse(base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(Error::BaseUrl("must be a full http or https URL"))?;
        if !url.username().is_empty() || url.password().is_some() {
            Err(Error::BaseUrl("is published, so it cannot hold credentials; use api_key_env"))
        } else if url.query().is_some() || url.fragment().is_some() {
            Err(Error::BaseUrl("is published, so it cannot hold a query or a fragment"))
        } else {
            Ok(Self(url))
        }
    }

    pub(super) fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.0.as_str().trim_end_matches('/'))
    }

    pub(super) fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    pub(super) fn is_gonka(&self) -> bool {
        is_gonka(&self.0)
    }

    pub(super) fn is_private(&self) -> bool {
        self.is_loopback()
            || self.0.host().is_some_and(|host| match host {
                Host::Domain(name) => !name.contains('.') || name.ends_with(".local"),
                Host::Ipv4(address) => address.is_private(),
                Host::Ipv6(address) => address.is_unique_local(),
            })
    }

    pub(super) fn is_loopback(&self) -> bool {
        self.0.host().is_some_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        })
    }
}

fn is_gonka(url: &Url) -> bool {
    let prefix =
        url.domain().and_then(|name| name.trim_end_matches('.').strip_suffix(gonka::DOMAIN));
    prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}
