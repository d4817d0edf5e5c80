//! What a script is told about a call.

use std::collections::BTreeMap;

use openverdict_protocol::{
    Hash, canonical,
    juror::{Message, Role},
};

use crate::brain::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Research,
    Debate,
    TableVote,
    /// A weather probe. Of its cue, only `model` means anything.
    Probe,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cue {
    pub task: Task,
    pub model: String,
    pub role: Role,
    pub statement: String,
    /// From 1: how many juries have researched this statement, this one included.
    pub attempt: usize,
    /// 0 to 4. A researching juror is not told its seat, so those are numbered as they first call.
    pub seat: usize,
    /// From 0: the replies so far in this run, or the exchanges so far in a debate.
    pub turn: usize,
    /// Of the model and the messages, so that a repeated call shows.
    pub request_hash: Hash,
}

/// For each statement, its juries so far: the name of each, and of its runs.
#[derive(Default)]
pub(crate) struct Attendance(BTreeMap<String, Vec<(String, Vec<String>)>>);

impl Attendance {
    pub(crate) fn cue(&mut self, model: &str, input: &Input, messages: &[Message]) -> Cue {
        let replies = messages.len().saturating_sub(2) / 2;
        let Input { task, role, statement, run: [jury, run], .. } = input;
        let turn = if *task == Task::Debate { input.exchange } else { replies };
        let juries = self.0.entry(statement.clone()).or_default();
        let (attempt, seat) = match task {
            Task::Research => {
                let jury = place(juries, |(held, _)| held == jury, (jury.clone(), Vec::new()));
                (jury + 1, place(&mut juries[jury].1, |held| held == run, run.clone()))
            }
            _ => (juries.len(), input.seat),
        };
        let (request_hash, statement) = (canonical::hash(&(model, messages)), statement.clone());
        Cue {
            task: *task,
            model: model.into(),
            role: *role,
            statement,
            attempt,
            seat,
            turn,
            request_hash,
        }
    }
}

/// Where `wanted` is in `list`, once `newcomer` has joined the end if it was not there.
fn place<T>(list: &mut Vec<T>, wanted: impl Fn(&T) -> bool, newcomer: T) -> usize {
    list.iter().position(wanted).unwrap_or_else(|| {
        list.push(newcomer);
        list.len() - 1
    })
}
