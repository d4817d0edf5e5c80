//! Settles a factual dispute with an AI jury that nobody has to trust.
//!
//! A [`Court`] puts a claim to five jurors, audits their record, and only then gives you a
//! [`Summary`]. The `openverdict` command, its MCP tools and its server are built on the same one.
//!
//! ```no_run
#![doc = include_str!("../examples/check.rs")]
//! ```
//!
//! A [`Setup`] names the data folder, whose `openverdict.toml` chooses the models, the search and
//! the ledger. With no such file the jury is three open models on this CPU, which the first check
//! downloads: 7.5 GB.
//!
//! It needs a Tokio runtime, and prints nothing. To audit case files alone, the small crate
//! `openverdict-audit` is enough.

#![warn(missing_docs)]

#[macro_use]
mod error;

mod audit;
mod check_options;
#[doc(hidden)]
pub mod cli;
mod conditions;
mod config;
mod court;
mod estimate;
mod home;
mod input;
mod intent;
mod jury;
mod progress;
mod review;
mod service;
mod setup;
mod sources;
mod summary;
mod text;
mod witnesses;

pub use check_options::CheckOptions;
pub use court::Court;
pub use error::Error;
pub use openverdict_api::{Review, ReviewedClaim, SourceQuote};
pub use openverdict_audit::{Report, Status, Why};
pub use openverdict_protocol::{
    Certificate, Id, PublicKey,
    claim::{ClaimState, Submission},
    vote::{Outcome, Verdict},
};
pub use progress::Progress;
pub use review::{Draft, Reviewed};
pub use setup::Setup;
pub use summary::{Quote, SeatVote, Summary};
