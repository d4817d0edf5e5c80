//! The types in which an OpenVerdict verdict is given, and the rule that turns five votes into one.
//!
//! To check a case file, start with the `openverdict-audit` crate, which gives you a
//! [`Certificate`]. Come here to read it: [`claim::Submission`] says whether it answers your
//! question, and [`vote`] how its result and Truth Score came about.
//!
//! ```
//! use openverdict_protocol::vote::{self, Outcome::*, Verdict, Vote};
//!
//! let votes = [(Yes, 9_000), (Yes, 8_000), (Yes, 7_000), (Yes, 9_000), (No, 6_000)]
//!     .map(|(outcome, confidence_bps)| Vote { outcome, confidence_bps });
//! assert_eq!(vote::verdict(&votes), Verdict::Yes);
//! assert_eq!(vote::truth_score_bps(&votes), Some(7_400));
//! ```
//!
//! Nothing here reads a clock, draws randomness or does I/O, and it builds for WebAssembly.
//!
//! # What stays compatible
//!
//! Only what these pages show. The state machines for the ledger's rules, a juror's run and the
//! debate are `#[doc(hidden)]`: they are public for OpenVerdict's other crates, which pin this
//! one's exact version, and any release may change them.

#![warn(missing_docs)]
// An install from packaged crates has no overflow checks, and a coin or a time must never wrap.
#![warn(clippy::arithmetic_side_effects)]

#[macro_use]
mod macros;

#[doc(hidden)]
pub mod beacon;
#[doc(hidden)]
pub mod canonical;
mod certificate;
pub mod claim;
#[doc(hidden)]
pub mod corpus;
#[doc(hidden)]
pub mod debate;
#[doc(hidden)]
pub mod evidence;
mod ids;
#[doc(hidden)]
pub mod juror;
mod keys;
#[doc(hidden)]
pub mod log;
#[doc(hidden)]
pub mod merkle;
#[doc(hidden)]
pub mod options;
#[doc(hidden)]
pub mod quote;
#[doc(hidden)]
pub mod receipt;
#[doc(hidden)]
pub mod resolution;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod seal;
#[doc(hidden)]
pub mod slice;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod time;
#[doc(hidden)]
pub mod versions;
pub mod vote;
#[doc(hidden)]
pub mod web;

pub use certificate::Certificate;
pub use ids::{Hash, HexError, Id, PublicKey};
#[doc(hidden)]
pub use ids::{RunKey, SeedProof, Signature};
#[doc(hidden)]
pub use keys::SecretKey;
