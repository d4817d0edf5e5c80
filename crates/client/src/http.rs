//! Requests with deadlines, answers with limits, and the retries that cannot do a thing twice.

use std::time::Duration;

use openverdict_net::{Backoff, ReadError, read_body, retry_after_of};
use openverdict_protocol::text;
use reqwest::{RequestBuilder, Response, StatusCode, Url};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Client, Error};

/// The most that a JSON answer may hold.
const MAX_JSON_BYTES: usize = 32 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_MESSAGE_CHARS: usize = 500;
/// Three heartbeats of an event stream.
const SILENCE_LIMIT: Duration = Duration::from_secs(45);
pub(crate) const ANSWER_LIMIT: Duration = Duration::from_secs(60);
pub(crate) const TRANSFER_LIMIT: Duration = Duration::from_secs(600);
const BACKOFF: Backoff = Backoff::new(100, 5, 2_000);
const RETRIES: u32 = 3;

/// Whether a request may be sent again when it is not known to have failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeat {
    Harmless,
    IfUnsent,
}

impl Client {
    /// `url` is the server's address, with or without `/api`. Nothing is sent yet.
    pub fn new(url: &str) -> Result<Self, Error> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && (url.username(), url.password()) == ("", None)
                && (url.query(), url.fragment()) == (None, None)
        };
        let url = Url::parse(url.trim()).ok().filter(is_plain).ok_or(Error::Address)?;
        let url = url.as_str().trim_end_matches('/');
        let http = openverdict_net::client().read_timeout(SILENCE_LIMIT).build()?;
        Ok(Self { url: url.strip_suffix("/api").unwrap_or(url).into(), http })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("{}/api{path}", self.url))
    }

    pub(crate) fn post(&self, path: &str) -> RequestBuilder {
        self.http.post(format!("{}/api{path}", self.url))
    }

    pub(crate) async fn read<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        json(Repeat::Harmless, || self.get(path).timeout(ANSWER_LIMIT)).await
    }
}

pub(crate) async fn json<T: DeserializeOwned>(
    repeat: Repeat,
    request: impl Fn() -> RequestBuilder,
) -> Result<T, Error> {
    let body = bytes(repeat, MAX_JSON_BYTES, request).await?;
    serde_json::from_slice(&body).map_err(|cause| Error::malformed(&cause))
}

pub(crate) async fn bytes(
    repeat: Repeat,
    limit: usize,
    request: impl Fn() -> RequestBuilder,
) -> Result<Vec<u8>, Error> {
    let exchange = async || {
        let response =
            request().send().await.map_err(|error| (error.is_connect(), error.into()))?;
        async { body(accepted(response).await?, limit).await }.await.map_err(|error| (false, error))
    };
    let may_repeat = |(is_unsent, error): &(bool, Error)| {
        *is_unsent || repeat == Repeat::Harmless && error.is_passing()
    };
    BACKOFF.retry(RETRIES, exchange, may_repeat).await.map_err(|(_, error)| error)
}

/// The response, unless it is an error.
pub(crate) async fn accepted(response: Response) -> Result<Response, Error> {
    #[derive(Default, Deserialize)]
    struct Said {
        error: String,
        message: Option<String>,
    }

    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let retry_after = retry_after_of(&response);
    let said = body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
    let Said { error, message } = serde_json::from_slice(&said).unwrap_or_default();
    let message = message.unwrap_or_else(|| fallback(status));
    Err(Error::Refused {
        status: status.as_u16(),
        code: text::head(&error, MAX_MESSAGE_CHARS).into(),
        message: text::head(&message, MAX_MESSAGE_CHARS).into(),
        retry_after,
    })
}

fn fallback(status: StatusCode) -> String {
    if status.is_redirection() {
        "it redirects elsewhere; name that address instead".into()
    } else {
        status.canonical_reason().unwrap_or("it gave no reason").into()
    }
}

async fn body(response: Response, limit: usize) -> Result<Vec<u8>, Error> {
    read_body(response, limit).await.map_err(|error| match error {
        ReadError::Failed(cause) => cause.into(),
        _ => Error::Malformed(format!("it is larger than {} KiB", limit >> 10)),
    })
}
