//! One job's way to a transaction: its objects, a simulation, gas, signatures and the journal.

use std::sync::Arc;

use openverdict_database::Database;
use openverdict_ledger::Error;
use openverdict_protocol::{Hash, Id, SecretKey};
use sui_crypto::{SuiSigner, ed25519::Ed25519PrivateKey};
use sui_sdk_types::{
    Address, Digest, GasPayment, Object, ObjectReference, SignedTransaction, StructTag,
    Transaction, TransactionExpiration, TransactionKind, UserSignature,
};

use super::{
    calls::{self, Calls},
    check_sponsored,
    funding::OwnedCoins,
    journal::{End, Journal, Pending, owned_objects},
};
use crate::{
    address,
    bytecode::Linked,
    id_of,
    node::{Failure, Node, NodeError, Outcome},
    retries::Retries,
};

/// What Mysten's TypeScript SDK simulates with. With no gas coin, an imaginary one pays.
const MAX_BUDGET: u64 = 50_000_000_000;
/// The budget is the simulated cost, half as much again, and this many gas units.
const SPARE_GAS_UNITS: u64 = 1_000;
/// Each transaction that is cancelled or runs out of gas is paid for.
const MAX_PAID_FAILURES: u8 = 3;
/// Computation is charged at the price that is bid, so this bounds what congestion can cost.
pub const DEFAULT_GAS_PRICE_FACTOR: u64 = 20;

pub(crate) struct Writer {
    pub(super) node: Arc<Node>,
    pub(super) journal: Journal,
    pub(super) sponsor: SecretKey,
    /// It bids at most this many times the reference price.
    pub(crate) gas_price_factor: u64,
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
    Publish(&'a Linked),
    /// `cap` is the type of the `FoundingCap`.
    CreateCourt {
        package: Address,
        cap: StructTag,
    },
    Transfer {
        objects: &'a [ObjectReference],
        recipient: Address,
    },
    /// Makes a gas coin of the sponsor's address balance, which also pays for that.
    Redeem {
        mist: u64,
    },
    Split {
        parts: u64,
        mist_each: u64,
    },
}

/// How one try ended.
pub(super) enum Try {
    /// It was executed, or failed in its simulation.
    Ended(Outcome),
    Again(String),
    /// Other transactions have the objects of this purse.
    Busy(OwnedCoins),
}

impl Writer {
    pub(crate) fn open(
        node: Arc<Node>,
        sponsor: SecretKey,
        database: Database,
    ) -> Result<Self, Error> {
        Ok(Self {
            node,
            journal: Journal::open(database)?,
            sponsor,
            gas_price_factor: DEFAULT_GAS_PRICE_FACTOR,
        })
    }

    /// The outcome of its transaction, or of a simulation that failed and so cost nothing.
    pub(crate) async fn carry_out(&self, order: &Order<'_>) -> Result<Outcome, Error> {
        let (mut retries, mut paid_failures, mut outbid) = (Retries::new(), 0, 0);
        let (mut waited_on, mut crowded_gas) = (OwnedCoins::default(), None);
        loop {
            let cause = match self.try_once(order, &mut crowded_gas, outbid).await? {
                Try::Ended(Outcome {
                    failure: Some(failure @ (Failure::Passing(_) | Failure::Outbid)),
                    ..
                }) if paid_failures + 1 < MAX_PAID_FAILURES => {
                    paid_failures += 1;
                    outbid += u8::from(matches!(failure, Failure::Outbid));
                    failure.to_string()
                }
                Try::Ended(outcome) => return Ok(outcome),
                Try::Again(cause) => cause,
                Try::Busy(owned) => {
                    // While the coins keep changing hands, this order's turn will come.
                    if owned != waited_on {
                        (retries, waited_on) = (Retries::new(), owned);
                    }
                    self.unblock(&waited_on, retries.is_half_spent()).await?
                }
            };
            retries.wait(cause).await?;
        }
    }

