//! Ties the documents of a corpus to the snapshot that the claim was opened on.

use openverdict_extract::media_type_of;
use openverdict_protocol::{
    Hash,
    corpus::{PROVIDER, Snapshot, Unread},
    evidence::Source,
    juror::Manifest,
    vote::Verdict,
};

use super::{Auditor, attempt::Setting};
use crate::{Case, CheckId::*, documents};

impl Auditor<'_> {
    /// `nonce` is that of the claim's opening.
    pub(super) fn snapshot(&mut self, frozen: Option<&Snapshot>, nonce: Hash) {
        if frozen.is_some() || Snapshot::is_promised_by(nonce) {
            let is_promised = frozen.is_some_and(|snapshot| snapshot.nonce() == nonce);
            self.checks.require(
                E3,
                is_promised,
                "its snapshot is not the one that the claim was opened on",
            );
        }
    }

    /// A page from a search of the seat of `manifest`.
    pub(super) fn discovered(&mut self, page: &Source, manifest: &Manifest, setting: &Setting) {
        match &manifest.independent {
            Some(seat) => self.admitted(page, &seat.search_provider, None),
            None => {
                let snapshot = setting.evidence.and_then(|evidence| evidence.snapshot.as_ref());
                self.admitted(page, &setting.docket.search_provider, snapshot);
            }
        }
    }

    pub(super) fn admitted(&mut self, page: &Source, provider: &str, snapshot: Option<&Snapshot>) {
        let url = &page.source_url;
        if page.commitment.is_some() && provider != PROVIDER {
            self.checks.fail(E3, format!("{url} is from the web, and the record lacks its bytes"));
        }
        if page.commitment.is_some() && !is_read_as_named(page) {
            self.checks.fail(E3, format!("{url} was not read as its name says"));
        }
        let is_placed = match snapshot {
            Some(snapshot) => snapshot.holds(page),
            None => page.commitment.as_ref().is_none_or(|it| it.inclusion.is_none()),
        };
        if !is_placed {
            self.checks.fail(E3, format!("{url} is not in the claim's snapshot"));
        }
    }

    /// The files that no juror could read, which a case names if it is UNRESOLVED.
    pub(super) fn unread(&mut self, case: &Case) -> Option<Unread> {
        case.verification.certificate().filter(|it| it.result == Verdict::Unresolved)?;
        let hash = case.snapshot()?.unread_hash?;
        self.checks.about("the claim");
        self.record(E3, "the list of unread files", hash)
    }

    /// Those excerpted documents that the case holds whole as well.
    pub(super) fn documents(&mut self, case: &Case) {
        for source in case.excerpted() {
            let raw = self.blobs.optional(source.content_hash);
            documents::compare(&source, raw, &mut self.extractions, self.checks);
        }
    }
}

/// Read as plain text, a page would show its hidden text, and read by the first extractors, its
/// struck text. Those never made a commitment.
fn is_read_as_named(document: &Source) -> bool {
    let Source { source_url, mime_type, parser_version, .. } = document;
    let is_its_type = match source_url.starts_with("corpus:") {
        true => media_type_of(source_url.as_ref()) == Some(mime_type),
        false => mime_type.starts_with("text/plain"),
    };
    is_its_type && !parser_version.ends_with("-v1")
}
