//! The models behind OpenVerdict's jurors.
//!
//! A [`Model`] answers one request. [`gateway`] calls hosted ones, and [`local`] runs open ones on
//! this CPU. What a juror is asked, and what counts as its vote, is in `openverdict-protocol`.

pub mod gateway;
pub mod local;

use gateway::Handshake;
use openverdict_protocol::juror::{Call, ModelPin, Request};

/// A model that holds seats. Several seats call it at once.
#[async_trait::async_trait]
pub trait Model: Send + Sync {
    /// As it is configured. Its seats' manifests add what its [handshake](Self::handshake) showed.
    fn pin(&self) -> &ModelPin;

    /// Answers the conversation. A failure is an answer too, since it goes on the record. The
    /// caller drops the future once `deadline_ms` has passed.
    async fn call(&self, request: &Request, deadline_ms: u64) -> Call;

    /// A few words from a language model in this process, for a chat of `instructions`, `examples`
    /// and a `question`. Any other model has none. No record holds them.
    async fn answer_briefly(
        &self,
        _instructions: &'static str,
        _examples: Vec<(String, &'static str)>,
        _question: String,
    ) -> Option<Result<String, String>> {
        None
    }

    /// The same, but it calls `on_trouble` whenever it tries again at a host that keeps failing.
    async fn call_watched(
        &self,
        request: &Request,
        deadline_ms: u64,
        _on_trouble: &(dyn Fn() + Sync),
    ) -> Call {
        self.call(request, deadline_ms).await
    }

    /// One short exchange, to learn what its host takes and how fast it is. A model in this process
    /// has no host. The error may be shown and stored.
    async fn handshake(&self) -> Result<Option<Handshake>, String> {
        Ok(None)
    }

    /// One try at a request of realistic size, to learn whether a seat would get answers now. The
    /// error may be shown and stored. A model in this process has nothing to ask.
    async fn probe(&self, _handshake: Option<&Handshake>) -> Result<(), String> {
        Ok(())
    }
}

/// A call that someone is waiting for, at `now_ms`. Unlike a juror's, it gives up on a host that
/// keeps failing, and after 90 seconds.
pub async fn call_unless_down(model: &dyn Model, request: &Request, now_ms: u64) -> Option<Call> {
    const LIMIT_MS: u64 = 90_000;
    let is_down = tokio::sync::Notify::new();
    let give_up = || is_down.notify_one();
    tokio::select! {
        call = model.call_watched(request, now_ms + LIMIT_MS, &give_up) => Some(call),
        () = is_down.notified() => None,
        () = tokio::time::sleep(std::time::Duration::from_millis(LIMIT_MS)) => None,
    }
}
