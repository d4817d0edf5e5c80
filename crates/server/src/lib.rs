//! OpenVerdict's HTTP API and web pages.
//!
//! [`serve`] answers requests with an [`App`], which is a service and its [`Settings`]. It reads
//! and writes claims only through that service, and runs no jury.

mod app;
mod claims;
mod error;
mod extract;
mod frame;
mod guard;
mod heavy;
mod ledger;
mod pages;
mod reviews;
mod routes;
mod settings;
mod witness;

pub use self::app::Tools;
pub use app::App;
pub(crate) use error::ApiError;
pub use frame::{openapi, serve, serve_health};
pub use pages::{OfflineVerifier, REPORT_OPENING, review_report};
pub use reviews::{Document, Documents, Published, ReviewError, Reviews, Sender};
pub use settings::{Google, Range, Settings, SetupError, WebhookEntry};

/// The pages' design, for a document that is to look like them.
pub const STYLESHEET: &str = include_str!("../assets/site.css");
pub use witness::Witness;
