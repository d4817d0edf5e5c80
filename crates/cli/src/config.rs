//! `openverdict.toml`. An unknown key is an error, since a misspelt one would change a jury in silence.
//!
//! The comments on the fields are the configuration reference in the docs.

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
    log::VerifierKey,
};
use openverdict_sui::{Endpoints, Token};
use serde::{Deserialize, Serialize};

use crate::input;

pub(crate) const TEMPLATE: &str = include_str!("config_template.toml");

const VERSION: u32 = 1;
pub(crate) const MAX_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// The file's format, which is 1.
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// The jury's models, from three families or more. With none, the jury is three of
    /// GonkaRouter's if `GONKA_API_KEY` is set, and otherwise the local one. A seat pins all of
    /// these keys but `api_key_env` and `price`, so the next claim after a change enrols new seats.
    #[serde(rename = "model")]
    pub(crate) models: Vec<ModelEntry>,
    /// Where jurors search when there is no `--corpus`.
    pub(crate) search: Search,
    /// What may be fetched.
    pub(crate) crawler: Crawler,
    /// How hosted models are called.
    pub(crate) gateway: Gateway,
    /// How long a jury has.
    pub(crate) deadlines: Deadlines,
    /// When claims are launched.
    pub(crate) queue: Queue,
    /// The drand chain that keeps each run's key until its reveal deadline.
    pub(crate) beacon: BeaconEntry,
    /// With this table, a PostgreSQL database is required in place of SQLite.
    pub(crate) database: Option<DatabaseEntry>,
    /// Keeps blobs in a bucket in place of the database.
    pub(crate) s3: Option<S3Entry>,
    /// Puts the court on Sui. `openverdict sui deploy` writes this table.
    pub(crate) sui: Option<SuiEntry>,
    /// Where a court on Sui publishes its blobs. `openverdict sui deploy` writes this table too.
    pub(crate) walrus: Option<WalrusEntry>,
    /// On Sui, has Seal's key servers keep run keys too.
    pub(crate) seal: Option<SealEntry>,
    /// A witness that cosigns the embedded ledger's checkpoints.
    #[serde(rename = "witness")]
    pub(crate) witnesses: Vec<WitnessEntry>,
    /// Read by `serve` and `worker`. Give all processes on one database the same values.
    pub(crate) server: openverdict_server::Settings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WitnessEntry {
    /// Its key, as `openverdict witness` prints it.
    pub(crate) key: VerifierKey,
    /// The prefix under which it takes `add-checkpoint`.
    pub(crate) url: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelEntry {
    /// The model's name at its host. A local model has only this key.
    pub(crate) id: String,
    /// Who trained it, in any case. A hosted model needs one.
    pub(crate) family: Option<String>,
    /// Its OpenAI-compatible endpoint, which is published in every case file.
    pub(crate) base_url: Option<String>,
    /// The variable that holds its API key. A key never goes in the file.
    pub(crate) api_key_env: Option<String>,
    /// Other names under which the host reports this model.
    #[serde(default)]
    pub(crate) aliases: Vec<String>,
    /// From 0 to 2. Default: 0.
    pub(crate) temperature: Option<f64>,
    /// One cap for all prompts. Default: 4,096, or 8,192 for a model that thinks.
    pub(crate) max_output_tokens: Option<NonZeroU32>,
    /// Whether to send the strictest `response_format` that the host takes. Default: `true`.
    pub(crate) json_mode: Option<bool>,
    /// More members for each request, such as `{ reasoning_effort = "low" }`. They are published.
    pub(crate) parameters: Option<toml::Table>,
    /// Who searches: the model itself in a `"loop"`, or code for a `"guided"` one. Default:
    /// `"loop"`.
    pub(crate) research: Option<Research>,
    /// `{ input, output }` for a million tokens, in any one currency. Without it no cost is shown.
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
    /// How many times the standard deadlines a new claim gets, from 1 to 255. Default: 1.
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
    /// `"wikipedia"`, `"firecrawl"` or `"searxng"`. Default: `"wikipedia"`.
    pub(crate) provider: Provider,
    /// Where the provider is. SearXNG needs it. Default: the public service.
    pub(crate) base_url: Option<String>,
    /// The variable that holds Firecrawl's key. Default: `FIRECRAWL_API_KEY`, or none with a
    /// `base_url`.
    pub(crate) api_key_env: Option<String>,
    /// Your email address or URL, sent in the User-Agent to the provider and to every page's site.
    pub(crate) contact: Option<String>,
    /// The provider's rate limit for one process. Default: its published one.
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
    /// Private names, addresses and ranges that may be fetched. All others are refused.
    pub(crate) allow: Vec<String>,
    /// Whether to refuse `http` pages. An attested seat always does. Default: `false`.
    pub(crate) https_only: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Gateway {
    /// Calls in flight to one host, from one process. Default: 16.
    pub(crate) max_concurrent_calls: Option<NonZeroUsize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Queue {
    /// The least time between two launches from this data folder. Default: 600 with a model on
    /// GonkaRouter, and otherwise 0.
    pub(crate) launch_spacing_seconds: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BeaconEntry {
    /// Whether seats lock their run keys to it. Locking needs no network. Default: `true`.
    enabled: Option<bool>,
    /// Whether it seeds each draw too, which needs the network. Default: `false`.
    pub(crate) draw: bool,
    /// The relay that serves the chain's `/public/ROUND`. Default: drand's own, for quicknet.
    url: Option<String>,
    /// For another `bls-unchained-g1-rfc9380` chain, as its `/info` gives it. It needs `url` and
    /// the next two keys.
    public_key: Option<BeaconKey>,
    /// That chain's start, in seconds since 1970.
    genesis_time: Option<u32>,
    /// The seconds between its rounds, from 1 to 30.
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
    /// The gRPC address of a full node.
    pub(crate) node: String,
    /// That of an archival node, for what the full node has pruned.
    pub(crate) archival: Option<String>,
    /// The id of the court's shared object.
    pub(crate) court: Id,
    /// The id of the court's Move package as it was first published.
    pub(crate) package: Id,
    /// That of the package of rulings, which contracts depend on. Nothing here reads it.
    pub(crate) rulings: Option<Id>,
    /// After an upgrade, the version that takes calls. Default: `package`.
    pub(crate) upgraded_package: Option<Id>,
    /// The variable that holds a paid node's token.
    pub(crate) token_env: Option<String>,
    /// The header that it goes in. Default: `"x-token"`.
    pub(crate) token_header: Option<String>,
    /// How many requests one process may send the node in 30 s. Default: 90 for a node under `sui.io`,
    /// and otherwise any number.
    pub(crate) request_limit: Option<NonZeroU32>,
    /// Under congestion, how many times the reference gas price to bid at most. Default: 20.
    pub(crate) max_gas_price_factor: Option<NonZeroU32>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WalrusEntry {
    /// The publisher through which quilts are written.
    pub(crate) publisher: String,
    /// The aggregator from which the submissions of strangers' claims are read. Without it, only those
    /// that were asked in words are heard.
    pub(crate) aggregator: Option<String>,
    /// The variable that holds its bearer token, if it needs one.
    pub(crate) token_env: Option<String>,
    /// The length of an epoch. Required.
    pub(crate) epoch_days: NonZeroU32,
    /// For how many epochs at least a quilt is kept. Required.
    pub(crate) epochs: NonZeroU32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SealEntry {
    /// How many key servers it takes to open a run's key.
    pub(crate) threshold: u8,
    /// One for each key server, from its `KeyServer` object.
    #[serde(rename = "server")]
    pub(crate) servers: Vec<ServerEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServerEntry {
    /// The object's id.
    pub(crate) id: Id,
    /// The server's address.
    pub(crate) url: String,
    /// Its public key, in hex.
    pub(crate) public_key: String,
    /// The variable that holds its API key, which mainnet's committee needs.
    pub(crate) api_key_env: Option<String>,
    /// The header that it goes in. Default: `"X-API-Key"`.
    pub(crate) api_key_header: Option<String>,
}

impl SuiEntry {
    pub(crate) fn endpoints(&self) -> Result<Endpoints> {
        Ok(Endpoints {
            node: self.node.clone(),
            archival: self.archival.clone(),
            token: node_token(&self.token_env, &self.token_header)?,
            request_limit: self.request_limit.map(Into::into),
        })
    }
}

pub(crate) fn node_token(name: &Option<String>, header: &Option<String>) -> Result<Option<Token>> {
    let Some(name) = name else { return Ok(None) };
    let value = variable(name).ok_or_else(|| match is_variable_name(name) {
        true => bad_input!("the Sui node needs a token in the variable {name}, which is not set"),
        // It may be the token itself, so it is not repeated.
        false => bad_input!("token_env of [sui] names no variable that is set; give the variable's name, not the token"),
    })?;
    Ok(Some(Token { header: header.clone().unwrap_or("x-token".into()), value }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DatabaseEntry {
    /// The variable that holds its URL. Default: `OPENVERDICT_DATABASE_URL`.
    pub(crate) url_env: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct S3Entry {
    /// The service's URL.
    pub(crate) endpoint: String,
    /// The bucket's region.
    pub(crate) region: String,
    /// The bucket's name.
    pub(crate) bucket: String,
    /// What the name of each object starts with. Default: nothing.
    #[serde(default)]
    pub(crate) prefix: String,
    /// Whether the bucket is named in the path, as most servers of your own need. Default: `false`.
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
