//! `/account`. The server knows no visitor, so a script fills in the balance and the positions.

use axum::extract::State;
use maud::{Markup, html};
use openverdict_protocol::{
    claim::STATEMENT_CHARS,
    rules::{MIN_BOND, MIN_STAKE, in_sui},
};

use super::{outcome_choice, rules, signer};
use crate::{
    App,
    claims::PUBLIC_TERMS,
    pages::layout::{Page, script, stylesheet},
};

/// Proves a Google sign-in to Sui.
const ENOKI: &str = "https://api.enoki.mystenlabs.com";

pub(super) async fn page(State(app): State<App>) -> Page {
    let ledger = app.service.ledger().capabilities();
    let body = html! {
        p.eyebrow { @if ledger.has_faucet { "Play money" } @else { "Coins on Sui" } }
        h1 { "Your account" }
        p.lede { "It is only for bonds and stakes. Reading and asking need none." }
        @if !app.settings.public_writes {
            p.notice.unsure { "This server is closed to visitors’ transactions. You can still see your positions." }
        }
        money-account data-rules=(rules(&app, PUBLIC_TERMS.challenge_window_ms)) {
            (signer())
            div.signed-out.columns hidden { (uses()) }
            div.signed-in hidden {
                div.positions {}
                div.columns { (propose()) (stake(&app)) }
            }
        }
    };
    Page {
        title: "Your account".into(),
        description: "Propose an answer, challenge one, or stake on a juror.".into(),
        section: "/account",
        head: html! { (stylesheet("money/money.css")) (script("money/page.js")) },
        body,
        also_calls: (ledger.checks_senders && app.settings.google.is_some()).then_some(ENOKI),
    }
}

fn uses() -> Markup {
    let uses = [
        (
            "Propose",
            "Back an answer with a bond. If nobody objects in time, it stands with no jury.",
        ),
        (
            "Challenge",
            "Match the bond on an answer that you think is wrong. A jury decides who takes both.",
        ),
        ("Stake", "Open a juror’s seat. You take its rewards, and bear its penalties."),
    ];
    html! { @for (name, words) in uses { div { h2 { (name) } p.muted { (words) } } } }
}

fn propose() -> Markup {
    html! {
        form #propose aria-labelledby="propose-title" {
            h2 #propose-title { "Propose an answer" }
            p.muted {
                "If nobody matches your bond in time, it stands with no jury. Or "
                a href="/claims?show=proposed" { "challenge someone else’s" } "."
            }
            div.field {
                label for="statement" { "Statement" }
                textarea #statement name="statement" rows="3" dir="auto" required minlength=(STATEMENT_CHARS.start()) {}
            }
            (outcome_choice())
            (amount("bond", "Bond", MIN_STAKE, &format!("From {} to {}.", in_sui(MIN_BOND), in_sui(PUBLIC_TERMS.bond))))
            p { button { "Review the proposal" } }
        }
    }
}

fn stake(app: &App) -> Markup {
    html! {
        form #stake aria-labelledby="stake-title" {
            h2 #stake-title { "Stake on a juror" }
            p.muted {
                "Your stake opens a new seat, which this server runs. You take its rewards and bear its penalties. "
                a href="/jurors" { "See the track records" } "."
            }
            div.field {
                label for="model" { "Model" }
                select #model name="modelId" {
                    @for model in app.service.models() {
                        option value=(model.pin().id) { (model.pin().id) }
                    }
                }
            }
            (amount("amountMist", "Stake", MIN_STAKE, &format!("At least {}. More does not get the seat drawn more often.", in_sui(MIN_STAKE))))
            p { button { "Review the stake" } }
        }
    }
}

fn amount(name: &str, label: &str, suggested: u64, hint: &str) -> Markup {
    html! {
        div.field {
            label for=(name) { (label) ", in SUI" }
            input.amount id=(name) name=(name) value=(in_sui(suggested).trim_end_matches(" SUI"))
                inputmode="decimal" autocomplete="off" required aria-describedby={ (name) "-hint" };
            p.hint id={ (name) "-hint" } { (hint) }
        }
    }
}
