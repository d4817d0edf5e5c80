//! Hosted jurors: one client for every OpenAI-compatible endpoint.
//!
//! A request goes out as its manifest pins it, to the pinned host, and only the pinned model may
//! answer. The reply's content is left to the protocol, which an audit replays.

mod api_key;
mod endpoint;
mod error;
mod exchange;
mod gonka;
mod handshake;
mod hosts;
mod listing;
mod names;
mod probe;
mod refusal;
mod response;
mod transport;
mod tries;

use std::{
    fmt,
    sync::{Arc, atomic::AtomicU64},
};

use openverdict_protocol::{
    juror::{Answer, Call, Failure, HostedPin, ModelPin, Request},
    time::Clock,
};

use crate::Model;
use api_key::ApiKey;
use endpoint::Endpoint;
use hosts::Host;
use transport::Http;

pub use endpoint::provider_id;
pub use error::Error;
pub use gonka::{GONKA_BASE_URL, GONKA_FAMILIES, gonka_jury, receipt, receipt_with_transport};
pub use handshake::Handshake;
pub use hosts::Hosts;
pub use listing::{Listed, Price, choose_jury, list_models, list_models_with_transport};
pub use names::family;
pub use transport::{HttpRequest, HttpResponse, Transport, TransportError};

/// One model at one host.
pub struct Gateway {
    pin: ModelPin,
    hosted: HostedPin,
    endpoint: Endpoint,
    api_key: Option<ApiKey>,
    host: Arc<Host>,
    /// How long its slower recent answers took.
    latency_ms: AtomicU64,
    clock: Arc<dyn Clock>,
    transport: Arc<dyn Transport>,
}

impl Gateway {
    /// Sends nothing yet. A blank key counts as none.
    pub fn new(
        pin: ModelPin,
        api_key: Option<String>,
        hosts: &Hosts,
        clock: Arc<dyn Clock>,
    ) -> Result<Self, Error> {
        let transport = Http::to(&Endpoint::of_pin(hosted(&pin)?)?)?;
        Self::with_transport(pin, api_key, hosts, clock, Arc::new(transport))
    }

    /// With a deterministic transport and clock, a call on tokio's paused time is deterministic.
    pub fn with_transport(
        pin: ModelPin,
        api_key: Option<String>,
        hosts: &Hosts,
        clock: Arc<dyn Clock>,
        transport: Arc<dyn Transport>,
    ) -> Result<Self, Error> {
        let hosted = hosted(&pin)?.clone();
        let endpoint = Endpoint::of_pin(&hosted)?;
        let api_key = ApiKey::read(api_key.as_deref().unwrap_or_default())?;
        let host = hosts.at(&endpoint);
        hosted.parameters.as_deref().map(exchange::parameters).transpose()?;
        let latency_ms = AtomicU64::default();
        Ok(Self { pin, hosted, endpoint, api_key, host, latency_ms, clock, transport })
    }
}

#[async_trait::async_trait]
impl Model for Gateway {
    fn pin(&self) -> &ModelPin {
        &self.pin
    }

    async fn call(&self, request: &Request, deadline_ms: u64) -> Call {
        // The record would otherwise name a host or a model that was never asked.
        if request.model != self.pin.id || request.host.as_ref() != Some(&self.hosted.base_url) {
            let message = "the seat's manifest names another model or host than the configuration";
            return Answer::Failed(Failure::provider(message)).into();
        }
        match self.prepare(request) {
            Ok(prepared) => tries::until_answered(self, &prepared, deadline_ms).await,
            Err(error) => Answer::Failed(Failure::provider(error.to_string())).into(),
        }
    }

    async fn handshake(&self) -> Result<Option<Handshake>, String> {
        handshake::run(self).await.map(Some)
    }

    async fn probe(&self, handshake: Option<&Handshake>) -> Result<(), String> {
        probe::run(self, handshake).await
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Gateway").field("pin", &self.pin).finish_non_exhaustive()
    }
}

fn hosted(pin: &ModelPin) -> Result<&HostedPin, Error> {
    pin.hosted().ok_or_else(|| Error::NotHosted(pin.id.clone()))
}
