//! An account's page, and the panel on an optimistic claim. Scripts sign, so these need them.

use axum::{Router, extract::State, routing::get};
use maud::{Markup, html};
use openverdict_api::schema::Mist;
use openverdict_protocol::{
    claim::{MAX_URLS, STATEMENT_CHARS},
    rules::{
        MAX_REASON_CHARS, MIN_BOND, MIN_STAKE, SLASH_BPS, UNSTAKE_DELAY_MS, Verification, in_sui,
    },
    vote::{JURY_SIZE, MAX_BPS, Outcome},
};
use serde_json::json;

use super::layout::{Page, script, stylesheet};
use crate::{App, claims::PUBLIC_TERMS, ledger::FAUCET_PER_CALL};

pub(super) fn routes() -> Router<App> {
    Router::new().route("/account", get(page))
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

/// Before a question's deadline, only that something has happened can be proposed.
fn outcome_choice(options: &[String], is_early: bool) -> Markup {
    let words = |outcome: Outcome| match (outcome, outcome.pick(options)) {
        (Outcome::Option(number), Some(text)) => format!("Option {number}: {text}"),
        (Outcome::Yes, _) => "Yes, it is true".into(),
        (Outcome::No, _) => "No, it is false".into(),
        _ => "It cannot be settled".into(),
    };
    let outcomes = Outcome::among(options.len() as u8).into_iter();
    let choices = outcomes
        .filter(|it| !(is_early && matches!(it, Outcome::No | Outcome::Unsure)))
        .map(|it| (it, words(it)));
    html! {
        fieldset.choices {
            legend { "Your answer" }
            @for (outcome, words) in choices {
                label { input type="radio" name="outcome" value=(outcome) required; (words) }
            }
        }
    }
}

/// Proves a Google sign-in to Sui.
const ENOKI: &str = "https://api.enoki.mystenlabs.com";

pub(super) async fn page(State(app): State<App>) -> Page {
    let ledger = app.service.ledger().capabilities();
    let body = html! {
        p.eyebrow { @if ledger.has_faucet { "Play money" } @else { "Coins on Sui" } }
        h1 { "Your account" }
        p.lede { "It is only for bonds and stakes. Reading and asking need none." }
        @if !app.has_public_writes() {
            p.notice.unsure { "This server is closed to visitors’ transactions. You can still see your positions." }
        }
        money-account data-rules=(rules(&app, PUBLIC_TERMS.challenge_window_ms)) {
            (signer())
            div.signed-out.columns hidden { (uses(&app)) }
            div.signed-in hidden {
                div.positions {}
                div.columns { (propose()) (stake(&app)) }
                div.history {}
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

/// What a stake brings on this server.
pub(super) fn stake_prospects(app: &App) -> &'static str {
    match app.pays_jurors() {
        true => "Its staker takes the seat’s share of each jury’s budget, and bears its penalties.",
        false => {
            "This server pays jurors nothing for a visitor’s claim, and the staker still bears the seat’s penalties."
        }
    }
}

fn uses(app: &App) -> Markup {
    let stake = format!("Open a juror’s seat. {}", stake_prospects(app));
    let uses = [
        (
            "Propose",
            "Back an answer with a bond. If nobody objects in time, it stands with no jury.",
        ),
        (
            "Challenge",
            "Match the bond on an answer that you think is wrong. A jury decides who takes both.",
        ),
        ("Stake", &stake),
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
            (outcome_choice(&[], false))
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
                "Your stake opens a new seat, which this server runs. " (stake_prospects(app)) " "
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

/// Nothing, unless the claim takes a bond now.
pub(in crate::pages) fn panel(
    app: &App,
    verification: &Verification,
    options: &[String],
    now_ms: u64,
) -> Markup {
    let terms = verification.terms.optimistic.filter(|_| verification.awaits_party());
    let provisional = verification.provisional;
    let proposal = verification.proposal.filter(|_| provisional.is_none());
    let closes_at_ms = (provisional.map(|it| it.appeal_deadline_ms))
        .or(proposal.map(|it| it.challenge_deadline_ms))
        .or(verification.proposal_deadline_ms());
    let window = verification.attempt().starts_at_ms..=closes_at_ms.unwrap_or(0);
    let Some(terms) = terms.filter(|_| window.contains(&now_ms)) else { return html! {} };
    let bond = in_sui(terms.bond);
    let is_foreign = matches!(app.service.queued(verification.id), Ok(None));
    html! {
        (stylesheet("money/money.css"))
        (script("money/panel.js"))
        money-panel.section.screen-only role="region" aria-labelledby="money-title"
            data-rules=(rules(app, terms.challenge_window_ms)) data-claim=(verification.id)
            data-proposer=[proposal.map(|it| it.proposer)] data-proposed=[proposal.map(|it| it.outcome)]
            data-appeal-bond=[provisional.map(|_| verification.least_appeal_bond())] {
            @if provisional.is_some() {
                h2 #money-title { "Is the jury wrong?" }
                p { "Appeal on a bond of " (in_sui(verification.least_appeal_bond())) ", and pay " (in_sui(verification.terms.budget.committee)) " for a new jury." }
            } @else if proposal.is_some() {
                h2 #money-title { "Is the proposed answer wrong?" }
                p { "Match its bond of " (bond) ", and a jury decides who takes both." }
            } @else {
                h2 #money-title { "Do you know the answer?" }
                p { "Back it with a bond of " (bond) ". It stands unless someone challenges it." }
            }
            @if is_foreign {
                p.notice.unsure {
                    "This claim was opened elsewhere, so this server calls no jury for it. A challenge "
                    "stops the answer, and both bonds go back when the claim runs out of time."
                }
            }
            (signer())
            p.notice.own hidden { "This proposal is yours. Its bond is on " a href="/account" { "your account" } "." }
            form.prose hidden {
                @if provisional.is_some() {
                    (objection())
                    p { button.primary { "Review the appeal" } }
                } @else if proposal.is_some() {
                    (objection())
                    p { button.primary { "Review the challenge" } }
                } @else {
                    (outcome_choice(options, verification.terms.is_early(now_ms)))
                    p { button.primary { "Review the proposal" } }
                }
            }
        }
    }
}

fn objection() -> Markup {
    html! {
        div.field {
            label for="reason" { "Why it is wrong" }
            textarea #reason name="reason" rows="3" dir="auto" required aria-describedby="reason-hint" {}
            p.hint #reason-hint { "Up to " (MAX_REASON_CHARS) " characters. The jurors read it, and it is public for good." }
        }
        div.field {
            label for="counter-urls" { "Pages that show it (optional)" }
            textarea #counter-urls name="urls" rows="2" inputmode="url" spellcheck="false" aria-describedby="counter-urls-hint" {}
            p.hint #counter-urls-hint { "Up to " (MAX_URLS) " web addresses, one on each line." }
        }
    }
}
