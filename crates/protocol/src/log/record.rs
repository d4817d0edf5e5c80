//! An entry as Sui keeps it. The events are left out, since the rules give them again.
//!
//! A chain's head is the hash of the BCS of the domain string, the previous head, the [`Record`]
//! and a vector of [the bytes of each event](Event::to_bcs). The Move package computes the same
//! head, so a replay that reaches it has also reached the same events.

use serde::{Deserialize, Serialize};

use super::{Entry, Inputs, Place};
use crate::{
    Hash,
    rules::{Event, Rules},
};

const DOMAIN: &str = "OPENVERDICT_SUI_ENTRY_V1";

fixed_bytes!(
    /// A Walrus blob id, as the bytes of its base64 form. It is not the hash of the contents.
    BlobId, 32
);

/// The Walrus blob that holds what one step cites. A reader checks each blob in it against its hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Quilt {
    pub blob_id: BlobId,
    /// The first Walrus epoch in which it is no longer kept, unless it is renewed.
    pub end_epoch: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub index: u64,
    pub time_ms: u64,
    /// The BCS of the signed command.
    pub command: Vec<u8>,
    pub registry_head: Option<Hash>,
    pub seed: Option<Hash>,
    pub same_content_claims: Option<u32>,
    pub quilt: Option<Quilt>,
}

impl Record {
    pub fn of(entry: &Entry) -> Self {
        let Inputs { registry_head, seed, same_content_claims, quilt, .. } = entry.inputs;
        Self {
            index: entry.index,
            time_ms: entry.time_ms,
            command: entry.signed.to_bcs(),
            registry_head,
            seed,
            same_content_claims,
            quilt,
        }
    }

    pub fn place(&self) -> Place {
        Place { index: self.index, time_ms: self.time_ms }
    }

    pub fn inputs(&self) -> Inputs {
        let Self { registry_head, seed, same_content_claims, quilt, .. } = *self;
        Inputs { registry_head, seed_proof: None, seed, same_content_claims, quilt }
    }

    pub fn head(&self, previous: Hash, events: &[Event]) -> Hash {
        let rules = self.command.first().copied().and_then(Rules::from_code).unwrap_or(Rules::V1);
        let events: Vec<_> = events.iter().filter_map(|event| event.to_bcs(rules)).collect();
        Hash::of_bcs(&(DOMAIN, previous, self, events))
    }
}
