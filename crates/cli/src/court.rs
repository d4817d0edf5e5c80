//! The one way from a claim to its audited verdict.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, anyhow};
use openverdict_audit::{Report, case_file::MAX_FILE_BYTES};
use openverdict_engine::{
    Activity, ClaimLock, DataFolder, Engine, Keys, Options, Outcome, Patience, QUEUE_LIFETIME_MS,
    QueueItem, QueueStatus,
};
use openverdict_protocol::{
    Id, PublicKey, canonical,
    claim::{ClaimState, Submission},
    rules::in_sui,
};
use openverdict_sources::{Bound, Corpus, Snapshot, Sources};
use tokio::sync::OnceCell;

use crate::{
    audit,
    check_options::{CheckOptions, Note},
    config::Config,
    error::Error,
    estimate::Estimator,
    home::{self, Home},
    input,
    intent::Intent,
    jury::Jury,
    progress::Reporter,
    setup::Setup,
    sources,
    summary::{Coin, Summary},
    text,
};

/// After this, the same `check` wants a new verdict, and not the one that it missed.
const REPEATED_WITHIN_MS: u64 = 600_000;

/// A data folder with its jury. It loads the models for its first claim, and keeps them.
pub struct Court {
    pub(crate) home: Home,
    pub(crate) jury: Arc<Jury>,
    pub(crate) config: Arc<Config>,
    pub(crate) reporter: Reporter,
    engine: OnceCell<Engine>,
    /// Shared by all claims, so that together they keep to the search's rate limit.
    web: OnceCell<Arc<dyn Sources>>,
}

/// A queued claim that this process has the right to drive, with all that its jury needs.
pub(crate) struct Hearing {
    pub(crate) engine: Engine,
    pub(crate) item: QueueItem,
    _lock: ClaimLock,
}

/// Where the case file of an ended claim is written.
#[derive(Clone, Copy)]
pub(crate) enum Save<'a> {
    /// To this file, or else in the data folder.
    To(Option<&'a Path>),
    Nowhere,
}

impl Court {
    /// Reads the configuration, and opens the data folder. Several processes may share one.
    pub async fn open(setup: &Setup) -> Result<Self, Error> {
        let open = async { Self::drawable(setup, setup.config()?).await };
        open.await.map_err(Error)
    }

    /// Puts a claim to a jury, writes its case file, and audits that before it returns the verdict.
    ///
    /// A jury that cannot decide gives [`Verdict::Unresolved`](crate::Verdict::Unresolved). One
    /// that cannot sit or finish, as in an outage, gives a summary with no result. If the future is
    /// dropped, nothing is lost: `openverdict resume` carries the claim on.
    pub async fn check(
        &self,
        claim: &Submission,
        options: &CheckOptions,
    ) -> Result<Summary, Error> {
        self.check_observed(claim, options, || drop).await.map_err(Error)
    }

    /// Replays a case file. It is verified only if its ledger is this court's or one of `trusted`.
    /// A case from Sui is at best incomplete here, since only a node can confirm it.
    pub async fn audit(
        &self,
        case_file: impl AsRef<Path>,
        trusted: &[PublicKey],
    ) -> Result<Report, Error> {
        let (path, trusted) = (case_file.as_ref(), [trusted, &[self.ledger_key()]].concat());
        let bytes = input::bytes(path, MAX_FILE_BYTES).map_err(Error)?;
        audit::bytes(&path.display().to_string(), bytes, trusted).await.map_err(Error)
    }

    /// The key to publish, with which strangers audit this court's cases.
    pub fn ledger_key(&self) -> PublicKey {
        self.home.ledger_key()
    }
}

