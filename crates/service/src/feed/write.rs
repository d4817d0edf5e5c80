//! Writes the feed. What this process hears of its claims waits in an inbox, and every claim's events,
//! row and webhook messages then go in one transaction.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::{StreamExt, stream};
use openverdict_database::{Tx, compress, params};
use openverdict_ledger::EmbeddedLedger;
use openverdict_protocol::{Id, canonical, log::Entry, rules::Refusal};

use super::{Projection, Update, follow::END_OF_FEED, live::Heard};
use crate::{Error, Service, board, history, service, tables};

const PERIOD: Duration = Duration::from_millis(100);
/// Each write of a claim's events has a fixed cost, so a busy feed waits for more of them.
const WAIT_PER_CLAIM: Duration = Duration::from_millis(5);
const LONGEST_EXTRA_WAIT: Duration = Duration::from_millis(200);
const CLAIMS_READ_AT_ONCE: usize = 16;

impl Service {
    pub(crate) async fn keep_projecting(self) {
        let mut pace = self.pace("feed", PERIOD);
        loop {
            pace.after(self.project().await).await;
            let waiting = self.shared.inbox.claims().len() as u32;
            tokio::time::sleep((WAIT_PER_CLAIM * waiting).min(LONGEST_EXTRA_WAIT)).await;
        }
    }

    /// What cannot be written now stays in the inbox.
    pub(crate) async fn project(&self) -> Result<(), Error> {
        // In a task of its own, so that a caller that is cancelled loses no other claim's news.
        let service = self.clone();
        match tokio::spawn(async move { service.empty_inbox().await }).await {
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            emptied => emptied.unwrap_or(Ok(())),
        }
    }

    async fn empty_inbox(&self) -> Result<(), Error> {
        let inbox = &self.shared.inbox;
        let _alone = inbox.writing.lock().await;
        let drafts = inbox.take(self.now_ms()).into_iter().map(|(id, news)| self.draft(id, news));
        let drafts = stream::iter(drafts.collect::<Vec<_>>()).buffer_unordered(CLAIMS_READ_AT_ONCE);
        let drafts: Vec<_> = drafts.collect::<Vec<_>>().await.into_iter().flatten().collect();
        if drafts.is_empty() {
            return Ok(());
        }
        let written = self.database.write(|tx| {
            // Rows then become visible in the order of their positions.
            tx.lock("feed")?;
            let (end,): (u64,) = tx.one(END_OF_FEED, params![])?;
            let write = |(at, (update, _)): (u64, &(Update, News))| self.write(tx, update, at);
            (end + 1..).zip(&drafts).map(write).collect::<Result<Vec<bool>, Error>>()
        });
        for (number, (update, news)) in drafts.into_iter().enumerate() {
            match &written {
                Ok(kept) if kept[number] => self.announce(&update),
                _ => inbox.put_off(update.id, news, self.now_ms()),
            }
        }
        self.shared.followers.has_news.notify_one();
        written.map(drop)
    }

    async fn draft(&self, id: Id, news: News) -> Option<(Update, News)> {
        match self.update(id, &news).await {
            Ok(update) => Some((update?, news)),
            Err(error) => {
                self.metrics.count_error("feed");
                tracing::warn!(claim = %id, error = error.for_log(), "its events are held up");
                self.shared.inbox.put_off(id, news, self.now_ms());
                None
            }
        }
    }

    async fn update(&self, id: Id, news: &News) -> Result<Option<Update>, Error> {
        let query = "SELECT revision, state FROM projections WHERE verification_id = ?1";
        let kept: Option<(u64, String)> =
            self.database.read(|tx| tx.optional(query, params![id.0]))?;
        let (revision, state) = match kept {
            Some((revision, state)) => (revision, serde_json::from_str(&state)?),
            // Strangers open claims on Sui too, and nothing here would keep those current.
            None if self.ledger().capabilities().is_permissionless && self.duty(id)?.is_none() => {
                return Ok(None);
            }
            None => (0, Projection::default()),
        };
        if state.has_ended {
            return Ok(None);
        }
        let next_index = state.next_index;
        let has_landed = news.heard.iter().any(|heard| matches!(heard, Heard::Landed(_)));
        let mut entries = VecDeque::new();
        if news.has_changed || has_landed {
            entries = self.entries(id, next_index).await?.into();
        }
        let mut update =
            Update::new(id, revision, state, self.stores.ledger.origin(), self.now_ms());
        for heard in &news.heard {
            match heard {
                Heard::Landed(event) => {
                    let found = entries.iter().position(|entry| entry.events.contains(event));
                    for entry in entries.drain(..found.map_or(0, |at| at + 1)) {
                        self.take_in(&mut update, &entry).await?;
                    }
                }
                Heard::Step { jury_seat_id, at_ms, work } => {
                    update.step(*jury_seat_id, *at_ms, work.as_ref());
                }
                Heard::Turn(turn) => update.turn(turn),
                Heard::Dropped { .. } if update.state.has_ended => {}
                Heard::Dropped { reason, at_ms } => update.dropped(reason, *at_ms),
            }
        }
        // Otherwise the engine has yet to tell of the rest, and of the steps that led to it.
        if news.has_changed {
            for entry in entries {
                self.take_in(&mut update, &entry).await?;
            }
        }
        Ok((!update.events.is_empty() || update.state.next_index > next_index).then_some(update))
    }

