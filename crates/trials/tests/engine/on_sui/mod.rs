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
#[path = "../questions.rs"]
mod questions;
#[path = "../resume.rs"]
mod resume;

mod costs;
mod outages;
mod rate_limit;
mod seal;

use openverdict_protocol::rules::{Conduct, Verification};
use openverdict_trials::LedgerKind;

const LEDGER_KIND: LedgerKind = LedgerKind::SuiSimulator;

/// Its first jury gave the certificate, and no seat did anything that is slashed.
#[track_caller]
fn assert_all_served(verification: &Verification) {
    assert!(verification.certificate().is_some() && verification.attempts.len() == 1);
    let conduct = verification.attempt().conduct.iter().map(|it| it.conduct);
    assert_eq!(
        conduct.filter(|it| *it != Conduct::Reserve).collect::<Vec<_>>(),
        [Conduct::Served; 5]
    );
}
