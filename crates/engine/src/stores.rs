//! The stores, and the few ways in which everything here writes to them.

use std::{sync::Arc, time::Duration};

use openverdict_archive::Archive;
use openverdict_database::Database;
use openverdict_ledger::{Batch, Ledger};
use openverdict_protocol::{
    Hash, Id, SecretKey, canonical,
    rules::{Command, Event, Refusal, Registry, RegistryChange, Signed},
    time::Clock,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{EmbeddedJournal, Error, Journal, Keys, Lease, Queue, Slot};

/// How long a signed command may take to reach the ledger.
const COMMAND_LIFETIME_MS: u64 = 600_000;
/// Sui's clock is a little behind ours, so a deadline that has passed here may not have there.
const CHAIN_CLOCK_WAITS: u8 = 5;

/// Where an engine keeps things, and whose name it acts in.
#[derive(Clone)]
pub struct Stores {
    pub ledger: Arc<dyn Ledger>,
    pub archive: Arc<dyn Archive>,
    pub journal: Arc<dyn Journal>,
    pub queue: Queue,
    pub keys: Keys,
    pub clock: Arc<dyn Clock>,
    /// Checked before each command, and with each write to the journal.
    pub lease: Option<Lease>,
}

impl Stores {
    /// With the journal and the queue in `database`.
    pub fn open(
        database: Database,
        keys: Keys,
        clock: Arc<dyn Clock>,
        ledger: Arc<dyn Ledger>,
        archive: Arc<dyn Archive>,
    ) -> Result<Self, Error> {
        let journal = Arc::new(EmbeddedJournal::open(database.clone(), &keys)?);
        Ok(Self {
            ledger,
            archive,
            journal,
            queue: Queue::open(database)?,
            keys,
            clock,
            lease: None,
        })
    }

    /// The one that holds the queue.
    pub fn database(&self) -> &Database {
        &self.queue.0
    }

    pub fn under(self, lease: Lease) -> Self {
        Self { lease: Some(lease), ..self }
    }

    /// Signs and sends the change that `plan` makes of the current registry, if it makes one. If
    /// another change lands first, it plans again.
    pub async fn change_registry(
        &self,
        key: &SecretKey,
        plan: impl Fn(&Registry) -> Option<RegistryChange>,
    ) -> Result<Vec<Event>, Error> {
        loop {
            let registry =
                self.ledger.registry().await?.ok_or(Error::refused(Refusal::NoRegistry))?;
            let Some(change) = plan(&registry) else { return Ok(Vec::new()) };
            match self.send(key, Command::Registry { sequence: registry.sequence, change }).await {
                Err(error) if error.refusal() == Some(&Refusal::StaleSequence) => {}
                sent => return sent,
            }
        }
    }

    /// The same as the admin, whose key is needed only if there is a change to make.
    pub async fn change_as_admin(
        &self,
        plan: impl Fn(&Registry) -> Option<RegistryChange>,
    ) -> Result<Vec<Event>, Error> {
        let registry = self.ledger.registry().await?.ok_or(Error::refused(Refusal::NoRegistry))?;
        if plan(&registry).is_none() {
            return Ok(Vec::new());
        }
        self.change_registry(&self.keys.of_role(Keys::ADMIN, registry.admin)?, plan).await
    }

    pub(crate) fn slot(&self, verification_id: Id, id: Id) -> Slot {
        Slot { verification_id, id, lease: self.lease }
    }

    pub(crate) fn sign(&self, key: &SecretKey, command: Command) -> Signed {
        Signed::new(key, self.ledger.id(), self.clock.now_ms() + COMMAND_LIFETIME_MS, command)
    }

    pub(crate) async fn send(
        &self,
        key: &SecretKey,
        command: Command,
    ) -> Result<Vec<Event>, Error> {
        let mut batch = Batch::of(vec![self.sign(key, command)]);
        batch.payer = Some(key.clone());
        self.send_all(batch).await
    }

    pub(crate) async fn send_all(&self, batch: Batch) -> Result<Vec<Event>, Error> {
        let mut waits =
            if self.ledger.capabilities().has_own_clock { CHAIN_CLOCK_WAITS } else { 0 };
        loop {
            self.lease.map(|lease| self.queue.check_lease(lease)).transpose()?;
            let submitted = self.ledger.submit_batch(batch.clone()).await.map_err(Error::from);
            match submitted.as_ref().err().and_then(Error::refusal) {
                // It was signed this instant, so the ledger's clock is another machine's.
                Some(Refusal::Expired) => return Err(Error::ClockBehind),
                Some(Refusal::TooEarly | Refusal::NotLapsed | Refusal::SeatNotVacant)
                    if waits > 0 =>
                {
                    waits -= 1;
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                _ => return submitted,
            }
        }
    }

    pub(crate) async fn store(&self, record: &impl Serialize) -> Result<Hash, Error> {
        let text = canonical::to_string(record);
        self.archive.put(&[text.as_bytes()]).await?;
        Ok(Hash::of(text))
    }

    pub(crate) async fn load<T: canonical::Record>(&self, hash: Hash) -> Result<T, Error> {
        Ok(openverdict_record::load(self.archive.as_ref(), hash).await?)
    }

    /// A request or a reply, which has no version of its own. Nothing if it is absent or garbled.
    pub(crate) async fn load_message<T: Serialize + DeserializeOwned>(
        &self,
        hash: Hash,
    ) -> Result<Option<T>, Error> {
        let bytes = match self.archive.get(hash).await.map_err(Error::from) {
            Err(error) if error.is_bad_record() => return Ok(None),
            bytes => bytes?,
        };
        let is_canonical = |message: &T| canonical::to_string(message).as_bytes() == bytes;
        Ok(serde_json::from_slice(&bytes).ok().filter(is_canonical))
    }
}
