//! The Sui ledger against the simulator, npm's SDK and the compiled Move package.

mod balances;
mod coins;
mod compiled;
mod congestion;
mod deploying;
mod nodes;
mod npm;
mod reading;
mod retries;
mod senders;
mod sponsor;
mod wallet;
mod world;
mod writing;
