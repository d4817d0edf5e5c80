//! A seat's manifest: everything that could steer it, hashed onto the ledger before any draw.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Message, Request, Speaker, prompts};
use crate::canonical::Record as _;
use crate::{PublicKey, canonical};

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
}

impl Manifest {
    /// A seat with this build's prompts and tool policy.
    pub fn standard(operational_owner: PublicKey, role: Role, model: ModelPin) -> Self {
        let spec = |system_prompt: &str, max_output_tokens| PromptSpec {
            version: prompts::VERSION.into(),
            system_prompt: system_prompt.into(),
            max_output_tokens,
        };
        Self {
            version: Self::VERSION,
            operational_owner,
            role,
            tool_policy: ToolPolicy::standard(&model),
            model,
            prompt_spec: spec(&prompts::research(), 4_096),
            debate_prompt_spec: spec(&prompts::debate(), 1_100),
            table_vote_prompt_spec: spec(&prompts::table_vote(), 2_048),
            independent: None,
        }
    }

    /// Whether its prompts and tool policy are this build's.
    pub fn is_standard(&self) -> bool {
        let standard = Self::standard(self.operational_owner, self.role, self.model.clone());
        *self == Self { independent: self.independent.clone(), ..standard }
    }

    /// What the seat is sent for a debate turn with this user message.
    pub fn debate_request(&self, input: String) -> Request {
        let spec = &self.debate_prompt_spec;
        self.request(spec, spec.system_prompt.clone(), input)
    }

    /// The start of a conversation under `spec`, with the pinned host and sampling settings.
    pub(crate) fn request(&self, spec: &PromptSpec, system: String, input: String) -> Request {
        let hosted = match &self.model.backend {
            Backend::Hosted(hosted) => Some(hosted),
            Backend::Local(_) => None,
        };
        Request {
            model: self.model.id.clone(),
            host: hosted.map(|hosted| hosted.base_url.clone()),
            temperature_milli: hosted.map_or(0, |hosted| hosted.temperature_milli),
            max_tokens: hosted
                .and_then(|hosted| hosted.max_output_tokens)
                .unwrap_or(spec.max_output_tokens),
            json_mode: hosted.is_some_and(|hosted| hosted.json_mode),
            messages: vec![
                Message { role: Speaker::System, content: system },
                Message { role: Speaker::User, content: input },
            ],
        }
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Whether requests ask for `response_format: json_object`.
    pub json_mode: bool,
}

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
    /// Code picks a local model's passages from its pages, so more pages cost it little.
    fn standard(model: &ModelPin) -> Self {
        match &model.backend {
            Backend::Local(local) if local.method != LocalPin::FIRST_METHOD => Self {
                max_opens: 32,
                max_opens_per_turn: 16,
                results_per_search: 6,
                ..Self::default()
            },
            _ => Self::default(),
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

    /// A research run's first message.
    pub fn system_message(&self, spec: &PromptSpec) -> String {
        let budgets = canonical::to_string(&BTreeMap::from([("budgets", self)]));
        format!("{}\n{budgets}", spec.system_prompt)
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
