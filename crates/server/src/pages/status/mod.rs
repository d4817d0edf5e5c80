//! Whether a jury could sit, and what this court rests on.

mod outlook;

use axum::{Router, extract::State, routing::get};
use maud::{Markup, html};
use openverdict_audit::Basis;
use openverdict_engine::measured_jury;
use openverdict_protocol::{canonical, juror::Backend};

use super::{
    layout::{Page, stylesheet},
    parts::{Tone, badge, empty, grouped, rests_on, when},
};
use crate::{
    App,
    guard::Writers,
    routes::status::{ServerStatus, WeatherReport, status},
};

pub(super) use self::outlook::Outlook;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/status", get(show))
}

/// A store that is out of reach is what this page is for, so that is no error here.
async fn show(State(app): State<App>) -> Page {
    let (server, outlook) = (status(State(app.clone())).await.0, Outlook::of(&app).await.ok());
    let body = html! {
        h1 { "Status" }
        @match &outlook {
            Some(outlook) => (outlook.summary()),
            None => p.notice.no { "The database is out of reach, so the weather and the queue are unknown." },
        }
        @if outlook.is_some() && !server.db_healthy { p.notice.no { "The database cannot store anything, so no new claim is taken." } }
        @if app.service.clock_leap_ms().is_some() { p.notice.unsure { "This machine’s clock has leapt. The court ignores that, and keeps its own time." } }
        @if !server.sui_healthy { p.notice.no { "The ledger is out of reach, so no jury can sit." } }
        @if server.paused == Some(true) { p.notice.unsure { "The admin has paused new claims and stakes." } }
        @if let Some(outlook) = &outlook {
            section.section {
                h2 { "Weather" }
                p.muted { "A jury sits only when every model and the search answer a test call." }
                (probes(&outlook.weather))
            }
        }
        .columns {
            section.section { h2 { "This server" } (service(&app, &server, outlook.as_ref())) }
            section.section { h2 { "The ledger" } (ledger(&server)) }
        }
        section.section { h2 { "Checking a verdict" } (trust(&server)) }
        section.section {
            h2 { "What this court rests on" }
            p.muted { "Verifying a verdict proves that its record keeps the rules. These are left to trust." }
            dl.basis {
                @for it in basis(&app) { div { (rests_on(&it)) } }
            }
        }
    };
    Page {
        title: "Status".into(),
        description: "Whether a jury could sit now, and what this court rests on.".into(),
        head: stylesheet("court.css"),
        body,
        ..Page::default()
    }
}

fn probes(weather: &WeatherReport) -> Markup {
    let Some(probed_at_ms) = weather.probed_at_ms else {
        return empty(
            "Nothing has been tested yet",
            html! { "That happens once the court starts work." },
        );
    };
    let row = |name: &str, kind: &str, ok: bool, latency_ms: u64| {
        let tone = if weather.stale {
            Tone::Provisional
        } else if ok {
            Tone::Yes
        } else {
            Tone::No
        };
        html! {
            tr {
                th scope="row" {
                    (name) span.small.muted { " " (kind) }
                    @if !ok { p.small.muted { "It cannot be reached, or answers with an error. The operator’s log has the cause." } }
                }
                td { (badge(tone, if ok { "Up" } else { "Down" })) }
                td.number { @if ok { (grouped(latency_ms)) " ms" } }
            }
        }
    };
    html! {
        table.probes {
            thead { tr { th { "Model or service" } th { "State" } th.number { "Took" } } }
            tbody {
                @for it in &weather.families {
                    (row(&it.model_id, &format!("{} family", it.family), it.ok, it.latency_ms))
                }
                @if let Some(it) = &weather.search { (row(&it.provider, "search", it.ok, it.latency_ms)) }
            }
        }
        p.hint { "Tested " (when(probed_at_ms)) @if weather.stale { ", which is too long ago to go by" } "." }
    }
}

