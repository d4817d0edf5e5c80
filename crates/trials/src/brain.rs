//! A scripted juror. It keeps every rule of the protocol, and reads nothing into the evidence.

use std::collections::BTreeSet;

use openverdict_protocol::{
    debate::{DebateBrief, DebateInput, TableInput},
    juror::{ErrorCode, Message, ResearchBrief, ResearchInput, Role, SearchResult, Speaker},
    text::head,
    vote::Outcome,
    web,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Task;

const QUERY_CHARS: usize = 180;
const QUOTE_CHARS: usize = 160;
const SITES_OPENED: usize = 3;

/// What a conversation was opened with, under a manifest of either version.
pub(crate) struct Input {
    pub(crate) task: Task,
    pub(crate) role: Role,
    pub(crate) statement: String,
    /// In research, the names of the jury and of the run.
    pub(crate) run: [String; 2],
    /// From 0.
    pub(crate) seat: usize,
    pub(crate) exchange: usize,
    answer_seat: Option<u8>,
    /// Evidence that it may cite in the second round.
    cites: Vec<String>,
    /// Present for a guided seat.
    pages: Option<Vec<Page>>,
}

/// A tool's result.
#[derive(Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
enum Told {
    Search {
        results: Vec<SearchResult>,
    },
    #[serde(alias = "open_many")]
    Open {
        #[serde(default)]
        pages: Vec<Page>,
        #[serde(flatten)]
        page: Page,
    },
    Error {
        code: ErrorCode,
    },
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Page {
    url: String,
    passages: Map<String, Value>,
    /// These two are of version 1.
    r#ref: String,
    text: String,
}

impl Input {
    pub(crate) fn of(messages: &[Message]) -> Self {
        let json = messages.get(1).and_then(|it| serde_json::from_str(&it.content).ok());
        let json: Value = json.unwrap_or_default();
        let statement = json["statement"].as_str().or(json["claim"]["statement"].as_str());
        let blank = |task, role| Self {
            task,
            role,
            statement: statement.unwrap_or_default().into(),
            run: Default::default(),
            seat: 0,
            exchange: 0,
            answer_seat: None,
            cites: Vec::new(),
            pages: None,
        };
        if let Ok(brief) = ResearchBrief::deserialize(&json) {
            let pages = Vec::deserialize(&json["pages"]).ok();
            Self { run: [brief.jury, brief.run], pages, ..blank(Task::Research, brief.role) }
        } else if let Ok(brief) = DebateBrief::deserialize(&json) {
            Self {
                seat: usize::from(brief.your_seat) - 1,
                exchange: brief.exchange.map_or(0, |it| usize::from(it) - 1),
                answer_seat: brief.answer_seat,
                cites: brief.evidence.into_iter().take(1).map(|it| it.id).collect(),
                ..blank(brief.exchange.map_or(Task::TableVote, |_| Task::Debate), brief.role)
            }
        } else if let Ok(input) = ResearchInput::deserialize(&json) {
            let run = [input.evidence_manifest.root.to_string(), input.run_id.to_string()];
            Self { run, ..blank(Task::Research, input.agent_role) }
        } else if let Ok(mut input) = DebateInput::deserialize(&json) {
            Self {
                seat: input.own.seat_index.into(),
                exchange: usize::from(input.exchange) - 1,
                answer_seat: input.answer_seat,
                cites: input.allowed_citations.pop().into_iter().collect(),
                ..blank(Task::Debate, input.own.role)
            }
        } else if let Ok(mut input) = TableInput::deserialize(&json) {
            let cites = vec![input.evidence_manifest.items.remove(0).evidence_id];
            Self {
                seat: input.own.seat.seat_index.into(),
                cites,
                ..blank(Task::TableVote, input.agent_role)
            }
        } else {
            blank(Task::Probe, Role::Investigator)
        }
    }
}

/// The next reply of a juror who is headed for `vote`, in research, a debate or a table vote.
///
/// Research takes five replies: search, open, challenge, open, answer. If the sources cannot back
/// a YES or NO, the answer is refused once and then becomes UNSURE.
pub fn scripted_reply(messages: &[Message], vote: Outcome) -> String {
    reply_to(&Input::of(messages), messages, vote)
}

pub(crate) fn reply_to(input: &Input, messages: &[Message], vote: Outcome) -> String {
    match (input.task, &input.pages) {
        (Task::Research, Some(pages)) => {
            reading(pages, if messages.len() > 2 { Outcome::Unsure } else { vote })
        }
        (Task::Research, None) => research(&input.statement, &messages[2..], vote),
        (Task::Debate, _) => speech(input, vote),
        (Task::TableVote, _) => ballot(vote, &input.cites),
        (Task::Probe, _) => json!({ "ok": true }),
    }
    .to_string()
}

fn research(statement: &str, messages: &[Message], vote: Outcome) -> Value {
    use ErrorCode::*;

    let told = messages.iter().filter(|message| message.role == Speaker::User);
    let results: Vec<Told> = told
        .filter_map(|message| serde_json::from_str(&message.content).ok())
        .filter(|result| !matches!(result, Told::Error { code: InvalidAction | InvalidAnswer, .. }))
        .skip_while(|result| matches!(result, Told::Error { code: ResearchRequired, .. }))
        .collect();
    let pages: Vec<Page> = results.iter().flat_map(pages_in).collect();
    let search = |prefix, intent| {
        let query = format!("{prefix}{}", head(statement, QUERY_CHARS));
        json!({ "action": "search", "query": query, "intent": intent })
    };
    match &results[..] {
        [] => search("", "support"),
        [Told::Search { results: hits, .. }] if !hits.is_empty() => {
            let mut sites = BTreeSet::new();
            let spread = hits.iter().filter(|hit| sites.insert(web::site(&hit.url)));
            let urls: Vec<_> = spread.take(SITES_OPENED).map(|hit| &hit.url).collect();
            json!({ "action": "open", "urls": urls })
        }
        [_, Told::Open { .. }] => search("doubts: ", "challenge"),
        [_, _, Told::Search { results: hits, .. }] if !hits.is_empty() => {
            let is_new = |hit: &&SearchResult| {
                pages.iter().all(|page| Some(&page.url) != web::normal_url(&hit.url).as_ref())
            };
            json!({ "action": "open", "url": hits.iter().find(is_new).unwrap_or(&hits[0]).url })
        }
        [
            ..,
            Told::Error {
                code: ResearchRequired | ChallengeRequired | CorroborationRequired, ..
            },
        ] => answer(Outcome::Unsure, &pages),
        _ => answer(vote, &pages),
    }
}

/// Each with its name and its text, whichever way it was told.
fn pages_in(result: &Told) -> Vec<Page> {
    let Told::Open { pages, page } = result else { return Vec::new() };
    let whole = |page: &Page| match page.passages.keys().next() {
        Some(name) => Some(Page {
            r#ref: name.split('.').next()?.into(),
            text: page.passages.values().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
            ..page.clone()
        }),
        None => Some(page.clone()).filter(|it| !it.text.is_empty()),
    };
    pages.iter().chain([page]).filter_map(whole).collect()
}

/// In the specification's form, with its quotes written out.
fn answer(vote: Outcome, pages: &[Page]) -> Value {
    let mut output = ballot(vote, &pages.iter().map(|page| page.r#ref.clone()).collect::<Vec<_>>());
    output["citations"] = pages
        .iter()
        .map(
            |page| json!({ "evidenceId": page.r#ref, "url": page.url, "quote": quote(&page.text) }),
        )
        .collect();
    json!({ "action": "answer", "output": output })
}

/// A guided seat's ballot, which names the first passage of each page.
fn reading(pages: &[Page], vote: Outcome) -> Value {
    json!({
        "reasoning": format!("This scripted juror was told to vote {vote}."),
        "evidence": pages.iter().filter_map(|page| page.passages.keys().next()).collect::<Vec<_>>(),
        "counterEvidenceSummary": "A scripted juror weighs no counter-evidence.",
        "outcome": vote,
        "confidenceBps": confidence_bps(vote),
    })
}

/// The start of the longest line, in whole words.
fn quote(text: &str) -> &str {
    let line = text.lines().max_by_key(|line| line.len()).unwrap_or_default();
    let cut = head(line, QUOTE_CHARS);
    cut.rsplit_once(' ').filter(|_| cut.len() < line.len()).map_or(cut, |(words, _)| words)
}

fn ballot(vote: Outcome, ids: &[String]) -> Value {
    let (evidence_for, evidence_against, assessment) = match vote {
        Outcome::Yes | Outcome::Option(_) => (ids, &[][..], "SUPPORTS"),
        Outcome::No => (&[][..], ids, "CONTRADICTS"),
        Outcome::Unsure => (&[][..], &[][..], "INSUFFICIENT"),
    };
    json!({
        "outcome": vote,
        "confidenceBps": confidence_bps(vote),
        "evidenceFor": evidence_for,
        "evidenceAgainst": evidence_against,
        "unsupportedClaims": [],
        "decisiveEvidence": &ids[..ids.len().min(1)],
        "reasoning": format!("This scripted juror was told to vote {vote}."),
        "publicReasoningTrace": [{
            "check": "What the script says",
            "evidenceIds": ids,
            "assessment": assessment,
            "finding": format!("The script says {vote}."),
        }],
        "counterEvidenceSummary": "A scripted juror weighs no counter-evidence.",
    })
}

fn speech(input: &Input, stance: Outcome) -> Value {
    json!({
        "answering": input.answer_seat,
        "theirPoint": input.answer_seat.map_or("", |_| "They follow their own script."),
        "analysis": "This turn is scripted.",
        "question": null,
        "position": format!("The script says {stance}."),
        "stance": stance,
        "confidenceBps": confidence_bps(stance),
        "citations": input.cites,
    })
}

fn confidence_bps(vote: Outcome) -> u16 {
    if vote == Outcome::Unsure { 5_000 } else { 9_000 }
}
