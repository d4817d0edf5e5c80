//! What the caller chooses for one claim, and the part of it that is kept for resuming.

use std::{
    ffi::OsString,
    path::{self, Path, PathBuf},
};

use anyhow::{Result, anyhow};
use openverdict_engine::{Keys, QueueItem};
use openverdict_protocol::rules::Budget;
use openverdict_sources::Corpus;
use serde::{Deserialize, Serialize};

/// How [`Court::check`](crate::Court::check) tries a claim. By default the jurors search the web.
#[derive(Clone, Debug)]
pub struct CheckOptions {
    /// Folders, files or JSON Lines of `{url, text}` to search in place of the web.
    pub corpus: Vec<PathBuf>,
    /// How many sites a YES or NO must quote, from 1 to 5. By default it is 1 for local files, and
    /// 2 for the web and JSON Lines.
    pub min_sites: Option<u8>,
    /// Whether to wait up to six hours for models and a search that are not answering.
    pub wait: bool,
    /// Where to write the case file. By default it goes in `cases/` in the data folder.
    pub out: Option<PathBuf>,
    /// The last instant that the question is about, in milliseconds since 1970. Until then it can be
    /// too early to tell. By default it is read from the question's words.
    pub(crate) deadline_ms: Option<u64>,
    pub(crate) appeal_window_ms: u64,
    /// The creator, who pays the budget.
    pub(crate) account: String,
    pub(crate) budget: Budget,
    pub(crate) not_before_ms: Option<u64>,
    pub(crate) evidence_cutoff_ms: Option<u64>,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            corpus: Vec::new(),
            min_sites: None,
            wait: false,
            out: None,
            account: Keys::DEFAULT_ACCOUNT.into(),
            budget: Budget::default(),
            not_before_ms: None,
            evidence_cutoff_ms: None,
            deadline_ms: None,
            appeal_window_ms: 0,
        }
    }
}

impl CheckOptions {
    /// The defaults, with jurors who search these documents.
    pub fn corpus(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { corpus: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// For a claim that must end now, and goes by what its sources say today.
    pub(crate) fn without_deadline(self) -> Self {
        Self { deadline_ms: Some(0), ..self }
    }

    /// One file can settle a claim. On the web, and among copies of its pages, one site cannot.
    pub(crate) fn sites(&self) -> u8 {
        let is_web = || self.corpus.is_empty() || Corpus::has_json_lines(&self.corpus);
        self.min_sites.unwrap_or_else(|| if is_web() { 2 } else { 1 })
    }
}

const NOTE_VERSION: u32 = 1;

/// What a later command needs that the ledger does not hold. Paths are absolute, and need not be
/// UTF-8.
#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    version: u32,
    corpus: Vec<OsString>,
    out: Option<OsString>,
}

impl Note {
    pub(crate) fn new(corpus: &[PathBuf], out: Option<&Path>) -> Result<Self> {
        let absolute = |path: &Path| path::absolute(path).map(PathBuf::into_os_string);
        let corpus = corpus.iter().map(|path| absolute(path)).collect::<Result<_, _>>()?;
        Ok(Self { version: NOTE_VERSION, corpus, out: out.map(absolute).transpose()? })
    }

    pub(crate) fn of(item: &QueueItem) -> Result<Self> {
        let note = serde_json::from_str::<Self>(&item.note).ok();
        note.filter(|note| note.version == NOTE_VERSION)
            .ok_or_else(|| anyhow!("it was begun by another program, or a newer OpenVerdict"))
    }

    pub(crate) fn corpus(&self) -> Vec<PathBuf> {
        self.corpus.iter().map(PathBuf::from).collect()
    }

    pub(crate) fn out(&self) -> Option<PathBuf> {
        self.out.as_ref().map(PathBuf::from)
    }
}
