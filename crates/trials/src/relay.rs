//! Stands between a party and the court, to lose or change what it sends.

use std::{collections::BTreeMap, sync::Arc};

use futures::future::BoxFuture;
use openverdict_archive::Archive;
use openverdict_ledger::{Batch, EmbeddedLedger, Error, Ledger, OnChain};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    log::{Excerpt, Origin},
    rules::{Account, Event, Payout, Registry, SeatBook, Signed, Verification},
};

type Hook = dyn Fn(Signed) -> BoxFuture<'static, Option<Signed>> + Send + Sync;

/// A ledger that submits what a hook makes of each command. If that is nothing, it is lost.
pub struct Relay {
    inner: Arc<dyn Ledger>,
    hook: Box<Hook>,
    coin: Option<String>,
}

impl Relay {
    pub fn to<F: Future<Output = Option<Signed>> + Send + 'static>(
        inner: Arc<dyn Ledger>,
        hook: impl Fn(Signed) -> F + Send + Sync + 'static,
    ) -> Arc<dyn Ledger> {
        Arc::new(Self { inner, hook: Box::new(move |signed| Box::pin(hook(signed))), coin: None })
    }

    /// It changes no command, but says that every claim is in `coin`.
    pub fn in_coin(inner: Arc<dyn Ledger>, coin: &str) -> Arc<dyn Ledger> {
        let hook: Box<Hook> = Box::new(|signed| Box::pin(async { Some(signed) }));
        Arc::new(Self { inner, hook, coin: Some(coin.into()) })
    }
}

#[async_trait::async_trait]
impl Ledger for Relay {
    fn id(&self) -> Id {
        self.inner.id()
    }

    fn origin(&self) -> Origin {
        self.inner.origin()
    }

    fn log(&self) -> Option<&EmbeddedLedger> {
        self.inner.log()
    }

    async fn submit_batch(&self, mut batch: Batch) -> Result<Vec<Event>, Error> {
        for signed in std::mem::take(&mut batch.commands) {
            batch.commands.extend((self.hook)(signed).await);
        }
        if batch.commands.is_empty() {
            Ok(Vec::new())
        } else {
            self.inner.submit_batch(batch).await
        }
    }

    async fn registry(&self) -> Result<Option<Registry>, Error> {
        self.inner.registry().await
    }

    async fn registry_at(&self, head: Hash) -> Result<Registry, Error> {
        self.inner.registry_at(head).await
    }

    async fn verification(&self, id: Id) -> Result<Verification, Error> {
        self.inner.verification(id).await
    }

    async fn foreign_coin(&self, id: Id) -> Result<Option<String>, Error> {
        Ok(self.inner.foreign_coin(id).await?.or(self.coin.clone()))
    }

    async fn on_chain(&self, id: Id) -> Result<Option<OnChain>, Error> {
        self.inner.on_chain(id).await
    }

    async fn openings(&self, from: u64, limit: u32) -> Result<Vec<Id>, Error> {
        self.inner.openings(from, limit).await
    }

    async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error> {
        self.inner.find(prefix, limit).await
    }

    async fn excerpt(&self, id: Id) -> Result<Excerpt, Error> {
        self.inner.excerpt(id).await
    }

    async fn account(&self, owner: PublicKey) -> Result<Account, Error> {
        self.inner.account(owner).await
    }

    async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, Error> {
        self.inner.tickets(recipient).await
    }

    async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, Error> {
        self.inner.seats().await
    }
}

/// An archive that never gets the blobs of which `is_lost` holds.
pub(crate) struct Sieve {
    pub(crate) inner: Arc<dyn Archive>,
    pub(crate) is_lost: fn(&[u8]) -> bool,
}

#[async_trait::async_trait]
impl Archive for Sieve {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), openverdict_archive::Error> {
        let kept: Vec<_> = blobs.iter().copied().filter(|blob| !(self.is_lost)(blob)).collect();
        self.inner.put(&kept).await
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, openverdict_archive::Error> {
        self.inner.get(hash).await
    }
}
