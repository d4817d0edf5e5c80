//! Where OpenVerdict's signed commands are ordered, judged by the rules and kept.
//!
//! [`Ledger`] is the trait, and says what each ledger can do. [`EmbeddedLedger`] is a signed log in
//! the database, and `openverdict-sui` has the other. It stores no blobs, and has no rules of its
//! own.

mod clock;
mod embedded;

use std::collections::BTreeMap;

use openverdict_protocol::{
    Hash, Id, PublicKey, SecretKey,
    log::{Capabilities, Excerpt, Origin, ReplayError},
    rules::{Account, Event, Payout, Refusal, Registry, SeatBook, Signed, Verification},
};

pub use clock::SystemClock;
pub use embedded::{Changes, EmbeddedLedger, Witness, WitnessReply};

#[async_trait::async_trait]
pub trait Ledger: Send + Sync {
    /// What commands for this ledger are signed over.
    fn id(&self) -> Id;

    fn origin(&self) -> Origin {
        Origin::Embedded(PublicKey(self.id().0))
    }

    fn capabilities(&self) -> Capabilities {
        self.origin().capabilities()
    }

    /// Its whole log, if that is kept in this process's database.
    fn log(&self) -> Option<&EmbeddedLedger> {
        None
    }

    /// Applies one command. It is durable when this returns.
    async fn submit(&self, signed: Signed) -> Result<Vec<Event>, Error> {
        self.submit_batch(Batch::of(vec![signed])).await
    }

    /// Applies the commands in order, up to the first that is refused. On Sui they are one
    /// transaction, so a refusal undoes those before it too.
    async fn submit_batch(&self, batch: Batch) -> Result<Vec<Event>, Error>;

    /// The registry now, if it has been founded.
    async fn registry(&self) -> Result<Option<Registry>, Error>;

    /// The registry as it was when `head` was its latest entry.
    async fn registry_at(&self, head: Hash) -> Result<Registry, Error>;

    async fn verification(&self, id: Id) -> Result<Verification, Error>;

    /// How far a verification's time is ahead of the ledger's. It is zero unless the clock was
    /// [stepped](openverdict_protocol::log::ClockStep) while the verification was open.
    async fn clock_offset_ms(&self, id: Id) -> Result<i64, Error> {
        self.log().map_or(Ok(0), |log| log.clock_offset_ms(id))
    }

    /// The type of the coin that a verification's amounts are in, if that is not SUI.
    async fn foreign_coin(&self, _id: Id) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// Nothing unless the ledger is a public chain.
    async fn on_chain(&self, _id: Id) -> Result<Option<OnChain>, Error> {
        Ok(None)
    }

    /// Oldest first, from the one at this position: the verifications of a ledger on which anyone
    /// may open one.
    async fn openings(&self, _from: u64, _limit: u32) -> Result<Vec<Id>, Error> {
        Ok(Vec::new())
    }

    /// Newest first: the verifications with an attempt whose id, in hex, starts with `prefix`.
    async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error>;

    /// One verification's entries, with their proofs.
    async fn excerpt(&self, id: Id) -> Result<Excerpt, Error>;

    async fn account(&self, owner: PublicKey) -> Result<Account, Error>;

    /// Those that `recipient` has not withdrawn.
    async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, Error>;

    /// The bond, duties and track record of every seat that was ever registered.
    async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, Error>;

    /// The seats in which `staker` has a bond, until it is taken back.
    async fn stakes(&self, staker: PublicKey) -> Result<BTreeMap<Id, SeatBook>, Error> {
        let mut seats = self.seats().await?;
        seats.retain(|_, seat| seat.holders().any(|holder| holder == staker));
        Ok(seats)
    }
}

/// Where a verification is on a public chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OnChain {
    /// By the name that wallets use.
    pub network: &'static str,
    pub claim_object: Id,
    pub certificate_object: Option<Id>,
    /// Oldest first: each one's digest, and the events of the rules in it.
    pub transactions: Vec<(String, Vec<Event>)>,
}

impl OnChain {
    /// The page of a transaction, in an explorer. A local network has none.
    pub fn transaction_url(&self, digest: &str) -> Option<String> {
        self.url(&format!("tx/{digest}"))
    }

    pub fn object_url(&self, id: Id) -> Option<String> {
        self.url(&format!("object/{id}"))
    }

    fn url(&self, path: &str) -> Option<String> {
        (self.network != "localnet").then(|| format!("https://suiscan.xyz/{}/{path}", self.network))
    }
}

/// Commands on one verification, or on the registry, or on the bank.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Batch {
    pub commands: Vec<Signed>,
    /// Sends the transaction, if a command opens a claim or takes coins. It never leaves the process.
    pub payer: Option<SecretKey>,
}

impl Batch {
    pub fn of(commands: Vec<Signed>) -> Self {
        Self { commands, ..Self::default() }
    }
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the ledger refused the command: {0}")]
    Refused(#[from] Refusal),
    #[error("the ledger is damaged: {0}")]
    Damaged(String),
    #[error("this ledger was made with another key; restore the key file that belongs to it")]
    WrongKey,
    /// A node cannot be reached, lags, has pruned what is asked for, or there is too little gas.
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Database(#[from] openverdict_database::Error),
}

impl From<ReplayError> for Error {
    fn from(error: ReplayError) -> Self {
        match error {
            ReplayError::Refused(refusal) => Self::Refused(refusal),
            other => Self::Damaged(other.to_string()),
        }
    }
}