    async fn entries(&self, id: Id, from_index: u64) -> Result<Vec<Entry>, Error> {
        if let Some(ledger) = self.ledger().log() {
            return Ok(ledger.entries_of(id, from_index)?);
        }
        let included = match self.stores.ledger.excerpt(id).await {
            Err(openverdict_ledger::Error::Refused(Refusal::UnknownClaim)) => Vec::new(),
            excerpt => excerpt?.entries,
        };
        let later = included.iter().filter(|it| it.index >= from_index);
        let mut entries: Vec<Entry> =
            later.map(|it| canonical::read(&it.entry)).collect::<Result<_, _>>()?;
        entries.retain(|entry| entry.signed.verification_id() == Some(id));
        Ok(entries)
    }

    /// False if another process wrote this revision first.
    fn write(&self, tx: &Tx, update: &Update, position: u64) -> Result<bool, Error> {
        let Update { id, revision, state, earlier_row, events, .. } = update;
        let text = serde_json::to_string(state)?;
        let kept = tx.execute(
            "INSERT INTO projections VALUES (?1, ?2, ?3, ?4) ON CONFLICT (verification_id)
             DO UPDATE SET revision = ?2, has_ended = ?3, state = ?4 WHERE projections.revision < ?2",
            params![id.0, revision + 1, state.has_ended, text],
        )?;
        if kept == 0 {
            return Ok(false);
        }
        if state.has_ended {
            replace_rows(tx, update, position)?;
        } else if !events.is_empty() {
            let row = params![position, id.0, state.sequence, serde_json::to_string(events)?];
            tx.execute("INSERT INTO feed VALUES (?1, ?2, ?3, ?4, NULL, NULL)", row)?;
        }
        history::keep(tx, &update.movements)?;
        if let Some(row) = state.row.as_ref().filter(|row| Some(*row) != earlier_row.as_ref()) {
            board::keep(tx, earlier_row.as_ref(), row)?;
            if earlier_row.is_none() {
                self.note_launch(tx, *id)?;
            }
        }
        if state.row.as_ref().is_some_and(|row| row.is_optimistic) {
            if state.has_ended || update.has_settled_bonds {
                board::drop_bonds(tx, *id)?;
            }
            if !state.has_ended {
                board::keep_bonds(tx, *id, &update.bonds)?;
            }
        }
        if update.wakes {
            self.wake(tx, *id)?;
        }
        self.post(tx, *id, &update.messages)?;
        Ok(true)
    }

    fn announce(&self, update: &Update) {
        let (metrics, claim) = (&self.metrics, update.id);
        metrics.events.inc_by(update.events.len() as u64);
        for reason in &update.voids {
            metrics.count_void(reason.as_str());
            tracing::warn!(%claim, %reason, "voided");
        }
        if let Some(row) = update.state.row.as_ref().filter(|_| update.state.has_ended) {
            metrics.count_conclusion(row.state.as_str());
            metrics
                .claim_seconds
                .observe(row.updated_at_ms.saturating_sub(row.opened_at_ms) as f64 / 1e3);
            tracing::info!(%claim, state = row.state.as_str(), attempts = row.attempt, "concluded");
        }
        if update.wakes {
            self.shared.duty_is_due.notify_one();
        }
        if !update.messages.is_empty() {
            self.shared.delivery_is_due.iter().for_each(|is_due| is_due.notify_one());
        }
    }

    pub(crate) async fn keep_tailing(self) {
        let (mut pace, mut tail) = (self.pace("tail", POLL_PERIOD), Tail::default());
        loop {
            let turn = match self.ledger().log() {
                Some(ledger) => self.tail_log(ledger, &mut tail).await,
                None => self.tail_queue(),
            };
            pace.after(turn).await;
        }
    }

