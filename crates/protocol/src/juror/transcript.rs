//! The step-by-step account of a research run, and the two-sided rules that are read off it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Citation, ErrorCode, Intent, SearchResult, ToolPolicy};
use crate::{Hash, Id, slice::Location, versions::SuffixList, web};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transcript {
    pub version: u32,
    pub run_id: Id,
    pub provider: String,
    pub policy_hash: Hash,
    pub steps: Vec<Step>,
    pub opened: Vec<Opened>,
    pub citations: Vec<CheckedCitation>,
    pub counts: Counts,
}

impl Transcript {
    /// The results of each completed search with this intent.
    pub fn searches(&self, wanted: Intent) -> impl Iterator<Item = &[SearchResult]> {
        self.steps.iter().filter_map(move |step| match (&step.action, &step.result) {
            (StepAction::Search { intent, .. }, StepResult::Search { results })
                if *intent == wanted =>
            {
                Some(&results[..])
            }
            _ => None,
        })
    }

    /// The intents of the searches that returned `url`, support first.
    pub fn sides_of(&self, url: &str) -> Vec<Intent> {
        let returned = |intent: &Intent| {
            let mut results = self.searches(*intent).flatten();
            results.any(|result| web::normal_url(&result.url).as_deref() == Some(url))
        };
        Intent::ALL.iter().copied().filter(returned).collect()
    }

    /// Whether enough of one side's results were opened. Only a challenge may come up empty.
    pub fn has_read_side(&self, side: Intent, policy: &ToolPolicy) -> bool {
        let opened = self.opened.iter().filter(|page| page.sides.contains(&side)).count();
        let waived = side == Intent::Challenge && self.searches(side).all(<[_]>::is_empty);
        waived || opened >= policy.min_opens_per_side.into()
    }

    pub fn page(&self, evidence_id: &str) -> Option<&Opened> {
        self.opened.iter().find(|page| page.evidence_id == evidence_id)
    }

    /// The sites of the searched-for pages on which validated `citations` have a quote, leaving
    /// out those that `checked` marks as copies.
    pub fn quoted_sites(
        &self,
        citations: &[Citation],
        checked: &[CheckedCitation],
        suffix_list: SuffixList,
    ) -> BTreeSet<String> {
        let is_copy = |index: usize| checked.get(index).is_some_and(|it| it.copy_of.is_some());
        citations
            .iter()
            .enumerate()
            .filter_map(|(index, citation)| (!is_copy(index)).then_some(citation))
            .filter(|citation| !citation.quote.is_empty())
            .filter_map(|citation| self.page(&citation.evidence_id))
            .filter(|page| page.origin == Origin::Search)
            .filter_map(|page| suffix_list.site(&page.final_url))
            .collect()
    }
}

/// One action and its result. Opening several URLs at once is one step for each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub index: u32,
    pub turn: u32,
    pub started_at_ms: u64,
    pub completed_at_ms: u64,
    pub model_request_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<Batch>,
    pub action: StepAction,
    pub result: StepResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    pub size: u32,
    /// From 1.
    pub position: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum StepAction {
    Search { query: String, intent: Intent },
    Open { url: String, from: u32 },
    Answer,
    Invalid,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum StepResult {
    Search {
        results: Vec<SearchResult>,
    },
    Open {
        evidence_id: String,
        from: u32,
        chars: u32,
    },
    Error {
        code: ErrorCode,
        message: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        errors: Vec<String>,
    },
    /// An accepted answer. `dropped` is prose that stood in `unsupportedClaims`.
    Answer {
        dropped: Vec<String>,
    },
}

coded_enum!(Origin { Search = 1 "SEARCH", Submitted = 2 "SUBMITTED" });

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub evidence_id: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub url: String,
    pub final_url: String,
    pub origin: Origin,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub content_hash: Hash,
    pub canonical_hash: Hash,
    pub total_chars: u32,
    pub sides: Vec<Intent>,
}

/// A citation of the accepted answer, with its quote as the model wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckedCitation {
    #[serde(flatten)]
    pub citation: Citation,
    pub found: bool,
    #[serde(default, skip_serializing_if = "Location::is_empty")]
    pub location: Location,
    /// The URL of an earlier quote, if this one is from a copy of its article.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_of: Option<String>,
}

/// A search or an open that fails costs a turn, but is not counted against its own budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub searches: u32,
    pub challenge_searches: u32,
    pub opens: u32,
    pub turns: u32,
}
