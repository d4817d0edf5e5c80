//! One juror's run: research in round one, the table vote in round two.
//!
//! A [`Run`] says what it [needs](Run::need) and is [fed](Run::feed) what happened, until it holds
//! a [`Bundle`] or a [`FailureRecord`]. Both list their observations, so feeding those to a fresh
//! run must give the same record.

mod action;
mod answer;
mod bundle;
mod call;
pub(crate) mod chat;
mod copies;
pub(crate) mod input;
mod manifest;
pub(crate) mod output;
mod prompts;
pub(crate) mod reply;
mod research;
mod run;
pub(crate) mod shape;
mod tools;
mod transcript;

pub use action::{
    Action, ErrorCode, Intent, OpenedSlice, PageResult, SearchResult, Section, ToolResult,
};
pub use bundle::{Bundle, Ending, FailureRecord, RunHash, RunRecord, no_tools_hash};
pub use call::{
    Answer, Call, Failure, FailureStatus, Hit, Message, Observation, Reading, Request, Seen,
    Speaker, Try,
};
pub use chat::{Excerpt, ResearchBrief, Schema, Submitted, TEMPLATE, Task};
pub use input::{
    EvidenceDigest, EvidenceExcerpt, OutputContract, ResearchClaim, ResearchInput, SubmissionDigest,
};
pub use manifest::{
    Accepts, Backend, Format, HostedPin, Independent, LocalPin, Manifest, ModelPin, PromptSpec,
    Role, Server, ToolPolicy, WeightsFile,
};
pub use output::{Assessment, Citation, Output, TraceEntry};
pub use reply::Usage;
pub use research::{Guidance, Guide};
pub use run::{Assignment, FeedError, Need, Run, SliceRequest, run_id};
pub use transcript::{
    Batch, CheckedCitation, Counts, Opened, Origin, Step, StepAction, StepResult, Transcript,
};
