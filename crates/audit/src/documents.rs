//! Compares a case's slices with the files that they were cut from, for a reader who has those.

use std::collections::BTreeMap;

use openverdict_protocol::{Hash, evidence::Source};

use crate::{CheckId::E4, CheckStatus, Report, Status, checks::Checks, extractions::Extractions};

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
