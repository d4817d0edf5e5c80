//! Seats, staking on either ledger, and sponsored gas on the Sui simulator.

use std::sync::Arc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use ed25519_dalek::{Signer, SigningKey};
use openverdict_engine::Keys;
use openverdict_protocol::{
    Hash, Id, SecretKey, Signature,
    rules::{ClaimAction, Command, MIN_STAKE, MIST_PER_SUI, Objection, Signed},
    vote::Outcome,
};
use openverdict_server::Tools;
use openverdict_sui::{Endpoints, SuiLedger};
use openverdict_trials::{Court, LedgerKind, STATEMENT, Scenario};
use serde_json::{Value, json};

use crate::harness::{Reply, Server, Setup, courts};

const MODEL: &str = "scripted-alder";

fn key(server: &Server, name: &str) -> SecretKey {
    server.court.stores.keys.account(name)
}

fn sign(key: &SecretKey, bytes: &[u8]) -> [u8; 64] {
    SigningKey::from_bytes(key.seed()).sign(bytes).to_bytes()
}

fn decode(text: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()
}

async fn prepare(server: &Server, name: &str, model: &str) -> Reply {
    let asked = json!({ "address": key(server, name).public(), "modelId": model });
    server.post("/api/agents/stake/prepare", &asked).await
}

/// What confirms a new reservation, signed by one who knows nothing of BCS.
async fn reserved(server: &Server, name: &str) -> Value {
    let (offer, key) = (prepare(server, name, MODEL).await.ok(), key(server, name));
    let signature = Signature(sign(&key, &decode(&offer["signingBytes"])));
    let command =
        json!({ "message": offer["message"], "signer": key.public(), "signature": signature });
    json!({ "reservationId": offer["reservationId"], "command": command })
}

async fn confirm(server: &Server, proof: &Value) -> Reply {
    server.post("/api/agents/stake/confirm", proof).await
}

async fn idle(court: Court) -> Server {
    Setup { has_worker: false, ..Setup::new(court, &Scenario::Unanimous.jury()) }.start().await
}

async fn on_sui(daily_subsidy_mist: Option<u64>) -> Server {
    let mut setup = Setup::new(LedgerKind::SuiSimulator.court(), &Scenario::Unanimous.jury());
    let (court, mut tools) = (&setup.court, Tools::default());
    let (networks, gas) = (court.networks.as_ref().unwrap(), court.stores.keys.account(Keys::GAS));
    let node = Endpoints { node: networks.sui.url().into(), ..Endpoints::default() };
    let sui = SuiLedger::open(node, networks.court, networks.package, gas, court.database.clone());
    tools.sponsor = Some(Arc::new(sui.unwrap()));
    setup.settings.daily_subsidy_mist = daily_subsidy_mist;
    let server = setup.start_with(|app| app.with_tools(tools)).await;
    server.until("/api/agents", |it| it["agents"][8].is_object()).await;
    server
}

