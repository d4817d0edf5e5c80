//! Extracts a document again, and compares what comes out with what a record says of it.
//!
//! Compares a case's slices with the files that they were cut from, for a reader who has those.

use std::collections::BTreeMap;

use openverdict_extract as extract;
use openverdict_protocol::{Hash, corpus::PassageTree, evidence::Source};

use crate::{
    CheckId::{self, E4, V1},
    CheckStatus, Report, Status,
    checks::Checks,
};

/// How many times over a case's bytes may be extracted. A record could otherwise cite one large
/// page under a thousand media types.
const EXTRACTION_PASSES: usize = 4;

/// Five seats often open one page, which is extracted once.
pub(crate) struct Extractions {
    done: BTreeMap<(Hash, String, String), Result<Extracted, extract::Error>>,
    bytes_left: usize,
}

struct Extracted {
    text_hash: Hash,
    title: Option<String>,
    published: Option<String>,
    passages: PassageTree,
}

impl Extractions {
    pub(crate) fn for_input_of(bytes: usize) -> Self {
        Self { done: BTreeMap::new(), bytes_left: bytes.saturating_mul(EXTRACTION_PASSES) }
    }

    /// Notes under `id` whether `raw` gives `source`, and returns the passages that it gives.
    pub(crate) fn compare(
        &mut self,
        id: CheckId,
        source: &Source,
        raw: &[u8],
        checks: &mut Checks,
    ) -> Option<&PassageTree> {
        let url = &source.source_url;
        checks.same(id, &format!("the length of {url}"), &(raw.len() as u64), &source.byte_length);
        match self.of(source, raw) {
            Some(Ok(Extracted { text_hash, title, published, passages })) => {
                let what = format!("the hash of the text of {url}");
                checks.same(id, &what, text_hash, &source.canonical_hash);
                checks.same(id, &format!("the date of {url}"), published, &source.published_at);
                // A document with no title of its own goes by its file's name.
                if title.is_some() {
                    checks.same(id, &format!("the title of {url}"), title, &source.title);
                }
                return Some(passages);
            }
            Some(Err(error @ extract::Error::UnknownExtractor(_))) => {
                checks.unavailable(V1, format!("{url}: {error}"))
            }
            Some(Err(error)) => checks.fail(id, format!("{url}: {error}")),
            None => checks.unavailable(id, "the case asks for its pages to be read too many times"),
        }
        None
    }

    fn of(&mut self, source: &Source, raw: &[u8]) -> Option<&Result<Extracted, extract::Error>> {
        let key = (source.content_hash, source.parser_version.clone(), source.mime_type.clone());
        if !self.done.contains_key(&key) {
            self.bytes_left = self.bytes_left.checked_sub(raw.len())?;
        }
        Some(self.done.entry(key).or_insert_with(|| {
            let _memory = extract::Reservation::for_file(raw.len(), raw);
            let document = extract::replay(&source.parser_version, raw, &source.mime_type)?;
            let (text_hash, passages) = (Hash::of(&document.text), document.passage_tree(raw));
            Ok(Extracted {
                text_hash,
                title: document.title,
                published: document.published,
                passages,
            })
        }))
    }
}

#[doc(hidden)]
impl Report {
    /// Settles E4, given the bytes of those [excerpted](crate::Case::excerpted) documents that the
    /// reader has, by their URL and hash.
    pub fn compare_documents(&mut self, files: &BTreeMap<(String, Hash), Vec<u8>>) {
        let Some(case) = &self.case else { return };
        let mut checks = Checks::default();
        let mut extractions = Extractions::for_input_of(files.values().map(Vec::len).sum());
        for source in case.excerpted() {
            let raw =
                files.get(&(source.source_url.clone(), source.content_hash)).map(Vec::as_slice);
            compare(&source, raw, &mut extractions, &mut checks);
            if raw.is_none() && case.is_of_corpus(&source) {
                checks.unavailable(
                    E4,
                    "no file here has its name and its bytes; it may have changed",
                );
            }
        }
        let findings = checks.finish([].into_iter());
        if !findings.is_empty() {
            self.checks.retain(|row| row.id != E4 || row.status > CheckStatus::Pass);
        }
        self.checks.extend(findings);
        self.status = Status::of(&self.checks);
    }
}

pub(crate) fn compare(
    source: &Source,
    raw: Option<&[u8]>,
    extractions: &mut Extractions,
    checks: &mut Checks,
) {
    checks.about(source.source_url.clone());
    let Some((raw, recorded)) = raw.zip(source.commitment.as_ref()) else {
        return checks.skip(E4, "the case holds only its slices; `audit --corpus` reads the file");
    };
    if let Some(passages) = extractions.compare(E4, source, raw, checks) {
        let found = passages.commitment();
        let (expected, recorded) =
            ((found.root, found.passages), (recorded.root, recorded.passages));
        checks.same(E4, "the commitment to its passages", &expected, &recorded);
    }
}
