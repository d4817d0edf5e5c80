//! What a submitter may ask for, and what it is told while it waits.

use std::sync::{Arc, atomic::Ordering};

use openverdict_database::Database;
use openverdict_engine::{Engine, Keys, QUEUE_LIFETIME_MS};
use openverdict_protocol::{Id, rules::MIST_PER_SUI, vote::Outcome};
use openverdict_sources::Corpus;
use openverdict_trials::{Court, Line, STATEMENT, Scenario, ScriptedJury};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    guards::{SetClock, idle},
    harness::{Reply, Server, Setup, courts},
};

fn id_of(accepted: &Value) -> Id {
    accepted["claimId"].as_str().unwrap().parse().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_queued_claim_can_be_read_and_a_full_queue_takes_only_repeats() {
    for court in courts() {
        let server = idle(court, json!({ "max_queue": 2 })).await;
        let keyed = async |key: &str, claim: &str| {
            let request = server.request(Method::POST, "/api/fact-checks");
            Reply::to(request.header("idempotency-key", key).json(&json!({ "claim": claim }))).await
        };
        let (first, twin) = tokio::join!(keyed("one", STATEMENT), keyed("one", STATEMENT));
        let first = first.ok();
        assert_eq!(twin.ok(), first);
        let reused = keyed("one", "Another claim").await;
        assert_eq!(reused.error(), (422, "idempotency_key_reused", "Idempotency-Key"));
        let long = keyed(&"k".repeat(256), STATEMENT).await;
        assert_eq!(long.error(), (400, "validation_error", "Idempotency-Key"));

        let id = id_of(&keyed("two", STATEMENT).await.ok());
        let entry = server.get(&format!("/api/fact-checks/queue/{id}")).await.ok();
        assert_eq!((&entry["status"], &entry["place"]), (&json!("QUEUED"), &json!(2)));
        let claim = server.get(&format!("/api/claims/{id}")).await.ok();
        assert_eq!((&claim["status"], &claim["statement"]), (&json!("QUEUED"), &json!(STATEMENT)));
        assert_eq!(server.get(&format!("/api/claims/{id}/report")).await.ok()["label"], "PENDING");

        let full = keyed("three", STATEMENT).await;
        assert_eq!(full.error(), (503, "queue_full", ""));
        assert!(full.header("retry-after").is_some());
        assert_eq!(keyed("one", STATEMENT).await.ok(), first);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn times_with_a_zone_are_recorded_in_utc_and_the_jury_waits() {
    let jury = Scenario::Unanimous.jury();
    let server = Server::start(Court::new(), &jury).await;
    let asked = json!({
        "claim": STATEMENT,
        "notBefore": "2027-04-01T02:00:00+02:00",
        "evidenceCutoff": "2027-04-07T19:00:00-05:00",
    });
    let accepted = server.post("/api/fact-checks", &asked).await.ok();
    assert_eq!(accepted["notBefore"], "2027-04-01T00:00:00.000Z");
    assert_eq!(accepted["evidenceCutoff"], "2027-04-08T00:00:00.000Z");
    let path = format!("/api/claims/{}", id_of(&accepted));
    let claim = server.until(&path, |claim| claim["status"] == "OPEN").await;
    assert_eq!(claim["deadlines"]["notBeforeMs"], 1_806_537_600_000_u64);
    assert_eq!(claim["deadlines"]["evidenceCutoffMs"], 1_807_142_400_000_u64);

    server.concluded(server.submit("A later claim is heard first.").await).await;
    assert!(jury.calls().iter().all(|call| call.statement != STATEMENT));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_operator_opens_an_optimistic_claim_from_its_account() {
    let court = Court::new();
    court.fund(Keys::DEFAULT_ACCOUNT, 3 * MIST_PER_SUI).await;
    let mut setup = Setup::new(court, &Scenario::Unanimous.jury());
    setup.settings.daily_subsidy_mist = Some(1_500);
    let server = setup.start().await;
    let bond = MIST_PER_SUI.to_string();
    let asked =
        json!({ "statement": STATEMENT, "mode": 2, "bond": bond, "committeeBudget": "1000" });
    let opened = server.post_as_operator("/api/claims", &asked).await;
    assert_eq!(opened.status, 201);
    let id = id_of(&opened.body);
    let path = format!("/api/claims/{id}");
    let claim = server.until(&path, |claim| claim["status"] == "OPEN").await;
    assert_eq!((&claim["mode"], &claim["state"]), (&json!(2), &json!(0)));
    assert_eq!(claim["funds"]["bond"], bond);
    assert_eq!(claim["funds"]["committeeBudget"], "1000");
    let deadlines = &claim["deadlines"];
    assert!(
        deadlines["proposalDeadlineMs"].is_u64() && deadlines["firstCommitDeadlineMs"].is_null()
    );

    server.court.stores.party(Keys::DEFAULT_ACCOUNT).propose(id, Outcome::No).await.unwrap();
    let claim = server.get(&path).await.ok();
    assert_eq!((&claim["status"], &claim["proposedOutcome"]), (&json!("PROPOSED"), &json!("NO")));

    let capped = server.post_as_operator("/api/claims", &asked).await;
    assert_eq!(capped.error(), (503, "subsidy_cap_reached", ""));
    assert!(capped.header("retry-after").is_some());
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_weather_refuses_a_submission_if_the_operator_says_so() {
    let mut setup = Setup::new(Court::new(), &ScriptedJury::new(|_| Line::http(401, "{}")));
    (setup.settings.refuse_in_bad_weather, setup.has_worker) = (true, false);
    let server = setup.start().await;
    server.engine.weather().await.unwrap();
    let refused = server.post("/api/fact-checks", &json!({ "claim": STATEMENT })).await;
    assert_eq!(refused.error(), (503, "WEATHER_NOT_CLEAR", ""));
    assert_eq!(refused.header("retry-after"), Some("120"));
    assert_eq!(refused.body["weather"], server.get("/api/weather").await.ok());
}

#[tokio::test(flavor = "multi_thread")]
async fn claims_are_listed_newest_first_in_pages_and_found_by_words() {
    for court in courts() {
        let server = Server::start(court, &Scenario::Unanimous.jury()).await;
        let statements = ["The ferry is red.", "The bridge is red.", "The ferry is blue."];
        for claim in statements {
            let held = json!({ "claim": claim, "notBefore": "2027-04-01T00:00:00Z" });
            server.post("/api/fact-checks", &held).await.ok();
            server.until("/api/claims", |page| page["claims"][0]["statement"] == claim).await;
        }
        let found = async |query: &str| {
            let page = server.get(&format!("/api/claims?{query}")).await.ok();
            let place = |it: &Value| statements.iter().position(|text| it["statement"] == *text);
            (page["claims"].as_array().unwrap().iter().flat_map(place).collect::<Vec<_>>(), page)
        };
        let (first, page) = found("limit=2").await;
        let (rest, last) = found(&format!("limit=2&before={}", page["next"])).await;
        assert_eq!((first, rest, &last["next"]), (vec![2, 1], vec![0], &Value::Null));
        assert_eq!(found("q=RED+ferry").await.0, [0]);
        assert_eq!(found("q=ferry&state=OPEN").await.0, [2, 0]);
        assert_eq!(found("state=REVIEW_REQUESTED").await.0, [2, 1, 0]);
        assert!(found("state=YES").await.0.is_empty() && found("state=10").await.0.is_empty());
        let hash = page["claims"][1]["contentHash"].as_str().unwrap();
        assert_eq!(found(&format!("contentHash={hash}")).await.0, [1]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_submission_whose_search_is_gone_still_reaches_the_ledger() {
    let (clock, jury) = (Arc::new(SetClock(1_800_000_000_000.into())), Scenario::Unanimous.jury());
    let keys = Keys::from_secret([7; 32]);
    let court = Court::on(Database::in_memory().unwrap(), keys, clock.clone());
    let before = idle(court, json!({})).await;
    let id = before.submit(STATEMENT).await;

    let folder = tempfile::tempdir().unwrap();
    let note = folder.path().join("note.txt");
    std::fs::write(&note, "A note on ferries.").unwrap();
    let corpus = Arc::new(Corpus::new(&[note], &folder.path().join("index")));
    let mut setup = Setup::new(before.stop().await, &jury);
    let models = jury.gateways(clock.clone());
    setup.engine = Engine::new(setup.court.stores.clone(), models, corpus).unwrap();
    clock.0.fetch_add(QUEUE_LIFETIME_MS + 1, Ordering::Relaxed);
    let after = setup.start().await;
    assert_eq!(after.concluded(id).await["status"], "CANCELLED");
    assert!(after.court.stores.ledger.verification(id).await.unwrap().conclusion.is_some());
}