/// The steps of [`Court::check`], for callers that act between them.
impl Court {
    /// `observer` is made once the claim is queued.
    pub(crate) async fn check_observed<F: Fn(Activity) + Send + Sync + 'static>(
        &self,
        claim: &Submission,
        options: &CheckOptions,
        observer: impl FnOnce() -> F,
    ) -> Result<Summary> {
        options.out.as_deref().map(input::check).transpose()?;
        claim.check_answerable().map_err(|error| bad_input!("{error}"))?;
        self.jury.check_criteria(claim)?;
        let (mut intent, save) =
            (self.intent("check", claim, options, &())?, Save::To(options.out.as_deref()));
        if let Some(id) = self.just_certified(&mut intent).await? {
            let summary = self.summary(id, None, save).await?;
            return intent.finish().map(|()| summary);
        }
        let terms = self.unfunded_terms(options)?;
        let sources = self.snapshot(&options.corpus, terms.min_sites).await?;
        // The engine probes the search too, but only after a download that may take minutes.
        let may_download = self.jury.has_local_models() && !self.engine.initialized();
        let asks_first =
            may_download && options.corpus.is_empty() && claim.source.is_none() && !options.wait;
        if asks_first && let Err(error) = sources.probe().await {
            return Ok(Summary::unlaunched(self.ledger_key(), error.to_string()));
        }
        let hearing = match self.interrupted(&mut intent, &*sources).await? {
            Some(item) => self.take_up(item, sources).await?,
            None => self.submit(claim, self.terms(options).await?, sources).await?,
        };
        intent.note(&hearing.item.verification_id)?;
        let summary = self.hear(hearing, options.wait, save, observer()).await?;
        intent.finish()?;
        Ok(summary)
    }

    /// That of `command` on this claim, with `more` of its choices.
    pub(crate) fn intent(
        &self,
        command: &str,
        claim: &Submission,
        options: &CheckOptions,
        more: &impl serde::Serialize,
    ) -> Result<Intent> {
        let CheckOptions { account, budget, not_before_ms, evidence_cutoff_ms, .. } = options;
        let choices = (
            Note::new(&options.corpus, None)?,
            options.sites(),
            account,
            budget,
            not_before_ms,
            evidence_cutoff_ms,
            (options.deadline_ms, options.appeal_window_ms),
        );
        Intent::of(&self.home.folder.path, &(command, claim, choices, more))
    }

    /// The claim that `intent` began, if its command was stopped before it could show the certificate.
    async fn just_certified(&self, intent: &mut Intent) -> Result<Option<Id>> {
        let stores = &self.home.stores;
        let Some((item, QueueStatus::Concluded)) =
            intent.begun().map(|id| stores.queue.item(id)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let verification = stores.ledger.verification(item.verification_id).await?;
        let fresh = verification
            .certificate()
            .filter(|it| stores.clock.now_ms() < it.finalized_at_ms + REPEATED_WITHIN_MS);
        Ok(fresh.map(|it| it.verification_id))
    }

    /// The claim that `intent` began, if it can still be heard and its sources are as they were.
    pub(crate) async fn interrupted(
        &self,
        intent: &mut Intent,
        sources: &dyn Sources,
    ) -> Result<Option<QueueItem>> {
        let stores = &self.home.stores;
        let Some((item, QueueStatus::Open)) =
            intent.begun().map(|id| stores.queue.item(id)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let is_alive = match stores.ledger.verification(item.verification_id).await {
            Err(openverdict_ledger::Error::Refused(_)) => {
                stores.clock.now_ms() < item.queued_at_ms + QUEUE_LIFETIME_MS
            }
            opened => opened.map(|_| true)?,
        };
        let root = sources.snapshot().await?.map(|snapshot| snapshot.root());
        let is_same = item.terms.search_provider == sources.provider()
            && (item.snapshot.as_ref().map(|it| it.root) == root
                || item.terms.is_early(item.queued_at_ms));
        if is_alive && is_same {
            self.reporter.notice(&format!(
                "Carrying on with the claim {}, which was interrupted.",
                item.verification_id
            ));
        }
        Ok((is_alive && is_same).then_some(item))
    }

    /// The terms that `options` and the configuration give a new claim, if its creator can pay.
    pub(crate) async fn terms(&self, options: &CheckOptions) -> Result<Options> {
        let terms = self.unfunded_terms(options)?;
        self.home.stores.require_operator().await?;
        self.require_coins(&terms.account, terms.budget.total()?).await?;
        if self.home.stores.ledger.capabilities().publishes_blobs {
            self.reporter.notice(text::WALRUS_NOTICE);
        }
        Ok(terms)
    }

    /// The same, whatever its creator has.
    pub(crate) fn unfunded_terms(&self, options: &CheckOptions) -> Result<Options> {
        let mut terms = Options::default();
        terms.beacon = self.config.beacon.chain()?;
        terms.draws_from_beacon = self.config.beacon.draw;
        terms.deadline_multiplier = self.config.deadlines.multiplier();
        terms.min_sites = options.sites();
        terms.note = serde_json::to_string(&Note::new(&options.corpus, options.out.as_deref())?)?;
        (terms.account, terms.budget) = (options.account.clone(), options.budget);
        terms.not_before_ms = options.not_before_ms;
        terms.evidence_cutoff_ms = options.evidence_cutoff_ms;
        (terms.deadline_ms, terms.appeal_window_ms) =
            (options.deadline_ms, options.appeal_window_ms);
        if !(1..=5).contains(&terms.min_sites) {
            return Err(bad_input!("min_sites must be from 1 to 5"));
        }
        terms.budget.total().map_err(|refusal| bad_input!("{refusal}"))?;
        Ok(terms)
    }

    /// Queues a claim. Nothing reaches the ledger until it is [heard](Self::hear).
    pub(crate) async fn submit(
        &self,
        claim: &Submission,
        terms: Options,
        sources: Arc<dyn Sources>,
    ) -> Result<Hearing> {
        let item = self.engine(sources.clone()).await?.submit(claim, terms).await?;
        self.take_up(item, sources).await
    }

    /// Takes up a queued claim on `sources`.
    pub(crate) async fn take_up(
        &self,
        item: QueueItem,
        sources: Arc<dyn Sources>,
    ) -> Result<Hearing> {
        let lock = self.lock(item.verification_id)?;
        self.hearing(item, lock, sources).await
    }

    /// Takes up a queued claim on the sources that it began with, or on `moved` if its documents
    /// have moved.
    pub(crate) async fn resume(
        &self,
        item: QueueItem,
        lock: ClaimLock,
        moved: &[PathBuf],
    ) -> Result<Hearing> {
        let (began, terms) = (Note::of(&item)?.corpus(), &item.terms);
        let corpus = match (moved, began.is_empty()) {
            ([], _) => &began[..],
            (_, false) => moved,
            (_, true) => {
                let provider = &terms.search_provider;
                return Err(bad_input!(
                    "this claim's terms name {provider}, so it takes no --corpus"
                ));
            }
        };
        let sources = match item.snapshot.as_ref().filter(|_| !corpus.is_empty()) {
            Some(snapshot) => {
                let restored =
                    self.home.stores.queue.restore(snapshot, &self.corpus(corpus)?).await;
                Arc::new(restored.map_err(|error| match error {
                    openverdict_engine::Error::Sources(error) => sources::explain(error),
                    other => other.into(),
                })?)
            }
            None => self.sources(corpus, terms.min_sites).await?,
        };
        if sources.provider() != terms.search_provider {
            return Err(
                openverdict_engine::Error::SearchChanged(terms.search_provider.clone()).into()
            );
        }
        self.hearing(item, lock, sources).await
    }

    /// Takes a claim as far as it can go.
    pub(crate) async fn hear(
        &self,
        hearing: Hearing,
        wait: bool,
        save: Save<'_>,
        observer: impl Fn(Activity) + Send + Sync + 'static,
    ) -> Result<Summary> {
        use {openverdict_engine::Error::Ledger, openverdict_ledger::Error::Unavailable};

        let (estimator, reporter) = (self.estimator(), self.reporter.clone());
        let engine = hearing.engine.with_observer(move |activity| {
            let is_measured = matches!(activity, Activity::Pinned { .. });
            observer(activity);
            if is_measured {
                estimator.warn_if_slow(&reporter);
            }
        });
        let patience = if wait { Patience::Wait } else { Patience::GiveUp };
        let settled = engine.settle(&hearing.item, patience).await;
        // Its snapshot cannot be pruned while it is open.
        drop(engine);
        match settled {
            Err(Ledger(Unavailable(cause))) => Err(anyhow!(
                "{cause}. Nothing is lost: the same command, or `openverdict resume`, carries the claim on"
            )),
            Err(other) => Err(other.into()),
            Ok(Outcome { verification: None, held_back, .. }) => {
                Ok(Summary::unlaunched(self.ledger_key(), held_back.unwrap_or_default()))
            }
            Ok(Outcome { held_back, .. }) => {
                self.summary(hearing.item.verification_id, held_back, save).await
            }
        }
    }

    /// The claim as its audit finds it. If it has ended or is too early, its case file is written.
    pub(crate) async fn summary(
        &self,
        id: Id,
        held_back: Option<String>,
        save: Save<'_>,
    ) -> Result<Summary> {
        let (case, case_file) = audit::own_case(&self.home, id).await?;
        crate::witnesses::warn(&*self.home.stores.ledger, &self.reporter);
        let coin = Coin::on(&*self.home.stores.ledger, id).await;
        let offset_ms = self.home.stores.ledger.clock_offset_ms(id).await?;
        let summary = Summary::of(&case, &self.jury, held_back)
            .in_coin(coin)
            .on_ledgers_time(&case, offset_ms);
        let state = case.verification.state();
        let (true, Save::To(out)) = (state.is_final() || state == ClaimState::TooEarly, save)
        else {
            return Ok(summary);
        };
        sources::prune(&self.home);
        let path = out.map_or_else(|| self.case_path(id), Path::to_owned);
        let ready = path.parent().filter(|_| out.is_none()).map_or(Ok(()), fs::create_dir_all);
        ready.and_then(|()| fs::write(&path, case_file)).map_err(|cause| {
            anyhow!(
                "cannot write {}: {cause}. The verdict is safe: `openverdict export {id}` writes its case file",
                path.display()
            )
        })?;
        Ok(summary.saved_at(&path))
    }
}

/// What those steps are made of.
impl Court {
    pub(crate) async fn drawable(setup: &Setup, config: Config) -> Result<Self> {
        // A jury that cannot be drawn leaves no data folder behind.
        Jury::of(&config)?.check_drawable()?;
        Self::with_config(setup, config).await
    }

    /// With whatever models are configured, though no jury could be drawn from them.
    pub(crate) async fn with_config(setup: &Setup, config: Config) -> Result<Self> {
        let (home, reporter) = (Home::open(&setup.home_path, &config)?, setup.reporter.clone());
        if !config.witnesses.is_empty() {
            tokio::spawn(crate::witnesses::follow(
                Arc::downgrade(&home.stores.ledger),
                reporter.clone(),
            ));
        }
        let jury = Jury::current(&config, &setup.home_path, &reporter).await?;
        let (jury, config) = (Arc::new(jury), Arc::new(config));
        Ok(Self { home, jury, config, reporter, engine: OnceCell::new(), web: OnceCell::new() })
    }

    /// The same jury with a ledger of its own in `folder`, of which this court's records show nothing.
    pub(crate) async fn private(&self, folder: &Path) -> Result<Self> {
        let folder = DataFolder::open(folder)?;
        let stores = folder.embedded_stores()?;
        let engine = self.engine(Arc::new(self.corpus(&[])?)).await?.on(stores.clone());
        Ok(Self {
            home: Home { folder, stores },
            jury: self.jury.clone(),
            config: self.config.clone(),
            // Its warnings name private files.
            reporter: Reporter(Arc::new(|_| ())),
            engine: engine.into(),
            web: OnceCell::new(),
        })
    }

    /// Where a case file goes unless another place is named.
    pub(crate) fn case_path(&self, id: Id) -> PathBuf {
        self.home.folder.path.join(format!("cases/{id}.ovcase"))
    }

    /// Takes the right to drive a claim.
    pub(crate) fn lock(&self, id: Id) -> Result<ClaimLock> {
        self.home
            .folder
            .lock(id)?
            .ok_or_else(|| anyhow!("another process is running the claim {id}"))
    }

    /// The web, or the documents at `paths` as they are now.
    pub(crate) async fn snapshot(
        &self,
        paths: &[PathBuf],
        min_sites: u8,
    ) -> Result<Arc<dyn Sources>> {
        if paths.is_empty() {
            return self.web().await;
        }
        Ok(Arc::new(self.scan(self.corpus(paths)?, min_sites).await?))
    }

    /// The same, but each new claim takes its own snapshot of the documents.
    pub(crate) async fn sources(
        &self,
        paths: &[PathBuf],
        min_sites: u8,
    ) -> Result<Arc<dyn Sources>> {
        if paths.is_empty() {
            return self.web().await;
        }
        let corpus = self.corpus(paths)?;
        self.scan(corpus.clone(), min_sites).await?;
        Ok(Arc::new(corpus))
    }

    pub(crate) async fn engine(&self, sources: Arc<dyn Sources>) -> Result<Engine> {
        let load = async || {
            let stores = self.home.stores.clone();
            let key_servers = home::key_servers(&self.config, stores.ledger.origin())?;
            // Each claim brings its own sources.
            let none = Arc::new(self.corpus(&[])?);
            let mut engine = Engine::new(stores, self.jury.load(&self.reporter).await?, none)?;
            self.estimator().warn_if_slow(&self.reporter);
            if let Some(key_servers) = key_servers {
                engine = engine.with_key_servers(key_servers);
            }
            let engine = engine.with_launch_spacing(self.jury.launch_spacing());
            anyhow::Ok(engine.with_rounds(self.config.beacon.rounds()))
        };
        Ok(self.engine.get_or_try_init(load).await?.clone().with_sources(sources))
    }

    pub(crate) fn estimator(&self) -> Estimator {
        Estimator::new(&self.jury, &self.home.stores, self.config.deadlines.multiplier())
    }

    async fn hearing(
        &self,
        item: QueueItem,
        lock: ClaimLock,
        sources: Arc<dyn Sources>,
    ) -> Result<Hearing> {
        // A claim with a binding source must not wait for a search that it never uses.
        let claim: Submission =
            canonical::read(&self.home.stores.archive.get(item.terms.submission_hash).await?)?;
        let sources = Bound::to(claim.source_url(), sources);
        Ok(Hearing { engine: self.engine(sources).await?.under(lock.lease()), item, _lock: lock })
    }

    pub(crate) async fn web(&self) -> Result<Arc<dyn Sources>> {
        self.web.get_or_try_init(async || sources::web(&self.config)).await.cloned()
    }

    pub(crate) async fn scan(&self, corpus: Corpus, min_sites: u8) -> Result<Snapshot> {
        let reporter = self.reporter.clone();
        tokio::task::spawn_blocking(move || sources::scan(&corpus, min_sites, &reporter)).await?
    }

    pub(crate) fn corpus(&self, paths: &[PathBuf]) -> Result<Corpus> {
        sources::corpus(&self.config, paths, &self.home.folder, &self.reporter)
    }

    pub(crate) async fn require_coins(&self, account: &str, amount: u64) -> Result<()> {
        if account == Keys::GAS && amount > 0 && self.home.stores.ledger.capabilities().charges_gas
        {
            return Err(bad_input!("the account gas pays only for gas; name another with --as"));
        }
        let party = self.home.stores.party(account);
        let balance = party.balance().await?;
        if balance >= amount {
            return Ok(());
        }
        let flag = if account == Keys::DEFAULT_ACCOUNT {
            String::new()
        } else {
            format!(" --as {account}")
        };
        let (balance, amount) = (in_sui(balance), in_sui(amount));
        let cure = if !self.home.stores.ledger.capabilities().has_faucet {
            format!("send SUI to {}", party.address().sui_address())
        } else {
            format!("`openverdict faucet{flag}` mints play money")
        };
        Err(bad_input!("the account {account} has {balance}, and needs {amount}; {cure}"))
    }
}
