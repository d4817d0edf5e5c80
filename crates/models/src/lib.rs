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
