//! Canonical texts. Lengths and offsets count Unicode scalar values.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, OnceLock},
};

use crate::{Hash, quote};

/// The canonical text of one source, which is folded at most once however many quotes it meets.
#[derive(Debug)]
pub struct Text {
    text: String,
    chars: usize,
    folded: OnceLock<String>,
}

impl Text {
    pub fn new(text: String) -> Self {
        Self { chars: text.chars().count(), text, folded: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn chars(&self) -> usize {
        self.chars
    }

    /// Up to `limit` characters, starting at character `from`.
    pub fn slice(&self, from: usize, limit: usize) -> &str {
        head(&self.text[head(&self.text, from).len()..], limit)
    }

    pub fn has_quote(&self, quote: &str) -> bool {
        self.find_folded(quote).is_some()
    }

    /// The bytes of the text that are this quote, as the page spells it.
    pub fn locate(&self, quote: &str) -> Option<Range<usize>> {
        let found = self.find_folded(quote)?;
        let [start, end] = [found.start, found.end].map(|at| quote::unfold(&self.text, at));
        Some(start..start + self.text.get(start..end)?.trim_end().len())
    }

    fn find_folded(&self, quote: &str) -> Option<Range<usize>> {
        quote::find(self.folded.get_or_init(|| quote::fold(&self.text)), &quote::fold(quote))
    }
}

/// Texts by their hash. Records cite texts, and the state machines look them up here.
#[derive(Clone, Debug, Default)]
pub struct Texts(BTreeMap<Hash, Arc<Text>>);

impl Texts {
    pub fn insert(&mut self, text: String) -> Hash {
        let hash = Hash::of(&text);
        self.0.entry(hash).or_insert_with(|| Arc::new(Text::new(text)));
        hash
    }

    pub fn get(&self, hash: Hash) -> Result<&Arc<Text>, MissingText> {
        self.0.get(&hash).ok_or(MissingText(hash))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text with hash {0} is missing")]
pub struct MissingText(pub Hash);

/// The first `limit` characters of `text`.
pub fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}
