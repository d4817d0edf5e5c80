//! From the configuration to the models that hold seats.

use std::{fs, num::NonZeroUsize, path::Path, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use openverdict_engine::Stores;
use openverdict_ledger::SystemClock;
use openverdict_models::{
    Model,
    gateway::{self, GONKA_BASE_URL, Gateway, Hosts, Price},
    local::{self, Hub, Judge},
};
use openverdict_protocol::{
    claim::Submission,
    juror::{Backend, HostedPin, ModelPin},
};

use crate::{
    config::{self, Config, ModelEntry, Research},
    progress::Reporter,
    text,
};

pub(crate) const GONKA_KEY_VARIABLE: &str = "GONKA_API_KEY";
const GONKA_LAUNCH_SPACING_SECONDS: u32 = 600;
const GONKA_CHOICE: &str = "gonka-jury.txt";
const MAX_CONCURRENT_CALLS: usize = 16;

/// The configured models. Making it needs no key and loads nothing.
#[derive(Clone)]
pub(crate) struct Jury {
    pub(crate) members: Vec<Member>,
    hosts: Arc<Hosts>,
    launch_spacing_seconds: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) pin: ModelPin,
    pub(crate) price: Option<Price>,
    api_key_env: Option<String>,
}

impl Jury {
    pub(crate) fn of(config: &Config) -> Result<Self> {
        Self::of_entries(
            config,
            if config.models.is_empty() { default_entries() } else { config.models.clone() },
        )
    }

    /// The same, but GonkaRouter's default jury is chosen from the models that it lists now. The
    /// choice is kept in the data folder at `home`, so that a claim can be resumed on it.
    pub(crate) async fn current(config: &Config, home: &Path, reporter: &Reporter) -> Result<Self> {
        let Some(key) = config::variable(GONKA_KEY_VARIABLE).filter(|_| config.models.is_empty())
        else {
            return Self::of(config);
        };
        let listed = gateway::list_models(GONKA_BASE_URL, Some(&key)).await;
        let listed =
            listed.inspect_err(|error| reporter.warn(&error.to_string())).unwrap_or_default();
        let path = home.join(GONKA_CHOICE);
        let kept = fs::read_to_string(&path).unwrap_or_default();
        let ids = gateway::gonka_jury(&listed, &kept.lines().collect::<Vec<_>>());
        if home.exists() && kept != ids.join("\n") {
            fs::write(&path, ids.join("\n"))
                .map_err(|cause| anyhow!("cannot write {}: {cause}", path.display()))?;
        }
        reporter.notice(&format!("On GonkaRouter the jury is {}", ids.join(", ")));
        Self::of_entries(config, ids.into_iter().map(on_gonka).collect())
    }

    fn of_entries(config: &Config, entries: Vec<ModelEntry>) -> Result<Self> {
        let mut members: Vec<Member> = Vec::new();
        for entry in entries {
            let id = entry.id.clone();
            let member =
                Member::of(entry).map_err(|cause| bad_input!("the model {id:?} {cause}"))?;
            if members.iter().any(|other| other.serves(&member.pin)) {
                return Err(bad_input!("the model {id:?} is listed twice; remove one [[model]]"));
            }
            members.push(member);
        }
        let limit = config.gateway.max_concurrent_calls;
        Ok(Self {
            members,
            hosts: Hosts::new(limit.map_or(MAX_CONCURRENT_CALLS, NonZeroUsize::get)).into(),
            launch_spacing_seconds: config.queue.launch_spacing_seconds,
        })
    }

    pub(crate) fn pins(&self) -> Vec<ModelPin> {
        self.members.iter().map(|member| member.pin.clone()).collect()
    }

    pub(crate) fn check_drawable(&self) -> Result<()> {
        openverdict_engine::check_jury(&self.pins()).map_err(|error| {
            bad_input!("{error}; list [[model]] entries of three or more families, or none")
        })
    }

    pub(crate) fn check_criteria(&self, submission: &Submission) -> Result<()> {
        openverdict_engine::check_criteria(&self.pins(), submission)
            .map_err(|error| bad_input!("{error}"))
    }

    /// The member that is the model of `pin` at the same host, whatever its other settings.
    pub(crate) fn member(&self, pin: &ModelPin) -> Option<&Member> {
        self.members.iter().find(|member| member.serves(pin))
    }

    pub(crate) fn has_local_models(&self) -> bool {
        self.members.iter().any(|member| host_of(&member.pin).is_none())
    }

    /// How many juries can sit at once in this process, and still meet their deadlines.
    pub(crate) fn capacity(&self) -> usize {
        if self.has_local_models() { local::max_juries() } else { usize::MAX }
    }

    pub(crate) fn launch_spacing(&self) -> Duration {
        let gonka = gateway::provider_id(GONKA_BASE_URL);
        let on_gonka = self.members.iter().any(|member| member.pin.provider_id() == gonka);
        let default = if on_gonka { GONKA_LAUNCH_SPACING_SECONDS } else { 0 };
        Duration::from_secs(self.launch_spacing_seconds.unwrap_or(default).into())
    }

    pub(crate) fn gateway(&self, member: &Member) -> Result<Gateway> {
        let user = format!("the model {:?}", member.pin.id);
        let key = member.api_key_env.as_ref().map(|name| config::api_key(name, &user));
        let clock = Arc::new(SystemClock::default());
        Gateway::new(member.pin.clone(), key.transpose()?, &self.hosts, clock)
            .map_err(|error| bad_input!("{user}: {error}"))
    }

