//! The `openverdict` command.

#[macro_use]
mod exit;
#[macro_use]
mod terminal;

mod args;
mod cases;
mod coins;
mod commands;
mod config;
mod confirm;
mod destination;
mod estimate;
mod hearing;
mod input;
mod interrupt;
mod jury;
mod logs;
mod mcp;
mod network;
mod remote;
mod research;
mod setup;
mod show;
mod storage;

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use openverdict_client::Client;

use crate::{
    args::{Args, Command},
    exit::Exit,
    setup::Setup,
};

/// The document parsers recurse, and run on the runtime's threads.
const STACK_BYTES: usize = 16 << 20;
/// Under load nearly all wait for the database, so more would add only their stacks.
const BLOCKING_THREADS: usize = 256;
/// A model or a parser that is still at work is not waited for.
const SHUTDOWN_LIMIT: Duration = Duration::from_millis(50);

fn main() -> ExitCode {
    let args = Args::try_parse().unwrap_or_else(|mistake| {
        if mistake.use_stderr() && std::env::args_os().any(|arg| arg == "--json") {
            terminal::json(&serde_json::json!({ "error": mistake.to_string().trim() }));
        }
        mistake.exit()
    });
    // Under `mcp`, standard output is the protocol's.
    let json = args.json && !matches!(args.command, Command::Mcp(_));
    let exit = run(args).unwrap_or_else(|error| {
        note!("error: {error}");
        if json {
            terminal::json(&serde_json::json!({ "error": error.to_string() }));
        }
        Exit::of(&error)
    });
    if terminal::has_failed() { Exit::Failed } else { exit }.into()
}

fn run(args: Args) -> anyhow::Result<Exit> {
    let mut setup = Setup::new(args.home, args.config, args.json)?;
    let server = args.server.filter(|url| !url.is_empty());
    setup.server = server.as_deref().map(Client::new).transpose()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(STACK_BYTES)
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let exit = runtime.block_on(commands::run(args.command, &setup));
    runtime.shutdown_timeout(SHUTDOWN_LIMIT);
    exit
}
