//! When two quotes come from one article, such as a wire story on two sites. It is part of
//! `conversation-v2`, and looks only at what the juror was shown, which is all that a record holds.

use std::{collections::BTreeSet, ops::Range};

use crate::quote;

/// Words count as shared where this many in a row are on both pages.
const SHINGLE_WORDS: usize = 4;
/// Each side of a quote.
const CONTEXT_WORDS: usize = 100;
/// Lengths are in bytes of words with a space each, which is fair to scripts without spaces too.
const MIN_SHARED: usize = 120;
const MIN_SHARED_PERCENT: usize = 60;
/// More than a short sentence.
const MIN_SHARED_RUN: usize = 160;

/// A quote among the words that were shown of its page.
pub(super) struct Quoted {
    words: Vec<String>,
    quote: Range<usize>,
}

impl Quoted {
    pub(super) fn new(shown: &str, quote: &str) -> Self {
        let (words, wanted) = (words(shown), words(quote));
        let start = (0..words.len()).find(|&at| words[at..].starts_with(&wanted));
        Self { quote: start.map_or(0..0, |start| start..start + wanted.len()), words }
    }

    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        self.stands_in(other) || other.stands_in(self)
    }

    /// Whether `other` has most of the words around the quote, or a long run that includes it.
    fn stands_in(&self, other: &Self) -> bool {
        let start = self.quote.start.saturating_sub(CONTEXT_WORDS);
        let context = &self.words[start..self.words.len().min(self.quote.end + CONTEXT_WORDS)];
        let shingles: BTreeSet<_> = other.words.windows(SHINGLE_WORDS).collect();
        let mut is_shared = vec![false; context.len()];
        for (at, shingle) in context.windows(SHINGLE_WORDS).enumerate() {
            if shingles.contains(shingle) {
                is_shared[at..at + SHINGLE_WORDS].fill(true);
            }
        }
        let length = |at: usize| context[at].len() + 1;
        let all = 0..context.len();
        let shared: usize = all.clone().filter(|&at| is_shared[at]).map(length).sum();
        let middle = self.quote.start.midpoint(self.quote.end) - start;
        let run = |words: &mut dyn Iterator<Item = usize>| -> usize {
            words.take_while(|&at| is_shared[at]).map(length).sum()
        };
        shared >= MIN_SHARED && 100 * shared >= MIN_SHARED_PERCENT * all.map(length).sum::<usize>()
            || run(&mut (0..middle).rev()) + run(&mut (middle..context.len())) >= MIN_SHARED_RUN
    }
}

/// In a script without spaces, each letter is a word.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut is_in_word) = (Vec::<String>::new(), false);
    for letter in quote::fold(text).chars() {
        let is_spaced = quote::in_spaced_word(letter);
        match words.last_mut().filter(|_| is_in_word && is_spaced) {
            Some(word) => word.push(letter),
            None => words.extend(letter.is_alphanumeric().then(|| letter.to_string())),
        }
        is_in_word = is_spaced;
    }
    words
}
