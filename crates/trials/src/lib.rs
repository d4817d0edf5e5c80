//! Scripted jurors and simulators for OpenVerdict's tests and benchmarks. No real model is here.
//!
//! The shortest way to a case file is a [`Scenario`]:
//!
//! ```ignore
//! #[tokio::test(start_paused = true)]
//! async fn a_split_is_settled() {
//!     let trial = Scenario::SplitSettled.run().await;
//!     trial.assert_verified(); // or audit `trial.case_file` against `trial.ledger_key` yourself
//! }
//! ```
//!
//! The parts, for anything else:
//!
//! - [`scripted_reply`] is the juror: a function from a conversation to its next reply, on any corpus.
//! - A [`ScriptedJury`] gives each [`Cue`] to a script, which picks a [`Line`]: a vote or a fault. It
//!   serves as [models](ScriptedJury::models), behind real [gateways](ScriptedJury::gateways), or
//!   over loopback HTTP as a [`ScriptedServer`].
//! - [`ScriptedSources`] holds invented pages about [`STATEMENT`].
//! - A [`Court`] is a set of stores with known keys, on a [`TokioClock`]. Its [`LedgerKind`] is the
//!   embedded ledger, or the simulated [`Networks`].
//! - An [`Outsider`] is an independent seat in a court, and a [`TestBeacon`] stands in for drand.
//! - A [`Relay`] loses or changes commands on their way to the ledger.
//! - A [`Crash`] stops an engine just before one of its writes, and a [`Sweep`] checks the resume.
//! - [`Tally::of_storm`] hears claims while the provider misbehaves.
//!
//! ```ignore
//! let jury = ScriptedJury::new(|cue| match (cue.model.as_str(), cue.role) {
//!     ("scripted-alder", Role::Skeptic) => Line::Vote(Outcome::No),
//!     _ => Line::Vote(Outcome::Yes),
//! });
//! let trial = Court::new().hear(&jury).await;
//!
//! let server = ScriptedServer::start(Scenario::Unanimous.jury());
//! std::fs::write(home.join("openverdict.toml"), server.configuration())?;
//! ```

mod beacon;
mod brain;
mod bridge;
mod clock;
mod corpus;
mod court;
mod crash;
mod cue;
mod jury;
mod networks;
mod optimistic;
mod outsider;
mod relay;
mod scenario;
mod server;
mod sources;
mod storm;
mod sweep;

pub use beacon::{BeaconServer, TestBeacon};
pub use brain::scripted_reply;
pub use bridge::on_real_time;
pub use clock::{TokioClock, on_paused_time};
pub use corpus::{ScratchCorpus, UNSHOWN};
pub use court::{Court, LedgerKind, Trial, submission};
pub use crash::{Crash, Write};
pub use cue::{Cue, Task};
pub use jury::{Line, SCRIPTED_MODELS, ScriptedJury, completion, scripted_pins};
pub use networks::Networks;
pub use optimistic::OpenOptimistic;
pub use outsider::{Outsider, while_serving};
pub use relay::Relay;
pub use scenario::Scenario;
pub use server::ScriptedServer;
pub use sources::{STATEMENT, ScriptedSources};
pub use storm::Tally;
pub use sweep::Sweep;
