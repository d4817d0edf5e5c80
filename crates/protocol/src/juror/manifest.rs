//! A seat's manifest: everything that could steer it, hashed onto the ledger before any draw.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Message, Request, Speaker, prompts};
use crate::canonical::Record as _;
use crate::{
    PublicKey, canonical,
    debate::{DebateBrief, DebateInput},
};

coded_enum!(Role {
    Skeptic = 1 "SKEPTIC",
    SourceAuthenticity = 2 "SOURCE_AUTHENTICITY",
    Investigator = 3 "INVESTIGATOR",
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub version: u32,
    pub operational_owner: PublicKey,
    pub role: Role,
    pub model: ModelPin,
    pub tool_policy: ToolPolicy,
    pub prompt_spec: PromptSpec,
    pub debate_prompt_spec: PromptSpec,
    pub table_vote_prompt_spec: PromptSpec,
    /// Present if someone other than the operator runs the seat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub independent: Option<Independent>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Independent {
    /// What the seat searches, whatever the claim's terms name.
    pub search_provider: String,
    /// In hex, the Nitro attestation of the enclave that holds the seat's key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attestation: Option<String>,
}

impl Manifest {
    /// A seat with this build's prompts and tool policy.
    pub fn standard(operational_owner: PublicKey, role: Role, model: ModelPin) -> Self {
        let max_output_tokens = model.max_output_tokens();
        let spec = |system_prompt: &str| PromptSpec {
            version: prompts::VERSION.into(),
            system_prompt: system_prompt.into(),
            max_output_tokens,
        };
        Self {
            version: Self::VERSION,
            operational_owner,
            role,
            tool_policy: ToolPolicy::standard(&model),
            prompt_spec: spec(&if model.is_guided() {
                prompts::guided()
            } else {
                prompts::research()
            }),
            debate_prompt_spec: spec(&prompts::debate()),
            table_vote_prompt_spec: spec(&prompts::table_vote()),
            model,
            independent: None,
        }
    }

    /// Whether its prompts and tool policy are this build's.
    pub fn is_standard(&self) -> bool {
        let standard = Self::standard(self.operational_owner, self.role, self.model.clone());
        *self == Self { independent: self.independent.clone(), ..standard }
    }

    /// Whether its runs are held as [`chat`](super::chat) has it. Under version 1 a hosted model is
    /// sent what a local one is.
    pub fn is_chat(&self) -> bool {
        self.version > 1 && self.model.hosted().is_some()
    }

    pub fn is_guided(&self) -> bool {
        self.is_chat() && self.model.is_guided()
    }

    /// A research run's first message, under the `policy` of its claim.
    pub fn system_message(&self, policy: &ToolPolicy) -> String {
        let prompt = &self.prompt_spec.system_prompt;
        match self.is_guided() {
            true => prompt.clone(),
            false => format!(
                "{prompt}\n{}",
                canonical::to_string(&BTreeMap::from([("budgets", policy)]))
            ),
        }
    }

    /// What the seat is sent for a debate turn with this user message, if it is such a message.
    pub fn debate_request(&self, input: String) -> Option<Request> {
        let schema = match self.is_chat() {
            true => Some(serde_json::from_str::<DebateBrief>(&input).ok()?.turn_schema()),
            false => serde_json::from_str::<DebateInput>(&input).ok().map(|_| None)?,
        };
        let spec = &self.debate_prompt_spec;
        let mut request = self.model.request(spec.system_prompt.clone(), spec.max_output_tokens);
        request.messages.push(Message { role: Speaker::User, content: input });
        schema.inspect(|schema| request.constrain(schema));
        Some(request)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelPin {
    pub id: String,
    pub family: String,
    pub backend: Backend,
}

impl ModelPin {
    pub fn hosted(&self) -> Option<&HostedPin> {
        match &self.backend {
            Backend::Local(_) => None,
            Backend::Hosted(hosted) => Some(hosted),
        }
    }

    /// Whether a completion that names `model` is from this one.
    pub fn answers_as(&self, model: &str) -> bool {
        let aliases = self.hosted().into_iter().flat_map(|hosted| {
            hosted.aliases.iter().chain(hosted.accepts.iter().flat_map(|it| &it.alias))
        });
        aliases.chain([&self.id]).any(|name| name.eq_ignore_ascii_case(model))
    }

    pub fn is_guided(&self) -> bool {
        self.hosted().is_some_and(|hosted| hosted.guided)
    }

    /// Whether it spends tokens on thinking before it replies.
    pub fn thinks(&self) -> bool {
        self.hosted().and_then(|it| it.accepts.as_ref()).is_some_and(|accepts| accepts.thinks)
    }

    /// The cap of the standard prompts. A ballot takes a few hundred tokens.
    pub fn max_output_tokens(&self) -> u32 {
        if self.thinks() { 8_192 } else { 4_096 }
    }

    /// The same model with what its host takes, or without, as it is configured.
    pub fn accepting(&self, accepts: Option<Accepts>) -> Self {
        let mut pin = self.clone();
        if let Backend::Hosted(hosted) = &mut pin.backend {
            hosted.accepts = accepts;
        }
        pin
    }

    /// The start of a conversation, with the pinned host and settings.
    pub fn request(&self, system: String, max_tokens: u32) -> Request {
        let hosted = self.hosted();
        Request {
            model: self.id.clone(),
            host: hosted.map(|hosted| hosted.base_url.clone()),
            temperature_milli: hosted.map_or(0, |hosted| hosted.temperature_milli),
            max_tokens: hosted.and_then(|hosted| hosted.max_output_tokens).unwrap_or(max_tokens),
            json_mode: hosted.is_some_and(|hosted| hosted.json_mode),
            parameters: hosted.and_then(|hosted| hosted.parameters.clone()),
            accepts: hosted.and_then(|hosted| hosted.accepts.clone()),
            schema: None,
            messages: vec![Message { role: Speaker::System, content: system }],
        }
    }

    pub fn provider_id(&self) -> &str {
        match &self.backend {
            Backend::Local(_) => "local",
            Backend::Hosted(hosted) => &hosted.provider_id,
        }
    }

    /// Whether it is given a claim's own criteria. An entailment model follows no instructions.
    pub fn reads_criteria(&self) -> bool {
        match &self.backend {
            Backend::Local(local) => local.reads_criteria(),
            Backend::Hosted(_) => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Backend {
    Local(LocalPin),
    Hosted(HostedPin),
}

/// A model that only scores passages. `method` names the function from scores to replies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalPin {
    pub method: String,
    pub weights: Vec<WeightsFile>,
    pub parameters: BTreeMap<String, i32>,
}

impl LocalPin {
    pub const FIRST_METHOD: &str = "passage-scores-v1";

    pub fn reads_criteria(&self) -> bool {
        self.parameters.get("criteria") == Some(&1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WeightsFile {
    pub repo: String,
    pub revision: String,
    pub file: String,
    pub sha256: String,
}

/// A chat model behind an OpenAI-compatible endpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostedPin {
    pub provider_id: String,
    pub base_url: String,
    /// Other names under which the host may report this model.
    pub aliases: Vec<String>,
    /// In thousandths, because hashed JSON holds no floats.
    pub temperature_milli: u32,
    /// Overrides each prompt's cap, for a model that spends tokens on thinking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u32>,
    /// Whether requests have a `response_format`.
    pub json_mode: bool,
    /// Further members of each request's body, as the text of a JSON object. It may hold floats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<String>,
    /// Whether code does the research, and the model only reads.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guided: bool,
    /// Absent if the host was never asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepts: Option<Accepts>,
}

/// What a host takes for one model, as a first exchange with it showed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accepts {
    /// The dated name under which it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// Without it, the host's own default applies.
    pub temperature: bool,
    /// Whether the cap goes under this name, and not as `max_tokens`.
    pub max_completion_tokens: bool,
    pub format: Format,
    pub thinks: bool,
    /// Present for a host that works through its requests one after another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<Server>,
}

coded_enum!(
    /// The strictest `response_format` that a host takes.
    Format {
        Schema = 1 "schema",
        /// A schema with no limits on the lengths of lists and strings.
        UnboundedSchema = 2 "unbounded-schema",
        JsonObject = 3 "json-object",
        Text = 4 "text",
    }
);

coded_enum!(Server {
    Ollama = 1 "ollama",
    LlamaCpp = 2 "llama-server",
    /// Another slow one on a private network.
    Other = 3 "other",
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PromptSpec {
    pub version: String,
    pub system_prompt: String,
    pub max_output_tokens: u32,
}

/// A research run's budgets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolPolicy {
    pub max_searches: u8,
    pub max_opens: u8,
    pub max_opens_per_turn: u8,
    pub max_turns: u8,
    pub results_per_search: u8,
    pub snippet_chars: u16,
    pub page_slice_chars: u16,
    pub max_loop_ms: u32,
    pub min_opens_per_side: u8,
    /// A run uses its claim's `min_sites` here.
    pub min_citation_domains: u8,
}

impl ToolPolicy {
    /// Where code picks the passages from the pages, more pages cost little.
    fn standard(model: &ModelPin) -> Self {
        let is_picked = match &model.backend {
            Backend::Local(local) => local.method != LocalPin::FIRST_METHOD,
            Backend::Hosted(hosted) => hosted.guided,
        };
        match is_picked {
            true => Self {
                max_opens: 32,
                max_opens_per_turn: 16,
                results_per_search: 6,
                ..Self::default()
            },
            false => Self::default(),
        }
    }

    /// Bounds the work that a manifest can ask of an audit.
    pub fn is_within_limits(&self) -> bool {
        self.max_turns <= 32
            && self.max_searches <= 16
            && self.max_opens <= 32
            && self.results_per_search <= 20
    }

    pub fn with_min_sites(&self, min_sites: u8) -> Self {
        Self { min_citation_domains: min_sites, ..self.clone() }
    }
}

impl Default for ToolPolicy {
    fn default() -> Self {
        Self {
            max_searches: 4,
            max_opens: 5,
            max_opens_per_turn: 3,
            max_turns: 10,
            results_per_search: 5,
            snippet_chars: 300,
            page_slice_chars: 4_000,
            max_loop_ms: 600_000,
            min_opens_per_side: 1,
            min_citation_domains: 2,
        }
    }
}
