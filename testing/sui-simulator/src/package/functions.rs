//! The functions of the module `relay`: their signatures, and the commands that each takes.

use openverdict_protocol::rules::{BankAction, ClaimAction, Command, RegistryChange, SeatAction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Found,
    Change,
    Stake,
    Collect,
    JoinPool,
    Ask,
    Open,
    StartFactCheck,
    Bond,
    Step,
    Act,
    Roll,
}

#[derive(Clone, Copy)]
pub(crate) enum Parameter {
    /// `&mut Court`
    Court,
    /// `&AdminCap`
    AdminCap,
    /// `&mut Claim<T>`
    Claim,
    /// `vector<Coin<T>>`
    Payment,
    /// `vector<u8>`
    Command,
    /// `String`
    Statement,
    /// `Option<String>`
    Criteria,
    /// `Option<u64>`
    Start,
    /// `Coin<SUI>`
    Budget,
    /// `&Random`
    Random,
    /// `&Clock`
    Clock,
}

impl Function {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "found" => Self::Found,
            "change" => Self::Change,
            "stake" => Self::Stake,
            "collect" => Self::Collect,
            "join_pool" => Self::JoinPool,
            "ask" => Self::Ask,
            "step" => Self::Step,
            "open" => Self::Open,
            "start_fact_check" => Self::StartFactCheck,
            "bond" => Self::Bond,
            "act" => Self::Act,
            "roll" => Self::Roll,
            _ => return None,
        })
    }

    pub(crate) fn is_generic(self) -> bool {
        !matches!(self, Self::Found | Self::Change | Self::Stake | Self::JoinPool | Self::Ask)
    }

    /// All but the `TxContext`, which no transaction passes.
    pub(crate) fn parameters(self) -> &'static [Parameter] {
        use Parameter::*;

        match self {
            Self::Found => &[Court, AdminCap, Command, Clock],
            Self::Change | Self::Collect => &[Court, Command, Clock],
            Self::Stake | Self::JoinPool | Self::Open | Self::StartFactCheck => {
                &[Court, Payment, Command, Clock]
            }
            Self::Ask => &[Court, Statement, Criteria, Start, Budget, Clock],
            Self::Bond => &[Claim, Payment, Command, Clock],
            Self::Step => &[Claim, Command, Clock],
            Self::Act => &[Court, Claim, Command, Clock],
            Self::Roll => &[Court, Claim, Command, Random, Clock],
        }
    }

    /// Whether it leaves the court alone.
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::Bond | Self::Step)
    }

    pub fn takes(self, command: &Command) -> bool {
        self == match command {
            Command::Registry { change: RegistryChange::Found { .. }, .. } => Self::Found,
            Command::Registry { change: RegistryChange::Stake { .. }, .. } => Self::Stake,
            Command::Registry { .. } => Self::Change,
            Command::Bank { action: BankAction::JoinPool { .. }, .. } => Self::JoinPool,
            Command::Ask { .. } => Self::Ask,
            Command::Bank { .. } => Self::Collect,
            Command::Open { .. } => return matches!(self, Self::Open | Self::StartFactCheck),
            Command::Claim { action, .. } => match action {
                action if action.deposit().is_some() => Self::Bond,
                ClaimAction::Roll => Self::Roll,
                ClaimAction::Seat {
                    action: SeatAction::Fail { .. } | SeatAction::Reject, ..
                } => Self::Act,
                ClaimAction::FreezeEvidence { .. }
                | ClaimAction::Cite { .. }
                | ClaimAction::Seat { .. } => Self::Step,
                _ => Self::Act,
            },
            _ => return false,
        }
    }
}
