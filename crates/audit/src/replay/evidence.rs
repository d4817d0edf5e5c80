//! The two freezes.

use openverdict_protocol::{
    Hash,
    claim::Docket,
    evidence::{self, EvidenceManifest, Fetched, Item, Source, SourceClass},
    rules::Frozen,
    slice::Span,
    versions::Conversation,
    web,
};

use super::{Auditor, observed::in_order};
use crate::CheckId::*;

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
}
