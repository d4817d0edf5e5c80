//! How records read in a terminal.

pub(crate) mod board;
pub(crate) mod brief;
pub(crate) mod findings;
pub(crate) mod progress;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod verdict;
