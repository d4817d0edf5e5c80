//! Ctrl-C. Every step is on disk before it is acted on, so stopping needs only an explanation.

use serde_json::json;

use crate::cli::{context::Context, terminal};

/// What a shell reports for a program that SIGINT ended.
const INTERRUPTED: i32 = 130;

/// From now on, Ctrl-C ends the process with `advice`.
pub(crate) fn advise(cx: &Context, advice: &str) {
    let (message, is_json) = (format!("Interrupted. {advice}"), cx.json);
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            note!("");
            note!("{message}");
            if is_json {
                terminal::json(&json!({ "error": message }));
            }
            std::process::exit(INTERRUPTED);
        }
    });
}

pub(crate) fn advise_resuming(cx: &Context) {
    advise(
        cx,
        "Nothing is lost: `openverdict resume` carries on, given the same --home and --config.",
    );
}
