//! One call of a function of the module `relay`.

use openverdict_protocol::{Hash, Id, beacon::Beacon, rules::*};
use openverdict_sui_simulator::package::{Function, Question};

use sui_sdk_types::{Address, Digest};

use crate::trace::Trace;

/// Relays for everyone. It is nobody's key's address.
pub(crate) const RELAYER: Id = Id([0x5e; 32]);

/// Those that take a command.
pub(crate) const FUNCTIONS: [Function; 11] = {
    use Function::*;
    [Found, Change, Stake, Collect, JoinPool, Open, StartFactCheck, Bond, Step, Act, Roll]
};

#[derive(Clone)]
pub(crate) struct Relay {
    pub(crate) function: Function,
    /// Whether `T` is a coin other than SUI.
    pub(crate) in_other_coin: bool,
    /// The verification whose object is passed.
    pub(crate) claim: Option<Id>,
    pub(crate) coins: Vec<u64>,
    pub(crate) command: Vec<u8>,
    pub(crate) question: Question,
    pub(crate) seed: Option<Hash>,
    /// The Move VM for tests cannot check a BLS signature, so it is told.
    pub(crate) beacon_signed: Option<bool>,
    pub(crate) sender: Id,
    pub(crate) now_ms: u64,
}

impl Relay {
    /// As an honest client sends it. Its signature decides what is left open: how the coins are
    /// split, and whether there is change.
    pub(crate) fn of(signed: &Signed, trace: &Trace) -> Self {
        let (command, whim) = (&signed.message.command, Hash::of(signed.signature.0));
        let function = FUNCTIONS.into_iter().find(|function| function.takes(command)).unwrap();
        let named = signed.verification_id().and_then(|id| trace.verification(id));
        let due = due(command).min(MAX_SUPPLY);
        let coins = match (function, whim.0[0] % 3) {
            (Function::Open | Function::Stake | Function::JoinPool | Function::Bond, split) => {
                match split {
                    0 => Vec::from_iter((due > 0).then_some(due)),
                    1 => vec![due + u64::from(whim.0[1])],
                    _ => vec![due / 2, 0, due],
                }
            }
            _ => Vec::new(),
        };
        Self {
            function,
            in_other_coin: false,
            claim: named.map(|claim| claim.id).or(trace.latest_claim),
            coins,
            command: signed.to_bcs(),
            question: Question::default(),
            seed: (function == Function::Roll).then_some(whim),
            beacon_signed: match command.action() {
                Some(ClaimAction::DrawFromBeacon { signature }) => {
                    let scheduled = named.and_then(scheduled_round);
                    Some(scheduled.is_some_and(|(beacon, round)| beacon.signed(round, signature)))
                }
                _ => None,
            },
            sender: if function == Function::Open { signed.signer.sui_address() } else { RELAYER },
            now_ms: trace.now_ms,
        }
    }

    /// A question in words, with one coin as its budget.
    pub(crate) fn asking(question: Question, budget: u64, trace: &Trace) -> Self {
        Self {
            function: Function::Ask,
            in_other_coin: false,
            claim: None,
            coins: vec![budget],
            command: Vec::new(),
            question,
            seed: None,
            beacon_signed: None,
            sender: RELAYER,
            now_ms: trace.now_ms,
        }
    }

    /// The same command, sent to another function.
    pub(crate) fn through(self, function: Function) -> Self {
        let seed = (function == Function::Roll).then_some(Hash::ZERO);
        Self { function, seed, beacon_signed: None, ..self }
    }

    pub(crate) fn passes_claim(&self) -> bool {
        matches!(self.function, Function::Bond | Function::Step | Function::Act | Function::Roll)
    }

    /// The verification that it would open, as a part of `transaction`.
    pub(crate) fn opened(&self, transaction: Hash) -> Option<Id> {
        if self.function == Function::Ask {
            // The harness's coin takes the transaction's first id.
            return Some(Id(Address::derive_id(Digest::new(transaction.0), 1).into_inner()));
        }
        let signed = Signed::from_bcs(&self.command)?;
        signed.verification_id().filter(|_| matches!(signed.message.command, Command::Open { .. }))
    }

    /// The name of the command's innermost variant.
    pub(crate) fn kind(&self) -> String {
        let shown = match Signed::from_bcs(&self.command).map(|signed| signed.message.command) {
            Some(Command::Registry { change, .. }) => format!("{change:?}"),
            Some(Command::Bank { action, .. }) => format!("{action:?}"),
            Some(Command::Claim { action: ClaimAction::Seat { action, .. }, .. }) => {
                format!("{action:?}")
            }
            Some(Command::Claim { action, .. }) => format!("{action:?}"),
            Some(command) => format!("{command:?}"),
            None if self.function == Function::Ask => "Ask".into(),
            None => "Malformed".into(),
        };
        shown.chars().take_while(char::is_ascii_alphanumeric).collect()
    }
}

/// What `command` takes from its signer if it is accepted.
fn due(command: &Command) -> u64 {
    match command {
        Command::Registry { change: RegistryChange::Stake { amount, .. }, .. }
        | Command::Bank { action: BankAction::JoinPool { amount, .. }, .. } => *amount,
        Command::Open { terms, .. } => terms.budget.total().unwrap_or(0),
        _ => command.action().and_then(ClaimAction::deposit).unwrap_or(0),
    }
}

fn scheduled_round(claim: &Verification) -> Option<(Beacon, u64)> {
    claim.terms.beacon.zip(claim.attempt().schedule.as_ref()?.beacon_round())
}
