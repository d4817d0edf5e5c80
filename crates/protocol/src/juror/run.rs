//! The conversation that both kinds of run share: turns, repairs, the deadline and the record.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Bundle, Call, Ending, ErrorCode, Failure, FailureRecord, FailureStatus, Guide, Intent,
    Manifest, Message, Observation, Output, Request, ResearchInput, RunRecord, Seen, Speaker,
    ToolResult, Transcript,
    answer::{self, Rejection},
    chat::{self, Chat, MAX_UNBACKED_VOTES, Mends, Names},
    no_tools_hash, output,
    reply::Reply,
    research::{Progress, Research},
    tools::Tools,
};
use crate::{
    Hash, Id, canonical,
    claim::Docket,
    debate::{DebateBrief, Table},
    evidence::{EvidenceManifest, Source},
    slice::Span,
    text::{MissingText, Texts},
    versions::{Behaviour, UnknownVersion},
    vote::{Outcome, Phase},
};

/// How often one kind of rejection is sent back before the run fails.
const MAX_REPAIRS: u32 = 2;
/// Seats stop this long before the commit deadline, to leave time to seal and commit.
const COMMIT_MARGIN_MS: u64 = 60_000;
/// Stands for a blank reply in the conversation, because some hosts refuse a blank message.
const BLANK_REPLY: &str = "(no reply)";

/// A seat in a round, as the ledger has it.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub attempt_id: Id,
    pub jury_seat_id: Id,
    pub agent_profile_id: Id,
    /// In the jury, from 0.
    pub position: usize,
    pub phase: Phase,
    pub evidence_root: Hash,
    pub commit_deadline_ms: u64,
    /// [That](crate::rules::Ladder::multiplier) of the claim's deadlines.
    pub multiplier: u64,
    pub manifest: Arc<Manifest>,
}

impl Assignment {
    pub fn run_id(&self) -> Id {
        run_id(self.attempt_id, self.jury_seat_id, self.phase)
    }
}

pub fn run_id(attempt_id: Id, jury_seat_id: Id, phase: Phase) -> Id {
    Id::of_label(&format!("run:{attempt_id}:{jury_seat_id}:{phase}"))
}

#[derive(Debug)]
pub enum Need<'a> {
    Reply(&'a Request),
    Search {
        query: &'a str,
        intent: Intent,
        limit: usize,
    },
    /// Whole pages, under `conversation-v1`.
    Pages(Vec<String>),
    /// Answered by [`Seen::Pages`] too, each page with its slice.
    Slices(Vec<SliceRequest>),
}

#[derive(Debug)]
pub struct SliceRequest {
    /// In normal form.
    pub url: String,
    /// What to fetch.
    pub link: String,
    pub span: Span,
    /// If present, a web page is cut where it has most of these words, and not at the span's start.
    pub wanted: Option<String>,
    /// The document to cut it from, if the run already has one at this URL.
    pub held: Option<Source>,
}

