//! One key server over HTTP. Nothing that it says is trusted.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_net::{ReadError, read_body, root_cause};
use openverdict_protocol::{Id, time::MAX_MS};
use openverdict_seal::{FullIdentity, IssuedKey, PublicKey, Server, TransportKey, UserKey};
use reqwest::{
    Client, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use serde::Deserialize;
use serde_json::{Value, json};
use sui_crypto::{Signer, SuiSigner, ed25519::Ed25519PrivateKey};
use sui_sdk_types::{
    Address, Argument, Command, Ed25519Signature, Identifier, Input, MoveCall, PersonalMessage,
    ProgrammableTransaction, SharedInput,
};

use crate::{Error, KeyServer};

/// A true reply has under 700.
const MAX_REPLY_BYTES: usize = 16 * 1024;
const MAX_QUOTED_CHARS: usize = 300;

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    url: Url,
    /// With its API key, if it has one.
    headers: HeaderMap,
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
        let mut headers = HeaderMap::new();
        if let Some((name, key)) = &server.api_key {
            let mut key = HeaderValue::try_from(key.trim()).map_err(|_| Error::ApiKey(id))?;
            key.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| Error::ApiKey(id))?, key);
        }
        Ok(Self { server: Server { object_id: id.0, public_key }, url, headers })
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
            .headers(self.headers.clone())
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
            let keys = self.headers.values().filter_map(|key| key.to_str().ok());
            let said = keys.fold(String::from_utf8_lossy(&body).into_owned(), |said, key| {
                said.replace(key, "[key]")
            });
            let cure = if status == 401 { "; its API key is missing or wrong" } else { "" };
            return Err(Failure::Refused {
                status: status.as_u16(),
                reason: reason(said.as_bytes()) + cure,
            });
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

const POLICY_MODULE: &str = "reveal_lock";
const POLICY_FUNCTION: &str = "seal_approve";
const CLOCK: Address = Address::from_static("0x6");
const CLOCK_SHARED_AT_VERSION: u64 = 1;
const LIFETIME_MINUTES: u64 = 10;
/// A server refuses a certificate from its own future, however near. Dating it half of its life
/// back allows for a clock that is wrong by as much either way.
const BACKDATE_MS: u64 = LIFETIME_MINUTES * 60_000 / 2;

/// A request to `/v1/fetch_key`. The policy lets anyone ask, so all of its keys are throwaways.
pub(crate) struct Request {
    /// Names the request in the servers' logs.
    pub(crate) id: String,
    pub(crate) body: Value,
    identity: FullIdentity,
    transport: TransportKey,
}

impl Request {
    pub(crate) fn new(package: Id, identity: &[u8], now_ms: u64) -> Result<Self, getrandom::Error> {
        let (user, session) =
            (Ed25519PrivateKey::new(random()?), Ed25519PrivateKey::new(random()?));
        let transport = TransportKey::new(&random()?);
        let (public_key, verification_key) = (transport.public_key(), transport.verification_key());
        let call = to_bcs(&policy_call(package, identity));
        let signed = to_bcs(&(&call, &public_key[..], &verification_key[..]));
        let signature: Ed25519Signature = session.sign(&signed);
        Ok(Self {
            id: format!("{:032x}", u128::from_le_bytes(random()?)),
            body: json!({
                "ptb": BASE64_STANDARD.encode(call),
                "enc_key": BASE64_STANDARD.encode(public_key),
                "enc_verification_key": BASE64_STANDARD.encode(verification_key),
                "request_signature": BASE64_STANDARD.encode(signature.inner()),
                "certificate": certificate(package, &user, &session, now_ms),
            }),
            identity: FullIdentity::new(&package.0, identity),
            transport,
        })
    }

    /// Nothing unless it is that server's key for the identity asked for.
    fn receive(&self, issued: &IssuedKey, server: &Server) -> Option<UserKey> {
        self.transport.receive(issued, server, self.identity).ok()
    }
}

/// The transaction that a server simulates to learn whether the deadline has passed.
fn policy_call(package: Id, identity: &[u8]) -> ProgrammableTransaction {
    let name = |name| Identifier::new(name).expect("it is a Move identifier");
    let clock = SharedInput::new(CLOCK, CLOCK_SHARED_AT_VERSION, false);
    ProgrammableTransaction {
        inputs: vec![Input::Pure(to_bcs(&identity)), Input::Shared(clock)],
        commands: vec![Command::MoveCall(MoveCall {
            package: Address::new(package.0),
            module: name(POLICY_MODULE),
            function: name(POLICY_FUNCTION),
            type_arguments: Vec::new(),
            arguments: vec![Argument::Input(0), Argument::Input(1)],
        })],
    }
}

/// The user's word that the session key may ask for the package's keys.
fn certificate(
    package: Id,
    user: &Ed25519PrivateKey,
    session: &Ed25519PrivateKey,
    now_ms: u64,
) -> Value {
    let created_ms = now_ms.saturating_sub(BACKDATE_MS).min(MAX_MS);
    let created = jiff::Timestamp::from_millisecond(created_ms as i64).expect("MAX_MS is in range");
    let session_key = BASE64_STANDARD.encode(session.public_key().inner());
    // The server rebuilds this text from the fields, so no character of it may differ.
    let message = format!(
        "Accessing keys of package {package} for {LIFETIME_MINUTES} mins from {} UTC, \
         session key {session_key}",
        created.strftime("%Y-%m-%d %H:%M:%S")
    );
    let signature = user.sign_personal_message(&PersonalMessage(message.as_bytes().into()));
    json!({
        "user": Id(user.public_key().derive_address().into_inner()),
        "session_vk": session_key,
        "creation_time": created_ms,
        "ttl_min": LIFETIME_MINUTES,
        "signature": signature.expect("Ed25519 signs any message").to_base64(),
    })
}

fn random<const N: usize>() -> Result<[u8; N], getrandom::Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes)
}

fn to_bcs(value: &impl serde::Serialize) -> Vec<u8> {
    bcs::to_bytes(value).expect("a request holds only types that BCS has")
}
