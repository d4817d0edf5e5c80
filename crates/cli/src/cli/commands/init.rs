//! `init`: a commented configuration, with a jury from a provider's own list of models.

use std::{fmt::Write as _, fs::File, io::Write};

use anyhow::{Result, anyhow};
use openverdict_engine::Stores;
use openverdict_models::{
    gateway::{self, GONKA_BASE_URL, GONKA_FAMILIES, Listed, Price},
    local,
};
use serde_json::json;
use toml::Value;

use crate::{
    cli::{
        args::{Init, Provider},
        context::Context,
        exit::Exit,
        terminal,
    },
    config::{self, Config},
    estimate::Estimator,
    jury::{GONKA_KEY_VARIABLE, Jury},
    text,
};

/// The lines of the template before which the models go, and that holds the multiplier.
const AFTER_MODELS: &str = "# Where jurors search";
const MULTIPLIER: &str = "# multiplier = 1";
const MAX_LISTED: usize = 30;

pub(super) async fn run(cx: &Context, args: Init) -> Result<Exit> {
    let path = cx.setup.config_path();
    if path.exists() {
        return Err(bad_input!(
            "{} already exists; edit it, or move it away first",
            path.display()
        ));
    }
    let (mut text, mut listed) = (config::TEMPLATE.to_owned(), Vec::new());
    if let Some(provider) = args.provider {
        let key_variable = args.api_key_env.as_deref().or(provider.key_variable());
        listed = list(provider, &args.base_urls, key_variable).await?;
        let tables = tables(provider, &listed, key_variable)?;
        text = text.replacen(AFTER_MODELS, &format!("{tables}{AFTER_MODELS}"), 1);
    }
    let stores = cx.setup.folder(&Config::default())?.embedded_stores()?;
    let config: Config = toml::from_str(&text)?;
    if args.provider.is_some()
        && let multiplier @ 2.. = measure(cx, &config, &stores).await?
    {
        note!("At the measured speed a jury needs {multiplier} times the standard deadlines");
        text = text.replacen(MULTIPLIER, &format!("multiplier = {multiplier}"), 1);
    }
    File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|cause| anyhow!("cannot write {}: {cause}", path.display()))?;

    let seated: Vec<_> = config.models.iter().map(|it| it.id.as_str()).collect();
    if cx.json {
        let mut report = json!({ "config": path.display().to_string(), "ledgerKey": stores.ledger.origin().key() });
        if args.provider.is_some() {
            report["listed"] = listed.iter().map(|it| it.id.as_str()).collect();
            report["models"] = seated.into();
        }
        terminal::json(&report);
    } else if args.provider.is_some() {
        say!("The jury is {}", seated.join(", "));
        terminal::raw(&format!("Wrote {}", path.display()));
        say!("`openverdict doctor --live` takes each model through a small real vote.");
    } else {
        terminal::raw(&format!("Wrote {}", path.display()));
        say!("Edit it, then run `openverdict doctor`.");
    }
    Ok(Exit::Done)
}

impl Provider {
    fn base_url(self) -> Option<&'static str> {
        match self {
            Self::Gonka => Some(GONKA_BASE_URL),
            Self::Openrouter => Some("https://openrouter.ai/api/v1"),
            Self::Ollama => Some("http://localhost:11434/v1"),
            Self::LlamaServer => Some("http://localhost:8080/v1"),
            Self::OpenaiCompatible => None,
        }
    }

    fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::Gonka => Some(GONKA_KEY_VARIABLE),
            Self::Openrouter => Some("OPENROUTER_API_KEY"),
            Self::Ollama | Self::LlamaServer | Self::OpenaiCompatible => None,
        }
    }
}

async fn list(
    provider: Provider,
    base_urls: &[String],
    key_variable: Option<&str>,
) -> Result<Vec<Listed>> {
    let key = key_variable.map(|name| config::api_key(name, "the provider")).transpose()?;
    let base_urls: Vec<_> = match base_urls {
        [] => vec![provider.base_url().ok_or_else(|| bad_input!("name the host with --base-url"))?],
        given => given.iter().map(|url| url.trim()).collect(),
    };
    let mut all = Vec::new();
    for base_url in base_urls {
        let listed =
            gateway::list_models(base_url, key.as_deref()).await.map_err(|error| match error {
                gateway::Error::Listing(..) => error.into(),
                _ => bad_input!("{error}"),
            })?;
        let ids: Vec<_> = listed.iter().take(MAX_LISTED).map(|it| it.id.as_str()).collect();
        let more = if listed.len() > ids.len() { ", and more, which --json gives" } else { "" };
        note!("{base_url} has {}: {}{more}", text::count(listed.len(), "model"), ids.join(", "));
        all.extend(listed);
    }
    Ok(all)
}

/// The `[[model]]` tables. Local models make up the three families if the provider has fewer.
fn tables(provider: Provider, listed: &[Listed], key_variable: Option<&str>) -> Result<String> {
    let preferred = if provider == Provider::Gonka { &GONKA_FAMILIES[..] } else { &[] };
    let chosen = gateway::choose_jury(listed, preferred);
    if chosen.is_empty() {
        return Err(bad_input!(
            "none of these is a chat model of a family that OpenVerdict knows by its name; run \
             `openverdict init`, and write the [[model]] entries yourself"
        ));
    }
    let mut text = String::new();
    for (Listed { id, base_url, price, .. }, family) in &chosen {
        let (id, base_url) = (Value::from(id.as_str()), Value::from(base_url.as_str()));
        writeln!(text, "[[model]]\nid = {id}\nfamily = \"{family}\"\nbase_url = {base_url}")?;
        if let Some(name) = key_variable {
            writeln!(text, "api_key_env = {}", Value::from(name))?;
        }
        if let Some(Price { input, output }) = price {
            writeln!(text, "price = {{ input = {input:?}, output = {output:?} }}")?;
        }
        if matches!(provider, Provider::Ollama | Provider::LlamaServer) {
            text += "research = \"guided\"\n";
        }
        if provider == Provider::LlamaServer {
            text += "parameters = { chat_template_kwargs = { enable_thinking = false } }\n";
        }
        text += "\n";
    }
    let others =
        local::pins().into_iter().filter(|pin| chosen.iter().all(|(_, it)| *it != pin.family));
    for pin in others.take(3 - chosen.len()) {
        note!(
            "A jury needs three families, so {} joins it on this CPU, and is downloaded on first use",
            pin.id
        );
        writeln!(text, "[[model]]\nid = {}\n", Value::from(pin.id))?;
    }
    Ok(text)
}

/// The multiplier that the deadlines need. A host that does not answer is left for `doctor`.
async fn measure(cx: &Context, config: &Config, stores: &Stores) -> Result<u8> {
    let jury = Jury::of(config)?;
    jury.check_drawable()?;
    if let Err(error) = jury.shake_hands(stores, &cx.setup.reporter).await {
        note!("warning: {error}");
    }
    Ok(Estimator::new(&jury, stores, 1).needed_multiplier()?.unwrap_or(1))
}
