//! Finds the dates, amounts and version numbers of a text.
//!
//! Words, numerals and signs, and a cursor that parsers move over them.

use std::{collections::BTreeSet, ops::Range};

use super::{
    amounts::{self, Unit},
    dates,
    value::{Kind, Value},
};
use crate::words::{is_among, is_keyword, is_name, is_number, stems};

#[derive(Clone)]
pub(super) struct Figure {
    pub(super) value: Value,
    /// With the words that bound it, and a date's "in" or "on".
    pub(super) range: Range<usize>,
    /// As it is written, without an "in" or "on", and with the unit that its column implies.
    pub(super) text: String,
    pub(super) is_bounded: bool,
    pub(super) has_preposition: bool,
    /// The year in the header of its column.
    pub(super) column_year: Option<f64>,
    /// The stems of the words around it.
    pub(super) context: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Scan {
    pub(super) figures: Vec<Figure>,
    /// Numbers that name something, as in "Apollo 11" and "version 3.7".
    pub(super) versions: Vec<String>,
}

pub(super) fn scan(text: &str, is_source: bool) -> Scan {
    let (tokens, mut found) = (tokens(text), Scan::default());
    let mut cursor = Cursor { tokens: &tokens, at: 0 };
    while cursor.at < tokens.len() {
        if let Some(figure) = cursor.attempt(|ahead| figure(text, ahead, is_source)) {
            found.figures.push(figure);
        } else {
            found.versions.extend(version(cursor).map(str::to_owned));
            cursor.at += 1;
        }
    }
    let years: Vec<_> = found.figures.iter().filter_map(|it| it.value.year()).collect();
    if let Some(&year) = years.first().filter(|first| years.iter().all(|it| it == *first)) {
        for figure in found.figures.iter_mut().filter(|it| it.value.kind == Kind::DateInAnyYear) {
            figure.value = figure.value.in_year(year);
        }
    }
    found
}

fn figure(text: &str, cursor: &mut Cursor<'_>, is_source: bool) -> Option<Figure> {
    let start = *cursor;
    let header = header(start);
    let implied = header.map(Unit::named_in).unwrap_or_default();
    let is_between = is_among(start.peek(), &["between"]);
    let date = |ahead: &mut Cursor<'_>| {
        let bound = ahead.phrase(dates::BOUNDS);
        let has_preposition =
            is_between || bound.is_some() || ahead.word(&["in", "on", "during"]).is_some();
        let first = if bound.is_some() { start.at } else { ahead.at };
        let value = dates::period(ahead, is_source)?;
        Some((value, bound, has_preposition, text[ahead.since(first)].to_owned()))
    };
    // Under "Length (m)", 1250 is no year.
    let dated = if implied.is_empty() { cursor.attempt(date) } else { None };
    let (value, bound, has_preposition, written) = dated.or_else(|| {
        let bound = amounts::bound_before(cursor, is_source);
        let is_name = version(*cursor).is_some();
        let (value, has_own_unit) = amounts::amount(cursor, implied)?;
        let bound = bound.or_else(|| amounts::bound_after(cursor));
        let mut written = text[cursor.since(start.at)].to_owned();
        if let Some(header) = header.filter(|_| !has_own_unit && !implied.is_empty()) {
            let header = &text[header.tokens[0].range.start..start.tokens[start.at].range.start];
            let bracketed = header.rsplit_once('(').and_then(|(_, rest)| rest.split_once(')'));
            written.extend(bracketed.map(|(unit, _)| format!(" ({unit})")));
        }
        (has_own_unit || !is_name).then_some((value, bound, false, written))
    })?;
    let near = &start.tokens[start.at.saturating_sub(CONTEXT_TOKENS)
        ..start.tokens.len().min(cursor.at + CONTEXT_TOKENS)];
    let around = header.map_or(near, |header| header.tokens);
    Some(Figure {
        value: bound.map_or(value, |bound| value.bounded(bound)),
        range: cursor.since(start.at),
        text: written,
        is_bounded: bound.is_some() || is_between,
        has_preposition,
        column_year: header.and_then(year_in),
        context: around.iter().flat_map(|token| stems(token.text)).collect(),
    })
}