    /// Its earlier tries were `outbid` so many times.
    pub(super) async fn try_once(
        &self,
        order: &Order<'_>,
        crowded_gas: &mut Option<OwnedCoins>,
        outbid: u8,
    ) -> Result<Try, Error> {
        if let Some(outcome) = self.settle_earlier(order.subject, order.intent).await? {
            return Ok(Try::Ended(outcome));
        }
        let network = self.node.network().await?;
        if let Some(digest) = self.journal.publication(network, order.intent)? {
            let (failure, cost, computation_cost, events, checkpoint, suggested_gas_price) =
                Default::default();
            return Ok(Try::Ended(Outcome {
                digest,
                failure,
                cost,
                computation_cost,
                events,
                checkpoint,
                suggested_gas_price,
            }));
        }
        let (sponsor, sender) = (address_of(&self.sponsor), order.sender.unwrap_or(&self.sponsor));
        let kind = match order.job {
            Job::Relay(calls) => match self.inputs_for(calls, address_of(sender)).await? {
                Ok(owned) => calls::relay(calls, &owned),
                Err(owned) => return Ok(Try::Busy(owned)),
            },
            Job::Publish(compiled) => calls::publish(compiled, address_of(sender)),
            Job::CreateCourt { package, ref cap } => {
                match self.capability(address_of(sender), cap).await? {
                    Ok(cap) => calls::create_court(package, &cap),
                    Err(owned) => return Ok(Try::Busy(owned)),
                }
            }
            Job::Transfer { objects, recipient } => calls::transfer(objects, recipient),
            Job::Redeem { mist } => return self.redeem(order, mist).await,
            Job::Split { parts, mist_each } => calls::split(parts, mist_each, sponsor),
        };
        let mut transaction = match self.draft(kind, address_of(sender), outbid).await? {
            Ok(transaction) => transaction,
            Err(ended) => return Ok(ended),
        };
        let budget = transaction.gas_payment.budget;
        transaction.gas_payment.objects =
            match self.gas_for(&order.job, budget, crowded_gas).await? {
                Ok(coins) => coins,
                Err(owned) => return Ok(Try::Busy(owned)),
            };

        self.send(order, transaction).await
    }

    /// Its gas comes from the address balance too, so it takes no object.
    async fn redeem(&self, order: &Order<'_>, mist: u64) -> Result<Try, Error> {
        let (owner, epoch, budget) = (
            address_of(&self.sponsor),
            self.node.known_epoch().await?,
            self.transfer_budget().await?,
        );
        let transaction = Transaction {
            kind: calls::redeem(mist.saturating_sub(budget), owner),
            sender: owner,
            gas_payment: GasPayment { objects: Vec::new(), owner, price: epoch.gas_price, budget },
            expiration: without_coins(self.node.network().await?, epoch.number),
        };
        self.send(order, transaction).await
    }

    async fn send(&self, order: &Order<'_>, transaction: Transaction) -> Result<Try, Error> {
        let signed = self.sign(&order.job, transaction, order.sender.unwrap_or(&self.sponsor))?;
        let pending = Pending { subject: order.subject, intent: order.intent, signed };
        let is_publication = matches!(order.job, Job::Publish(_) | Job::CreateCourt { .. });
        if !self.journal.keep(self.node.network().await?, &pending, is_publication)? {
            return Ok(Try::Busy(self.gas_purse().await?));
        }
        Ok(match self.deliver(&pending.signed).await? {
            Finality::Executed(outcome) => Try::Ended(outcome),
            Finality::Over(cause) | Finality::Unknown(cause) => Try::Again(cause),
        })
    }

