//! One seat, run by someone other than the operator. It knows the court only as a [`Ledger`] and
//! an [`Archive`], and takes the same steps as the operator's seats do.

mod archive;
mod duty;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use openverdict_archive::{Archive, time_lock::KeyServers};
use openverdict_ledger::Ledger;
use openverdict_models::Model;
use openverdict_protocol::{
    Id,
    beacon::Beacon,
    juror::{Independent, Manifest, ModelPin, Role},
    rules::{Admission, NewAgent, Registry, RegistryChange},
};
use openverdict_sources::Sources;

use self::archive::PrivateArchive;
use crate::{Activity, Engine, Error, Keys, Stores, watch::Stalls};

pub struct IndependentSeat {
    engine: Engine,
    profile: NewAgent,
    beacon: Option<Beacon>,
}

/// Where a seat stands on the court's roster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    Seated(Id),
    /// The roster has an earlier manifest. The seat declines until this one is admitted.
    Outdated(Id),
    /// Not staked yet, or retired.
    Absent,
}

impl IndependentSeat {
    /// What the court's admin admits, for the seat that `keys` would run.
    pub fn manifest(keys: &Keys, role: Role, model: ModelPin, search_provider: &str) -> Manifest {
        Manifest {
            independent: Some(Independent { search_provider: search_provider.into() }),
            ..Manifest::standard(keys.juror().public(), role, model)
        }
    }

    /// The seat's keys, journal, clock and unpublished pages are those of `own`, which the operator
    /// must not be able to read. It locks its run keys to quicknet.
    pub fn new(
        own: Stores,
        ledger: Arc<dyn Ledger>,
        archive: Arc<dyn Archive>,
        role: Role,
        model: Arc<dyn Model>,
        sources: Arc<dyn Sources>,
    ) -> Result<Self, Error> {
        let manifest =
            Self::manifest(&own.keys, role, own.pinned(model.pin())?, sources.provider());
        let private =
            Arc::new(PrivateArchive { own: own.archive.clone(), public: archive.clone() });
        let stores = Stores { ledger, archive: private, ..own };
        let engine = Engine::unchecked(stores, vec![model], sources);
        Ok(Self {
            engine: Engine { public_archive: Some(archive), ..engine },
            profile: NewAgent::from(&manifest),
            beacon: Some(Beacon::quicknet()),
        })
    }

    /// Whoever holds a beacon's secret can open what is locked to it, so the seat declines a claim
    /// that names any other.
    pub fn trusting(self, beacon: Option<Beacon>) -> Self {
        Self { beacon, ..self }
    }

    /// The seat escrows its run keys with these too. It chooses them, not the court.
    pub fn with_key_servers(self, key_servers: Arc<dyn KeyServers>) -> Self {
        Self { engine: self.engine.with_key_servers(key_servers), ..self }
    }

    /// `observer` hears of the seat's own work, its searches included.
    pub fn with_observer(self, observer: impl Fn(Activity) + Send + Sync + 'static) -> Self {
        Self { engine: self.engine.with_observer(observer), ..self }
    }

    /// Probes the seat's model and search, and says what is wrong with them.
    pub async fn trouble(&self) -> Result<Option<String>, Error> {
        Ok(self.engine.weather().await?.trouble())
    }

    /// Moves the seat to its current manifest, if the admin has admitted that.
    pub async fn update_manifest(&self) -> Result<Standing, Error> {
        let stores = &self.engine.stores;
        let Some(registry) = stores.ledger.registry().await? else { return Ok(Standing::Absent) };
        let plan = |registry: &Registry| {
            let agent = registry.roster.iter().find(|agent| {
                let is_admitted = |staker| {
                    registry.admitted.contains(&Admission { profile: self.profile.clone(), staker })
                };
                self.is_own(&agent.profile)
                    && agent.profile != self.profile
                    && agent.stake.is_some_and(|stake| is_admitted(stake.staker))
            })?;
            Some(RegistryChange::UpdateManifest {
                agent_profile_id: agent.agent_profile_id,
                manifest_hash: self.profile.manifest_hash,
            })
        };
        if let Some(RegistryChange::UpdateManifest { agent_profile_id, .. }) = plan(&registry) {
            let events = stores.change_registry(&stores.keys.juror(), plan).await?;
            events.into_iter().for_each(|event| self.engine.report(Activity::Ledger(event)));
            return Ok(Standing::Seated(agent_profile_id));
        }
        let own = registry.roster.iter().filter(|agent| self.is_own(&agent.profile));
        Ok(match own.max_by_key(|agent| agent.profile == self.profile) {
            Some(agent) if agent.profile == self.profile => {
                Standing::Seated(agent.agent_profile_id)
            }
            Some(agent) => Standing::Outdated(agent.agent_profile_id),
            None => Standing::Absent,
        })
    }

    /// Serves on every jury that draws the seat, and returns the claims on which it sat. Once
    /// `limit` of those have ended it takes no new one, and sees out those under way.
    ///
    /// An error is reported as [`Activity::Stalled`] and the step is tried again, since a seat that
    /// stopped would be slashed.
    pub async fn serve(&self, limit: Option<usize>) -> Vec<Id> {
        let (mut followed, mut served) = (BTreeSet::new(), Vec::new());
        let (mut following, stalls) = (FuturesUnordered::new(), Stalls::default());
        let between_polls = Duration::from_millis(2 * self.engine.poll_ms());
        let mut next_poll = Box::pin(self.duties(Duration::ZERO));
        loop {
            let is_open = limit.is_none_or(|limit| served.len() < limit);
            tokio::select! {
                biased;
                Some((id, has_sat)) = following.next() => {
                    followed.remove(&id);
                    served.extend(Some(id).filter(|_| has_sat));
                    // What is being read may still list this claim.
                    next_poll.set(self.duties(between_polls));
                }
                duties = &mut next_poll, if is_open => {
                    next_poll.set(self.duties(between_polls));
                    match duties {
                        Ok(duties) => {
                            let new = duties.into_iter().filter(|id| followed.insert(*id));
                            following.extend(new.map(|id| async move { (id, self.follow(id).await) }));
                        }
                        Err(error) => stalls.report(&self.engine, error.to_string()),
                    }
                }
                else => return served,
            }
        }
    }

    async fn duties(&self, delay: Duration) -> Result<Vec<Id>, Error> {
        tokio::time::sleep(delay).await;
        let mut books = self.engine.stores.ledger.seats().await?;
        books.retain(|_, book| self.is_own(&book.profile));
        if books.values().any(|book| book.active && book.profile != self.profile) {
            self.update_manifest().await?;
        }
        Ok(books.into_values().flat_map(|book| book.duties).collect())
    }

    /// A seat stays the same seat when its manifest is updated.
    fn is_own(&self, profile: &NewAgent) -> bool {
        let own = &self.profile;
        profile.independent
            && (profile.owner, profile.role, &profile.model_id)
                == (own.owner, own.role, &own.model_id)
    }
}
