//! The `openverdict` command: arguments, printing, and the MCP tools. The rest of this crate never
//! uses it, and it is public only for `main.rs`.

#[macro_use]
mod terminal;

mod args;
mod cases;
mod commands;
mod confirm;
mod context;
mod exit;
mod further;
mod ids;
mod interrupt;
mod logs;
mod mcp;
mod remote;
mod remote_review;
mod show;

use std::{process::ExitCode, time::Duration};

use clap::Parser;

use self::{
    args::{Args, Command},
    context::Context,
    exit::Exit,
};

/// The document parsers recurse, and run on the runtime's threads.
const STACK_BYTES: usize = 16 << 20;
/// Under load nearly all wait for the database, so more would add only their stacks.
const BLOCKING_THREADS: usize = 256;
/// A model or a parser that is still at work is not waited for.
const SHUTDOWN_LIMIT: Duration = Duration::from_millis(50);

pub fn main() -> ExitCode {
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
    let is_brief = matches!(&args.command, Command::Check(check) if !check.verbose);
    let cx = Context { is_brief, ..Context::new(args.home, args.config, args.server, args.json)? };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(STACK_BYTES)
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let exit = runtime.block_on(commands::run(args.command, &cx));
    runtime.shutdown_timeout(SHUTDOWN_LIMIT);
    exit
}
