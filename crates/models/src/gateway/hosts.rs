//! What all the models at one host share.

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use lru::LruCache;
use openverdict_protocol::{Hash, juror::Server};
use tokio::sync::{OnceCell, OwnedMutexGuard, Semaphore, SemaphorePermit};

use super::Endpoint;

const REMEMBERED_IDS: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();

/// Limits the requests in flight to each host (scheme, name and port), over every gateway that is
/// made with it.
#[derive(Debug)]
pub struct Hosts {
    max_concurrent_calls: usize,
    by_origin: Mutex<BTreeMap<String, Arc<Host>>>,
}

impl Hosts {
    /// Hedges and probes count toward the limit, which is at least 1.
    pub fn new(max_concurrent_calls: usize) -> Self {
        let max_concurrent_calls = max_concurrent_calls.clamp(1, Semaphore::MAX_PERMITS);
        Self { max_concurrent_calls, by_origin: Mutex::default() }
    }

    pub(super) fn at(&self, endpoint: &Endpoint) -> Arc<Host> {
        let mut by_origin = self.by_origin.lock().unwrap_or_else(PoisonError::into_inner);
        let host = by_origin.entry(endpoint.origin()).or_insert_with(|| {
            Arc::new(Host {
                slots: Semaphore::new(self.max_concurrent_calls),
                completion_ids: Mutex::new(LruCache::sparse(REMEMBERED_IDS)),
                loaded: Arc::default(),
                batches: Mutex::default(),
            })
        });
        host.clone()
    }
}

#[derive(Debug)]
pub(super) struct Host {
    slots: Semaphore,
    completion_ids: Mutex<LruCache<Hash, ()>>,
    /// Held by the batch whose model the host is serving.
    loaded: Arc<tokio::sync::Mutex<()>>,
    /// By model, the latest.
    batches: Mutex<BTreeMap<String, Weak<Batch>>>,
}

/// Calls for one model that have their turn together. It is filled while they have it.
type Batch = OnceCell<OwnedMutexGuard<()>>;

/// The right to send one request.
pub(super) struct Slot<'a> {
    _permit: SemaphorePermit<'a>,
    _batch: Option<Arc<Batch>>,
}

impl Host {
    /// Waits in line. A `server` of one's own may have to load each model in turn, so there the
    /// calls for one model go together, and no other's go beside them.
    pub(super) async fn slot(&self, model: &str, server: Option<Server>) -> Slot<'_> {
        let batch = server.map(|_| self.batch(model));
        if let Some(batch) = &batch {
            batch.get_or_init(|| self.loaded.clone().lock_owned()).await;
        }
        let permit = self.slots.acquire().await.expect("the semaphore is never closed");
        Slot { _permit: permit, _batch: batch }
    }

    /// A batch that has its turn takes no more calls while another waits.
    fn batch(&self, model: &str) -> Arc<Batch> {
        let mut batches = self.batches.lock().unwrap_or_else(PoisonError::into_inner);
        batches.retain(|_, batch| batch.strong_count() > 0);
        let latest = batches.get(model).and_then(Weak::upgrade);
        latest.filter(|it| !it.initialized() || batches.len() == 1).unwrap_or_else(|| {
            let batch = Arc::default();
            batches.insert(model.into(), Arc::downgrade(&batch));
            batch
        })
    }

    /// Remembers `completion_id`, and says whether the host has used it before.
    pub(super) fn repeats(&self, completion_id: &str) -> bool {
        let mut ids = self.completion_ids.lock().unwrap_or_else(PoisonError::into_inner);
        ids.put(Hash::of(completion_id), ()).is_some()
    }
}