/// An observation that cannot belong to this run. The run is of no further use.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FeedError {
    #[error("it is not what the run asked for")]
    Unexpected,
    #[error("its times run backwards")]
    Backwards,
    #[error("it reports a deadline that had not come")]
    EarlyDeadline,
    #[error(transparent)]
    MissingText(#[from] MissingText),
    #[error(transparent)]
    UnknownVersion(#[from] UnknownVersion),
}

enum Task {
    Research(Box<Research>),
    TableVote { frozen_ids: Vec<String>, outcomes: Vec<Outcome>, chat: Option<Box<TableChat>> },
}

struct TableChat {
    task: chat::Task,
    names: Names,
    mends: Mends,
    brief: DebateBrief,
    unbacked_votes: u32,
}

pub struct Run {
    assignment: Assignment,
    behaviour: Behaviour,
    task: Task,
    input: serde_json::Value,
    request: Request,
    observations: Vec<Observation>,
    rejections: BTreeMap<ErrorCode, u32>,
    ending: Option<Ending>,
}

impl Run {
    /// `guide` is used only by a guided seat.
    pub fn research(
        assignment: Assignment,
        docket: &Docket,
        evidence: &EvidenceManifest,
        texts: &Texts,
        guide: Guide,
    ) -> Result<Self, FeedError> {
        let behaviour = evidence.versions().behaviour()?;
        let manifest = assignment.manifest.clone();
        let policy = manifest.tool_policy.with_min_sites(docket.min_sites);
        let input = ResearchInput::new(&assignment, docket, evidence, texts)?;
        let system = manifest.system_message(&policy);
        let request = manifest.model.request(system, manifest.prompt_spec.max_output_tokens);
        let chat =
            (manifest.is_chat()).then(|| Chat::new(&input, evidence, docket.min_sites, &manifest));
        let own_search = manifest.independent.as_ref().map(|it| it.search_provider.clone());
        let docket = own_search.map_or_else(
            || docket.clone(),
            |search_provider| Docket { search_provider, ..docket.clone() },
        );
        let tools = Tools::new(assignment.run_id(), behaviour, policy, &docket, evidence, texts)?;
        let guide = manifest.is_guided().then_some(guide);
        let (research, progress) = Research::start(tools, input.clone(), chat, guide);
        let task = Task::Research(Box::new(research));
        let mut run = Self::new(assignment, behaviour, task, &input, request);
        run.proceed(progress);
        Ok(run)
    }

    /// The table vote of the seat at `index` in the jury.
    pub fn table_vote(
        assignment: Assignment,
        table: &Table,
        index: usize,
        texts: &Texts,
    ) -> Result<Self, FeedError> {
        let behaviour = table.evidence().versions().behaviour()?;
        let spec = &assignment.manifest.table_vote_prompt_spec;
        let input = table.input(&assignment, index, texts)?;
        let model = &assignment.manifest.model;
        let request = model.request(spec.system_prompt.clone(), spec.max_output_tokens);
        let (brief, chat) = if assignment.manifest.is_chat() {
            let (brief, task, names) = table.brief(&input, &spec.system_prompt);
            let message = task.after(&brief);
            let chat = TableChat { brief, task, names, mends: Mends::default(), unbacked_votes: 0 };
            (message, Some(Box::new(chat)))
        } else {
            (canonical::to_string(&input), None)
        };
        let frozen_ids =
            table.evidence().items.iter().map(|item| item.evidence_id.clone()).collect();
        let task = Task::TableVote { frozen_ids, outcomes: table.outcomes().into(), chat };
        let mut run = Self::new(assignment, behaviour, task, &input, request);
        run.proceed(Progress::Brief(brief));
        Ok(run)
    }

    fn new(
        assignment: Assignment,
        behaviour: Behaviour,
        task: Task,
        input: &impl serde::Serialize,
        request: Request,
    ) -> Self {
        let input = serde_json::to_value(input).expect("records have string keys");
        Self {
            assignment,
            behaviour,
            task,
            input,
            request,
            observations: Vec::new(),
            rejections: BTreeMap::new(),
            ending: None,
        }
    }

    /// What must happen next, or nothing if the run has ended.
    pub fn need(&self) -> Option<Need<'_>> {
        let tool = self.research_state().and_then(Research::tool_need);
        self.ending.is_none().then(|| tool.unwrap_or(Need::Reply(&self.request)))
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    pub fn behaviour(&self) -> Behaviour {
        self.behaviour
    }

    /// The conversation so far.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The last instant at which an observation that starts at `now_ms` may complete.
    pub fn deadline_ms(&self, now_ms: u64) -> u64 {
        let start = self.observations.first().map_or(now_ms, |first| first.started_at_ms);
        let Assignment { manifest, multiplier, .. } = &self.assignment;
        let times = if manifest.version > 1 { *multiplier } else { 1 };
        let budget =
            start.saturating_add(u64::from(manifest.tool_policy.max_loop_ms).saturating_mul(times));
        budget.min(self.assignment.commit_deadline_ms.saturating_sub(COMMIT_MARGIN_MS))
    }

    pub fn feed(&mut self, observation: Observation, texts: &Texts) -> Result<(), FeedError> {
        let wants_reply = matches!(self.need().ok_or(FeedError::Unexpected)?, Need::Reply(_));
        let previous = self.observations.last().map_or(0, |last| last.completed_at_ms);
        if !(previous..=observation.completed_at_ms).contains(&observation.started_at_ms) {
            return Err(FeedError::Backwards);
        }
        let late = observation.completed_at_ms > self.deadline_ms(observation.started_at_ms);
        self.observations.push(observation.clone());
        match (&observation.seen, &mut self.task) {
            _ if late => self
                .fail(Failure { status: FailureStatus::Timeout, message: "time ran out".into() }),
            (Seen::Deadline, _) => return Err(FeedError::EarlyDeadline),
            (Seen::Reply(call), _) if wants_reply => self.on_reply(call, &observation),
            (_, Task::Research(research)) => {
                let progress = research.on_tool(&observation, texts)?;
                self.proceed(progress);
            }
            _ => return Err(FeedError::Unexpected),
        }
        Ok(())
    }

    fn on_reply(&mut self, call: &Call, observation: &Observation) {
        let reply = match Reply::read(call, &self.assignment.manifest.model) {
            Ok(reply) => reply,
            Err(failure) => return self.fail(failure),
        };
        let progress = match &mut self.task {
            Task::Research(research) => research.on_reply(&reply, observation),
            Task::TableVote { frozen_ids, outcomes, chat } => {
                table_vote(&reply, frozen_ids, outcomes, chat.as_deref_mut())
                    .map_or_else(Progress::Reject, Progress::Vote)
            }
        };
        if let Progress::Vote(output) = progress {
            return self.vote(output, reply.request_id, observation);
        }
        let is_blank = reply.content.trim().is_empty();
        let content = if is_blank { BLANK_REPLY.into() } else { reply.content };
        self.request.messages.push(Message { role: Speaker::Assistant, content });
        // Only unreadable replies in a row end a run: a stray one says little about the model.
        if !matches!(progress, Progress::Reject(_)) {
            self.rejections.remove(&ErrorCode::InvalidAction);
        }
        self.proceed(progress);
    }

    fn proceed(&mut self, progress: Progress) {
        match progress {
            Progress::Waiting | Progress::Vote(_) => {}
            Progress::Brief(message) => self.ask(message),
            Progress::Tell(result) => self.tell(&result),
            Progress::Reject(rejection) => self.reject(rejection),
            Progress::Fail(failure) => self.fail(failure),
        }
    }

    fn reject(&mut self, Rejection { code, status, message, errors }: Rejection) {
        let count = self.rejections.entry(code).or_default();
        *count += 1;
        // A guided seat has three calls, whatever is wrong with them.
        let count = if self.assignment.manifest.is_guided() {
            self.rejections.values().sum()
        } else {
            *count
        };
        let out_of_repairs = count > MAX_REPAIRS;
        let out_of_turns = self.research_state().is_some_and(|Research { tools, .. }| {
            tools.transcript.counts.turns >= u32::from(tools.policy.max_turns) + MAX_REPAIRS
        });
        if out_of_repairs || out_of_turns {
            let detail = if errors.is_empty() { message } else { errors.join("; ") };
            return self.fail(Failure { status, message: format!("{code}: {detail}") });
        }
        self.tell(&ToolResult::Error { code, message, errors });
    }

    fn tell(&mut self, result: &ToolResult) {
        let message = match &mut self.task {
            Task::Research(research) => {
                research.chat.as_mut().map(|chat| chat.telling(result, &research.tools))
            }
            Task::TableVote { chat, .. } => chat.as_ref().map(|chat| chat.task.after(result)),
        };
        self.ask(message.unwrap_or_else(|| canonical::to_string(result)));
    }

    fn ask(&mut self, content: String) {
        self.request.messages.push(Message { role: Speaker::User, content });
        let schema = match &self.task {
            Task::Research(research) => research.chat.as_ref().map(|it| it.schema(&research.tools)),
            Task::TableVote { chat, outcomes, .. } => chat.as_ref().map(|chat| {
                let may_decide = chat.unbacked_votes < MAX_UNBACKED_VOTES;
                chat.brief.ballot_schema(if may_decide { outcomes } else { &[Outcome::Unsure] })
            }),
        };
        schema.inspect(|schema| self.request.constrain(schema));
    }

    fn vote(&mut self, output: Output, request_id: String, last: &Observation) {
        let Assignment { manifest, phase, .. } = &self.assignment;
        let prompt_spec = match phase {
            Phase::One => &manifest.prompt_spec,
            Phase::Two => &manifest.table_vote_prompt_spec,
        };
        let tries = self.observations.iter().map(|observation| match &observation.seen {
            Seen::Reply(call) => call.other_tries.len() + 1,
            _ => 0,
        });
        let audit = RunRecord {
            run_id: self.assignment.run_id(),
            claim_object_id: self.assignment.attempt_id,
            agent_profile_id: self.assignment.agent_profile_id,
            jury_seat_id: self.assignment.jury_seat_id,
            phase: *phase,
            attempt: u16::try_from(tries.sum::<usize>()).unwrap_or(u16::MAX),
            provider_id: manifest.model.provider_id().into(),
            model_id: manifest.model.id.clone(),
            gonka_request_id: request_id,
            prompt_hash: canonical::hash(prompt_spec),
            input_hash: canonical::hash(&self.input),
            output_hash: canonical::hash(&output),
            tool_transcript_hash: self.transcript().map_or_else(no_tools_hash, canonical::hash),
            evidence_root: self.assignment.evidence_root,
            requested_at_ms: last.started_at_ms,
            completed_at_ms: last.completed_at_ms,
        };
        let mends = match &self.task {
            Task::Research(research) => research.chat.as_ref().map(|chat| &chat.mends),
            Task::TableVote { chat, .. } => chat.as_ref().map(|chat| &chat.mends),
        };
        self.ending = Some(Ending::Voted(Box::new(Bundle {
            version: self.behaviour.record_version(),
            versions: self.behaviour.into(),
            prompt_spec: prompt_spec.clone(),
            tool_policy: self.research_state().map(|research| research.tools.policy.clone()),
            input: self.input.clone(),
            request: self.request.clone(),
            observations: self.observations.clone(),
            transcript: self.transcript().cloned(),
            validated_output: output,
            mended: mends.map(|it| it.0.clone()).unwrap_or_default(),
            run_hash: audit.hash(),
            audit,
            attestation: None,
        })));
    }

    fn fail(&mut self, failure: Failure) {
        self.ending = Some(Ending::Failed(Box::new(FailureRecord {
            version: self.behaviour.record_version(),
            versions: self.behaviour.into(),
            run_id: self.assignment.run_id(),
            failure,
            failed_at_ms: self.observations.last().map_or(0, |last| last.completed_at_ms),
            observations: self.observations.clone(),
            transcript: self.transcript().cloned(),
        })));
    }

    fn research_state(&self) -> Option<&Research> {
        match &self.task {
            Task::Research(research) => Some(research),
            Task::TableVote { .. } => None,
        }
    }

    fn transcript(&self) -> Option<&Transcript> {
        self.research_state().map(|research| &research.tools.transcript)
    }
}

fn table_vote(
    reply: &Reply,
    frozen_ids: &[String],
    outcomes: &[Outcome],
    chat: Option<&mut TableChat>,
) -> Result<Output, Rejection> {
    let invalid = |errors| Rejection::answer(FailureStatus::InvalidSchema, errors);
    let flawed = |flaw: &str| invalid(vec![flaw.into()]);
    let output = match chat {
        Some(TableChat { names, mends, unbacked_votes, .. }) => {
            let read = names.ballot(&chat::object(reply, "outcome").map_err(flawed)?, false, mends);
            read.inspect_err(|it| {
                *unbacked_votes += u32::from(it.status == FailureStatus::CitationInvalid)
            })?
        }
        None => {
            output::TABLE_VOTE.read(&reply.json("outcome").map_err(flawed)?).map_err(invalid)?
        }
    };
    answer::table_vote(output, frozen_ids, outcomes)
}
