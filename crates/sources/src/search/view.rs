//! The words of documents, as terms, indexed by windows of a few sentences.

use std::collections::{BTreeSet, HashMap};

use tantivy::{
    DocSet, IndexWriter, ReloadPolicy, Searcher, SegmentReader, TERMINATED, Term, doc,
    query::Bm25StatisticsProvider,
    schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
    tokenizer::{
        AsciiFoldingFilter, Language, LowerCaser, RemoveLongFilter, SimpleTokenizer, Stemmer,
        StopWordFilter, TextAnalyzer,
    },
};

use crate::sentences::sentences;

/// An index as if it held some documents and had never held others, so that a ranking does not
/// depend on its history.
pub(crate) struct View {
    pub(crate) searcher: Searcher,
    /// For each window of each segment, its document's position, or [`NOBODY`].
    pub(crate) owners: Vec<Vec<u32>>,
    windows: u64,
    /// Of the fields `BODY` and `TITLE`.
    tokens: [u64; 2],
}

impl View {
    /// Of a few `(title, text)` pairs, in memory.
    pub(crate) fn of<'a>(texts: impl Iterator<Item = (&'a str, &'a str)>) -> tantivy::Result<Self> {
        let index = with_analyzer(tantivy::Index::create_in_ram(schema()));
        let (mut writer, mut keys) =
            (index.writer_with_num_threads(1, SMALLEST_WRITER_BYTES)?, Vec::new());
        for (key, (title, text)) in (0..).zip(texts) {
            add(&writer, key, title, text)?;
            keys.push(key);
        }
        writer.commit()?;
        Self::new(&index, &keys)
    }

    /// Sees the documents with these `keys`, whose positions it then goes by.
    pub(crate) fn new(index: &tantivy::Index, keys: &[u64]) -> tantivy::Result<Self> {
        let positions: HashMap<_, _> = keys.iter().copied().zip(0..).collect();
        let searcher = searcher(index)?;
        let (mut owners, mut windows, mut tokens) = (Vec::new(), 0, [0; 2]);
        for segment in searcher.segment_readers() {
            let mut owned = Vec::with_capacity(segment.max_doc() as usize);
            for run in keys_of(segment)?.chunk_by(PartialEq::eq) {
                let owner = run[0].and_then(|key| positions.get(&key)).unwrap_or(&NOBODY);
                owned.resize(owned.len() + run.len(), *owner);
            }
            let ids = || (0..).zip(&owned).filter(|(_, owner)| **owner != NOBODY).map(|it| it.0);
            windows += ids().count() as u64;
            for (total, field) in tokens.iter_mut().zip([BODY, TITLE]) {
                let lengths = segment.get_fieldnorms_reader(field)?;
                *total += ids().map(|id| u64::from(lengths.fieldnorm(id))).sum::<u64>();
            }
            owners.push(owned);
        }
        Ok(Self { searcher, owners, windows, tokens })
    }
}

impl Bm25StatisticsProvider for View {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        Ok(self.tokens[usize::from(field == TITLE)])
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.windows)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        let mut count = 0;
        for (segment, owners) in self.searcher.segment_readers().iter().zip(&self.owners) {
            let index = segment.inverted_index(term.field())?;
            let Some(mut ids) = index.read_postings(term, IndexRecordOption::Basic)? else {
                continue;
            };
            while ids.doc() != TERMINATED {
                count += u64::from(owners[ids.doc() as usize] != NOBODY);
                ids.advance();
            }
        }
        Ok(count)
    }
}

pub(crate) fn add(writer: &IndexWriter, key: u64, title: &str, text: &str) -> tantivy::Result<()> {
    let (sentences, title) = (sentences(text), part_ideographs(title));
    for first in (0..sentences.len().max(2) - 1).step_by(WINDOW - 1) {
        let window = &sentences[first..sentences.len().min(first + WINDOW)];
        let (Some(first), Some(last)) = (window.first(), window.last()) else { continue };
        writer.add_document(doc!(
            BODY => part_ideographs(&text[first.start..last.end]),
            TITLE => title.as_str(),
            KEY => key,
            START => first.start as u64,
            END => last.end as u64,
        ))?;
    }
    Ok(())
}

/// The key of each window's document, unless that was removed.
pub(crate) fn keys_of(segment: &SegmentReader) -> tantivy::Result<Vec<Option<u64>>> {
    let keys = segment.fast_fields().u64("key")?;
    Ok((0..segment.max_doc())
        .map(|id| keys.first(id).filter(|_| !segment.is_deleted(id)))
        .collect())
}

pub(crate) fn searcher(index: &tantivy::Index) -> tantivy::Result<Searcher> {
    let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
    Ok(reader.searcher())
}

pub(crate) fn with_analyzer(index: tantivy::Index) -> tantivy::Index {
    index.tokenizers().register(ANALYZER, analyzer());
    index
}

pub(crate) fn schema() -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(ANALYZER)
        .set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    for name in ["body", "title"] {
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing.clone()));
    }
    schema.add_u64_field("key", FAST | INDEXED);
    for name in ["start", "end"] {
        schema.add_u64_field(name, FAST);
    }
    schema.build()
}

// In the order that `schema` adds them.
pub(crate) const BODY: Field = Field::from_field_id(0);
pub(crate) const TITLE: Field = Field::from_field_id(1);
pub(crate) const KEY: Field = Field::from_field_id(2);
const START: Field = Field::from_field_id(3);
const END: Field = Field::from_field_id(4);

pub(crate) const NOBODY: u32 = u32::MAX;
pub(crate) const WINDOW: usize = 3;

const ANALYZER: &str = "english";
const SMALLEST_WRITER_BYTES: usize = 15_000_000;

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
fn part_ideographs(text: &str) -> String {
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
