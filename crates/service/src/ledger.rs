//! What a requester may read of the ledger and its blobs, and what it may have written there.

use std::collections::BTreeSet;

use openverdict_engine::Keys;
use openverdict_ledger::{Batch, Error::Refused, Ledger};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    juror::{Manifest, ModelPin, Role},
    rules::{Admission, Command, Event, Refusal, Registry, RegistryChange, Signed, Verification},
};
use openverdict_record::{Export, Reader};

use crate::{Error, Service};

impl Service {
    /// For reading. Commands go through [`Self::relay`].
    pub fn ledger(&self) -> &dyn Ledger {
        self.stores.ledger.as_ref()
    }

    /// The claim that has this id, or an attempt with it.
    pub async fn find_claim(&self, id: Id) -> Result<Option<Verification>, Error> {
        if let Some(verification) = self.on_ledger(id).await? {
            return Ok(Some(verification));
        }
        match self.ledger().find(&id.to_string(), 1).await?.first() {
            Some(id) => self.on_ledger(*id).await,
            None => Ok(None),
        }
    }

    /// For the blobs of one answer.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self.stores.archive.as_ref())
    }

    /// The claim's case file as it stands.
    pub async fn export(&self, id: Id) -> Result<Export, Error> {
        Ok(openverdict_record::export(self.ledger(), self.stores.archive.as_ref(), id).await?)
    }

    /// The blobs of `verification` that anyone may read by now.
    pub async fn public_blobs(&self, verification: &Verification) -> Result<BTreeSet<Hash>, Error> {
        Ok(openverdict_record::public_blobs(verification, self.stores.archive.as_ref()).await?)
    }

    /// Any blob, so the caller must know that this one is public.
    pub async fn blob(&self, hash: Hash) -> Result<Option<Vec<u8>>, Error> {
        match self.stores.archive.get(hash).await {
            Err(openverdict_archive::Error::Missing(_)) => Ok(None),
            bytes => Ok(Some(bytes?)),
        }
    }

    /// Keeps blobs that a command is about to cite.
    pub async fn store_blobs(&self, blobs: &[&[u8]]) -> Result<(), Error> {
        Ok(self.stores.archive.put(blobs).await?)
    }

    /// Puts someone else's commands on the ledger, and has the feed and the workers heed them.
    pub async fn relay(
        &self,
        commands: Vec<Signed>,
    ) -> Result<Vec<Event>, openverdict_ledger::Error> {
        let id = commands.first().and_then(Signed::verification_id);
        let applied = self.ledger().submit_batch(Batch::of(commands)).await;
        id.into_iter().for_each(|id| self.changed(id));
        applied
    }

    /// The registry. If there is none yet, it is founded with the operator's seats.
    pub async fn enrolled_registry(&self) -> Result<Registry, Error> {
        if self.ledger().registry().await?.is_none() {
            self.stores.enroll(&self.engine.pins()).await?;
        }
        Ok(self.stores.founded_registry().await?)
    }

    /// What a manifest says of `model`, with what its host is known to take.
    pub fn pinned(&self, model: &ModelPin) -> Result<ModelPin, Error> {
        Ok(self.stores.pinned(model)?)
    }

    /// The manifest of a further seat that the operator would run for a staker.
    pub async fn offer_seat(&self, model: ModelPin, role: Role) -> Result<Manifest, Error> {
        Ok(self.stores.offer_seat(model, role).await?)
    }

    /// The operator's admission of a seat that it offered, to go with the stake.
    pub fn sign_admission(
        &self,
        registry: &Registry,
        admission: Admission,
        lifetime_ms: u64,
    ) -> Result<Signed, Error> {
        let change = RegistryChange::Admit(admission);
        let command = Command::Registry { sequence: registry.sequence, change };
        let operator = self.stores.keys.of_role(Keys::OPERATOR, registry.operator)?;
        Ok(Signed::new(&operator, self.ledger().id(), self.now_ms() + lifetime_ms, command))
    }

    /// As the admin, lets `staker` open a seat with `manifest`.
    pub async fn admit_seat(&self, manifest: &Manifest, staker: PublicKey) -> Result<(), Error> {
        Ok(self.stores.admit(manifest, staker).await?)
    }

    pub(crate) async fn on_ledger(&self, id: Id) -> Result<Option<Verification>, Error> {
        match self.ledger().verification(id).await {
            Err(Refused(Refusal::UnknownClaim)) => Ok(None),
            found => Ok(Some(found?)),
        }
    }
}
