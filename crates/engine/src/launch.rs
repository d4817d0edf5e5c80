//! From a submission to its first attempt.

use openverdict_database::Tx;
use openverdict_protocol::{
    Hash, Id,
    beacon::Beacon,
    canonical,
    claim::Submission,
    rules::{Budget, Command, Event, Ladder, Optimistic, Refusal, Terms, Verification},
};
use openverdict_sources::Sources;

use crate::{
    Activity, Engine, Error, Keys, Patience, Queue, QueueStatus, Stores, Ticket,
    gate::{HeldBack, Launch},
    snapshots::Taken,
};

/// How long a submission waits for its launch.
pub const QUEUE_LIFETIME_MS: u64 = 6 * 3_600_000;
const EVIDENCE_CUTOFF_MS: u64 = 60_000;

/// What a submitter may choose beside the submission itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub min_sites: u8,
    /// Kept with the [`Ticket`], off the ledger.
    pub note: String,
    /// The creator, who pays the budget.
    pub account: String,
    pub budget: Budget,
    /// The beacon to which seats lock their run keys.
    pub beacon: Option<Beacon>,
    /// Whether it seeds the draw too.
    pub draws_from_beacon: bool,
    /// The claim is opened at once, but has no jury and takes no proposal before this.
    pub not_before_ms: Option<u64>,
    /// By default, a minute after the claim's start.
    pub evidence_cutoff_ms: Option<u64>,
    /// How many times the standard time its jury has for everything.
    pub deadline_multiplier: u8,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            min_sites: 2,
            note: String::new(),
            account: Keys::DEFAULT_ACCOUNT.into(),
            budget: Budget::default(),
            beacon: None,
            draws_from_beacon: false,
            not_before_ms: None,
            evidence_cutoff_ms: None,
            deadline_multiplier: 1,
        }
    }
}

impl Options {
    pub(crate) fn terms(
        &self,
        submission: &Submission,
        search_provider: &str,
        optimistic: Option<Optimistic>,
        now_ms: u64,
    ) -> Terms {
        Terms {
            content_hash: submission.content_hash(),
            submission_hash: canonical::hash(submission),
            evidence_cutoff_ms: (self.evidence_cutoff_ms)
                .unwrap_or_else(|| default_cutoff_ms(self.not_before_ms, now_ms)),
            not_before_ms: self.not_before_ms,
            min_sites: self.min_sites,
            search_provider: search_provider.into(),
            ladder: Ladder::times(self.deadline_multiplier),
            budget: self.budget,
            optimistic,
            beacon: self.beacon,
            draws_from_beacon: self.draws_from_beacon,
        }
    }
}

/// A submission whose terms are sound and whose text is stored, ready for the queue.
pub struct Draft {
    terms: Terms,
    options: Options,
    snapshot: Option<Taken>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The verification, or nothing if it never reached the ledger. It has concluded, unless it
    /// waits for a proposal or a challenge, or is challenged and waits for its relaunch.
    pub verification: Option<Verification>,
    /// What held back a launch that then did not happen.
    pub held_back: Option<String>,
    /// When to settle it again, if [`Patience::Defer`] cut a wait short or it waits for a party.
    pub resume_at_ms: Option<u64>,
}

impl Outcome {
    pub(crate) fn of(verification: Option<Verification>, held_back: Option<HeldBack>) -> Self {
        let resume_at_ms = held_back.as_ref().and_then(|it| it.resume_at_ms);
        Self { verification, held_back: held_back.map(|it| it.reason), resume_at_ms }
    }
}

impl Stores {
    /// The unfinished tickets that need an engine, and not a proposer, a challenger or more time.
    /// Those that were queued for workers are left to them.
    pub async fn interrupted(&self) -> Result<Vec<Ticket>, Error> {
        let mut tickets = Vec::new();
        for ticket in self.queue.unfinished()?.into_iter().filter(|ticket| !ticket.is_served) {
            match self.ledger.verification(ticket.verification_id).await.map_err(Error::from) {
                Ok(verification) if verification.awaits_party() => {}
                Err(error) if error.refusal() != Some(&Refusal::UnknownClaim) => return Err(error),
                _ => tickets.push(ticket),
            }
        }
        Ok(tickets)
    }

