//! One job's way to a transaction: its objects, a simulation, gas, signatures and the journal.

use std::sync::Arc;

use openverdict_database::Database;
use openverdict_ledger::Error;
use openverdict_protocol::{Hash, Id, SecretKey};
use sui_crypto::{SuiSigner, ed25519::Ed25519PrivateKey};
use sui_sdk_types::{
    Address, Digest, GasPayment, SignedTransaction, Transaction, TransactionExpiration,
    TransactionKind, UserSignature,
};

use super::{
    calls::Calls,
    check_sponsored,
    coins::Purse,
    delivery::Fate,
    journal::{Journal, Pending},
    programs,
};
use crate::{
    Compiled, address, id_of,
    node::{Failure, Node, Outcome, Trouble},
    retries::Retries,
};

/// What Mysten's TypeScript SDK simulates with. With no gas coin, an imaginary one pays.
const MAX_BUDGET: u64 = 50_000_000_000;
/// The budget is the simulated cost, half as much again, and this many gas units.
const SPARE_GAS_UNITS: u64 = 1_000;
/// Each transaction that is cancelled or runs out of gas is paid for.
const MAX_PAID_FAILURES: u8 = 3;

pub(crate) struct Writer {
    pub(super) node: Arc<Node>,
    pub(super) journal: Journal,
    pub(super) sponsor: SecretKey,
}

pub(crate) struct Order<'a> {
    pub(crate) job: Job<'a>,
    /// The sponsor, if there is none.
    pub(crate) sender: Option<&'a SecretKey>,
    /// Unsettled transactions on the same subject are settled first.
    pub(crate) subject: Id,
    /// One of those with the same intent stands for this order.
    pub(crate) intent: Hash,
}

pub(crate) enum Job<'a> {
    Relay(&'a Calls<'a>),
    Publish(&'a Compiled),
    Split { parts: u64, mist_each: u64 },
}

/// How one try ended.
pub(super) enum Try {
    /// It was executed, or failed in its simulation.
    Ended(Outcome),
    Again(String),
    /// Other transactions have the objects of this purse.
    Busy(Purse),
}

impl Writer {
    pub(crate) fn open(
        node: Arc<Node>,
        sponsor: SecretKey,
        database: Database,
    ) -> Result<Self, Error> {
        Ok(Self { node, journal: Journal::open(database)?, sponsor })
    }

    /// The outcome of its transaction, or of a simulation that failed and so cost nothing.
    pub(crate) async fn carry_out(&self, order: &Order<'_>) -> Result<Outcome, Error> {
        let (mut retries, mut paid_failures) = (Retries::new(), 0);
        let (mut waited_on, mut crowded_gas) = (Purse::default(), None);
        loop {
            let cause = match self.try_once(order, &mut crowded_gas).await? {
                Try::Ended(Outcome { failure: Some(Failure::Passing(cause)), .. })
                    if paid_failures + 1 < MAX_PAID_FAILURES =>
                {
                    paid_failures += 1;
                    cause
                }
                Try::Ended(outcome) => return Ok(outcome),
                Try::Again(cause) => cause,
                Try::Busy(purse) => {
                    // While the coins keep changing hands, this order's turn will come.
                    if purse != waited_on {
                        (retries, waited_on) = (Retries::new(), purse);
                    }
                    self.unblock(&waited_on, retries.is_half_spent()).await?
                }
            };
            retries.wait(cause).await?;
        }
    }

    pub(super) async fn try_once(
        &self,
        order: &Order<'_>,
        crowded_gas: &mut Option<Purse>,
    ) -> Result<Try, Error> {
        if let Some(outcome) = self.settle_earlier(order.subject, order.intent).await? {
            return Ok(Try::Ended(outcome));
        }
        let network = self.node.network().await?;
        if let Some(digest) = self.journal.publication(network, order.intent)? {
            let (failure, cost, events, checkpoint) = Default::default();
            return Ok(Try::Ended(Outcome { digest, failure, cost, events, checkpoint }));
        }
        let (sponsor, sender) = (address_of(&self.sponsor), order.sender.unwrap_or(&self.sponsor));
        let kind = match order.job {
            Job::Relay(calls) => match self.inputs_for(calls, address_of(sender)).await? {
                Ok(owned) => programs::relay(calls, &owned),
                Err(purse) => return Ok(Try::Busy(purse)),
            },
            Job::Publish(compiled) => programs::publish(compiled, address_of(sender)),
            Job::Split { parts, mist_each } => programs::split(parts, mist_each, sponsor),
        };
        let mut transaction = match self.draft(kind, address_of(sender)).await? {
            Ok(transaction) => transaction,
            Err(ended) => return Ok(ended),
        };
        let budget = transaction.gas_payment.budget;
        transaction.gas_payment.objects =
            match self.gas_for(&order.job, budget, crowded_gas).await? {
                Ok(coins) => coins,
                Err(purse) => return Ok(Try::Busy(purse)),
            };

        let signed = self.sign(&order.job, transaction, sender)?;
        let pending = Pending { subject: order.subject, intent: order.intent, signed };
        if !self.journal.keep(network, &pending, matches!(order.job, Job::Publish(_)))? {
            return Ok(Try::Busy(self.gas_purse().await?));
        }
        Ok(match self.deliver(&pending.signed).await? {
            Fate::Executed(outcome) => Try::Ended(outcome),
            Fate::Over(cause) | Fate::Unknown(cause) => Try::Again(cause),
        })
    }

