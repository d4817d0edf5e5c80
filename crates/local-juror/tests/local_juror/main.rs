//! A local seat with a scripted scorer, driven by the protocol's own runs and debate.
//! `figures` and `reading` test the current method, and the others the first.

mod court;
mod figures;
mod literal;
mod reading;
mod replay;
mod research;
mod second_round;
