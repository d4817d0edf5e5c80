//! The seats from which juries are drawn.

mod seat;

use std::collections::BTreeMap;

use axum::{Router, extract::State, routing::get};
use maud::{Markup, html};
use openverdict_protocol::{
    juror::Role,
    rules::{Conduct, in_sui},
};

use super::{
    PageError,
    layout::{Page, stylesheet},
    parts::{count, empty, grouped, short_id},
};
use crate::{
    App,
    routes::agents::{AgentRow, list_agents},
};

const PURPOSE: &str = "Each claim gets five of these seats, drawn at random, with at most two from \
    one family of model.";
/// Strangers can stake and unstake without end.
const FORMER_SHOWN: usize = 100;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/jurors", get(show)).route("/jurors/{id}", get(seat::show))
}

async fn show(State(app): State<App>) -> Result<Page, PageError> {
    let seats = list_agents(State(app.clone())).await?.0.agents;
    let (active, former): (Vec<_>, Vec<_>) = seats.iter().partition(|seat| seat.active);
    let mut families = BTreeMap::<&str, Vec<_>>::new();
    for seat in active {
        families.entry(&seat.family).or_default().push(seat);
    }
    let body = html! {
        h1 { "Jurors" }
        p.lede { (PURPOSE) }
        p {
            "A seat is a model in a role, with instructions that are fixed before any draw. Anyone can "
            a href="/account" { "stake on a seat" } ". " (super::money::stake_prospects(&app)) " A larger stake does not make it likelier to be drawn."
            @if app.service.ledger().capabilities().has_faucet { " The coins here are play money." }
        }
        @if families.is_empty() {
            (empty("No seat is on the roster yet", html! { "The operator’s seats are added once the court starts work." }))
        }
        @for (family, seats) in &families {
            section.section {
                h2 { "The " bdi { (family) } " family " span.tally { (count(seats.len(), "seat")) } }
                (list(seats))
            }
        }
        @if !former.is_empty() {
            section.section {
                h2 { "No longer drawn " span.tally { (count(former.len(), "seat")) } }
                (list(&former[..former.len().min(FORMER_SHOWN)]))
                @if former.len() > FORMER_SHOWN { p.hint { a href="/api/agents" { "The API lists them all" } "." } }
            }
        }
    };
    Ok(Page {
        title: "Jurors".into(),
        description: PURPOSE.into(),
        section: "/jurors",
        head: stylesheet("court.css"),
        body,
        ..Page::default()
    })
}

fn list(seats: &[&AgentRow]) -> Markup {
    html! {
        ul.ruled.seats {
            @for seat in seats {
                li {
                    div {
                        a.serif href={ "/jurors/" (seat.agent_profile_id) } { (role(seat.role).0) ", " bdi { (seat.model_id) } }
                        p.particulars {
                            span { (short_id(seat.agent_profile_id)) } " "
                            span { @if seat.independent { "Independent" } @else { "Run by the operator" } }
                        }
                    }
                    p {
                        (backing(seat).0)
                        @if seat.stake_mist.is_some() { span.muted { ": " (in_sui(seat.bond_mist.0)) } }
                    }
                    p { (record(seat)) }
                }
            }
        }
    }
}

fn record(seat: &AgentRow) -> Markup {
    use Conduct::{Failed, MissedCommit, MissedReveal, RevealedLate};

    let record = &seat.track_record;
    let lapses = [RevealedLate, MissedReveal, MissedCommit, Failed];
    let lapses: u64 =
        lapses.iter().filter_map(|it| record.conduct.get(it)).copied().map(u64::from).sum();
    html! {
        @match record.seats_served {
            0 => span.muted { "Has not sat yet" },
            served => {
                "Sat on " (grouped(served)) @if served == 1 { " jury" } @else { " juries" }
                span.muted { ", " @if lapses == 0 { "no lapses" } @else { (count(lapses, "lapse")) } }
            }
        }
    }
}

/// Its name, and what it is asked to stress.
pub(super) fn role(role: Role) -> (&'static str, &'static str) {
    match role {
        Role::Skeptic => ("Skeptic", "Looks for what would make a claim false."),
        Role::SourceAuthenticity => {
            ("Source checker", "Asks who published each source, and how they know.")
        }
        Role::Investigator => ("Investigator", "Traces the facts to their origin."),
    }
}

/// Its label, and what that does and does not show.
fn backing(seat: &AgentRow) -> (&'static str, &'static str) {
    match seat.backing.kind {
        "ENROLLED" => ("No stake", "The admin enrolled this seat, so it has no coins to lose."),
        "ZKLOGIN_BACKED" => (
            "Staked with a Google sign-in",
            "This server checked its staker’s zkLogin signature. That is a way to sign in, and no proof of a person: one person can hold many accounts.",
        ),
        _ => (
            "Staked by a wallet",
            "Its staker takes whatever it is paid, and loses a fifth of the stake for each offence.",
        ),
    }
}
