//! Runs the `openverdict` binary as a user would. Jurors are scripted, except in `local_jury`.

mod audit;
mod bad_input;
mod browser;
mod check;
mod corpus;
mod economy;
mod eval;
mod help;
mod juror;
mod library;
mod local_jury;
mod mcp;
mod providers;
mod recorded;
mod reference;
mod released;
mod remote;
mod resume;
mod review;
mod sandbox;
mod serving;
mod setting_up;
mod storage;
mod sui;
mod time_lock;
mod web;
