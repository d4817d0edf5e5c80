//! Round one: what each reply of a researching juror leads to.

use super::{
    Action, ErrorCode, FailureStatus, FeedError, Intent, Need, Observation, Output, Seen,
    StepAction, StepResult, ToolResult, action,
    answer::{self, Rejection},
    reply::Reply,
    tools::{Moment, Target, Tools},
};
use crate::text::Texts;

/// What a run does after an observation.
pub(super) enum Progress {
    /// A tool must run before the model hears anything.
    Waiting,
    Tell(ToolResult),
    Reject(Rejection),
    Vote(Output),
}

enum Pending {
    Search { query: String, intent: Intent },
    Open { targets: Vec<Target>, as_batch: bool },
}

pub(super) struct Research {
    pub(super) tools: Tools,
    pending: Option<Pending>,
}

impl Research {
    pub(super) fn new(tools: Tools) -> Self {
        Self { tools, pending: None }
    }

    pub(super) fn tool_need(&self) -> Option<Need<'_>> {
        Some(match self.pending.as_ref()? {
            Pending::Search { query, intent } => Need::Search {
                query,
                intent: *intent,
                limit: self.tools.policy.results_per_search.into(),
            },
            Pending::Open { targets, .. } => return self.tools.need(targets),
        })
    }

    pub(super) fn on_reply(&mut self, reply: &Reply, observation: &Observation) -> Progress {
        self.tools.transcript.counts.turns += 1;
        self.tools.moment = Moment {
            request_id: reply.request_id.clone(),
            started_at_ms: observation.started_at_ms,
            completed_at_ms: observation.completed_at_ms,
        };
        self.act(reply).unwrap_or_else(|rejection| {
            let Rejection { code, message, errors, .. } = &rejection;
            let action = match code {
                ErrorCode::InvalidAction | ErrorCode::BudgetTurns => StepAction::Invalid,
                _ => StepAction::Answer,
            };
            let result =
                StepResult::Error { code: *code, message: message.clone(), errors: errors.clone() };
            self.tools.step(action, result, None);
            Progress::Reject(rejection)
        })
    }

    pub(super) fn on_tool(
        &mut self,
        observation: &Observation,
        texts: &Texts,
    ) -> Result<Progress, FeedError> {
        self.tools.moment.completed_at_ms = observation.completed_at_ms;
        let result = match (self.pending.take(), &observation.seen) {
            (Some(Pending::Search { query, intent }), Seen::Search(found)) => {
                self.tools.searched(query, intent, found)
            }
            (Some(Pending::Open { mut targets, as_batch }), Seen::Pages(pages)) => {
                self.tools.fetched(&mut targets, pages, texts)?;
                self.tools.opened(targets, as_batch)
            }
            _ => return Err(FeedError::Unexpected),
        };
        Ok(Progress::Tell(result))
    }

    fn act(&mut self, reply: &Reply) -> Result<Progress, Rejection> {
        match read_action(reply)? {
            Action::Answer { output } => {
                let accepted = answer::research(output, &self.tools)?;
                self.tools.transcript.citations = accepted.citations;
                self.tools.step(
                    StepAction::Answer,
                    StepResult::Answer { dropped: accepted.dropped },
                    None,
                );
                Ok(Progress::Vote(accepted.output))
            }
            _ if self.tools.transcript.counts.turns >= self.tools.policy.max_turns.into() => {
                Err(Rejection {
                    code: ErrorCode::BudgetTurns,
                    status: FailureStatus::InvalidSchema,
                    message: "No turns are left for research. Answer now.".into(),
                    errors: Vec::new(),
                })
            }
            Action::Search { query, intent } => Ok(self.search(query, intent)),
            Action::Open { url: Some(url), urls: None, from } => self.open(&[url], from, false),
            Action::Open { url: None, urls: Some(urls), from } => self.open(&urls, from, true),
            Action::Open { .. } => {
                Err(Rejection::action(vec!["open takes either url or urls".into()]))
            }
        }
    }

    fn search(&mut self, query: String, intent: Intent) -> Progress {
        if self.tools.transcript.counts.searches >= self.tools.policy.max_searches.into() {
            let action = StepAction::Search { query, intent };
            return Progress::Tell(self.tools.error(
                action,
                ErrorCode::BudgetSearches,
                "No searches are left.",
            ));
        }
        self.pending = Some(Pending::Search { query, intent });
        Progress::Waiting
    }

    fn open(
        &mut self,
        urls: &[String],
        from: Option<u32>,
        as_batch: bool,
    ) -> Result<Progress, Rejection> {
        let limit = self.tools.policy.max_opens_per_turn;
        let repeats = (1..urls.len()).any(|index| urls[..index].contains(&urls[index]));
        if urls.len() > limit.into() || repeats {
            return Err(Rejection::action(vec![format!(
                "$.urls must be at most {limit} different URLs"
            )]));
        }
        let targets = self.tools.targets(urls, from);
        if self.tools.need(&targets).is_none() {
            return Ok(Progress::Tell(self.tools.opened(targets, as_batch)));
        }
        self.pending = Some(Pending::Open { targets, as_batch });
        Ok(Progress::Waiting)
    }
}

fn read_action(reply: &Reply) -> Result<Action, Rejection> {
    let json = reply.json("action").map_err(|flaw| Rejection::action(vec![flaw.into()]))?;
    match json.value["action"].as_str() {
        Some("search") => action::SEARCH.read(&json).map_err(Rejection::action),
        Some("open") => action::OPEN.read(&json).map_err(Rejection::action),
        Some("answer") => action::ANSWER
            .read(&json)
            .map_err(|errors| Rejection::answer(FailureStatus::InvalidSchema, errors)),
        _ => Err(Rejection::action(vec!["$.action must be one of search, open, answer".into()])),
    }
}
