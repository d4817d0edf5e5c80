//! An account's page, and the panel on an optimistic claim. Scripts sign, so these need them.

mod account;
mod panel;

use axum::{Router, routing::get};
use maud::{Markup, html};
use openverdict_api::schema::Mist;
use openverdict_protocol::{
    rules::{MIN_BOND, MIN_STAKE, SLASH_BPS, UNSTAKE_DELAY_MS},
    vote::{JURY_SIZE, MAX_BPS, Outcome},
};
use serde_json::json;

use crate::{App, claims::PUBLIC_TERMS, ledger::FAUCET_PER_CALL};

pub(super) use self::panel::panel;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/account", get(account::page))
}

/// The figures from which scripts word a confirmation: `Rules` in `terms.js`.
fn rules(app: &App, challenge_window_ms: u64) -> String {
    json!({
        "isSui": app.service.ledger().capabilities().checks_senders,
        "faucet": Mist(FAUCET_PER_CALL),
        "minStake": Mist(MIN_STAKE),
        "minBond": Mist(MIN_BOND),
        "maxBond": Mist(PUBLIC_TERMS.bond),
        "juryBudget": Mist(app.options.budget.committee),
        "jurySize": JURY_SIZE,
        "slash": [SLASH_BPS, MAX_BPS],
        "unstakeDelayMs": UNSTAKE_DELAY_MS,
        "challengeWindowMs": challenge_window_ms,
    })
    .to_string()
}

/// Where a script shows who signs, or the ways to sign.
fn signer() -> Markup {
    html! {
        noscript { p.notice { "Signing needs JavaScript. Reading and asking do not." } }
        div.signer { p.muted.working { "Looking for your account" } }
    }
}

fn outcome_choice() -> Markup {
    let choices = [
        (Outcome::Yes, "Yes, it is true"),
        (Outcome::No, "No, it is false"),
        (Outcome::Unsure, "It cannot be settled"),
    ];
    html! {
        fieldset.choices {
            legend { "Your answer" }
            @for (outcome, words) in choices {
                label { input type="radio" name="outcome" value=(outcome) required; (words) }
            }
        }
    }
}
