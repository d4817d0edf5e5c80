//! The names in a statement, which tell a passage about its subject from one about something else.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::words::{is_among, is_keyword, is_name, roots, word_ranges};

/// A statement's runs of capitalised words, in order. Texts are compared with them by their roots.
pub(super) struct Names<'s> {
    names: Vec<Name<'s>>,
    /// Whether the statement opens with a name, which is then likely to be its subject.
    has_named_subject: bool,
    /// The root of a noun that the opening name only qualifies, as in "The Orlin library opened".
    subject_noun: BTreeSet<String>,
}

struct Name<'s> {
    text: &'s str,
    roots: BTreeSet<String>,
    /// False for one late word, such as "German" or "October", which seldom names a page's subject.
    is_prominent: bool,
}

impl<'s> Names<'s> {
    pub(super) fn of(statement: &'s str) -> Self {
        let mut runs: Vec<(Range<usize>, bool)> = Vec::new();
        let (mut keywords_before, mut has_named_subject) = (0, false);
        for (position, range) in word_ranges(statement).enumerate() {
            let word = &statement[range.clone()];
            if !is_keyword(word) {
                continue;
            }
            if is_name(word) {
                let is_early = keywords_before < SUBJECT_KEYWORDS;
                match runs.last_mut().filter(|(run, _)| joins(&statement[run.end..range.start])) {
                    Some((run, is_prominent)) => (run.end, *is_prominent) = (range.end, true),
                    None => runs.push((range, is_early)),
                }
                // Any word has a capital at the start of a sentence.
                has_named_subject |= position > 0 && is_early;
            }
            keywords_before += 1;
        }
        let opening = runs.first().filter(|(_, is_prominent)| *is_prominent);
        let noun = opening.and_then(|(run, _)| noun_before_verb(&statement[run.end..]));
        let names = runs.into_iter().map(|(run, is_prominent)| {
            let text = &statement[run];
            Name { text, roots: roots(text), is_prominent }
        });
        let subject_noun = noun.map(roots).unwrap_or_default();
        Self { names: names.collect(), has_named_subject, subject_noun }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &'s str> {
        self.names.iter().map(|name| name.text)
    }

    /// The roots of what `statement` says, without those of whom it says it.
    pub(super) fn predicate(&self, statement: &str) -> BTreeSet<String> {
        let subject = self.names.iter().find(|name| name.is_prominent);
        let mut predicate = roots(statement);
        predicate.retain(|root| subject.is_none_or(|name| !name.roots.contains(root)));
        predicate
    }

    /// The first name that a page's title gives and its passage leaves to be understood.
    pub(super) fn implied(
        &self,
        title: &BTreeSet<String>,
        passage: &BTreeSet<String>,
    ) -> Option<&'s str> {
        let titled = self.names.iter().find(|it| it.is_prominent && it.roots.is_subset(title))?;
        (!titled.roots.is_subset(passage)).then_some(titled.text)
    }

    /// Whether a passage may be about the statement's subject. Part of a name will do, such as a
    /// surname, if the page has two thirds of it.
    pub(super) fn admit(&self, page: &BTreeSet<String>, passage: &BTreeSet<String>) -> bool {
        let is_mentioned = |Name { roots, .. }: &Name<'_>| {
            !roots.is_disjoint(passage) && 3 * roots.intersection(page).count() >= 2 * roots.len()
        };
        !self.has_named_subject || self.names.iter().any(is_mentioned)
    }

    /// Whether a passage says which of the things with the subject's name it is about.
    pub(super) fn has_subject_noun(&self, passage: &str) -> bool {
        self.subject_noun.is_subset(&roots(passage))
    }
}

/// The first word after a name, if a verb follows it and it is no verb or adverb itself.
fn noun_before_verb(after_name: &str) -> Option<&str> {
    let rest = ["'s ", "\u{2019}s ", " "].iter().find_map(|gap| after_name.strip_prefix(gap))?;
    let mut words = rest.split_whitespace();
    let (word, next) = (words.next()?, words.next()?);
    let is_verb = |word: &str| word.ends_with("ed") || is_among(word, AUXILIARIES);
    let is_adverb = word.ends_with("ly") || is_among(word, ADVERBS);
    let is_noun = word.chars().all(char::is_lowercase) && !is_verb(word) && !is_adverb;
    (is_noun && is_verb(next)).then_some(word)
}

/// Whether `gap` can stand inside a name: a space, a hyphen or an initial.
fn joins(gap: &str) -> bool {
    match gap.trim().as_bytes() {
        [] | [b'-'] => true,
        [initial] | [initial, b'.'] => initial.is_ascii_uppercase(),
        _ => false,
    }
}

/// Room for one word before the name, as in "The painter Anton Brell".
const SUBJECT_KEYWORDS: usize = 2;

const AUXILIARIES: &[&str] = &[
    "are", "became", "can", "did", "does", "got", "had", "has", "have", "is", "was", "were", "will",
];

const ADVERBS: &[&str] = &[
    "already", "always", "first", "last", "later", "never", "now", "often", "once", "still", "then",
];
