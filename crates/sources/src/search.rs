//! Ranks documents against a query, for a corpus and for Wikipedia's articles.

pub(crate) mod ranking;
pub(crate) mod view;

pub use self::ranking::best_passage;
