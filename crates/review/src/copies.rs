//! Tells a draft's own copies, and reports on it, from the sources among which they lie.

use std::{collections::HashSet, path::Path};

use openverdict_api::Review;

use crate::{REPORT_TITLE, spreadsheet};

/// Two texts seldom share a run of this many words by chance.
const RUN: usize = 4;

/// A draft's words, to compare documents with.
pub struct OwnText {
    stem: String,
    bytes: usize,
    words: Vec<String>,
    runs: HashSet<String>,
}

/// What a document is to a draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// It has the same words, or many of them under nearly the same name.
    Copy,
    /// A report that a review wrote, which quotes its draft.
    Report,
    /// It has most of its words under another name. It may be what the draft was copied from.
    Similar,
    Other,
}

impl OwnText {
    /// `name` is that of the draft's file.
    pub fn new(name: &str, draft: &Review) -> Self {
        let words: Vec<_> = draft.blocks.iter().flat_map(|block| words(&block.text)).collect();
        let bytes = draft.blocks.iter().map(|block| block.text.len() + 1).sum();
        Self { stem: stem(name), bytes, runs: runs(&words), words }
    }

    pub fn likeness(&self, name: &str, title: &str, text: &str) -> Likeness {
        let opening =
            words(openverdict_protocol::text::head(text, 400)).collect::<Vec<_>>().join(" ");
        if title.starts_with(REPORT_TITLE)
            || spreadsheet::COLUMNS[..4].iter().all(|it| opening.contains(&it.replace('_', " ")))
        {
            return Likeness::Report;
        }
        if !(self.bytes / 4..=self.bytes * 4).contains(&text.len()) {
            return Likeness::Other;
        }
        let words: Vec<_> = words(text).collect();
        let is_word = |it: &&String| it.len() > 2 || !it.starts_with(char::is_numeric);
        let runs = runs(&words);
        let shared =
            runs.intersection(&self.runs).count() * 100 / runs.len().max(self.runs.len()).max(1);
        // The formats differ in whether the numbers of a list are text.
        let is_same = words == self.words
            || words.len() != self.words.len()
                && words.iter().filter(is_word).eq(self.words.iter().filter(is_word));
        let stem = stem(name);
        let is_namesake = !stem.is_empty() && stem == self.stem;
        match shared {
            _ if is_same => Likeness::Copy,
            30.. if is_namesake => Likeness::Copy,
            60.. => Likeness::Similar,
            _ => Likeness::Other,
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}

fn runs(words: &[String]) -> HashSet<String> {
    words.windows(RUN).map(|run| run.join(" ")).collect()
}

/// A file's name without what tells its versions apart, such as "v2" or "final". A year stays, since
/// last year's report is another document.
fn stem(name: &str) -> String {
    let name = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    let is_version = |word: &String| {
        let number = word.trim_start_matches('v');
        number.len() < 3 && number.chars().all(char::is_numeric)
            || ["copy", "of", "final", "old", "new", "backup", "edited", "rev"].contains(&&**word)
    };
    let words = words(&name).filter(|it| !is_version(it));
    let numbered = |word: String| match word.trim_end_matches(char::is_numeric) {
        bare if word.len() - bare.len() == 1 => bare.to_owned(),
        _ => word,
    };
    words.map(numbered).collect()
}
