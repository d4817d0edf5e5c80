//! Puts each step's blobs on Walrus just before the step reaches the ledger.
//!
//! What is published is what a case file would hold after the step. So a page that a juror opened
//! stays at home until that juror's reveal, and what one step missed goes with the next.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use openverdict_archive::{Archive, Publisher};
use openverdict_ledger as ledger;
use openverdict_ledger::{Batch, Ledger};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    log::{Excerpt, Origin, Quilt},
    rules::{
        Account, ClaimAction, Command, Context, Event, MAX_ATTEMPTS, Payout, RELAUNCH_WINDOW_MS,
        Registry, SeatAction, SeatBook, Signed, Terms, Verification,
    },
    time::Clock,
};
use openverdict_record::PublicBlobs;

use crate::Error;

/// A ledger whose entries cite quilts of the blobs in `archive`.
pub struct Publishing {
    pub ledger: Arc<dyn Ledger>,
    pub archive: Arc<dyn Archive>,
    pub publisher: Arc<dyn Publisher>,
    pub clock: Arc<dyn Clock>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// It cites nothing new, or has no time for a write.
    Later,
    /// A reveal is not held up, since its seat would be slashed for an outage of Walrus.
    IfPossible,
    First,
}

impl Urgency {
    fn of(signed: &Signed) -> Self {
        use {ClaimAction::*, SeatAction::*};

        match signed.message.command.action() {
            None if matches!(signed.message.command, Command::Open { .. }) => Self::First,
            Some(FreezeEvidence { .. } | Finalize | GiveUp) => Self::First,
            Some(Seat { action: Approve { .. } | Fail { .. }, .. }) => Self::First,
            Some(Seat { action: Reveal { .. }, .. }) => Self::IfPossible,
            _ => Self::Later,
        }
    }
}

impl Publishing {
    async fn publish(&self, id: Id, commands: &[Signed]) -> Result<Option<Quilt>, Error> {
        let now_ms = self.clock.now_ms();
        if let Command::Open { terms, .. } = &commands[0].message.command {
            let hash = terms.submission_hash;
            let blobs = BTreeMap::from([(hash, self.archive.get(hash).await?)]);
            return Ok(self.publisher.publish(&blobs, &[], longest_life(terms, now_ms)).await?);
        }
        let cited = self.ledger.excerpt(id).await?.quilts();
        let mut verification = self.ledger.verification(id).await?;
        let context = Context {
            ledger: self.id().into(),
            now_ms,
            chain_head: Hash::ZERO,
            registry: None,
            seed: None,
            same_content_claims: Some(1),
        };
        // Whatever the rules refuse here publishes nothing, and the ledger has the last word on it.
        for signed in commands {
            let Ok((next, _)) = Verification::apply(Some(&verification), signed, &context) else {
                break;
            };
            verification = next;
        }
        let held = self.publisher.held(&cited)?;
        let blobs = PublicBlobs::beyond(held, &verification, self.archive.as_ref()).await?.blobs;
        let keep_for = jury_life(&verification.terms);
        Ok(self.publisher.publish(&blobs, &cited, keep_for).await?)
    }
}

/// How long a claim that is with its first jury can stay open.
fn jury_life(terms: &Terms) -> Duration {
    Duration::from_millis(terms.ladder.second.grace_ms.saturating_add(RELAUNCH_WINDOW_MS))
        * MAX_ATTEMPTS.into()
}

fn longest_life(terms: &Terms, now_ms: u64) -> Duration {
    let windows =
        terms.optimistic.iter().flat_map(|it| [it.proposal_window_ms, it.challenge_window_ms]);
    let waits = windows.chain(terms.not_before_ms.map(|start_ms| start_ms.saturating_sub(now_ms)));
    jury_life(terms) + waits.map(Duration::from_millis).sum::<Duration>()
}

#[async_trait::async_trait]
impl Ledger for Publishing {
    fn id(&self) -> Id {
        self.ledger.id()
    }

    fn origin(&self) -> Origin {
        self.ledger.origin()
    }

    async fn submit_batch(&self, mut batch: Batch) -> Result<Vec<Event>, ledger::Error> {
        let urgency = batch.commands.iter().map(Urgency::of).max().unwrap_or(Urgency::Later);
        let id = batch.commands.first().and_then(Signed::verification_id);
        if let Some(id) = id.filter(|_| urgency > Urgency::Later) {
            batch.quilt = match self.publish(id, &batch.commands).await {
                Ok(quilt) => quilt,
                Err(Error::Ledger(error)) => return Err(error),
                Err(_) if urgency == Urgency::IfPossible => None,
                Err(error) => return Err(ledger::Error::Unavailable(error.to_string())),
            };
        }
        self.ledger.submit_batch(batch).await
    }

    async fn registry(&self) -> Result<Option<Registry>, ledger::Error> {
        self.ledger.registry().await
    }

    async fn registry_at(&self, head: Hash) -> Result<Registry, ledger::Error> {
        self.ledger.registry_at(head).await
    }

    async fn verification(&self, id: Id) -> Result<Verification, ledger::Error> {
        self.ledger.verification(id).await
    }

    async fn foreign_coin(&self, id: Id) -> Result<Option<String>, ledger::Error> {
        self.ledger.foreign_coin(id).await
    }

    async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, ledger::Error> {
        self.ledger.find(prefix, limit).await
    }

    async fn excerpt(&self, id: Id) -> Result<Excerpt, ledger::Error> {
        self.ledger.excerpt(id).await
    }

    async fn account(&self, owner: PublicKey) -> Result<Account, ledger::Error> {
        self.ledger.account(owner).await
    }

    async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, ledger::Error> {
        self.ledger.tickets(recipient).await
    }

    async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, ledger::Error> {
        self.ledger.seats().await
    }
}
