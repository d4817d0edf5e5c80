//! Follows the claims that anyone opens on Sui, and queues those that are to be heard.

use std::time::Duration;

use openverdict_archive::Archive;
use openverdict_database::{Tx, params};
use openverdict_engine::next_deadline_ms;
use openverdict_protocol::{Id, rules::Verification};
use openverdict_sui::for_visitor;
use openverdict_walrus::Aggregator;

use crate::{Error, Service, limits::Cap, tables};

const CURSOR: &str = "openings";
const PERIOD: Duration = Duration::from_secs(5);
const READ_TOGETHER: u32 = 20;
const RETRY_MS: u64 = 10_000;
/// A stranger chooses the quilt, and must not hold up the claims behind it.
const LONGEST_LOOK: Duration = Duration::from_secs(20);

/// Why a claim gets no jury.
struct Unheard {
    reason: String,
    may_pass: bool,
}

impl Service {
    /// Why a claim that a stranger opened on the ledger gets no jury here, if that is so.
    pub fn why_unheard(&self, id: Id) -> Result<Option<String>, Error> {
        let query = "SELECT reason FROM unheard WHERE verification_id = ?1";
        Ok(self.database.read(|tx| tx.optional(query, params![id.0]))?.map(|(reason,)| reason))
    }

    pub(crate) async fn keep_following(self) {
        let mut pace = self.pace("strangers", PERIOD);
        while self.ledger().capabilities().is_permissionless {
            // Junk costs a stranger only gas, and must not use up the juries' requests.
            pace.after(for_visitor(self.follow_openings()).await).await;
        }
    }

    async fn follow_openings(&self) -> Result<(), Error> {
        let from = self.database.read(|tx| tables::cursor(tx, CURSOR))?;
        for (next, id) in (from + 1..).zip(self.ledger().openings(from, READ_TOGETHER).await?) {
            self.consider(id).await?;
            self.database.write(|tx| tables::advance(tx, CURSOR, next))?;
        }
        let due = "SELECT verification_id FROM unheard WHERE retry_at_ms <= ?1 ORDER BY retry_at_ms LIMIT 1";
        match self.database.read(|tx| tx.optional(due, params![self.now_ms()]))? {
            Some((id,)) => self.consider(Id(id)).await,
            None => Ok(()),
        }
    }

    async fn consider(&self, id: Id) -> Result<(), Error> {
        if self.stores.queue.item(id)?.is_some() {
            return Ok(());
        }
        let looked = tokio::time::timeout(LONGEST_LOOK, self.look_at(id)).await;
        let passing = |reason| Err(Unheard { reason, may_pass: true });
        match looked.unwrap_or_else(|_| passing("it could not be read in time".into())) {
            Ok(Some(verification)) => self.queue_opened(&verification),
            Ok(None) => self.database.write(|tx| forget(tx, id)),
            Err(Unheard { reason, may_pass }) => {
                tracing::info!(claim = %id, reason, may_pass, "not heard");
                // Each wait is longer than the last, since a claim that a node has pruned is never read.
                let keep = "INSERT INTO unheard VALUES (?1, ?2, ?3, 1) ON CONFLICT (verification_id) DO UPDATE
                    SET reason = ?2, retry_at_ms = ?3 + ?4 * unheard.tries * unheard.tries, tries = unheard.tries + 1";
                let retry_at_ms = may_pass.then(|| self.now_ms() + RETRY_MS);
                Ok(self
                    .database
                    .write(|tx| tx.execute(keep, params![id.0, reason, retry_at_ms, RETRY_MS]))
                    .map(drop)?)
            }
        }
    }

    /// Nothing if it has been heard already, as under an earlier operator.
    async fn look_at(&self, id: Id) -> Result<Option<Verification>, Unheard> {
        let unread =
            |cause| Unheard { reason: format!("it could not be read: {cause}"), may_pass: true };
        let verification = self.ledger().verification(id).await.map_err(unread)?;
        if verification.attempts.iter().any(|attempt| !attempt.evidence.is_empty()) {
            return Ok(None);
        }
        let now_ms = self.now_ms();
        let has_time = next_deadline_ms(&verification, now_ms).is_some_and(|ms| ms > now_ms + 1)
            && verification.attempt().void.is_none();
        let passing = |cause: Error| Unheard { reason: cause.to_string(), may_pass: has_time };
        self.database.read(|tx| self.afford(tx, Cap::Tokens, 0)).map_err(passing)?;
        let cited = self.aggregator.as_ref().zip(verification.terms.quilt);
        let walrus = cited.map(|(url, quilt)| Aggregator::new(url, vec![quilt]));
        let taken =
            self.engine.take_on(&verification, walrus.as_ref().map(|it| it as &dyn Archive)).await;
        match taken.map_err(|cause| passing(cause.into()))? {
            Ok(()) => Ok(Some(verification)),
            Err(reason) => Err(Unheard { reason, may_pass: false }),
        }
    }

    /// Of two workers that found it, the second does nothing.
    fn queue_opened(&self, verification: &Verification) -> Result<(), Error> {
        let id = verification.id;
        self.database.write(|tx| {
            tx.lock("submissions")?;
            let duty =
                "INSERT INTO duties (verification_id, is_accepted, due_at_ms) VALUES (?1, 1, ?2)
                ON CONFLICT (verification_id) DO NOTHING";
            let is_queued = "SELECT 1 FROM queue WHERE verification_id = ?1";
            if tx.optional::<(bool,)>(is_queued, params![id.0])?.is_none() {
                self.stores.adopt_in(tx, verification)?;
                tx.execute(duty, params![id.0, self.now_ms()])?;
            }
            forget(tx, id)
        })?;
        tracing::info!(claim = %id, "accepted from the ledger");
        self.changed(id);
        self.shared.duty_is_due.notify_one();
        Ok(())
    }
}

fn forget(tx: &Tx, id: Id) -> Result<(), Error> {
    Ok(tx.execute("DELETE FROM unheard WHERE verification_id = ?1", params![id.0]).map(drop)?)
}
