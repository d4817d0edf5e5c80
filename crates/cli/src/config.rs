//! `openverdict.toml`. An unknown key is an error, since a misspelt one would change a jury in silence.

use std::{
    num::{NonZeroU8, NonZeroU32, NonZeroUsize},
    path::Path,
    sync::Arc,
};

use anyhow::Result;
use openverdict_archive::time_lock::{Drand, Rounds};
use openverdict_models::gateway::Price;
use openverdict_protocol::{
    Id,
    beacon::{Beacon, BeaconKey},
};
use openverdict_sui::Endpoints;
use serde::{Deserialize, Serialize};

use crate::input;

pub(crate) const TEMPLATE: &str = include_str!("config_template.toml");

const VERSION: u32 = 1;
pub(crate) const MAX_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(rename = "model")]
    pub(crate) models: Vec<ModelEntry>,
    pub(crate) search: Search,
    pub(crate) crawler: Crawler,
    pub(crate) gateway: Gateway,
    pub(crate) deadlines: Deadlines,
    pub(crate) queue: Queue,
    pub(crate) beacon: BeaconEntry,
    pub(crate) database: Option<DatabaseEntry>,
    pub(crate) s3: Option<S3Entry>,
    pub(crate) sui: Option<SuiEntry>,
    pub(crate) walrus: Option<WalrusEntry>,
    pub(crate) seal: Option<SealEntry>,
    pub(crate) server: openverdict_server::Settings,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelEntry {
    pub(crate) id: String,
    pub(crate) family: Option<String>,
    /// Absent for a local model.
    pub(crate) base_url: Option<String>,
    pub(crate) api_key_env: Option<String>,
    #[serde(default)]
    pub(crate) aliases: Vec<String>,
    pub(crate) temperature: Option<f64>,
    pub(crate) max_output_tokens: Option<NonZeroU32>,
    pub(crate) json_mode: Option<bool>,
    pub(crate) parameters: Option<toml::Table>,
    pub(crate) research: Option<Research>,
    pub(crate) price: Option<Price>,
}

/// Who does a hosted seat's research.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Research {
    Loop,
    Guided,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Deadlines {
    multiplier: Option<NonZeroU8>,
}

impl Deadlines {
    pub(crate) fn multiplier(&self) -> u8 {
        self.multiplier.map_or(1, NonZeroU8::get)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Search {
    pub(crate) provider: Provider,
    pub(crate) base_url: Option<String>,
    pub(crate) api_key_env: Option<String>,
    pub(crate) contact: Option<String>,
    pub(crate) calls_per_minute: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Provider {
    #[default]
    Wikipedia,
    Firecrawl,
    Searxng,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Crawler {
    pub(crate) allow: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Gateway {
    pub(crate) max_concurrent_calls: Option<NonZeroUsize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Queue {
    pub(crate) launch_spacing_seconds: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BeaconEntry {
    enabled: Option<bool>,
    pub(crate) draw: bool,
    url: Option<String>,
    public_key: Option<BeaconKey>,
    genesis_time: Option<u32>,
    period: Option<u32>,
}

impl BeaconEntry {
    /// drand's quicknet, unless another chain or none is configured.
    pub(crate) fn chain(&self) -> Result<Option<Beacon>> {
        match (self.enabled, self.public_key, self.genesis_time, self.period) {
            (Some(false), ..) if self.draw => {
                Err(bad_input!("in [beacon], draw = true needs enabled = true"))
            }
            (Some(false), ..) => Ok(None),
            (_, None, None, None) => Ok(Some(Beacon::quicknet())),
            (_, Some(public_key), Some(genesis), Some(period @ 1..=30)) if self.url.is_some() => {
                Ok(Some(Beacon {
                    public_key,
                    genesis_ms: u64::from(genesis) * 1_000,
                    period_ms: u64::from(period) * 1_000,
                }))
            }
            _ => Err(bad_input!(
                "in [beacon], another chain needs url, public_key, genesis_time, and a period of 1 to 30"
            )),
        }
    }

    pub(crate) fn rounds(&self) -> Arc<dyn Rounds> {
        Arc::new(Drand::new(self.url.as_deref().unwrap_or(Drand::QUICKNET_URL)))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SuiEntry {
    pub(crate) node: String,
    pub(crate) archival: Option<String>,
    pub(crate) court: Id,
    pub(crate) package: Id,
    /// After an upgrade, the version that takes calls.
    pub(crate) upgraded_package: Option<Id>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WalrusEntry {
    pub(crate) publisher: String,
    pub(crate) token_env: Option<String>,
    pub(crate) epoch_days: NonZeroU32,
    pub(crate) epochs: NonZeroU32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SealEntry {
    pub(crate) threshold: u8,
    #[serde(rename = "server")]
    pub(crate) servers: Vec<ServerEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServerEntry {
    pub(crate) id: Id,
    pub(crate) url: String,
    pub(crate) public_key: String,
}

impl SuiEntry {
    pub(crate) fn endpoints(&self) -> Endpoints {
        Endpoints { node: self.node.clone(), archival: self.archival.clone() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DatabaseEntry {
    pub(crate) url_env: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct S3Entry {
    pub(crate) endpoint: String,
    pub(crate) region: String,
    pub(crate) bucket: String,
    #[serde(default)]
    pub(crate) prefix: String,
    #[serde(default)]
    pub(crate) path_style: bool,
}

impl Config {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }

        let text = input::text(path, MAX_BYTES)?;
        // The parser's own report quotes the line, which may hold a key.
        let mistake = |error: toml::de::Error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
            bad_input!("{}, line {line}: {}", path.display(), error.message())
        };
        match toml::from_str::<Versioned>(&text).map_err(mistake)?.version {
            None | Some(VERSION) => toml::from_str(&text).map_err(mistake),
            Some(other) => Err(bad_input!(
                "{} has version {other}, and this build reads version {VERSION}; upgrade OpenVerdict",
                path.display()
            )),
        }
    }
}

/// The value of an environment variable, unless it is blank.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Whether `name` can be shown: it is not a secret that was put in a variable's place.
pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// The key in the variable `name`, which `user` needs.
pub(crate) fn api_key(name: &str, user: &str) -> Result<String> {
    variable(name).ok_or_else(|| {
        if is_variable_name(name) {
            bad_input!("{user} needs an API key in the variable {name}, which is not set")
        } else {
            // It may be the key itself, so it is not repeated.
            bad_input!(
                "api_key_env of {user} names no variable that is set; give the variable's name, not the key"
            )
        }
    })
}
