//! The JSON that OpenVerdict's server and its client exchange, with the schemas that describe it.
//!
//! A [`FactCheck`] is answered with [`Accepted`], and then has [`ClaimEvent`]s. The other types are
//! the list of claims, reviews and the ledger's routes. An answer that only the server's own pages and
//! outside programs read stays beside its route, in `openverdict-server`.

mod claims;
mod ledger;
mod reviews;
pub mod schema;

pub use self::{claims::*, ledger::*, reviews::*};
