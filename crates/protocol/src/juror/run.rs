//! The conversation that both kinds of run share: turns, repairs, the deadline and the record.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Bundle, Call, Ending, ErrorCode, Failure, FailureRecord, FailureStatus, Intent, Manifest,
    Message, Observation, Output, Request, ResearchInput, RunRecord, Seen, Speaker, ToolResult,
    Transcript,
    answer::{self, Rejection},
    no_tools_hash, output,
    reply::Reply,
    research::{Progress, Research},
    tools::Tools,
};
use crate::{
    Hash, Id, canonical,
    claim::Docket,
    debate::Table,
    evidence::{EvidenceManifest, Source},
    slice::Span,
    text::{MissingText, Texts},
    versions::{Behaviour, UnknownVersion},
    vote::Phase,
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
    pub claim_id: Id,
    pub jury_seat_id: Id,
    pub agent_profile_id: Id,
    pub phase: Phase,
    pub evidence_root: Hash,
    pub commit_deadline_ms: u64,
    pub manifest: Arc<Manifest>,
}

impl Assignment {
    pub fn run_id(&self) -> Id {
        run_id(self.claim_id, self.jury_seat_id, self.phase)
    }
}

pub fn run_id(claim_id: Id, jury_seat_id: Id, phase: Phase) -> Id {
    Id::of_label(&format!("run:{claim_id}:{jury_seat_id}:{phase}"))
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
    pub url: String,
    pub span: Span,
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
    TableVote { frozen_ids: Vec<String> },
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
    pub fn research(
        assignment: Assignment,
        docket: &Docket,
        evidence: &EvidenceManifest,
        texts: &Texts,
    ) -> Result<Self, FeedError> {
        let behaviour = evidence.versions().behaviour()?;
        let manifest = assignment.manifest.clone();
        let policy = manifest.tool_policy.with_min_sites(docket.min_sites);
        let input = ResearchInput::new(&assignment, docket, evidence, texts)?;
        let system = policy.system_message(&manifest.prompt_spec);
        let request = manifest.request(&manifest.prompt_spec, system, canonical::to_string(&input));
        let own_search = manifest.independent.as_ref().map(|it| it.search_provider.clone());
        let docket = own_search.map_or_else(
            || docket.clone(),
            |search_provider| Docket { search_provider, ..docket.clone() },
        );
        let tools = Tools::new(assignment.run_id(), behaviour, policy, &docket, evidence, texts)?;
        Ok(Self::new(
            assignment,
            behaviour,
            Task::Research(Box::new(Research::new(tools))),
            request,
        ))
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
        let input = canonical::to_string(&table.input(&assignment, index, texts)?);
        let request = assignment.manifest.request(spec, spec.system_prompt.clone(), input);
        let frozen_ids =
            table.evidence().items.iter().map(|item| item.evidence_id.clone()).collect();
        Ok(Self::new(assignment, behaviour, Task::TableVote { frozen_ids }, request))
    }

    fn new(assignment: Assignment, behaviour: Behaviour, task: Task, request: Request) -> Self {
        let input = serde_json::from_str(&request.messages[1].content)
            .expect("it was just written as JSON");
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
        let budget = start.saturating_add(self.assignment.manifest.tool_policy.max_loop_ms.into());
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
                if let Progress::Tell(result) = research.on_tool(&observation, texts)? {
                    self.tell(&result);
                }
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
            Task::TableVote { frozen_ids } => {
                table_vote(&reply, frozen_ids).map_or_else(Progress::Reject, Progress::Vote)
            }
        };
        if let Progress::Vote(output) = progress {
            return self.vote(output, reply.request_id, observation);
        }
        let is_blank = reply.content.trim().is_empty();
        let content = if is_blank { BLANK_REPLY.into() } else { reply.content };
        self.request.messages.push(Message { role: Speaker::Assistant, content });
        if let Progress::Reject(rejection) = progress {
            return self.reject(rejection);
        }
        // Only unreadable replies in a row end a run: a stray one says little about the model.
        self.rejections.remove(&ErrorCode::InvalidAction);
        if let Progress::Tell(result) = progress {
            self.tell(&result);
        }
    }

    fn reject(&mut self, Rejection { code, status, message, errors }: Rejection) {
        let count = self.rejections.entry(code).or_default();
        *count += 1;
        let out_of_repairs = *count > MAX_REPAIRS;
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
        self.request
            .messages
            .push(Message { role: Speaker::User, content: canonical::to_string(result) });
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
            claim_object_id: self.assignment.claim_id,
            agent_profile_id: self.assignment.agent_profile_id,
            jury_seat_id: self.assignment.jury_seat_id,
            phase: *phase,
            attempt: u16::try_from(tries.sum::<usize>()).unwrap_or(u16::MAX),
            provider_id: manifest.model.provider_id().into(),
            model_id: manifest.model.id.clone(),
            gonka_request_id: request_id,
            prompt_hash: canonical::hash(prompt_spec),
            input_hash: Hash::of(&self.request.messages[1].content),
            output_hash: canonical::hash(&output),
            tool_transcript_hash: self.transcript().map_or_else(no_tools_hash, canonical::hash),
            evidence_root: self.assignment.evidence_root,
            requested_at_ms: last.started_at_ms,
            completed_at_ms: last.completed_at_ms,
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

fn table_vote(reply: &Reply, frozen_ids: &[String]) -> Result<Output, Rejection> {
    let invalid = |errors| Rejection::answer(FailureStatus::InvalidSchema, errors);
    let json = reply.json("outcome").map_err(|flaw| invalid(vec![flaw.into()]))?;
    answer::table_vote(output::TABLE_VOTE.read(&json).map_err(invalid)?, frozen_ids)
}