    /// A transaction that passed its simulation, and lacks only its gas coins.
    pub(super) async fn draft(
        &self,
        kind: TransactionKind,
        sender: Address,
        outbid: u8,
    ) -> Result<Result<Transaction, Try>, Error> {
        let (network, epoch) = (self.node.network().await?, self.node.known_epoch().await?);
        let (objects, owner, price) = (Vec::new(), address_of(&self.sponsor), epoch.gas_price);
        let mut transaction = Transaction {
            kind,
            sender,
            gas_payment: GasPayment { objects, owner, price, budget: MAX_BUDGET },
            expiration: without_coins(network, epoch.number),
        };
        let simulated = match self.node.simulate(&transaction).await {
            Ok(outcome) if outcome.failure.is_some() => return Ok(Err(Try::Ended(outcome))),
            Ok(outcome) => outcome,
            Err(NodeError::Rejected(cause)) => return Ok(Err(Try::Again(cause))),
            Err(trouble) => return Err(trouble.into()),
        };
        // The simulation's answer has said whether the epoch is still the same.
        let epoch = self.node.known_epoch().await?;
        let bid =
            bid(epoch.gas_price, simulated.suggested_gas_price, outbid, self.gas_price_factor);
        // Storage costs the same at any price.
        let dearer =
            (simulated.computation_cost / price.max(1)).saturating_mul(bid.saturating_sub(price));
        let cost = simulated.cost.saturating_add(dearer);
        let margin = (cost / 2).saturating_add(SPARE_GAS_UNITS.saturating_mul(bid));
        (transaction.gas_payment.price, transaction.gas_payment.budget) =
            (bid, cost.saturating_add(margin).min(MAX_BUDGET));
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
                && let Finality::Executed(outcome) = self.pursue(&earlier.signed).await?
                && earlier.intent == intent
                && outcome.failure.is_none()
            {
                same = Some(outcome);
            }
        }
        Ok(same)
    }

    /// Only a relay is checked: each other job has one fixed form.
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

/// A tenth above what a congested object has lately gone for, and four times as much each time that
/// was too little.
fn bid(reference: u64, suggested: Option<u64>, outbid: u8, factor: u64) -> u64 {
    let wanted = suggested
        .filter(|it| *it > reference)
        .map_or(reference, |it| it.saturating_add(it.div_ceil(10)));
    wanted.saturating_mul(4u64.pow(outbid.into())).min(reference.saturating_mul(factor.max(1)))
}

/// With no gas coin, only its epochs and its nonce keep a transaction from being taken for another.
pub(super) fn without_coins(chain: Digest, epoch: u64) -> TransactionExpiration {
    TransactionExpiration::ValidDuring {
        min_epoch: Some(epoch),
        max_epoch: Some(epoch.saturating_add(1)),
        min_timestamp: None,
        max_timestamp: None,
        chain,
        nonce: getrandom::u32().unwrap_or_default(),
    }
}

/// Publishing a package, or making a court, makes fewer ids than this.
const IDS_OF_PUBLICATION: u64 = 50;

pub(super) enum Finality {
    Executed(Outcome),
    /// It cannot be executed from now on. If it ever was, no node remembers.
    Over(String),
    Unknown(String),
}

/// Taking a kept transaction to a known end. Only its own bytes are ever sent again.
impl Writer {
    /// Sends what has just been kept.
    pub(super) async fn deliver(&self, signed: &SignedTransaction) -> Result<Finality, Error> {
        let sent = self.node.execute(signed).await;
        if let Err(NodeError::Rejected(cause)) = &sent
            && self.journal.void_if_sent_once(&signed.transaction)?
        {
            return Ok(Finality::Over(cause.clone()));
        }
        match sent {
            Ok(outcome) => self.conclude(signed, outcome).await,
            Err(_) => self.pursue(signed).await,
        }
    }

