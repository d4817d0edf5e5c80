//! States replayed from the log, and kept in memory.
//!
//! A chain's state follows from the hash of its latest entry. So a kept state is used only by a
//! transaction that finds that hash in the log, and one whose write was never committed, or is not
//! committed yet, is never used by mistake.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use lru::LruCache;
use openverdict_protocol::{
    Hash, Id, PublicKey,
    log::{Chain, Entry},
    rules::{Registry, Verification},
};

use super::tables::{REGISTRY, Tables, damaged, is_claim};
use crate::Error;

const KEPT_VERIFICATIONS: NonZeroUsize = NonZeroUsize::new(2_048).unwrap();
const KEPT_REGISTRIES: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// The locks are held to look up and to store, never to replay.
pub(super) struct States {
    key: PublicKey,
    registries: Mutex<LruCache<Hash, Arc<Chain<Registry>>>>,
    verifications: Mutex<LruCache<Id, Kept>>,
}

#[derive(Clone, Default)]
struct Kept {
    /// What readers find while a write is under way.
    committed: Arc<Chain<Verification>>,
    latest: Arc<Chain<Verification>>,
}

impl States {
    pub(super) fn new(key: PublicKey) -> Self {
        Self {
            key,
            registries: Mutex::new(LruCache::new(KEPT_REGISTRIES)),
            verifications: Mutex::new(LruCache::new(KEPT_VERIFICATIONS)),
        }
    }

    pub(super) fn registry(&self, tables: &Tables) -> Result<Arc<Chain<Registry>>, Error> {
        self.registry_at(tables, tables.head(REGISTRY)?)
    }

    /// `head` must come from the log.
    pub(super) fn registry_at(
        &self,
        tables: &Tables,
        head: Hash,
    ) -> Result<Arc<Chain<Registry>>, Error> {
        if let Some(chain) = locked(&self.registries).get(&head) {
            return Ok(chain.clone());
        }
        let mut entries = tables.entries_of(REGISTRY, 0)?;
        entries.truncate(entries.iter().take_while(|entry| entry.previous != head).count());
        let (done, mut chain) = {
            let kept = locked(&self.registries);
            let start = |(at, entry): (usize, &Entry)| Some((at, kept.peek(&entry.previous)?));
            let latest = entries.iter().enumerate().rev().find_map(start);
            latest.map(|(at, chain)| (at, chain.clone())).unwrap_or_default()
        };
        for entry in &entries[done..] {
            Arc::make_mut(&mut chain).replay(self.key, entry).map_err(damaged)?;
        }
        if chain.head != head {
            return Err(damaged(format!("the registry never had the head {head}")));
        }
        self.keep_registry(chain.clone());
        Ok(chain)
    }

    pub(super) fn keep_registry(&self, chain: Arc<Chain<Registry>>) {
        locked(&self.registries).put(chain.head, chain);
    }

    pub(super) fn verification(
        &self,
        tables: &Tables,
        id: Id,
    ) -> Result<Arc<Chain<Verification>>, Error> {
        // Looked up before the snapshot is taken, it cannot be ahead of it.
        let earlier = self.kept(id).committed;
        let head = if is_claim(id) { tables.head(id)? } else { Hash::ZERO };
        let Kept { committed, latest } = self.kept(id);
        let kept = [latest, committed, earlier, Arc::default()];
        if let Some(chain) = kept.iter().find(|chain| chain.head == head) {
            return Ok(chain.clone());
        }
        for chain in kept.into_iter().skip(1) {
            let entries = tables.entries_of(id, chain.last.map_or(0, |last| last.index + 1))?;
            if entries.first().is_some_and(|next| next.previous == chain.head) {
                return self.replay(tables, chain, &entries, head);
            }
        }
        Err(damaged(format!("the first entry of {id} is missing")))
    }

    /// Keeps a state that a write has made, and may yet fail to commit.
    pub(super) fn keep_written(&self, id: Id, chain: Arc<Chain<Verification>>) {
        locked(&self.verifications).get_or_insert_mut(id, Kept::default).latest = chain;
    }

    pub(super) fn keep_committed(&self, id: Id, chain: Arc<Chain<Verification>>) {
        let index = |chain: &Chain<Verification>| chain.last.map(|last| last.index);
        let mut verifications = locked(&self.verifications);
        let Kept { committed, latest } = verifications.get_or_insert_mut(id, Kept::default);
        for kept in [committed, latest].into_iter().filter(|kept| index(kept) <= index(&chain)) {
            *kept = chain.clone();
        }
    }

    fn kept(&self, id: Id) -> Kept {
        locked(&self.verifications).get(&id).cloned().unwrap_or_default()
    }

    fn replay(
        &self,
        tables: &Tables,
        mut chain: Arc<Chain<Verification>>,
        entries: &[Entry],
        head: Hash,
    ) -> Result<Arc<Chain<Verification>>, Error> {
        for entry in entries {
            let cited = entry.inputs.registry_head.map(|head| self.registry_at(tables, head));
            let cited = cited.transpose()?;
            let registry = cited.as_ref().and_then(|cited| cited.state.as_ref());
            Arc::make_mut(&mut chain).replay(self.key, entry, registry).map_err(damaged)?;
        }
        if chain.head != head {
            return Err(damaged(format!("the entry {head} does not have that hash")));
        }
        Ok(chain)
    }
}

fn locked<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}
