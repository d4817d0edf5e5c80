//! Frozen evidence: its manifest, ids and Merkle root.

use serde::{Deserialize, Serialize};

use crate::{
    Hash, Id,
    claim::Docket,
    corpus::{Commitment, Snapshot},
    slice::Slice,
    versions::{Behaviour, Versions},
    vote::Phase,
};

pub const STATEMENT_URL: &str = "urn:openverdict:claim-statement";
pub const SUBMITTED_TEXT_URL: &str = "urn:openverdict:submitted-text";
pub const OBJECTION_URL: &str = "urn:openverdict:challenge-reason";
pub const ROUND_ONE_URL: &str = "urn:openverdict:round-1-public-record";
pub const DEBATE_URL: &str = "urn:openverdict:deliberation-transcript";

/// Starts the error of a page whose trouble may pass, as a dead link's will not.
pub const OUTAGE: &str = "out of reach for now: ";

/// The extractor whose text is the UTF-8 bytes unchanged.
pub const VERBATIM: &str = "verbatim-v1";

/// One document as it was retrieved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub source_url: String,
    pub final_url: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub redirects: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub mime_type: String,
    pub parser_version: String,
    pub byte_length: u64,
    pub content_hash: Hash,
    pub canonical_hash: Hash,
    pub retrieved_at: u64,
    /// The date that the document states.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    /// Present for a document of a corpus, of which the record holds only slices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commitment: Option<Commitment>,
    /// What was shown of it here. The protocol's own texts have none, nor has a page under
    /// `conversation-v1`: a run holds those whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice: Option<Slice>,
}

impl Source {
    /// A text that the protocol itself puts in evidence.
    pub(crate) fn verbatim(url: &str, text: &str, at_ms: u64) -> Self {
        let hash = Hash::of(text);
        Self {
            source_url: url.into(),
            final_url: url.into(),
            redirects: Vec::new(),
            title: None,
            mime_type: "text/plain".into(),
            parser_version: VERBATIM.into(),
            byte_length: text.len() as u64,
            content_hash: hash,
            canonical_hash: hash,
            retrieved_at: at_ms,
            published_at: None,
            commitment: None,
            slice: None,
        }
    }

    /// The blobs that a record holds for it: its raw bytes and its canonical text, or none.
    pub fn blobs(&self) -> Vec<Hash> {
        match self.commitment {
            Some(_) => Vec::new(),
            None => vec![self.content_hash, self.canonical_hash],
        }
    }

    pub fn without_slice(&self) -> Self {
        Self { slice: None, ..self.clone() }
    }
}

/// What came of asking the outside world for something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fetched<T> {
    Found(T),
    Error(String),
}

