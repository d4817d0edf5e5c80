//! What a claim with no verdict yet is waiting for. None of it may look like an answer.
//!
//! The five seats of a jury that has no certificate: what each is doing, or how far it got.

use std::collections::BTreeSet;

use maud::{Markup, html};
use openverdict_api::ClaimEvent;
use openverdict_engine::{QUEUE_LIFETIME_MS, Weather};
use openverdict_protocol::{
    juror::Intent,
    rules::{
        Acceptance, Agent, MAX_ATTEMPTS, RELAUNCH_WINDOW_MS, Seat, Stage, Terms, Verification,
    },
    vote::{Outcome, Phase, quorum},
    web,
};
use openverdict_service::Queued;

use super::{
    coin::Coin,
    hearing::{Ballot, PublicAttempt},
    reasons::search,
    words,
};
use crate::pages::{
    jurors::role,
    parts::{Tone, badge, count, deadline, outside_link, sentence, when},
};

/// A jury's steps. The last two are shown only once the first vote has split.
const STEPS: [&str; 6] = ["Queue", "Draw", "Research", "First vote", "Debate", "Second vote"];
const DEBATE: usize = 4;

pub(super) struct Pending {
    /// A screen reader says it whenever it changes.
    pub(super) headline: String,
    detail: Markup,
    /// What is due, and when.
    due: Option<(&'static str, u64)>,
    /// Its place in [`STEPS`], if it is on its way through a jury.
    step: Option<usize>,
}

impl Pending {
    fn new(headline: &str, detail: &str, step: Option<usize>) -> Self {
        Self { headline: headline.into(), detail: html! { p { (detail) } }, due: None, step }
    }

    fn on_bond(headline: &str, detail: &str, coin: &Coin) -> Self {
        Self { detail: html! { p { (detail) } (coin.caveat()) }, ..Self::new(headline, "", None) }
    }

    fn until(self, what: &'static str, ms: u64) -> Self {
        Self { due: Some((what, ms)), ..self }
    }

    pub(super) fn in_queue(queued: &Queued, weather: Option<&Weather>, now_ms: u64) -> Self {
        let Terms { not_before_ms, optimistic, .. } = queued.item.terms;
        let weather = weather.filter(|weather| !weather.is_stale(now_ms));
        let needs_jury = optimistic.is_none() && not_before_ms.is_none_or(|ms| ms <= now_ms);
        let outage = weather.and_then(Weather::outage);
        let reason = outage.as_ref().filter(|_| needs_jury).or(queued.held_back.as_ref());
        let detail = html! {
            p {
                "It was accepted on " (when(queued.item.queued_at_ms)) ". "
                @if let Some(ms) = not_before_ms.filter(|ms| *ms > now_ms) {
                    "No jury sits before " (when(ms)) ". "
                } @else if weather.is_some() && outage.is_none() {
                    "Every model and the search are answering. "
                }
            }
            @if let Some(reason) = reason {
                p { "It is held back. " bdi { (sentence(reason)) } " " a href="/status" { "See the status" } }
                p {
                    "The court keeps trying, and draws a jury as soon as it can. If it cannot in \
                     time, the claim is closed without a verdict, and you can ask again."
                }
            }
        };
        let headline = match queued.place {
            Some(place @ 2..) => format!("Number {place} in the queue"),
            _ => "Next in the queue".into(),
        };
        let due = reason
            .map(|_| ("The court stops trying", queued.item.queued_at_ms + QUEUE_LIFETIME_MS));
        Self { headline, detail, due, step: optimistic.is_none().then_some(0) }
    }

    /// A claim that someone opened on the ledger, and that this court has not taken on.
    pub(super) fn unheard(reason: &str) -> Self {
        let detail = html! {
            p { bdi { (sentence(reason)) } }
            p { "Its budget is not lost. Once its deadlines have passed, anyone can close it, and the budget goes back to whoever asked." }
        };
        Self { headline: "This court is not hearing it".into(), detail, due: None, step: None }
    }

