//! A batch of commands to its events, or to the refusal that the package aborts with.

use std::sync::Arc;

use openverdict_ledger::{Batch, Error};
use openverdict_protocol::{
    Hash, SecretKey,
    log::{Inputs, Needs, Place, ReplayError},
    rules::{BankAction, Command, Event, Refusal, Signed},
};
use sui_sdk_types::{Address, StructTag};

use super::{
    Job, Order, Writer,
    calls::{self, Calls, Function},
    funding::Holding,
    writer::address_of,
};
use crate::{
    id_of,
    layout::{ADMIN_CAP, E_MALFORMED, E_WRONG_COIN, E_WRONG_ENTRY, E_WRONG_VERSION, UPGRADE_CAP},
    node::{Failure, Outcome},
    read::{Books, Court, History, Shared, type_in},
};

const RANDOM: Address = Address::from_static("0x8");

pub(crate) struct Relay<'a> {
    pub(crate) writer: &'a Writer,
    pub(crate) court: &'a Arc<Court>,
    pub(crate) history: &'a History,
    pub(crate) books: &'a Books,
    /// The version of the package that takes the calls.
    pub(crate) package: Address,
}

impl Writer {
    /// Makes reads of `court` no older than the writes of earlier processes.
    pub(crate) fn recall(&self, court: &Court) -> Result<(), Error> {
        let (size, checkpoint) = self.journal.progress(court.id)?;
        court.has_reached(size);
        self.node.has_reached(checkpoint);
        Ok(())
    }
}

