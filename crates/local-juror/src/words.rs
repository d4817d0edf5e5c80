//! The words of a text that say what it is about.

use std::collections::BTreeSet;
use std::ops::Range;

/// The byte ranges of the runs of letters and digits in `text`.
pub(crate) fn word_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    runs(text, |c| !c.is_alphanumeric())
}

/// The byte ranges of what stands between separators.
pub(crate) fn runs(text: &str, separates: fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut offset = 0;
    text.split_inclusive(separates).filter_map(move |piece| {
        let run = offset..offset + piece.trim_end_matches(separates).len();
        offset += piece.len();
        (!run.is_empty()).then_some(run)
    })
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    word_ranges(text).map(|range| &text[range])
}

/// The words of `text` that are not function words, in order and as written.
pub(crate) fn keywords(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| is_keyword(word))
}

pub(crate) fn is_keyword(word: &str) -> bool {
    let is_stray_letter = word.len() == 1 && !is_number(word);
    !is_stray_letter && !is_among(word, FUNCTION_WORDS)
}

pub(crate) fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The keywords of `text`, cut so that most words of one family are equal.
pub(crate) fn stems(text: &str) -> BTreeSet<String> {
    let cut = |root: String| {
        if is_number(&root) { root } else { root.chars().take(STEM_CHARS).collect() }
    };
    keywords(text).map(root).map(cut).collect()
}

/// The keywords of `text` without their endings. Unlike stems, they keep similar names apart.
pub(crate) fn roots(text: &str) -> BTreeSet<String> {
    keywords(text).map(root).collect()
}

/// Whether `text` calls something untrue.
pub(crate) fn denies(text: &str) -> bool {
    words(text).any(|word| is_among(word, DENIALS))
}

pub(crate) fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

pub(crate) fn is_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// The longest start of `text` that has at most `limit` characters and, if it can, ends a word.
pub(crate) fn clip(text: &str, limit: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(limit) else { return text };
    let head = &text[..end];
    if next.is_whitespace() {
        return head.trim_end();
    }
    head.rsplit_once(char::is_whitespace).map_or(head, |(whole_words, _)| whole_words.trim_end())
}

fn root(word: &str) -> String {
    let word = word.to_ascii_lowercase();
    if is_number(&word) {
        return word;
    }
    let root = ["ing", "ed", "es", "s", "e"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|root| root.len() >= 3));
    root.unwrap_or(&word).to_owned()
}

const STEM_CHARS: usize = 6;

const DENIALS: &[&str] = &[
    "debunked",
    "false",
    "hoax",
    "incorrect",
    "misconception",
    "myth",
    "retracted",
    "untrue",
    "wrong",
];

const FUNCTION_WORDS: &[&str] = &[
    "about", "also", "an", "and", "are", "as", "at", "be", "been", "being", "but", "by", "can",
    "could", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her", "his", "if",
    "in", "into", "is", "it", "its", "of", "on", "or", "she", "so", "such", "than", "that", "the",
    "their", "them", "there", "these", "they", "this", "those", "to", "was", "we", "were", "what",
    "when", "which", "who", "will", "with", "would", "you",
];
