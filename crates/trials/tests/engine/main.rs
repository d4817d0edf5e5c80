//! Whole claims through the real engine, with scripted jurors, and the stores beneath it.

mod clock_steps;
mod corpus;
mod draws;
mod folder;
mod hosts;
mod independent;
mod ledger;
mod misconduct;
mod money;
mod on_sui;
mod outages;
mod own_side;
mod pages;
mod paths;
mod questions;
mod replies;
mod research;
mod resume;
mod seats;
mod secrets;
mod stores;
mod time_lock;
mod versions;
mod weather;

use std::sync::{Arc, Mutex};

use openverdict_engine::{Activity, Engine};
use openverdict_protocol::rules::{ClaimAction, Command, SeatAction};
use openverdict_trials::{Court, LedgerKind, Outsider, ScriptedJury, Write};

openverdict_needs::module_that_needs!(postgres, on_postgres);

/// For the modules that [`on_postgres`] and [`on_sui`] run again.
const LEDGER_KIND: LedgerKind = LedgerKind::Embedded;

/// The engine, and all that it tells its observer.
fn observed(engine: Engine) -> (Engine, Arc<Mutex<Vec<Activity>>>) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    (engine.with_observer(move |activity| log.lock().unwrap().push(activity)), heard)
}

fn claim_action(write: &Write) -> Option<&ClaimAction> {
    let Write::Command(command) = write else { return None };
    Command::action(command)
}

fn seat_action(write: &Write) -> Option<&SeatAction> {
    let ClaimAction::Seat { action, .. } = claim_action(write)? else { return None };
    Some(action)
}

fn stalls(heard: &Mutex<Vec<Activity>>) -> Vec<String> {
    let reason = |activity: &Activity| match activity {
        Activity::Stalled(reason) => Some(reason.clone()),
        _ => None,
    };
    heard.lock().unwrap().iter().filter_map(reason).collect()
}

/// A court with one outsider, and an engine whose first draw of each claim must seat it.
async fn mixed(kind: LedgerKind, jury: &ScriptedJury) -> (Court, Outsider, Engine) {
    let court = kind.court();
    let outsider = court.outsider(jury, 0, openverdict_protocol::juror::Role::Skeptic).await;
    let engine = court.engine_without(jury, 1);
    (court, outsider, engine)
}
