//! The two freezes, and each document in a record: from its bytes or its commitment to what a juror saw.

use openverdict_extract as extract;
use openverdict_extract::media_type_of;
use openverdict_protocol::{
    Hash,
    claim::Docket,
    corpus::{PROVIDER, Snapshot, Unread},
    evidence::{self, EvidenceManifest, Fetched, Item, Source, SourceClass},
    juror::Manifest,
    rules::Frozen,
    slice::Span,
    versions::Conversation,
    vote::Verdict,
    web,
};

use super::{Auditor, attempt::Setting, rerun::in_order};
use crate::{Case, CheckId::*, extractions};

const PROTOCOL_TEXTS: [&str; 5] = [
    evidence::OBJECTION_URL,
    evidence::STATEMENT_URL,
    evidence::SUBMITTED_TEXT_URL,
    evidence::ROUND_ONE_URL,
    evidence::DEBATE_URL,
];

impl Auditor<'_> {
    /// The manifest that `frozen` cites, with its texts loaded.
    pub(super) fn frozen(&mut self, frozen: &Frozen) -> Option<EvidenceManifest> {
        let manifest: EvidenceManifest =
            self.record(S4Manifest, "the evidence manifest", frozen.manifest_hash)?;
        match manifest.root() {
            Ok(root) => _ = self.checks.same(S4Manifest, "the evidence root", &frozen.root, &root),
            Err(error) => self.checks.fail(S4Manifest, error.to_string()),
        }
        self.checks.same(
            S4Manifest,
            "the number of items",
            &frozen.source_count.into(),
            &manifest.items.len(),
        );
        self.checks.require(
            S4Manifest,
            self.origin.capabilities().has_own_clock || manifest.frozen_at_ms <= frozen.at_ms,
            "it is dated after its freeze",
        );
        if manifest.items.len() > evidence::MAX_ITEMS {
            return None;
        }
        for Item { source, source_class, .. } in &manifest.items {
            // A juror's page is dated by that juror's clock, and checked with its run.
            if *source_class != SourceClass::Discovered {
                self.retrieved_by(source, frozen.at_ms.max(manifest.frozen_at_ms));
            }
            if PROTOCOL_TEXTS.contains(&source.source_url.as_str()) {
                self.source(source);
            } else {
                self.page(source);
            }
        }
        Some(manifest)
    }

    pub(super) fn first_evidence(
        &mut self,
        frozen: &Frozen,
        docket: &Docket,
        nonce: Hash,
        starts_at_ms: u64,
    ) -> Option<EvidenceManifest> {
        let manifest = self.frozen(frozen)?;
        let behaviour = self.behaviour(&manifest.versions())?;
        let timely = self.origin.capabilities().has_own_clock
            || in_order(starts_at_ms, manifest.frozen_at_ms);
        self.checks.require(S4Manifest, timely, "it is dated before its attempt");
        let is_page_at = |source: &Source, url: &String| match behaviour.conversation {
            Conversation::V1 => source.source_url == *url,
            Conversation::V2 => web::normal_url(url).as_ref() == Some(&source.source_url),
        };
        let fetched =
            |url: &String| match manifest.items.iter().find(|it| is_page_at(&it.source, url)) {
                Some(item) => Fetched::Found(item.source.clone()),
                None => {
                    let omission = manifest.omitted.iter().find(|omission| omission.url == *url);
                    Fetched::Error(
                        omission.map(|omission| omission.reason.clone()).unwrap_or_default(),
                    )
                }
            };
        let pages = docket.submission.urls.iter().map(fetched).collect();
        let expected = EvidenceManifest {
            snapshot: manifest.snapshot.clone(),
            ..EvidenceManifest::first(docket, pages, manifest.frozen_at_ms).under(behaviour)
        };
        self.checks.same(E1, "the first evidence manifest", &expected, &manifest);
        self.snapshot(manifest.snapshot.as_ref(), nonce);
        for Item { source, .. } in &manifest.items {
            if docket.submission.urls.iter().any(|url| is_page_at(source, url)) {
                let is_opening = match behaviour.conversation {
                    Conversation::V1 => source.slice.is_none() && source.commitment.is_none(),
                    Conversation::V2 => {
                        source.slice.as_ref().is_some_and(|it| it.answers(Span::OPENING))
                    }
                };
                self.checks.require(
                    E1,
                    is_opening,
                    "it does not hold the start of a submitted page",
                );
            }
            // Any other submitted page is the web's.
            if source.commitment.is_some() {
                self.admitted(source, &docket.search_provider, manifest.snapshot.as_ref());
            }
        }
        Some(manifest)
    }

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

/// Ties the documents of a corpus to the snapshot that the claim was opened on.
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

    fn admitted(&mut self, page: &Source, provider: &str, snapshot: Option<&Snapshot>) {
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
            extractions::compare(&source, raw, &mut self.extractions, self.checks);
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
