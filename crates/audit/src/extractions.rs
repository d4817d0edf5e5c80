//! Extracts a document again, and compares what comes out with what a record says of it.

use std::collections::BTreeMap;

use openverdict_extract as extract;
use openverdict_protocol::{Hash, corpus::PassageTree, evidence::Source};

use crate::{
    CheckId::{self, V1},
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
