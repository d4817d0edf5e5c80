//! A client of OpenVerdict's HTTP API. It checks what it can, and bounds all that it reads.
//!
//! [`Client`] submits claims and follows their [`Events`]. [`RemoteCourt`] is a server as a ledger
//! and an archive, for a party or an independent seat. It signs nothing, and audits no case.

mod claims;
mod court;
mod error;
mod events;
mod http;
mod log;
mod reviews;

pub use claims::Request;
pub use court::RemoteCourt;
pub use error::Error;
pub use events::Events;

/// Clones share their connections.
#[derive(Clone)]
pub struct Client {
    url: String,
    http: reqwest::Client,
}
