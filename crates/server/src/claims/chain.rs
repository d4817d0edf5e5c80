//! Where a claim is on Sui.

use openverdict_api::schema::Hex32;
use openverdict_ledger::OnChain;
use openverdict_protocol::{Id, rules::Event};
use serde::Serialize;
use utoipa::ToSchema;

/// Each URL is a page of an explorer, and is null on a local network.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChainPlaces {
    /// `mainnet`, `testnet`, `devnet` or `localnet`.
    network: &'static str,
    /// The shared `Claim`.
    pub(crate) claim: ChainObject,
    /// The frozen `Certificate`, which a contract reads. Null until there is one.
    pub(crate) certificate: Option<ChainObject>,
    /// Oldest first.
    pub(crate) transactions: Vec<ChainTransaction>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChainObject {
    #[schema(value_type = Hex32)]
    pub(crate) object_id: Id,
    pub(crate) url: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct ChainTransaction {
    pub(crate) digest: String,
    pub(crate) url: Option<String>,
    /// What it did, in words.
    pub(crate) step: &'static str,
}

impl ChainPlaces {
    pub(crate) fn of(chain: OnChain) -> Self {
        let object = |object_id| ChainObject { object_id, url: chain.object_url(object_id) };
        let transaction = |(digest, events): &(String, Vec<Event>)| ChainTransaction {
            digest: digest.clone(),
            url: chain.transaction_url(digest),
            step: events.iter().find_map(step).unwrap_or("Another step"),
        };
        Self {
            network: chain.network,
            claim: object(chain.claim_object),
            certificate: chain.certificate_object.map(object),
            transactions: chain.transactions.iter().map(transaction).collect(),
        }
    }
}

fn step(event: &Event) -> Option<&'static str> {
    Some(match event {
        Event::ClaimCreated { .. } => "Opened",
        Event::OutcomeProposed { .. } => "Proposed",
        Event::OutcomeChallenged { .. } => "Challenged",
        Event::VerdictProvisional { .. } => "Provisional verdict",
        Event::VerdictAppealed { .. } => "Appealed",
        Event::ClaimTooEarly { .. } => "Too early",
        Event::RehearingAsked { .. } => "Heard again",
        Event::EvidenceFrozen { .. } => "Evidence frozen",
        Event::SeedRolled { .. } | Event::DrawScheduled { .. } => "Roster fixed",
        Event::CommitteeSelected { .. } => "Jury drawn",
        Event::SeatAccepted { .. } | Event::SeatDeclined { .. } | Event::SeatReplaced { .. } => {
            "Offer answered"
        }
        Event::RunApproved { .. } | Event::VoteCommitted { .. } => "Votes sealed",
        Event::VoteRevealed { .. } => "Votes revealed",
        Event::TurnCalled { .. } | Event::TurnSpoken { .. } => "Debate",
        Event::VerificationVoided { .. } => "Voided",
        Event::VerificationRelaunched { .. } => "Relaunched",
        Event::ClaimFinalized(_) | Event::ClaimUnresolved(_) => "Certified",
        Event::VerificationGaveUp { .. } => "Given up",
        Event::ClaimCancelled { .. } => "Cancelled",
        _ => return None,
    })
}
