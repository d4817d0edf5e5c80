//! The end-to-end tests again, with every store in a real PostgreSQL.
#![allow(clippy::duplicate_mod)]

#[path = "clock_steps.rs"]
mod clock_steps;
#[path = "corpus.rs"]
mod corpus;
#[path = "independent.rs"]
mod independent;
#[path = "ledger.rs"]
mod ledger;
#[path = "misconduct.rs"]
mod misconduct;
#[path = "money.rs"]
mod money;
#[path = "paths.rs"]
mod paths;
#[path = "resume.rs"]
mod resume;

use openverdict_trials::{Scenario, LedgerKind};

const LEDGER_KIND: LedgerKind = LedgerKind::Postgres;

#[tokio::test(start_paused = true)]
async fn a_court_on_sui_keeps_its_transactions_and_quilts_in_postgres() {
    LEDGER_KIND.court().moved_to_sui().hear(&Scenario::Unanimous.jury()).await.assert_verified();
}
