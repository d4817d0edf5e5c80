//! Words, numerals and signs, and a cursor that parsers move over them.

use std::ops::Range;

use crate::words::is_among;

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
