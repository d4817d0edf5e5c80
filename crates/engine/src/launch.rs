//! From a submission to its first attempt, through the gate that every launch passes: clear weather,
//! and its turn.

use futures::future::BoxFuture;
use openverdict_database::Tx;
use openverdict_local_juror::deadline_ms;
use openverdict_protocol::{
    Hash, Id,
    beacon::Beacon,
    claim::Submission,
    log::Capabilities,
    rules::{Budget, Command, Event, Optimistic, Refusal, Terms, Verification},
};
use openverdict_sources::Sources;

use crate::{
    Activity, Engine, Error, Keys, Queue, QueueItem, QueueStatus, Stores, Weather, queue::Taken,
    weather,
};

/// How long a submission waits for its launch.
pub const QUEUE_LIFETIME_MS: u64 = 6 * 3_600_000;
/// What a submitter may choose beside the submission itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub min_sites: u8,
    /// Kept with the [`QueueItem`], off the ledger.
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
    /// The last instant that the question is about. By default it is read from the question's words.
    pub deadline_ms: Option<u64>,
    /// For an optimistic claim. With 0, a jury's verdict is final at once.
    pub appeal_window_ms: u64,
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
            deadline_ms: None,
            appeal_window_ms: 0,
            deadline_multiplier: 1,
        }
    }
}

