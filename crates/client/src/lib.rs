//! A client of OpenVerdict's HTTP API. It checks what it can, and bounds all that it reads.

mod claims;
mod court;
mod error;
mod events;
mod http;
mod log;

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
