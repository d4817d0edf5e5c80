//! `completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::cli::{args::Args, context::Context, exit::Exit, terminal};

pub(super) fn run(cx: &Context, shell: Shell) -> Exit {
    // Given standard output itself, the generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), env!("CARGO_PKG_NAME"), &mut script);
    let script = String::from_utf8_lossy(&script);
    if cx.json {
        terminal::json(&json!({ "script": script }));
    } else {
        script.lines().for_each(terminal::raw);
    }
    Exit::Done
}
