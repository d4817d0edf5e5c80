//! One gRPC endpoint, whose answers never go back in time.

use std::{
    fmt::{self, Display},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use openverdict_ledger::Error;
use openverdict_net::Backoff;
use sui_rpc::{
    Client,
    client::{HeadersInterceptor, ResponseExt},
};
use tonic::{
    Code, Response, Status,
    metadata::{AsciiMetadataKey, AsciiMetadataValue},
    transport::Uri,
};

use super::{Token, pace::Pace};
use crate::retries::Retries;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
/// Above Sui's 65,536,000 bytes of events in a transaction. Under a lower limit, whoever relays a
/// command could pad its transaction until nobody can read the claim.
const MAX_ANSWER_BYTES: usize = 72 << 20;
const MAX_QUOTED_CHARS: usize = 400;
/// Mysten's public nodes take 100 requests in 30 s. The rest is for other processes.
const PUBLIC_LIMIT: u32 = 90;
/// Together they outlast the time for which a node counts requests.
const LIMITED_BACKOFF: Backoff = Backoff::new(1_000, 2, 5_000);
const LIMITED_RETRIES: u32 = 14;

pub(super) struct Connection {
    role: &'static str,
    uri: Uri,
    token: Option<(AsciiMetadataKey, AsciiMetadataValue)>,
    pace: Option<Arc<Pace>>,
    /// Made on first use, since making it needs a runtime.
    client: OnceLock<Result<Client, Status>>,
    /// The highest that the chain is known to have reached.
    checkpoint: AtomicU64,
    /// The latest that an answer has named.
    epoch: AtomicU64,
}

pub(crate) enum NodeError {
    /// The node understood, and asking again would change nothing.
    Rejected(String),
    /// Nothing says whether the request took effect.
    Unanswered(String),
}

impl From<NodeError> for Error {
    fn from((NodeError::Rejected(cause) | NodeError::Unanswered(cause)): NodeError) -> Self {
        Self::Unavailable(cause)
    }
}

impl Connection {
    /// `limit` is in requests for each 30 s. With none, only a public node is paced.
    pub(super) fn new(
        role: &'static str,
        url: &str,
        token: Option<&Token>,
        limit: Option<u32>,
    ) -> Result<Self, Error> {
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let uri: Uri = url.parse().ok().filter(is_web).ok_or_else(|| {
            Error::Unavailable(format!("the address of {role} is not an http:// or https:// URL"))
        })?;
        let header = |Token { header, value }: &Token| {
            let mut value: AsciiMetadataValue = value.trim().parse().ok()?;
            value.set_sensitive(true);
            Some((header.to_lowercase().parse().ok()?, value))
        };
        let unfit = || {
            Error::Unavailable(format!(
                "the token of {role}, or its header's name, cannot go in a header"
            ))
        };
        let token = token.map(|token| header(token).ok_or_else(unfit)).transpose()?;
        let is_public = uri.host().is_some_and(|host| host.ends_with(".sui.io"));
        let limit = limit.or(is_public.then_some(PUBLIC_LIMIT)).zip(uri.authority());
        let pace = limit.map(|(limit, host)| Pace::of(host.to_string(), limit as usize));
        let (client, checkpoint, epoch) = Default::default();
        Ok(Self { role, uri, token, pace, client, checkpoint, epoch })
    }

    /// For a request that changes nothing. Waits out a node that is away, or behind an answer that
    /// came earlier, as one of several behind a load balancer may be.
    pub(super) async fn ask<R: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        request: R,
        call: impl Fn(Client, R) -> F,
    ) -> Result<Response<T>, NodeError> {
        let (mut retries, known) = (Retries::new(), self.checkpoint.load(Ordering::Relaxed));
        loop {
            let cause = match self.ask_once(request.clone(), &call).await {
                Ok(answer) => match answer.checkpoint_height().filter(|height| *height < known) {
                    Some(height) => format!(
                        "{self} lags: it is at checkpoint {height}, and the chain has reached {known}"
                    ),
                    None => return Ok(answer),
                },
                Err(NodeError::Unanswered(cause)) => cause,
                Err(rejected) => return Err(rejected),
            };
            retries.wait(cause).await.map_err(|error| NodeError::Unanswered(error.to_string()))?;
        }
    }

    /// A request that was over the limit did nothing, so only that is sent again.
    pub(super) async fn ask_once<R: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        request: R,
        call: impl Fn(Client, R) -> F,
    ) -> Result<Response<T>, NodeError> {
        let client = self.client.get_or_init(|| {
            let mut headers = HeadersInterceptor::new();
            self.token
                .clone()
                .into_iter()
                .for_each(|(name, value)| _ = headers.headers_mut().insert(name, value));
            Ok(Client::new(self.uri.clone())?
                .with_headers(headers)
                .with_response_headers_timeout(ANSWER_TIMEOUT)
                .with_max_decoding_message_size(MAX_ANSWER_BYTES))
        });
        let client = client.clone().map_err(|status| self.trouble(&status))?;
        let send = || async {
            if let Some(pace) = &self.pace {
                pace.take_turn().await;
            }
            call(client.clone(), request.clone()).await
        };
        let answer = LIMITED_BACKOFF
            .retry(LIMITED_RETRIES, send, is_limited)
            .await
            .map_err(|status| self.trouble(&status))?;
        self.epoch.fetch_max(answer.epoch().unwrap_or(0), Ordering::Relaxed);
        self.has_reached(answer.checkpoint_height().unwrap_or(0));
        Ok(answer)
    }

    pub(super) fn has_reached(&self, checkpoint: u64) {
        self.checkpoint.fetch_max(checkpoint, Ordering::Relaxed);
    }

    pub(super) fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Relaxed)
    }

    pub(super) fn host(&self) -> &str {
        self.uri.host().unwrap_or_default()
    }

    pub(super) fn garbled(&self, what: &str) -> Error {
        Error::Unavailable(format!("{self} gave an answer that cannot be read as {what}"))
    }

    fn trouble(&self, status: &Status) -> NodeError {
        let root = std::iter::successors(Some(status as &dyn std::error::Error), |it| it.source());
        let words = match root.skip(1).last() {
            Some(root) => quote(&root.to_string()),
            None if status.message().is_empty() => status.code().description().to_lowercase(),
            None => quote(status.message()),
        };
        let secret = self.token.as_ref().and_then(|(_, value)| value.to_str().ok());
        let words = secret.map_or(words.clone(), |secret| words.replace(secret, "[token]"));
        match status.code() {
            _ if is_limited(status) => NodeError::Unanswered(format!(
                "{self} limits requests: {words}. Use a node of your own or a paid one"
            )),
            Code::Unauthenticated | Code::PermissionDenied => NodeError::Unanswered(format!(
                "{self} refuses the request, and may want another token: {words}"
            )),
            Code::InvalidArgument | Code::FailedPrecondition => {
                NodeError::Rejected(format!("{self} rejects it: {words}"))
            }
            Code::Unimplemented => {
                NodeError::Unanswered(format!("{self} does not serve this gRPC request: {words}"))
            }
            _ => NodeError::Unanswered(format!("{self} cannot be reached: {words}")),
        }
    }
}

/// Only the host and the port: the rest of a URL may hold a token.
impl Display for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.role, self.host())?;
        self.uri.port().map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

/// A proxy in front of a node answers HTTP 429, which reaches us under either of two codes.
fn is_limited(status: &Status) -> bool {
    let names_it =
        || status.message().split(|it: char| !it.is_ascii_alphanumeric()).any(|it| it == "429");
    match status.code() {
        Code::ResourceExhausted => true,
        Code::Unavailable | Code::Internal => names_it(),
        _ => false,
    }
}

/// A node's words, short and on one line.
pub(super) fn quote(text: &str) -> String {
    text.chars().take(MAX_QUOTED_CHARS).map(|it| if it.is_control() { ' ' } else { it }).collect()
}
