//! A scripted juror. It keeps every rule of the protocol, and reads nothing into the evidence.

use std::collections::BTreeSet;

use openverdict_protocol::{
    debate::{DebateInput, TableInput},
    juror::{
        ErrorCode, Message, OpenedSlice, PageResult, ResearchInput, SearchResult, Speaker,
        ToolResult,
    },
    text::head,
    vote::Outcome,
    web,
};
use serde_json::{Value, json};

const QUERY_CHARS: usize = 180;
const QUOTE_CHARS: usize = 160;
const SITES_OPENED: usize = 3;

/// What a conversation was opened with.
pub(crate) enum Input {
    Research(Box<ResearchInput>),
    Debate(Box<DebateInput>),
    TableVote(Box<TableInput>),
    /// Anything else, such as a weather probe.
    Other,
}

impl Input {
    pub(crate) fn of(messages: &[Message]) -> Self {
        let text = messages.get(1).map_or("", |message| &message.content);
        (serde_json::from_str(text).map(Self::Research))
            .or_else(|_| serde_json::from_str(text).map(Self::Debate))
            .or_else(|_| serde_json::from_str(text).map(Self::TableVote))
            .unwrap_or(Self::Other)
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
    match input {
        Input::Research(input) => research(&input.claim.statement, &messages[2..], vote),
        Input::Debate(input) => speech(input, vote),
        Input::TableVote(input) => ballot(vote, &[&input.evidence_manifest.items[0].evidence_id]),
        Input::Other => json!({ "ok": true }),
    }
    .to_string()
}

fn research(statement: &str, messages: &[Message], vote: Outcome) -> Value {
    use ErrorCode::*;

    let told = messages.iter().filter(|message| message.role == Speaker::User);
    let results: Vec<ToolResult> = told
        .filter_map(|message| serde_json::from_str(&message.content).ok())
        .filter(|result| {
            !matches!(result, ToolResult::Error { code: InvalidAction | InvalidAnswer, .. })
        })
        .collect();
    let pages: Vec<&OpenedSlice> = results.iter().flat_map(pages_in).collect();
    let search = |prefix, intent| {
        let query = format!("{prefix}{}", head(statement, QUERY_CHARS));
        json!({ "action": "search", "query": query, "intent": intent })
    };
    match &results[..] {
        [] => search("", "support"),
        [ToolResult::Search { results: hits, .. }] if !hits.is_empty() => {
            let mut sites = BTreeSet::new();
            let spread = hits.iter().filter(|hit| sites.insert(web::site(&hit.url)));
            let urls: Vec<_> = spread.take(SITES_OPENED).map(|hit| &hit.url).collect();
            json!({ "action": "open", "urls": urls })
        }
        [_, ToolResult::OpenMany { .. }] => search("doubts: ", "challenge"),
        [_, _, ToolResult::Search { results: hits, .. }] if !hits.is_empty() => {
            let is_new = |hit: &&SearchResult| {
                pages.iter().all(|page| Some(&page.url) != web::normal_url(&hit.url).as_ref())
            };
            json!({ "action": "open", "url": hits.iter().find(is_new).unwrap_or(&hits[0]).url })
        }
        [
            ..,
            ToolResult::Error {
                code: ResearchRequired | ChallengeRequired | CorroborationRequired,
                ..
            },
        ] => answer(Outcome::Unsure, &pages),
        _ => answer(vote, &pages),
    }
}

fn pages_in(result: &ToolResult) -> Vec<&OpenedSlice> {
    match result {
        ToolResult::Open(slice) => vec![slice],
        ToolResult::OpenMany { pages } => pages
            .iter()
            .filter_map(|page| match page {
                PageResult::Page(slice) => Some(&**slice),
                PageResult::Error { .. } => None,
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn answer(vote: Outcome, pages: &[&OpenedSlice]) -> Value {
    let mut output = ballot(vote, &pages.iter().map(|page| &page.reference).collect::<Vec<_>>());
    output["citations"] = pages
        .iter()
        .map(|page| json!({ "evidenceId": page.reference, "url": page.url, "quote": quote(&page.text) }))
        .collect();
    json!({ "action": "answer", "output": output })
}

/// The start of the longest line, in whole words.
fn quote(text: &str) -> &str {
    let line = text.lines().max_by_key(|line| line.len()).unwrap_or_default();
    let cut = head(line, QUOTE_CHARS);
    cut.rsplit_once(' ').filter(|_| cut.len() < line.len()).map_or(cut, |(words, _)| words)
}

fn ballot(vote: Outcome, ids: &[&String]) -> Value {
    let (evidence_for, evidence_against, assessment) = match vote {
        Outcome::Yes => (ids, &[][..], "SUPPORTS"),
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

fn speech(input: &DebateInput, stance: Outcome) -> Value {
    json!({
        "answering": input.answer_seat,
        "theirPoint": input.answer_seat.map_or("", |_| "They follow their own script."),
        "analysis": "This turn is scripted.",
        "question": null,
        "position": format!("The script says {stance}."),
        "stance": stance,
        "confidenceBps": confidence_bps(stance),
        "citations": input.allowed_citations.last().as_slice(),
    })
}

fn confidence_bps(vote: Outcome) -> u16 {
    if vote == Outcome::Unsure { 5_000 } else { 9_000 }
}
