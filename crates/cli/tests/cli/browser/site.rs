//! Asking by keyboard, searching the board, and every page that is not a claim's.

use openverdict_needs::needs;
use openverdict_node_tools::Browser;
use openverdict_trials::{Line, Scenario, ScriptedJury, Task};
use serde_json::json;

use crate::{
    sandbox::{CLAIM, Sandbox},
    serving::Running,
};

const QUOTE: &str = "The ferry, which first sailed in 1921, was sold.";
const PICKED: &str = "The ferry first sailed in 1921.";
const BONDED: &str = "The Quillmere Bridge is made of steel.";

#[needs(chromium)]
#[tokio::test(flavor = "multi_thread")]
async fn a_visitor_asks_by_keyboard_searches_the_board_and_reads_every_page() {
    let browser = Browser::find().unwrap();
    let picks =
        json!({ "claims": [{ "claim": PICKED, "reason": "It has a date.", "quote": QUOTE }] });
    let sandbox = Sandbox::with(ScriptedJury::new(move |cue| match cue.task {
        // What is no juror's turn passes for a probe.
        Task::Probe => Line::Say(picks.to_string()),
        _ if cue.statement.contains("جسر") => Scenario::FourToOne.line(cue),
        _ => Scenario::Unanimous.line(cue),
    }));
    sandbox.configure("[server]\nrate_limit_per_minute = 0");
    let server = Running::start(&sandbox, &["serve"]);
    let awkward = format!("افتُتح جسر كويلمير <b>1931</b> {}", "W".repeat(300));
    for (statement, result) in [(CLAIM, "YES"), (&awkward, "NO")] {
        assert_eq!(server.verdict(&server.submit(statement).await).await, result);
    }
    server.post("/api/optimistic-claims", json!({ "statement": BONDED, "bond": "1000000" })).await;
    server.until("/api/claims", |_, page| page.contains(BONDED) && page.contains(r#""NO""#)).await;

    let closed_desk = Sandbox::with(Scenario::Unanimous.jury());
    closed_desk.configure("[server]\npublic_writes = false");
    let closed = Running::start(&closed_desk, &["serve", "--no-work"]);

    let input = json!({
        "url": server.url,
        "closedUrl": closed.url,
        "otherOrigins": [closed.url],
        "claim": CLAIM,
        "bonded": BONDED,
        "article": format!("The council met on Tuesday. {QUOTE}"),
        "picked": PICKED,
    });
    let plain = browser.run("site", input);
    let (_, claim) = server.get(&format!("/api{}", plain.as_str().unwrap())).await;
    assert!(claim.contains(r#""No script\nwas needed.""#), "{claim}");
    let (_, board) = server.get("/api/claims?q=ferry").await;
    assert_eq!(board.matches(PICKED).count(), 1, "{board}");
}
