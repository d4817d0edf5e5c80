//! A verdict's page and the verifier, in a second browser engine.

use std::fs;

use openverdict_needs::needs;
use openverdict_node_tools::Browser;
use openverdict_trials::Scenario;
use serde_json::json;

use crate::{
    sandbox::{CLAIM, Sandbox},
    serving::Running,
};

#[needs(firefox)]
#[test]
fn firefox_follows_a_claim_to_its_verdict_and_verifies_it_served_or_offline() {
    let browser = Browser::find_firefox().unwrap();
    let sandbox = Sandbox::with(Scenario::SplitSettled.jury());
    let key = sandbox.check(&["--json"]).exits(0).json()["ledgerKey"].take();
    let mut changed = fs::read(sandbox.path("case.ovcase")).unwrap();
    let middle = changed.len() / 2;
    changed[middle] ^= 1;
    sandbox.write("changed.ovcase", changed);
    sandbox.run(&["verifier", "--out", "verifier.html"]).exits(0);
    let server = Running::start(&sandbox, &["serve"]);
    let input = json!({
        "url": server.url,
        "claim": CLAIM.replace("traffic", "all traffic"),
        "key": key,
        "honest": sandbox.path("case.ovcase"),
        "changed": sandbox.path("changed.ovcase"),
        "offline": sandbox.path("verifier.html"),
    });
    browser.run("firefox", input);
}
