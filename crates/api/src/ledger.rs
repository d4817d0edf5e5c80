//! What the routes under `/api/ledger` take and give.

use std::collections::BTreeMap;

use openverdict_protocol::{
    Hash, Id, PublicKey,
    juror::Manifest,
    rules::{Account, Event, Payout, Registry, SeatBook, Signed},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::{Hex32, SignedCommand};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LedgerIdentity {
    /// `embedded` or `sui`.
    pub kind: String,
    /// What commands are signed over: the ledger's key, or the court's id. It is the server's word.
    #[schema(value_type = Hex32)]
    pub ledger_key: PublicKey,
    /// On Sui, the Move package as it was first published.
    #[schema(value_type = Option<Hex32>)]
    pub package: Option<Id>,
    /// The server's time, from which to count a command's expiry.
    pub now_ms: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LatestCheckpoint {
    /// A C2SP checkpoint in a signed note.
    pub checkpoint: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LogPage {
    /// The exact bytes of each entry, which are canonical JSON.
    pub entries: Vec<String>,
    /// The `from` of the next page. The log ends at a page with no entries.
    pub next: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FoundVerifications {
    #[schema(value_type = Vec<Hex32>)]
    pub ids: Vec<Id>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LogExcerpt {
    /// It covers the entries. On Sui it is empty, as is each proof.
    pub checkpoint: String,
    /// The verification's own, those of the registry that they cite, and the clock's steps among them.
    pub entries: Vec<ProvenEntry>,
    /// What is added to the server's time to give this verification's. It is 0 unless the ledger's
    /// clock was stepped while the verification was open.
    #[serde(default)]
    pub clock_offset_ms: i64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ProvenEntry {
    pub index: u64,
    /// Its exact bytes.
    pub entry: String,
    /// An RFC 6962 audit path.
    #[schema(value_type = Vec<Hex32>)]
    pub proof: Vec<Hash>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RegistryState {
    /// Null until it is founded. A change is signed over its `sequence`.
    #[schema(value_type = Option<Object>)]
    pub registry: Option<Registry>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SeatBooks {
    /// By `agentProfileId`. A seat's `duties` are the verifications that have drawn it.
    #[schema(value_type = Object)]
    pub seats: BTreeMap<Id, SeatBook>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Holdings {
    /// Its `balance`, and the `nonce` of its next bank command.
    #[schema(value_type = Object)]
    pub account: Account,
    /// The payouts that it has not withdrawn.
    #[schema(value_type = Vec<Object>)]
    pub tickets: Vec<Payout>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdmissionRequest {
    /// As `openverdict juror --manifest` writes it.
    #[schema(value_type = Object)]
    pub manifest: Manifest,
    /// The one key that may stake the seat.
    #[schema(value_type = Hex32)]
    pub staker: PublicKey,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignedCommands {
    /// Each is `{message, signer, signature}`, as in a ledger entry. Only a seat sends two.
    #[schema(value_type = Vec<SignedCommand>, min_items = 1, max_items = 2)]
    pub commands: Vec<Signed>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Relayed {
    /// What the commands did, as in their ledger entries.
    #[schema(value_type = Vec<Object>)]
    pub events: Vec<Event>,
}
