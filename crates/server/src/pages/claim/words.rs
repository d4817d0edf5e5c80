//! The protocol's codes, in plain words.

use std::fmt::Display;

use maud::{Markup, html};
use openverdict_protocol::{
    debate::SkipReason,
    juror::{Assessment, FailureRecord, Seen},
    rules::{GiveUpReason, PayoutReason, VoidReason},
    text::head,
    vote::{MAX_BPS, Outcome, Phase, Vote},
};

use crate::pages::parts::{Tone, badge};

/// Basis points as a whole number out of 100. Only certainty is shown as 0 or 100.
pub(crate) fn out_of_100(bps: u16) -> u16 {
    if (1..MAX_BPS).contains(&bps) { ((bps + 50) / 100).clamp(1, 99) } else { bps / 100 }
}

pub(super) fn exactly(bps: u16) -> f64 {
    f64::from(bps) / 100.0
}

pub(super) fn tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Yes | Outcome::Option(_) => Tone::Yes,
        Outcome::No => Tone::No,
        Outcome::Unsure => Tone::Unsure,
    }
}

/// It has a colour only if its attempt ended in a certificate.
pub(super) fn vote(vote: Vote, options: &[String], is_certified: bool) -> Markup {
    let tone = if is_certified { tone(vote.outcome) } else { Tone::Provisional };
    html! {
        span.vote {
            (badge(tone, &vote.outcome.name(options))) " "
            span.muted.small { (out_of_100(vote.confidence_bps)) "% confident" }
        }
    }
}

/// "3 YES and 2 NO", the most common first.
pub(super) fn tally(votes: &[Vote], options: &[String]) -> String {
    let mut cast = openverdict_protocol::vote::tally(votes);
    cast.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
    listed(cast.iter().map(|(count, outcome)| format!("{count} {}", outcome.name(options))))
}

/// "1, 2 and 3".
pub(super) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// At most `limit` characters, with an ellipsis if there were more.
pub(super) fn clipped(text: &str, limit: usize) -> String {
    let start = head(text, limit);
    if start.len() == text.len() {
        return text.into();
    }
    format!("{}…", start.rsplit_once(' ').map_or(start, |(words, _)| words))
}

pub(super) fn round(phase: Phase) -> &'static str {
    match phase {
        Phase::One => "First vote",
        Phase::Two => "Second vote",
    }
}

pub(super) fn assessment(assessment: Assessment) -> &'static str {
    match assessment {
        Assessment::Supports => "for the statement",
        Assessment::Contradicts => "against the statement",
        Assessment::Mixed => "mixed",
        Assessment::Insufficient => "not enough to tell",
    }
}

pub(super) fn void(reason: VoidReason, failure: Option<&FailureRecord>) -> &'static str {
    let last = failure.and_then(|record| record.observations.last()).map(|it| &it.seen);
    let was_host = matches!(last, Some(Seen::Reply(call)) if call.served().is_none() && !call.other_tries.is_empty());
    match reason {
        VoidReason::Timeout if was_host => {
            "the host of a juror’s model gave no answer, though it was tried until time ran out"
        }
        VoidReason::InvalidSchema => "a juror kept giving replies that could not be read",
        VoidReason::CitationInvalid => "a juror could not back its vote with real quotes",
        VoidReason::Timeout => "a juror ran out of time",
        VoidReason::ProviderError => "the host of a juror’s model failed",
        VoidReason::MissingCommittee => "five jurors could not be seated in time",
        VoidReason::MissingCommit => "a juror did not vote in time",
        VoidReason::MissingReveal => "a sealed vote was not opened in time",
        VoidReason::MissingEvidence => "the evidence was not put on record in time",
        VoidReason::InvalidRun => "an independent juror’s run broke the rules",
        _ => "the jury could not finish",
    }
}

pub(super) fn giving_up(reason: GiveUpReason) -> &'static str {
    match reason {
        GiveUpReason::AttemptsExhausted => "All three attempts to hear it were voided.",
        GiveUpReason::WeatherTimeout => "An attempt was voided, and no new jury sat in six hours.",
        GiveUpReason::Abandoned => "An attempt was voided, and the operator drew no new jury.",
        GiveUpReason::NoProposal => "Nobody proposed an answer in time.",
        _ => "No jury could finish.",
    }
}

pub(super) fn skip(reason: Option<SkipReason>) -> &'static str {
    match reason {
        Some(SkipReason::ProviderError) => "the host of its model failed",
        Some(SkipReason::Timeout) => "it did not reply in time",
        Some(SkipReason::WindowExhausted) => "the debate’s time had run out",
        Some(SkipReason::InvalidCitations) => "it cited something that was not in evidence",
        _ => "its reply broke the debate’s rules",
    }
}

pub(super) fn payout(reason: PayoutReason) -> &'static str {
    match reason {
        PayoutReason::CreatorRefund | PayoutReason::Cancelled => "Unspent budget, returned",
        PayoutReason::JuryReward => "A juror’s reward",
        PayoutReason::ProposerWin => "The proposer’s bond, with its winnings",
        PayoutReason::ChallengerWin => "The challenger’s bond, with its winnings",
        PayoutReason::ProposerRefund => "The proposer’s bond, returned",
        PayoutReason::ChallengerRefund => "The challenger’s bond, returned",
        PayoutReason::AppellantWin => "An appellant’s bond, with its winnings",
        PayoutReason::AppellantRefund => "An appellant’s bond, returned",
        PayoutReason::FeeRefund => "The fee for a jury that never decided, returned",
        PayoutReason::ProtocolFee => "The court’s fee",
    }
}
