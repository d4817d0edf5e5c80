//! Stops an engine dead just before one of its writes, as `kill -9` would.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use openverdict_archive::Archive;
use openverdict_engine::{Journal, Options, Patience, QueueItem, Slot, Stores};
use openverdict_protocol::{
    Hash, Id,
    juror::{Observation, Seen},
    rules::{Command, Signed},
};
use tokio::sync::Notify;

use crate::{Court, LedgerKind, Relay, STATEMENT, ScriptedJury, Trial, submission};

/// Something that the engine makes durable while it drives a claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    Command(Box<Command>),
    Blobs,
    /// A model's reply, into the journal.
    Reply,
    /// Any other observation.
    ToolResult,
    /// The journal is dropped at the end.
    Forget,
}

/// What a crash left behind.
#[non_exhaustive]
pub struct Crash {
    pub court: Court,
    pub item: QueueItem,
    /// The writes that landed. On Sui, also the commands that shared the fatal one's transaction.
    pub writes: Vec<Write>,
}

impl Crash {
    /// Puts [`STATEMENT`] to `jury` in a new court, and stops when `is_fatal` holds of the writes
    /// so far and the next. If it never does, the claim runs to its end.
    pub async fn when(
        jury: &ScriptedJury,
        is_fatal: impl Fn(&[Write], &Write) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::at(LedgerKind::Embedded, jury, is_fatal).await
    }

    /// The same on either ledger.
    pub async fn at(
        kind: LedgerKind,
        jury: &ScriptedJury,
        is_fatal: impl Fn(&[Write], &Write) -> bool + Send + Sync + 'static,
    ) -> Self {
        let court = kind.court();
        let item = court.engine(jury).submit(&submission(STATEMENT), Options::default()).await;
        let item = item.expect("it is queued");
        let fuse = Arc::new(Fuse {
            inner: court.stores.clone(),
            is_fatal: Box::new(is_fatal),
            state: Mutex::default(),
            blown: Notify::new(),
        });
        let (archive, journal, of_ledger) = (fuse.clone(), fuse.clone(), fuse.clone());
        let ledger = Relay::to(court.stores.ledger.clone(), move |signed: Signed| {
            let fuse = of_ledger.clone();
            async move {
                fuse.pass(Write::Command(Box::new(signed.message.command.clone()))).await;
                Some(signed)
            }
        });
        let doomed =
            court.engine_on(Stores { ledger, archive, journal, ..court.stores.clone() }, jury);
        tokio::select! {
            () = fuse.blown.notified() => {}
            outcome = doomed.settle(&item, Patience::Wait) => drop(outcome.expect("it concludes")),
        }
        let writes = fuse.state.lock().expect("nothing panicked").writes.clone();
        Self { court: court.reopened(), item, writes }
    }

    /// Stops once `count` writes have landed.
    pub async fn after(kind: LedgerKind, jury: &ScriptedJury, count: usize) -> Self {
        Self::at(kind, jury, move |landed, _| landed.len() == count).await
    }

    /// Lets `downtime` pass, then has a new engine finish what the queue holds. Gives nothing if the
    /// claim expired there.
    pub async fn resume(&self, jury: &ScriptedJury, downtime: Duration) -> Option<Trial> {
        tokio::time::sleep(downtime).await;
        let queue = &self.court.stores.queue;
        let [item] = &queue.unfinished().expect("the queue reads")[..] else {
            panic!("the queue has lost the claim")
        };
        let outcome = self.court.engine(jury).settle(item, Patience::Wait).await;
        let verification = outcome.expect("a resume never fails").verification;
        assert!(queue.unfinished().expect("the queue reads").is_empty());
        Some(self.court.trial(verification?.id).await)
    }

    pub fn journalled_replies(&self) -> usize {
        self.writes.iter().filter(|write| **write == Write::Reply).count()
    }
}

type IsFatal = dyn Fn(&[Write], &Write) -> bool + Send + Sync;

/// Stands in for the archive and the journal, and hears of each command.
struct Fuse {
    inner: Stores,
    is_fatal: Box<IsFatal>,
    state: Mutex<State>,
    blown: Notify,
}

#[derive(Default)]
struct State {
    writes: Vec<Write>,
    is_dead: bool,
}

impl Fuse {
    /// Never returns once the fatal write has come, since other seats run on until they are dropped.
    async fn pass(&self, write: Write) {
        {
            let mut state = self.state.lock().expect("nothing panicked");
            state.is_dead = state.is_dead || (self.is_fatal)(&state.writes, &write);
            if !state.is_dead {
                return state.writes.push(write);
            }
        }
        self.blown.notify_one();
        std::future::pending().await
    }
}

#[async_trait::async_trait]
impl Journal for Fuse {
    async fn read(&self, slot: Slot) -> Result<Vec<Observation>, openverdict_engine::Error> {
        self.inner.journal.read(slot).await
    }

    async fn append(
        &self,
        slot: Slot,
        position: u32,
        observation: &Observation,
    ) -> Result<Observation, openverdict_engine::Error> {
        let is_reply = matches!(observation.seen, Seen::Reply(_));
        self.pass(if is_reply { Write::Reply } else { Write::ToolResult }).await;
        self.inner.journal.append(slot, position, observation).await
    }

    async fn forget(&self, verification_id: Id) -> Result<(), openverdict_engine::Error> {
        self.pass(Write::Forget).await;
        self.inner.journal.forget(verification_id).await
    }
}

#[async_trait::async_trait]
impl Archive for Fuse {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), openverdict_archive::Error> {
        self.pass(Write::Blobs).await;
        self.inner.archive.put(blobs).await
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, openverdict_archive::Error> {
        self.inner.archive.get(hash).await
    }
}