    /// Nothing unless the host of a seat that has still to vote keeps failing.
    pub(super) fn on_failing_host(hearing: &PublicAttempt, events: &[ClaimEvent]) -> Option<Self> {
        let attempt = hearing.attempt;
        let round = attempt.rounds.last().filter(|_| attempt.void.is_none())?;
        let failing = round
            .seats
            .iter()
            .filter_map(|seat| Some((retried_until(seat, events)?, &seat.agent.profile.model_id)));
        let (ends, models): (BTreeSet<_>, BTreeSet<_>) = failing.unzip();
        let next = match attempt.hearing.attempt {
            MAX_ATTEMPTS.. => {
                "the claim is closed without a verdict, since this is its last attempt"
            }
            _ => "this attempt is voided, and a new jury is drawn once the models are answering",
        };
        let detail = format!(
            "The court is getting no answer from {}, and keeps trying. If none comes in time, {next}.",
            words::listed(models)
        );
        let step = if round.phase == Phase::One { 2 } else { 5 };
        Some(
            Self::new("A juror’s model is not answering", &detail, Some(step))
                .until("The court stops trying", *ends.first()?),
        )
    }

    /// A reader's clock is the ledger's, and after a step of that the claim's is not.
    pub(super) fn on_ledgers_time(self, offset_ms: i64) -> Self {
        Self { due: self.due.map(|(what, ms)| (what, ms.saturating_sub_signed(offset_ms))), ..self }
    }

    pub(super) fn on_ledger(
        verification: &Verification,
        hearing: &PublicAttempt,
        weather: Option<&Weather>,
        coin: &Coin,
        now_ms: u64,
    ) -> Self {
        let attempt = verification.attempt();
        let (first, second) = (attempt.deadlines.first, attempt.deadlines.second);
        let bond = coin.amount(verification.terms.optimistic.map_or(0, |terms| terms.bond));
        let votes = attempt.rounds.first().and_then(|round| round.votes());
        let split = votes
            .filter(|votes| quorum(votes).is_none())
            .map(|votes| words::tally(&votes, &hearing.options));
        let opening = "All five votes are sealed, and none can change. Each is checked against \
                       its seal as it is opened.";
        if let Some(void) = attempt.void {
            let next = match attempt.hearing.attempt {
                MAX_ATTEMPTS.. => "That was the last attempt, so the claim is being closed.",
                _ => "A new jury is drawn once the models are answering.",
            };
            let cause = sentence(words::void(void.reason, hearing.failure.as_ref()));
            let outage = weather.and_then(Weather::outage).map(|it| format!(" Just now {it}."));
            let detail = format!("{cause} {next}{}", outage.unwrap_or_default());
            return Self::new(&format!("Attempt {} was voided", attempt.number), &detail, None)
                .until("The claim closes at the latest", void.at_ms + RELAUNCH_WINDOW_MS);
        }
        if now_ms < attempt.starts_at_ms {
            let detail = "It is on the ledger, and whoever submitted it asked for a later start.";
            return Self::new("Waiting for its start", detail, None)
                .until("Starts", attempt.starts_at_ms);
        }
        if let Some(provisional) = verification.provisional {
            let found = match provisional.outcome {
                Some(Outcome::Unsure) => "left it unresolved".into(),
                Some(outcome) => format!("found for {}", outcome.name(&hearing.options)),
                None => "found it too early to tell".into(),
            };
            let detail = format!(
                "A jury {found}, and that is not final. It stands unless someone appeals in time, on a bond of {}, which calls a new jury.",
                coin.amount(verification.least_appeal_bond())
            );
            let ms = provisional.appeal_deadline_ms;
            let headline = if now_ms > ms { "Being settled" } else { "Open to appeal" };
            return Self::on_bond(headline, &detail, coin).until("Appeals close", ms);
        }
        if let Some(ms) =
            verification.terms.deadline_ms.filter(|_| attempt.stage == Stage::TooEarly)
        {
            let next = match verification.terms.optimistic {
                Some(_) => "Anyone may propose an answer again.",
                None => "A new jury sits after its deadline, or sooner if someone pays for one.",
            };
            let detail = format!(
                "The jury did not find that this has happened, and there is still time for it to. {next}"
            );
            return Self::new("It is too early to tell", &detail, None).until("Its deadline", ms);
        }
        if let Some(ms) = verification.proposal_deadline_ms() {
            let detail = format!(
                "Anyone may propose an answer, on a bond of {bond}. A jury sits only if that \
                 proposal is challenged."
            );
            return Self::on_bond("Waiting for a proposal", &detail, coin)
                .until("Proposals close", ms);
        }
        if let Some(proposal) = verification.proposal.filter(|_| verification.awaits_party()) {
            let (outcome, ms) =
                (proposal.outcome.name(&hearing.options), proposal.challenge_deadline_ms);
            let detail = format!(
                "Someone has proposed {outcome}, on a bond of {bond}. Nobody has checked it. It \
                 stands unless someone matches the bond in time, which calls a jury."
            );
            let headline = if now_ms > ms { "Being settled" } else { "Open to challenge" };
            return Self::on_bond(headline, &detail, coin).until("Challenges close", ms);
        }
        let is_seated = attempt.rounds.first().is_some_and(|round| round.is_locked());
        match attempt.stage {
            Stage::Commit1 if is_seated => {
                let detail = "Each looks for evidence on both sides, alone, and seals its vote. \
                              No vote is opened until all five are sealed.";
                Self::new("The jurors are researching", detail, Some(2))
                    .until("Votes are due", first.commit_ms)
            }
            Stage::Reveal1 => Self::new("The votes are being opened", opening, Some(3))
                .until("Opening is due", first.reveal_ms),
            Stage::Discussion => {
                let detail = format!(
                    "The first vote was {}, and a verdict takes four alike. They debate, and \
                     then vote again.",
                    split.unwrap_or_default()
                );
                Self::new("The jury is debating", &detail, Some(DEBATE))
                    .until("The debate ends at the latest", attempt.deadlines.discussion_ms)
            }
            Stage::Commit2 => {
                let detail = "The debate is over. Each juror seals a second vote, with no further \
                              research. Without four alike, the claim is unresolved.";
                Self::new("The jurors are voting again", detail, Some(5))
                    .until("Votes are due", second.commit_ms)
            }
            Stage::Reveal2 => Self::new("The second votes are being opened", opening, Some(5))
                .until("Opening is due", second.reveal_ms),
            _ => {
                let detail = "Five seats are drawn at random, from at least three model families.";
                Self::new("The jury is being drawn", detail, Some(1))
                    .until("Votes are due", first.commit_ms)
            }
        }
    }

