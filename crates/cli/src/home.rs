//! A data folder with the ledger, archive and database that its configuration names. Their secrets
//! come only from the environment.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use openverdict_archive::{Archive, EmbeddedArchive, S3Archive, S3Settings, time_lock::KeyServers};
use openverdict_database::Database;
use openverdict_engine::{DataFolder, Keys, Publishing, Stores};
use openverdict_key_servers::{KeyServer, Seal};
use openverdict_ledger::Ledger;
use openverdict_protocol::{PublicKey, log::Origin};
use openverdict_sui::{DEFAULT_GAS_PRICE_FACTOR, SuiLedger};
use openverdict_walrus::{Settings, Walrus};

use crate::config::{self, Config, S3Entry, ServerEntry, SuiEntry, WalrusEntry};

const URL_VARIABLE: &str = "OPENVERDICT_DATABASE_URL";

pub(crate) struct Home {
    pub(crate) folder: DataFolder,
    pub(crate) stores: Stores,
}

impl Home {
    /// Nothing is sent to Sui or a bucket yet.
    pub(crate) fn open(path: &Path, config: &Config) -> Result<Self> {
        let folder = DataFolder::open_on(path, postgres(config)?)?;
        let archive: Arc<dyn Archive> = match &config.s3 {
            Some(s3) => Arc::new(bucket(&folder, s3)?),
            None => Arc::new(EmbeddedArchive::open(folder.database.clone())?),
        };
        let stores = folder.stores(ledger(&folder, config, &archive)?, archive)?;
        Ok(Self { folder, stores })
    }

    /// What a reader names with `--trust`: the ledger's key, or on Sui the court's id.
    pub(crate) fn ledger_key(&self) -> PublicKey {
        self.stores.ledger.origin().key()
    }
}

/// The configured PostgreSQL. With no `[database]`, the default variable alone selects it.
pub(crate) fn postgres(config: &Config) -> Result<Option<Database>> {
    let name =
        config.database.as_ref().and_then(|it| it.url_env.as_deref()).unwrap_or(URL_VARIABLE);
    match config::variable(name) {
        Some(url) => Ok(Some(Database::postgres(url.trim())?)),
        None if config.database.is_none() => Ok(None),
        None if config::is_variable_name(name) => {
            Err(bad_input!("[database] needs a URL in the variable {name}, which is not set"))
        }
        // It may be the URL itself, so it is not repeated.
        None => Err(bad_input!(
            "url_env of [database] names no variable that is set; give the variable's name, not the URL"
        )),
    }
}

fn bucket(folder: &DataFolder, s3: &S3Entry) -> Result<S3Archive> {
    let required = |name| {
        config::variable(name)
            .ok_or_else(|| bad_input!("[s3] needs the variable {name}, which is not set"))
    };
    let settings = S3Settings {
        endpoint: s3.endpoint.clone(),
        region: s3.region.clone(),
        bucket: s3.bucket.clone(),
        prefix: s3.prefix.clone(),
        path_style: s3.path_style,
        access_key_id: required("AWS_ACCESS_KEY_ID")?,
        secret_access_key: required("AWS_SECRET_ACCESS_KEY")?,
        session_token: config::variable("AWS_SESSION_TOKEN"),
    };
    S3Archive::open(settings, folder.database.clone()).map_err(|error| match error {
        openverdict_archive::Error::Unavailable(cause) => bad_input!("in [s3], {cause}"),
        other => other.into(),
    })
}

