//! One document, from its raw bytes or its commitment to the text that a juror saw.

use openverdict_extract as extract;
use openverdict_protocol::{evidence::Source, web};

use super::Auditor;
use crate::CheckId::*;

impl Auditor<'_> {
    /// A document from outside, where [`Self::source`] also takes the protocol's own texts.
    pub(super) fn page(&mut self, page: &Source) {
        let Source { source_url, final_url, redirects, parser_version, .. } = page;
        // Taken verbatim, a page would show a juror its markup and hidden text.
        if parser_version == extract::VERBATIM {
            self.checks.fail(E2, format!("{source_url} was not put through an extractor"));
        }
        // The final URL decides which site a quote counts for.
        if web::site(redirects.first().unwrap_or(final_url)) != web::site(source_url) {
            self.checks.fail(E2, format!("no redirect leads from {source_url} to {final_url}"));
        }
        self.source(page);
    }

    /// Checks that a source's text is its document's. Loads that text if runs hold it whole.
    pub(super) fn source(&mut self, source: &Source) {
        let url = &source.source_url;
        let not_in_it = format!("what was shown of {url} is not in that document");
        if let Some(commitment) = &source.commitment {
            let is_proved = source.slice.as_ref().is_some_and(|slice| commitment.holds(slice));
            self.checks.require(E3, is_proved, &not_in_it);
            return;
        }
        if let Some(bytes) = self.blob(E2, &format!("the text of {url}"), source.canonical_hash)
            && source.slice.is_none()
            && self.texts.get(source.canonical_hash).is_err()
        {
            match str::from_utf8(bytes) {
                Ok(text) => _ = self.texts.insert(text.into()),
                Err(_) => self.checks.fail(E2, format!("the text of {url} is not UTF-8")),
            }
        }
        if let Some(raw) = self.blob(E2, &format!("the raw copy of {url}"), source.content_hash)
            && let Some(passages) = self.extractions.compare(E2, source, raw, self.checks)
            && let Some(slice) = &source.slice
        {
            self.checks.require(E3, slice.proof.is_none() && passages.has(slice), &not_in_it);
        }
    }
}
