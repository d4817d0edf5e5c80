//! How records read in a terminal.

pub(crate) mod board;
pub(crate) mod findings;
pub(crate) mod progress;
pub(crate) mod run;
pub(crate) mod verdict;
