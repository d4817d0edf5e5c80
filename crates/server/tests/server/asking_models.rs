//! The routes that spend tokens outside a jury: extraction and re-execution.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use axum::{Router, response::Html, routing::get};
use openverdict_engine::Engine;
use openverdict_models::{Model, local};
use openverdict_protocol::{
    Hash, Id,
    juror::{Call, ModelPin, Request, run_id},
    vote::Outcome,
};
use openverdict_server::Tools;
use openverdict_sources::Crawler;
use openverdict_trials::{Court, Line, STATEMENT, Scenario, ScriptedJury, Task};
use serde_json::{Value, json};

use crate::harness::{Reply, Server, Setup};

const FACT: &str = "The Tarn Ferry carried 4,000 passengers in 1921.";
const ARTICLE: &str = "Was it ever so fine? The Tarn Ferry carried 4,000 passengers in 1921. I think that it was rather lovely.";

fn idle(jury: &ScriptedJury) -> Setup {
    Setup { has_worker: false, ..Setup::new(Court::new(), jury) }
}

fn pick(claim: &str, quote: &str) -> Value {
    json!({ "claim": claim, "reason": "It has a figure.", "quote": quote })
}

fn saying(reply: Value) -> ScriptedJury {
    ScriptedJury::new(move |_| Line::Say(format!("<think>{{}}</think>{reply}")))
}

async fn extract(server: &Server, body: Value) -> Reply {
    server.post("/api/extract-claim", &body).await
}

