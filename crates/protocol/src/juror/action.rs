//! The JSON that a researching juror sends, and the JSON that it gets back.

use serde::{Deserialize, Serialize};

use super::{
    Output, output,
    shape::{Field, Shape},
};
use crate::slice::{Location, Slice};

coded_enum!(Intent { Support = 1 "support", Challenge = 2 "challenge" });

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Action {
    Search {
        query: String,
        intent: Intent,
    },
    /// Exactly one of `url` and `urls`.
    Open {
        #[serde(skip_serializing_if = "Option::is_none")]
        url: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        urls: Option<Vec<String>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<u32>,
    },
    Answer {
        output: Output,
    },
}

pub(super) const URL: Shape = Shape::Text(1, 4_096);

pub(super) const SEARCH: Shape = Shape::Object(&[
    Field::Required("action", Shape::OneOf(&["search"])),
    Field::Required("query", Shape::Text(3, 200)),
    Field::Required("intent", Shape::OneOf(&["support", "challenge"])),
]);

pub(super) const OPEN: Shape = Shape::Object(&[
    Field::Required("action", Shape::OneOf(&["open"])),
    Field::Optional("url", URL),
    Field::Optional("urls", Shape::List(&URL, 1, 16)),
    Field::Optional("from", Shape::Whole(0, u32::MAX as u64)),
]);

pub(super) const ANSWER: Shape = Shape::Object(&[
    Field::Required("action", Shape::OneOf(&["answer"])),
    Field::Required("output", output::RESEARCH),
]);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum ToolResult {
    Search {
        query: String,
        results: Vec<SearchResult>,
    },
    Open(Box<OpenedSlice>),
    OpenMany {
        pages: Vec<PageResult>,
    },
    Error {
        code: ErrorCode,
        message: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        errors: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchResult {
    pub n: u32,
    pub title: String,
    pub url: String,
    pub snippet: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    /// Those above the snippet, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenedSlice {
    pub url: String,
    pub evidence_id: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub from: u32,
    pub chars: u32,
    pub total_chars: u32,
    /// Whether the page goes on after this slice.
    pub truncated: bool,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    /// Where the slice starts, with the headings above it.
    #[serde(default, skip_serializing_if = "Location::is_empty")]
    pub location: Location,
    /// Those that start after its first passage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<Section>,
}

/// Where the headings above the text change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    /// The characters of the page before it.
    pub from: u32,
    /// Outermost first.
    pub headings: Vec<String>,
}

impl Section {
    pub(super) fn all_in(slice: &Slice) -> Vec<Self> {
        let pairs = slice.passages.iter().zip(slice.placed().skip(1));
        pairs
            .filter(|(before, (_, it))| before.location.headings != it.location.headings)
            .map(|(_, (from, it))| Self { from, headings: it.location.headings.to_vec() })
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PageResult {
    Page(Box<OpenedSlice>),
    Error { url: String, error: String },
}

coded_enum!(ErrorCode {
    BudgetSearches = 1 "BUDGET_SEARCHES",
    BudgetOpens = 2 "BUDGET_OPENS",
    BudgetTurns = 3 "BUDGET_TURNS",
    UrlNotSeen = 4 "URL_NOT_SEEN",
    OpenFailed = 5 "OPEN_FAILED",
    SearchFailed = 6 "SEARCH_FAILED",
    InvalidAction = 7 "INVALID_ACTION",
    InvalidAnswer = 8 "INVALID_ANSWER",
    ResearchRequired = 9 "RESEARCH_REQUIRED",
    ChallengeRequired = 10 "CHALLENGE_REQUIRED",
    CorroborationRequired = 11 "CORROBORATION_REQUIRED",
});
