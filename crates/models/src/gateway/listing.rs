//! The models that a host has, what their names say about them, and three of them for a jury.

use std::{cmp::Reverse, collections::BTreeSet, time::Duration};

use serde::Deserialize;
use serde_json::Value;

use super::{
    ApiKey, Endpoint, Error, Http, HttpRequest, Transport,
    exchange::{self, line},
};

const LIMIT: Duration = Duration::from_secs(20);
/// Above this price for a million tokens of output, a model is seated only for want of others.
const DEAR: f64 = 16.0;
/// Words in the names of models that do something other than chat about text.
const NOT_CHAT: &[&str] = &[
    "audio",
    "code",
    "coder",
    "codex",
    "embed",
    "embedding",
    "guard",
    "guardian",
    "image",
    "live",
    "moderation",
    "ocr",
    "realtime",
    "rerank",
    "reranker",
    "research",
    "safeguard",
    "search",
    "transcribe",
    "tts",
    "vision",
    "vl",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub id: String,
    pub base_url: String,
    pub price: Option<Price>,
    created: u64,
    /// Unless the host says that it takes no schema.
    takes_schema: bool,
}

/// For a million tokens, in any one currency.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

/// What `GET {base_url}/models` lists.
pub async fn list_models(base_url: &str, api_key: Option<&str>) -> Result<Vec<Listed>, Error> {
    list_models_with_transport(base_url, api_key, &Http::to(&Endpoint::parse(base_url)?)?).await
}

/// [`list_models`], through a transport of the caller's.
pub async fn list_models_with_transport(
    base_url: &str,
    api_key: Option<&str>,
    transport: &dyn Transport,
) -> Result<Vec<Listed>, Error> {
    let (endpoint, key) = (Endpoint::parse(base_url)?, ApiKey::read(api_key.unwrap_or_default())?);
    let failed = |cause: &str| Error::Listing(endpoint.origin(), line(cause, key.as_ref()));
    let request = HttpRequest::get(endpoint.url("models"), key.as_ref());
    let response = tokio::time::timeout(LIMIT, transport.exchange(&request)).await;
    let response = response.map_err(|_| failed("no answer in time"))?;
    let response = response.map_err(|cause| failed(&cause.to_string()))?;
    if let Some(miss) = exchange::refusal(&response, 0) {
        return Err(failed(&miss.reason));
    }
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    // Ollama's is null when it has none.
    let models = body
        .get("data")
        .ok_or_else(|| failed("that is no list of models; most base URLs end in /v1"))?;
    let listed = |model: &Value| {
        // OpenRouter gives dollars for a token, as text.
        let price = |key: &str| {
            let price = model["pricing"][key].as_str()?.parse::<f64>().ok();
            price.filter(|it| (0.0..1.0).contains(it)).map(|it| (it * 1e10).round() / 1e4)
        };
        let parameters = model["supported_parameters"].as_array();
        Some(Listed {
            id: model["id"].as_str()?.into(),
            base_url: base_url.trim_end_matches('/').into(),
            price: price("prompt")
                .zip(price("completion"))
                .map(|(input, output)| Price { input, output }),
            created: model["created"].as_u64().unwrap_or(0),
            takes_schema: parameters
                .is_none_or(|all| all.iter().any(|it| it == "structured_outputs")),
        })
    };
    Ok(models.as_array().into_iter().flatten().filter_map(listed).collect())
}

