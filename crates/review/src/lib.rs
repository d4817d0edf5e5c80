//! From a draft to its claims, and from their verdicts to the files of a review.
//!
//! [`find_claims`] reads a document by rules of English, so it gives the same claims each time and
//! never changes a figure. A pronoun that could mean several things is left as an [`OpenReference`].
//! [`verdict_of`] reads a claim's audited case, and
//! [`bundle`] packs the cases. Nothing here opens a file or runs a jury.

pub mod bundle;
mod checkable;
mod clauses;
mod copies;
mod draft;
mod lexicon;
mod names;
mod open;
mod references;
mod sentences;
mod spreadsheet;
mod verdict;
mod words;

pub use copies::{Likeness, OwnText};
pub use draft::{DraftError, Found, MAX_CHARS, MAX_CLAIMS, find_claims, list_claims};
pub use open::OpenReference;
pub use spreadsheet::{CSV_OPENING, to_csv};
pub use verdict::{bears_out, quotes_of, source_name, verdict_of};

/// How the title of every report starts, so that none is ever taken for a source.
pub const REPORT_TITLE: &str = "OpenVerdict review of ";
