//! What a browser does: it signs prepared bytes, and reads its positions.

use std::sync::{Arc, atomic::Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::{Signer, SigningKey};
use openverdict_engine::Keys;
use openverdict_ledger::Batch;
use openverdict_postgres_server::databases;
use openverdict_protocol::{
    Hash, Signature,
    rules::{Command, MIN_BOND, MIN_STAKE, MIST_PER_SUI, UNSTAKE_DELAY_MS},
    vote::Outcome,
};
use openverdict_trials::{Court, LedgerKind, Line, STATEMENT, Scenario, ScriptedJury};
use serde_json::{Value, json};

use super::stranger;
use crate::{
    guards::{SetClock, idle},
    harness::{Reply, Server, Setup, courts},
};

const OPEN: &str = "/api/optimistic-claims";
const FAUCET: u64 = 10 * MIST_PER_SUI;

struct Visitor<'a>(&'a Server, SigningKey);

impl<'a> Visitor<'a> {
    fn new(server: &'a Server, seed: u8) -> Self {
        Self(server, SigningKey::from_bytes(&[seed; 32]))
    }

    fn id(&self) -> Hash {
        Hash(self.1.verifying_key().to_bytes())
    }

    async fn prepare(&self, action: Value) -> Reply {
        self.0.post("/api/ledger/prepare", &json!({ "signer": self.id(), "action": action })).await
    }

    fn sign(&self, prepared: &Value) -> Value {
        let bytes = BASE64_STANDARD.decode(prepared["signingBytes"].as_str().unwrap()).unwrap();
        let signature = Signature(self.1.sign(&bytes).to_bytes());
        json!({ "message": prepared["message"], "signer": self.id(), "signature": signature })
    }

    /// Also checks that the balance moves by what was announced.
    async fn act(&self, action: Value) {
        let (before, prepared) = (self.balance().await, self.prepare(action).await.ok());
        let commands = json!({ "commands": [self.sign(&prepared)] });
        self.0.post("/api/ledger/commands", &commands).await.ok();
        let mist = |name: &str| prepared[name].as_str().unwrap().parse::<u64>().unwrap();
        assert_eq!(self.balance().await, before + mist("receivesMist") - mist("paysMist"));
    }

    async fn balance(&self) -> u64 {
        let holdings = self.0.get(&format!("/api/ledger/accounts/{}", self.id())).await.ok();
        holdings["account"]["balance"].as_u64().unwrap()
    }

    async fn positions(&self, holds: impl Fn(&Value) -> bool) -> Value {
        self.0.until(&format!("/api/ledger/accounts/{}/positions", self.id()), holds).await
    }
}

