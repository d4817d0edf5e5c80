//! Ranks documents against a query, for a corpus and for Wikipedia's articles.

pub(crate) mod ranking;
pub(crate) mod view;
mod words;

mod passage;

pub use passage::best_passage;
