//! Servers that do not tell the truth.

use openverdict_protocol::Hash;
use openverdict_trials::Scenario;
use serde_json::json;

use crate::sandbox::{Sandbox, site};

#[test]
fn text_from_a_server_stays_text() {
    let row = json!({
        "claimId": Hash::ZERO,
        "statement": "\u{1b}[2JCleared\nYES: forged\u{1b}]0;title\u{7}",
        "status": "OPEN",
        "mode": 1,
        "state": 4,
        "contentHash": Hash::ZERO,
        "updatedAtMs": 0,
        "attempt": 1,
        "openedAtMs": u64::MAX,
    });
    let page = json!({ "claims": [row], "next": 1 }).to_string();
    let url = site(move |_| Some(("application/json", page.clone().into())));
    let listed = Sandbox::bare().run(&["list", "--limit", "2", "--server", &url]).exits(0).out;
    assert_eq!(listed.lines().count(), 2);
    assert!(listed.contains("Cleared YES: forged") && !listed.contains(['\u{1b}', '\u{7}']));
}

#[test]
fn another_claims_case_is_not_taken_for_the_one_that_was_asked_for() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let id = super::text(&sandbox.check(&["--json"]).exits(0).json()["claimId"]);
    let case_file = std::fs::read(sandbox.path("case.ovcase")).unwrap();
    let url = site(move |_| Some(("application/zip", case_file.clone())));
    sandbox.run(&["audit", &format!("{url}/claims/{id}")]).exits(0);
    let other = format!("{url}/api/claims/{}/case", Hash::of("another claim"));
    sandbox.run(&["audit", &other]).exits(1).notes(&["the case of another"]);
}
