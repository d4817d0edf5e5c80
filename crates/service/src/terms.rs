//! The terms by which a statement is found: its words without case, accents or English endings.

use std::collections::BTreeSet;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

/// A board that was indexed under an earlier one is indexed again.
pub(crate) const TERMS_VERSION: u64 = 2;
const MAX_WORD_CHARS: usize = 40;

/// All that may find `text`.
pub(crate) fn of_statement(text: &str) -> BTreeSet<String> {
    terms(text, |run| run.windows(1).chain(run.windows(2)).map(String::from_iter).collect())
}

/// All that a statement must have to be found by `text`.
pub(crate) fn of_search(text: &str) -> BTreeSet<String> {
    terms(text, |run| run.windows(run.len().min(2)).map(String::from_iter).collect())
}

/// `cut` gives the terms of a run of a script that shows no word's end.
fn terms(text: &str, cut: fn(&[char]) -> Vec<String>) -> BTreeSet<String> {
    let (stemmer, mut terms) = (Stemmer::new(Algorithm::English), BTreeSet::new());
    let letters: Vec<char> = fold(text).chars().collect();
    for word in letters.split(|letter| !letter.is_alphanumeric()) {
        for run in word.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            if is_unspaced(run[0]) {
                terms.extend(cut(run));
            } else {
                let word = String::from_iter(run.iter().take(MAX_WORD_CHARS));
                terms.insert(stemmer.stem(&word).into());
            }
        }
    }
    terms
}

/// In lower case, without accents, optional vowel points, or characters that do not show.
pub fn fold(text: &str) -> String {
    let is_dropped = |letter: &char| {
        matches!(letter, '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{65f}')
            || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    let bare: String =
        text.nfkd().flat_map(char::to_lowercase).filter(|it| !is_dropped(it)).nfc().collect();
    // Unicode does not take these apart.
    let spelt = [
        ('ß', "ss"),
        ('æ', "ae"),
        ('œ', "oe"),
        ('ø', "o"),
        ('ł', "l"),
        ('đ', "d"),
        ('ı', "i"),
        ('ς', "σ"),
    ];
    spelt.into_iter().fold(bare, |text, (letter, plain)| text.replace(letter, plain))
}

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean joins its particles on.
fn is_unspaced(letter: char) -> bool {
    matches!(
        letter,
        '\u{e00}'..='\u{eff}'
            | '\u{1000}'..='\u{109f}'
            | '\u{1780}'..='\u{17ff}'
            | '\u{3005}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{20000}'..='\u{323af}'
    )
}
