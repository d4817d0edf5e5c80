//! Takes a submission in. Its queue item, key, webhook and subsidy are one transaction.

use std::time::Duration;

use openverdict_api::SubmissionStatus;
use openverdict_database::{Tx, params};
use openverdict_engine::{Keys, Options, QUEUE_LIFETIME_MS, QueueItem, QueueStatus};
use openverdict_protocol::{
    Hash, Id,
    claim::Submission,
    receipt::{self, Promise, Receipt},
    rules::{Optimistic, Refusal},
};

use crate::{Denied, Error, Row, Service, Webhook, board, limits::Cap};

const KEY_LIFETIME_MS: u64 = 24 * 3_600_000;
const MAX_KEY_BYTES: usize = 255;
const OPERATOR_CHECK: Duration = Duration::from_secs(30);
const LONGEST_HOLD_MS: u64 = 366 * 24 * 3_600_000;
/// A claim that never got its launch is opened and cancelled, and that takes a little time too.
const RECEIPT_MARGIN_MS: u64 = 3_600_000;

#[derive(Clone, Debug)]
pub struct Request {
    pub submission: Submission,
    pub options: Options,
    /// With these the claim waits for a proposal, and has a jury only if that is challenged.
    pub optimistic: Option<Optimistic>,
    pub idempotency_key: Option<String>,
    pub webhook: Option<Webhook>,
    /// Whether it is a stranger's. Then its webhook must be public, and a later jury is rationed.
    pub is_public: bool,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Accepted {
    pub item: QueueItem,
    pub receipt: Receipt,
    /// Whether this is the answer that the same key and request got before.
    pub is_repeat: bool,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Queued {
    pub item: QueueItem,
    pub status: SubmissionStatus,
    /// From 1, while it is queued.
    pub place: Option<u64>,
    /// What it is waiting for, or why it was dropped.
    pub held_back: Option<String>,
}

impl Request {
    pub fn new(submission: Submission, options: Options) -> Self {
        Self {
            submission,
            options,
            optimistic: None,
            idempotency_key: None,
            webhook: None,
            is_public: false,
        }
    }

    fn needs_jury_at(&self, time_ms: u64) -> bool {
        self.optimistic.is_none() && self.options.not_before_ms.is_none_or(|at| at <= time_ms)
    }

    /// Of what a requester chooses. The rest of the options may change between two tries.
    fn hash(&self) -> Result<Hash, Error> {
        let Options { min_sites, budget, not_before_ms, evidence_cutoff_ms, .. } = &self.options;
        let terms = (min_sites, budget, not_before_ms, evidence_cutoff_ms, self.optimistic);
        let webhook = self.webhook.as_ref().map(Webhook::to_bytes);
        Ok(Hash::of(serde_json::to_vec(&(&self.submission, terms, webhook))?))
    }
}

impl Service {
    /// What is accepted is on disk, and a worker will take it to its end.
    pub async fn submit(&self, request: Request) -> Result<Accepted, Error> {
        let accepted = self.accept(request).await;
        self.metrics.count_submission(match &accepted {
            Ok(Accepted { is_repeat: true, .. }) => "repeat",
            Ok(_) => "accepted",
            Err(Error::Denied(_)) => "denied",
            Err(Error::Invalid { .. }) => "invalid",
            Err(Error::Engine(_)) => "failed",
        });
        accepted
    }

    /// Nothing for a claim that was not submitted through this database.
    pub fn queued(&self, id: Id) -> Result<Option<Queued>, Error> {
        let duty: Option<(Option<u64>, Option<String>, u64)> = self.database.read(|tx| {
            tx.optional(
                "SELECT waiting_at, held_back,
                        (SELECT count(*) FROM duties AS d WHERE d.waiting_at <= duties.waiting_at)
                 FROM duties WHERE verification_id = ?1",
                params![id.0],
            )
        })?;
        let Some((item, kept)) = self.stores.queue.item(id)? else { return Ok(None) };
        let (waiting_at, held_back, place) = duty.unwrap_or_default();
        let status = match kept {
            QueueStatus::Expired => SubmissionStatus::Expired,
            QueueStatus::Cancelled => SubmissionStatus::Cancelled,
            QueueStatus::Open if waiting_at.is_some() => SubmissionStatus::Queued,
            _ => SubmissionStatus::Launched,
        };
        let place = (status == SubmissionStatus::Queued).then_some(place);
        Ok(Some(Queued { item, status, place, held_back }))
    }

    /// How many submissions are waiting to go on the ledger.
    pub fn queue_length(&self) -> Result<u64, Error> {
        self.database.read(queue_length)
    }

    async fn accept(&self, mut request: Request) -> Result<Accepted, Error> {
        let key = self.key_of(&request)?;
        request.webhook.iter_mut().for_each(|webhook| webhook.is_public = request.is_public);
        let is_deferred = request.is_public && !request.needs_jury_at(self.now_ms());
        let budget = request.options.budget.total().map_err(|it| Error::invalid("budget", it))?;
        // Asked first, so that a refused submission leaves no blob behind.
        if let Some(id) = self.database.read(|tx| self.admit(tx, key, budget, is_deferred))? {
            return self.repeat(id);
        }
        self.check(&request, budget).await?;
        let Request { submission, options, optimistic, webhook, .. } = request;
        let webhook = webhook.map(|webhook| webhook.seal(&self.stores.keys));
        let draft =
            self.engine.draft(&submission, options, optimistic).await.map_err(
                |error| match error {
                    openverdict_engine::Error::CriteriaUnread => {
                        Error::invalid("resolutionCriteria", error)
                    }
                    other => other.into(),
                },
            )?;
        let (service, statement) = (self.clone(), submission.statement);
        let admitted = self.database.write_async(move |tx| {
            tx.lock("submissions")?;
            if let Some(id) = service.admit(tx, key, budget, is_deferred)? {
                return Ok::<_, Error>(Err(id));
            }
            if budget > 0 {
                service.spend(tx, Cap::Subsidy, budget)?;
            }
            let item = service.stores.enqueue_in(tx, draft)?;
            let (id, now_ms) = (item.verification_id, item.queued_at_ms);
            let (summary, terms) = board::queued(Row::new(id, &item.terms, statement, now_ms))?;
            tx.execute(
                "INSERT INTO duties
                 (verification_id, is_accepted, waiting_at, due_at_ms, webhook, is_deferred, summary, terms)
                 VALUES (?1, 1, ?2, ?3, ?4, ?5, ?6, ?7)",
                params![id.0, item.position, now_ms, webhook, is_deferred, summary, terms],
            )?;
            if let Some((key, request)) = key {
                tx.execute(
                    "INSERT INTO idempotency_keys VALUES (?1, ?2, ?3, ?4) ON CONFLICT (key_hash)
                     DO UPDATE SET request_hash = ?2, verification_id = ?3, expires_at_ms = ?4",
                    params![key.0, request.0, id.0, now_ms + KEY_LIFETIME_MS],
                )?;
            }
            Ok(Ok(item))
        });
        let item = match admitted.await? {
            Ok(item) => item,
            Err(id) => return self.repeat(id),
        };
        tracing::info!(claim = %item.verification_id, "accepted");
        self.shared.duty_is_due.notify_one();
        Ok(Accepted { receipt: self.receipt(&item), item, is_repeat: false })
    }

    fn key_of(&self, request: &Request) -> Result<Option<(Hash, Hash)>, Error> {
        match &request.idempotency_key {
            Some(key) if !(1..=MAX_KEY_BYTES).contains(&key.len()) => {
                Err(Error::invalid("Idempotency-Key", "give 1 to 255 bytes"))
            }
            Some(key) => Ok(Some((Hash::of(key), request.hash()?))),
            None => Ok(None),
        }
    }

    /// The claim that `key` already names, or else whether there is room for another.
    fn admit(
        &self,
        tx: &Tx,
        key: Option<(Hash, Hash)>,
        budget: u64,
        is_deferred: bool,
    ) -> Result<Option<Id>, Error> {
        if let Some((key, request)) = key
            && let Some((earlier, id)) = tx.optional(
                "SELECT request_hash, verification_id FROM idempotency_keys
                 WHERE key_hash = ?1 AND expires_at_ms > ?2",
                params![key.0, self.now_ms()],
            )?
        {
            let is_same = Hash(earlier) == request;
            return if is_same { Ok(Some(Id(id))) } else { Err(Denied::KeyReused.into()) };
        }
        // A deferred claim leaves the queue at once and uses its tokens on another day, so nothing
        // else would bound them. They are counted apart, or they could fill the queue for a year.
        let room = self.limits.queue;
        if queue_length(tx)? >= room || (is_deferred && deferred_count(tx)? >= room) {
            return Err(Denied::QueueFull.into());
        }
        self.afford(tx, Cap::Tokens, 0)?;
        if budget > 0 {
            self.afford(tx, Cap::Subsidy, budget)?;
        }
        Ok(None)
    }

    async fn check(&self, request: &Request, budget: u64) -> Result<(), Error> {
        let (options, now_ms) = (&request.options, self.now_ms());
        let times =
            [("notBefore", options.not_before_ms), ("evidenceCutoff", options.evidence_cutoff_ms)];
        for (field, time_ms) in times {
            if time_ms.is_some_and(|time_ms| time_ms > now_ms + LONGEST_HOLD_MS) {
                return Err(Error::invalid(field, "give a time within a year"));
            }
        }
        if self.limits.refuse_in_bad_weather
            && request.needs_jury_at(now_ms)
            && let Some(weather) = self.weather()?
            && !weather.is_stale(now_ms)
            && weather.trouble().is_some()
        {
            return Err(Denied::Weather(Box::new(weather)).into());
        }
        if budget > 0 && self.stores.party(&options.account).balance().await? < budget {
            return Err(Error::invalid("budget", Refusal::InsufficientFunds));
        }
        match &request.webhook {
            Some(webhook) => self.check_webhook(webhook).await,
            None => Ok(()),
        }
    }

    fn repeat(&self, id: Id) -> Result<Accepted, Error> {
        let lost = || openverdict_engine::Error::Inconsistent("a key has lost its claim".into());
        let (item, _) = self.stores.queue.item(id)?.ok_or_else(lost)?;
        Ok(Accepted { receipt: self.receipt(&item), item, is_repeat: true })
    }

    /// Ed25519 is deterministic, so a repeat gets the same bytes.
    fn receipt(&self, item: &QueueItem) -> Receipt {
        let promise = Promise {
            version: receipt::VERSION,
            ledger: self.stores.ledger.id(),
            verification_id: item.verification_id,
            content_hash: item.terms.content_hash,
            submission_hash: item.terms.submission_hash,
            accepted_at_ms: item.queued_at_ms,
            on_ledger_by_ms: item.queued_at_ms + QUEUE_LIFETIME_MS + RECEIPT_MARGIN_MS,
        };
        promise.sign(&self.shared.operator.borrow())
    }

    /// So that a receipt is signed with no wait for a node. One by a former key verifies too.
    pub(crate) async fn keep_operator_current(self) {
        let mut pace = self.pace("operator", OPERATOR_CHECK);
        loop {
            let turn = self.ledger().registry().await.map(|registry| {
                if let Some(Ok(key)) =
                    registry.map(|it| self.stores.keys.of_role(Keys::OPERATOR, it.operator))
                {
                    self.shared.operator.send_replace(key);
                }
            });
            pace.after(turn.map_err(Error::from)).await;
        }
    }

    pub(crate) fn tidy_queue(&self) -> Result<(), Error> {
        let now_ms = self.now_ms();
        let (length, expired) = self.database.read(|tx| {
            let query =
                "SELECT expires_at_ms FROM idempotency_keys WHERE expires_at_ms <= ?1 LIMIT 1";
            Ok::<_, Error>((queue_length(tx)?, tx.optional::<(u64,)>(query, params![now_ms])?))
        })?;
        self.metrics.waiting.set(length as i64);
        if expired.is_some() {
            let delete = "DELETE FROM idempotency_keys WHERE expires_at_ms <= ?1";
            self.database.write(|tx| tx.execute(delete, params![now_ms]))?;
        }
        Ok(())
    }
}

fn deferred_count(tx: &Tx) -> Result<u64, Error> {
    Ok(tx.one::<(u64,)>("SELECT count(*) FROM duties WHERE is_deferred = 1", params![])?.0)
}

fn queue_length(tx: &Tx) -> Result<u64, Error> {
    Ok(tx.one::<(u64,)>("SELECT count(*) FROM duties WHERE waiting_at >= 0", params![])?.0)
}
