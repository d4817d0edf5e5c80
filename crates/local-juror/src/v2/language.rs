//! The models were trained and calibrated on English.

use whatlang::{Detector, Lang, Script};

use super::passages::is_row;
use crate::words::{is_keyword, is_name, words};

/// The language of a statement, if that is plainly not English.
pub(super) fn of_statement(text: &str) -> Option<&'static str> {
    let found = whatlang::detect(text).filter(|it| it.lang() != Lang::Eng)?;
    // One sentence seldom shows which of two close languages it is in, but shows that it is not English.
    let is_foreign = found.script() != Script::Latin
        || lacks_english(text)
            && Detector::with_allowlist(vec![Lang::Eng, found.lang()])
                .detect(text)
                .is_some_and(|it| it.lang() != Lang::Eng && it.is_reliable());
    is_foreign.then(|| found.lang().eng_name())
}

/// The same for a page, whose tables say little of its language.
pub(super) fn of_page(text: &str) -> Option<&'static str> {
    let prose: String = text.split_inclusive('\n').filter(|line| !is_row(line)).collect();
    whatlang::detect(&prose).filter(whatlang::Info::is_reliable).and_then(|_| of_statement(&prose))
}

fn lacks_english(text: &str) -> bool {
    // Names say nothing of the language around them.
    let is_plain = |word: &&str| !is_name(word) && word.chars().all(char::is_alphabetic);
    let plain: Vec<_> = words(text).filter(is_plain).collect();
    let english =
        plain.iter().filter(|word| word.len() > 1 && !is_keyword(word) && !SHARED.contains(word));
    plain.len() >= FEWEST_WORDS && english.count() * WORDS_PER_FUNCTION_WORD < plain.len()
}

/// English function words that are common in its neighbours too.
const SHARED: &[&str] = &["an", "as", "do", "in", "is", "on", "so"];
const FEWEST_WORDS: usize = 3;
/// English seldom goes longer without a word such as "the" or "was".
const WORDS_PER_FUNCTION_WORD: usize = 20;