/// The header of the table cell whose value starts here, as in "| Revenue: 4,870".
fn header(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    let (_, before) = cursor.tokens[..cursor.at].split_last().filter(|(it, _)| it.text == ":")?;
    let tokens = before.rsplit(|it| ["|", ":"].contains(&it.text)).next()?;
    let is_header = (1..=MAX_HEADER_TOKENS).contains(&tokens.len()) && !cursor.is_attached();
    is_header.then_some(Cursor { tokens, at: 0 })
}

fn year_in(header: Cursor<'_>) -> Option<f64> {
    (0..header.tokens.len())
        .find_map(|at| dates::period(&mut Cursor { at, ..header }, false)?.year())
}

fn version(cursor: Cursor<'_>) -> Option<&str> {
    let (before, text) = (cursor.previous(), cursor.peek());
    let number = text.strip_prefix('v').unwrap_or(text);
    let follows_name = is_name(before) && is_keyword(before) && !is_among(before, QUANTIFIERS);
    let is_version = follows_name
        || number != text
        || number.matches('.').count() > 1
        || is_among(before, &["version", "release"]);
    (is_version && is_number(number) && !number.contains(',')).then_some(number)
}

/// They may open a sentence, and so have a capital.
const QUANTIFIERS: &[&str] = &[
    "all",
    "almost",
    "another",
    "approximately",
    "around",
    "exactly",
    "just",
    "nearly",
    "only",
    "over",
    "roughly",
    "some",
    "under",
];

const CONTEXT_TOKENS: usize = 8;
const MAX_HEADER_TOKENS: usize = 24;

pub(super) struct Token<'t> {
    pub(super) text: &'t str,
    pub(super) range: Range<usize>,
}

/// "4,870" and "v3.7" are one token each, and "48M" is two.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let mut end = start + first.len_utf8();
        while let Some(next) = text[end..].chars().next().filter(|_| first.is_alphanumeric()) {
            let is_digit = |it: char| it.is_ascii_digit();
            let goes_on = match next {
                '.' | ',' => {
                    text[..end].ends_with(is_digit) && text[end + 1..].starts_with(is_digit)
                }
                _ => is_digit(next) || !is_digit(first) && next.is_alphanumeric(),
            };
            if !goes_on {
                break;
            }
            end += next.len_utf8();
        }
        if !first.is_whitespace() {
            tokens.push(Token { text: &text[start..end], range: start..end });
        }
        start = end;
    }
    tokens
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) tokens: &'a [Token<'a>],
    pub(super) at: usize,
}

impl<'a> Cursor<'a> {
    /// Empty at the end.
    pub(super) fn peek(self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.text)
    }

    pub(super) fn previous(self) -> &'a str {
        self.tokens[..self.at].last().map_or("", |token| token.text)
    }

    /// Whether the next token follows the last without a space.
    pub(super) fn is_attached(self) -> bool {
        let pair = self.tokens[..self.at].last().zip(self.tokens.get(self.at));
        pair.is_some_and(|(last, next)| last.range.end == next.range.start)
    }

    /// Moves on only if `parse` succeeds.
    pub(super) fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let parsed = parse(&mut ahead)?;
        *self = ahead;
        Some(parsed)
    }

    /// Takes one token if `parse` accepts it.
    pub(super) fn token<T>(&mut self, parse: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let parsed = parse(self.tokens.get(self.at)?.text)?;
        self.at += 1;
        Some(parsed)
    }

    /// Takes one of `words`, in either case.
    pub(super) fn word(&mut self, words: &[&str]) -> Option<()> {
        self.token(|it| is_among(it, words).then_some(()))
    }

    /// Takes the first phrase of `table` that stands here. Phrases are parted by commas.
    pub(super) fn phrase<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        let all =
            table.iter().flat_map(|&(phrases, it)| phrases.split(',').map(move |one| (one, it)));
        all.into_iter().find_map(|(phrase, value)| {
            self.attempt(|ahead| phrase.split(' ').try_for_each(|word| ahead.word(&[word])))?;
            Some(value)
        })
    }

    /// The bytes from the token at `start` to here.
    pub(super) fn since(self, start: usize) -> Range<usize> {
        self.tokens[start].range.start..self.tokens[self.at - 1].range.end
    }
}