coded_enum!(SourceClass {
    UserSubmitted = 1 "USER_SUBMITTED",
    Discovered = 2 "DISCOVERED",
    Protocol = 3 "PROTOCOL",
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub evidence_id: String,
    pub source_class: SourceClass,
    #[serde(flatten)]
    pub source: Source,
}

impl Item {
    /// Whether it is the debate's transcript. A page cannot pass for it by its URL.
    pub fn is_debate(&self) -> bool {
        self.source_class == SourceClass::Protocol && self.source.source_url == DEBATE_URL
    }

    /// The id covers the content, because two seats may get different bytes from one URL.
    pub fn discovered(claim: Id, source: Source) -> Self {
        let label = format!("discovered:{claim}:1:{}:{}", source.source_url, source.content_hash);
        Self::labelled(&label, SourceClass::Discovered, source)
    }

    fn labelled(label: &str, source_class: SourceClass, source: Source) -> Self {
        Self { evidence_id: Id::of_label(label).to_string(), source_class, source }
    }

    pub fn leaf(&self) -> Leaf {
        Leaf {
            evidence_id: self.evidence_id.clone(),
            content_hash: self.source.content_hash,
            canonical_hash: self.source.canonical_hash,
        }
    }
}

/// A submitted URL that is not in evidence, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Omission {
    pub url: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceManifest {
    pub version: u32,
    #[serde(rename = "claimId")]
    pub attempt_id: Id,
    pub phase: Phase,
    pub frozen_at_ms: u64,
    pub items: Vec<Item>,
    pub omitted: Vec<Omission>,
    /// Absent in version 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versions: Option<Versions>,
    /// The one that the claim's opening commits to, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Snapshot>,
}

impl EvidenceManifest {
    /// Phase one: the statement, the submitted text, a challenger's reason, then `pages`, one for each submitted URL.
    pub fn first(docket: &Docket, pages: Vec<Fetched<Source>>, at_ms: u64) -> Self {
        let Docket { attempt_id: claim, submission, .. } = docket;
        let submitted =
            |label: String, source| Item::labelled(&label, SourceClass::UserSubmitted, source);
        let statement = Source::verbatim(STATEMENT_URL, &submission.statement, at_ms);
        let mut manifest = Self {
            version: Behaviour::CURRENT.record_version(),
            attempt_id: *claim,
            phase: Phase::One,
            frozen_at_ms: at_ms,
            items: vec![submitted(format!("statement:{claim}:1"), statement)],
            omitted: Vec::new(),
            versions: Some(Behaviour::CURRENT.into()),
            snapshot: None,
        };
        if let Some(text) = &submission.text {
            let source = Source::verbatim(SUBMITTED_TEXT_URL, text, at_ms);
            manifest.admit(submitted(format!("text:{claim}:1"), source));
        }
        if let Some(reason) = &docket.objection {
            let source = Source::verbatim(OBJECTION_URL, reason, at_ms);
            manifest.admit(submitted(format!("challenge:{claim}:1"), source));
        }
        for ((n, url), page) in (1..).zip(&submission.urls).zip(pages) {
            let reason = match page {
                Fetched::Error(reason) => reason,
                Fetched::Found(source) => {
                    let item = submitted(format!("url:{claim}:1:url-{n}:{url}"), source);
                    match manifest.admit(item) {
                        Some(_) => "it repeats an earlier item".into(),
                        None => continue,
                    }
                }
            };
            manifest.omitted.push(Omission { url: url.clone(), reason });
        }
        manifest
    }

    /// The same evidence, for an attempt under `behaviour`.
    pub fn under(self, behaviour: Behaviour) -> Self {
        let versions = (behaviour != Behaviour::FIRST).then(|| behaviour.into());
        Self { version: behaviour.record_version(), versions, ..self }
    }

    /// Those of the attempt's runs and its debate.
    pub fn versions(&self) -> Versions {
        self.versions.clone().unwrap_or_else(|| Behaviour::FIRST.into())
    }

    /// Adds `item`, unless it repeats an item, whose id is then returned.
    pub(crate) fn admit(&mut self, item: Item) -> Option<String> {
        let leaf = item.leaf();
        let twin = self.items.iter().find(|held| held.leaf().repeats(&leaf));
        let twin = twin.map(|held| held.evidence_id.clone());
        if twin.is_none() {
            self.items.push(item);
        }
        twin
    }

    pub fn root(&self) -> Result<Hash, RootError> {
        root(self.items.iter().map(Item::leaf).collect())
    }
}

/// `EvidenceLeafV1`. In BCS: three byte vectors, the first being the id as text, `0x` included.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Leaf {
    pub evidence_id: String,
    pub content_hash: Hash,
    pub canonical_hash: Hash,
}

impl Leaf {
    fn hash(&self) -> Hash {
        Hash::of_bcs(&[self.evidence_id.as_bytes(), &self.content_hash.0, &self.canonical_hash.0])
    }

    fn repeats(&self, other: &Self) -> bool {
        self.evidence_id == other.evidence_id
            || self.content_hash == other.content_hash
            || self.canonical_hash == other.canonical_hash
    }
}

/// More than both rounds can gather under any tool policy that the protocol accepts.
pub const MAX_ITEMS: usize = 256;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RootError {
    #[error("evidence needs 1 to {MAX_ITEMS} items, and has {0}")]
    Count(usize),
    #[error("evidence item {0} repeats the id or the content of another")]
    Duplicate(String),
}

/// An odd node is paired with itself, so `[A, B, C]` and `[A, B, C, C]` would share a root if
/// duplicates were allowed.
pub fn root(mut leaves: Vec<Leaf>) -> Result<Hash, RootError> {
    if !(1..=MAX_ITEMS).contains(&leaves.len()) {
        return Err(RootError::Count(leaves.len()));
    }
    leaves.sort_by(|a, b| a.evidence_id.cmp(&b.evidence_id));
    for (index, leaf) in leaves.iter().enumerate() {
        if leaves[..index].iter().any(|earlier| earlier.repeats(leaf)) {
            return Err(RootError::Duplicate(leaf.evidence_id.clone()));
        }
    }
    let mut level: Vec<Hash> = leaves.iter().map(Leaf::hash).collect();
    while level.len() > 1 {
        let parent = |pair: &[Hash]| Hash::of_parts(&[&pair[0].0, &pair[pair.len() - 1].0]);
        level = level.chunks(2).map(parent).collect();
    }
    Ok(level[0])
}