    /// A transaction that passed its simulation, and lacks only its gas coins.
    pub(super) async fn draft(
        &self,
        kind: TransactionKind,
        sender: Address,
    ) -> Result<Result<Transaction, Try>, Error> {
        let (network, epoch) = (self.node.network().await?, self.node.epoch().await?);
        let (objects, owner, price) = (Vec::new(), address_of(&self.sponsor), epoch.gas_price);
        let mut transaction = Transaction {
            kind,
            sender,
            gas_payment: GasPayment { objects, owner, price, budget: MAX_BUDGET },
            expiration: for_simulation(network, epoch.number),
        };
        let cost = match self.node.simulate(&transaction).await {
            Ok(outcome) if outcome.failure.is_some() => return Ok(Err(Try::Ended(outcome))),
            Ok(outcome) => outcome.cost,
            Err(Trouble::Rejected(cause)) => return Ok(Err(Try::Again(cause))),
            Err(trouble) => return Err(trouble.into()),
        };
        let margin = (cost / 2).saturating_add(SPARE_GAS_UNITS.saturating_mul(price));
        transaction.gas_payment.budget = cost.saturating_add(margin).min(MAX_BUDGET);
        // Locks and the gas price last an epoch, so no doubt about it outlasts one.
        transaction.expiration = TransactionExpiration::Epoch(epoch.number);
        Ok(Ok(transaction))
    }

    /// Gives the outcome of one with the same intent, if that took effect.
    pub(super) async fn settle_earlier(
        &self,
        subject: Id,
        intent: Hash,
    ) -> Result<Option<Outcome>, Error> {
        let mut same = None;
        for earlier in self.journal.pending(self.node.network().await?)? {
            if earlier.subject == subject
                && let Fate::Executed(outcome) = self.pursue(&earlier.signed).await?
                && earlier.intent == intent
                && outcome.failure.is_none()
            {
                same = Some(outcome);
            }
        }
        Ok(same)
    }

    /// Only a relay is checked: a publication and a split each have one fixed form.
    fn sign(
        &self,
        job: &Job,
        transaction: Transaction,
        sender: &SecretKey,
    ) -> Result<SignedTransaction, Error> {
        if let Job::Relay(calls) = job {
            check_sponsored(&transaction, id_of(calls.package)).map_err(|cause| {
                Error::Unavailable(format!("the gas account does not pay for this: {cause}"))
            })?;
        }
        let sponsor = (sender.public() != self.sponsor.public()).then_some(&self.sponsor);
        let sign = |key| signature_of(key, &transaction);
        let signatures = [sender].into_iter().chain(sponsor).map(sign).collect();
        Ok(SignedTransaction { transaction, signatures })
    }
}

pub(super) fn signature_of(key: &SecretKey, transaction: &Transaction) -> UserSignature {
    let signature = Ed25519PrivateKey::new(*key.seed()).sign_transaction(transaction);
    signature.expect("Ed25519 signs anything")
}

pub(super) fn address_of(key: &SecretKey) -> Address {
    address(key.public().sui_address())
}

/// The form that Mysten's TypeScript SDK gives a simulation with no gas coin.
fn for_simulation(chain: Digest, epoch: u64) -> TransactionExpiration {
    TransactionExpiration::ValidDuring {
        min_epoch: Some(epoch),
        max_epoch: Some(epoch.saturating_add(1)),
        min_timestamp: None,
        max_timestamp: None,
        chain,
        nonce: 0,
    }
}
