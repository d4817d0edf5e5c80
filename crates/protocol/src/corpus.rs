//! How a record commits to private documents, while it holds only the slices that jurors read.
//!
//! A claim's opening commits to a [`Snapshot`], which is a Merkle tree of documents. Each document
//! has a [`Commitment`], which is a Merkle tree of its passages.

use serde::{Deserialize, Serialize};

use crate::{
    Hash, canonical,
    evidence::Source,
    merkle,
    slice::{Passage, Proof, Slice},
};

/// The search provider that a claim's terms name if it is heard on documents.
pub const PROVIDER: &str = "corpus";

/// Starts the nonce of an opening that commits to a snapshot, so that none can be left unnamed later.
const NONCE_MARK: &[u8; 8] = b"snapshot";

/// The documents that a claim is heard on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// Of each document's [`leaf`], in order of URL.
    pub root: Hash,
    pub documents: u32,
    /// Of the [`Unread`], if a file was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread_hash: Option<Hash>,
    /// Makes each claim's nonce its own.
    pub salt: Hash,
}

impl Snapshot {
    /// The nonce of the opening, from which the claim's id follows. The commitment goes there
    /// because a package on Sui can never add a field to its terms.
    pub fn nonce(&self) -> Hash {
        let mut nonce = canonical::hash(self);
        nonce.0[..NONCE_MARK.len()].copy_from_slice(NONCE_MARK);
        nonce
    }

    pub fn is_promised_by(nonce: Hash) -> bool {
        nonce.0.starts_with(NONCE_MARK)
    }

    pub fn holds(&self, document: &Source) -> bool {
        let inclusion = document.commitment.as_ref().and_then(|it| it.inclusion.as_ref());
        inclusion.is_some_and(|Inclusion { index, path }| {
            merkle::proved_root(self.documents as usize, *index as usize, &[leaf(document)], path)
                == Some(self.root)
        })
    }
}

/// Covers all of `document` that is the same for every claim and every slice.
pub fn leaf(document: &Source) -> Hash {
    let commitment = document.commitment.clone().map(|it| Commitment { inclusion: None, ..it });
    let lasting = Source { retrieved_at: 0, commitment, ..document.without_slice() };
    merkle::leaf(canonical::to_string(&lasting).as_bytes())
}

/// The files of a snapshot that no juror could read. Only an UNRESOLVED case discloses them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unread {
    pub version: u32,
    /// Keeps the names from being guessed from the hash.
    pub salt: Hash,
    /// The first hundred, documents before files of other kinds.
    pub files: Vec<UnreadFile>,
    pub total: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnreadFile {
    pub url: String,
    pub reason: String,
}

/// Stands in a record for a document's bytes and text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commitment {
    pub root: Hash,
    pub passages: u32,
    /// Absent if the claim has no snapshot, or the document is an independent seat's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inclusion: Option<Inclusion>,
}

/// A document's place in its snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inclusion {
    pub index: u32,
    pub path: Vec<Hash>,
}

impl Commitment {
    pub fn holds(&self, slice: &Slice) -> bool {
        let proof = slice.proof.as_ref().filter(|it| it.salts.len() == slice.passages.len());
        let Some(Proof { salts, path }) = proof else { return false };
        let leaves = slice.placed().zip(salts);
        let leaves: Vec<_> = leaves
            .map(|((from, it), salt)| passage_leaf(it, from, slice.total_chars, *salt))
            .collect();
        merkle::proved_root(self.passages as usize, slice.first as usize, &leaves, path)
            == Some(self.root)
    }
}

/// What the holder of a document proves its slices from.
pub struct PassageTree {
    /// The salts follow from the file, so its holder can check them, and nobody else can guess a
    /// short passage from its hash in a proof.
    secret: Hash,
    tree: merkle::Tree,
}

impl PassageTree {
    pub fn new(raw: &[u8], passages: impl Iterator<Item = Passage>, total_chars: u32) -> Self {
        let secret = Hash::of_parts(&[b"OPENVERDICT_PASSAGE_SALT_V1", raw]);
        let mut from = 0;
        let leaves = (0..).zip(passages).map(|(index, passage)| {
            let leaf = passage_leaf(&passage, from, total_chars, salt(secret, index));
            from += passage.chars();
            leaf
        });
        Self { secret, tree: merkle::Tree::new(leaves.collect()) }
    }

    pub fn commitment(&self) -> Commitment {
        Commitment { root: self.tree.root(), passages: self.tree.size() as u32, inclusion: None }
    }

    /// Whether the passages of `slice` are the document's, at the place that it says.
    pub fn has(&self, slice: &Slice) -> bool {
        let end = u64::from(slice.first).saturating_add(slice.passages.len() as u64);
        !slice.passages.is_empty()
            && end <= self.tree.size() as u64
            && self.commitment().holds(&self.prove(slice.clone()))
    }

    /// `slice` must have been cut from the same passages.
    pub fn prove(&self, slice: Slice) -> Slice {
        let run = slice.first..slice.first + slice.passages.len() as u32;
        let path = self.tree.prove(run.start as usize..run.end as usize);
        let salts = run.map(|index| salt(self.secret, index)).collect();
        Slice { proof: Some(Proof { salts, path }), ..slice }
    }
}

fn salt(secret: Hash, index: u32) -> Hash {
    Hash::of_parts(&[&secret.0, &index.to_le_bytes()])
}

fn passage_leaf(passage: &Passage, from: u32, total_chars: u32, salt: Hash) -> Hash {
    let passage = canonical::to_string(passage);
    let parts = [&salt.0[..], &from.to_le_bytes(), &total_chars.to_le_bytes(), passage.as_bytes()];
    merkle::leaf(&parts.concat())
}
