//! The client, behind a proxy that changes the server's answers.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use openverdict_archive::{Archive, Error::Damaged};
use openverdict_client::{Client, Request};
use openverdict_engine::Stores;
use openverdict_ledger::Ledger;
use openverdict_trials::*;
use serde_json::Value;
use tokio::net::TcpListener;

use super::remote;
use crate::harness::Server;

/// `edit` is given each answer with its path. If it gives nothing, the answer is lost as a 502.
async fn proxy(
    server: &Server,
    edit: impl Fn(&str, String) -> Option<String> + Send + Sync + 'static,
) -> String {
    let (upstream, edit) = (server.url.clone(), Arc::new(edit));
    let pass = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
        let request = reqwest::Client::new().request(method, format!("{upstream}{uri}"));
        let answer = request.headers(headers).body(body).send().await.unwrap();
        let status = answer.status();
        let edited = edit(uri.path(), answer.text().await.unwrap());
        edited.map_or((StatusCode::BAD_GATEWAY, String::new()), |text| (status, text))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(pass)).into_future());
    url
}

#[tokio::test(flavor = "multi_thread")]
async fn a_changed_entry_blob_or_stream_is_not_believed() {
    for court in [Court::new(), LedgerKind::SuiSimulator.court()] {
        let server = Server::start(court, &Scenario::Unanimous.jury()).await;
        let id = server.submit(STATEMENT).await;
        server.concluded(id).await;
        let forged = proxy(&server, |_, text| Some(text.replace(r#"\"YES\""#, r#"\"NO\""#))).await;
        let thinned = proxy(&server, |path, text| {
            let mut answer: Value = serde_json::from_str(&text).unwrap();
            if path.contains("/verifications/") {
                answer["entries"].as_array_mut().unwrap().remove(9);
            }
            Some(answer.to_string())
        });
        for url in [forged, thinned.await] {
            let error = remote(&url).await.verification(id).await.unwrap_err().to_string();
            assert!(error.contains("not to be believed"), "{error}");
        }

        let url = proxy(&server, |path, text| match path.ends_with("/events") {
            true => Some(format!("data: {}", "x".repeat(2 << 20))),
            false => Some(text.replace("Harrowgate", "Harrogate")),
        })
        .await;
        let court = remote(&url).await;
        let submission_hash = court.verification(id).await.unwrap().terms.submission_hash;
        assert!(matches!(court.get(submission_hash).await, Err(Damaged(_))));
        let endless = Client::new(&url).unwrap().events(id, 0).next().await.unwrap_err();
        assert!(endless.to_string().contains("larger than 1 MiB"), "{endless}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_answer_does_nothing_twice() {
    let server = Server::start(Court::new(), &Scenario::Unanimous.jury()).await;
    let submissions = AtomicUsize::new(0);
    let url = proxy(&server, move |path, text| match path {
        "/api/ledger/commands" => None,
        "/api/fact-checks" => (submissions.fetch_add(1, Ordering::Relaxed) > 0).then_some(text),
        _ => Some(text),
    })
    .await;
    let stores = Stores { ledger: remote(&url).await, ..server.court.stores.clone() };
    assert!(stores.party("visitor").faucet(5).await.unwrap_err().to_string().contains("502"));
    assert_eq!(stores.party("visitor").balance().await.unwrap(), 5);

    let submission = &submission(STATEMENT);
    let request = Request {
        submission,
        not_before_ms: None,
        deadline_ms: None,
        evidence_cutoff_ms: None,
        idempotency_key: "k",
    };
    let id = Client::new(&url).unwrap().submit(request).await.unwrap().promise.verification_id;
    server.concluded(id).await;
    assert_eq!(stores.ledger.find("0x", 9).await.unwrap(), [id]);
}
