//! Reads a seat's task, and what it has learnt so far, out of its messages.

use openverdict_protocol::debate::{DebateInput, TableInput};
use openverdict_protocol::juror::{
    Action, Intent, Message, OpenedSlice, PageResult, ResearchInput, ToolPolicy, ToolResult,
};
use openverdict_protocol::web::normal_url;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::Error;

pub(crate) enum Conversation {
    Research(Box<Notes>),
    Debate(Box<DebateInput>),
    Table(Box<TableInput>),
}

/// A research run so far.
pub(crate) struct Notes {
    pub(crate) input: ResearchInput,
    pub(crate) policy: ToolPolicy,
    pub(crate) turns: usize,
    /// Searches that were asked for, whether or not they worked.
    pub(crate) searches: usize,
    /// Whether a challenge search worked.
    pub(crate) challenged: bool,
    pub(crate) leads: Vec<Lead>,
    /// The normal URLs that were asked for, whether or not they opened.
    pub(crate) tried: Vec<String>,
    /// The same, as they were written.
    pub(crate) links: Vec<String>,
    pub(crate) pages: Vec<OpenedSlice>,
    pub(crate) refused_answers: usize,
}

/// A search result.
pub(crate) struct Lead {
    /// As the search gave it, which may say where to start reading.
    pub(crate) link: String,
    /// The page's normal URL.
    pub(crate) url: String,
    pub(crate) title: String,
    pub(crate) snippet: String,
    pub(crate) headings: Vec<String>,
    pub(crate) published_at: Option<String>,
    pub(crate) intent: Intent,
}

impl Conversation {
    pub(crate) fn read(messages: &[Message]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Marks {
            round_one_record: Option<IgnoredAny>,
            prior_round: Option<IgnoredAny>,
        }

        let [system, input, exchanges @ ..] = messages else {
            return Err(Error::Conversation("it has no input".into()));
        };
        let marks: Marks = parse(&input.content)?;
        Ok(if marks.round_one_record.is_some() {
            Self::Debate(parse(&input.content)?)
        } else if marks.prior_round.is_some() {
            Self::Table(parse(&input.content)?)
        } else {
            Self::Research(Box::new(Notes::read(system, input, exchanges)?))
        })
    }

    pub(crate) fn statement(&self) -> &str {
        match self {
            Self::Research(notes) => &notes.input.claim.statement,
            Self::Debate(input) => &input.statement,
            Self::Table(input) => &input.claim.statement,
        }
    }
}

impl Notes {
    pub(crate) fn new(input: ResearchInput, policy: ToolPolicy) -> Self {
        Self {
            input,
            policy,
            turns: 0,
            searches: 0,
            challenged: false,
            leads: Vec::new(),
            tried: Vec::new(),
            links: Vec::new(),
            pages: Vec::new(),
            refused_answers: 0,
        }
    }

    fn read(system: &Message, input: &Message, exchanges: &[Message]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct LastLine {
            budgets: ToolPolicy,
        }

        let LastLine { budgets } = parse(system.content.lines().last().unwrap_or_default())?;
        let mut notes = Self::new(parse(&input.content)?, budgets);
        let (exchanges, []) = exchanges.as_chunks() else {
            return Err(Error::Conversation("its last reply has no result".into()));
        };
        for [action, result] in exchanges {
            notes.add(parse(&action.content)?, parse(&result.content)?);
        }
        Ok(notes)
    }

    pub(crate) fn add(&mut self, action: Action, result: ToolResult) {
        self.turns += 1;
        match (action, result) {
            (Action::Search { intent, .. }, ToolResult::Search { results, .. }) => {
                self.searches += 1;
                self.challenged |= intent == Intent::Challenge;
                self.leads.extend(results.into_iter().filter_map(|hit| {
                    let url = normal_url(&hit.url)?;
                    Some(Lead {
                        link: hit.url,
                        url,
                        title: hit.title,
                        snippet: hit.snippet,
                        headings: hit.headings,
                        published_at: hit.published_at,
                        intent,
                    })
                }));
            }
            (Action::Search { .. }, _) => self.searches += 1,
            (Action::Open { url, urls, .. }, result) => {
                let asked = url.into_iter().chain(urls.into_iter().flatten());
                self.links.extend(asked.clone());
                self.tried.extend(asked.map(|link| normal_url(&link).unwrap_or(link)));
                self.pages.extend(opened_pages(result));
            }
            (Action::Answer { .. }, _) => self.refused_answers += 1,
        }
    }

    /// Whether a search with this intent returned the page at `url`.
    pub(crate) fn is_on_side(&self, url: &str, intent: Intent) -> bool {
        self.leads.iter().any(|lead| lead.intent == intent && lead.url == url)
    }
}

fn opened_pages(result: ToolResult) -> Vec<OpenedSlice> {
    let opened = |page| match page {
        PageResult::Page(page) => Some(*page),
        PageResult::Error { .. } => None,
    };
    match result {
        ToolResult::Open(page) => vec![*page],
        ToolResult::OpenMany { pages } => pages.into_iter().filter_map(opened).collect(),
        ToolResult::Search { .. } | ToolResult::Error { .. } => Vec::new(),
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|error| Error::Conversation(error.to_string()))
}
