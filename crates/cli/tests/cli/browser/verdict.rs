//! Watching a jury from its research to its verdict.

use openverdict_needs::needs;
use openverdict_node_tools::Browser;
use openverdict_trials::{Scenario, ScriptedJury, Task};
use serde_json::json;
use tokio::sync::watch;

use crate::{
    sandbox::{CLAIM, Sandbox, site},
    serving::Running,
};

#[needs(chromium)]
#[tokio::test(flavor = "multi_thread")]
async fn a_visitor_watches_a_debate_through_a_reload_and_an_outage_and_verifies_it() {
    let browser = Browser::find().unwrap();
    // The jury stops at four gates, and each request to `gates` opens the next.
    let (opened, seen) = watch::channel(0);
    let gates = site(move |_| {
        opened.send_modify(|count| *count += 1);
        Some(("text/plain", Vec::new()))
    });
    let sandbox = Sandbox::with(ScriptedJury::new(move |cue| {
        let gate = match (cue.task, cue.seat, cue.turn) {
            (Task::Research, 0..2, 2) => 1,
            (Task::Research, 0, 4) => 2,
            (Task::Debate, _, 1..) => 3,
            (Task::TableVote, 0, _) => 4,
            _ => 0,
        };
        let mut seen = seen.clone();
        Scenario::SplitSettled.line(cue).once(async move {
            _ = seen.wait_for(|count| *count >= gate).await;
        })
    }));
    let server = Running::start(&sandbox, &["serve"]);
    let path = browser.run("verdict", json!({ "url": server.url, "gates": gates, "claim": CLAIM }));
    let id = path.as_str().unwrap().trim_start_matches("/claims/");
    assert_eq!(server.verdict(id).await, "YES");
}
