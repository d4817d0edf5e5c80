//! Puts each step's blobs on Walrus just before the step reaches the ledger.
//!
//! What is published is what a case file would hold after the step. So a page that a juror opened
//! stays at home until that juror's reveal, and what one step missed goes with the next.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use openverdict_archive::{Archive, Publisher};
use openverdict_ledger as ledger;
use openverdict_ledger::{Batch, Ledger, OnChain};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    log::{Excerpt, Origin, Quilt},
    rules::{
        Account, ClaimAction, Command, Context, Event, MAX_ATTEMPTS, Payout, RELAUNCH_WINDOW_MS,
        Registry, SeatAction, SeatBook, Signed, Terms, Verification,
    },
    time::Clock,
    vote::Phase,
};
use openverdict_record::PublicBlobs;

use crate::{Error, Keys};

/// The longest that a step with a deadline waits for Walrus, and the part of its time that it may.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const PART_OF_TIME_LEFT: u32 = 4;
/// For a step with none. It is well within the life of a signature.
const LONGEST_REQUIRED_WAIT: Duration = Duration::from_secs(240);

/// A ledger whose entries cite quilts of the blobs in `archive`.
pub struct Publishing {
    pub ledger: Arc<dyn Ledger>,
    pub archive: Arc<dyn Archive>,
    pub publisher: Arc<dyn Publisher>,
    /// The operator signs each quilt's id.
    pub keys: Keys,
    pub clock: Arc<dyn Clock>,
}

/// How a step stands to its write.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// Its deadline comes first, or an outage of Walrus would void the attempt or slash a seat.
    Until(u64),
    /// No later step could bring what it missed.
    Required,
}

impl Urgency {
    /// Nothing if it cites nothing new.
    fn of(signed: &Signed, verification: &Verification, now_ms: u64) -> Option<Self> {
        use {ClaimAction::*, SeatAction::*};
        let deadlines = verification.attempt().deadlines;
        Some(Self::Until(match *signed.message.command.action()? {
            Finalize | GiveUp => return Some(Self::Required),
            FreezeEvidence { phase: Phase::One, .. } => deadlines.first.commit_ms,
            FreezeEvidence { phase: Phase::Two, .. } => deadlines.discussion_ms,
            Seat { phase, action: Approve { .. } | Fail { .. }, .. } => {
                deadlines.window(phase).commit_ms
            }
            Seat { phase, action: Reveal { .. }, .. } => {
                let window = deadlines.window(phase);
                if now_ms <= window.reveal_ms { window.reveal_ms } else { window.grace_ms }
            }
            _ => return None,
        }))
    }

    fn wait(self, now_ms: u64) -> Duration {
        match self {
            Self::Until(ms) => LONGEST_WAIT
                .min(Duration::from_millis(ms.saturating_sub(now_ms)) / PART_OF_TIME_LEFT),
            Self::Required => LONGEST_REQUIRED_WAIT,
        }
    }
}

impl Publishing {
    /// Has the creator sign the opening again, with the quilt of its submission among its terms.
    async fn publish_submission(&self, batch: &mut Batch) -> Result<(), Error> {
        let (Some(creator), [signed]) = (&batch.payer, &mut batch.commands[..]) else {
            return Ok(());
        };
        let Command::Open { nonce, mut terms } = signed.message.command.clone() else {
            return Ok(());
        };
        let blobs = BTreeMap::from([(
            terms.submission_hash,
            self.archive.get(terms.submission_hash).await?,
        )]);
        terms.quilt = self
            .write(&blobs, &[], longest_life(&terms, self.clock.now_ms()), Urgency::Required)
            .await?;
        *signed = Signed::new(
            creator,
            self.id(),
            signed.message.expires_at_ms,
            Command::Open { nonce, terms },
        );
        Ok(())
    }

    /// The command that cites the blobs which `commands` make public, if there are any.
    async fn publish_step(&self, id: Id, commands: &[Signed]) -> Result<Option<Signed>, Error> {
        let mut verification = self.ledger.verification(id).await?;
        let now_ms = self.clock.now_ms();
        let urgency = commands.iter().filter_map(|it| Urgency::of(it, &verification, now_ms)).max();
        // The last citation is kept for the end.
        let room = verification.max_quilts() - usize::from(urgency != Some(Urgency::Required));
        let operator = self.keys.of_role(Keys::OPERATOR, verification.operator).ok();
        let Some((urgency, operator)) =
            urgency.zip(operator).filter(|_| verification.quilts.len() < room)
        else {
            return Ok(None);
        };

        let attempt_id = verification.attempt().attempt_id;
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
        let cited: Vec<_> =
            verification.terms.quilt.iter().chain(&verification.quilts).copied().collect();
        let held = self.publisher.held(&cited)?;
        let write = async {
            let blobs =
                PublicBlobs::beyond(held, &verification, self.archive.as_ref()).await?.blobs;
            self.write(&blobs, &cited, jury_life(&verification.terms), urgency).await
        };
        let quilt = write
            .await
            .or_else(|error| if urgency == Urgency::Required { Err(error) } else { Ok(None) })?;
        Ok(quilt.map(|quilt| {
            let cite = Command::Claim {
                verification_id: id,
                attempt_id,
                action: ClaimAction::Cite { quilt },
            };
            Signed::new(&operator, self.id(), commands[0].message.expires_at_ms, cite)
        }))
    }

    async fn write(
        &self,
        blobs: &BTreeMap<Hash, Vec<u8>>,
        cited: &[Quilt],
        keep_for: Duration,
        urgency: Urgency,
    ) -> Result<Option<Quilt>, Error> {
        let wait = urgency.wait(self.clock.now_ms());
        let written =
            tokio::time::timeout(wait, self.publisher.publish(blobs, cited, keep_for)).await;
        let slow = || {
            openverdict_archive::Error::Unavailable(format!(
                "the Walrus publisher stored nothing in {} s",
                wait.as_secs()
            ))
        };
        Ok(written.map_err(|_| slow())??)
    }

    async fn publish(&self, batch: &mut Batch) -> Result<(), Error> {
        let Some(first) = batch.commands.first() else { return Ok(()) };
        match first.message.command {
            Command::Open { .. } => self.publish_submission(batch).await?,
            Command::Claim { verification_id, .. } if batch.commands.iter().any(may_cite) => {
                let cite = self.publish_step(verification_id, &batch.commands).await?;
                batch.commands.splice(..0, cite);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Spares the others a read of the claim.
fn may_cite(signed: &Signed) -> bool {
    use {ClaimAction::*, SeatAction::*};
    matches!(
        signed.message.command.action(),
        Some(
            Finalize
                | GiveUp
                | FreezeEvidence { .. }
                | Seat { action: Approve { .. } | Fail { .. } | Reveal { .. }, .. }
        )
    )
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
        self.publish(&mut batch).await.map_err(|error| match error {
            Error::Ledger(error) => error,
            other => ledger::Error::Unavailable(other.to_string()),
        })?;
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

    async fn on_chain(&self, id: Id) -> Result<Option<OnChain>, ledger::Error> {
        self.ledger.on_chain(id).await
    }

    async fn openings(&self, from: u64, limit: u32) -> Result<Vec<Id>, ledger::Error> {
        self.ledger.openings(from, limit).await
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
