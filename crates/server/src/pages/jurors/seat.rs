//! One seat: who stands behind it, how it has behaved, and what steers it.

use axum::{extract::State, http::StatusCode};
use maud::{Markup, html};
use openverdict_protocol::{
    Id,
    juror::{Backend, Format, HostedPin, LocalPin, Manifest, ToolPolicy},
    rules::{Conduct, in_sui},
};

use super::{backing, role};
use crate::{
    ApiError, App,
    extract::Path,
    pages::{
        PageError,
        layout::{Page, stylesheet},
        parts::{Tone, badge, count, empty, grouped, short_id, when},
    },
    routes::agents::{AgentRow, list_agents, read_manifest},
};

pub(super) async fn show(
    State(app): State<App>,
    id: Result<Path<Id>, ApiError>,
) -> Result<Page, PageError> {
    let Path(id) = id?;
    let seats = list_agents(State(app.clone())).await?.0.agents;
    let seat = seats.into_iter().find(|seat| seat.agent_profile_id == id);
    let seat = seat.ok_or_else(|| ApiError::not_found("juror", "id"))?;
    let manifest = match read_manifest(&app, seat.manifest_hash).await {
        Ok((manifest, _)) => set_out(&manifest, &seat),
        Err(error) if error.status() == StatusCode::NOT_FOUND => empty(
            "This seat’s manifest is not published here",
            html! { "The ledger holds only its hash, " (short_id(seat.manifest_hash)) },
        ),
        Err(_) => empty("The manifest cannot be read just now", html! { "Try again shortly." }),
    };
    let (name, emphasis) = role(seat.role);
    let body = html! {
        p.eyebrow { a href="/jurors" { "Jurors" } " / " bdi { (seat.family) } " family" }
        h1 { (name) ", " bdi { (seat.model_id) } }
        p.lede { (emphasis) " Its vote is its own." }
        .columns {
            section.section { h2 { "The seat" } (state(&seat)) }
            section.section { h2 { "Track record" } (conduct(&seat)) }
        }
        section.section { h2 { "Manifest" } (manifest) }
    };
    Ok(Page {
        title: format!("{name}, {}", seat.model_id),
        description: "A juror’s backing, track record and instructions.".into(),
        section: "/jurors",
        head: stylesheet("court.css"),
        body,
        ..Page::default()
    })
}

fn state(seat: &AgentRow) -> Markup {
    let (label, meaning) = backing(seat);
    let free_at = seat.available_at.as_ref().and_then(|it| it.parse::<jiff::Timestamp>().ok());
    html! {
        dl.facts {
            dt { "State" } dd { (badge(Tone::Plain, if seat.active { "On the roster" } else { "No longer drawn" })) }
            dt { "Id" } dd { (short_id(seat.agent_profile_id)) }
            dt { "Run by" }
            dd {
                @if seat.independent { "Someone independent of the operator" } @else { "The operator" }
                ", with the key " (short_id(seat.owner))
            }
            dt { "Backing" } dd { (label) ". " span.muted { (meaning) } }
            @if let Some(stake) = seat.stake_mist {
                dt { "Stake" }
                dd {
                    (in_sui(stake.0))
                    @if let Some(staker) = &seat.staker { " from " (short_id(staker)) }
                    @if seat.bond_mist.0 != stake.0 { ", of which " (in_sui(seat.bond_mist.0)) " is still held" }
                }
                dt { "Slashed" } dd { (in_sui(seat.slashed_mist.0)) }
            }
            @if let Some(at) = free_at { dt { "Stake is free" } dd { (when(at.as_millisecond().unsigned_abs())) } }
            dt { "Earned" } dd { (in_sui(seat.earned_mist.0)) }
        }
        p { a href="/account" { "Stake on a seat of your own" } }
    }
}

fn conduct(seat: &AgentRow) -> Markup {
    let conduct = &seat.track_record.conduct;
    if conduct.is_empty() {
        return empty("It has no record yet", html! { "A jury counts here once it has ended." });
    }
    html! {
        table {
            thead { tr { th { "When it was drawn" } th.number { "Times" } } }
            tbody { @for (kind, times) in conduct { tr { td { (words(*kind)) } td.number { (grouped(*times)) } } } }
        }
        p.hint { "This counts conduct. Nothing on the ledger says whether a vote was right." }
    }
}

fn words(conduct: Conduct) -> &'static str {
    match conduct {
        Conduct::Served => "Voted in a verdict",
        Conduct::RevealedLate => "Its vote was opened late",
        Conduct::MissedReveal => "Its vote was never opened",
        Conduct::MissedCommit => "Did not vote in time",
        Conduct::Failed => "Its run failed",
        Conduct::Declined => "Declined its place",
        Conduct::Interrupted => "Its jury was voided, through no fault of its own",
        Conduct::Reserve => "Waited in reserve",
        other => other.as_str(),
    }
}

