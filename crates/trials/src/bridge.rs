//! Lets a test on paused time use real sockets. Its thread stands still during each call, or tokio
//! would take the wait for idleness and skip to the next deadline.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
    thread,
};

use openverdict_archive::time_lock::{self, KeyServers};
use openverdict_ledger::{Batch, Error, Ledger, OnChain};
use openverdict_protocol::{
    Hash, Id, PublicKey, RunKey,
    log::{Excerpt, Origin},
    rules::{Account, Event, Payout, Registry, SeatBook, Verification},
    seal::Identity,
    time::Clock,
};
use tokio::runtime::{Builder, Handle, Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().expect("a runtime starts")
});

/// Blocks on `work`, in a runtime that has sockets and outlives every test.
pub fn on_real_time<T: Send>(work: impl Future<Output = T> + Send) -> T {
    let ended = thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(work)).join());
    ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Gives every thread the time of the runtime in which it was made.
pub(crate) struct SharedClock(Handle, Arc<dyn Clock>);

impl SharedClock {
    pub(crate) fn of(clock: impl Clock + 'static) -> Arc<dyn Clock> {
        Arc::new(Self(Handle::current(), Arc::new(clock)))
    }
}

impl Clock for SharedClock {
    fn now_ms(&self) -> u64 {
        let _entered = self.0.enter();
        self.1.now_ms()
    }
}

pub(crate) struct Bridge<T>(pub(crate) T);

#[async_trait::async_trait]
impl<T: KeyServers> KeyServers for Bridge<T> {
    fn lock(&self, identity: &Identity, run_id: Id, key: &RunKey) -> Option<Vec<u8>> {
        self.0.lock(identity, run_id, key)
    }

    async fn open(&self, escrow: &[u8], now_ms: u64) -> Result<RunKey, time_lock::Error> {
        on_real_time(self.0.open(escrow, now_ms))
    }
}

#[async_trait::async_trait]
impl<T: Ledger> Ledger for Bridge<T> {
    fn id(&self) -> Id {
        self.0.id()
    }

    fn origin(&self) -> Origin {
        self.0.origin()
    }

    async fn submit_batch(&self, batch: Batch) -> Result<Vec<Event>, Error> {
        on_real_time(self.0.submit_batch(batch))
    }

    async fn registry(&self) -> Result<Option<Registry>, Error> {
        on_real_time(self.0.registry())
    }

    async fn registry_at(&self, head: Hash) -> Result<Registry, Error> {
        on_real_time(self.0.registry_at(head))
    }

    async fn verification(&self, id: Id) -> Result<Verification, Error> {
        on_real_time(self.0.verification(id))
    }

    async fn foreign_coin(&self, id: Id) -> Result<Option<String>, Error> {
        on_real_time(self.0.foreign_coin(id))
    }

    async fn on_chain(&self, id: Id) -> Result<Option<OnChain>, Error> {
        on_real_time(self.0.on_chain(id))
    }

    async fn openings(&self, from: u64, limit: u32) -> Result<Vec<Id>, Error> {
        on_real_time(self.0.openings(from, limit))
    }

    async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error> {
        on_real_time(self.0.find(prefix, limit))
    }

    async fn excerpt(&self, id: Id) -> Result<Excerpt, Error> {
        on_real_time(self.0.excerpt(id))
    }

    async fn account(&self, owner: PublicKey) -> Result<Account, Error> {
        on_real_time(self.0.account(owner))
    }

    async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, Error> {
        on_real_time(self.0.tickets(recipient))
    }

    async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, Error> {
        on_real_time(self.0.seats())
    }
}