    /// Queues `draft` for workers as part of `tx`, which must be on the queue's database.
    pub fn enqueue_in(&self, tx: &Tx, draft: Draft) -> Result<Ticket, Error> {
        self.push(tx, draft, true)
    }

    fn push(&self, tx: &Tx, draft: Draft, is_served: bool) -> Result<Ticket, Error> {
        let Draft { terms, options, snapshot: taken } = draft;
        let Options { note, account, evidence_cutoff_ms, .. } = options;
        let (queued_at_ms, has_cutoff) = (self.clock.now_ms(), evidence_cutoff_ms.is_some());
        let is_for_workers = is_served || terms.optimistic.is_some();
        let ticket = Queue::push(tx, |position| {
            let nonce = Hash(self.keys.derive(&format!("nonce:{position}:{queued_at_ms}")));
            let snapshot = taken.as_ref().map(|taken| taken.record(nonce));
            let nonce = snapshot.as_ref().map_or(nonce, |snapshot| snapshot.nonce());
            let opening = self
                .sign(&self.keys.account(&account), Command::Open { nonce, terms: terms.clone() });
            let verification_id =
                opening.verification_id().expect("an opening names its verification");
            Ticket {
                verification_id,
                position,
                queued_at_ms,
                terms,
                note,
                snapshot,
                nonce,
                account,
                has_cutoff,
                is_served,
            }
        })?;
        taken.filter(|_| is_for_workers).map(|taken| taken.share(tx)).transpose()?;
        Ok(ticket)
    }

    pub(crate) async fn draft(
        &self,
        submission: &Submission,
        terms: Terms,
        options: Options,
        sources: &dyn Sources,
    ) -> Result<Draft, Error> {
        terms.validate().map_err(Error::refused)?;
        let snapshot = self.take_snapshot(sources).await?;
        self.store(submission).await?;
        Ok(Draft { terms, options, snapshot })
    }

    pub(crate) fn enqueue(&self, draft: Draft) -> Result<Ticket, Error> {
        self.queue.0.write(|tx| self.push(tx, draft, false))
    }

    /// A ticket whose opening the rules refuse leaves the queue.
    pub(crate) async fn open_or_cancel(&self, ticket: &Ticket) -> Result<Vec<Event>, Error> {
        let opened = self.open_claim(ticket).await;
        if opened.as_ref().err().and_then(Error::refusal).is_some() {
            self.close(ticket.verification_id, QueueStatus::Cancelled)?;
        }
        opened
    }

    async fn open_claim(&self, ticket: &Ticket) -> Result<Vec<Event>, Error> {
        let mut terms = ticket.terms.clone();
        if !ticket.has_cutoff {
            terms.evidence_cutoff_ms = default_cutoff_ms(terms.not_before_ms, self.clock.now_ms());
        }
        let opening = Command::Open { nonce: ticket.nonce, terms };
        let creator = self.keys.account(&ticket.account);
        if self.sign(&creator, opening.clone()).verification_id() != Some(ticket.verification_id) {
            return Err(Error::OtherLedger);
        }
        match self.send(&creator, opening).await {
            Err(error) if error.refusal() == Some(&Refusal::AlreadyExists) => Ok(Vec::new()),
            opened => opened,
        }
    }

    fn close(&self, id: Id, status: QueueStatus) -> Result<(), Error> {
        self.lease.map(|lease| self.queue.check_lease(lease)).transpose()?;
        self.queue.close(id, status)
    }
}

impl Engine {
    /// Accepts a submission into the queue. Nothing reaches the ledger until [`Engine::settle`].
    pub async fn submit(&self, submission: &Submission, options: Options) -> Result<Ticket, Error> {
        self.stores.enqueue(self.draft(submission, options, None).await?)
    }

    /// For [`Stores::enqueue_in`].
    pub async fn draft(
        &self,
        submission: &Submission,
        options: Options,
        optimistic: Option<Optimistic>,
    ) -> Result<Draft, Error> {
        crate::check_criteria(&self.pins(), submission)?;
        let terms = options.terms(submission, self.sources.provider(), optimistic, self.now_ms());
        self.stores.draft(submission, terms, options, self.sources.as_ref()).await
    }

    /// Takes a ticket to its conclusion, from wherever it stands.
    pub async fn settle(&self, ticket: &Ticket, patience: Patience) -> Result<Outcome, Error> {
        let outcome = self.pursue(ticket, patience).await;
        self.prune_snapshots();
        outcome
    }

