//! A claim's outcome, for people.

use openverdict_protocol::{
    Id, PublicKey,
    claim::ClaimState,
    rules::{Certificate, in_sui},
    vote::{self, Phase, Verdict},
};

use crate::{
    cli::terminal::{self, Tone},
    summary::{Quote, SeatVote, Summary},
    text::{self, count},
};

pub(crate) fn print(summary: &Summary) {
    let (tone, headline) = headline(summary);
    terminal::line(tone, &headline);
    grounds(summary).iter().for_each(|line| say!("{line}"));
    if let Some((proposal, bond)) = summary.proposal.zip(summary.bond) {
        say!(
            "  Proposed as {}, on a bond of {}.",
            proposal.outcome.name(&summary.options),
            summary.coin.amount(bond)
        );
    }
    summary
        .challenge
        .iter()
        .for_each(|challenge| say!("  Challenged: {}", challenge.objection.reason));
    summary.appeals.iter().for_each(|it| {
        say!("  Appealed, on {}: {}", summary.coin.amount(it.bond), it.objection.reason)
    });
    mishaps(summary).iter().for_each(|line| say!("{line}"));
    for round in summary.votes.chunk_by(|a, b| a.round == b.round) {
        say!();
        match round[0].round {
            Phase::One => say!(Heading: "Round 1: research"),
            Phase::Two => say!(Heading: "Round 2: the table vote, after the debate"),
        }
        round.iter().for_each(|seat| seat_vote(seat, &summary.options));
    }
    money(summary);
    if summary.case_file.is_some() || summary.result.is_some() {
        say!();
        say!(Heading: "What this rests on");
        summary.basis.iter().for_each(|basis| say!("  {}: {}", basis.part, basis.uses));
    }
    let Some(claim_id) = summary.claim_id else { return };
    say!();
    if let Some(usage) = &summary.usage {
        let cost = usage.cost.map(|cost| format!(", costing {cost:.4}")).unwrap_or_default();
        say!("Tokens      {} in, {} out{cost}", usage.prompt_tokens, usage.completion_tokens);
    }
    terminal::raw(&format!("Claim       {claim_id}"));
    match &summary.case_file {
        Some(path) => case_file(path, summary.ledger_key, summary.needs_node, &contents(summary)),
        None => terminal::raw(&format!("Ledger key  {}", summary.ledger_key)),
    }
}

pub(crate) fn case_file(path: &str, ledger_key: PublicKey, needs_node: bool, contents: &str) {
    terminal::raw(&format!("Ledger key  {ledger_key}"));
    terminal::raw(&format!("Case file   {path}"));
    say!("{contents}");
    let node = if needs_node { " --sui-node URL" } else { "" };
    say!(Faint: "Anyone can check it with: openverdict audit CASE_FILE --trust LEDGER_KEY{node}");
}

fn contents(summary: &Summary) -> String {
    if summary.excerpted.is_empty() {
        return text::CONTENTS_NOTICE.into();
    }
    let files = Vec::from_iter(summary.excerpted.iter().map(String::as_str));
    format!(
        "The case file holds only what the jurors read of {}: {}",
        count(files.len(), "document"),
        files.join(", ")
    )
}

/// The result and the statement.
pub(super) fn headline(summary: &Summary) -> (Tone, String) {
    let tone = match summary.result {
        Some(Verdict::Yes | Verdict::Answered) => Tone::Good,
        Some(Verdict::No) => Tone::Bad,
        _ => Tone::Doubtful,
    };
    let result = summary
        .state
        .filter(|state| *state != ClaimState::GaveUp)
        .map_or("NO CERTIFICATE", ClaimState::as_str);
    let result = summary.provisional_result.map_or(result.into(), |it| format!("{result} {it}"));
    let headline =
        summary.statement.as_ref().map_or(result.clone(), |it| format!("{result}: {it}"));
    (tone, headline)
}

