//! One gRPC endpoint, whose answers never go back in time.

use std::{
    fmt::{self, Display},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use openverdict_ledger::Error;
use sui_rpc::{Client, client::ResponseExt};
use tonic::{Code, Response, Status, transport::Uri};

use crate::retries::Retries;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
/// Above Sui's 65,536,000 bytes of events in a transaction. Under a lower limit, whoever relays a
/// command could pad its transaction until nobody can read the claim.
const MAX_ANSWER_BYTES: usize = 72 << 20;
const MAX_QUOTED_CHARS: usize = 400;

pub(super) struct Connection {
    role: &'static str,
    uri: Uri,
    /// Made on first use, since making it needs a runtime.
    client: OnceLock<Result<Client, Status>>,
    /// The highest that the chain is known to have reached.
    checkpoint: AtomicU64,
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
    pub(super) fn new(role: &'static str, url: &str) -> Result<Self, Error> {
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let uri = url.parse().ok().filter(is_web).ok_or_else(|| {
            Error::Unavailable(format!("the address of {role} is not an http:// or https:// URL"))
        })?;
        Ok(Self { role, uri, client: OnceLock::new(), checkpoint: AtomicU64::new(0) })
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

    pub(super) async fn ask_once<R, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        request: R,
        call: impl Fn(Client, R) -> F,
    ) -> Result<Response<T>, NodeError> {
        let client = self.client.get_or_init(|| {
            let client = Client::new(self.uri.clone())?;
            Ok(client
                .with_response_headers_timeout(ANSWER_TIMEOUT)
                .with_max_decoding_message_size(MAX_ANSWER_BYTES))
        });
        let client = client.clone().map_err(|status| self.trouble(&status))?;
        let answer = call(client, request).await.map_err(|status| self.trouble(&status))?;
        self.has_reached(answer.checkpoint_height().unwrap_or(0));
        Ok(answer)
    }

    pub(super) fn has_reached(&self, checkpoint: u64) {
        self.checkpoint.fetch_max(checkpoint, Ordering::Relaxed);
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
        match status.code() {
            Code::InvalidArgument | Code::FailedPrecondition => {
                NodeError::Rejected(format!("{self} rejects it: {words}"))
            }
            Code::Unimplemented | Code::Unauthenticated | Code::PermissionDenied => {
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

/// A node's words, short and on one line.
pub(super) fn quote(text: &str) -> String {
    text.chars().take(MAX_QUOTED_CHARS).map(|it| if it.is_control() { ' ' } else { it }).collect()
}
