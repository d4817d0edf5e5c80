//! A real server on loopback, with scripted jurors.

mod asking_models;
mod bad_input;
mod claims;
mod events;
mod fairness;
mod guards;
mod harness;
mod ledger;
mod operations;
mod secrecy;
mod site;
mod snoop;
mod staking;
mod submissions;
mod verdict;
