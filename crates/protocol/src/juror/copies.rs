//! When two quotes come from one article, such as a wire story on two sites. It is part of
//! `conversation-v2`, and looks only at what the juror was shown, which is all that a record holds.

use std::{collections::HashMap, iter, ops::Range};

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
    words: Words,
    quote: Range<usize>,
}

impl Quoted {
    pub(super) fn new(shown: &str, quote: &str) -> Self {
        let (words, wanted) = (Words::of(shown), Words::of(quote));
        let start =
            (0..words.len()).find(|&at| words.get(at..words.len()).starts_with(&wanted.text));
        Self { quote: start.map_or(0..0, |start| start..start + wanted.len()), words }
    }

    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        self.stands_in(other) || other.stands_in(self)
    }

    /// Whether `other` has most of the words around the quote, or a long run that includes it.
    fn stands_in(&self, other: &Self) -> bool {
        let start = self.quote.start.saturating_sub(CONTEXT_WORDS);
        let context = start..self.words.len().min(self.quote.end + CONTEXT_WORDS);
        let own = || self.words.shingles(context.clone());
        let mut is_in_other: HashMap<_, _> = own().map(|shingle| (shingle, false)).collect();
        for shingle in other.words.shingles(0..other.words.len()) {
            is_in_other.entry(shingle).and_modify(|is_found| *is_found = true);
        }
        let mut is_shared = vec![false; context.len()];
        for (at, shingle) in own().enumerate() {
            if is_in_other[shingle] {
                is_shared[at..at + SHINGLE_WORDS].fill(true);
            }
        }
        let length = |at: usize| self.words.get(start + at..start + at + 1).len();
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

/// Folded words, each with a space after it. In a script without spaces, each letter is a word.
struct Words {
    text: String,
    /// Where each word starts, and where the last one's space ends.
    bounds: Vec<usize>,
}

impl Words {
    fn of(text: &str) -> Self {
        let folded = quote::fold(text);
        let (mut text, mut bounds) = (String::with_capacity(folded.len()), vec![0]);
        let mut letters = folded.chars().peekable();
        while let Some(first) = letters.find(|letter| letter.is_alphanumeric()) {
            text.push(first);
            if quote::in_spaced_word(first) {
                text.extend(iter::from_fn(|| letters.next_if(|&it| quote::in_spaced_word(it))));
            }
            text.push(' ');
            bounds.push(text.len());
        }
        Self { text, bounds }
    }

    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    fn get(&self, words: Range<usize>) -> &str {
        &self.text[self.bounds[words.start]..self.bounds[words.end]]
    }

    fn shingles(&self, words: Range<usize>) -> impl Iterator<Item = &str> {
        let bounds = self.bounds[words.start..=words.end].windows(SHINGLE_WORDS + 1);
        bounds.map(|it| &self.text[it[0]..it[SHINGLE_WORDS]])
    }
}
