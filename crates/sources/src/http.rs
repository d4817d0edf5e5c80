//! What the crawler and the search clients share of HTTP.

use std::{error::Error as StdError, io::Write, time::Duration};

use openverdict_net::{ReadError, copy_body};
use reqwest::{Client, ClientBuilder, Response, header::HeaderValue};

use crate::Error;

/// A proxy that nobody chose would take a request past the address guard.
pub(crate) fn builder() -> ClientBuilder {
    let builder = openverdict_net::client().no_proxy();
    builder.connect_timeout(CONNECT_LIMIT).pool_max_idle_per_host(IDLE_PER_HOST)
}

/// Wikimedia asks for the operator's `contact` in it, and allows twenty times the calls for that.
pub(crate) fn user_agent(contact: Option<&str>) -> Result<HeaderValue, Error> {
    let contact = contact.map(|it| format!("; {}", it.trim())).unwrap_or_default();
    let text = format!("OpenVerdict/{} (fact-checking bot{contact})", env!("CARGO_PKG_VERSION"));
    let is_address = contact.is_empty() || contact.contains('@') || contact.contains("://");
    HeaderValue::from_str(&text).ok().filter(|_| is_address && text.is_ascii()).ok_or_else(|| {
        Error::Setting("the contact must be an email address or a full URL, in ASCII".into())
    })
}

pub(crate) fn finish(builder: ClientBuilder) -> Result<Client, Error> {
    builder.build().map_err(|cause| Error::Setting(format!("cannot set up HTTPS: {cause}")))
}

/// The body of a successful response, counted as it is decompressed.
pub(crate) async fn body(response: Response, limit: usize) -> Result<Vec<u8>, Error> {
    body_into(Vec::new(), response, limit).await
}

pub(crate) async fn body_into<W: Write>(
    body: W,
    response: Response,
    limit: usize,
) -> Result<W, Error> {
    if !response.status().is_success() {
        return Err(Error::Status(response.status().as_u16()));
    }
    // The client removes this header once it has undone the compression.
    let encoding = response.headers().get(reqwest::header::CONTENT_ENCODING);
    if encoding.is_some_and(|it| ["br", "deflate", "zstd"].iter().any(|name| it == name)) {
        return Err(Error::Unavailable("the body has a compression that was not asked for".into()));
    }
    copy_body(response, body, limit).await.map_err(|error| match error {
        ReadError::TooLarge(limit) => Error::TooLarge(limit),
        ReadError::Failed(cause) => failure(cause),
        ReadError::Write(_) => Error::Unavailable(error.to_string()),
    })
}

/// Keeps only the deepest cause, since the outer ones repeat the URL, which may hold a secret.
pub(crate) fn failure(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn StdError), |&it| it.source());
    let cause = chain.last().unwrap_or(&error);
    match cause.downcast_ref() {
        Some(Error::Refused(why)) => Error::Refused(why.clone()),
        Some(ours) => Error::Unavailable(ours.to_string()),
        None => Error::Unavailable(format!("the connection failed: {cause}")),
    }
}

const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// Otherwise a burst of searches leaves thousands of connections open, each with its buffers.
const IDLE_PER_HOST: usize = 64;
