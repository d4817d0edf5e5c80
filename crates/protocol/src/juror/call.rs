//! What a run asks of the outside world, and the record of what came back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Accepts, Schema};
use crate::evidence::{Fetched, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    System,
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Speaker,
    pub content: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub model: String,
    /// The endpoint's base URL. A local model has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub temperature_milli: u32,
    pub max_tokens: u32,
    pub json_mode: bool,
    /// These two are the seat's [pin's](super::HostedPin).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepts: Option<Accepts>,
    /// The JSON Schema of the reply, if the host takes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    pub messages: Vec<Message>,
}

impl Request {
    /// Asks for a reply of this shape, as far as the host can enforce one.
    pub fn constrain(&mut self, schema: &Schema) {
        self.schema = self.accepts.as_ref().and_then(|accepts| schema.text(accepts.format));
    }
}

/// One thing that happened to a run. These are its only inputs from outside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub started_at_ms: u64,
    pub completed_at_ms: u64,
    pub seen: Seen,
}

impl Observation {
    /// Whether the model failed or time ran out.
    pub fn is_failed_call(&self) -> bool {
        matches!(self.seen, Seen::Deadline | Seen::Reply(Call { answer: Answer::Failed(_), .. }))
    }

    /// The pages that it retrieved.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let pages = if let Seen::Pages(pages) = &self.seen { &pages[..] } else { &[] };
        pages.iter().filter_map(|page| match page {
            Fetched::Found(source) => Some(source),
            Fetched::Error(_) => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Seen {
    Reply(Call),
    Search(Fetched<Vec<Hit>>),
    /// One for each page or slice that the run needed, in order.
    Pages(Vec<Fetched<Source>>),
    /// Time ran out first.
    Deadline,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub title: String,
    pub url: String,
    pub snippet: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    /// Those above the snippet, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
}

/// One model call, however many tries it took.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub answer: Answer,
    /// The tries that did not give the answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_tries: Vec<Try>,
    /// Response headers that identify the request at the gateway.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub gateway: BTreeMap<String, String>,
}

impl From<Answer> for Call {
    fn from(answer: Answer) -> Self {
        Self { answer, other_tries: Vec::new(), gateway: BTreeMap::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    /// The body of an OpenAI-style chat completion, as it was received.
    Completion(String),
    /// The error with which a host withheld its model's reply, as cut off or not JSON.
    Withheld(String),
    /// A local juror's reply, and the scores from which it follows.
    Local {
        content: String,
        readings: Vec<Reading>,
    },
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Try {
    pub started_at_ms: u64,
    pub completed_at_ms: u64,
    /// Whether it was started beside a slow try, not after a failed one.
    pub hedge: bool,
    pub error: String,
}

/// What a local model made of one passage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub passage: String,
    /// What it was read against, if that was not the claim's statement as it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relevance: Option<i32>,
    /// Supports, refutes, neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scores: Option<[i32; 3]>,
    /// How sure a language model is that the passage and the statement cannot both be true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<i32>,
}

coded_enum!(FailureStatus {
    InvalidSchema = 1 "INVALID_SCHEMA",
    CitationInvalid = 2 "CITATION_INVALID",
    Timeout = 3 "TIMEOUT",
    ProviderError = 4 "PROVIDER_ERROR",
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub status: FailureStatus,
    pub message: String,
}

impl Failure {
    pub fn provider(message: impl Into<String>) -> Self {
        Self { status: FailureStatus::ProviderError, message: message.into() }
    }
}
