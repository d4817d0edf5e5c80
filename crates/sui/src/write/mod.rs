//! From signed commands to executed transactions.

mod calls;
mod funding;
mod journal;
mod relay;
mod sponsor;
mod sweep;
mod wallet;
mod wallet_json;
mod writer;

pub use journal::has_published;
pub(crate) use relay::Relay;
pub use sponsor::{Unsponsored, check_sponsored};
pub use wallet::{Offer, OfferError, SignedOffer};
pub use writer::DEFAULT_GAS_PRICE_FACTOR;
pub(crate) use writer::{Job, Order, Writer};