impl Relay<'_> {
    pub(crate) async fn submit(&self, batch: &Batch) -> Result<Vec<Event>, Error> {
        // Sending one would authorise it in the name of the gas account or the payer.
        if batch
            .commands
            .iter()
            .any(|it| it.is_by_sender() || matches!(it.message.command, Command::Ask { .. }))
        {
            return Err(Refusal::BadSignature.into());
        }
        let mut events = Vec::new();
        for commands in calls::pack(&batch.commands)? {
            events.extend(self.transact(commands, batch.payer.as_ref()).await?);
        }
        Ok(events)
    }

    pub(crate) async fn hand_over(
        &self,
        from: &SecretKey,
        recipient: Address,
    ) -> Result<usize, Error> {
        self.writer.recall(self.court)?;
        let (owner, mut objects) = (address_of(from), Vec::new());
        for of in [type_in(self.court.package, ADMIN_CAP), type_in(Address::TWO, UPGRADE_CAP)] {
            let owned = self.court.node.owned(owner, &of).await?;
            objects.extend(owned.iter().map(|it| Holding::of(it).reference));
        }
        if objects.is_empty() {
            return Ok(0);
        }
        let intent = Hash::of_parts(&[owner.inner(), recipient.inner()]);
        let order = Order {
            job: Job::Transfer { objects: &objects, recipient },
            sender: Some(from),
            subject: id_of(owner),
            intent,
        };
        match self.writer.carry_out(&order).await?.failure {
            Some(failure) => Err(self.error_for(&failure)),
            None => Ok(objects.len()),
        }
    }

    async fn transact(
        &self,
        commands: &[Signed],
        payer: Option<&SecretKey>,
    ) -> Result<Vec<Event>, Error> {
        self.writer.recall(self.court)?;
        let calls = self.calls(commands).await?;
        calls.require_sui().map_err(|error| Error::Unavailable(error.to_string()))?;
        // A command that is signed again after a restart differs only in its expiry.
        let meant: Vec<_> =
            commands.iter().map(|it| (it.message.ledger, it.signer, &it.message.command)).collect();
        let order = Order {
            job: Job::Relay(&calls),
            sender: payer.filter(|_| commands.iter().any(|it| Function::of(it).needs_payer())),
            subject: calls::subject(&commands[0]),
            intent: Hash::of(bcs::to_bytes(&meant).expect("a command is BCS")),
        };
        self.events_of(&self.writer.carry_out(&order).await?, &commands[0]).await
    }

    /// What a transaction did, whose first command was `first`.
    pub(super) async fn events_of(
        &self,
        outcome: &Outcome,
        first: &Signed,
    ) -> Result<Vec<Event>, Error> {
        match outcome.failure.as_ref().map(|failure| self.error_for(failure)) {
            Some(Error::Refused(vague @ Refusal::NoJury(_))) => {
                return Err(self.why_no_jury(first).await.unwrap_or(vague).into());
            }
            Some(error) => return Err(error),
            None => {}
        }
        let size = self.history.size_after(outcome)?;
        self.court.has_reached(size);
        self.writer.journal.note_progress(self.court.id, size, outcome.checkpoint.unwrap_or(0))?;
        self.history.events_of(outcome).await.map_err(|error| match error {
            Error::Unavailable(cause) => Error::Unavailable(format!(
                "the transaction {} took effect, but cannot be read back: {cause}",
                outcome.digest
            )),
            other => other,
        })
    }

    /// Also catches up, so that the transaction's own records are all that is new after it.
    pub(super) async fn calls<'c>(&self, commands: &'c [Signed]) -> Result<Calls<'c>, Error> {
        let court = self.court.callable().await?;
        let needs_registry = |signed: &Signed| {
            let command = &signed.message.command;
            matches!(command, Command::Registry { .. }) || Needs::of(command).registry
        };
        if commands.iter().any(needs_registry) {
            self.history.registry().await?;
        }
        let acted_on = commands.iter().find(|it| it.message.command.action().is_some());
        let claim = match acted_on.and_then(Signed::verification_id) {
            Some(id) => Some(self.history.claim(id).await?.0),
            None => None,
        };
        let mut calls = Calls {
            package: self.package,
            admin_cap: type_in(self.court.package, ADMIN_CAP),
            court,
            claim: claim.as_ref().map(|claim| claim.shared),
            random: None,
            commands: Vec::new(),
        };
        for signed in commands {
            let coin = match signed.message.command {
                Command::Bank { action: BankAction::Withdraw { ticket_id }, .. } => {
                    self.books.coin_of_ticket(&self.court.latest().await?.0, ticket_id).await?
                }
                _ => claim.as_ref().map(|claim| claim.coin.clone()),
            };
            calls.commands.push((signed, coin.unwrap_or_else(|| StructTag::sui().into())));
        }
        if calls.has(Function::Roll) {
            let node = &self.court.node;
            let random = node.object(RANDOM).await?.as_ref().and_then(Shared::of);
            let lack = || Error::Unavailable(format!("{node} has no source of randomness"));
            calls.random = Some(random.ok_or_else(lack)?);
        }
        Ok(calls)
    }

    pub(super) fn error_for(&self, failure: &Failure) -> Error {
        let cause = match *failure {
            Failure::Refusal(code) => match (Refusal::from_code(code), code) {
                (Some(refusal), _) => return refusal.into(),
                (_, E_WRONG_VERSION) => format!(
                    "the court does not take calls from the package {}; name its current version",
                    self.package
                ),
                (_, E_MALFORMED) => "the package cannot read the command".into(),
                (_, E_WRONG_ENTRY) => "the function does not take this command".into(),
                (_, E_WRONG_COIN) => "the payout is in another coin".into(),
                _ => failure.to_string(),
            },
            Failure::Outbid => format!(
                "{failure}, at {} times the reference gas price; max_gas_price_factor under [sui] allows more",
                self.writer.gas_price_factor
            ),
            _ => failure.to_string(),
        };
        Error::Unavailable(format!("the transaction fails on Sui: {cause}"))
    }

    /// An abort code does not say what the roster lacks, but the rules do.
    async fn why_no_jury(&self, signed: &Signed) -> Option<Refusal> {
        let (origin, signed) = (self.court.origin(), signed.clone());
        let after = |last: Place| Place { index: u64::MAX, ..last };
        let registry = &self.history.registry().await.ok()?.chain;
        let error = match signed.verification_id() {
            None => registry.append(origin, after(registry.last?), signed).err(),
            Some(id) => {
                let claim = &self.history.claim(id).await.ok()?.1.chain;
                let seed = (Function::of(&signed) == Function::Roll).then_some(Hash::ZERO);
                let inputs =
                    Inputs { registry_head: Some(registry.head), seed, ..Inputs::default() };
                claim
                    .append(origin, after(claim.last?), signed, inputs, registry.state.as_ref())
                    .err()
            }
        };
        match error? {
            ReplayError::Refused(refusal @ Refusal::NoJury(_)) => Some(refusal),
            _ => None,
        }
    }
}
