//! Runs claims for many requesters: the queue, the workers, the board, the event feed and webhooks.
//!
//! The ledger stays the source of truth. What is stored here about a claim is a projection of it,
//! or says when a worker should next look at it. There is no HTTP server here.
//!
//! [`Service`] is the whole interface: it takes a [`Request`] under its [`Limits`], and
//! [`Service::work`] is the scheduler. Each claim is then driven by `openverdict-engine`.

mod board;
mod clock;
mod error;
mod feed;
mod history;
mod ledger;
mod limits;
mod metrics;
mod service;
mod strangers;
mod submit;
mod tables;
mod terms;
mod webhooks;
mod work;

pub use self::board::Bond;
pub use board::{MAX_PAGE, Page, Query, Row};
pub use error::{Denied, Error};
pub use history::{Movement, MovementKind};
pub use limits::Limits;
pub use metrics::Metrics;
pub use service::Service;
pub use submit::{Accepted, Queued, Request};
pub use terms::fold;
pub use webhooks::Webhook;