    pub(super) fn show(&self) -> Markup {
        html! {
            div.pending {
                p.eyebrow { "No final verdict yet" }
                h2 data-headline { (self.headline) }
                (self.detail)
                @if let Some((what, ms)) = self.due {
                    p.due { (what) " " strong { (deadline(ms)) } }
                }
                @if let Some(now) = self.step {
                    @let shown = if now < DEBATE { &STEPS[..DEBATE] } else { &STEPS[..] };
                    ol.track aria-label="Progress" {
                        @for (at, step) in shown.iter().enumerate() {
                            li.done[at < now] aria-current=[(at == now).then_some("step")] { (step) }
                        }
                        li { "Verdict" }
                    }
                }
            }
        }
    }
}

/// `events` tell of the research that is under way.
pub(super) fn seats(hearing: &PublicAttempt, events: &[ClaimEvent]) -> Markup {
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
                            (state(hearing, ballot, events))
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

/// When the court stops trying the host of `seat`, if that is failing now.
fn retried_until(seat: &Seat, events: &[ClaimEvent]) -> Option<u64> {
    let id = seat.id.to_string();
    let is_news =
        |it: &&ClaimEvent| it.kind.starts_with("host_") && it.payload["jury_seat_id"] == id;
    let latest = events.iter().rfind(is_news).filter(|_| seat.commitment.is_none())?;
    latest.payload["retried_until_ms"].as_u64()
}

fn state(hearing: &PublicAttempt, ballot: &Ballot, events: &[ClaimEvent]) -> Markup {
    let Ballot { seat, phase, .. } = ballot;
    let is_void = hearing.attempt.void.is_some();
    html! {
        @match (ballot.vote(), seat.acceptance) {
            (Some(vote), _) => (words::vote(vote, &hearing.options, false)),
            _ if hearing.has_failed(seat) => (badge(Tone::Plain, "Failed")),
            _ if seat.commitment.is_some() && is_void => (badge(Tone::Plain, "Never opened")),
            _ if seat.commitment.is_some() => (badge(Tone::Plain, "Vote sealed")),
            (_, Acceptance::Declined) => span.small { "Declined to serve" },
            _ if is_void => span.small.muted { "Had not voted" },
            _ if retried_until(seat, events).is_some() => span.small.working { "Its model is not answering" },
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
