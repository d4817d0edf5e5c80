//! Decides how much of its surroundings a sentence is read and quoted with.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::sentences::{MAX_QUOTE_CHARS, quotable};
use crate::words::{denies, is_among, stems, words};

/// A sentence, with whichever of its neighbours change what it says about the statement.
pub(super) struct Window {
    pub(super) range: Range<usize>,
    /// The wanted stems that the sentence itself has.
    pub(super) core: BTreeSet<String>,
}

/// A window around each sentence of `text` that asserts something and has a `wanted` stem.
pub(super) fn windows(text: &str, cut_short: bool, wanted: &BTreeSet<String>) -> Vec<Window> {
    let sentence = |range: Range<usize>| {
        let text = &text[range.clone()];
        Sentence { text, range, shared: &stems(text) & wanted }
    };
    let sentences: Vec<_> = quotable(text, cut_short).into_iter().map(sentence).collect();
    let fits = |range: Range<usize>| text[range].chars().count() <= MAX_QUOTE_CHARS;
    let one_paragraph = |first: &Sentence<'_>, second: &Sentence<'_>| {
        text[first.range.end..second.range.start].matches('\n').count() < 2
    };

    let mut windows = Vec::new();
    for (index, own) in sentences.iter().enumerate() {
        if own.shared.is_empty() || own.text.ends_with('?') {
            continue;
        }
        let (mut range, mut held) = (own.range.clone(), own.shared.clone());
        if let Some(next) = sentences.get(index + 1) {
            let goes_on = next.opens_with(TURNS) || !next.shared.is_subset(&held);
            if (denies(next.text) || goes_on && one_paragraph(own, next))
                && fits(range.start..next.range.end)
            {
                range.end = next.range.end;
                held.extend(next.shared.iter().cloned());
            }
        }
        if let Some(previous) = sentences[..index].last() {
            let leads_in = own.opens_with(PRONOUNS) || !previous.shared.is_subset(&held);
            let labels_it = denies(previous.text) && words(previous.text).count() <= LABEL_WORDS;
            if (labels_it || leads_in && one_paragraph(previous, own))
                && fits(previous.range.start..range.end)
            {
                range.start = previous.range.start;
            }
        }
        windows.push(Window { range, core: own.shared.clone() });
    }
    windows
}

struct Sentence<'t> {
    text: &'t str,
    range: Range<usize>,
    shared: BTreeSet<String>,
}

impl Sentence<'_> {
    fn opens_with(&self, phrases: &[&str]) -> bool {
        let opening: Vec<_> = words(self.text).take(2).collect();
        (1..=opening.len()).any(|length| is_among(&opening[..length].join(" "), phrases))
    }
}

/// As in "Myth" or "Myth number 3", above a claim that the page goes on to refute.
const LABEL_WORDS: usize = 3;

const PRONOUNS: &[&str] =
    &["he", "her", "his", "it", "its", "she", "that", "their", "these", "they", "this", "those"];

const TURNS: &[&str] = &[
    "actually",
    "although",
    "but",
    "however",
    "in fact",
    "in reality",
    "instead",
    "no",
    "not",
    "yet",
];
