//! Joins lines, and mends the words that their ends have broken.

use std::collections::BTreeSet;

use super::letters::{ending, is_letter, is_small, is_wide};
use super::pieces::Piece;

/// Stands for a hyphen at the end of a line until the document's words are known.
pub(super) const BREAK: char = '\u{4}';
const MAX_WORDS: usize = 200_000;

pub(super) fn join(text: &mut String, line: &str) {
    let stem = text.strip_suffix(['-', '‐']);
    if stem.is_some_and(|it| it.ends_with(is_letter)) && line.starts_with(is_small) {
        // As in "pre- and post-war".
        if ["and ", "or ", "und ", "oder "].iter().any(|it| line.starts_with(it)) {
            text.push(' ');
        } else {
            text.pop();
            text.push(BREAK);
        }
    } else if !text.is_empty() && !is_unspaced(text, line) {
        text.push(' ');
    }
    text.push_str(line);
}

pub(super) fn join_all(pieces: &[Piece]) -> String {
    let mut text = String::new();
    pieces.iter().for_each(|it| join(&mut text, &it.text));
    text
}

/// Whether no space belongs between the two lines.
pub(super) fn is_unspaced(text: &str, line: &str) -> bool {
    text.strip_suffix(['-', '‐', '–', '—', '\u{ad}'])
        .is_some_and(|it| !it.is_empty() && !it.ends_with([' ', '-']))
        || text.ends_with('/')
            && ending(text).rsplit(' ').next().is_some_and(|it| it.contains("://"))
        || text.ends_with(is_wide) && line.starts_with(is_wide)
}

/// Only the rest of the document tells "re-sign" from "resign".
pub(super) struct Vocabulary {
    words: BTreeSet<String>,
    /// Whether its writer breaks words, and not only lines at hyphens.
    breaks_words: bool,
}

impl Vocabulary {
    pub(super) fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut words, mut broken) = (BTreeSet::new(), Vec::new());
        for word in texts.flat_map(|it| it.split(|it| !is_letter(it) && it != BREAK && it != '-')) {
            if word.contains(BREAK) {
                broken.push(word);
            } else if words.len() < MAX_WORDS {
                words.insert(word.to_ascii_lowercase());
            }
        }
        let known = |with| {
            let spelled = broken.iter().map(|it| it.replace(BREAK, with).to_ascii_lowercase());
            spelled.filter(|it| words.contains(it)).count()
        };
        let breaks_words = known("") > known("-").max(1);
        Self { words, breaks_words }
    }

    pub(super) fn mend(&self, text: &str) -> String {
        let mut parts = text.split(BREAK);
        let mut before = parts.next().unwrap_or_default();
        let mut mended = before.to_owned();
        for after in parts {
            let head = before.rsplit(|it| !is_letter(it)).next().unwrap_or_default();
            let tail = after.split(|it| !is_letter(it)).next().unwrap_or_default();
            let has = |parts: &[&str]| self.words.contains(&parts.concat().to_ascii_lowercase());
            let is_compound = head.len() == 1
                || has(&[head, "-", tail])
                || has(&[tail]) && tail.len() > 3 && (has(&[head]) || matches!(head, "re" | "non"));
            let is_whole = has(&[head, tail]) || self.breaks_words && !is_compound;
            mended.extend([if is_whole { "" } else { "-" }, after]);
            before = after;
        }
        mended
    }
}
