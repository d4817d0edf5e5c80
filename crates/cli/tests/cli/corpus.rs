//! What `check` tells of a corpus's files, and what a case gives away of them.

use std::fs;

use openverdict_audit::case_file;
use openverdict_trials::Scenario;
use serde_json::{Value, json};

use crate::sandbox::{CLAIM, Sandbox};

const BRIDGES: &str = "Name,Opened\nTarn Viaduct,1899\nQuillmere Bridge over the River Osk,1931\n";

fn with_files(scenario: Scenario) -> Sandbox {
    let sandbox = Sandbox::with(scenario.jury());
    sandbox.write("docs/bridges.csv", BRIDGES);
    sandbox.write("docs/torn.pdf", "%PDF-1.7");
    sandbox
}

fn check(sandbox: &Sandbox, more: &[&str]) -> crate::sandbox::Ran {
    sandbox
        .run(&[&["check", CLAIM, "--corpus", "docs", "--out", "case.ovcase"], more].concat())
        .exits(0)
}

fn status_of(report: &Value, id: &str) -> Value {
    report["checks"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap()["status"].clone()
}

#[test]
fn one_file_settles_a_claim_and_its_quotes_say_where_they_are() {
    let sandbox = with_files(Scenario::Unanimous);
    let verdict = check(&sandbox, &["--json"]).notes(&["skipped docs/torn.pdf"]).json();
    assert_eq!(
        [&verdict["result"], &verdict["certificate"]["minSites"]],
        [&json!("YES"), &json!(1)]
    );
    assert_eq!(verdict["votes"][0]["quotes"][0]["location"], json!({ "row": 3 }));
    assert_eq!(verdict["excerpted"], json!(["corpus://docs/bridges.csv"]));
    assert_eq!(verdict["unread"], json!([]));
    for command in ["show", "trace"] {
        sandbox
            .run(&[command, "case.ovcase"])
            .exits(0)
            .prints(&["corpus://docs/bridges.csv, row 3"]);
    }
}

#[test]
fn copies_of_web_pages_still_need_two_sites() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox
        .write("pages.jsonl", json!({ "url": "https://one.example/", "text": CLAIM }).to_string());
    sandbox.run(&["check", CLAIM, "--corpus", "pages.jsonl"]).exits(2).notes(&["must quote 2"]);
}

#[test]
fn an_unresolved_verdict_names_the_files_that_were_not_read() {
    let sandbox = with_files(Scenario::UnsureQuorum);
    check(&sandbox, &[]).prints(&["UNRESOLVED", "Not read: corpus://docs/torn.pdf ("]);
    let shown = sandbox.run(&["show", "case.ovcase", "--json"]).exits(0).json();
    assert_eq!(
        [&shown["unread"][0]["url"], &shown["unreadTotal"]],
        [&json!("corpus://docs/torn.pdf"), &json!(1)]
    );
}

#[test]
fn the_slices_are_checked_against_the_files_or_exported_with_them() {
    let sandbox = with_files(Scenario::Unanimous);
    let id = check(&sandbox, &["--json"]).json()["claimId"].as_str().unwrap().to_owned();
    let audit = |more: &[&str], code| {
        sandbox.run(&[&["audit", "--json"], more].concat()).exits(code).json()
    };
    let holds_file = |name: &str| {
        let files = case_file::unzip(&fs::read(sandbox.path(name)).unwrap()).unwrap();
        files.values().any(|bytes| bytes == BRIDGES.as_bytes())
    };
    assert_eq!(status_of(&audit(&["case.ovcase"], 0), "E4"), "SKIPPED");
    assert_eq!(status_of(&audit(&["case.ovcase", "--corpus", "docs"], 0), "E4"), "PASS");

    sandbox.write("docs/draft.csv", BRIDGES);
    sandbox.write("docs/bridges.csv", BRIDGES.replace("1931", "1932"));
    assert_eq!(status_of(&audit(&["case.ovcase", "--corpus", "docs"], 3), "E4"), "UNAVAILABLE");
    sandbox.run(&["export", &id, "--with-documents", "--out", "whole.ovcase"]).exits(0);
    assert_eq!(status_of(&audit(&["whole.ovcase"], 0), "E4"), "PASS");
    assert_eq!(["case.ovcase", "whole.ovcase"].map(holds_file), [false, true]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_follows_its_files_and_shows_only_what_jurors_read() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let filler = "Nothing else happened that day.\n\n".repeat(300);
    sandbox.write(
        "docs/old.md",
        format!("# Diary\n\n{CLAIM} A band played.\n\n{filler}The safe's code is 4471."),
    );
    let server = crate::serving::Running::start(&sandbox, &["serve", "--corpus", "docs"]);
    let page_of = async |claim| {
        let id = server.submit(claim).await;
        assert_eq!(server.verdict(&id).await, "YES");
        server.get(&format!("/claims/{id}")).await.1
    };
    let first = page_of(CLAIM).await;
    assert!(
        first.contains("A band played") && first.contains("Under &quot;Diary&quot;"),
        "{first}"
    );
    let link = first
        .split("href=\"")
        .find_map(|it| it.split(['"', '#']).next().filter(|it| it.contains("/sources/")));
    let (status, source) = server.get(link.unwrap()).await;
    assert!(status == 200 && source.contains("A band played") && !source.contains("4471"));

    fs::remove_file(sandbox.path("docs/old.md")).unwrap();
    sandbox.write("docs/new.txt", format!("{CLAIM} It rained."));
    sandbox.write("docs/torn.docx", "PK");
    let second = page_of("The Quillmere Bridge opened in 1931.").await;
    assert!(second.contains("It rained") && !second.contains("A band played"));
    assert!(server.log().contains("skipped docs/torn.docx"));
}