    /// Learns what each hosted model's host takes, unless `stores` has that already.
    pub(crate) async fn shake_hands(&self, stores: &Stores, reporter: &Reporter) -> Result<()> {
        for member in self.members.iter().filter(|it| host_of(&it.pin).is_some()) {
            let id = &member.pin.id;
            let report = |accepts: &_| reporter.notice(&text::pinned(id, accepts));
            let made = stores.shake_hands(&self.gateway(member)?, report).await?;
            made.map_err(|cause| anyhow!("{id} is not answering: {cause}"))?;
        }
        Ok(())
    }

    /// The one member that an independent seat runs.
    pub(crate) fn only(&self, id: Option<&str>) -> Result<Self> {
        let ids = self.pins().into_iter().map(|pin| pin.id).collect::<Vec<_>>().join(", ");
        let mut one = self.clone();
        one.members.retain(|member| id.is_none_or(|id| member.pin.id == id));
        match (one.members.len(), id) {
            (1, _) => Ok(one),
            (0, Some(id)) => Err(bad_input!("{id:?} is not configured; the models are {ids}")),
            (_, Some(id)) => Err(bad_input!("{id:?} is configured at two hosts; remove one")),
            (_, None) => Err(bad_input!("a seat has one model; choose among {ids} with --model")),
        }
    }

    /// Hosted models come first, so that a mistake in one shows before any download.
    pub(crate) async fn load(&self, reporter: &Reporter) -> Result<Vec<Arc<dyn Model>>> {
        let (mut models, mut local_pins) = (Vec::<Arc<dyn Model>>::new(), Vec::new());
        for member in &self.members {
            match host_of(&member.pin) {
                Some(_) => models.push(Arc::new(self.gateway(member)?)),
                None => local_pins.push(member.pin.clone()),
            }
        }
        if !local_pins.is_empty() {
            let progress = |file: &str, done, size| reporter.download(file, done, size);
            for judge in Judge::load(&Hub::from_env()?, &local_pins, &progress).await? {
                models.push(Arc::new(judge));
            }
        }
        Ok(models)
    }
}

impl Member {
    fn of(entry: ModelEntry) -> Result<Self, String> {
        let is_amount = |price: f64| price.is_finite() && price >= 0.0;
        if entry.price.is_some_and(|price| !is_amount(price.input) || !is_amount(price.output)) {
            return Err("has a price that is not zero or more".into());
        }
        let pin = match &entry.base_url {
            Some(base_url) => hosted_pin(&entry, base_url)?,
            None => local_pin(&entry)?,
        };
        Ok(Self { pin, price: entry.price, api_key_env: entry.api_key_env })
    }

    fn serves(&self, pin: &ModelPin) -> bool {
        self.pin.id == pin.id && host_of(&self.pin) == host_of(pin)
    }
}

/// A hosted model's base URL.
pub(crate) fn host_of(pin: &ModelPin) -> Option<&str> {
    pin.hosted().map(|hosted| hosted.base_url.as_str())
}

fn on_gonka(id: &str) -> ModelEntry {
    ModelEntry {
        id: id.into(),
        family: gateway::family(id).map(Into::into),
        base_url: Some(GONKA_BASE_URL.into()),
        api_key_env: Some(GONKA_KEY_VARIABLE.into()),
        ..ModelEntry::default()
    }
}

fn default_entries() -> Vec<ModelEntry> {
    let on_cpu = |pin: ModelPin| ModelEntry { id: pin.id, ..ModelEntry::default() };
    match config::variable(GONKA_KEY_VARIABLE) {
        Some(_) => gateway::gonka_jury(&[], &[]).into_iter().map(on_gonka).collect(),
        None => local::pins().into_iter().map(on_cpu).collect(),
    }
}

fn hosted_pin(entry: &ModelEntry, base_url: &str) -> Result<ModelPin, String> {
    let (id, base_url) = (entry.id.trim(), base_url.trim().trim_end_matches('/'));
    // "Kimi" and "kimi" must not pass for two families.
    let family = entry.family.as_deref().unwrap_or_default().trim().to_lowercase();
    let temperature = entry.temperature.unwrap_or(0.0);
    if id.is_empty() || family.is_empty() {
        return Err("needs an id and a family, such as family = \"kimi\"".into());
    } else if !(0.0..=2.0).contains(&temperature) {
        return Err("needs a temperature from 0 to 2".into());
    }
    let hosted = HostedPin {
        provider_id: gateway::provider_id(base_url).into(),
        base_url: base_url.into(),
        aliases: entry.aliases.clone(),
        temperature_milli: (temperature * 1_000.0).round() as u32,
        max_output_tokens: entry.max_output_tokens.map(Into::into),
        json_mode: entry.json_mode.unwrap_or(true),
        parameters: entry.parameters.as_ref().map(|it| serde_json::json!(it).to_string()),
        guided: entry.research == Some(Research::Guided),
        accepts: None,
    };
    Ok(ModelPin { id: id.into(), family, backend: Backend::Hosted(hosted) })
}

fn local_pin(entry: &ModelEntry) -> Result<ModelPin, String> {
    let pins = local::all_pins();
    let Some(pin) = pins.iter().find(|pin| pin.id == entry.id.trim()) else {
        let ids: Vec<_> = pins.iter().map(|pin| pin.id.as_str()).collect();
        return Err(format!("needs a base_url; the local models are {}", ids.join(", ")));
    };
    let is_tuned = entry.api_key_env.is_some()
        || !entry.aliases.is_empty()
        || entry.temperature.is_some()
        || entry.max_output_tokens.is_some()
        || entry.json_mode.is_some()
        || entry.parameters.is_some()
        || entry.research == Some(Research::Loop)
        || entry.price.is_some()
        || entry.family.as_ref().is_some_and(|family| !family.eq_ignore_ascii_case(&pin.family));
    if is_tuned { Err("is local, so give it only an id".into()) } else { Ok(pin.clone()) }
}
