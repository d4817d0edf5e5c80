//! The results so far, in a file for each jury, set of sources and settings.
//!
//! It is JSON Lines: a header, and then a line when a claim is submitted and another when it ends.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use anyhow::{Result, anyhow};
use openverdict_protocol::{
    Id,
    vote::{Verdict, Vote},
};

use serde::{Deserialize, Serialize};

use super::{labelled::Key, statistics::Ballot};
use crate::{
    conditions::Conditions,
    court::Court,
    summary::{SeatVote, Summary, Usage, VoidedAttempt},
};

const VERSION: u32 = 1;

pub(super) struct Notebook {
    pub(super) path: PathBuf,
    /// Locked for as long as this lives.
    file: File,
    header: String,
    /// Whatever lies beyond is cut off at the next write, and not before.
    sound_bytes: u64,
    progress: HashMap<Key, Progress>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Progress {
    Submitted(Id),
    Ended(Tried),
}

#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(flatten)]
    key: Key,
    #[serde(flatten)]
    progress: Progress,
}

impl Notebook {
    pub(super) fn open(court: &Court, conditions: &Conditions, is_fresh: bool) -> Result<Self> {
        let folder = court.home.folder.path.join("evals");
        let path = folder.join(conditions.name()).with_extension("jsonl");
        let failed = |cause: io::Error| anyhow!("cannot open {}: {cause}", path.display());
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let mut file =
            fs::create_dir_all(&folder).and_then(|()| options.open(&path)).map_err(failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => anyhow!("another process is running this same evaluation"),
            TryLockError::Error(cause) => failed(cause),
        })?;

        let mut bytes = Vec::new();
        if !is_fresh {
            file.read_to_end(&mut bytes).map_err(failed)?;
        }
        // A kill may have cut the last line short.
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1));
        let progress = parse(&bytes).map_err(|cause| {
            bad_input!("{} {cause}; --fresh discards it and starts again", path.display())
        })?;
        let header = serde_json::json!({ "version": VERSION, "conditions": conditions });
        let (header, sound_bytes) = (format!("{header}\n"), bytes.len() as u64);
        Ok(Self { path, file, header, sound_bytes, progress })
    }

    pub(super) fn progress(&self, key: &Key) -> Option<&Progress> {
        self.progress.get(key)
    }

    pub(super) fn tried(&self, key: &Key) -> Option<&Tried> {
        match self.progress(key)? {
            Progress::Ended(tried) => Some(tried),
            Progress::Submitted(_) => None,
        }
    }

    pub(super) fn record(&mut self, key: &Key, progress: Progress) -> Result<()> {
        let line = Line { key: key.clone(), progress };
        let header = if self.sound_bytes == 0 { &self.header } else { "" };
        let text = format!("{header}{}\n", serde_json::to_string(&line)?);
        self.append(&text)
            .map_err(|cause| anyhow!("cannot write {}: {cause}", self.path.display()))?;
        self.progress.insert(line.key, line.progress);
        Ok(())
    }

    fn append(&mut self, text: &str) -> io::Result<()> {
        self.file.set_len(self.sound_bytes)?;
        self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(text.as_bytes())?;
        self.sound_bytes += text.len() as u64;
        self.file.sync_data()
    }
}

fn parse(bytes: &[u8]) -> Result<HashMap<Key, Progress>, String> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }

    let damaged = |number: usize| format!("is damaged at line {number}");
    let mut lines = (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n'));
    if let Some((number, header)) = lines.next() {
        let Header { version } = serde_json::from_slice(header).map_err(|_| damaged(number))?;
        if version != VERSION {
            return Err(format!("has version {version}, and this build reads version {VERSION}"));
        }
    }
    let entry = |(number, line)| {
        let Line { key, progress } = serde_json::from_slice(line).map_err(|_| damaged(number))?;
        Ok((key, progress))
    };
    lines.map(entry).collect()
}

/// What is kept of one claim's trial. Its label is not, so a corrected label needs no new trial.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tried {
    pub(super) claim_id: Id,
    pub(super) result: Option<Verdict>,
    pub(super) truth_score_bps: Option<u16>,
    pub(super) rounds: usize,
    /// Empty if there is no certificate.
    pub(super) votes: Vec<Ballot>,
    pub(super) voids: Vec<Voided>,
    pub(super) usage: Option<Usage>,
    /// Absent if the trial was interrupted.
    pub(super) time: Option<Time>,
    pub(super) tried_at: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Voided {
    pub(super) reason: String,
    /// Of the seat whose run failed.
    pub(super) model: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Time {
    /// From the submission to the end of the audit, less the waiting.
    pub(super) seconds: f64,
    /// For the launch spacing or the weather.
    pub(super) waiting_seconds: f64,
}

impl Tried {
    pub(super) fn of(claim_id: Id, summary: Summary, time: Option<Time>, tried_at: String) -> Self {
        let Summary { result, truth_score_bps, rounds, votes, voids, usage, .. } = summary;
        let ballot = |SeatVote { round, model, role, outcome, confidence_bps, .. }| Ballot {
            round,
            model,
            role,
            vote: Vote { outcome, confidence_bps },
        };
        let voided =
            |VoidedAttempt { reason, model, .. }| Voided { reason: reason.to_string(), model };
        // A deadline that passed while the program was not running is no fault of the jury's.
        let voids = voids.into_iter().filter(|void| time.is_some() || void.model.is_some());
        Self {
            claim_id,
            result,
            truth_score_bps,
            rounds,
            votes: votes.into_iter().filter(|_| result.is_some()).map(ballot).collect(),
            voids: voids.map(voided).collect(),
            usage,
            time,
            tried_at,
        }
    }
}
