//! What the Move packages do, told by the Rust rules.

mod court;
mod functions;
mod storage;
mod view;

use openverdict_protocol::{Hash, log::ReplayError, rules::Refusal};
use sui_sdk_types::{Address, StructTag, TypeTag};

pub use court::Court;
pub use functions::Function;
pub(crate) use functions::Parameter;

/// A call whose arguments have the right types, and its transaction.
pub struct Call {
    pub function: Function,
    /// `T`, or SUI for a function that has none.
    pub coin: TypeTag,
    pub claim: Option<Address>,
    /// The sum of the coins.
    pub payment: u64,
    pub command: Vec<u8>,
    pub question: Question,
    pub seed: Option<Hash>,
    pub sender: Address,
    pub transaction: Hash,
    /// That of every object which the transaction writes.
    pub version: u64,
    pub now_ms: u64,
}

/// What `ask` takes in place of a command.
#[derive(Clone, Default)]
pub struct Question {
    pub statement: String,
    pub criteria: Option<String>,
    pub not_before_ms: Option<u64>,
    /// These three come only from a contract's request.
    pub options: Vec<String>,
    pub source: Option<String>,
    pub deadline_ms: Option<u64>,
}

/// Those whose types a court has.
#[derive(Clone, Copy)]
pub struct Packages {
    pub registry: Address,
    pub verification: Address,
    pub court: Address,
}

/// What a call does outside the court.
#[derive(Clone)]
pub struct Receipt {
    pub events: Vec<(StructTag, Vec<u8>)>,
    pub payments: Vec<(Address, u64)>,
}

pub struct Abort(pub u64);

impl From<Refusal> for Abort {
    fn from(refusal: Refusal) -> Self {
        Self(refusal.code())
    }
}

impl From<ReplayError> for Abort {
    fn from(error: ReplayError) -> Self {
        match error {
            ReplayError::Refused(refusal) => refusal.into(),
            other => unreachable!("a court appends in order, and proves no seed: {other}"),
        }
    }
}
