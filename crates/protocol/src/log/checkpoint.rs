//! Signed tree heads, as C2SP checkpoints in signed notes.

use signed_note::{Note, StandardVerifier, VerifierList};

use super::Included;
use crate::{Hash, PublicKey, SecretKey};

/// The signed-note code of Ed25519.
const ALGORITHM: u8 = 1;
/// Larger sizes are not exact in JSON, and overflow the tree's arithmetic.
pub(super) const MAX_SIZE: u64 = 1 << 53;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    pub size: u64,
    /// The RFC 6962 root, in SHA-256.
    pub root: [u8; 32],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    #[error("it is not a checkpoint in a signed note")]
    Malformed,
    #[error("it is not signed by the ledger key, and by that alone")]
    Signature,
}

impl Checkpoint {
    pub const EMPTY: Self = Self { size: 0, root: tlog_tiles::EMPTY_HASH.0 };

    pub fn sign(&self, key: &SecretKey) -> String {
        let name = origin(key.public());
        let text = self.text(&name);
        let id = signed_note::key_id(&name, &[&[ALGORITHM], &key.public().0[..]].concat());
        let note = signed_note::Signature::new(name, id, key.sign(&text).0.to_vec())
            .and_then(|signature| Note::new(&text, &[signature]))
            .expect("the origin is a valid key name, and a checkpoint a valid note");
        String::from_utf8(note.to_bytes()).expect("a note is text")
    }

    pub fn open(signed: &str, key: PublicKey) -> Result<Self, CheckpointError> {
        let name = origin(key);
        let note = Note::from_bytes(signed.as_bytes()).map_err(|_| CheckpointError::Malformed)?;
        let verifier = ed25519_dalek::VerifyingKey::from_bytes(&key.0)
            .ok()
            .and_then(|key| {
                StandardVerifier::new(&signed_note::new_ed25519_verifier_key(&name, &key)).ok()
            })
            .ok_or(CheckpointError::Signature)?;
        let (signatures, _) = note
            .verify(&VerifierList::new(vec![Box::new(verifier)]))
            .map_err(|_| CheckpointError::Signature)?;
        // A note may carry lines that nobody checks. Ours carries none.
        if !Note::new(note.text(), &signatures)
            .is_ok_and(|bare| bare.to_bytes() == signed.as_bytes())
        {
            return Err(CheckpointError::Signature);
        }
        let parsed = tlog_tiles::Checkpoint::from_bytes(note.text())
            .map_err(|_| CheckpointError::Malformed)?;
        let checkpoint = Self { size: parsed.size(), root: parsed.hash().0 };

        if checkpoint.text(&name) != note.text() || checkpoint.size > MAX_SIZE {
            return Err(CheckpointError::Malformed);
        }
        Ok(checkpoint)
    }

    /// Whether `proof` shows that its tree begins with that of `earlier`.
    pub fn extends(&self, earlier: Self, proof: &[Hash]) -> bool {
        if earlier.size == 0 {
            return earlier == Self::EMPTY
                && proof.is_empty()
                && (self.size > 0 || *self == earlier);
        }
        let proof = proof.iter().map(|it| tlog_tiles::Hash(it.0)).collect();
        let [root, earlier_root] = [self.root, earlier.root].map(tlog_tiles::Hash);
        tlog_tiles::check_tree(&proof, self.size, root, earlier.size, earlier_root).is_ok()
    }

    pub fn covers(&self, included: &Included) -> bool {
        let proof = included.proof.iter().copied().map(tlog_tiles::Hash).collect();
        let leaf = tlog_tiles::record_hash(&included.entry);
        tlog_tiles::check_record(
            &proof,
            self.size,
            tlog_tiles::Hash(self.root),
            included.index,
            leaf,
        )
        .is_ok()
    }

    fn text(&self, origin: &str) -> Vec<u8> {
        let checkpoint =
            tlog_tiles::Checkpoint::new(origin, self.size, tlog_tiles::Hash(self.root), "");
        checkpoint.expect("the origin is one line").to_bytes()
    }
}

pub(super) fn origin(key: PublicKey) -> String {
    format!("openverdict/{key}")
}

/// The root of a growing tree, from the roots of its complete subtrees.
#[derive(Debug, Default)]
pub struct TreeHasher {
    size: u64,
    peaks: Vec<tlog_tiles::Hash>,
}

impl TreeHasher {
    pub fn push(&mut self, entry: &[u8]) {
        // Each trailing one of the size is a subtree as large as the one being added.
        let merged = self.peaks.split_off(self.peaks.len() - self.size.trailing_ones() as usize);
        let peak = merged.into_iter().rfold(tlog_tiles::record_hash(entry), |right, left| {
            tlog_tiles::node_hash(left, right)
        });
        self.peaks.push(peak);
        self.size = self.size.strict_add(1);
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn root(&self) -> [u8; 32] {
        let root = self
            .peaks
            .iter()
            .copied()
            .rev()
            .reduce(|right, left| tlog_tiles::node_hash(left, right));
        root.unwrap_or(tlog_tiles::EMPTY_HASH).0
    }
}