#[tokio::test(flavor = "multi_thread")]
async fn only_claims_whose_quotes_are_in_the_text_are_kept() {
    let invented = pick("The ferry sank in 1922.", "The ferry sank in 1922.");
    let cut_number = pick("It carried 4 people.", "The Tarn Ferry carried 4");
    let claims =
        json!([invented, cut_number, 7, pick("No", FACT), pick(FACT, FACT), pick(FACT, FACT)]);
    let server = idle(&saying(json!({ "language": "<b>", "claims": claims }))).start().await;
    let found = extract(&server, json!({ "text": ARTICLE })).await.ok();
    assert_eq!(found["claims"], json!([pick(FACT, FACT)]));
    let labels = json!([found["claim"], found["language"], found["method"], found["modelId"]]);
    assert_eq!(labels, json!([FACT, "und", "MODEL", "scripted-alder"]));

    let elsewhere = extract(&server, json!({ "text": "Nothing of the kind. ".repeat(3) })).await;
    assert_eq!(elsewhere.error(), (404, "NO_CLAIM_FOUND", ""));
    for body in [json!({}), json!({ "text": "Short." }), json!({ "text": "a".repeat(20_001) })] {
        assert_eq!(extract(&server, body).await.error(), (400, "validation_error", "text"));
    }
    let server = idle(&saying(json!("Gladly!"))).start().await;
    assert_eq!(extract(&server, json!({ "text": ARTICLE })).await.error().1, "provider_error");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_that_is_down_is_named_after_a_few_tries() {
    let jury = ScriptedJury::new(|_| Line::http(503, "{}"));
    let mut setup = idle(&jury);
    let models = jury.gateways(setup.court.stores.clock.clone());
    setup.engine =
        Engine::new(setup.court.stores.clone(), models, Arc::new(setup.court.sources.clone()))
            .unwrap();
    let refused = extract(&setup.start().await, json!({ "text": ARTICLE })).await;
    assert_eq!(refused.error().1, "provider_error");
    assert!(refused.body.to_string().contains("scripted-alder is not answering"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_is_read_only_through_the_crawlers_guard() {
    let visits = Arc::new(Mutex::new(0));
    let counted = visits.clone();
    let page = get(async move || {
        *counted.lock().unwrap() += 1;
        Html(format!("<p>{ARTICLE}</p>"))
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/ferry", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/ferry", page)).into_future());
    let jury = saying(json!({ "language": "en", "claims": [pick(FACT, FACT)] }));

    let guarded = idle(&jury).start().await;
    for url in [&url, "ferry"] {
        assert_eq!(
            extract(&guarded, json!({ "url": url })).await.error(),
            (400, "INVALID_URL", "url")
        );
    }
    assert_eq!(*visits.lock().unwrap(), 0);

    let mut tools = Tools::default();
    tools.crawler = Some(Crawler::new(&["127.0.0.1".into()]).unwrap());
    let allowed = idle(&jury).start_with(|app| app.with_tools(tools)).await;
    let found = extract(&allowed, json!({ "url": url })).await.ok();
    assert_eq!(json!([found["claim"], found["sourceUrl"]]), json!([FACT, url]));
    let missing = extract(&allowed, json!({ "url": format!("{url}/gone") })).await;
    assert_eq!(missing.error(), (502, "FETCH_FAILED", "url"));
}

/// A local model's pin, with no weights behind it.
struct NeverCalled(ModelPin);

#[async_trait::async_trait]
impl Model for NeverCalled {
    fn pin(&self) -> &ModelPin {
        &self.0
    }

    async fn call(&self, _: &Request, _: u64) -> Call {
        panic!("a local model cannot write");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_local_jury_offers_sentences_and_says_that_no_model_read_them() {
    let mut setup = idle(&Scenario::Unanimous.jury());
    let models = local::pins().into_iter().map(|pin| Arc::new(NeverCalled(pin)) as _).collect();
    let sources = Arc::new(setup.court.sources.clone());
    setup.engine = Engine::new(setup.court.stores.clone(), models, sources).unwrap();
    let text = format!("{ARTICLE}\n\nCopyright 2024 by the Tarn Gazette Company of Tarn.");
    let found = extract(&setup.start().await, json!({ "text": text })).await.ok();
    let labels = json!([found["claim"], found["claims"][1], found["method"], found["modelId"]]);
    assert_eq!(labels, json!([FACT, null, "SENTENCES", null]));
}

#[tokio::test(flavor = "multi_thread")]
async fn extraction_is_rate_limited_and_counts_against_the_days_tokens() {
    let jury = saying(json!({ "claims": [pick(FACT, FACT)] }));
    let mut setup = idle(&jury);
    (setup.settings.daily_tokens, setup.settings.rate_limit_per_minute) = (Some(3_000), Some(2));
    let (server, body) = (setup.start().await, json!({ "text": ARTICLE }));
    extract(&server, body.clone()).await.ok();
    assert_eq!(extract(&server, body.clone()).await.error(), (503, "token_cap_reached", ""));
    assert_eq!(extract(&server, body).await.error(), (429, "rate_limited", ""));
    // To the script, all that is not a juror's conversation is a probe.
    assert_eq!(jury.probes(), 1);
}

/// The path that re-executes the first seat's run in `round`, once there is such a round.
async fn path_of_run(server: &Server, id: Id, round: usize) -> String {
    server.until(&format!("/api/claims/{id}"), |it| it["rounds"][round].is_object()).await;
    let verification = server.court.stores.ledger.verification(id).await.unwrap();
    let round = &verification.attempt().rounds[round];
    format!("/api/claims/{id}/runs/{}/reexecute", run_id(id, round.seats[0].id, round.phase))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_is_asked_again_only_once_it_is_revealed() {
    let (later, is_failing) = (Arc::new(Mutex::new(Outcome::Yes)), Arc::new(AtomicBool::default()));
    let (vote, fails) = (later.clone(), is_failing.clone());
    let jury = ScriptedJury::new(move |cue| match cue.task {
        _ if fails.load(Ordering::SeqCst) => Line::http(400, "{}"),
        Task::Research if cue.statement != STATEMENT => Line::Hang,
        _ => Line::Vote(*vote.lock().unwrap()),
    });
    let mut setup = Setup::new(Court::new(), &jury);
    setup.settings.daily_tokens = Some(1_000_000);
    let server = setup.start().await;
    let (open, id) = (server.submit(FACT).await, server.submit(STATEMENT).await);
    let ask = async |path: &str| server.post(path, &json!({})).await;
    assert_eq!(ask(&path_of_run(&server, open, 0).await).await.error().1, "run_not_revealed");
    let unknown = format!("/api/claims/{open}/runs/{}/reexecute", Hash::ZERO);
    assert_eq!(ask(&unknown).await.error(), (404, "run_not_found", "run"));

    server.concluded(id).await;
    let path = path_of_run(&server, id, 0).await;
    let again = ask(&path).await.ok();
    assert_eq!(json!([again["outcome"], again["confidenceBps"]]), json!(["YES", 9_000]));
    assert_eq!(
        json!([again["matches"]["outcome"], again["matches"]["servedModel"]]),
        json!([true, true])
    );
    *later.lock().unwrap() = Outcome::No;
    let again = ask(&path).await.ok();
    assert_eq!(json!([again["outcome"], again["matches"]["outcome"]]), json!(["NO", false]));
    is_failing.store(true, Ordering::SeqCst);
    assert_eq!(ask(&path).await.error(), (502, "provider_error", ""));
    while server.service.spend_tokens(2_000).is_ok() {}
    assert_eq!(ask(&path).await.error(), (503, "token_cap_reached", ""));
}