    async fn tail_log(&self, ledger: &EmbeddedLedger, tail: &mut Tail) -> Result<(), Error> {
        let stored = self.database.read(|tx| tables::cursor(tx, LOG))?;
        let size = ledger.size()?;
        tail.next_index = tail.next_index.max(stored);
        while let Some(left @ 1..) = tail.size_last_turn.checked_sub(tail.next_index) {
            let changes = ledger.changed_since(tail.next_index, left.min(PAGE.into()) as u32)?;
            if changes.next_index == tail.next_index {
                break;
            }
            changes.verifications.into_iter().for_each(|id| self.changed(id));
            tail.next_index = changes.next_index;
            self.project().await?;
        }
        tail.size_last_turn = size;
        self.tail_history(ledger).await?;
        // What is only in the inbox would be lost with the process, so the stored cursor waits.
        if tail.next_index > stored && !self.shared.inbox.has_failures() {
            self.database.write(|tx| tables::advance(tx, LOG, tail.next_index))?;
        }
        Ok(())
    }

    /// Sui has no log of ours to read, so each queue item in this database becomes a duty to look at it.
    fn tail_queue(&self) -> Result<(), Error> {
        let stored = self.database.read(|tx| tables::cursor(tx, QUEUE))?;
        let items = self.stores.queue.after(stored, PAGE)?;
        let Some(last) = items.last() else { return Ok(()) };
        self.database.write(|tx| {
            tx.lock("feed")?;
            items.iter().try_for_each(|item| self.adopt(tx, item.verification_id))?;
            Ok(tables::advance(tx, QUEUE, last.position)?)
        })
    }
}

/// Stores all the events of a claim that has ended in one row, where their ids compress well.
fn replace_rows(tx: &Tx, update: &Update, position: u64) -> Result<(), Error> {
    let Update { id, state, events, .. } = update;
    let earlier = "SELECT events FROM feed WHERE verification_id = ?1 ORDER BY last_sequence";
    let mut arrays: Vec<(String,)> = tx.all(earlier, params![id.0])?;
    arrays.push((serde_json::to_string(events)?,));
    let members = arrays.iter().filter_map(|(it,)| it.strip_prefix('[')?.strip_suffix(']'));
    let all = format!("[{}]", Vec::from_iter(members.filter(|it| !it.is_empty())).join(","));
    tx.execute("DELETE FROM feed WHERE verification_id = ?1", params![id.0])?;
    let row = params![position, id.0, state.sequence, compress(all.as_bytes()), all.len()];
    tx.execute("INSERT INTO feed VALUES (?1, ?2, ?3, '', ?4, ?5)", row)?;
    Ok(())
}

const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Inbox {
    claims: Mutex<BTreeMap<Id, News>>,
    /// Held from taking to writing, so that a claim's news keeps its order.
    pub(super) writing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct News {
    heard: Vec<Heard>,
    /// Whether the ledger may have entries that the engine did not tell of.
    has_changed: bool,
    failures: u32,
    retry_at_ms: u64,
}

impl Inbox {
    pub(super) fn hear(&self, id: Id, heard: Heard) {
        self.claims().entry(id).or_default().heard.push(heard);
    }

    pub(super) fn mark_changed(&self, id: Id) {
        self.claims().entry(id).or_default().has_changed = true;
    }

    fn take(&self, now_ms: u64) -> Vec<(Id, News)> {
        self.claims().extract_if(.., |_, news| news.retry_at_ms <= now_ms).collect()
    }

    /// Puts `news` back, in front of what has come since. Its claim waits, and holds up no other.
    fn put_off(&self, id: Id, mut news: News, now_ms: u64) {
        news.failures += 1;
        news.retry_at_ms = now_ms + service::millis(service::backoff(news.failures, LONGEST_WAIT));
        let mut claims = self.claims();
        let later = claims.remove(&id).unwrap_or_default();
        news.heard.extend(later.heard);
        news.has_changed |= later.has_changed;
        claims.insert(id, news);
    }

    fn has_failures(&self) -> bool {
        self.claims().values().any(|news| news.failures > 0)
    }

    fn claims(&self) -> MutexGuard<'_, BTreeMap<Id, News>> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

const POLL_PERIOD: Duration = Duration::from_secs(1);
const PAGE: u32 = 2_000;
const LOG: &str = "log";
const QUEUE: &str = "queue";

/// Finds what nobody told this process of: entries by the command line, or by a process that died.
///
/// It stays a turn behind the log, so that a claim's own worker can first put each entry in its
/// place among the jury's steps.
#[derive(Default)]
struct Tail {
    next_index: u64,
    size_last_turn: u64,
}
