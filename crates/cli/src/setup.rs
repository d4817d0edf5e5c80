//! Where a court's data and configuration are.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use openverdict_engine::DataFolder;
use openverdict_ledger::EmbeddedLedger;
use openverdict_protocol::PublicKey;

use crate::{
    config::Config,
    error::Error,
    home::{self, Home},
    progress::{Progress, Reporter},
};

/// Names the data folder and the configuration of a [`Court`](crate::Court).
#[derive(Clone)]
pub struct Setup {
    pub(crate) home_path: PathBuf,
    named_config: Option<PathBuf>,
    pub(crate) reporter: Reporter,
}

impl Setup {
    /// With the data folder at `home`. It is made on first use, and holds the key and every claim.
    pub fn new(home: impl Into<PathBuf>) -> Self {
        Self { home_path: home.into(), named_config: None, reporter: Reporter(Arc::new(|_| ())) }
    }

    /// With the `openverdict` command's data folder: `$OPENVERDICT_HOME`, or else `openverdict` in
    /// the user's own data folder.
    pub fn from_env() -> Result<Self, Error> {
        let named = std::env::var_os("OPENVERDICT_HOME").filter(|path| !path.is_empty());
        let home = named.map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("openverdict")));
        let homeless = || {
            bad_input!(
                "there is no home folder; name a data folder with --home or OPENVERDICT_HOME"
            )
        };
        home.map(Self::new).ok_or_else(homeless).map_err(Error)
    }

    /// Reads this configuration in place of the data folder's `openverdict.toml`.
    pub fn config_file(self, path: impl Into<PathBuf>) -> Self {
        Self { named_config: Some(path.into()), ..self }
    }

    /// Has `hear` told of warnings and downloads, which are otherwise dropped.
    pub fn on_progress(self, hear: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { reporter: Reporter(Arc::new(hear)), ..self }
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
        Home::open(&self.home_path, &self.config()?)
    }

    /// The same, with no ledger.
    pub(crate) fn folder(&self, config: &Config) -> Result<DataFolder> {
        Ok(DataFolder::open_on(&self.home_path, home::postgres(config)?)?)
    }

    /// The data folder if there is one. A command that only reads makes none.
    pub(crate) fn existing_home(&self) -> Result<Option<Home>> {
        let is_shared = || match home::postgres(&self.config()?)? {
            Some(database) => anyhow::Ok(EmbeddedLedger::exists(&database)?),
            None => Ok(false),
        };
        (DataFolder::exists(&self.home_path) || is_shared()?).then(|| self.home()).transpose()
    }

    /// The key of the data folder's ledger. It opens nothing, and a folder that cannot be read has none.
    pub(crate) fn ledger_key(&self) -> Option<PublicKey> {
        let own_key = DataFolder::keys(&self.home_path).ok()?.ledger().public();
        Some(self.config().ok()?.sui.map_or(own_key, |sui| PublicKey(sui.court.0)))
    }

    pub(crate) fn home_with_ledger(&self) -> Result<Home> {
        self.existing_home()?.ok_or_else(|| {
            bad_input!("{} holds no ledger; name another with --home", self.home_path.display())
        })
    }
}