fn health(is_healthy: bool) -> Markup {
    if is_healthy { badge(Tone::Yes, "Up") } else { badge(Tone::No, "Down") }
}

fn service(app: &App, server: &ServerStatus, outlook: Option<&Outlook>) -> Markup {
    html! {
        dl.facts {
            dt { "Database" } dd { (health(server.db_healthy)) }
            @if let Some(outlook) = outlook {
                dt { "Queue" } dd { (grouped(outlook.waiting)) " waiting, with room for " (grouped(app.service.limits.queue)) }
            }
            dt { "New claims" }
            dd {
                @match app.settings.rate_limit() {
                    _ if !server.public_writes => "From the operator alone",
                    _ if matches!(app.writers, Writers::ThisMachine(_)) => "From the server’s own machine",
                    0 => "From anyone",
                    limit => { "From anyone, up to " (limit) " a minute" }
                }
            }
            dt { "Version" } dd { (server.app_version) }
        }
    }
}

fn ledger(server: &ServerStatus) -> Markup {
    html! {
        dl.facts {
            dt { "State" } dd { (health(server.sui_healthy)) }
            @match server.package_id {
                Some(package) => {
                    dt { "Kind" } dd { "Sui, a public chain" }
                    dt { "Package" } dd { code { (package) } }
                }
                None => { dt { "Kind" } dd { "The operator’s signed log" } }
            }
            @if let Some(entries) = server.latest_checkpoint {
                dt { "Entries" }
                dd { (grouped(entries)) ", in the " a href="/api/ledger/checkpoint" { "latest checkpoint" } }
            }
        }
    }
}

fn trust(server: &ServerStatus) -> Markup {
    let (name, key) = (
        if server.package_id.is_some() { "court’s id" } else { "ledger’s key" },
        server.ledger_key,
    );
    html! {
        p {
            "A case file cannot vouch for itself: you check it against the " (name) ". This server says that it is "
            "the one below. Get it from somewhere else too, and keep it."
        }
        pre.key { code { (key) } }
        p { "Download a verdict’s case file. Then give both to the " a href="/verify" { "verifier" } ", or run:" }
        pre { code { "openverdict audit FILE.ovcase --trust " (key) } }
        @if server.package_id.is_some() {
            p { "On Sui, an audit is complete only once a node of your choice has confirmed the entries." }
        }
    }
}

pub(super) fn basis(app: &App) -> Vec<Basis> {
    let (origin, options) = (app.service.ledger().origin(), &app.options);
    let parts = [
        names(app, is_local).map(|names| Basis::local_jurors(&with_accuracy(app, names))),
        names(app, |backend| !is_local(backend)).map(|names| Basis::hosted_jurors(&names)),
        Some(Basis::sources(app.service.search_provider(), options.min_sites)),
        Some(Basis::ledger(origin)),
        Some(Basis::blobs(origin)),
        Some(Basis::draw(origin, options.beacon.filter(|_| options.draws_from_beacon))),
        Some(Basis::attempts()),
        origin.capabilities().has_faucet.then(|| Basis::coins(origin)),
    ];
    parts.into_iter().flatten().collect()
}

/// Adds nothing, unless this very jury was measured.
fn with_accuracy(app: &App, names: String) -> String {
    let (measured, models) = (measured_jury(), app.service.models());
    let is_measured = models.iter().all(|it| measured.pins.contains(&canonical::hash(it.pin())));
    if is_measured { format!("{names}; {}", measured.accuracy) } else { names }
}

pub(in crate::pages) fn has_local_jurors(app: &App) -> bool {
    names(app, is_local).is_some()
}

fn is_local(backend: &Backend) -> bool {
    matches!(backend, Backend::Local(_))
}

fn names(app: &App, is_wanted: fn(&Backend) -> bool) -> Option<String> {
    let pins = app.service.models().iter().map(|model| model.pin());
    let names: Vec<_> =
        pins.filter(|pin| is_wanted(&pin.backend)).map(|pin| pin.id.as_str()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}
