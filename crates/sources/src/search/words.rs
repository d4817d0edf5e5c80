//! The terms by which a text is indexed and searched.

use std::collections::BTreeSet;

use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, RemoveLongFilter, SimpleTokenizer, Stemmer,
    StopWordFilter, TextAnalyzer,
};

pub(super) fn analyzer() -> TextAnalyzer {
    TextAnalyzer::builder(SimpleTokenizer::default())
        .filter(RemoveLongFilter::limit(80))
        .filter(AsciiFoldingFilter)
        .filter(LowerCaser)
        .filter(StopWordFilter::new(Language::English).expect("tantivy has English stop words"))
        .filter(Stemmer::new(Language::English))
        .build()
}

pub(super) fn analyze(analyzer: &mut TextAnalyzer, text: &str) -> BTreeSet<String> {
    let mut terms = BTreeSet::new();
    analyzer.token_stream(&part_ideographs(text)).process(&mut |token| {
        terms.insert(token.text.clone());
    });
    terms
}

/// Chinese and Japanese put no spaces between words, so each character counts as one.
pub(super) fn part_ideographs(text: &str) -> String {
    let mut parted = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' => {
                parted.extend([' ', character, ' '])
            }
            _ => parted.push(character),
        }
    }
    parted
}