/// The reason, and the tally.
pub(super) fn grounds(summary: &Summary) -> Vec<String> {
    let answers =
        [("Answer", &summary.answer), ("Provisional answer", &summary.provisional_answer)];
    let answers =
        answers.into_iter().filter_map(|(name, it)| Some(format!("  {name}: {}", it.as_ref()?)));
    let mut lines: Vec<_> =
        answers.chain(summary.why.as_ref().map(|why| format!("  {}", why.text))).collect();
    let deadline = summary.deadline.as_ref().filter(|_| summary.why.is_none());
    lines.extend(deadline.map(|it| format!("  The question is open until {it}.")));
    match (&summary.certificate, &summary.reason) {
        (Some(certificate), _) => lines.extend(tally(certificate, summary)),
        (None, _) if summary.claim_id.is_none() => {}
        (None, reason) => lines
            .push(format!("  There is no certificate: {}", reason.as_deref().unwrap_or_default())),
    }
    lines
}

/// What went wrong on the way.
pub(super) fn mishaps(summary: &Summary) -> Vec<String> {
    const SHOWN: usize = 20;
    let voids = summary.voids.iter().map(|void| {
        let detail = void.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
        format!("  Attempt {} was voided: {}{detail}", void.attempt, void.reason)
    });
    let omitted = summary
        .omitted_urls
        .iter()
        .map(|it| format!("  Not in evidence: {} ({})", it.url, it.reason));
    let unread = summary
        .unread
        .iter()
        .take(SHOWN)
        .map(|it| format!("  Not read: {} ({})", it.url, it.reason));
    let more = (summary.unread_total as usize).saturating_sub(summary.unread.len().min(SHOWN));
    let more = (more > 0).then(|| format!("  Not read: {}", count(more, "more file")));
    voids.chain(omitted).chain(unread).chain(more).collect()
}

fn tally(certificate: &Certificate, summary: &Summary) -> impl Iterator<Item = String> {
    let tally = match certificate.final_phase {
        Some(round) => {
            let votes: Vec<_> =
                summary.votes.iter().filter(|it| it.round == round).map(SeatVote::vote).collect();
            let cast = vote::tally(&votes)
                .into_iter()
                .map(|(count, it)| format!("{count} {}", it.name(&summary.options)));
            let score = certificate
                .truth_score_bps
                .map(|bps| format!("Truth Score {} out of 100. ", text::out_of_100(bps)));
            format!(
                "  {}Round {round} ended {}.",
                score.unwrap_or_default(),
                Vec::from_iter(cast).join(", ")
            )
        }
        None => {
            format!("  Nobody challenged it, so it was {}, and has no score.", text::UNREVIEWED)
        }
    };
    let earlier = Some(certificate.same_content_claims as usize).filter(|it| *it > 1);
    let earlier = earlier.map(|it| {
        format!("  This ledger had been asked the same statement {}.", count(it - 1, "other time"))
    });
    [tally].into_iter().chain(earlier)
}

fn seat_vote(seat: &SeatVote, options: &[String]) {
    let vote =
        text::vote(seat.vote()).replacen(seat.outcome.as_str(), &seat.outcome.name(options), 1);
    say!(
        "  Seat {}: {vote} ({})",
        seat.seat,
        text::juror(&seat.model, seat.role, seat.independent)
    );
    for Quote { url, quote, location, copy_of, .. } in &seat.quotes {
        say!("      \"{quote}\"");
        say!(Faint: "        {}", text::place(url, location, copy_of.as_deref()));
    }
    if let Some(reasoning) = seat.reasoning.as_ref().filter(|_| seat.quotes.is_empty()) {
        say!(Faint: "      {reasoning}");
    }
}

fn money(summary: &Summary) {
    if summary.payouts.len() + summary.slashes.len() > 0 {
        say!();
        say!(Heading: "Payout tickets");
    }
    for payout in &summary.payouts {
        let (amount, recipient) =
            (summary.coin.amount(payout.amount), text::short(Id(payout.recipient.0)));
        say!("  {amount} to {recipient}: {}", text::words(payout.reason.as_str()));
    }
    for slash in &summary.slashes {
        let (amount, seat) = (in_sui(slash.slashed), text::short(slash.agent_profile_id));
        say!(
            "  {amount} burned from the bond of the seat {seat}: {}",
            text::words(slash.conduct.as_str())
        );
    }
}
