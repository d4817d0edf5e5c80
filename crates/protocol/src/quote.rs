//! When a quote is on its page. The fold forgives presentation and nothing else: NFKC would also
//! turn `10²` into `102`.
//!
//! This is `quote-fold-v1`, whose behaviour is frozen.

use std::{collections::BTreeSet, ops::Range};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::text::head;

pub fn fold(text: &str) -> String {
    if text.is_ascii() || is_nfc(text) {
        fold_composed(text)
    } else {
        fold_composed(&text.nfc().collect::<String>())
    }
}

fn fold_composed(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '!'..='~' => folded.push(c.to_ascii_lowercase()),
            '\u{AD}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}' => {}
            '“' | '”' | '„' | '‟' | '«' | '»' => folded.push('"'),
            '‘' | '’' | '‚' | '‛' | '‹' | '›' => folded.push('\''),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => folded.push('-'),
            '…' | '\u{FB00}'..='\u{FB06}' => folded.extend(c.nfkc()),
            c if c.is_whitespace() => {
                if !folded.is_empty() && !folded.ends_with(' ') {
                    folded.push(' ');
                }
            }
            c => folded.extend(c.to_lowercase()),
        }
    }
    folded.truncate(folded.trim_end().len());
    folded
}

/// Where `quote` is in `page`, both folded, without cutting a word or a number at either end.
pub(crate) fn find(page: &str, quote: &str) -> Option<Range<usize>> {
    let first = quote.chars().next()?;
    let mut from = 0;
    while let Some(offset) = page[from..].find(quote) {
        let start = from + offset;
        if is_boundary(page, start) && is_boundary(page, start + quote.len()) {
            return Some(start..start + quote.len());
        }
        from = start + first.len_utf8();
    }
    None
}

/// The length of the longest start of `text` that folds to no more than `folded` bytes.
pub(crate) fn unfold(text: &str, mut folded: usize) -> usize {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        match fold(line).len() {
            0 => {}
            length if length < folded => folded -= length + 1,
            _ => {
                let ends: Vec<_> = line.char_indices().map(|(at, c)| at + c.len_utf8()).collect();
                let fitting = ends.partition_point(|&end| fold(&line[..end]).len() <= folded);
                return start + ends[..fitting].last().unwrap_or(&0);
            }
        }
        start += line.len();
    }
    start
}

fn is_boundary(page: &str, at: usize) -> bool {
    let (mut before, mut after) = (page[..at].chars().rev(), page[at..].chars());
    let (Some(left), Some(right)) = (before.next(), after.next()) else { return true };
    let (far_left, far_right) = (before.next(), after.next());
    let digit = |c: Option<char>| c.is_some_and(char::is_numeric);
    let separator = |c| matches!(c, '.' | ',');

    let inside_word = in_spaced_word(left) && in_spaced_word(right);
    let after_sign = left == '-' && right.is_numeric() && !far_left.is_some_and(in_spaced_word);
    let inside_number = (separator(left) && digit(far_left) && right.is_numeric())
        || (separator(right) && digit(far_right) && left.is_numeric());
    !(inside_word || after_sign || inside_number)
}

/// Scripts from Thai onwards that are written without spaces have no word boundaries to respect.
pub(crate) fn in_spaced_word(c: char) -> bool {
    let unspaced = matches!(c, '\u{E00}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..);
    c.is_alphanumeric() && !unspaced
}

/// The sentence of `page` that shares most words with `quote`, to offer in a repair message.
pub(crate) fn nearest_sentence<'a>(page: &'a str, quote: &str, limit: usize) -> Option<&'a str> {
    let words = |text: &str| -> BTreeSet<String> {
        let folded = fold(text);
        let words = folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_owned).collect()
    };
    let wanted = words(quote);
    let sentences = page.lines().flat_map(|line| line.split_inclusive(". "));
    let (shared, sentence) = sentences
        .map(|sentence| (words(sentence).intersection(&wanted).count(), sentence.trim()))
        .reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    let cut = head(sentence, limit);
    let whole_words = match cut.rsplit_once(' ') {
        Some((words, _)) if cut.len() < sentence.len() => words,
        _ => cut,
    };
    (shared > 0).then_some(whole_words)
}
