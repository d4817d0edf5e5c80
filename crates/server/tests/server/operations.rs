//! Status, weather, health, metrics and the gateway's receipts.

use std::sync::{Arc, Mutex};

use openverdict_database::params;
use openverdict_engine::Keys;
use openverdict_models::gateway::{HttpRequest, HttpResponse, Transport, TransportError};
use openverdict_needs::needs;
use openverdict_postgres_server::Postgres;
use openverdict_protocol::Hash;
use openverdict_server::Tools;
use openverdict_sui_simulator::{Fault, UNTIL_HEALED};
use openverdict_trials::{Court, LedgerKind, Line, STATEMENT, Scenario, ScriptedJury, TokioClock};
use serde_json::json;

use crate::harness::{Server, Setup, courts};

#[tokio::test(flavor = "multi_thread")]
async fn the_status_names_the_ledger_of_either_kind() {
    for court in courts().into_iter().chain([LedgerKind::SuiSimulator.court()]) {
        let server = Server::start(court, &Scenario::Unanimous.jury()).await;
        server.until("/api/agents", |it| it["agents"][8].is_object()).await;
        let (status, on_sui) =
            (server.get("/api/status").await.ok(), server.court.networks.as_ref());
        assert_eq!(status["network"], if on_sui.is_some() { "sui" } else { "embedded" });
        assert_eq!(status["ledgerKey"], json!(server.court.stores.ledger.origin().key()));
        assert_eq!(status["packageId"], json!(on_sui.map(|it| it.package)));
        assert_eq!(status["latestCheckpoint"], json!(on_sui.is_none().then_some(2)));
        assert_eq!(
            json!([status["suiHealthy"], status["dbHealthy"], status["paused"]]),
            json!([true, true, false])
        );
        assert_eq!(server.get("/readyz").await.status, 200);
        if let Some(networks) = on_sui {
            networks.sui.inject(Fault::Unreachable { requests: UNTIL_HEALED });
            let (ready, status) = tokio::join!(server.get("/readyz"), server.get("/api/status"));
            assert_eq!((ready.status, &status.ok()["suiHealthy"]), (503, &json!(false)));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_weather_is_unknown_until_it_is_probed_and_then_names_the_family_that_is_out() {
    let jury = ScriptedJury::new(|cue| match &*cue.model {
        "scripted-birch" => Line::http(400, r#"{"error":{"message":"closed today"}}"#),
        _ => Scenario::Unanimous.line(cue),
    });
    let server = Setup { has_worker: false, ..Setup::new(Court::new(), &jury) }.start().await;
    let summary = async || {
        let it = server.get("/api/weather").await.ok();
        (json!([it["stale"], it["clear"], it["activeFamilies"], it["requiredFamilies"]]), it)
    };
    assert_eq!((summary().await.0, jury.probes()), (json!([true, false, 0, 3]), 0));

    server.engine.weather().await.unwrap();
    let (counts, weather) = summary().await;
    assert_eq!(counts, json!([false, false, 2, 3]));
    assert_eq!(weather["families"][1]["modelId"], "scripted-birch");
    assert!(weather["families"][1]["status"].as_str().unwrap().contains("closed today"));
}

#[needs(postgres)]
#[tokio::test(flavor = "multi_thread")]
async fn without_its_database_a_server_is_alive_and_not_ready() {
    let postgres = Postgres::alone().unwrap();
    let court =
        Court::on(postgres.database(), Keys::from_secret([7; 32]), Arc::new(TokioClock::default()));
    let setup = Setup { has_worker: false, ..Setup::new(court, &Scenario::Unanimous.jury()) };
    let server = setup.start().await;
    postgres.stop();
    assert_eq!(server.get("/readyz").await.error(), (503, "not_ready", ""));
    assert_eq!(server.get("/healthz").await.status, 200);
    assert_eq!(server.get("/api/status").await.ok()["dbHealthy"], false);
    postgres.start();
    server.until("/readyz", |it| it["status"] == "ok").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn on_a_full_disk_a_server_says_so_and_is_not_ready_until_there_is_room() {
    let setup =
        Setup { has_worker: false, ..Setup::new(Court::new(), &Scenario::Unanimous.jury()) };
    let server = setup.start().await;
    // SQLite gives the error of a full disk once it reaches this limit.
    let limit = |pages: u32| {
        let pragma = format!("PRAGMA max_page_count = {pages}");
        server.court.database.write(|tx| tx.all::<(u64,)>(&pragma, params![])).unwrap();
    };
    limit(1);
    let context: String = (0..250).map(|n| Hash::of([n]).to_string()).collect();
    let long = json!({ "claim": STATEMENT, "text": context });
    for reply in [server.post("/api/fact-checks", &long).await, server.get("/readyz").await] {
        assert_eq!(reply.status, 503);
        assert!(reply.body["message"].as_str().unwrap().contains("full"), "{}", reply.body);
    }
    limit(u32::MAX - 1);
    server.get("/readyz").await.ok();
    server.post("/api/fact-checks", &long).await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn metrics_count_a_submission_and_name_no_claim() {
    let setup =
        Setup { has_worker: false, ..Setup::new(Court::new(), &Scenario::Unanimous.jury()) };
    let server = setup.start().await;
    let id = server.submit(STATEMENT).await;
    server.get(&format!("/api/claims/{id}")).await.ok();
    let reply = server.get("/metrics").await;
    assert!(reply.header("content-type").unwrap().starts_with("application/openmetrics-text"));
    let text = String::from_utf8(reply.bytes).unwrap();
    assert!(text.contains(r#"route="/api/claims/{id}",status="200"} 1"#), "{text}");
    assert!(text.ends_with("# EOF\n") && !text.contains(&id.to_string()[2..]));
}

/// Answers with the status that ends the id, and notes what it was asked.
#[derive(Default)]
struct SimulatedGateway(Mutex<Vec<String>>);

#[async_trait::async_trait]
impl Transport for SimulatedGateway {
    async fn exchange(&self, request: &HttpRequest) -> Result<HttpResponse, TransportError> {
        self.0.lock().unwrap().push(request.url.clone());
        let status = request.url.rsplit('-').next().unwrap().parse();
        let status = status.map_err(|_| TransportError::Connection("reset".into()))?;
        let body = if request.url.contains("html") { "<p>" } else { r#"{"outcome":"success"}"# };
        Ok(HttpResponse { status, headers: Vec::new(), body: body.into() })
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receipt_is_relayed_and_each_failure_has_its_code() {
    let (gateway, mut tools) = (Arc::new(SimulatedGateway::default()), Tools::default());
    tools.receipts = Some(gateway.clone());
    let setup =
        Setup { has_worker: false, ..Setup::new(Court::new(), &Scenario::Unanimous.jury()) };
    let server = setup.start_with(|app| app.with_tools(tools)).await;
    let receipt = async |id: &str| server.get(&format!("/api/gateway-receipts/{id}")).await;

    assert_eq!(receipt("..%2Fmodels").await.error(), (400, "validation_error", "id"));
    assert_eq!(receipt("req-200").await.ok(), json!({ "outcome": "success" }));
    assert_eq!(*gateway.0.lock().unwrap(), ["https://api.gonkarouter.io/v1/receipts/req-200"]);
    for (id, error) in [
        ("req-404", (404, "receipt_not_found", "id")),
        ("req-429", (429, "gateway_rate_limited", "")),
        ("req-500", (502, "gateway_error", "")),
        ("html-200", (502, "gateway_error", "")),
        ("req-lost", (502, "gateway_unreachable", "")),
    ] {
        assert_eq!(receipt(id).await.error(), error);
    }
}
