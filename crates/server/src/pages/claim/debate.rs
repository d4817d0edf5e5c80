//! The debate, as a conversation.

use maud::{Markup, html};
use openverdict_protocol::{
    debate::{Speech, Turn},
    vote::{Outcome, Vote},
};

use super::{
    document::cited,
    hearing::{Juror, PublicAttempt},
    reasons::template_label,
    words,
};

pub(super) fn debate(hearing: &PublicAttempt, is_certified: bool) -> Markup {
    let turns = &hearing.debate.turns;
    html! {
        @if !turns.is_empty() {
            h2 { "The debate" }
            p { (outcome(hearing)) }
            @for exchange in turns.chunk_by(|a, b| a.exchange == b.exchange) {
                h3.eyebrow.exchange { "Exchange " (exchange[0].exchange) }
                ol.turns { @for it in exchange { (turn(hearing, it, is_certified)) } }
            }
            @if let Some(exchange) = hearing.debate.converged_after_exchange {
                p.muted { "Nobody changed their mind in exchange " (exchange) ", so the debate ended." }
            }
        }
    }
}

/// A stance binds nobody, so the second vote is told apart from it.
fn outcome(hearing: &PublicAttempt) -> String {
    let has_voted = hearing.attempt.rounds.get(1).is_some_and(|round| round.votes().is_some());
    if !has_voted {
        return "The smallest side speaks first. What a juror says here does not bind its second vote."
            .into();
    }
    let changes = hearing.jurors.iter().filter_map(|juror| {
        let (from, to) = juror.change_of_vote()?;
        Some(format!(
            "seat {} changed its vote from {} to {}",
            juror.number,
            from.outcome.name(&hearing.options),
            to.outcome.name(&hearing.options)
        ))
    });
    match words::listed(changes).as_str() {
        "" => "After the debate, every juror voted as it had before.".into(),
        changes => format!("After the debate, {changes}."),
    }
}

fn turn(hearing: &PublicAttempt, turn: &Turn, is_certified: bool) -> Markup {
    let is_speaker = |juror: &&Juror| juror.number == usize::from(turn.seat_number);
    let Some(juror) = hearing.jurors.iter().find(is_speaker) else { return html! {} };
    let stance = turn.speech.as_ref().map(|speech| speech.stance);
    let left =
        stance_before(hearing, juror, turn).filter(|was| stance.is_some_and(|is| is != *was));
    html! {
        li.changed[left.is_some()] {
            span.speaker aria-hidden="true" { (juror.number) }
            div {
                p.row {
                    strong { "Seat " (juror.number) }
                    bdi.small.muted { (turn.model_id) }
                    @if let Some(Speech { stance, confidence_bps, .. }) = turn.speech {
                        (words::vote(Vote { outcome: stance, confidence_bps }, &hearing.options, is_certified))
                        @if juror.is_local() { (template_label()) }
                    }
                }
                @if let Some((was, is)) = left.zip(stance) {
                    p.change { mark { "Changed its mind, from " (was) " to " (is) } }
                }
                @match &turn.speech {
                    Some(it) => (speech(hearing, juror, it)),
                    None => p.muted { "Its turn was skipped, because " (words::skip(turn.failure_status)) "." },
                }
            }
        }
    }
}

fn speech(hearing: &PublicAttempt, juror: &Juror, speech: &Speech) -> Markup {
    html! {
        @if let Some(seat) = speech.answering {
            p.small.muted { "Answering seat " (seat) ": " bdi { (juror.prose(&speech.their_point)) } }
        }
        p.serif dir="auto" { (juror.prose(&speech.analysis)) " " (juror.prose(&speech.position)) }
        @if let Some(question) = &speech.question {
            p.serif { em { "To seat " (question.seat) ": " } bdi { (question.text) } }
        }
        (cited(hearing, &speech.citations))
    }
}

/// Where it last said that it stood, or else its first vote.
fn stance_before(hearing: &PublicAttempt, juror: &Juror, turn: &Turn) -> Option<Outcome> {
    let is_earlier = |it: &&Turn| it.seat_number == turn.seat_number && it.ordinal < turn.ordinal;
    let mut earlier = hearing.debate.turns.iter().filter(is_earlier).rev();
    let said = earlier.find_map(|it| Some(it.speech.as_ref()?.stance));
    said.or(Some(juror.ballots[0].vote()?.outcome))
}
