//! A verdict on one screen.

use openverdict_api::SourceQuote;
use openverdict_protocol::{slice::Location, text::head};
use openverdict_review::source_name;

use super::verdict;
use crate::{
    cli::terminal::{self, Tone, rows},
    summary::Summary,
    text::{self, count},
};

const MAX_ROWS: usize = 24;

type Line = (Tone, String);

pub(crate) fn print(summary: &Summary) {
    let (tone, headline) = verdict::headline(summary);
    let grounds = verdict::grounds(summary).into_iter().map(|line| (Tone::Plain, cut(&line, 4)));
    let mut lines: Vec<Line> = [(tone, cut(&headline, 3))].into_iter().chain(grounds).collect();
    let mut files = Vec::new();
    files.extend(summary.claim_id.map(|id| format!("Claim       {id}")));
    files.extend(summary.claim_id.map(|_| format!("Ledger key  {}", summary.ledger_key)));
    files.extend(summary.case_file.as_ref().map(|path| format!("Case file   {path}")));
    let mut notes = Vec::new();
    if summary.case_file.is_some() {
        let node = if summary.needs_node { " --sui-node URL" } else { "" };
        notes.push(match summary.excerpted.len() {
            0 => "It may hold whole documents: share it as you would those.".into(),
            documents => {
                format!("It holds only what the jurors read of {}.", count(documents, "document"))
            }
        });
        notes.push(format!("To check it: openverdict audit CASE_FILE --trust LEDGER_KEY{node}"));
    }
    let jurors = summary
        .basis
        .iter()
        .find(|basis| basis.part == "jurors")
        .filter(|_| summary.result.is_some());
    lines.extend(jurors.map(|basis| (Tone::Faint, cut(&format!("  Jurors: {}", basis.uses), 1))));
    // The quotes come before the mishaps, but may not crowd out the first of those.
    let (mishaps, quotes) = (verdict::mishaps(summary), summary.quotes.iter().map(quote));
    let mut parts: Vec<Vec<Line>> =
        mishaps.iter().map(|line| vec![(Tone::Plain, cut(line, 2))]).collect();
    let at = parts.len().min(3);
    parts.splice(at..at, quotes);
    // A blank row, and the last one.
    let fixed =
        lines.iter().map(|it| &it.1).chain(&files).chain(&notes).map(|it| rows(it)).sum::<usize>()
            + 2;
    let (mut room, mut left_out) = (MAX_ROWS.saturating_sub(fixed), 0);
    for part in parts {
        match room.checked_sub(part.iter().map(|it| rows(&it.1)).sum()) {
            Some(rest) => {
                room = rest;
                lines.extend(part);
            }
            None => left_out += 1,
        }
    }
    lines.iter().for_each(|(tone, line)| terminal::line(*tone, line));
    if !files.is_empty() {
        say!();
        files.iter().for_each(|line| terminal::raw(line));
        notes.iter().for_each(|line| say!(Faint: "{line}"));
        let more = if left_out > 0 { format!("{left_out} more, and ") } else { String::new() };
        let money = if summary.payouts.is_empty() { "" } else { " and payout" };
        say!(Faint: "{}", cut(&format!("`openverdict show CLAIM` has {more}each vote{money}."), 1));
    }
}

fn quote(SourceQuote { url, quote, location }: &SourceQuote) -> Vec<Line> {
    let place = text::place(
        &source_name(url),
        &Location { headings: Default::default(), ..location.clone() },
        None,
    );
    let place = location
        .headings
        .last()
        .map_or(place.clone(), |heading| format!("{place}, under \"{heading}\""));
    let quote = quote.split_whitespace().collect::<Vec<_>>().join(" ");
    vec![
        (Tone::Plain, cut(&format!("  \"{quote}\""), 5)),
        (Tone::Faint, cut(&format!("    {place}"), 2)),
    ]
}

/// `line`, or as much of it as fills `most` rows.
fn cut(line: &str, most: usize) -> String {
    let shorter =
        (0..line.chars().count()).rev().step_by(8).map(|length| format!("{}…", head(line, length)));
    [line.to_owned()].into_iter().chain(shorter).find(|it| rows(it) <= most).unwrap_or_default()
}
