//! The five seats of a jury that has no certificate: what each is doing, or how far it got.

use maud::{Markup, html};
use openverdict_api::ClaimEvent;
use openverdict_protocol::{
    juror::Intent,
    rules::{Acceptance, Agent, Seat},
    vote::Phase,
    web,
};

use super::{
    hearing::{Ballot, Hearing},
    reasons::search,
    words,
};
use crate::pages::{
    jurors::role,
    parts::{Tone, badge, count, outside_link},
};

/// `events` tell of the research that is under way.
pub(super) fn seats(hearing: &Hearing, events: &[ClaimEvent]) -> Markup {
    if hearing.jurors.is_empty() {
        return html! {};
    }
    let has_outsider = hearing.jurors.iter().any(|juror| juror.agent.profile.independent);
    let is_sitting = hearing.attempt.void.is_none();
    html! {
        h2 { "The jury" }
        @if has_outsider && is_sitting {
            p.muted { "An independent juror could read this page, so all research stays hidden until the votes are opened." }
        }
        ol.seats {
            @for juror in &hearing.jurors {
                li {
                    h3 { "Seat " (juror.number) }
                    p.small { (who(juror.agent)) }
                    @for ballot in &juror.ballots {
                        p.ballot {
                            @if juror.ballots.len() > 1 { span.small.muted { (words::round(ballot.phase)) } }
                            (state(hearing, ballot))
                        }
                    }
                    // From its reveal on, the run's own record tells of them.
                    @if juror.ballots[0].vote().is_none() { (steps(juror.ballots[0].seat, events)) }
                }
            }
        }
    }
}

pub(super) fn who(agent: &Agent) -> Markup {
    html! {
        a href={ "/jurors/" (agent.agent_profile_id) } { bdi { (agent.profile.model_id) } } " "
        span.role.muted {
            (role(agent.profile.role).0) @if agent.profile.independent { ", independent" }
        }
    }
}

fn state(hearing: &Hearing, ballot: &Ballot) -> Markup {
    let Ballot { seat, phase, .. } = ballot;
    let is_void = hearing.attempt.void.is_some();
    html! {
        @match (ballot.vote(), seat.acceptance) {
            (Some(vote), _) => (words::vote(vote, false)),
            _ if hearing.has_failed(seat) => (badge(Tone::Plain, "Failed")),
            _ if seat.commitment.is_some() && is_void => (badge(Tone::Plain, "Never opened")),
            _ if seat.commitment.is_some() => (badge(Tone::Plain, "Vote sealed")),
            (_, Acceptance::Declined) => span.small { "Declined to serve" },
            _ if is_void => span.small.muted { "Had not voted" },
            (_, Acceptance::Offered { .. }) => span.small.working { "Asked to serve" },
            _ if *phase == Phase::One => span.small.working { "Researching" },
            _ => span.small.working { "Deciding" },
        }
    }
}

fn steps(seat: &Seat, events: &[ClaimEvent]) -> Markup {
    let id = seat.id.to_string();
    let of = |kind: &str, key: &str| -> Vec<_> {
        let own = events.iter().filter(|event| event.kind == kind && event.payload[key] == id);
        own.map(|event| &event.payload).collect()
    };
    let (steps, ticks) = (of("research_step", "jury_seat_id"), of("RESEARCH_TICK", "jurySeatId"));
    html! {
        @if !ticks.is_empty() { p.small.muted { (count(ticks.len(), "step")) " so far" } }
        @if !steps.is_empty() {
            ol.steps {
                @for step in steps {
                    @if let Some(query) = step["query"].as_str() {
                        @let is_against = step["intent"] == Intent::Challenge.as_str();
                        li { (search(query, if is_against { Intent::Challenge } else { Intent::Support })) }
                    }
                    @for url in step["urls"].as_array().into_iter().flatten().filter_map(|url| url.as_str()) {
                        li { span.muted { "Opened " } (outside_link(url, &web::site(url).unwrap_or_else(|| url.into()))) }
                    }
                }
            }
        }
    }
}
