//! Taking a kept transaction to a known end. Only its own bytes are ever sent again.

use openverdict_ledger::Error;
use sui_sdk_types::{Address, Digest, Object, SignedTransaction, TransactionExpiration};

use super::{
    Writer,
    journal::{End, owned_objects},
};
use crate::{
    node::{Outcome, Trouble},
    retries::Retries,
};

/// Publishing the package makes fewer ids than this.
const IDS_OF_PUBLICATION: u64 = 50;

pub(super) enum Fate {
    Executed(Outcome),
    /// It cannot be executed from now on. If it ever was, no node remembers.
    Over(String),
    Unknown(String),
}

impl Writer {
    /// Sends what has just been kept.
    pub(super) async fn deliver(&self, signed: &SignedTransaction) -> Result<Fate, Error> {
        let sent = self.node.execute(signed).await;
        if let Err(Trouble::Rejected(cause)) = &sent
            && self.journal.void_if_sent_once(&signed.transaction)?
        {
            return Ok(Fate::Over(cause.clone()));
        }
        match sent {
            Ok(outcome) => self.conclude(signed, outcome).await,
            Err(_) => self.pursue(signed).await,
        }
    }

    /// Never gives [`Fate::Unknown`]: that is an error here, and the transaction stays kept.
    pub(super) async fn pursue(&self, signed: &SignedTransaction) -> Result<Fate, Error> {
        let mut retries = Retries::new();
        let pursued = async {
            loop {
                match self.inquire(signed).await? {
                    Fate::Unknown(cause) => retries.wait(cause).await?,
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
    pub(super) async fn inquire(&self, signed: &SignedTransaction) -> Result<Fate, Error> {
        let digest = signed.transaction.digest();
        // Before the look-up, so that whatever another process has settled is found.
        let is_kept = self.journal.resend(digest)?;
        if let Some(outcome) = self.node.recent(digest).await?.outcome {
            return self.conclude(signed, outcome).await;
        } else if !is_kept {
            return Ok(Fate::Over(format!("the transaction {digest} did not take effect")));
        }
        match self.node.execute(signed).await {
            Ok(outcome) => self.conclude(signed, outcome).await,
            Err(Trouble::Unanswered(cause)) => Ok(Fate::Unknown(cause)),
            Err(Trouble::Rejected(cause)) => self.judge_rejection(signed, cause).await,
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
    ) -> Result<Fate, Error> {
        let (transaction, digest) = (&signed.transaction, signed.transaction.digest());
        let epoch = self.node.epoch().await?.number;
        let has_expired =
            matches!(transaction.expiration, TransactionExpiration::Epoch(last) if last < epoch);
        let ids: Vec<_> = owned_objects(transaction).map(|it| *it.object_id()).collect();
        let now = self.node.objects(&ids).await?;
        let has_moved = owned_objects(transaction)
            .zip(now)
            .any(|(then, now)| now.is_none_or(|now| now.version() > then.version()));
        if !has_expired && !has_moved {
            return Ok(Fate::Unknown(cause));
        } else if let Some(outcome) = self.node.find(digest).await?.outcome {
            return self.conclude(signed, outcome).await;
        }
        let has_left_objects = !self.published_by(digest).await?.is_empty();
        self.journal
            .settle(transaction, if has_left_objects { End::Applied } else { End::Void })?;
        Ok(Fate::Over(cause))
    }

    /// A node's lists show a transaction only once it is in a checkpoint, so this waits for that.
    /// If the wait fails the transaction still stands, and the next read names the trouble.
    async fn conclude(
        &self,
        signed: &SignedTransaction,
        mut outcome: Outcome,
    ) -> Result<Fate, Error> {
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
        Ok(Fate::Executed(outcome))
    }
}