/// One model of each of up to three families, with the family. The `preferred` families come first.
///
/// Within a family it takes the newest that takes a schema, and is neither dear nor on a free plan's limits.
pub fn choose_jury<'a>(
    listed: &'a [Listed],
    preferred: &[&str],
) -> Vec<(&'a Listed, &'static str)> {
    let is_chat = |it: &&Listed| !words(&it.id.to_lowercase()).any(|word| NOT_CHAT.contains(&word));
    let mut known: Vec<_> =
        listed.iter().filter(is_chat).filter_map(|it| Some((it, family(&it.id)?))).collect();
    known.sort_by_key(|&(it, family)| {
        let is_unfit = !it.takes_schema
            || it.id.ends_with(":free")
            || it.price.is_some_and(|it| it.output > DEAR);
        (!preferred.contains(&family), is_unfit, rank(family), Reverse((it.created, &it.id)))
    });
    let mut families = BTreeSet::new();
    known.retain(|(_, family)| families.insert(*family));
    known.truncate(3);
    known
}

/// Each family, with the words that its models' names have. The ones that come first are seated first.
const FAMILIES: &[(&str, &[&str])] = &[
    ("claude", &["claude"]),
    ("gpt", &["gpt", "o1", "o3", "o4"]),
    ("gemini", &["gemini", "gemma"]),
    ("deepseek", &["deepseek"]),
    ("kimi", &["kimi"]),
    ("minimax", &["minimax"]),
    ("glm", &["glm"]),
    ("qwen", &["qwen", "qwq"]),
    ("grok", &["grok"]),
    ("mistral", &["mistral", "mixtral", "ministral", "magistral"]),
    ("llama", &["llama"]),
    ("granite", &["granite"]),
    ("phi", &["phi"]),
    ("command", &["command"]),
    ("smollm", &["smollm"]),
    ("olmo", &["olmo"]),
];

/// Who trained the model, if its name says. The first word that says decides.
pub fn family(id: &str) -> Option<&'static str> {
    let name = without_maker(id).to_lowercase();
    let of_word = |word: &str| {
        let is_named = |it: &&str| {
            word.strip_prefix(it).is_some_and(|rest| rest.bytes().all(|it| it.is_ascii_digit()))
        };
        FAMILIES.iter().find(|(_, words)| words.iter().any(is_named)).map(|(family, _)| *family)
    };
    words(&name).find_map(of_word)
}

fn rank(family: &str) -> usize {
    FAMILIES.iter().position(|(name, _)| *name == family).unwrap_or(FAMILIES.len())
}

/// Whether `served` is `asked` with a date, as in `gpt-5-2025-08-07`. OpenRouter also moves the
/// version within the name, and Ollama and Gemini each have a word of their own.
pub(super) fn is_dated_name(asked: &str, served: &str) -> bool {
    let [asked, served] = [asked, served].map(|it| it.trim_start_matches("models/").to_lowercase());
    // A shorter date, as in `deepseek-r1-0528`, often names other weights.
    let is_latest = words(&asked).any(|word| word == "latest");
    let makers = [&asked, &served].map(|it| it.rsplit_once('/').map(|(maker, _)| maker));
    let [asked, served] = [&asked, &served].map(|it| Name::of(without_maker(it)));
    !matches!(makers, [Some(one), Some(other)] if one != other)
        && (asked.words, asked.numbers) == (served.words, served.numbers)
        && (asked.date == served.date
            || asked.date.is_empty() && (served.date.len() == 8 || is_latest))
}

#[derive(Default)]
struct Name<'a> {
    /// Sorted.
    words: Vec<&'a str>,
    /// The version's, in order.
    numbers: Vec<&'a str>,
    date: String,
}

impl<'a> Name<'a> {
    fn of(text: &'a str) -> Self {
        let mut name = Self::default();
        for word in words(text).filter(|word| *word != "latest") {
            let is_number = word.bytes().all(|it| it.is_ascii_digit());
            match word.len() {
                4 | 8 if is_number => name.date += word,
                2 if is_number && matches!(name.date.len(), 4 | 6) => name.date += word,
                _ if is_number => name.numbers.push(word),
                _ => name.words.push(word),
            }
        }
        name.words.sort_unstable();
        name
    }
}

pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn without_maker(id: &str) -> &str {
    id.rsplit(['/', '\\']).next().unwrap_or(id)
}