    /// Drops the snapshots whose claims have all ended.
    pub fn prune_snapshots(&self) {
        self.sources.prune(&|root| self.stores.queue.needs_snapshot(root));
    }

    async fn pursue(&self, ticket: &Ticket, patience: Patience) -> Result<Outcome, Error> {
        let id = ticket.verification_id;
        let is_opened = match self.stores.ledger.verification(id).await.map_err(Error::from) {
            Err(error) if error.refusal() != Some(&Refusal::UnknownClaim) => return Err(error),
            found => found.is_ok(),
        };
        if ticket.terms.search_provider != self.sources.provider() {
            let changed = Error::SearchChanged(ticket.terms.search_provider.clone());
            // Whoever defers has promised to put it on the ledger, even if no jury can sit on it.
            let has_expired = self.now_ms() > ticket.queued_at_ms + QUEUE_LIFETIME_MS;
            if is_opened || patience != Patience::Defer || !has_expired {
                return Err(changed);
            }
            return self
                .drop_ticket(ticket, HeldBack::for_good(changed.to_string()), patience)
                .await;
        }
        if !is_opened && let Some(outcome) = self.launch(ticket, patience).await? {
            return Ok(outcome);
        }
        let outcome = self.drive(ticket, patience).await?;
        if outcome.verification.as_ref().is_some_and(|it| it.conclusion.is_some()) {
            self.stores.journal.forget(id).await?;
            self.stores.queue.close(id, QueueStatus::Concluded)?;
        }
        Ok(outcome)
    }

    /// Opens the claim, or says why not.
    async fn launch(&self, ticket: &Ticket, patience: Patience) -> Result<Option<Outcome>, Error> {
        let (terms, expires_at_ms) = (&ticket.terms, ticket.queued_at_ms + QUEUE_LIFETIME_MS);
        let needs_jury_now = terms.optimistic.is_none()
            && terms.not_before_ms.is_none_or(|start_ms| start_ms <= self.now_ms());
        let held_back = match needs_jury_now {
            true => self.gate(Launch::First, expires_at_ms, patience).await?,
            false => None,
        };
        if let Some(held_back) = held_back {
            return Ok(Some(match held_back.resume_at_ms {
                Some(_) => Outcome::of(None, Some(held_back)),
                None => self.drop_ticket(ticket, held_back, patience).await?,
            }));
        }
        self.enroll_roster().await?;
        // A pause or an empty account may pass, and whoever defers has promised to keep trying.
        let events = if patience == Patience::Defer && self.now_ms() <= expires_at_ms {
            self.stores.open_claim(ticket).await?
        } else {
            self.stores.open_or_cancel(ticket).await?
        };
        events.into_iter().for_each(|event| self.report(Activity::Ledger(event)));
        Ok(None)
    }

    /// Takes a ticket that will get no jury out of the queue.
    async fn drop_ticket(
        &self,
        ticket: &Ticket,
        held_back: HeldBack,
        patience: Patience,
    ) -> Result<Outcome, Error> {
        let verification = match patience {
            Patience::Defer => self.withdraw_in_public(ticket).await?,
            _ => None,
        };
        let has_expired = self.now_ms() > ticket.queued_at_ms + QUEUE_LIFETIME_MS;
        let status = if has_expired { QueueStatus::Expired } else { QueueStatus::Cancelled };
        self.stores.close(ticket.verification_id, status)?;
        Ok(Outcome::of(verification, Some(held_back)))
    }

    /// Opens and cancels a claim that got no jury, so that the ledger shows that it was asked.
    async fn withdraw_in_public(&self, ticket: &Ticket) -> Result<Option<Verification>, Error> {
        let (stores, id) = (&self.stores, ticket.verification_id);
        match stores.open_claim(ticket).await {
            Err(error) if error.refusal().is_some() => return Ok(None),
            opened => opened?,
        };
        stores.party(&ticket.account).cancel(id).await?;
        Ok(Some(stores.ledger.verification(id).await?))
    }
}

fn default_cutoff_ms(not_before_ms: Option<u64>, now_ms: u64) -> u64 {
    now_ms.max(not_before_ms.unwrap_or(0)).saturating_add(EVIDENCE_CUTOFF_MS)
}