/// As a Sui wallet signs: a flag, the signature of the hashed intent and transaction, and the key.
async fn wallets_answer(server: &Server, name: &str, command: &Value) -> Value {
    let offer = server.post("/api/sponsor", &json!({ "command": command })).await.ok();
    let (key, digest) =
        (key(server, name), Hash::of_parts(&[&[0; 3], &decode(&offer["transaction"])]));
    let signature =
        BASE64_STANDARD.encode([&[0][..], &sign(&key, &digest.0), &key.public().0].concat());
    json!({ "transaction": offer["transaction"], "voucher": offer["voucher"], "signature": signature })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stake_opens_one_seat_which_is_listed_with_its_manifest_and_its_record() {
    for court in courts() {
        let server = Server::start(court, &Scenario::Unanimous.jury()).await;
        server.until("/api/agents", |it| it["agents"][8].is_object()).await;
        server.court.fund("ada", MIST_PER_SUI).await;
        let proof = reserved(&server, "ada").await;
        let seat = confirm(&server, &proof).await.ok();
        assert_eq!(confirm(&server, &proof).await.ok(), seat);
        let balance = server.court.stores.party("ada").balance().await.unwrap();
        assert_eq!((balance, &seat["stakeMist"]), (MIST_PER_SUI - MIN_STAKE, &json!("100000000")));

        server.concluded(server.submit(STATEMENT).await).await;
        let agents = server.get("/api/agents").await.ok()["agents"].as_array().unwrap().clone();
        let revealed = agents.iter().map(|it| it["trackRecord"]["revealed"].as_u64().unwrap());
        assert_eq!((agents.len(), revealed.sum::<u64>()), (10, 5));
        let staked: Vec<_> = agents.iter().filter(|it| it["staker"] == seat["staker"]).collect();
        assert_eq!(
            json!([staked.len(), staked[0]["backing"]["kind"]]),
            json!([1, "WALLET_STAKED"])
        );
        let path = |id: &str| format!("/api/agents/{id}/manifest");
        let manifest = server.get(&path(seat["agentProfileId"].as_str().unwrap())).await;
        assert_eq!(json!(Hash::of(&manifest.bytes)), staked[0]["manifestHash"]);
        let unknown = server.get(&path(&Hash::ZERO.to_string())).await;
        assert_eq!(unknown.error(), (404, "manifest_not_found", "id"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stake_that_is_unpaid_forged_expired_or_overtaken_leaves_nothing_on_the_ledger() {
    let server = idle(Court::new()).await;
    assert_eq!(
        prepare(&server, "ada", "other").await.error(),
        (400, "validation_error", "modelId")
    );
    for name in ["ada", "bob"] {
        server.court.fund(name, MIST_PER_SUI).await;
    }
    let (proof, rival) = (reserved(&server, "ada").await, reserved(&server, "bob").await);
    let size = server.court.ledger.size().unwrap();
    assert_eq!(confirm(&server, &reserved(&server, "pauper").await).await.status, 409);
    let mut forged = proof.clone();
    forged["command"]["signature"] = rival["command"]["signature"].clone();
    assert_eq!(confirm(&server, &forged).await.status, 409);
    let Signed { message, .. } = serde_json::from_value(proof["command"].clone()).unwrap();
    let expired = Signed::new(&key(&server, "ada"), message.ledger, 1, message.command);
    let expired = json!({ "reservationId": proof["reservationId"], "command": expired });
    assert_eq!(confirm(&server, &expired).await.error().1, "reservation_not_found");
    let sponsored = server.post("/api/sponsor", &json!({ "command": proof["command"] })).await;
    assert_eq!(sponsored.error(), (409, "not_on_sui", ""));
    assert_eq!(server.court.ledger.size().unwrap(), size);

    confirm(&server, &rival).await.ok();
    assert_eq!(confirm(&server, &proof).await.error().1, "reservation_not_found");
    assert_eq!(server.court.ledger.size().unwrap(), size + 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_embedded_ledger_takes_no_wallets_marker_for_a_signature() {
    let server = idle(Court::new()).await;
    server.court.fund("ada", MIN_STAKE).await;
    let mut proof = reserved(&server, "ada").await;
    let size = server.court.ledger.size().unwrap();
    proof["command"]["signature"] = json!("ff".repeat(64));
    assert_eq!(confirm(&server, &proof).await.error().1, "bad_signature");
    assert_eq!(server.court.ledger.size().unwrap(), size);
    assert_eq!(server.get("/api/wallet").await.error().1, "not_on_sui");
}

#[tokio::test(flavor = "multi_thread")]
async fn strangers_cannot_fill_the_roster() {
    let server = idle(Court::new()).await;
    server.court.fund("ada", 100 * MIN_STAKE).await;
    for _ in 0..64 {
        confirm(&server, &reserved(&server, "ada").await).await.ok();
    }
    assert_eq!(prepare(&server, "ada", MODEL).await.error(), (409, "slots_exhausted", ""));
}

#[tokio::test(flavor = "multi_thread")]
async fn on_sui_a_wallet_stakes_and_challenges_and_pays_no_gas() {
    let server = on_sui(None).await;
    for name in ["ada", "bob"] {
        server.court.fund(name, MIST_PER_SUI).await;
    }
    let proof = reserved(&server, "ada").await;
    assert_eq!(confirm(&server, &proof).await.error(), (400, "validation_error", "digest"));
    let answer = wallets_answer(&server, "ada", &proof["command"]).await;
    let digest = server.post("/api/sponsor/execute", &answer).await.ok()["digest"].take();
    let confirmed = |id: &Value| json!({ "reservationId": id, "digest": digest });
    let seat = confirm(&server, &confirmed(&proof["reservationId"])).await.ok();
    assert_eq!(seat["staker"], json!(key(&server, "ada").public()));
    assert_eq!(confirm(&server, &confirmed(&json!(Hash::ZERO))).await.status, 404);

    let claim = json!({ "statement": STATEMENT, "mode": 2, "bond": MIN_STAKE.to_string(), "appealWindowMs": 0 });
    let id = server.post_as_operator("/api/claims", &claim).await.ok()["claimId"].take();
    let id: Id = serde_json::from_value(id).unwrap();
    server.until(&format!("/api/claims/{id}"), |it| it["status"] == "OPEN").await;
    let objection = Objection { reason: "It is so.".into(), urls: Vec::new() };
    for (name, action) in [
        ("ada", ClaimAction::Propose { outcome: Outcome::No, bond: MIN_STAKE }),
        ("bob", ClaimAction::Challenge { bond: MIN_STAKE, objection }),
    ] {
        let (stores, command) =
            (&server.court.stores, Command::Claim { verification_id: id, attempt_id: id, action });
        let signed = Signed::new(
            &key(&server, name),
            stores.ledger.id(),
            stores.clock.now_ms() + 600_000,
            command,
        );
        let answer = wallets_answer(&server, name, &json!(signed)).await;
        server.post("/api/sponsor/execute", &answer).await.ok();
    }
    assert_eq!(server.concluded(id).await["status"], "YES");
    let sui = &server.court.networks.as_ref().unwrap().sui;
    let balance = sui.balance(key(&server, "ada").public().sui_address());
    assert_eq!((balance, sui.equivocations()), (MIST_PER_SUI - 2 * MIN_STAKE, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_gas_is_paid_for_anothers_signature_or_past_the_days_subsidy() {
    let server = on_sui(Some(1_000)).await;
    server.court.fund("ada", MIST_PER_SUI).await;
    let command = reserved(&server, "ada").await["command"].take();
    for (name, error) in
        [("bob", (400, "validation_error", "signature")), ("ada", (503, "subsidy_cap_reached", ""))]
    {
        let answer = wallets_answer(&server, name, &command).await;
        assert_eq!(server.post("/api/sponsor/execute", &answer).await.error(), error);
    }
    let registry = server.court.stores.ledger.registry().await.unwrap().unwrap();
    assert_eq!((registry.roster.len(), registry.admitted.len()), (9, 0));
}
