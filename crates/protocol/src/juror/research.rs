//! Round one: what each reply of a researching juror leads to.

use super::{
    Action, ErrorCode, Excerpt, Failure, FailureStatus, FeedError, Intent, Need, Observation,
    Output, ResearchInput, Seen, StepAction, StepResult, ToolPolicy, ToolResult, action,
    answer::{self, Rejection},
    chat::Chat,
    reply::Reply,
    tools::{Moment, Target, Tools},
};
use crate::{
    evidence::Fetched,
    text::{Texts, head},
    versions::Conversation,
};

/// Does a guided seat's research: from its steps so far to the next. It must be pure, and must come
/// to [`Guidance::Read`] within the policy's turns.
pub type Guide = fn(&ResearchInput, &ToolPolicy, &[(Action, ToolResult)]) -> Guidance;

pub enum Guidance {
    /// A search or an open.
    Act(Action),
    /// Research is over, and the model is shown these.
    Read(Vec<Excerpt>),
}

/// What a run does after an observation.
pub(super) enum Progress {
    /// A tool must run before the model hears anything.
    Waiting,
    /// The model's first message.
    Brief(String),
    Tell(ToolResult),
    Reject(Rejection),
    Vote(Output),
    Fail(Failure),
}

enum Pending {
    Search { query: String, intent: Intent },
    Open { targets: Vec<Target>, as_batch: bool },
}

pub(super) struct Research {
    pub(super) tools: Tools,
    /// Absent for a seat that is sent the specification's messages.
    pub(super) chat: Option<Chat>,
    /// Present until a guided seat's research is over.
    guided: Option<Guided>,
    pending: Option<Pending>,
}

struct Guided {
    guide: Guide,
    input: ResearchInput,
    steps: Vec<(Action, ToolResult)>,
    /// The action that awaits its result.
    latest: Option<Action>,
}

impl Research {
    /// `guide` is present for a guided seat, which has a `chat`.
    pub(super) fn start(
        tools: Tools,
        input: ResearchInput,
        chat: Option<Chat>,
        guide: Option<Guide>,
    ) -> (Self, Progress) {
        let brief = match &chat {
            Some(chat) => chat.opening(&tools),
            None => crate::canonical::to_string(&input),
        };
        let guided = guide.map(|guide| Guided { guide, input, steps: Vec::new(), latest: None });
        let mut research = Self { tools, chat, guided, pending: None };
        let progress = research.follow_guide(None).unwrap_or(Progress::Brief(brief));
        (research, progress)
    }

    /// Takes the guide's steps until a tool must run or the model must read. Nothing if there is no guide.
    fn follow_guide(&mut self, mut result: Option<ToolResult>) -> Option<Progress> {
        loop {
            let Guided { guide, input, steps, latest } = self.guided.as_mut()?;
            steps.extend(latest.take().zip(result));
            let action = match guide(input, &self.tools.policy, steps) {
                Guidance::Act(action) => latest.insert(action).clone(),
                Guidance::Read(excerpts) => {
                    self.guided = None;
                    return Some(Progress::Brief(
                        self.chat.as_mut()?.reading(&excerpts, &self.tools),
                    ));
                }
            };
            self.tools.transcript.counts.turns += 1;
            match self.act(action) {
                Ok(Progress::Tell(told)) => result = Some(told),
                Ok(progress) => return Some(progress),
                Err(refused) => return Some(Progress::Fail(Failure::provider(refused.message))),
            }
        }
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
        let action = match &mut self.chat {
            Some(chat) => chat.action(reply, &self.tools),
            None => read_action(reply),
        };
        action.and_then(|action| self.act(action)).unwrap_or_else(|rejection| {
            self.chat.iter_mut().for_each(|chat| chat.refused(&rejection));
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
        if self.guided.is_some() {
            self.tools.moment.started_at_ms = observation.started_at_ms;
        }
        let result = match (self.pending.take(), &observation.seen) {
            (Some(Pending::Search { query, intent }), Seen::Search(found)) => {
                let result = self.tools.searched(query, intent, found);
                if let (Fetched::Error(cause), true) = (found, self.fails_in_outage()) {
                    let message = format!("the search is not answering: {}", head(cause, 300));
                    return Ok(Progress::Fail(Failure::provider(message)));
                }
                result
            }
            (Some(Pending::Open { mut targets, as_batch }), Seen::Pages(pages)) => {
                self.tools.fetched(&mut targets, pages, texts)?;
                self.tools.opened(targets, as_batch)
            }
            _ => return Err(FeedError::Unexpected),
        };
        Ok(match self.guided {
            Some(_) => self.follow_guide(Some(result)).expect("it has a guide"),
            None => Progress::Tell(result),
        })
    }

    /// Under `conversation-v1` a seat went on, and its UNSURE passed for a finding.
    fn fails_in_outage(&self) -> bool {
        self.tools.behaviour.conversation != Conversation::V1
    }

    fn act(&mut self, action: Action) -> Result<Progress, Rejection> {
        match action {
            Action::Answer { output } => {
                // Before the deadline, a page of results need not exist yet.
                if let Some(cause) = self
                    .tools
                    .unread_source()
                    .filter(|_| self.tools.resolution.open_until.is_none())
                {
                    let message = format!("the binding source could not be read: {cause}");
                    return Ok(Progress::Fail(Failure::provider(message)));
                }
                let is_by_default = self.tools.resolution.otherwise == Some(output.outcome);
                let accepted = answer::research(output, &self.tools)?;
                if let Some((url, cause)) = self.tools.outage()
                    && self.fails_in_outage()
                    && (is_by_default || !self.tools.could_decide())
                {
                    let message =
                        format!("too few pages could be read; {}: {cause}", head(url, 200));
                    return Ok(Progress::Fail(Failure::provider(message)));
                }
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
