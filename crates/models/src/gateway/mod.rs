//! Hosted jurors: one client for every OpenAI-compatible endpoint.
//!
//! A request goes out as its manifest pins it, to the pinned host, and only the pinned model may
//! answer. The reply's content is left to the protocol, which an audit replays.

mod api_key;
mod exchange;
mod gonka;
mod handshake;
mod listing;
mod probe;
mod refusal;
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

use self::{
    api_key::ApiKey,
    transport::{Endpoint, Http},
    tries::Host,
};
use crate::Model;

pub use self::listing::family;
pub use self::transport::provider_id;
pub use self::tries::Hosts;
pub use gonka::{GONKA_BASE_URL, GONKA_FAMILIES, gonka_jury, receipt, receipt_with_transport};
pub use handshake::Handshake;
pub use listing::{Listed, Price, choose_jury, list_models, list_models_with_transport};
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
        self.call_watched(request, deadline_ms, &|| ()).await
    }

    async fn call_watched(
        &self,
        request: &Request,
        deadline_ms: u64,
        on_trouble: &(dyn Fn() + Sync),
    ) -> Call {
        // The record would otherwise name a host or a model that was never asked.
        if request.model != self.pin.id || request.host.as_ref() != Some(&self.hosted.base_url) {
            let message = "the seat's manifest names another model or host than the configuration";
            return Answer::Failed(Failure::provider(message)).into();
        }
        match self.prepare(request) {
            Ok(prepared) => tries::until_answered(self, &prepared, deadline_ms, on_trouble).await,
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

///
/// Why a gateway cannot be set up, or a receipt cannot be read. A failed call is not an error: it
/// goes on the record.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0} is a local model, not a hosted one")]
    NotHosted(String),
    /// The URL itself is left out, since it may hold a secret.
    #[error("base_url {0}")]
    BaseUrl(&'static str),
    #[error("GonkaRouter is reached only over https at gonkarouter.io, not at {0}")]
    NotGonka(String),
    #[error("a model at gonkarouter.io needs the provider id \"gonkarouter\"")]
    UnmarkedGonka,
    #[error(
        "the API key holds a space, a quotation mark or another stray character; copy it again"
    )]
    ApiKey,
    #[error("parameters {0}")]
    Parameters(String),
    #[error("cannot list the models at {0}: {1}")]
    Listing(String, String),
    #[error("cannot set up HTTPS: {0}")]
    Https(String),
    #[error("the request id is not of a form that GonkaRouter issues")]
    RequestId,
    #[error("cannot fetch the receipt: {0}")]
    Receipt(String),
    #[error("cannot fetch the receipt: HTTP {0}")]
    ReceiptStatus(u16),
}