fn ledger(
    folder: &DataFolder,
    config: &Config,
    archive: &Arc<dyn Archive>,
) -> Result<Arc<dyn Ledger>> {
    let Some(sui) = &config.sui else {
        return match config.walrus {
            Some(_) => {
                Err(bad_input!("[walrus] needs [sui]; `openverdict sui deploy` writes both"))
            }
            // One entry on its own ledger would shut the folder out of its court and its coins.
            None if openverdict_sui::has_published(folder.database.clone())? => Err(bad_input!(
                "{} is on Sui, and this configuration has no [sui]; use the one that has, or run `openverdict sui deploy` again",
                folder.path.display()
            )),
            None => Ok(Arc::new(
                folder.embedded_ledger()?.with_witnesses(crate::witnesses::configured(config)?),
            )),
        };
    };
    if !config.witnesses.is_empty() {
        return Err(bad_input!(
            "[[witness]] is for the embedded ledger, and this configuration has [sui]"
        ));
    }
    require_unused(folder)?;
    Ok(Arc::new(Publishing {
        ledger: Arc::new(sui_ledger(folder, sui)?),
        archive: archive.clone(),
        publisher: Arc::new(walrus(folder, config)?),
        keys: folder.keys.clone(),
        clock: folder.clock.clone(),
    }))
}

pub(crate) fn sui_ledger(folder: &DataFolder, sui: &SuiEntry) -> Result<SuiLedger> {
    let (gas, database) = (folder.keys.account(Keys::GAS), folder.database.clone());
    let ledger = SuiLedger::open(sui.endpoints()?, sui.court, sui.package, gas, database)?;
    let factor = sui.max_gas_price_factor.map_or(DEFAULT_GAS_PRICE_FACTOR, |it| it.get().into());
    Ok(ledger
        .with_calls_to(sui.upgraded_package.unwrap_or(sui.package))
        .with_gas_price_factor(factor))
}

/// Sui would hide the claims and coins of the folder's own ledger.
pub(crate) fn require_unused(folder: &DataFolder) -> Result<()> {
    if folder.embedded_ledger()?.size()? == 0 {
        return Ok(());
    }
    Err(bad_input!(
        "{} has a ledger of its own; for Sui, name a new data folder with --home",
        folder.path.display()
    ))
}

pub(crate) fn walrus(folder: &DataFolder, config: &Config) -> Result<Walrus> {
    let entry = config.walrus.as_ref().ok_or_else(|| {
        bad_input!("the configuration has no [walrus]; `openverdict sui deploy` writes it")
    })?;
    entry.open(folder)
}

impl WalrusEntry {
    pub(crate) fn open(&self, folder: &DataFolder) -> Result<Walrus> {
        let settings = Settings {
            publisher: self.publisher.clone(),
            // A command that only reads needs none, and the publisher says so if a write lacks it.
            token: self.token_env.as_deref().and_then(config::variable),
            epoch: Duration::from_secs(u64::from(self.epoch_days.get()) * 24 * 3_600),
            epochs: self.epochs.get(),
        };
        Walrus::open(settings, folder.database.clone()).map_err(|error| match error {
            // Nothing has been sent, so the settings are at fault.
            openverdict_archive::Error::Unavailable(cause) => bad_input!("{cause}"),
            other => other.into(),
        })
    }
}

/// The configured key servers, for runs on the ledger `origin`.
pub(crate) fn key_servers(config: &Config, origin: Origin) -> Result<Option<Arc<dyn KeyServers>>> {
    let (Some(seal), Some(package)) = (&config.seal, origin.package()) else { return Ok(None) };
    let server = |entry: &ServerEntry| {
        let public_key = hex::decode(entry.public_key.trim().trim_start_matches("0x"))
            .map_err(|_| bad_input!("in [seal], the public_key of {} is not hex", entry.id))?;
        let key = entry
            .api_key_env
            .as_ref()
            .map(|name| config::api_key(name, &format!("the key server {}", entry.id)));
        let header = entry.api_key_header.clone().unwrap_or("X-API-Key".into());
        Ok(KeyServer {
            object_id: entry.id,
            url: entry.url.clone(),
            public_key,
            api_key: key.transpose()?.map(|key| (header, key)),
        })
    };
    let servers = seal.servers.iter().map(server).collect::<Result<_>>()?;
    let seal = Seal::new(package, servers, seal.threshold)
        .map_err(|cause| bad_input!("in [seal], {cause}"))?;
    Ok(Some(Arc::new(seal)))
}
