//! Seats' manifests, shared by all juries. Each holds its prompts, and a few serve every claim.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use openverdict_protocol::{Hash, juror::Manifest, rules::Seat};

use crate::{Engine, Error};

/// Those that some jury holds now.
#[derive(Clone, Default)]
pub(crate) struct Manifests(Arc<Mutex<BTreeMap<Hash, Weak<Manifest>>>>);

impl Manifests {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<Hash, Weak<Manifest>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Engine {
    pub(crate) async fn manifest(&self, seat: &Seat) -> Result<Arc<Manifest>, Error> {
        let hash = seat.agent.profile.manifest_hash;
        if let Some(held) = self.manifests.lock().get(&hash).and_then(Weak::upgrade) {
            return Ok(held);
        }
        let manifest: Arc<Manifest> = Arc::new(self.load(hash).await?);
        let mut held = self.manifests.lock();
        held.retain(|_, manifest| manifest.strong_count() > 0);
        held.insert(hash, Arc::downgrade(&manifest));
        Ok(manifest)
    }
}