pub(super) fn set_out(manifest: &Manifest, seat: &AgentRow) -> Markup {
    let Manifest { model, independent, .. } = manifest;
    let prompts = [
        ("Research", &manifest.prompt_spec),
        ("Debate", &manifest.debate_prompt_spec),
        ("Second vote", &manifest.table_vote_prompt_spec),
    ];
    let cap = if let Backend::Hosted(pin) = &model.backend { pin.max_output_tokens } else { None };
    html! {
        p.muted { "Everything that could steer this juror. Its hash is on the ledger before any draw, and an audit holds each run to it." }
        @if !manifest.is_standard() {
            p.notice.unsure { "Its prompts or limits are not this release’s own. Read them for slant." }
        }
        .columns.manifest {
            div {
                h3 { "Model" }
                dl.facts {
                    dt { "Name" } dd { bdi { (model.id) } }
                    dt { "Family" } dd { bdi { (model.family) } }
                    @match &model.backend {
                        Backend::Hosted(pin) => (hosted(pin)),
                        Backend::Local(pin) => (local(pin)),
                    }
                    @if let Some(independent) = independent { dt { "Searches" } dd { bdi { (independent.search_provider) } } }
                }
            }
            div { h3 { "Limits on its research" } (policy(&manifest.tool_policy)) }
        }
        h3 { "Prompts" }
        @if let Backend::Local(_) = model.backend {
            p.muted { "This model only scores passages, and reads no prompt. A fixed method turns its scores into replies." }
        }
        ul.ruled.prompts {
            @for (name, spec) in prompts {
                li { details {
                    summary {
                        (name) " "
                        span.small.muted {
                            "version " (spec.version) ", replies of up to " (grouped(cap.unwrap_or(spec.max_output_tokens))) " tokens"
                        }
                    }
                    blockquote.keep-lines dir="auto" { (spec.system_prompt) }
                } }
            }
        }
        h3 { "Hash" }
        pre.key { code { (seat.manifest_hash) } }
        p { "That is the BLAKE2b-256 of " a href={ "/api/agents/" (seat.agent_profile_id) "/manifest" } { "the manifest as JSON" } "." }
    }
}

fn hosted(pin: &HostedPin) -> Markup {
    let accepts = pin.accepts.as_ref();
    let aliases: Vec<_> = pin
        .aliases
        .iter()
        .chain(accepts.and_then(|it| it.alias.as_ref()))
        .map(String::as_str)
        .collect();
    let format = match accepts.map(|it| it.format) {
        Some(Format::Schema | Format::UnboundedSchema) => "On, with a schema",
        Some(Format::Text) => "Off",
        _ if pin.json_mode => "On",
        _ => "Off",
    };
    html! {
        dt { "Served at" } dd { code { (pin.base_url) } }
        @if !aliases.is_empty() { dt { "Also called" } dd { bdi { (aliases.join(", ")) } } }
        dt { "Research" } dd { @if pin.guided { "Code searches, and the model reads" } @else { "The model searches and reads" } }
        dt { "Temperature" }
        dd { @if accepts.is_none_or(|it| it.temperature) { (f64::from(pin.temperature_milli) / 1_000.0) } @else { "The host’s default" } }
        dt { "JSON mode" } dd { (format) }
        @if let Some(parameters) = &pin.parameters { dt { "Other settings" } dd { code { (parameters) } } }
    }
}

fn local(pin: &LocalPin) -> Markup {
    html! {
        dt { "Method" } dd { code { (pin.method) } }
        dt { "Weights" }
        dd { @for it in &pin.weights {
            p.small {
                bdi { (it.repo) ": " (it.file) }
                span.muted { ", revision " (short_id(&it.revision)) ", SHA-256 " (short_id(&it.sha256)) }
            }
        } }
        dt { "Settings" }
        dd { @for (name, value) in &pin.parameters { div { code { (name) " = " (value) } } } }
    }
}

fn policy(policy: &ToolPolicy) -> Markup {
    html! {
        dl.facts {
            dt { "Searches" }
            dd {
                (policy.max_searches) ", each with " (count(policy.results_per_search, "result"))
                " of " (grouped(policy.snippet_chars)) " characters"
            }
            dt { "Pages" }
            dd {
                (policy.max_opens) ", up to " (policy.max_opens_per_turn) " at once, read "
                (grouped(policy.page_slice_chars)) " characters at a time"
            }
            dt { "Turns" } dd { (policy.max_turns) ", within " (count(policy.max_loop_ms / 1_000, "second")) }
            dt { "For a yes or no" }
            dd {
                "It must open " (count(policy.min_opens_per_side, "page")) " on each side, and quote as many sites as the claim demands"
            }
        }
    }
}
