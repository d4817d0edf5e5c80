//! OpenVerdict's ledger on Sui, over gRPC.
//!
//! A read replays records through the rules, and must reach the head that the chain holds. A write
//! is simulated, signed, kept in the database and only then sent, so that an unknown outcome is
//! settled with the same bytes.
//!
//! [`SuiLedger`] is the ledger, and [`deploy`] publishes the Move packages. Blobs are the job of
//! `openverdict-walrus`.

mod bytecode;
mod deploy;
#[doc(hidden)]
pub mod layout;
mod ledger;
mod node;
mod read;
mod retries;
mod write;

pub use deploy::{Deployment, deploy};
pub use ledger::SuiLedger;
pub use node::{Endpoints, Network, Token, for_visitor};
pub use write::{
    DEFAULT_GAS_PRICE_FACTOR, Offer, OfferError, SignedOffer, Unsponsored, check_sponsored,
    has_published,
};

use openverdict_protocol::Id;
use sui_sdk_types::Address;

fn address(id: Id) -> Address {
    Address::new(id.0)
}

fn id_of(address: Address) -> Id {
    Id(address.into_inner())
}
