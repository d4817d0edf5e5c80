//! The ledger's rules: `(state, signed command, time) -> events or a named refusal`.
//!
//! There are three kinds of state. The [`Registry`] holds the seats. A [`Verification`] holds the
//! [`Attempt`]s at one submission. The [`Bank`] follows the coins through both. A refused
//! command changes nothing. Whatever a rule needs from outside its own state comes in through a
//! [`Context`], so a Move package can mirror it.

mod appeal;
mod attempt;
mod bank;
mod command;
mod conclusion;
mod conduct;
pub mod draw;
mod event;
mod money;
mod optimistic;
mod pool;
mod refusal;
mod registry;
mod rehearing;
mod round;
mod selection;
mod terms;
mod verification;
mod voting;

pub use self::command::SigningDomain;
pub use self::registry::{Admission, Stake, UNSTAKE_DELAY_MS};
pub use self::voting::{CalledTurn, Spoken};
pub use appeal::{Appeal, Provisional, state_after};
pub use attempt::{Attempt, Frozen, Hearing, SeatRun, Stage, Void, VoidReason};
pub use bank::{Account, Bank, Holding, MAX_FAUCET, SeatBook};
pub use command::{
    BankAction, ClaimAction, Command, Message, RegistryChange, Rules, SeatAction, Signed,
};
pub use conclusion::{Conclusion, GiveUpReason};
pub use conduct::{Conduct, SLASH_BPS, SeatConduct};
pub use event::Event;
pub use money::{
    Budget, DEFAULT_FEE_BPS, LostBond, MAX_FEE_BPS, MAX_SUPPLY, MIN_BOND, MIN_STAKE, MIST_PER_SUI,
    Payout, PayoutReason, in_sui,
};
pub use optimistic::{Challenge, MAX_REASON_CHARS, Objection, Optimistic, Proposal};
pub use pool::{Backer, MAX_BACKERS, Pool};
pub use refusal::Refusal;
pub use registry::{Agent, Listing, MAX_ROSTER, NewAgent, Registry};
pub use round::{Acceptance, Approval, Revealed, Round, Seat};
pub use selection::{Committee, Schedule, SeedSource};
pub use terms::{Ladder, MAX_FACT_CHECK_BUDGET, Terms, Window};
pub use verification::{Context, MAX_ATTEMPTS, MAX_QUILTS, RELAUNCH_WINDOW_MS, Verification};

pub use crate::Certificate;

/// `Err(refusal)` unless `holds`, like Move's `assert!`.
fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}
