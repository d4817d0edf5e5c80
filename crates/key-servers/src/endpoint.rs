//! One key server over HTTP. Nothing that it says is trusted.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_net::{ReadError, read_body, root_cause};
use openverdict_protocol::Id;
use openverdict_seal::{IssuedKey, PublicKey, Server, UserKey};
use reqwest::{Client, Url};
use serde::Deserialize;

use crate::{Error, KeyServer, request::Request};

/// A true reply has under 700.
const MAX_REPLY_BYTES: usize = 16 * 1024;
const MAX_QUOTED_CHARS: usize = 300;

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    url: Url,
}

/// Each message follows the server's id. None has its URL, which may hold a credential.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("cannot be reached ({0})")]
    Unreachable(String),
    #[error("did not answer in time")]
    Slow,
    #[error("sent more than {MAX_REPLY_BYTES} bytes")]
    TooLong,
    #[error("answered HTTP {status} ({reason})")]
    Refused { status: u16, reason: String },
    #[error("sent a reply that is not a key")]
    Malformed,
    #[error("sent a key that does not match its configured public key")]
    WrongKey,
}

impl Endpoint {
    pub(crate) fn new(server: &KeyServer) -> Result<Self, Error> {
        let id = server.object_id;
        let public_key = PublicKey::read(&server.public_key).map_err(|_| Error::PublicKey(id))?;
        let mut url = Url::parse(&server.url).map_err(|_| Error::Url(id))?;
        if !matches!(url.scheme(), "http" | "https") || url.query().or(url.fragment()).is_some() {
            return Err(Error::Url(id));
        }
        url.set_path(&format!("{}/v1/fetch_key", url.path().trim_end_matches('/')));
        Ok(Self { server: Server { object_id: id.0, public_key }, url })
    }

    pub(crate) fn object_id(&self) -> Id {
        Id(self.server.object_id)
    }

    pub(crate) async fn ask(
        &self,
        client: &Client,
        request: &Request,
        time_limit: Duration,
    ) -> Result<UserKey, Failure> {
        let post = client
            .post(self.url.clone())
            .header("Request-Id", &request.id)
            // An aggregator refuses a type that it does not know.
            .header("Client-Sdk-Type", "rust")
            .header("Client-Sdk-Version", env!("CARGO_PKG_VERSION"))
            .json(&request.body)
            .timeout(time_limit);
        let response = post.send().await?;
        let status = response.status();
        let body = read_body(response, MAX_REPLY_BYTES).await.map_err(|error| match error {
            ReadError::Failed(cause) => cause.into(),
            _ => Failure::TooLong,
        })?;
        if !status.is_success() {
            return Err(Failure::Refused { status: status.as_u16(), reason: reason(&body) });
        }
        let issued = issued_key(&body).ok_or(Failure::Malformed)?;
        request.receive(&issued, &self.server).ok_or(Failure::WrongKey)
    }
}

/// The one key asked for. Its label is left unread, because verifying it shows whose it is.
fn issued_key(body: &[u8]) -> Option<IssuedKey> {
    #[derive(Deserialize)]
    struct Reply {
        decryption_keys: [Labelled; 1],
    }
    #[derive(Deserialize)]
    struct Labelled {
        encrypted_key: [String; 2],
    }

    let Reply { decryption_keys: [key] } = serde_json::from_slice(body).ok()?;
    let [blind, blinded] =
        key.encrypted_key.map(|point| BASE64_STANDARD.decode(point).ok()?.try_into().ok());
    Some([blind?, blinded?])
}

fn reason(body: &[u8]) -> String {
    #[derive(Deserialize)]
    struct Refusal {
        error: String,
        message: String,
    }

    match serde_json::from_slice(body) {
        Ok(Refusal { error, message }) => quote(&format!("{error}: {message}")),
        Err(_) if body.is_empty() => "no reason given".into(),
        Err(_) => quote(&String::from_utf8_lossy(body)),
    }
}

/// A server's words, made fit for a terminal and for one line of a log.
fn quote(text: &str) -> String {
    let printable = |letter: char| if letter.is_ascii_graphic() { letter } else { ' ' };
    text.chars().take(MAX_QUOTED_CHARS).map(printable).collect()
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::Slow;
        }
        Self::Unreachable(quote(&root_cause(&error)))
    }
}
