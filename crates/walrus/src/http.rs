//! A publisher or aggregator over HTTP. Nothing that it says is trusted.

use openverdict_net::{ReadError, read_body, root_cause};
use reqwest::{Client, Method, RequestBuilder, Url};
use serde::Deserialize;

/// A list of the most blobs that a quilt holds has about a tenth of this.
pub(crate) const MAX_JSON_BYTES: usize = 1 << 20;
const MAX_QUOTED_CHARS: usize = 300;

pub(crate) struct Endpoint {
    client: Client,
    base: Url,
    token: Option<String>,
}

/// Each message follows the service's name. None has its URL, which may hold a credential.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("has a bad URL: give an http or https address with no query")]
    Url,
    #[error("has a token that is not one word of printable ASCII")]
    Token,
    #[error("cannot be reached ({0})")]
    Unreachable(String),
    #[error("broke off its answer")]
    BrokenOff,
    #[error("did not answer in time")]
    Slow,
    #[error("sent more than {0} bytes")]
    TooLong(usize),
    #[error("answered HTTP {status} ({message})")]
    Refused { status: u16, message: String, reason: Option<String> },
    #[error("sent an answer that is not Walrus's")]
    Malformed,
}

impl Endpoint {
    pub(crate) fn new(url: &str, token: Option<&str>) -> Result<Self, Failure> {
        let base = Url::parse(url).map_err(|_| Failure::Url)?;
        if !matches!(base.scheme(), "http" | "https") || base.query().or(base.fragment()).is_some()
        {
            return Err(Failure::Url);
        }
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        if token.is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Failure::Token);
        }
        let client = openverdict_net::client().build()?;
        Ok(Self { client, base, token: token.map(Into::into) })
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/v1/{path}", self.base.path().trim_end_matches('/')));
        let request = self.client.request(method, url);
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    /// The body of a successful answer, if it has at most `limit` bytes.
    pub(crate) async fn send(
        &self,
        request: RequestBuilder,
        limit: usize,
    ) -> Result<Vec<u8>, Failure> {
        let response = request.send().await?;
        let status = response.status();
        let limit = if status.is_success() { limit } else { MAX_JSON_BYTES };
        let body = read_body(response, limit).await.map_err(|error| match error {
            ReadError::Failed(cause) => cause.into(),
            _ => Failure::TooLong(limit),
        })?;
        if status.is_success() { Ok(body) } else { Err(self.refusal(status.as_u16(), &body)) }
    }

    /// The service's words without the token, fit for a terminal and for one line of a log.
    pub(crate) fn quote(&self, text: &str) -> String {
        let text = self.token.as_ref().map_or(text.into(), |token| text.replace(token, "[token]"));
        let printable = |letter: char| if letter.is_ascii_graphic() { letter } else { ' ' };
        text.trim().chars().take(MAX_QUOTED_CHARS).map(printable).collect()
    }

    fn refusal(&self, status: u16, body: &[u8]) -> Failure {
        #[derive(Deserialize)]
        struct Answer {
            error: Status,
        }
        #[derive(Deserialize)]
        struct Status {
            message: String,
            details: Vec<Detail>,
        }
        #[derive(Deserialize)]
        struct Detail {
            reason: Option<String>,
        }

        let (message, reason) = match serde_json::from_slice(body) {
            Ok(Answer { error }) => {
                (error.message, error.details.into_iter().find_map(|detail| detail.reason))
            }
            Err(_) if body.is_empty() => ("no reason given".into(), None),
            // Some encoders of JSON escape a slash, which would hide a token that has one.
            Err(_) => (String::from_utf8_lossy(body).replace("\\/", "/"), None),
        };
        let reason = reason.map(|reason| self.quote(&reason));
        Failure::Refused { status, message: self.quote(&message), reason }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() && !error.is_connect() {
            return Self::Slow;
        }
        if error.is_body() || error.is_decode() {
            return Self::BrokenOff;
        }
        Self::Unreachable(root_cause(&error))
    }
}
