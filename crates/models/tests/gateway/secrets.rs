use openverdict_models::Model;
use openverdict_models::gateway::{Error, GONKA_BASE_URL, Gateway, Hosts, TransportError};
use serde_json::json;

use crate::fixtures::*;
use crate::loopback::{ScriptedServer, reply};
use crate::scripted::{ScriptedHost, Step, call};
use crate::setup::set_up;

/// Parts of [`KEY`] that no escape below touches.
const KEY_PARTS: [&str; 2] = ["made-up", "0123456789"];

#[tokio::test(start_paused = true)]
async fn an_echoed_key_reaches_no_record_and_no_probe_result() {
    let said = json!({ "error": { "message": format!("{KEY} is not valid") } }).to_string();
    let spoken = completion(&json!({ "reasoning": KEY }).to_string()).to_string();
    let echoes: [Step; 15] = [
        response(401, &said).into(),
        response(500, &said).into(),
        response(200, &said).into(),
        response(400, json!({ "headers": { "authorization": format!("Bearer {KEY}") } })).into(),
        response(403, format!("<p>{KEY}</p>")).into(),
        response(403, format!("/login?key={}", KEY.replace('/', "%2F"))).into(),
        response(403, format!("<p>{}</p>", KEY.replace('/', "&#x2f;"))).into(),
        response(200, format!("<p>{KEY}</p>")).into(),
        response(200, &spoken).into(),
        response(200, spoken.replace("p/0", r"p\\\/0")).into(),
        response(200, spoken.replace("sk-", r"\u0073k\u002D")).into(),
        response(200, completion_with("/model", KEY)).into(),
        response(200, completion_with("/id", KEY)).into(),
        with_headers(ok(), &[("x-gonka-fallback", KEY)]).into(),
        Step::Break(TransportError::Connection(KEY.into())),
    ];
    let in_ids = with_headers(ok(), &[("x-request-id", KEY), ("x-devshard-id", KEY)]);
    for echo in echoes.into_iter().chain([in_ids.into()]) {
        let host = ScriptedHost::new([echo]);
        let gateway = host.gateway(pin(GONKA_BASE_URL));
        let record = serde_json::to_string(&call(&gateway).await).unwrap();
        assert_mentions(&record, "[API key]");
        assert_no_key(&format!("{record} {:?}", gateway.probe(None).await));
    }
}

#[tokio::test(start_paused = true)]
async fn cutting_a_long_error_leaves_no_part_of_the_key() {
    for padding in 260..300 {
        let body = format!("{}{KEY}", "x".repeat(padding));
        let call = ScriptedHost::new([response(401, body)]).call().await;
        assert!(!format!("{call:?}").contains("sk-"), "{call:?}");
    }
}

#[tokio::test]
async fn a_key_echoed_over_a_real_connection_is_removed() {
    let server = ScriptedServer::start(vec![reply(401, &[], format!("bad key {KEY}"))]).await;
    let call = call(&server.gateway(Some(KEY))).await;
    assert_mentions(&failure_of(&call).message, "bad key [API key]");
    assert_no_key(&format!("{call:?}"));
}

#[test]
fn debug_output_and_set_up_errors_hold_no_key() {
    let hosts = Hosts::new(1);
    let gateway = ScriptedHost::new([ok()]).gateway_among(pin(BASE_URL), &hosts);
    assert_no_key(&format!("{gateway:#?} {hosts:#?}"));
    for miscopied in [format!("Bearer {KEY}"), format!("\"{KEY}\""), format!("{KEY}\nx: y")] {
        let error = set_up(pin(BASE_URL), Some(&miscopied)).unwrap_err();
        assert!(matches!(error, Error::ApiKey));
        assert_no_key(&format!("{error} {error:?}"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_placeholder_key_leaves_an_honest_reply_alone() {
    let body = completion("ollama is a program");
    let host = ScriptedHost::new([response(200, &body)]);
    let key = Some("ollama".into());
    let gateway = Gateway::with_transport(pin(BASE_URL), key, &Hosts::new(1), clock(), host);
    assert_eq!(body_of(&call(&gateway.unwrap()).await), body.to_string());
}

#[track_caller]
fn assert_no_key(text: &str) {
    assert!(!KEY_PARTS.iter().any(|part| text.contains(part)), "{text}");
}
