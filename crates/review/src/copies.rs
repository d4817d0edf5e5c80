//! Tells a draft's own copies, and reports on it, from the sources among which they lie.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use openverdict_api::Review;
use openverdict_protocol::text::head;

use crate::{REPORT_TITLE, spreadsheet};

/// Two texts seldom share a run of this many words by chance.
const RUN: usize = 4;

/// A draft's words, to compare documents with.
pub struct OwnText {
    name: String,
    /// One claim may well stand in a source word for word.
    is_one_claim: bool,
    runs: HashSet<u64>,
    /// With those that it repeats.
    length: usize,
}

/// What a document is to a draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// It is the draft with little else, or has much of it under nearly the same name.
    Copy,
    /// A report that a review wrote, which quotes its draft.
    Report,
    /// It has most of the draft under another name. It may be what the draft was copied from.
    Similar,
    Other,
}

impl OwnText {
    /// `name` is that of the draft's file.
    pub fn new(name: &str, draft: &Review) -> Self {
        let text = Vec::from_iter(draft.blocks.iter().map(|block| block.text.as_str())).join("\n");
        Self {
            name: name.into(),
            is_one_claim: draft.claims.len() == 1,
            runs: runs(&text).collect(),
            length: runs(&text).count(),
        }
    }

    pub fn likeness(&self, name: &str, title: &str, text: &str) -> Likeness {
        if title.starts_with(REPORT_TITLE)
            || spreadsheet::COLUMNS[..4].iter().all(|it| head(text, 400).contains(it))
        {
            return Likeness::Report;
        }
        let (mut found, mut length) = (HashSet::<u64>::new(), 0);
        for run in runs(text) {
            length += 1;
            found.extend(self.runs.get(&run));
        }
        let percent_of = |whole: usize| found.len() * 100 / whole.max(1);
        let (of_draft, of_document) = (percent_of(self.runs.len()), percent_of(length));
        let is_namesake = stem(name) == stem(&self.name);
        // A draft of fewer words than a run has none.
        if is_namesake && length + self.length == 0 {
            return Likeness::Copy;
        }
        match of_draft {
            30.. if is_namesake && (of_document >= 30 || length <= self.length) => Likeness::Copy,
            _ if self.is_one_claim => Likeness::Other,
            100 if length <= self.length * 2 => Likeness::Copy,
            60.. => Likeness::Similar,
            _ => Likeness::Other,
        }
    }
}

/// The hash of each run of words, whatever their case and punctuation.
fn runs(text: &str) -> impl Iterator<Item = u64> {
    // The formats differ in whether the numbers of a list are text.
    let lines = text.lines().map(|line| {
        line.split_once(". ")
            .filter(|(number, _)| number.parse::<u8>().is_ok())
            .map_or(line, |it| it.1)
    });
    let words = lines
        .flat_map(|line| line.split(|it: char| !it.is_alphanumeric()))
        .filter(|it| !it.is_empty());
    let hashes = words.scan([0; RUN], |run, word| {
        let mut hasher = DefaultHasher::new();
        word.chars().flat_map(char::to_lowercase).for_each(|it| it.hash(&mut hasher));
        run.rotate_left(1);
        run[RUN - 1] = hasher.finish();
        Some(run.iter().fold(0, |sum: u64, word| sum.rotate_left(13) ^ word))
    });
    hashes.skip(RUN - 1)
}

/// A file's name without what tells its versions apart, such as "v2", "(1)" or "final". Other numbers
/// stay, since last quarter's report is another document.
fn stem(name: &str) -> String {
    let name = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = name.split(|it: char| !it.is_alphanumeric() && !"()".contains(it));
    let unnumbered = words.map(|word| {
        match word.trim_matches(|it: char| it.is_numeric() || "()".contains(it)) {
            "" if word.starts_with('(') && word.len() < 5 => "",
            "v" | "rev" | "copy" | "of" | "final" | "old" | "new" | "backup" | "edited" => "",
            "draft" => "draft",
            _ => word,
        }
    });
    unnumbered.collect()
}
