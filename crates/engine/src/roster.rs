//! Keeps the registry's roster in step with the configured models: a seat in each of their roles, beside
//! those that others have staked. A seat pins what its model's host takes, which is learnt once and kept.

use std::{
    iter::once_with,
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use lru::LruCache;
use openverdict_database::params;
use openverdict_models::{Model, gateway::Handshake, local::roles};
use openverdict_protocol::{
    Hash, Id, PublicKey, SecretKey, canonical,
    claim::{DEFAULT_CRITERIA, Submission},
    juror::{Accepts, Manifest, ModelPin, Role},
    rules::{
        Admission, Agent, Command, MAX_ROSTER, NewAgent, Refusal, Registry, RegistryChange, Seat,
        draw,
    },
};

use crate::{Activity, Engine, Error, Keys, Stores};

/// With the longest names, a change then stays under the 16 KiB that Sui allows an argument.
const SEATS_PER_CHANGE: usize = 32;

/// More than the roster and its admissions can use at once.
const STAKED_KEY_SLOTS: usize = 2 * MAX_ROSTER;
const KEPT_MANIFESTS: NonZeroUsize = NonZeroUsize::new(128).unwrap();

/// Whether a jury can be drawn from seats on `models`.
pub fn check_jury(models: &[ModelPin]) -> Result<(), Error> {
    let manifests = manifests(&Keys::from_secret([0; 32]), models);
    let agent = |manifest| Agent {
        agent_profile_id: Id([0; 32]),
        profile: NewAgent::from(manifest),
        stake: None,
    };
    let roster: Vec<Agent> = manifests.iter().map(agent).collect();
    draw::draw(Hash::ZERO, &roster)?;
    Ok(())
}

/// Refuses a submission whose own criteria none of `models` would be given.
pub fn check_criteria(models: &[ModelPin], submission: &Submission) -> Result<(), Error> {
    let is_read = submission.resolution_criteria == DEFAULT_CRITERIA
        || models.iter().any(ModelPin::reads_criteria);
    if is_read { Ok(()) } else { Err(Error::CriteriaUnread) }
}

fn manifests(keys: &Keys, models: &[ModelPin]) -> Vec<Manifest> {
    let seat = |model: &ModelPin, role: Role| {
        Manifest::standard(keys.seat(model, role).public(), role, model.clone())
    };
    models
        .iter()
        .flat_map(|model| roles(model).iter().map(move |role| seat(model, *role)))
        .collect()
}

impl Engine {
    /// [Enrols](Stores::enroll) this engine's models. One whose host cannot be asked what it takes
    /// is enrolled as it is configured, until it can.
    pub async fn enroll_roster(&self) -> Result<(), Error> {
        self.shake_hands().await?;
        let pins = self.pins();
        let pinned =
            pins.iter().map(|pin| self.stores.pinned(pin)).collect::<Result<Vec<_>, _>>()?;
        // A staked seat can become unfit with no change to the registry.
        let registry = self.stores.ledger.registry().await?;
        let unstaked = registry.filter(|it| it.roster.iter().all(|agent| agent.stake.is_none()));
        let state = unstaked.map(|registry| (registry.sequence, pinned));
        if state.is_none() || state != *self.enrolled.lock() {
            self.stores.enroll(&pins).await?;
            *self.enrolled.lock() = state;
        }
        Ok(())
    }

    pub fn pins(&self) -> Vec<ModelPin> {
        self.models.iter().map(|model| model.pin().clone()).collect()
    }

    /// One at a time, so that models on one host do not slow each other's measurement.
    pub(crate) async fn handshake(
        &self,
        model: &dyn Model,
    ) -> Result<Result<Option<Handshake>, String>, Error> {
        let kept = self.stores.handshake(model.pin())?;
        if kept.is_some() || model.pin().hosted().is_none() {
            return Ok(Ok(kept));
        }
        let _alone = self.shaking_hands.lock().await;
        let report = |accepts: &Accepts| {
            self.report(Activity::Pinned {
                model_id: model.pin().id.clone(),
                accepts: accepts.clone(),
            });
        };
        self.stores.shake_hands(model, report).await
    }

    /// Makes each handshake that is lacking. Returns whether every host answered.
    pub async fn shake_hands(&self) -> Result<bool, Error> {
        for model in &self.models {
            if self.handshake(model.as_ref()).await?.is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) async fn manifest(&self, seat: &Seat) -> Result<Arc<Manifest>, Error> {
        let hash = seat.agent.profile.manifest_hash;
        if let Some(held) = self.manifests.lock().get(&hash) {
            return Ok(held.clone());
        }
        let manifest: Arc<Manifest> = Arc::new(self.load(hash).await?);
        self.manifests.lock().put(hash, manifest.clone());
        Ok(manifest)
    }
}

impl Stores {
    /// Founds the registry if need be, and makes its operator-run seats those of `models`. A staked
    /// seat is retired if its model is not among them, or if its bond could pay for no more offences.
    pub async fn enroll(&self, models: &[ModelPin]) -> Result<(), Error> {
        let registry = self.founded_registry().await?;
        let pinned = models.iter().map(|pin| self.pinned(pin)).collect::<Result<Vec<_>, _>>()?;
        let manifests = manifests(&self.keys, &pinned);
        let wanted: Vec<NewAgent> = manifests.iter().map(NewAgent::from).collect();
        let is_seated = |registry: &Registry, profile: &NewAgent| {
            registry.roster.iter().any(|agent| agent.profile == *profile)
        };
        for (manifest, profile) in manifests.iter().zip(&wanted) {
            // If another process retires it meanwhile, it was stored when it was first seated.
            if !is_seated(&registry, profile) {
                self.store(manifest).await?;
            }
        }
        let unfit = self.unfit_staked_seats(&registry, &[models, &pinned].concat()).await?;
        let plan = |registry: &Registry| {
            let missing = wanted.iter().filter(|it| !is_seated(registry, it));
            let add: Vec<_> = missing.take(SEATS_PER_CHANGE).cloned().collect();
            let unwanted = registry.roster.iter().filter(|agent| match agent.stake {
                Some(_) => unfit.contains(&agent.agent_profile_id),
                None => !wanted.contains(&agent.profile),
            });
            let retire: Vec<_> =
                unwanted.take(SEATS_PER_CHANGE).map(|agent| agent.agent_profile_id).collect();
            (add.len() + retire.len() > 0).then_some(RegistryChange::Enroll { add, retire })
        };
        while !self.change_as_admin(&plan).await?.is_empty() {}
        Ok(())
    }

    /// The manifest of a further seat that this folder would run, under a key that no seat has.
    pub async fn offer_seat(&self, model: ModelPin, role: Role) -> Result<Manifest, Error> {
        let registry = self.founded_registry().await?;
        let seated = registry.roster.iter().map(|agent| agent.profile.owner);
        let taken: Vec<_> =
            seated.chain(registry.admitted.iter().map(|it| it.profile.owner)).collect();
        let mut owners = (0..STAKED_KEY_SLOTS).map(|slot| self.keys.staked_seat(slot).public());
        let owner = owners
            .find(|owner| !taken.contains(owner))
            .ok_or(Error::refused(Refusal::RosterFull))?;
        Ok(Manifest::standard(owner, role, self.pinned(&model)?))
    }

    /// As the admin, lets `staker` open a seat with `manifest`.
    pub async fn admit(&self, manifest: &Manifest, staker: PublicKey) -> Result<(), Error> {
        self.store(manifest).await?;
        let admission = Admission { profile: manifest.into(), staker };
        let plan = |registry: &Registry| {
            (!registry.admitted.contains(&admission))
                .then(|| RegistryChange::Admit(admission.clone()))
        };
        self.change_as_admin(plan).await.map(drop)
    }

    /// The key of a seat that this folder runs.
    pub(crate) fn seat_key(&self, manifest: &Manifest) -> Option<SecretKey> {
        let own = once_with(|| self.keys.seat(&manifest.model, manifest.role));
        let staked = (0..STAKED_KEY_SLOTS).map(|slot| self.keys.staked_seat(slot));
        let mut keys = own.chain(once_with(|| self.keys.juror())).chain(staked);
        keys.find(|key| key.public() == manifest.operational_owner)
    }

    /// The registry, which is founded with no seats if there is none.
    pub async fn founded_registry(&self) -> Result<Registry, Error> {
        loop {
            if let Some(registry) = self.ledger.registry().await? {
                return Ok(registry);
            }
            let change = RegistryChange::Found { operator: self.keys.operator().public() };
            match self.send(&self.keys.admin(), Command::Registry { sequence: 0, change }).await {
                Err(error) if error.refusal() != Some(&Refusal::StaleSequence) => {
                    return Err(error);
                }
                _ => {}
            }
        }
    }

    async fn unfit_staked_seats(
        &self,
        registry: &Registry,
        models: &[ModelPin],
    ) -> Result<Vec<Id>, Error> {
        let staked: Vec<_> = registry.roster.iter().filter(|agent| agent.stake.is_some()).collect();
        if staked.is_empty() {
            return Ok(Vec::new());
        }
        let (books, mut unfit) = (self.ledger.seats().await?, Vec::new());
        for Agent { agent_profile_id, profile, .. } in staked {
            let is_served = profile.independent
                || match self.load::<Manifest>(profile.manifest_hash).await {
                    // An earlier operator ran it, and has its key.
                    Err(Error::Archive(openverdict_archive::Error::Missing(_)))
                        if !registry.former_operators.is_empty() =>
                    {
                        false
                    }
                    manifest => models.contains(&manifest?.model),
                };
            if !is_served || books.get(agent_profile_id).is_some_and(|book| book.is_spent()) {
                unfit.push(*agent_profile_id);
            }
        }
        Ok(unfit)
    }

    /// The kept one for the model that is configured as `pin`.
    pub fn handshake(&self, pin: &ModelPin) -> Result<Option<Handshake>, Error> {
        if pin.hosted().is_none() {
            return Ok(None);
        }
        let (query, key) =
            ("SELECT handshake FROM handshakes WHERE model = ?1", canonical::hash(pin));
        let kept = self.queue.0.read(|tx| tx.optional::<(String,)>(query, params![key.0]))?;
        Ok(kept.map(|(text,)| serde_json::from_str(&text)).transpose()?)
    }

    /// The next claim enrols seats that pin it.
    pub fn keep_handshake(&self, pin: &ModelPin, handshake: &Handshake) -> Result<(), Error> {
        let keep = "INSERT INTO handshakes VALUES (?1, ?2) ON CONFLICT (model) DO UPDATE SET handshake = ?2";
        let (key, text) = (canonical::hash(pin), serde_json::to_string(handshake)?);
        self.queue.0.write(|tx| tx.execute(keep, params![key.0, text]))?;
        Ok(())
    }

    /// The kept one, or else a new one, which is then kept. The inner error is the host's.
    pub async fn shake_hands(
        &self,
        model: &dyn Model,
        on_new: impl FnOnce(&Accepts),
    ) -> Result<Result<Option<Handshake>, String>, Error> {
        if let Some(kept) = self.handshake(model.pin())? {
            return Ok(Ok(Some(kept)));
        }
        let made = model.handshake().await;
        if let Ok(Some(handshake)) = &made {
            self.keep_handshake(model.pin(), handshake)?;
            on_new(&handshake.accepts);
        }
        Ok(made)
    }

    /// What a manifest says of the model that is configured as `pin`.
    pub fn pinned(&self, pin: &ModelPin) -> Result<ModelPin, Error> {
        Ok(pin.accepting(self.handshake(pin)?.map(|it| it.accepts)))
    }
}

/// Seats' manifests, shared by all juries. Each holds its prompts, and a few serve every claim.
#[derive(Clone)]
pub(crate) struct Manifests(Arc<Mutex<LruCache<Hash, Arc<Manifest>>>>);

impl Default for Manifests {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(LruCache::new(KEPT_MANIFESTS))))
    }
}

impl Manifests {
    fn lock(&self) -> MutexGuard<'_, LruCache<Hash, Arc<Manifest>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The registry's sequence and the pinned models, as they were when the roster was last enrolled.
#[derive(Clone, Default)]
pub(crate) struct Enrolled(Arc<Mutex<Option<RosterState>>>);

type RosterState = (u64, Vec<ModelPin>);

impl Enrolled {
    fn lock(&self) -> MutexGuard<'_, Option<RosterState>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
