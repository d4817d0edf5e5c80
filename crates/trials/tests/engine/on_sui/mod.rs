//! The end-to-end tests again on the simulators, and what only happens there.
#![allow(clippy::duplicate_mod)]

#[path = "../corpus.rs"]
mod corpus;
#[path = "../independent.rs"]
mod independent;
#[path = "../misconduct.rs"]
mod misconduct;
#[path = "../money.rs"]
mod money;
#[path = "../paths.rs"]
mod paths;
#[path = "../resume.rs"]
mod resume;

mod costs;
mod outages;
mod seal;

use openverdict_trials::LedgerKind;

const LEDGER_KIND: LedgerKind = LedgerKind::SuiSimulator;
