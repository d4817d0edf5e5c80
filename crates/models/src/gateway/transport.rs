//! Base URLs, which of them are GonkaRouter's, and one HTTP exchange.

use std::time::Duration;

use bytes::Bytes;
use openverdict_net::{ReadError, read_body, root_cause};
use openverdict_protocol::juror::HostedPin;
use reqwest::Client;
use url::{Host, Url};

use super::{Error, api_key::ApiKey, gonka};

/// A reply of 100,000 tokens is about a quarter of this.
const MAX_BODY_BYTES: usize = 2 << 20;

/// Carries a request to its host. It neither retries nor follows redirects, and needs no time
/// limit: the caller drops the future.
#[async_trait::async_trait]
pub trait Transport: Send + Sync {
    async fn exchange(&self, request: &HttpRequest) -> Result<HttpResponse, TransportError>;
}

/// It has no `Debug`, because a header holds the API key.
#[derive(Clone)]
pub struct HttpRequest {
    pub url: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// The JSON to POST. Without it the request is a GET. Every try shares these bytes.
    pub body: Option<Bytes>,
}

/// It has no `Debug`, because a server may echo the API key.
#[derive(Clone)]
pub struct HttpResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl HttpRequest {
    pub(super) fn get(url: String, key: Option<&ApiKey>) -> Self {
        let headers = key.map(|key| ("authorization".into(), key.authorization()));
        Self { url, headers: headers.into_iter().collect(), body: None }
    }
}

impl HttpResponse {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(held, _)| held.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransportError {
    #[error("the connection failed: {0}")]
    Connection(String),
    #[error("the response is larger than {} MiB", MAX_BODY_BYTES >> 20)]
    TooLarge,
}

pub(super) struct Http(Client);

impl Http {
    pub(super) fn to(endpoint: &Endpoint) -> Result<Self, Error> {
        // A slow proxy is no dead host, and the call has a deadline of its own.
        let builder = openverdict_net::client().connect_timeout(Duration::from_secs(120));
        // A proxy's loopback is not ours.
        let builder = if endpoint.is_loopback() { builder.no_proxy() } else { builder };
        builder.build().map(Self).map_err(|error| Error::Https(root_cause(&error)))
    }
}

#[async_trait::async_trait]
impl Transport for Http {
    async fn exchange(&self, request: &HttpRequest) -> Result<HttpResponse, TransportError> {
        let broken = |error: reqwest::Error| TransportError::Connection(root_cause(&error));
        let mut builder = match &request.body {
            Some(body) => self.0.post(&request.url).body(body.clone()),
            None => self.0.get(&request.url),
        };
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let response = builder.send().await.map_err(broken)?;
        let headers = response.headers().iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        let (status, headers) = (response.status().as_u16(), headers.collect());
        let body = read_body(response, MAX_BODY_BYTES).await.map_err(|error| match error {
            ReadError::Failed(cause) => broken(cause),
            _ => TransportError::TooLarge,
        })?;
        Ok(HttpResponse { status, headers, body })
    }
}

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

    fn is_loopback(&self) -> bool {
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
