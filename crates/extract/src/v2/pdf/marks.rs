//! Tells raised footnote marks from exponents.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;

use super::letters::{ending, is_digit, is_letter, is_wide};

/// Raised text lies between these until the notes of its page are known.
pub(super) const RAISE: char = '\u{1}';
pub(super) const LOWER: char = '\u{2}';

/// What raised text looks like from the text before it, from least to most like a mark.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Look {
    /// An ordinal's ending, a trade mark, or part of a word.
    Inline,
    Numerator,
    /// After 10 or a unit, or negative.
    Power,
    /// After another number, a variable or a bracket.
    Doubtful,
    Mark,
}

/// The raised text of one page.
#[derive(Default)]
pub(super) struct Marks {
    /// For each label, the look of its likeliest use as a mark.
    likeliest: BTreeMap<String, Look>,
    notes: BTreeSet<String>,
}

impl Marks {
    pub(super) fn observe(&mut self, text: &str) {
        for (before, raised, after) in raised_parts(text).filter(|it| !it.0.is_empty()) {
            for label in labels(raised) {
                let known = self.likeliest.entry(label).or_insert(Look::Inline);
                *known = look(before, raised, after).max(*known);
            }
        }
    }

    /// The label that a line starts with, if it is raised or the page has it raised elsewhere.
    pub(super) fn label_of(&self, line: &str) -> Option<String> {
        if let Some(("", raised, _)) = raised_parts(line).next() {
            return labels(raised).next();
        }
        let line = line.trim_start_matches(['[', '(']);
        let number = &line[..line.find(|it| !is_digit(it)).unwrap_or(line.len())];
        let signs = &line[..line.find(|it| !is_sign(it)).unwrap_or(line.len())];
        let word = line.split([' ', ')', '.']).next().unwrap_or_default();
        let mut found = [number, signs, word].into_iter().flat_map(labels);
        found.find(|it| self.likeliest.contains_key(it) || it.starts_with(is_sign))
    }

    pub(super) fn add_note(&mut self, label: String) {
        self.notes.insert(label);
    }

    /// Drops the marks, and writes exponents after a `^`.
    pub(super) fn resolve(&self, text: &str, endnotes: &BTreeSet<String>) -> String {
        let Some((start, _)) = text.split_once(RAISE) else { return text.to_owned() };
        let mut out = start.to_owned();
        for (before, raised, after) in raised_parts(text) {
            let look = look(before, raised, after);
            let has_note = |label: String| {
                (self.notes.contains(&label) || endnotes.contains(&label))
                    && self.likeliest.get(&label).is_none_or(|it| *it <= look)
            };
            match look {
                _ if before.is_empty() => out.extend([raised, " "]),
                Look::Inline => out.push_str(raised),
                Look::Numerator => out.extend([" ", raised]),
                _ if look == Look::Mark
                    || look == Look::Doubtful && labels(raised).all(has_note) =>
                {
                    out.truncate(out.trim_ascii_end().len());
                    out.extend(
                        after.starts_with(|it| is_letter(it) || is_digit(it)).then_some(' '),
                    );
                }
                _ if raised.nfkc().ne(raised.chars()) => out.push_str(raised),
                _ => out.extend(["^", raised, if after.starts_with(is_digit) { " " } else { "" }]),
            }
            out.push_str(after);
        }
        out.replace([RAISE, LOWER], "")
    }
}

/// The text without the raised text that it ends with.
pub(super) fn without_last(text: &str) -> &str {
    let start = text.strip_suffix(LOWER).and_then(|it| it.rfind(RAISE));
    text[..start.unwrap_or(text.len())].trim_ascii_end()
}

/// Each raised text, between the text before it and the level text after it.
fn raised_parts(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    text.match_indices(RAISE).map(|(at, _)| {
        let part = text[at + 1..].split(RAISE).next().unwrap_or_default();
        let (raised, after) = part.split_once(LOWER).unwrap_or((part, ""));
        (ending(&text[..at]), raised.trim_ascii(), after)
    })
}

fn labels(raised: &str) -> impl Iterator<Item = String> {
    let labels = raised.split([',', ' ', '(', ')', '[', ']']).filter(|it| !it.is_empty());
    labels.map(|it| it.nfkc().map(|it| if it == '∗' { '*' } else { it }).collect())
}

fn look(before: &str, raised: &str, after: &str) -> Look {
    let raised: String = raised.nfkc().collect();
    let is_word = |it: char| is_letter(it) || is_digit(it);
    let base = before.rsplit(|it| !is_word(it)).next().unwrap_or_default();
    let unit = base.trim_start_matches(is_digit);
    let is_label = |it: String| {
        it.chars().all(|it| is_digit(it) || is_sign(it) || it == '-' || it == '–')
            || it.len() == 1 && it.starts_with(is_letter)
            || it.chars().all(|it| "ivx".contains(it))
    };
    let is_ordinal = matches!(&*raised, "e" | "o" | "º") && (unit.is_empty() || unit.len() == 1);
    if after.starts_with(['/', '⁄'])
        && after.chars().nth(1).is_some_and(is_digit)
        && unit.is_empty()
    {
        Look::Numerator
    } else if raised.starts_with(['-', '−', '–', '+']) && raised.contains(is_word) {
        Look::Power
    } else if is_ordinal && !base.is_empty()
        || !raised.contains(|it| is_digit(it) || is_sign(it)) && !labels(&raised).all(is_label)
        || !raised.contains(|it| is_word(it) || is_sign(it))
        || after.starts_with(is_letter) && (before.ends_with(' ') || !raised.contains(is_digit))
    {
        Look::Inline
    } else if !labels(&raised).all(is_label) {
        Look::Power
    } else if raised.starts_with('[')
        || raised.starts_with(is_sign) && (unit.is_empty() || base.chars().count() > 1)
    {
        Look::Mark
    } else if base == "10" || UNITS.split(' ').any(|it| it == unit) && matches!(&*raised, "2" | "3")
    {
        Look::Power
    } else if base.parse().is_ok_and(|year: u16| (1500..2100).contains(&year)) {
        Look::Mark
    } else if !base.is_empty()
        && unit.chars().count() <= 2
        && !base.ends_with(is_wide)
        && (unit.chars().count() < 2 || !after.is_empty() && !after.starts_with([' ', '.', ',']))
        || before.ends_with(')')
            && before.rsplit('(').next().is_some_and(|it| it.contains(['+', '−', '=']))
    {
        Look::Doubtful
    } else {
        Look::Mark
    }
}

fn is_sign(it: char) -> bool {
    "*∗⋆†‡§¶".contains(it)
}

const UNITS: &str = "m km cm mm dm nm µm μm ft in yd mi s sec mc м км см sin cos tan log";
