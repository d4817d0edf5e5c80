//! Cuts a page into pieces that can be quoted: whole sentences or clauses, as they stand.

use std::ops::Range;

use crate::words::{clip, runs};

/// The most characters that a citation may quote.
pub(crate) const MAX_QUOTE_CHARS: usize = 300;

/// The byte ranges of the sentences of `text`, or of the clauses of one too long to quote.
///
/// `cut_short` says that the page goes on, so the last sentence may be incomplete.
pub(crate) fn quotable(text: &str, cut_short: bool) -> Vec<Range<usize>> {
    let mut units: Vec<_> = sentences(text).into_iter().flat_map(|s| clauses(text, s)).collect();
    if cut_short {
        units.pop();
    }
    units
}

fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut sentences = Vec::new();
    let mut words = runs(text, char::is_whitespace).peekable();
    let (mut start, mut line_start) = (None, 0);
    while let Some(word) = words.next() {
        let first = *start.get_or_insert(word.start);
        let is_last = words.peek().is_none_or(|next| {
            let line_breaks = text[word.end..next.start].matches('\n').count();
            // A long line that stops mid-sentence was wrapped; a short one is a heading or an item.
            let ends_short_line = line_breaks == 1 && word.end - line_start < WRAPPED_LINE_BYTES;
            if line_breaks > 0 {
                line_start = next.start;
            }
            let goes_on = text[next.clone()].starts_with(char::is_lowercase);
            line_breaks > 1 || !goes_on && (ends_short_line || ends_sentence(&text[word.clone()]))
        });
        if is_last {
            sentences.push(first..word.end);
            start = None;
        }
    }
    sentences
}

fn ends_sentence(word: &str) -> bool {
    let word = without_note_marks(word).trim_end_matches(['"', '\'', ')', '\u{201d}', '\u{2019}']);
    let Some(body) = word.strip_suffix('.') else { return word.ends_with(['!', '?']) };
    let last_part = body.rsplit(['.', '(']).next().unwrap_or(body);
    let is_initial = last_part.len() == 1 && last_part.starts_with(char::is_alphabetic);
    !is_initial && !ABBREVIATIONS.contains(&last_part)
}

/// Strips marks such as `[12]`, which follow the full stop.
fn without_note_marks(word: &str) -> &str {
    word.split_once('[').filter(|_| word.ends_with(']')).map_or(word, |(before, _)| before)
}

/// Splits a sentence that is too long to quote, after punctuation where there is any.
fn clauses(text: &str, sentence: Range<usize>) -> Vec<Range<usize>> {
    let mut clauses = Vec::new();
    let mut rest = &text[sentence.clone()];
    while !rest.is_empty() {
        let mut clause = clip(rest, MAX_QUOTE_CHARS);
        if clause.len() < rest.len() {
            let pause = ["; ", ": ", ", "].iter().filter_map(|mark| clause.rfind(mark)).max();
            if let Some(pause) = pause.filter(|&pause| pause > clause.len() / 3) {
                clause = &clause[..=pause];
            }
        }
        let start = sentence.end - rest.len();
        clauses.push(start..start + clause.len());
        rest = rest[clause.len()..].trim_start();
    }
    clauses
}

const WRAPPED_LINE_BYTES: usize = 50;

const ABBREVIATIONS: &[&str] = &[
    "Apr", "Aug", "Capt", "Co", "Col", "Dec", "Dr", "Feb", "Fig", "Gen", "Gov", "Inc", "Jan", "Jr",
    "Lt", "Ltd", "Mr", "Mrs", "Ms", "Mt", "No", "Nov", "Oct", "Prof", "Rep", "Rev", "Sen", "Sept",
    "Sr", "St", "approx", "vs",
];
