//! The user messages of a research run.

use serde::{Deserialize, Serialize, Serializer};

use crate::{
    claim::DEFAULT_CRITERIA,
    juror::{ErrorCode, Role, SearchResult},
    resolution::{NamedOption, Resolution},
};

/// Ends every user message. A host that cuts a long prompt keeps the end of the last one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// What the model may do now.
    pub next: String,
    /// Absent for the default ones, which the prompts give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub criteria: Option<String>,
    /// What its options, deadline and source ask of the juror.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<NamedOption>,
    pub statement: String,
}

impl Task {
    pub(crate) fn new(
        next: impl Into<String>,
        statement: &str,
        criteria: &str,
        resolution: &Resolution,
    ) -> Self {
        let criteria = (criteria != DEFAULT_CRITERIA).then(|| criteria.into());
        let (rules, options) = (resolution.instructions(), resolution.options.clone());
        Self { next: next.into(), criteria, rules, options, statement: statement.into() }
    }

    /// The message that tells of `news`.
    pub(crate) fn after(&self, news: &impl Serialize) -> String {
        #[derive(Serialize)]
        struct Both<'a, T> {
            #[serde(flatten)]
            news: &'a T,
            #[serde(flatten)]
            task: &'a Task,
        }
        serde_json::to_string(&Both { news, task: self }).expect("both are objects")
    }
}

/// The first message, before its [`Task`]. What the seats share comes first, for hosts that
/// remember the start of a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResearchBrief {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub submitted: Vec<Submitted>,
    pub min_sites: u8,
    pub evidence_cutoff: String,
    pub role: Role,
    /// With `run`, it keeps a cache from answering one seat or attempt with another's reply.
    pub jury: String,
    pub run: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submitted {
    pub url: String,
    pub excerpt: String,
}

/// A passage that code picked for a guided seat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub evidence_id: String,
    /// With its date, title and headings.
    pub text: String,
    /// What citing it quotes.
    pub quote: String,
}

#[derive(Serialize)]
pub(super) struct GuidedBrief<'a> {
    pub(super) pages: Vec<Page>,
    #[serde(flatten)]
    pub(super) brief: &'a ResearchBrief,
}

#[derive(Serialize)]
#[serde(tag = "tool", rename_all = "lowercase")]
pub(super) enum News<'a> {
    Search {
        query: &'a str,
        results: &'a [SearchResult],
    },
    Open {
        pages: Vec<Page>,
    },
    Error {
        code: ErrorCode,
        message: &'a str,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        errors: &'a [String],
    },
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) url: Option<String>,
    /// The one that it counts for, or `submitted`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) published_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) location: Option<String>,
    /// By name. As JSON keys, names cannot be forged by a page's text.
    #[serde(serialize_with = "in_order", skip_serializing_if = "Vec::is_empty")]
    pub(super) passages: Vec<(String, String)>,
    /// The URL of the next slice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) more: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
}

fn in_order<S: Serializer>(pairs: &[(String, String)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