    /// Never gives [`Finality::Unknown`]: that is an error here, and the transaction stays kept.
    async fn pursue(&self, signed: &SignedTransaction) -> Result<Finality, Error> {
        let mut retries = Retries::new();
        let pursued = async {
            loop {
                match self.inquire(signed).await? {
                    Finality::Unknown(cause) => retries.wait(cause).await?,
                    known => return Ok(known),
                }
            }
        };
        pursued.await.map_err(|error| match error {
            Error::Unavailable(cause) => Error::Unavailable(format!(
                "the outcome of the transaction {} is unknown: {cause}. It is kept, and a later \
                 write settles it with the same bytes",
                signed.transaction.digest()
            )),
            other => other,
        })
    }

    /// Looks it up, and failing that sends it again.
    pub(super) async fn inquire(&self, signed: &SignedTransaction) -> Result<Finality, Error> {
        let digest = signed.transaction.digest();
        // Before the look-up, so that whatever another process has settled is found.
        let is_kept = self.journal.resend(digest)?;
        if let Some(outcome) = self.node.recent(digest).await?.outcome {
            return self.conclude(signed, outcome).await;
        } else if !is_kept {
            return Ok(Finality::Over(format!("the transaction {digest} did not take effect")));
        }
        match self.node.execute(signed).await {
            Ok(outcome) => self.conclude(signed, outcome).await,
            Err(NodeError::Unanswered(cause)) => Ok(Finality::Unknown(cause)),
            Err(NodeError::Rejected(cause)) => self.judge_rejection(signed, cause).await,
        }
    }

    /// The objects that a publication made. They outlive a node's memory of the transaction.
    pub(crate) async fn published_by(&self, digest: Digest) -> Result<Vec<Object>, Error> {
        let ids: Vec<_> =
            (0..IDS_OF_PUBLICATION).map(|it| Address::derive_id(digest, it)).collect();
        Ok(self.node.objects(&ids).await?.into_iter().flatten().collect())
    }

    /// A node that is behind may reject what validators still hold from an earlier sending. So its
    /// coins are let go only once its epoch is over or one of its objects has moved on.
    async fn judge_rejection(
        &self,
        signed: &SignedTransaction,
        cause: String,
    ) -> Result<Finality, Error> {
        let (transaction, digest) = (&signed.transaction, signed.transaction.digest());
        let epoch = self.node.epoch().await?.number;
        let has_expired = match transaction.expiration {
            TransactionExpiration::Epoch(last) => last < epoch,
            // It holds no object, and doing it twice does no harm.
            _ => true,
        };
        let ids: Vec<_> = owned_objects(transaction).map(|it| *it.object_id()).collect();
        let now = self.node.objects(&ids).await?;
        let has_moved = owned_objects(transaction)
            .zip(now)
            .any(|(then, now)| now.is_none_or(|now| now.version() > then.version()));
        if !has_expired && !has_moved {
            return Ok(Finality::Unknown(cause));
        } else if let Some(outcome) = self.node.find(digest).await?.outcome {
            return self.conclude(signed, outcome).await;
        }
        let has_left_objects = !self.published_by(digest).await?.is_empty();
        self.journal
            .settle(transaction, if has_left_objects { End::Applied } else { End::Void })?;
        Ok(Finality::Over(cause))
    }

    /// A node's lists show a transaction only once it is in a checkpoint, so this waits for that.
    /// If the wait fails the transaction still stands, and the next read names the trouble.
    async fn conclude(
        &self,
        signed: &SignedTransaction,
        mut outcome: Outcome,
    ) -> Result<Finality, Error> {
        let mut retries = Retries::new();
        while outcome.checkpoint.is_none() {
            match self.node.recent(outcome.digest).await.map(|found| found.outcome) {
                Ok(Some(found)) if found.checkpoint.is_some() => outcome = found,
                Ok(_) if retries.wait(String::new()).await.is_ok() => {}
                _ => break,
            }
        }
        let end = if outcome.failure.is_none() { End::Applied } else { End::Failed };
        self.journal.settle(&signed.transaction, end)?;
        Ok(Finality::Executed(outcome))
    }
}
