//! The Move packages' names, and the BCS of those of their objects and events that a client reads.
//!
//! A client reads no claim's or registry's state. It reads their [`Record`]s and replays them, and
//! must reach the head that the object holds.

use openverdict_protocol::{
    Hash, Id,
    log::Record,
    rules::{Conduct, NewAgent, Payout, Pool, Stake},
};
use serde::{Deserialize, Serialize};

/// The module with every function that a client calls.
pub const RELAY: &str = "relay";
/// The module in which every refusal aborts.
pub const REFUSAL: &str = "refusal";
/// Of the court that takes this client's calls. One of version 1 can only be read.
pub const COURT_VERSION: u64 = 2;
/// An entry that goes through the court has the next multiple of this as its index. One that concerns
/// only its claim follows that claim's last.
pub const INDEX_STEP: u64 = 1_024;

/// Types, as a module and a name.
pub const COURT: (&str, &str) = ("court", "Court");
pub const ADMIN_CAP: (&str, &str) = ("court", "AdminCap");
pub const CLAIM: (&str, &str) = ("claim", "Claim");
pub const TICKET: (&str, &str) = ("bank", "Ticket");
pub const RECORDED: (&str, &str) = ("record", "Recorded");
pub const COLLECTED: (&str, &str) = ("record", "Collected");
pub const FOUNDING_CAP: (&str, &str) = ("authority", "FoundingCap");
pub const UPGRADE_CAP: (&str, &str) = ("package", "UpgradeCap");
/// The module of every other event. Each has the name and the fields of its `Event` variant.
pub const EVENTS: &str = "events";

/// What [`Recorded::chain`] is for a command on no verification.
pub const REGISTRY_CHAIN: Id = Id([0; 32]);
pub const BANK_CHAIN: Id = Id([0xff; 32]);

/// The abort codes that are no refusal of the rules.
pub const E_MALFORMED: u64 = 1_000;
pub const E_WRONG_VERSION: u64 = 1_001;
pub const E_WRONG_ENTRY: u64 = 1_002;
pub const E_WRONG_COIN: u64 = 1_003;

/// A `Table` or a `Bag`. Its items are dynamic fields of `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    pub id: Id,
    pub size: u64,
}

/// The first fields of the shared `Court`. More may follow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Court {
    pub id: Id,
    pub version: u64,
    /// The number of entries that have gone through it.
    pub size: u64,
    pub registry_head: Hash,
    /// `u64` sequence to [`Record`]. They are few, and no node prunes a live object.
    pub registry_log: Table,
    /// The `address` of any attempt to [`Located`].
    pub claims: Table,
    /// A signer, as an `address`, to its `u64` bank nonce.
    pub nonces: Table,
    /// A ticket's `address` to [`Ticket`], until it is withdrawn.
    pub tickets: Table,
    /// A profile's `address` to [`PooledSeat`], or in a court of version 1 to [`SeatBook`].
    pub seats: Table,
    pub burned: u64,
    /// A `u64` position to the `address` of the verification that was opened there. A court of
    /// version 1 has other bytes here.
    pub openings: Table,
}

impl Court {
    pub const BYTES: usize = 32 + 8 + 8 + 32 + 5 * 40 + 8 + 40;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Located {
    /// The shared [`Claim`].
    pub object: Id,
    pub verification_id: Id,
    /// The index of the entry that opened it.
    pub index: u64,
}

/// The first fields of a shared `Claim<T>`, which is one verification. More follow, and the
/// last is the id of its `Certificate`, as an option.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub id: Id,
    pub verification_id: Id,
    pub head: Hash,
    /// The digest of the transaction with its latest entry.
    pub last_transaction: Hash,
}

impl Claim {
    pub const BYTES: usize = 4 * 32;
}

/// The event of every accepted command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded {
    /// The verification's id, [`REGISTRY_CHAIN`] or [`BANK_CHAIN`].
    pub chain: Id,
    pub record: Record,
    pub head: Hash,
    /// The claim's `last_transaction` before this command. Zero for an opening and on other chains.
    pub previous_transaction: Hash,
}

/// A `Ticket<T>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub payout: Payout,
    /// A `Balance<T>`.
    pub coins: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatBook {
    pub profile: NewAgent,
    pub stake: Option<Stake>,
    pub active: bool,
    /// A `Balance<SUI>`.
    pub bond: u64,
    pub available_at_ms: Option<u64>,
    pub duties: Vec<Id>,
    /// One count for each [`Conduct`], in the order of their codes.
    pub record: Vec<u32>,
    /// Rewards in other coins than SUI are not counted.
    pub earned: u64,
    pub slashed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PooledSeat {
    pub book: SeatBook,
    pub pool: Pool,
}

impl From<PooledSeat> for openverdict_protocol::rules::SeatBook {
    fn from(PooledSeat { book, pool }: PooledSeat) -> Self {
        let mut seat = Self::new(book.profile, book.stake);
        (seat.active, seat.bond, seat.available_at_ms) =
            (book.active, book.bond, book.available_at_ms);
        (seat.earned, seat.slashed, seat.pool) = (book.earned, book.slashed, pool);
        seat.duties.extend(book.duties);
        seat.record.extend(Conduct::ALL.iter().copied().zip(book.record).filter(|it| it.1 > 0));
        seat
    }
}
