//! Invented files in a scratch folder, searched as a real corpus.

use std::{fs, path::PathBuf, sync::Arc};

use openverdict_engine::Engine;
use openverdict_sources::Corpus;
use tempfile::TempDir;

use crate::{Court, ScriptedJury};

/// Stands in parts of the files that no juror is shown.
pub const UNSHOWN: &str = "payroll";

pub struct ScratchCorpus(TempDir);

impl Default for ScratchCorpus {
    /// Three documents about [`STATEMENT`](crate::STATEMENT), one of them long, and a damaged one.
    fn default() -> Self {
        let corpus = Self(TempDir::new().expect("there is a temporary folder"));
        let filler: String =
            (0..300).map(|n| format!("Item {n} of the agenda was put off.\n\n")).collect();
        let licence = "The county licensed the Harrowgate ferry in March 1921, and took a toll.";
        corpus.write(
            "minutes.md",
            &format!("# Minutes\n\n## Boats\n\n{licence}\n\n{filler}The {UNSHOWN} is late."),
        );
        let crossing = "The Harrowgate ferry first sailed on 4 May 1921, with eleven aboard.";
        corpus.write(
            "news.html",
            &format!("<p>{crossing}</p><!-- {UNSHOWN} --><p hidden>{UNSHOWN}</p>"),
        );
        corpus.write("walks.txt", "Some say that a Harrowgate ferry took fares as early as 1908.");
        corpus.write("torn.pdf", "%PDF-1.7");
        corpus
    }
}

impl ScratchCorpus {
    pub fn documents(&self) -> PathBuf {
        self.0.path().join("docs")
    }

    pub fn snapshots(&self) -> PathBuf {
        self.0.path().join("snapshots")
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.documents())
            .and_then(|()| fs::write(self.documents().join(name), text))
            .expect("the folder is writable");
    }

    /// As a new process would open it.
    pub fn open(&self) -> Corpus {
        Corpus::new(&[self.documents()], &self.snapshots())
    }

    pub fn engine(&self, court: &Court, jury: &ScriptedJury) -> Engine {
        let models = jury.gateways(court.stores.clock.clone());
        Engine::new(court.stores.clone(), models, Arc::new(self.open())).expect("they make a jury")
    }
}
