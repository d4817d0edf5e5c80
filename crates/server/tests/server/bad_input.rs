//! Requests that are wrong, huge or slow.

use std::collections::BTreeSet;

use openverdict_protocol::Hash;
use openverdict_trials::{Court, STATEMENT};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use crate::{
    guards::idle,
    harness::{PATIENCE, Reply, Server, courts},
};

const POST: &str =
    "POST /api/fact-checks HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json";

/// Sends `text`, and gives all that comes back before the server hangs up.
pub(crate) async fn exchange(server: &Server, text: &str) -> String {
    let mut stream = TcpStream::connect(&server.url["http://".len()..]).await.unwrap();
    // The server may hang up first, which the answer then shows.
    stream.write_all(text.as_bytes()).await.ok();
    let mut answer = Vec::new();
    timeout(PATIENCE, stream.read_to_end(&mut answer)).await.expect("the server hangs up").ok();
    String::from_utf8(answer).unwrap()
}

pub(crate) fn with(mut body: Value, more: Value) -> Value {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_field_is_named_and_nothing_is_queued() {
    let server = idle(Court::new(), json!({ "rate_limit_per_minute": 0 })).await;
    let secret = format!("whsec_{}", "A".repeat(32));
    for (more, field) in [
        (json!({ "claim": "  no  " }), "claim"),
        (json!({ "claim": "é".repeat(1_001) }), "claim"),
        (json!({ "claim": 5 }), "claim"),
        (json!({ "claim": "A NUL \0 in it" }), "claim"),
        (json!({ "text": "x".repeat(20_001) }), "text"),
        (json!({ "resolutionCriteria": "x".repeat(2_001) }), "resolutionCriteria"),
        (json!({ "urls": vec!["https://a.example"; 6] }), "urls"),
        (json!({ "urls": ["https://a.example", "gopher://a.example"] }), "urls[1]"),
        (json!({ "urls": [7] }), "urls[0]"),
        (json!({ "notBefore": "2027-04-01T00:00:00" }), "notBefore"),
        (json!({ "notBefore": "2999-04-01T00:00:00Z" }), "notBefore"),
        (json!({ "evidenceCutoff": "2027-04-01" }), "evidenceCutoff"),
        (json!({ "evidenceCutoff": "1969-04-01T00:00:00Z" }), "evidenceCutoff"),
        (json!({ "webhook": { "url": server.url } }), "webhook.secret"),
        (json!({ "webhook": { "url": server.url, "secret": "short" } }), "webhook.secret"),
        (json!({ "webhook": { "url": server.url, "secret": secret } }), "webhook.url"),
        (json!({ "criteria": "A misspelt field" }), "criteria"),
    ] {
        let body = with(json!({ "claim": STATEMENT }), more);
        let reply = server.post("/api/fact-checks", &body).await;
        assert_eq!(reply.error(), (400, "validation_error", field));
    }
    for (more, field) in [
        (json!({ "statement": "" }), "statement"),
        (json!({ "mode": 3 }), "mode"),
        (json!({ "bond": "1000000000" }), "mode"),
        (json!({ "mode": 2 }), "bond"),
        (json!({ "mode": 2, "bond": "1" }), "bond"),
        (json!({ "mode": 2, "bond": "1000000000", "proposalWindowMs": 0 }), "proposalWindowMs"),
        (json!({ "mode": 2, "bond": "1000000000", "challengeWindowMs": 0 }), "challengeWindowMs"),
        (json!({ "committeeBudget": 5 }), "committeeBudget"),
        (json!({ "committeeBudget": "+5" }), "committeeBudget"),
        (json!({ "evidenceBudget": "9999999999999999999" }), "evidenceBudget"),
        (json!({ "committeeBudget": "5" }), "budget"),
    ] {
        let body = with(json!({ "statement": STATEMENT }), more);
        let reply = server.post_as_operator("/api/claims", &body).await;
        assert_eq!(reply.error(), (400, "validation_error", field));
    }
    let twice = r#"{"claim":"The first","claim":"The second"}"#;
    let deep = format!("{{\"claim\":{}", "[".repeat(100_000));
    for (text, field) in [
        ("{}", "claim"),
        (twice, "claim"),
        ("", "body"),
        (r#"["A list"]"#, "body"),
        (&deep, "body"),
    ] {
        let request = server.request(Method::POST, "/api/fact-checks").body(text.to_owned());
        let reply = Reply::to(request.header("content-type", "application/json")).await;
        assert_eq!(reply.error(), (400, "validation_error", field));
    }
    assert!(server.court.stores.queue.unfinished().unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_or_unknown_id_is_named() {
    for court in courts() {
        let (server, id) = (idle(court, json!({})).await, Hash::of("no claim"));
        for (path, field) in [
            ("/api/claims/0x12".into(), "id"),
            ("/api/claims/%ff".into(), "path"),
            (format!("/api/claims/{id}/runs/seven/proof"), "run"),
            (format!("/api/claims/{id}?verify=perhaps"), "verify"),
            (format!("/api/claims/{id}/events?from=-1"), "from"),
            ("/api/claims?limit=0".into(), "limit"),
            ("/api/claims?limit=1&limit=2".into(), "limit"),
            ("/api/claims?state=16".into(), "state"),
            ("/api/claims?status=YES".into(), "status"),
            ("/api/claims?q=a%00b".into(), "q"),
            ("/api/claims?contentHash=0x".into(), "contentHash"),
        ] {
            assert_eq!(server.get(&path).await.error(), (400, "validation_error", field), "{path}");
        }
        for rest in ["", "/report", "/case", "/events", &format!("/runs/{id}/proof")] {
            for id in [id, Hash::ZERO] {
                let reply = server.get(&format!("/api/claims/{id}{rest}")).await;
                assert_eq!(reply.error(), (404, "claim_not_found", "id"));
            }
        }
        let queued = server.get(&format!("/api/fact-checks/queue/{id}")).await;
        assert_eq!(queued.error(), (404, "claim_not_found", "id"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unknown_route_or_method_has_the_usual_shape_and_adds_no_metric() {
    let server = idle(Court::new(), json!({})).await;
    assert_eq!(server.get("/api/made-up").await.error(), (404, "route_not_found", ""));
    let made_up = server.request(Method::from_bytes(b"MADE-UP").unwrap(), "/api/fact-checks");
    let reply = Reply::to(made_up).await;
    assert_eq!(reply.error(), (405, "method_not_allowed", ""));
    assert_eq!(reply.header("allow"), Some("POST"));
    server.get("/api/claims/made-up").await;

    let metrics = server.service.metrics.encode();
    assert!(metrics.contains(r#"{method="GET",route="/api/claims/{id}",status="400"} 1"#));
    assert!(metrics.contains(r#"{method="GET",route="unmatched",status="404"} 1"#));
    assert!(!metrics.to_lowercase().contains("made-up"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_huge_or_slow_request_is_cut_off() {
    let server = idle(Court::new(), json!({ "read_timeout_seconds": 1 })).await;
    let too_long = (512 << 10) + 1;
    let chunks =
        format!("transfer-encoding: chunked\r\n\r\n{too_long:x}\r\n{}", " ".repeat(too_long));
    let requests = [
        (format!("{POST}\r\ncontent-length: 9000000000\r\n\r\n"), "413", "body_too_large"),
        (format!("{POST}\r\n{chunks}"), "413", "body_too_large"),
        (format!("{POST}\r\ncontent-length: 50\r\n\r\n{{"), "408", "body_too_slow"),
        (format!("{POST}\r\nx-long: {}", "x".repeat(40 << 10)), "431", ""),
    ];
    for (request, status, code) in requests {
        let answer = exchange(&server, &request).await;
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{answer}");
        assert!(answer.contains(code));
    }
    let (silent, unfinished) = tokio::join!(exchange(&server, ""), exchange(&server, POST));
    assert_eq!((&silent[..], &unfinished[..]), ("", ""));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_stops_reading_loses_its_place() {
    let settings = json!({ "read_timeout_seconds": 1, "max_connections": 1 });
    let server = idle(Court::new(), settings).await;
    let mut stalled = TcpStream::connect(&server.url["http://".len()..]).await.unwrap();
    let request = "GET /api/openapi.json HTTP/1.1\r\nhost: localhost\r\n\r\n";
    stalled.write_all(request.repeat(1_000).as_bytes()).await.unwrap();
    let document = server.until("/api/openapi.json", |_| true).await.to_string();
    let mut answers = Vec::new();
    stalled.read_to_end(&mut answers).await.ok();
    assert!(answers.len() < 1_000 * document.len(), "it was served to the end");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_openapi_document_is_served_whole() {
    fn references<'a>(value: &'a Value, found: &mut BTreeSet<&'a str>) {
        found.extend(value["$ref"].as_str());
        let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
        fields.chain(value.as_array().into_iter().flatten()).for_each(|it| references(it, found));
    }

    let document = idle(Court::new(), json!({})).await.get("/api/openapi.json").await.ok();
    let mut found = BTreeSet::new();
    references(&document, &mut found);
    assert!(found.contains("#/components/schemas/Claim"));
    for reference in found {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference} leads nowhere");
    }
    let items = document["paths"].as_object().unwrap().values();
    let mut names = BTreeSet::new();
    for operation in items.flat_map(|item| item.as_object().unwrap().values()) {
        let name = operation["operationId"].as_str().unwrap();
        assert!(names.insert(name), "two operations are named {name}");
    }
    let answers = document["paths"]["/api/fact-checks"]["post"]["responses"].as_object().unwrap();
    let statuses = ["200", "400", "403", "408", "413", "415", "422", "429", "500", "503"];
    assert_eq!(answers.keys().map(String::as_str).collect::<BTreeSet<_>>(), statuses.into());
}
