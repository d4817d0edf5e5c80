//! `serve` on Sui.
#![cfg(unix)]

use openverdict_protocol::{
    SecretKey,
    rules::{Message, Signed},
};
use openverdict_trials::{Scenario, on_real_time};
use serde_json::{Value, json};

use super::{SUI, Site};
use crate::{sandbox::CLAIM, serving::Running};

#[test]
fn a_server_on_sui_gives_a_verdict_and_offers_a_staker_gas() {
    let (site, key) = (Site::deployed(Scenario::Unanimous), SecretKey::from_seed([3; 32]));
    site.sui.fund(key.public().sui_address(), SUI);
    let server = Running::start(&site.sandbox, &["serve"]);
    on_real_time(async {
        let id = server.submit(CLAIM).await;
        assert_eq!(server.verdict(&id).await, "YES");
        let claim: Value =
            serde_json::from_str(&server.get(&format!("/api/claims/{id}")).await.1).unwrap();
        let places = &claim["sui"];
        let sent =
            site.sui.transactions().into_iter().map(|it| it.transaction.digest().to_string());
        let listed: Vec<_> = places["transactions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["digest"].as_str().unwrap())
            .collect();
        assert_eq!(listed, sent.rev().take(7).rev().collect::<Vec<_>>());
        assert!(places["certificate"]["objectId"].is_string(), "{places}");
        let asked = json!({ "address": key.public(), "modelId": "scripted-alder" });
        let message = server.post("/api/agents/stake/prepare", asked).await["message"].take();
        let Message { ledger, expires_at_ms, command, .. } =
            serde_json::from_value(message).unwrap();
        let command = Signed::new(&key, ledger, expires_at_ms, command);
        let offer = server.post("/api/sponsor", json!({ "command": command })).await;
        assert!(offer["voucher"].is_string(), "{offer}");
    });
}
