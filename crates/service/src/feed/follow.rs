//! Streams of events. One poller reads the feed for all the streams of a process.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::{StreamExt, stream::BoxStream};
use openverdict_api::ClaimEvent;
use openverdict_database::{Database, params};
use openverdict_protocol::Id;
use tokio::sync::{Notify, broadcast};

use crate::{Error, Service};

const POLL: Duration = Duration::from_millis(100);
const ROWS_PER_POLL: usize = 500;
/// A stream that falls further behind than this many writes reads the database instead.
const BACKLOG: usize = 16;

type Channels = HashMap<Id, broadcast::Sender<Arc<[ClaimEvent]>>>;

pub(crate) struct Followers {
    channels: Mutex<Channels>,
    /// The last row of the feed that was passed on.
    position: AtomicU64,
    pub(super) has_news: Notify,
}

struct Follower {
    service: Service,
    id: Id,
    news: broadcast::Receiver<Arc<[ClaimEvent]>>,
    after: u64,
    ready: VecDeque<ClaimEvent>,
    is_behind: bool,
    has_ended: bool,
}

impl Followers {
    pub(crate) fn at_end_of(database: &Database) -> Result<Self, Error> {
        let position = end_of(database)?.into();
        Ok(Self { channels: Mutex::default(), position, has_news: Notify::new() })
    }

    fn channels(&self) -> MutexGuard<'_, Channels> {
        self.channels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Service {
    /// The events of a verification above `after`, stored and then live, each once and in order.
    /// It ends after the claim's [last](ClaimEvent::is_last), and outlasts a database's outage.
    pub fn follow(&self, id: Id, after: u64) -> BoxStream<'static, ClaimEvent> {
        let mut channels = self.shared.followers.channels();
        let news =
            channels.entry(id).or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe();
        self.metrics.streams.inc();
        let (service, ready) = (self.clone(), VecDeque::new());
        let follower =
            Follower { service, id, news, after, ready, is_behind: true, has_ended: false };
        let next = |mut it: Follower| async move { Some((it.next().await?, it)) };
        futures::stream::unfold(follower, next).boxed()
    }

    pub(crate) async fn keep_streaming(self) {
        let mut pace = self.pace("streams", POLL).or_on(&self.shared.followers.has_news);
        loop {
            pace.after(self.pass_news_on()).await;
        }
    }

    fn pass_news_on(&self) -> Result<(), Error> {
        let followers = &self.shared.followers;
        let (end, position) = (end_of(&self.database)?, followers.position.load(Ordering::Relaxed));
        // A stream that opens after this check reads all up to `end` for itself.
        if end == position || followers.channels().is_empty() {
            followers.position.store(end, Ordering::Relaxed);
            return Ok(());
        }
        let rows: Vec<(u64, [u8; 32], _, _, _)> = self.database.read(|tx| {
            tx.all(
                "SELECT position, verification_id, events, compressed, size FROM feed WHERE position > ?1
                 ORDER BY position LIMIT ?2",
                params![position, ROWS_PER_POLL as u64],
            )
        })?;
        if rows.len() == ROWS_PER_POLL {
            followers.has_news.notify_one();
        }
        for (position, id, text, compressed, size) in rows {
            followers.position.store(position, Ordering::Relaxed);
            let channel = followers.channels().get(&Id(id)).cloned();
            if let Some(channel) = channel {
                // It fails only if the last stream has just closed.
                let _ = channel.send(super::read((text, compressed, size))?.into());
            }
        }
        Ok(())
    }

    /// Whether the claim's last event is stored.
    pub fn has_ended(&self, id: Id) -> Result<bool, Error> {
        let query = "SELECT has_ended FROM projections WHERE verification_id = ?1";
        Ok(self.database.read(|tx| tx.optional(query, params![id.0]))? == Some((true,)))
    }
}

impl Follower {
    async fn next(&mut self) -> Option<ClaimEvent> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                return Some(event);
            } else if self.has_ended {
                return None;
            } else if self.is_behind {
                if self.catch_up().is_err() {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                continue;
            }
            match self.news.recv().await {
                Ok(events) => events.iter().for_each(|event| self.take(event)),
                Err(_) => self.is_behind = true,
            }
        }
    }

    fn catch_up(&mut self) -> Result<(), Error> {
        let had_ended = self.service.has_ended(self.id)?;
        self.service.events(self.id, self.after)?.iter().for_each(|event| self.take(event));
        self.has_ended |= had_ended;
        self.is_behind = false;
        Ok(())
    }

    fn take(&mut self, event: &ClaimEvent) {
        if event.sequence - 1 > self.after {
            self.is_behind = true;
            return;
        }
        self.has_ended |= event.is_last();
        if event.sequence > self.after {
            self.after = event.sequence;
            self.ready.push_back(event.clone());
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.service.metrics.streams.dec();
        let mut channels = self.service.shared.followers.channels();
        // Let go under the lock, or two streams that close together would each count the other.
        self.news = broadcast::channel(1).1;
        if channels.get(&self.id).is_some_and(|channel| channel.receiver_count() == 0) {
            channels.remove(&self.id);
        }
    }
}

pub(super) const END_OF_FEED: &str = "SELECT coalesce(max(position), 0) FROM feed";

fn end_of(database: &Database) -> Result<u64, Error> {
    Ok(database.read(|tx| tx.one::<(u64,)>(END_OF_FEED, params![]))?.0)
}
