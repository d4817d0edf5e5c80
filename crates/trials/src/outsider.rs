//! Independent seats in a [`Court`], each with stores of its own.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::future::join_all;
use openverdict_archive::Archive;
use openverdict_database::Database;
use openverdict_engine::{Engine, IndependentSeat, Keys, Options, Patience, Stores};
use openverdict_ledger::Ledger;
use openverdict_protocol::{
    Hash, Id, PublicKey, canonical,
    juror::Manifest,
    juror::{Bundle, FailureStatus, Role},
    rules::{ClaimAction, Command, MIN_STAKE, RegistryChange, SeatAction, SeatBook, Signed},
    seal::Sealed,
};

use crate::{
    Court, Networks, Relay, SCRIPTED_MODELS, STATEMENT, Scenario, ScriptedJury, ScriptedSources,
    TestBeacon, Trial, relay::Sieve, submission,
};

/// A seat whose command is kept back would otherwise make it again at every poll.
const WITHHOLDING_PAUSE: Duration = Duration::from_secs(30);

/// A staked independent seat. What it sends goes to `ledger` and `archive`.
#[non_exhaustive]
pub struct Outsider {
    pub agent_profile_id: Id,
    pub own: Stores,
    pub ledger: Arc<dyn Ledger>,
    pub archive: Arc<dyn Archive>,
    pub sources: ScriptedSources,
    model: usize,
    role: Role,
    attested: Option<Manifest>,
    /// They stop when the last holder is gone.
    _networks: Option<Arc<Networks>>,
}

impl Outsider {
    /// The court's account that stakes every outsider.
    pub const STAKER: &str = "staker";

    /// The seat as a new process would run it. It trusts the [`TestBeacon`].
    pub fn seat(&self, jury: &ScriptedJury) -> IndependentSeat {
        let model = jury.gateways(self.own.clock.clone()).remove(self.model);
        let (ledger, archive) = (self.ledger.clone(), self.archive.clone());
        let sources = Arc::new(self.sources.clone());
        let seat =
            IndependentSeat::new(self.own.clone(), ledger, archive, self.role, model, sources)
                .expect("its own stores can be read")
                .trusting(Some(TestBeacon::chain()));
        self.attested.iter().fold(seat, IndependentSeat::attested_by)
    }

    /// It signs what `edit` makes of each of its actions, and keeps it back if that is nothing.
    pub fn editing(
        self,
        edit: impl Fn(SeatAction) -> Option<SeatAction> + Send + Sync + 'static,
    ) -> Self {
        let key = self.own.keys.juror();
        let resign = move |Signed { mut message, .. }: Signed| {
            if let Command::Claim { action: ClaimAction::Seat { action, .. }, .. } =
                &mut message.command
            {
                *action = edit(action.clone())?;
            }
            Some(Signed::new(&key, message.ledger, message.expires_at_ms, message.command))
        };
        let ledger = Relay::to(self.ledger.clone(), move |signed| {
            let edited = resign(signed);
            async move {
                if edited.is_none() {
                    tokio::time::sleep(WITHHOLDING_PAUSE).await;
                }
                edited
            }
        });
        Self { ledger, ..self }
    }

    /// It reports this failure in place of its vote.
    pub fn failing(self, status: FailureStatus, record_hash: Hash) -> Self {
        self.editing(move |action| match action {
            SeatAction::Approve { .. } => Some(SeatAction::Fail { status, record_hash }),
            // On Sui its refusal would undo the failure too.
            SeatAction::Commit { .. } => None,
            other => Some(other),
        })
    }

    /// It publishes each run as `edit` leaves it, and still commits to the run that it made.
    pub fn swapping_runs(self, edit: fn(&mut Bundle)) -> Self {
        let (inner, keys) = (self.archive.clone(), self.own.keys.clone());
        let swap = Arc::new(RunSwap { inner, keys, edit, hashes: Default::default() });
        Self { archive: swap.clone(), ..self }.editing(move |mut action| {
            if let SeatAction::Approve { sealed_hash: hash, .. }
            | SeatAction::Reveal { output_hash: hash, .. } = &mut action
            {
                *hash = swap.hashes.lock().unwrap().get(hash).copied().unwrap_or(*hash);
            }
            Some(action)
        })
    }

    pub fn withholding_blobs(self, is_lost: fn(&[u8]) -> bool) -> Self {
        Self { archive: Arc::new(Sieve { inner: self.archive.clone(), is_lost }), ..self }
    }

    pub async fn book(&self) -> SeatBook {
        let mut books = self.ledger.seats().await.expect("the books read");
        books.remove(&self.agent_profile_id).expect("it was staked")
    }
}

impl Court {
    pub fn beacon(&self) -> TestBeacon {
        TestBeacon::on(self.stores.clock.clone())
    }

    /// Admits and stakes a seat on the model at this index of [`SCRIPTED_MODELS`].
    pub async fn outsider(&self, jury: &ScriptedJury, model: usize, role: Role) -> Outsider {
        self.attested_outsider(jury, model, role, |_| None).await
    }

