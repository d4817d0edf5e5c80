//! A manifest, set out for reading.

use maud::{Markup, html};
use openverdict_protocol::juror::{Backend, Format, HostedPin, LocalPin, Manifest, ToolPolicy};

use crate::{
    pages::parts::{count, grouped, short_id},
    routes::agents::AgentRow,
};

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
