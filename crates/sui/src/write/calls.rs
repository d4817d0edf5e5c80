//! Which function of `relay` takes a command, and how many commands go in one transaction.

use openverdict_ledger::Error;
use openverdict_protocol::{
    Id,
    log::Quilt,
    rules::{ClaimAction, Command, RegistryChange, Signed},
};
use sui_sdk_types::{Address, StructTag, TypeTag};

use super::OfferError;
use crate::{layout::REGISTRY_CHAIN, read::Shared};

/// Sui takes an argument of less than 16 KiB, of which two bytes are its length.
const MAX_COMMAND_BYTES: usize = 16 * 1024 - 3;
/// Of Sui's 128 KiB for a transaction, the rest is kept for references to coins.
const MAX_CALL_BYTES: usize = 100 * 1024;
/// A call's package, names, type and arguments, and the commands that make its payment.
const BYTES_AROUND_COMMAND: usize = 256;
/// Of Sui's 1,024, the rest is kept for the payouts that end a verification.
const MAX_EVENTS: usize = 960;
const EVENTS_PER_COMMAND: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Function {
    Found,
    Change,
    Stake,
    Collect,
    Open,
    Bond,
    Act,
    Roll,
}

/// The calls of one transaction, and the shared objects that they take.
pub(crate) struct Calls<'a> {
    pub(super) package: Address,
    pub(super) admin_cap: StructTag,
    pub(super) court: Shared,
    pub(super) claim: Option<Shared>,
    pub(super) random: Option<Shared>,
    /// Each with the coin that it deals in.
    pub(super) commands: Vec<(&'a Signed, TypeTag)>,
    /// Goes with the first.
    pub(super) quilt: Option<Quilt>,
}

impl Function {
    pub(super) fn of(signed: &Signed) -> Self {
        match &signed.message.command {
            Command::Registry { change: RegistryChange::Found { .. }, .. } => Self::Found,
            Command::Registry { change: RegistryChange::Stake { .. }, .. } => Self::Stake,
            Command::Registry { .. } => Self::Change,
            Command::Bank { .. } => Self::Collect,
            Command::Open { .. } => Self::Open,
            command => match command.action() {
                Some(ClaimAction::Propose { .. } | ClaimAction::Challenge { .. }) => Self::Bond,
                Some(ClaimAction::Roll) => Self::Roll,
                _ => Self::Act,
            },
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Change => "change",
            Self::Stake => "stake",
            Self::Collect => "collect",
            Self::Open => "open",
            Self::Bond => "bond",
            Self::Act => "act",
            Self::Roll => "roll",
        }
    }

    /// Whether it matters who sends it.
    pub(super) fn needs_payer(self) -> bool {
        matches!(self, Self::Found | Self::Stake | Self::Open | Self::Bond)
    }
}

impl Calls<'_> {
    pub(super) fn has(&self, function: Function) -> bool {
        self.commands.iter().any(|(signed, _)| Function::of(signed) == function)
    }

    /// All that they take from the sender. On one chain that is in one coin.
    pub(super) fn due(&self) -> Option<(u64, &TypeTag)> {
        let paying = self.commands.iter().map(|(signed, coin)| (deposit(signed), coin));
        paying.filter(|it| it.0 > 0).reduce(|sum, next| (sum.0.saturating_add(next.0), sum.1))
    }

    /// Whoever opens a claim picks its coin, and every amount is shown to its payer as SUI.
    pub(super) fn require_sui(&self) -> Result<(), OfferError> {
        let is_in_sui = self.due().is_none_or(|(_, coin)| *coin == StructTag::sui().into());
        is_in_sui.then_some(()).ok_or(OfferError::OtherCoin)
    }
}

/// The coins that a command takes if it is accepted.
pub(super) fn deposit(signed: &Signed) -> u64 {
    match &signed.message.command {
        Command::Registry { change: RegistryChange::Stake { amount, .. }, .. } => *amount,
        Command::Open { terms, .. } => terms.budget.total().unwrap_or(0),
        command => match command.action() {
            Some(ClaimAction::Propose { bond, .. } | ClaimAction::Challenge { bond, .. }) => *bond,
            _ => 0,
        },
    }
}

/// What a command changes: a verification, the registry or its signer's account.
pub(super) fn subject(signed: &Signed) -> Id {
    match signed.message.command {
        Command::Bank { .. } => Id(signed.signer.0),
        _ => signed.verification_id().unwrap_or(REGISTRY_CHAIN),
    }
}

/// The commands of each transaction. One ends at Sui's limits; after a roll, since no call may
/// follow one that takes `Random`; and after an opening, whose claim no call can name before it exists.
pub(super) fn pack(mut commands: &[Signed]) -> Result<Vec<&[Signed]>, Error> {
    let mut packs = Vec::new();
    while let Some(first) = commands.first() {
        let (mut count, mut bytes, mut events) = (0, 0, 0);
        for signed in commands {
            bytes += size(signed)? + BYTES_AROUND_COMMAND;
            events += most_events(signed);
            let fits = bytes <= MAX_CALL_BYTES && events <= MAX_EVENTS;
            if count > 0 && !(fits && are_on_one_chain(first, signed)) {
                break;
            }
            count += 1;
            if matches!(Function::of(signed), Function::Roll | Function::Open) {
                break;
            }
        }
        packs.extend(commands.split_off(..count));
    }
    Ok(packs)
}

fn are_on_one_chain(a: &Signed, b: &Signed) -> bool {
    let collects = |signed| Function::of(signed) == Function::Collect;
    a.verification_id() == b.verification_id() && collects(a) == collects(b)
}

fn size(signed: &Signed) -> Result<usize, Error> {
    match signed.to_bcs().len() {
        size @ ..=MAX_COMMAND_BYTES => Ok(size),
        size => Err(Error::Unavailable(format!(
            "a command of {size} bytes is too large for Sui, which takes {MAX_COMMAND_BYTES}"
        ))),
    }
}

fn most_events(signed: &Signed) -> usize {
    match &signed.message.command {
        // A new seat may delist a model and list it again.
        Command::Registry { change: RegistryChange::Enroll { add, retire }, .. } => {
            1 + 3 * add.len() + retire.len()
        }
        _ => EVENTS_PER_COMMAND,
    }
}