fn bonded(bond: u64) -> Value {
    json!({ "statement": STATEMENT, "bond": bond.to_string() })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_visitors_statement_is_proposed_challenged_and_appealed() {
    for court in courts() {
        let mut setup = Setup::new(court, &Scenario::Unanimous.jury());

        (setup.settings.rate_limit_per_minute, setup.settings.max_queue) = (Some(0), 1);
        let server = setup.start().await;
        let (ada, bo) = (Visitor::new(&server, 1), Visitor::new(&server, 2));
        let id = server.post(OPEN, &bonded(MIN_BOND)).await.ok()["claimId"].take();
        let place = format!("/api/fact-checks/queue/{}", id.as_str().unwrap());
        server.until(&place, |entry| entry["status"] == "LAUNCHED").await;
        assert_eq!(server.post(OPEN, &bonded(MIN_BOND)).await.error(), (503, "queue_full", ""));

        let propose = json!({ "propose": { "claimId": id, "outcome": "NO" } });
        let urls = ["HTTP://localhost/a"];
        let challenge = json!({ "challenge": { "claimId": id, "reason": " It did. " } });
        assert_eq!(ada.prepare(propose.clone()).await.error(), (409, "insufficient_funds", ""));
        ada.act(json!({ "faucet": {} })).await;
        bo.act(json!({ "faucet": {} })).await;
        assert_eq!(bo.prepare(challenge.clone()).await.error().1, "wrong_stage");
        ada.act(propose).await;
        let bond = ada.positions(|it| it["bonds"][0].is_object()).await["bonds"][0].take();
        assert_eq!((&bond["statement"], &bond["proposed"]), (&json!(STATEMENT), &json!("NO")));
        assert!(bond["challengeDeadline"].is_string());
        assert_eq!(bo.positions(|_| true).await["bonds"], json!([]));
        assert_eq!(ada.prepare(challenge.clone()).await.error().1, "own_proposal");

        let mut with_page = challenge.clone();
        with_page["challenge"]["urls"] = json!(urls);
        let prepared = bo.prepare(with_page).await.ok();
        assert_eq!(
            prepared["message"]["command"]["claim"]["action"]["challenge"]["objection"],
            json!({ "reason": "It did.", "urls": ["http://localhost/a"] })
        );
        let appeal = json!({ "appeal": { "claimId": id, "reason": "It did not." } });
        bo.act(challenge).await;
        let path = format!("/api/claims/{}", id.as_str().unwrap());
        let claim = server.until(&path, |it| it["status"] == "PROVISIONAL").await;
        assert_eq!((&claim["result"], &claim["provisionalResult"]), (&Value::Null, &json!("YES")));
        assert_eq!(bo.positions(|_| true).await["payouts"], json!([]));

        ada.act(appeal).await;
        let claim = server.until(&path, |it| it["status"] == "PROVISIONAL").await;
        assert_eq!(claim["appeals"][0]["bond"], (2 * MIN_BOND).to_string());
        let events = server
            .until(&format!("{path}/events?snapshot=1"), |it| {
                it.to_string().matches("verdict_provisional").count() == 2
            })
            .await
            .to_string();
        assert!(events.contains("appeal_submitted") && !events.contains("claim_finalized"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_ends_an_appeal_window_by_itself_and_the_winner_withdraws() {
    for court in courts() {
        let mut setup = Setup::new(court, &ScriptedJury::new(|_| Line::Vote(Outcome::Option(2))));
        // Two faucet calls, a proposal and a challenge: the withdrawal is not counted.
        setup.settings.rate_limit_per_minute = Some(4);
        let server = setup.start().await;
        let (ada, bo) = (Visitor::new(&server, 1), Visitor::new(&server, 2));
        ada.act(json!({ "faucet": {} })).await;
        bo.act(json!({ "faucet": {} })).await;
        let question = json!({
            "statement": "Which ferry sailed first?", "options": ["Alder", "Birch"], "mode": 2,
            "bond": MIN_BOND.to_string(), "challengeWindowMs": 8_000, "appealWindowMs": 1,
        });
        let id = server.post_as_operator("/api/claims", &question).await.ok()["claimId"].take();
        let path = format!("/api/claims/{}", id.as_str().unwrap());
        server.until(&path, |it| it["status"] == "OPEN").await;
        let propose = |outcome| json!({ "propose": { "claimId": id, "outcome": outcome } });
        assert_eq!(ada.prepare(propose("YES")).await.error().1, "unknown_outcome");
        ada.act(propose("OPTION_1")).await;
        bo.act(json!({ "challenge": { "claimId": id, "reason": "It was the other." } })).await;
        let claim = server.until(&path, |it| it["status"] == "ANSWERED").await;
        assert_eq!(
            (&claim["answer"], &claim["provisionalResult"]),
            (&json!("Birch"), &Value::Null)
        );
        let has_ended = |it: &Value| it["payouts"][0].is_object() && it["bonds"] == json!([]);
        let won = bo.positions(has_ended).await["payouts"][0].take();
        assert_eq!((&won["reason"], &won["claimId"]), (&json!("CHALLENGER_WIN"), &id));
        assert_eq!(ada.positions(|it| it["bonds"] == json!([])).await["owedMist"], "0");

        let withdraw = json!({ "withdraw": { "ticketId": won["ticketId"] } });
        assert_eq!(ada.prepare(withdraw.clone()).await.error().1, "unknown_ticket");
        bo.act(withdraw.clone()).await;
        assert_eq!(bo.prepare(withdraw).await.error().1, "unknown_ticket");
        assert_eq!(
            [ada.balance().await, bo.balance().await],
            [FAUCET - MIN_BOND, FAUCET + MIN_BOND]
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_seat_is_a_position_until_its_bond_is_back() {
    for database in databases() {
        let clock = Arc::new(SetClock(1_800_000_000_000.into()));
        let court = Court::on(database, Keys::from_secret([7; 32]), clock.clone());
        let server = idle(court, json!({ "rate_limit_per_minute": 0 })).await;
        let (ada, bo) = (Visitor::new(&server, 1), Visitor::new(&server, 2));
        ada.act(json!({ "faucet": {} })).await;
        let asked = json!({ "address": ada.id(), "modelId": "scripted-alder" });
        let offer = server.post("/api/agents/stake/prepare", &asked).await.ok();
        let proof = json!({ "reservationId": offer["reservationId"], "command": ada.sign(&offer) });
        let id =
            server.post("/api/agents/stake/confirm", &proof).await.ok()["agentProfileId"].take();
        let seats = async |visitor: &Visitor| visitor.positions(|_| true).await["seats"].take();
        assert_eq!(seats(&ada).await[0]["bondMist"], MIN_STAKE.to_string());
        assert_eq!(seats(&bo).await, json!([]));

        let [unstake, reclaim] =
            ["unstake", "reclaim"].map(|it| json!({ it: { "agentProfileId": id } }));
        assert_eq!(bo.prepare(unstake.clone()).await.error(), (403, "wrong_signer", ""));
        assert_eq!(ada.prepare(reclaim.clone()).await.error().1, "not_unstaking");
        ada.act(unstake).await;
        clock.0.fetch_add(UNSTAKE_DELAY_MS - 1, Ordering::Relaxed);
        assert_eq!(seats(&ada).await[0]["reclaimable"], false);
        assert_eq!(ada.prepare(reclaim.clone()).await.error().1, "too_early");
        clock.0.fetch_add(1, Ordering::Relaxed);
        assert_eq!(seats(&ada).await[0]["reclaimable"], true);
        ada.act(reclaim).await;
        assert_eq!((seats(&ada).await, ada.balance().await), (json!([]), FAUCET));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_request_is_named_and_changes_nothing() {
    let server = idle(Court::new(), json!({ "rate_limit_per_minute": 0 })).await;
    let (ada, id) = (Visitor::new(&server, 1), Hash::of("unknown"));
    let challenge = |reason: &str, urls: &[&str]| json!({ "challenge": { "claimId": id, "reason": reason, "urls": urls } });
    for (action, field) in [
        (json!({ "cancel": {} }), "action"),
        (json!({ "faucet": { "amount": 5 } }), "action.faucet.amount"),
        (json!({ "withdraw": { "ticketId": "0x12" } }), "action.withdraw.ticketId"),
        (json!({ "propose": { "claimId": id, "outcome": "MAYBE" } }), "action.propose.outcome"),
        (challenge(" \u{a0}", &[]), "action.challenge.reason"),
        (challenge(&"é".repeat(501), &[]), "action.challenge.reason"),
        (challenge("No.", &["https://a.example", "javascript:1"]), "action.challenge.urls[1]"),
        (challenge("No.", &["https://a.example"; 6]), "action.challenge.urls"),
    ] {
        assert_eq!(ada.prepare(action).await.error(), (400, "validation_error", field));
    }
    assert_eq!(ada.prepare(challenge("No.", &[])).await.error().1, "claim_not_found");
    assert_eq!(server.get("/api/ledger/accounts/me/positions").await.error().2, "owner");
    for (body, field) in [
        (bonded(MIN_BOND - 1), "bond"),
        (bonded(FAUCET + 1), "bond"),
        (json!({ "statement": "no", "bond": "1000000" }), "statement"),
        (json!({ "statement": STATEMENT, "challengeWindowMs": 1 }), "challengeWindowMs"),
    ] {
        assert_eq!(server.post(OPEN, &body).await.error(), (400, "validation_error", field));
    }
    assert_eq!(
        (server.court.ledger.size().unwrap(), server.service.queue_length().unwrap()),
        (0, 0)
    );

    let closed = idle(Court::new(), json!({ "public_writes": false })).await;
    let faucet = Visitor::new(&closed, 1).prepare(json!({ "faucet": {} })).await;
    assert_eq!(faucet.error(), (403, "writes_disabled", ""));
    assert_eq!(closed.post(OPEN, &bonded(MIN_BOND)).await.error(), (403, "writes_disabled", ""));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_panel_says_when_no_jury_would_sit() {
    let server = Server::start(Court::new(), &Scenario::Unanimous.jury()).await;
    let ledger = &server.court.stores.ledger;
    let warns = async |id| {
        server.until(&format!("/api/claims/{id}"), |it| it["status"] == "OPEN").await;
        let page = String::from_utf8(server.get(&format!("/claims/{id}")).await.bytes).unwrap();
        assert!(page.contains("<money-panel"), "{page}");
        page.contains("calls no jury")
    };
    let accepted = server.post(OPEN, &bonded(MIN_BOND)).await.ok()["claimId"].take();
    let accepted = serde_json::from_value(accepted).unwrap();
    assert!(!warns(accepted).await);

    let terms = ledger.verification(accepted).await.unwrap().terms;
    let opening = server.sign(&stranger(), Command::Open { nonce: Hash::ZERO, terms });
    let foreign = opening.verification_id().unwrap();
    ledger.submit_batch(Batch::of(vec![opening])).await.unwrap();
    assert!(warns(foreign).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn on_sui_a_visitors_statement_is_charged_to_the_days_subsidy() {
    let settings = json!({ "daily_subsidy_mist": MIST_PER_SUI / 50 });
    let server = idle(LedgerKind::SuiSimulator.court(), settings).await;
    server.post(OPEN, &bonded(MIN_BOND)).await.ok();
    let second = server.post(OPEN, &bonded(MIN_BOND)).await;
    assert_eq!(second.error(), (503, "subsidy_cap_reached", ""));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_visitors_question_has_its_own_rules_or_is_refused_by_field() {
    let server = idle(Court::new(), json!({ "rate_limit_per_minute": 0 })).await;
    let asking = |more: Value| {
        let mut body = json!({ "statement": "How many sailed?", "bond": MIN_BOND.to_string(), "options": ["1-5", "6+"] });
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        body
    };
    for (more, field) in [
        (json!({ "options": [] }), "statement"),
        (json!({ "options": ["1-5", "3-9"] }), "options"),
        (json!({ "source": "/etc/hosts" }), "source"),
        (json!({ "deadline": "2090-01-01T00:00" }), "deadline"),
    ] {
        assert_eq!(
            server.post(OPEN, &asking(more)).await.error(),
            (400, "validation_error", field)
        );
    }
    let rules =
        json!({ "resolutionCriteria": "By the log.", "source": "https://harbour.example/log" });
    let id = server.post(OPEN, &asking(rules.clone())).await.ok()["claimId"].take();
    let claim = server.get(&format!("/api/claims/{}", id.as_str().unwrap())).await.ok();
    for field in ["options", "resolutionCriteria", "source"] {
        assert_eq!(claim[field], asking(rules.clone())[field]);
    }
}