    /// The same, with what `attest` gives for its key. Nothing checks that.
    pub async fn attested_outsider(
        &self,
        jury: &ScriptedJury,
        model: usize,
        role: Role,
        attest: impl Fn(PublicKey) -> Option<String>,
    ) -> Outsider {
        let stores = &self.stores;
        let pins: Vec<_> = jury.models().iter().map(|model| model.pin().clone()).collect();
        stores.enroll(&pins).await.expect("the roster is made");
        let keys = Keys::from_secret([100 + 10 * model as u8 + role as u8; 32]);
        let database = Database::in_memory().expect("SQLite opens in memory");
        let own = Self::on(database, keys, stores.clock.clone()).stores;
        // The host is not yet one that `jury` may have made hang or fail.
        let gateway = Scenario::Unanimous.jury().gateways(stores.clock.clone()).remove(model);
        own.shake_hands(&*gateway, |_| ()).await.expect("it is kept").expect("the script answers");
        let pin = own.pinned(&pins[model]).expect("it was kept");
        let mut manifest = IndependentSeat::manifest(&own.keys, role, pin, "scripted");
        let attestation = attest(manifest.operational_owner);
        manifest.independent.iter_mut().for_each(|it| it.attestation.clone_from(&attestation));
        let staker = stores.party(Outsider::STAKER);
        self.fund(Outsider::STAKER, MIN_STAKE).await;
        stores.admit(&manifest, staker.address()).await.expect("it is admitted");
        Outsider {
            agent_profile_id: staker.stake(&manifest, MIN_STAKE).await.expect("it is staked"),
            own,
            ledger: stores.ledger.clone(),
            archive: stores.archive.clone(),
            sources: ScriptedSources::default(),
            model,
            role,
            attested: attestation.map(|_| manifest),
            _networks: self.networks.clone(),
        }
    }

    /// Five that make a jury, but for its reserves.
    pub async fn five_outsiders(&self, jury: &ScriptedJury) -> Vec<Outsider> {
        use Role::*;

        let seats = [
            (0, Skeptic),
            (0, Investigator),
            (1, SourceAuthenticity),
            (1, Skeptic),
            (2, Investigator),
        ];
        let mut outsiders = Vec::new();
        for (model, role) in seats {
            outsiders.push(self.outsider(jury, model, role).await);
        }
        outsiders
    }

    /// An engine whose first draw of each claim lacks the operator's seats on the first `models`
    /// models. A jury needs all three, so it must take outsiders on those.
    pub fn engine_without(&self, jury: &ScriptedJury, models: usize) -> Engine {
        let stores = self.stores.clone();
        let ledger = Relay::to(stores.ledger.clone(), move |signed| {
            let stores = stores.clone();
            async move {
                if let Command::Claim { verification_id, attempt_id, action } =
                    &signed.message.command
                    && verification_id == attempt_id
                    && matches!(
                        action,
                        ClaimAction::Draw | ClaimAction::Roll | ClaimAction::ScheduleDraw
                    )
                {
                    retire_own_seats(&stores, &SCRIPTED_MODELS[..models]).await;
                }
                Some(signed)
            }
        });
        self.engine_on(Stores { ledger, ..self.stores.clone() }, jury)
    }

    /// Puts [`STATEMENT`] to `engine` under the [`TestBeacon`], while `seats` serve.
    pub async fn decide_with(&self, engine: &Engine, seats: &[IndependentSeat]) -> Trial {
        let mut options = Options::default();
        options.beacon = Some(TestBeacon::chain());
        let item = engine.submit(&submission(STATEMENT), options).await.expect("it is queued");
        let settled = while_serving(seats, engine.settle(&item, Patience::Wait)).await;
        settled.expect("the engine concludes it");
        self.trial(item.verification_id).await
    }
}

/// Runs `seats` for as long as `work` takes.
pub async fn while_serving<T>(seats: &[IndependentSeat], work: impl Future<Output = T>) -> T {
    let serving = async {
        join_all(seats.iter().map(|seat| seat.serve(None))).await;
        std::future::pending().await
    };
    tokio::select! {
        biased;
        done = Box::pin(work) => done,
        never = serving => never,
    }
}

async fn retire_own_seats(stores: &Stores, models: &[(&str, &str)]) {
    let retired = stores
        .change_registry(&stores.keys.admin(), |registry| {
            let own = registry.roster.iter().filter(|agent| {
                agent.stake.is_none() && models.iter().any(|(id, _)| *id == agent.profile.model_id)
            });
            let retire = own.map(|agent| agent.agent_profile_id).collect();
            Some(RegistryChange::Enroll { add: Vec::new(), retire })
        })
        .await;
    retired.expect("the admin may retire seats");
}

/// Stores an edited run in the place of each sealed one.
struct RunSwap {
    inner: Arc<dyn Archive>,
    keys: Keys,
    edit: fn(&mut Bundle),
    /// What to sign in the place of each hash that the honest code comes up with.
    hashes: Mutex<BTreeMap<Hash, Hash>>,
}

#[async_trait::async_trait]
impl Archive for RunSwap {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), openverdict_archive::Error> {
        for blob in blobs {
            let Ok(sealed) = canonical::read::<Sealed>(blob) else { continue };
            let key = self.keys.run(sealed.run_id);
            let mut run: Bundle = canonical::read(&sealed.open(&key).unwrap()).unwrap();
            let committed = canonical::hash(&run.validated_output);
            (self.edit)(&mut run);
            let swapped = Sealed::new(sealed.run_id, canonical::to_string(&run).as_bytes(), &key);
            self.hashes.lock().unwrap().extend([
                (Hash::of(blob), canonical::hash(&swapped)),
                (canonical::hash(&run.validated_output), committed),
            ]);
            self.inner.put(&[canonical::to_string(&swapped).as_bytes()]).await?;
        }
        self.inner.put(blobs).await
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, openverdict_archive::Error> {
        self.inner.get(hash).await
    }
}
