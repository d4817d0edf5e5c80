//! Money on the Sui simulator, from a test wallet and from a mocked Google sign-in with a real proof.

use std::fs;

use openverdict_needs::needs;
use openverdict_node_tools::{Browser, Node};
use openverdict_protocol::Id;
use openverdict_trials::{Scenario, on_real_time};
use serde_json::{Value, json};

use crate::{
    sandbox::CLAIM,
    serving::Running,
    sui::{SUI, Site},
};

/// Of the first key in `test-wallet.mjs`.
const ADA: &str = "0x3334442090548419b94695cbb1838652bb0494b54ff855494dd83491a3cfb6a6";
const CLIENT_ID: &str = "test.apps.googleusercontent.com";
const ENOKI_KEY: &str = "enoki_public_test";
const ENOKI: &str = "https://api.enoki.mystenlabs.com";

#[needs(chromium)]
#[test]
fn a_wallet_and_a_google_sign_in_stake_dispute_and_collect_with_no_gas() {
    let (browser, node) = Browser::find().zip(Node::find()).unwrap();
    let (site, zklogin) = (Site::deployed(Scenario::Unanimous), node.run("zklogin.mjs", &json!(0)));
    let google = |name: &str| zklogin["google"][name].as_str().unwrap();
    let [ada, gus] = [ADA, google("address")].map(|address| address.parse::<Id>().unwrap());
    site.sui.pose_as_testnet();
    site.sui.accept_provider_key(google("issuer"), google("keyId"), google("modulus"));
    site.sui.fund(ada, 5 * SUI);
    site.sui.fund(gus, 3 * SUI);

    let deployed = fs::read_to_string(site.sandbox.path("home/openverdict.toml")).unwrap();
    let configure = |key: &str| {
        let google = format!("{{ client_id = {CLIENT_ID:?}, enoki_public_key = {key:?} }}");
        let server = format!(
            "[server]\nrate_limit_per_minute = 0\nappeal_window_seconds = 0\ngoogle = {google}"
        );
        site.sandbox.write("home/openverdict.toml", format!("{deployed}\n{server}"));
    };
    configure("enoki_private_test");
    let refused = Running::command(&site.sandbox, &["serve"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("starts with enoki_public_"));
    configure(ENOKI_KEY);
    let server = Running::start(&site.sandbox, &["serve"]);

    let input = json!({
        "url": server.url,
        "otherOrigins": ["https://accounts.google.com", ENOKI],
        "claim": CLAIM,
        "ada": ada,
        "clientId": CLIENT_ID,
        "enokiKey": ENOKI_KEY,
        "zklogin": zklogin,
    });
    let heir: Id = serde_json::from_value(browser.run("wallet", input)).unwrap();

    // Ada's stake is still bonded, and she won Gus's half. Only his own transfer cost either gas.
    let gas = site.sui.transactions().into_iter().rfind(|it| it.functions.is_empty()).unwrap();
    let sent_on = (3 * SUI / 2).checked_add_signed(-gas.gas_mist).unwrap();
    assert_eq!([ada, gus, heir].map(|it| site.sui.balance(it)), [9 * SUI / 2, 0, sent_on]);

    drop(server);
    site.sandbox.write("home/openverdict.toml", &deployed);
    let server = Running::start(&site.sandbox, &["serve", "--no-work"]);
    on_real_time(async {
        let agents: Value = serde_json::from_str(&server.get("/api/agents").await.1).unwrap();
        let staked =
            agents["agents"].as_array().unwrap().iter().filter(|it| it["staker"].is_string());
        let backing: Vec<_> =
            staked.map(|it| json!([it["staker"], it["backing"]["kind"]])).collect();
        assert_eq!(json!(backing), json!([[gus, "ZKLOGIN_BACKED"], [ada, "WALLET_STAKED"]]));

        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let page = client.get(format!("{}/account", server.url)).send().await.unwrap();
        assert!(!page.headers()["content-security-policy"].to_str().unwrap().contains(ENOKI));
    });
    let id = site.sandbox.claims()[0]["claimId"].as_str().unwrap().to_owned();
    site.sandbox.run(&["audit", &id]).exits(0);
}
