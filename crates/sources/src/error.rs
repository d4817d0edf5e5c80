use std::path::PathBuf;
use std::time::Duration;

/// Why a source could not be set up, searched or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A corpus path cannot be read.
    #[error("cannot read the corpus {}: {cause}; name a folder or file that exists and can be read", .path.display())]
    MissingCorpus {
        /// The path as it was given.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A corpus path gave no document.
    #[error("the corpus {} has no readable document{}; give it web pages, PDFs, office files, email or text, or JSON Lines of {{\"url\", \"text\"}}", .path.display(), first_of(.warnings))]
    EmptyCorpus {
        /// The path as it was given.
        path: PathBuf,
        /// Why its files were skipped.
        warnings: Vec<String>,
    },
    /// A line of a JSON Lines corpus is not a page.
    #[error("{}, line {line}: {cause}; each line must be like {{\"url\": \"https://example.org/page\", \"text\": \"...\"}}", .path.display())]
    BrokenLine {
        /// The file.
        path: PathBuf,
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The index cannot be written.
    #[error("cannot keep the search index in {}: {cause}; make that folder writable", .path.display())]
    Index {
        /// The index folder.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// The documents that a claim was opened on are neither kept here nor among the files.
    #[error(
        "the documents that this claim was opened on have changed, and this data folder has no snapshot of them; put them back as they were, under the same names"
    )]
    LostSnapshot,
    /// A setting is malformed.
    #[error("{0}")]
    Setting(String),
    /// The corpus has no document with this URL.
    #[error("no document of the corpus has this URL")]
    NotInCorpus,
    /// The crawler will not go to this URL.
    #[error("refused: {0}")]
    Refused(String),
    /// The server answered with this HTTP status.
    #[error("the server answered HTTP {0}")]
    Status(u16),
    /// The body is longer than this many bytes.
    #[error("larger than the limit of {0} bytes")]
    TooLarge(usize),
    /// Fetching or extracting took longer than this.
    #[error("not read within {0:?}")]
    TimedOut(Duration),
    /// The bytes have no canonical text.
    #[error(transparent)]
    Extract(#[from] openverdict_extract::Error),
    /// A search service's reply is not of its usual form.
    #[error("it did not answer with search results")]
    NoResults,
    /// The search failed in a way that may pass.
    #[error("{cause}")]
    Outage {
        /// What went wrong, and the cure if one is known.
        cause: String,
    },
    /// The source cannot be reached, or its answer makes no sense.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// Whether a request that met it may well be answered later.
    pub fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::Status(408 | 425 | 429 | 500..)
                | Self::TimedOut(_)
                | Self::NoResults
                | Self::Outage { .. }
                | Self::Unavailable(_)
        )
    }
}

fn first_of(warnings: &[String]) -> String {
    match warnings {
        [] => String::new(),
        [only] => format!(" ({only})"),
        [first, rest @ ..] => format!(" ({first}, and {} more)", rest.len()),
    }
}
