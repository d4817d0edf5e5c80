//! A ledger's log of signed commands. The embedded one is an RFC 6962 tree under a signed checkpoint.
//!
//! An inclusion proof shows that an entry is present, never that another is absent. So the entries
//! of each verification also form a hash [`Chain`], as do the registry's, the bank's and the
//! steps of the clock.

mod chain;
mod checkpoint;
mod clock;
mod note;
mod origin;
mod record;
mod witness;

use serde::{Deserialize, Serialize};

use crate::{
    Hash, Id, PublicKey, SeedProof, canonical,
    claim::Submission,
    rules::{ClaimAction, Command, Event, Signed},
};

pub use self::chain::Books;
pub use self::origin::prove_seed;
pub use self::origin::seed_of;
pub use chain::{Chain, Place, ReplayError};
pub use checkpoint::{Checkpoint, CheckpointError, TreeHasher};
pub use clock::{ClaimClock, ClockStep};
pub use note::{Cosignatures, Cosigned, KeyError, SignatureError, VerifierKey};
pub use origin::{Capabilities, Origin};
pub use record::{BlobId, Quilt, Record};
pub use witness::{AddCheckpoint, WitnessRefusal};

/// The embedded ledger is named by its public key.
pub fn ledger_id(key: PublicKey) -> Id {
    Id(key.0)
}

/// One accepted command. Its canonical JSON is the leaf of the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub version: u32,
    pub index: u64,
    pub time_ms: u64,
    /// The hash of the entry before it in its own chain.
    pub previous: Hash,
    pub signed: Signed,
    pub inputs: Inputs,
    pub events: Vec<Event>,
}

impl Entry {
    pub fn hash(&self) -> Hash {
        canonical::hash(self)
    }
}

/// What the ledger supplied to the rule from outside the command's own chain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inputs {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registry_head: Option<Hash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed_proof: Option<SeedProof>,
    /// From `sui::random`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<Hash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_content_claims: Option<u32>,
    /// Only on Sui, under the first rules. It was the word of whoever relayed the command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quilt: Option<Quilt>,
}

/// Which [`Inputs`] a command takes. Its entry has those and no others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    pub registry: bool,
    pub seed: bool,
    pub count: bool,
}

impl Needs {
    pub fn of(command: &Command) -> Self {
        let seed = matches!(command.action(), Some(ClaimAction::Draw | ClaimAction::Roll));
        let count = command.action() == Some(&ClaimAction::Finalize);
        let schedules = command.action() == Some(&ClaimAction::ScheduleDraw);
        Self { registry: seed || schedules || command.opens(), seed, count }
    }
}

/// An entry's bytes with the proof that a checkpoint covers them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Included {
    pub index: u64,
    pub entry: Vec<u8>,
    /// RFC 6962 audit path, in SHA-256.
    pub proof: Vec<[u8; 32]>,
}

/// All that a stranger needs of the log to check one verification.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub origin: Origin,
    /// On Sui it is empty, as is each entry's proof: a node confirms the entries.
    pub checkpoint: String,
    /// The verification's entries and the registry entries that they cite, in the log's order.
    pub entries: Vec<Included>,
    /// Only an export fills it.
    pub cosigned: Vec<Cosigned>,
}

impl Excerpt {
    /// The submission of a claim that was asked in words. No archive need hold it.
    pub fn asked(&self) -> Option<Submission> {
        let mut entries = self.entries.iter().flat_map(|it| canonical::read::<Entry>(&it.entry));
        entries.find_map(|entry| entry.signed.message.command.asked())
    }

    /// The quilts that its entries cite, oldest first.
    pub fn quilts(&self) -> Vec<Quilt> {
        let entries = self.entries.iter().flat_map(|it| canonical::read::<Entry>(&it.entry));
        let cited = |entry: Entry| match entry.signed.message.command {
            Command::Open { terms, .. } => terms.quilt.or(entry.inputs.quilt),
            Command::Claim { action: ClaimAction::Cite { quilt }, .. } => Some(quilt),
            _ => entry.inputs.quilt,
        };
        entries.filter_map(cited).collect()
    }
}
