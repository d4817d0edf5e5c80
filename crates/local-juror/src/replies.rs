//! Fits the parts of a reply to the protocol's shapes and limits.

use openverdict_protocol::juror::Citation;

use crate::words::clip;

pub(crate) const MAX_URLS_PER_OPEN: usize = 16;
pub(crate) const MAX_URL_CHARS: usize = 4096;
const MIN_QUERY_CHARS: usize = 3;
const MAX_QUERY_CHARS: usize = 200;

/// Brings `text` within the length that the search action allows.
pub(crate) fn query(text: &str) -> String {
    format!("{:.<MIN_QUERY_CHARS$}", clip(text.trim(), MAX_QUERY_CHARS))
}

/// The pages of `citations`, each once.
pub(crate) fn cited_ids<'a>(citations: impl Iterator<Item = &'a Citation>) -> Vec<String> {
    let mut ids = Vec::new();
    for id in citations.map(|citation| &citation.evidence_id) {
        if !ids.contains(id) {
            ids.push(id.clone());
        }
    }
    ids
}
