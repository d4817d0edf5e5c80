//! What the global options choose: the data folder, the configuration and the form of output.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use openverdict_engine::{Engine, Home, Keys, Options};
use openverdict_ledger::EmbeddedLedger;
use openverdict_protocol::rules::{Budget, in_sui};
use openverdict_sources::{Corpus, Sources};

use crate::{
    args::Trial, config::Config, estimate::Estimator, hearing::Note, jury::Jury, network, research,
    show, storage,
};

#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) home_path: PathBuf,
    named_config: Option<PathBuf>,
    pub(crate) json: bool,
    /// With one, commands are its clients, and the data folder only holds keys and files.
    pub(crate) server: Option<openverdict_client::Client>,
}

/// All that is needed to try a claim, short of its sources and loaded models.
pub(crate) struct Court {
    pub(crate) home: Home,
    pub(crate) jury: Jury,
    pub(crate) config: Config,
}

impl Setup {
    pub(crate) fn new(home: Option<PathBuf>, config: Option<PathBuf>, json: bool) -> Result<Self> {
        let from_env = std::env::var_os("OPENVERDICT_HOME").filter(|path| !path.is_empty());
        let home_path = home
            .or(from_env.map(PathBuf::from))
            .or_else(|| Some(dirs::data_dir()?.join("openverdict")))
            .ok_or_else(|| bad_input!("there is no home folder; name a data folder with --home"))?;
        Ok(Self { home_path, named_config: config, json, server: None })
    }

    pub(crate) fn config_path(&self) -> PathBuf {
        self.named_config.clone().unwrap_or_else(|| self.home_path.join("openverdict.toml"))
    }

    /// The default file may be absent. One that the user named may not.
    pub(crate) fn config(&self) -> Result<Config> {
        let path = self.config_path();
        if self.named_config.is_none() && !path.exists() {
            return Ok(Config::default());
        }
        Config::read(&path)
    }

    /// The data folder, made on first use, on the configured ledger.
    pub(crate) fn home(&self) -> Result<Home> {
        let config = self.config()?;
        network::attach(self.unattached_home(&config)?, &config)
    }

    /// The same on the embedded ledger, whichever is configured.
    pub(crate) fn unattached_home(&self, config: &Config) -> Result<Home> {
        storage::attach(Home::open_on(&self.home_path, storage::postgres(config)?)?, config)
    }

    /// The data folder if there is one. A command that only reads makes none.
    pub(crate) fn existing_home(&self) -> Result<Option<Home>> {
        let is_shared = || match storage::postgres(&self.config()?)? {
            Some(database) => anyhow::Ok(EmbeddedLedger::exists(&database)?),
            None => Ok(false),
        };
        (Home::exists(&self.home_path) || is_shared()?).then(|| self.home()).transpose()
    }

    pub(crate) fn home_with_ledger(&self) -> Result<Home> {
        self.existing_home()?.ok_or_else(|| {
            bad_input!("{} holds no ledger; name another with --home", self.home_path.display())
        })
    }

    /// For what only a log with checkpoints can do.
    pub(crate) fn embedded_ledger(&self) -> Result<Arc<EmbeddedLedger>> {
        let home = self.home_with_ledger()?;
        if home.stores.ledger.origin().is_sui() {
            return Err(bad_input!(
                "this data folder is on Sui, which has no log file or checkpoint of ours; audit its claims one by one"
            ));
        }
        Ok(home.ledger)
    }

    pub(crate) async fn court(&self) -> Result<Court> {
        let config = self.config()?;
        Jury::of(&config)?.check_drawable()?;
        Ok(Court {
            home: self.home()?,
            jury: Jury::current(&config, &self.home_path).await?,
            config,
        })
    }

    /// As [`Self::court`], with the one model of an independent seat.
    pub(crate) async fn single_seat(&self, model: Option<&str>) -> Result<Court> {
        let config = self.config()?;
        let jury = Jury::current(&config, &self.home_path).await?.only(model)?;
        Ok(Court { home: self.home()?, jury, config })
    }
}

impl Court {
    /// The web, or documents of which each new claim takes a snapshot.
    pub(crate) fn sources(&self, paths: &[PathBuf], min_sites: u8) -> Result<Arc<dyn Sources>> {
        if paths.is_empty() {
            return research::web(&self.config);
        }
        let corpus = self.corpus(paths)?;
        research::scan(&corpus, min_sites)?;
        Ok(Arc::new(corpus))
    }

    /// The web, or the documents as they are now, which are then not scanned again.
    pub(crate) fn fixed_sources(
        &self,
        paths: &[PathBuf],
        min_sites: u8,
    ) -> Result<Arc<dyn Sources>> {
        if paths.is_empty() {
            return research::web(&self.config);
        }
        Ok(Arc::new(research::scan(&self.corpus(paths)?, min_sites)?))
    }

    pub(crate) fn corpus(&self, paths: &[PathBuf]) -> Result<Corpus> {
        research::corpus(&self.config, paths, &self.home)
    }

    pub(crate) async fn engine(&self, sources: Arc<dyn Sources>) -> Result<Engine> {
        let key_servers = network::key_servers(&self.config, self.home.stores.ledger.origin())?;
        let mut engine = Engine::new(self.home.stores.clone(), self.jury.load().await?, sources)?;
        self.estimator().warn_if_slow();
        if let Some(key_servers) = key_servers {
            engine = engine.with_key_servers(key_servers);
        }
        Ok(engine
            .with_launch_spacing(self.jury.launch_spacing())
            .with_rounds(self.config.beacon.rounds()))
    }

    pub(crate) fn estimator(&self) -> Estimator {
        Estimator::new(&self.jury, &self.home.stores, self.config.deadlines.multiplier())
    }

    /// The terms that the configuration gives a new claim.
    pub(crate) fn default_options(&self) -> Result<Options> {
        let mut options = Options::default();
        options.beacon = self.config.beacon.chain()?;
        options.draws_from_beacon = self.config.beacon.draw;
        options.deadline_multiplier = self.config.deadlines.multiplier();
        Ok(options)
    }

    /// The terms that the arguments and the configuration give a new claim, if its creator can pay.
    pub(crate) async fn options(
        &self,
        trial: &Trial,
        default_budget: u64,
        out: Option<&Path>,
    ) -> Result<Options> {
        let (mut options, budgets) = (self.default_options()?, &trial.budgets);
        options.min_sites = trial.min_sites();
        options.note = serde_json::to_string(&Note::new(&trial.corpus.paths, out)?)?;
        options.account = trial.account.name.clone();
        let committee = budgets.committee.unwrap_or(default_budget);
        options.budget =
            Budget { creation: budgets.creation, committee, evidence: budgets.evidence };
        let total = options.budget.total().map_err(|refusal| bad_input!("{refusal}"))?;
        self.require_coins(&options.account, total).await?;
        if self.home.stores.ledger.origin().is_sui() {
            note!("{}", show::WALRUS_NOTICE);
        }
        Ok(options)
    }

    pub(crate) async fn require_coins(&self, account: &str, amount: u64) -> Result<()> {
        if account == Keys::GAS && amount > 0 && self.home.stores.ledger.origin().is_sui() {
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
        let cure = if self.home.stores.ledger.origin().is_sui() {
            format!("send SUI to {}", party.address().sui_address())
        } else {
            format!("`openverdict faucet{flag}` mints play money")
        };
        Err(bad_input!("the account {account} has {balance}, and needs {amount}; {cure}"))
    }
}
