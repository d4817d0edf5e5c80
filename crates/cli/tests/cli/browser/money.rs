//! Staking, proposing, challenging, appealing and withdrawing, with keys that two browsers hold.

use std::fs;

use openverdict_needs::needs;
use openverdict_node_tools::Browser;
use openverdict_trials::Scenario;
use serde_json::{Value, json};

use crate::{
    sandbox::{CLAIM, Sandbox},
    serving::Running,
};

const TOKEN: &str = "the-operators-own-token";

#[needs(chromium)]
#[tokio::test(flavor = "multi_thread")]
async fn a_challenger_wins_a_proposers_bond_on_the_embedded_ledger() {
    let browser = Browser::find().unwrap();
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.configure("[server]\nrate_limit_per_minute = 0");
    let funded = sandbox.run(&["faucet", "--as", "rival", "--json"]).exits(0).json();
    sandbox.run(&["sui", "export-key", "--as", "rival", "--out", "rival.keystore"]).exits(0);
    let keystore = fs::read_to_string(sandbox.path("rival.keystore")).unwrap();
    let mut serve = Running::command(&sandbox, &["serve"]);
    let server = Running::of(&sandbox, serve.env("OPENVERDICT_OPERATOR_TOKEN", TOKEN));
    let question = json!({
        "statement": CLAIM, "mode": 2, "bond": "100000000", "challengeWindowMs": 5_400_000,
        "appealWindowMs": 0,
    });
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let asked = http.post(format!("{}/api/claims", server.url)).bearer_auth(TOKEN).json(&question);
    let asked: Value = asked.send().await.unwrap().json().await.unwrap();

    let input = json!({
        "url": server.url,
        "keystore": keystore,
        "publicKey": funded["address"],
        "asked": asked["claimId"],
    });
    let claim = browser.run("money", input);
    let appealed = sandbox.run(&["show", claim["claimId"].as_str().unwrap(), "--json"]).json();
    assert_eq!(appealed["appeals"][0]["bond"], 600_000_000);
    assert_eq!(server.verdict(asked["claimId"].as_str().unwrap()).await, "YES");
    let balance = sandbox.run(&["balance", "--as", "rival", "--json"]).exits(0).json();
    assert_eq!(balance["balance"], 9_800_000_000_u64);
}
