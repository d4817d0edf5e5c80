//! Sending a draft, watching it fill, and opening its report from disk.

use openverdict_needs::needs;
use openverdict_node_tools::Browser;
use serde_json::json;

use crate::{
    review::{DRAFT, desk, line},
    serving::Running,
};

#[needs(chromium)]
#[test]
fn a_visitor_uploads_a_draft_watches_it_and_saves_its_report() {
    let sandbox = desk(|cue| line(cue).after(std::time::Duration::from_millis(300)));
    sandbox.write(
        "draft.md",
        format!("{DRAFT}\n\nThe sign reads `<img src=x onerror=alert(1)>` since 1931."),
    );
    let server = Running::start(&sandbox, &["serve"]);
    let files = ["draft.md", "papers/minutes.md", "report.html"].map(|name| sandbox.path(name));
    let input =
        json!({ "url": server.url, "draft": files[0], "source": files[1], "report": files[2] });
    assert_eq!(Browser::find().unwrap().run("review", input), "False");
}
