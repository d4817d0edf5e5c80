//! A server's error: whether to try again, and what the operator can do about it.

use std::time::Duration;

use openverdict_net::retry_after;
use serde_json::Value;

use super::{
    HttpResponse,
    exchange::{Miss, Outlook},
};

/// The part of a request that a host refused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Complaint {
    Temperature,
    CapName,
    Cap,
    Format,
    Context,
    /// More tokens in one request than the account may use in a minute.
    Quota,
    Other,
}

impl Complaint {
    fn cure(self) -> Option<&'static str> {
        Some(match self {
            Self::Temperature => "change `temperature` in [[model]]",
            Self::CapName => "run `openverdict doctor --live`, to learn again what the host takes",
            Self::Cap => "change `max_output_tokens` in [[model]]",
            Self::Format => {
                "run `openverdict doctor --live`, or set `json_mode = false` in [[model]]"
            }
            Self::Context => {
                "give the model a larger context at its host, or set `research = \"guided\"` in [[model]]"
            }
            Self::Quota => {
                "raise the account's limit, or set `research = \"guided\"` and lower `max_output_tokens` in [[model]]"
            }
            Self::Other => return None,
        })
    }
}

/// Words that show what a complaint is about.
const COMPLAINTS: &[(&str, Complaint)] = &[
    ("temperature", Complaint::Temperature),
    ("max_tokens", Complaint::Cap),
    ("max_completion_tokens", Complaint::Cap),
    ("max_new_tokens", Complaint::Cap),
    ("max_output_tokens", Complaint::Cap),
    ("response_format", Complaint::Format),
    ("response format", Complaint::Format),
    ("json_object", Complaint::Format),
    ("json mode", Complaint::Format),
    ("schema", Complaint::Format),
    ("context length", Complaint::Context),
    ("context size", Complaint::Context),
    ("context window", Complaint::Context),
    ("tokens per minute", Complaint::Quota),
];

/// Names that stand where other servers put a status code.
const NAMED_CODES: &[(&str, u16)] = &[
    ("invalid_api_key", 401),
    ("authentication_error", 401),
    ("insufficient_quota", 402),
    ("permission_error", 403),
    ("model_not_found", 404),
    ("not_found_error", 404),
    ("rate_limit_exceeded", 429),
    ("rate_limit_error", 429),
    ("invalid_request_error", 400),
];

pub(super) struct Refusal {
    code: u16,
    reason: String,
    /// The request field at fault, if the server names it.
    param: String,
    /// Gemini names its wait in the body.
    wait: Option<Duration>,
}

impl Refusal {
    pub(super) fn of_status(response: &HttpResponse) -> Self {
        let text = String::from_utf8_lossy(&response.body);
        let body = serde_json::from_str(&text).unwrap_or_else(|_| Value::from(text.as_ref()));
        // Gemini wraps its error in a list, and older vLLM puts the error's fields at the top level.
        let body = body.get(0).unwrap_or(&body);
        let error = body.get("error").unwrap_or(body);
        // OpenAI reports an empty account as 429, which no wait will mend.
        let is_unpaid = response.status == 429 && inner_code(error) == Some(402);
        let code = if is_unpaid { 402 } else { response.status };
        Self::new(code, format!("HTTP {}", response.status), error)
    }

    /// An error object that came with HTTP 200. Without a code, it is taken for the host's fault.
    pub(super) fn of_inner(error: &Value) -> Self {
        match inner_code(error) {
            Some(code) => Self::new(code, format!("error {code} inside HTTP 200"), error),
            None => Self::new(500, "an error inside HTTP 200".into(), error),
        }
    }

    fn new(code: u16, label: String, error: &Value) -> Self {
        // OpenRouter's own message is generic, and the provider's is under `metadata`.
        let said = [error, &error["message"], &error["detail"], &error["metadata"]["raw"]];
        let said = said.into_iter().filter_map(Value::as_str).filter(|text| !text.is_empty());
        let mut parts: Vec<_> = [label].into_iter().chain(said.map(Into::into)).collect();
        if parts.len() == 1 && !error.is_string() {
            parts.push(error.to_string());
        }
        let param = error["param"].as_str().unwrap_or_default().into();
        let mut details = error["details"].as_array().into_iter().flatten();
        let wait =
            details.find_map(|it| it["retryDelay"].as_str()?.parse::<jiff::SignedDuration>().ok());
        Self { code, reason: parts.join(": "), param, wait: wait.map(|it| it.unsigned_abs()) }
    }

    pub(super) fn miss(self, response: &HttpResponse, now_ms: u64) -> Miss {
        let wait =
            retry_after(|name| response.header(name), self.code == 429, now_ms).or(self.wait);
        let complaint = matches!(self.code, 400 | 413 | 422).then(|| self.complaint());
        let cure = match self.code {
            408 | 409 | 425 | 429 | 500.. => return Miss::new(Outlook::Passing(wait), self.reason),
            // OpenRouter's limit on spending in flight, as opposed to an empty account.
            402 if wait.is_some() => return Miss::new(Outlook::Passing(wait), self.reason),
            300..=399 => Some("redirects are not followed, so put the final address in `base_url`"),
            401 => Some("put a valid key in the variable that `api_key_env` names in [[model]]"),
            402 => Some("add credit to the account"),
            403 => Some("check that the key that `api_key_env` names may use this model"),
            404 | 405 => Some("check `id` and `base_url` in [[model]]; most base URLs end in /v1"),
            _ => complaint.and_then(Complaint::cure),
        };
        Miss { reason: self.reason, cure, outlook: Outlook::Hopeless, complaint }
    }

    /// The first mention decides, since some servers go on to quote the whole request.
    fn complaint(&self) -> Complaint {
        let words = format!("{} {}", self.param, self.reason).to_ascii_lowercase();
        if words.contains("use 'max_completion_tokens'") {
            return Complaint::CapName;
        }
        let mentions = COMPLAINTS.iter().filter_map(|(word, it)| Some((words.find(word)?, *it)));
        mentions.min().map_or(Complaint::Other, |(_, complaint)| complaint)
    }
}

fn inner_code(error: &Value) -> Option<u16> {
    ["code", "status", "type"].into_iter().find_map(|field| {
        let code = match &error[field] {
            Value::String(text) => match NAMED_CODES.iter().find(|(name, _)| name == text) {
                Some((_, code)) => *code,
                None => text.parse().ok()?,
            },
            number => number.as_u64()?.try_into().ok()?,
        };
        (400..600).contains(&code).then_some(code)
    })
}