impl Options {
    pub(crate) fn terms(
        &self,
        ledger: Capabilities,
        submission: &Submission,
        search_provider: &str,
        optimistic: Option<Optimistic>,
        now_ms: u64,
    ) -> Terms {
        let known_ms =
            self.evidence_cutoff_ms.unwrap_or(now_ms.max(self.not_before_ms.unwrap_or(0)));
        Terms {
            content_hash: Hash::ZERO,
            submission_hash: Hash::ZERO,
            statement_hash: None,
            options: None,
            deadline_ms: self.deadline_ms.or_else(|| deadline_ms(submission, known_ms)),
            appeal_window_ms: optimistic.map(|_| self.appeal_window_ms).filter(|ms| *ms > 0),
            evidence_cutoff_ms: (self.evidence_cutoff_ms)
                .unwrap_or_else(|| Terms::default_cutoff_ms(self.not_before_ms, now_ms)),
            not_before_ms: self.not_before_ms,
            min_sites: self.min_sites,
            search_provider: search_provider.into(),
            ladder: ledger.ladder.times(self.deadline_multiplier),
            budget: self.budget,
            optimistic,
            beacon: self.beacon,
            draws_from_beacon: self.draws_from_beacon,
            acceptance_ms: ledger.acceptance_ms,
            quilt: None,
        }
        .about(submission)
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
    /// waits for a party or its deadline, or is challenged and waits for its relaunch.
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
    /// The unfinished queue items that need an engine, and not a proposer, a challenger or more time.
    /// Those that were queued for workers are left to them.
    pub async fn interrupted(&self) -> Result<Vec<QueueItem>, Error> {
        let mut items = Vec::new();
        for item in self.queue.unfinished()?.into_iter().filter(|item| !item.is_served) {
            match self.ledger.verification(item.verification_id).await.map_err(Error::from) {
                Ok(it) if it.awaits_party() && !crate::is_due_again(&it, self.clock.now_ms()) => {}
                // One that a node has pruned must not hide the others. Resuming it says why it cannot go on.
                Err(error) if error.is_outage() => items.push(item),
                Err(error) if error.refusal() != Some(&Refusal::UnknownClaim) => return Err(error),
                _ => items.push(item),
            }
        }
        Ok(items)
    }

    /// Queues `draft` for workers as part of `tx`, which must be on the queue's database.
    pub fn enqueue_in(&self, tx: &Tx, draft: Draft) -> Result<QueueItem, Error> {
        self.push(tx, draft, true)
    }

    fn push(&self, tx: &Tx, draft: Draft, is_served: bool) -> Result<QueueItem, Error> {
        let Draft { terms, options, snapshot: taken } = draft;
        let Options { note, account, evidence_cutoff_ms, .. } = options;
        let (queued_at_ms, has_cutoff) = (self.clock.now_ms(), evidence_cutoff_ms.is_some());
        let is_for_workers = is_served || terms.optimistic.is_some();
        let item = Queue::push(tx, |position| {
            let nonce = Hash(self.keys.derive(&format!("nonce:{position}:{queued_at_ms}")));
            let snapshot = taken.as_ref().map(|taken| taken.record(nonce));
            let nonce = snapshot.as_ref().map_or(nonce, |snapshot| snapshot.nonce());
            let opening = self
                .sign(&self.keys.account(&account), Command::Open { nonce, terms: terms.clone() });
            let verification_id =
                opening.verification_id().expect("an opening names its verification");
            QueueItem {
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
        Ok(item)
    }

    pub(crate) async fn draft(
        &self,
        submission: &Submission,
        terms: Terms,
        options: Options,
        sources: &dyn Sources,
    ) -> Result<Draft, Error> {
        terms.validate().map_err(Error::refused)?;
        // Its answer may be in documents that do not exist yet.
        let snapshot = match terms.is_early(self.clock.now_ms()) {
            true => None,
            false => self.take_snapshot(sources).await?,
        };
        self.store(submission).await?;
        Ok(Draft { terms, options, snapshot })
    }

    pub(crate) fn enqueue(&self, draft: Draft) -> Result<QueueItem, Error> {
        self.queue.0.write(|tx| self.push(tx, draft, false))
    }

    /// A queue item whose opening the rules refuse leaves the queue.
    pub(crate) async fn open_or_cancel(&self, item: &QueueItem) -> Result<Vec<Event>, Error> {
        let opened = self.open_claim(item).await;
        if opened.as_ref().err().and_then(Error::refusal).is_some() {
            self.close(item.verification_id, QueueStatus::Cancelled).await?;
        }
        opened
    }

    async fn open_claim(&self, item: &QueueItem) -> Result<Vec<Event>, Error> {
        let mut terms = item.terms.clone();
        if !item.has_cutoff {
            terms.evidence_cutoff_ms =
                Terms::default_cutoff_ms(terms.not_before_ms, self.clock.now_ms());
        }
        let opening = Command::Open { nonce: item.nonce, terms };
        let creator = self.keys.account(&item.account);
        if self.sign(&creator, opening.clone()).verification_id() != Some(item.verification_id) {
            return Err(Error::OtherLedger);
        }
        match self.send(&creator, opening).await {
            Err(error) if error.refusal() == Some(&Refusal::AlreadyExists) => Ok(Vec::new()),
            opened => opened,
        }
    }

    async fn close(&self, id: Id, status: QueueStatus) -> Result<(), Error> {
        self.lease.map(|lease| self.queue.check_lease(lease)).transpose()?;
        self.queue.close(id, status).await
    }
}

impl Engine {
    /// Accepts a submission into the queue. Nothing reaches the ledger until [`Engine::settle`].
    pub async fn submit(
        &self,
        submission: &Submission,
        options: Options,
    ) -> Result<QueueItem, Error> {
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
        let terms = options.terms(
            self.stores.ledger.capabilities(),
            submission,
            self.sources.provider(),
            optimistic,
            self.now_ms(),
        );
        self.stores.draft(submission, terms, options, self.sources.as_ref()).await
    }

    /// Takes a queue item to its conclusion, from wherever it stands.
    ///
    /// It is boxed so that it is compiled here, and not again in each crate that awaits it.
    pub fn settle<'a>(
        &'a self,
        item: &'a QueueItem,
        patience: Patience,
    ) -> BoxFuture<'a, Result<Outcome, Error>> {
        Box::pin(async move {
            let outcome = self.pursue(item, patience).await;
            self.prune_snapshots();
            outcome
        })
    }

    /// Drops the snapshots whose claims have all ended.
    pub fn prune_snapshots(&self) {
        let queues = || self.parent.iter().chain([&self.stores.queue]);
        self.sources.prune(&|root| queues().any(|queue| queue.needs_snapshot(root)));
    }

    async fn pursue(&self, item: &QueueItem, patience: Patience) -> Result<Outcome, Error> {
        let id = item.verification_id;
        let is_opened = match self.stores.ledger.verification(id).await.map_err(Error::from) {
            Err(error) if error.refusal() != Some(&Refusal::UnknownClaim) => return Err(error),
            found => found.is_ok(),
        };
        if item.terms.search_provider != self.sources.provider() {
            let changed = Error::SearchChanged(item.terms.search_provider.clone());
            // Whoever defers has promised to put it on the ledger, even if no jury can sit on it.
            let has_expired = self.now_ms() > item.queued_at_ms + QUEUE_LIFETIME_MS;
            if is_opened || patience != Patience::Defer || !has_expired {
                return Err(changed);
            }
            return self.drop_item(item, HeldBack::for_good(changed.to_string()), patience).await;
        }
        if !is_opened && let Some(outcome) = self.launch(item, patience).await? {
            return Ok(outcome);
        }
        let outcome = self.drive(item, patience).await?;
        if outcome.verification.as_ref().is_some_and(|it| it.conclusion.is_some()) {
            self.stores.journal.forget(id).await?;
            self.stores.queue.close(id, QueueStatus::Concluded).await?;
        }
        Ok(outcome)
    }

    /// Opens the claim, or says why not.
    async fn launch(&self, item: &QueueItem, patience: Patience) -> Result<Option<Outcome>, Error> {
        let (terms, expires_at_ms) = (&item.terms, item.queued_at_ms + QUEUE_LIFETIME_MS);
        let needs_jury_now = terms.optimistic.is_none()
            && terms.not_before_ms.is_none_or(|start_ms| start_ms <= self.now_ms());
        let held_back = match needs_jury_now {
            true => self.gate(Launch::First, expires_at_ms, patience).await?,
            false => None,
        };
        if let Some(held_back) = held_back {
            return Ok(Some(match held_back.resume_at_ms {
                Some(_) => Outcome::of(None, Some(held_back)),
                None => self.drop_item(item, held_back, patience).await?,
            }));
        }
        self.stores.require_operator().await?;
        self.enroll_roster().await?;
        // A pause or an empty account may pass, and whoever defers has promised to keep trying.
        let events = if patience == Patience::Defer && self.now_ms() <= expires_at_ms {
            self.stores.open_claim(item).await?
        } else {
            self.stores.open_or_cancel(item).await?
        };
        events.into_iter().for_each(|event| self.report(Activity::Ledger(event)));
        Ok(None)
    }

    /// Takes a queue item that will get no jury out of the queue.
    async fn drop_item(
        &self,
        item: &QueueItem,
        held_back: HeldBack,
        patience: Patience,
    ) -> Result<Outcome, Error> {
        let verification = match patience {
            Patience::Defer => self.withdraw_in_public(item).await?,
            _ => None,
        };
        let has_expired = self.now_ms() > item.queued_at_ms + QUEUE_LIFETIME_MS;
        let status = if has_expired { QueueStatus::Expired } else { QueueStatus::Cancelled };
        self.stores.close(item.verification_id, status).await?;
        Ok(Outcome::of(verification, Some(held_back)))
    }

    /// Opens and cancels a claim that got no jury, so that the ledger shows that it was asked.
    async fn withdraw_in_public(&self, item: &QueueItem) -> Result<Option<Verification>, Error> {
        let (stores, id) = (&self.stores, item.verification_id);
        match stores.open_claim(item).await {
            Err(error) if error.refusal().is_some() => return Ok(None),
            opened => opened?,
        };
        stores.party(&item.account).cancel(id).await?;
        Ok(Some(stores.ledger.verification(id).await?))
    }

    /// Returns what held the launch back, if anything did.
    pub(crate) async fn gate(
        &self,
        launch: Launch,
        until_ms: u64,
        patience: Patience,
    ) -> Result<Option<HeldBack>, Error> {
        if patience == Patience::Defer {
            return self.try_gate(launch, until_ms).await;
        }
        let mut reason = "it was not resumed".to_owned();
        while self.now_ms() <= until_ms {
            // A void is itself news of bad weather, so no earlier report will do.
            let trouble = match launch {
                Launch::AfterVoid { .. } => self.weather().await?.trouble(),
                Launch::First => self.trouble_at_launch(patience).await?,
            };
            let retry_at_ms;
            (reason, retry_at_ms) = match trouble {
                Some(trouble) if patience == Patience::GiveUp => {
                    return Ok(Some(HeldBack::for_good(trouble)));
                }
                Some(trouble) => (trouble, self.now_ms() + weather::RETRY_MS),
                None => match self.take_turn()? {
                    Some(wait) => wait,
                    None => return Ok(None),
                },
            };
            self.report(Activity::Waiting(reason.clone()));
            self.sleep_past(retry_at_ms.min(until_ms)).await;
        }
        Ok(Some(HeldBack::expired(&reason)))
    }

    /// A claim whose worker came late still launches if it can.
    async fn try_gate(&self, launch: Launch, until_ms: u64) -> Result<Option<HeldBack>, Error> {
        let oldest_ms = self.now_ms().saturating_sub(Weather::STALE_AFTER_MS);
        let report = match launch {
            Launch::First => self.weather_since(oldest_ms).await?,
            Launch::AfterVoid { at_ms } => self.weather_since(at_ms.max(oldest_ms)).await?,
        };
        let wait = match report.outage() {
            Some(trouble) => Some((trouble, report.probed_at_ms + weather::RETRY_MS)),
            None => self.take_turn()?,
        };
        Ok(wait.map(|(reason, at_ms)| HeldBack::until(at_ms, reason, self.now_ms(), until_ms)))
    }

    /// Takes the turn to launch, or says why not and when it comes.
    fn take_turn(&self) -> Result<Option<(String, u64)>, Error> {
        let spacing_ms = u64::try_from(self.launch_spacing.as_millis()).unwrap_or(u64::MAX);
        if spacing_ms == 0 {
            return Ok(None);
        }
        let now_ms = self.now_ms();
        let queue = self.parent.as_ref().unwrap_or(&self.stores.queue);
        Ok(queue.take_launch(now_ms, spacing_ms)?.err().map(|turn_ms| {
            let seconds = (turn_ms - now_ms).div_ceil(1_000);
            (format!("launches are spaced out, and the next is in {seconds} s"), turn_ms)
        }))
    }
}

/// What to do when a claim cannot go on yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// In bad weather. The launch spacing and the claim's start are waited out.
    GiveUp,
    /// Up to six hours.
    Wait,
    /// As long, but by returning with the time to resume. It goes by the kept weather report.
    Defer,
}

#[derive(Clone, Copy)]
pub(crate) enum Launch {
    First,
    AfterVoid { at_ms: u64 },
}

pub(crate) struct HeldBack {
    pub(crate) reason: String,
    /// Absent if the launch is given up.
    pub(crate) resume_at_ms: Option<u64>,
}

impl HeldBack {
    pub(crate) fn for_good(reason: String) -> Self {
        Self { reason, resume_at_ms: None }
    }

    pub(crate) fn until(resume_at_ms: u64, reason: String, now_ms: u64, until_ms: u64) -> Self {
        if now_ms > until_ms {
            return Self::expired(&reason);
        }
        Self { reason, resume_at_ms: Some(resume_at_ms.min(until_ms + 1)) }
    }

    fn expired(reason: &str) -> Self {
        Self::for_good(format!("six hours passed without a launch: {reason}"))
    }
}
