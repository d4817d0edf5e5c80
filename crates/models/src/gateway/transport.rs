//! One HTTP exchange.

use bytes::Bytes;
use openverdict_net::{ReadError, read_body, root_cause};
use reqwest::Client;

use super::{Endpoint, Error, api_key::ApiKey};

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
        let builder = openverdict_net::client();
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
