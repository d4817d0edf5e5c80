//! The real transport, on real sockets.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use openverdict_models::Model;
use openverdict_models::gateway::{Gateway, Hosts};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::fixtures::*;
use crate::loopback::{ScriptedServer, accept, gateway_at, listen, reply};
use crate::scripted::call;

#[tokio::test]
async fn the_request_holds_the_pinned_settings_and_nothing_else() {
    let server = ScriptedServer::start(vec![good_reply()]).await;
    let call = call(&server.gateway(Some(&format!(" {KEY}\n")))).await;

    assert_eq!(body_of(&call), completion("{}").to_string());
    assert!(call.other_tries.is_empty() && call.gateway.is_empty());
    let [heard] = &server.heard()[..] else { panic!("not one request") };
    assert!(heard.head.starts_with("POST /v1/chat/completions HTTP/1.1\r\n"));
    assert_mentions(&heard.head, &format!("authorization: Bearer {KEY}\r\n"));
    assert_mentions(&heard.head, "content-type: application/json\r\n");
    assert!(!heard.head.contains("gonka"));
    let expected = json!({
        "model": MODEL,
        "temperature": 0.0,
        "max_tokens": 512,
        "response_format": { "type": "json_object" },
        "messages": [
            { "role": "system", "content": "Reply in JSON." },
            { "role": "user", "content": "Is the pond frozen?" },
        ],
    });
    assert_eq!(serde_json::from_str::<Value>(&heard.body).unwrap(), expected);
}

#[tokio::test]
async fn other_settings_a_trailing_slash_and_a_blank_key_are_followed() {
    let server = ScriptedServer::start(vec![good_reply()]).await;
    let pin = pin_with(&format!("{}/", server.base_url), |hosted| {
        (hosted.temperature_milli, hosted.json_mode) = (600, false);
    });
    call(&Gateway::new(pin, Some(" ".into()), &Hosts::new(1), clock()).unwrap()).await;

    let heard = server.heard().remove(0);
    assert!(heard.head.starts_with("POST /v1/chat/completions "));
    assert!(!heard.head.contains("authorization"));
    assert_mentions(&heard.body, r#""temperature":0.6"#);
    assert!(!heard.body.contains("response_format"));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = ScriptedServer::start(vec![good_reply()]).await;
    let location = format!("location: {}/chat/completions", elsewhere.base_url);
    for status in [301, 302, 303, 307, 308] {
        let server = ScriptedServer::start(vec![reply(status, &[&location], "")]).await;
        let call = call(&server.gateway(Some(KEY))).await;
        assert_mentions(&failure_of(&call).message, "redirects are not followed");
        assert_eq!(server.heard().len(), 1);
    }
    assert!(elsewhere.heard().is_empty());
}

#[tokio::test]
async fn a_connection_that_drops_before_or_within_the_response_is_retried() {
    for broken in [Vec::new(), reply(200, &["content-length: 900"], r#"{"id":"#)] {
        let server = ScriptedServer::start(vec![broken, good_reply()]).await;
        let call = call(&server.gateway(None)).await;
        assert_eq!(body_of(&call), completion("{}").to_string());
        assert_mentions(&call.other_tries[0].error, "the connection failed");
    }
}

#[tokio::test]
async fn an_oversized_body_is_cut_off_after_decompression() {
    let huge = completion(&"a".repeat(3 << 20)).to_string();
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(huge.as_bytes()).unwrap();
    let packed = reply(200, &["content-encoding: gzip"], packed.finish().unwrap());
    for oversized in [reply(200, &[], &huge), packed] {
        let server = ScriptedServer::start(vec![oversized]).await;
        assert_mentions(&server.gateway(None).probe(None).await.unwrap_err(), "larger than 2 MiB");
    }
}

#[tokio::test]
async fn a_retry_after_header_is_read_off_the_wire() {
    let server = ScriptedServer::start(vec![reply(429, &["Retry-After: 86000"], "")]).await;
    let call = call(&server.gateway(None)).await;
    assert_mentions(&failure_of(&call).message, "a wait of 86000 s");
}

/// A host goes on generating, and charging, for as long as the connection is open.
#[tokio::test]
async fn dropping_a_call_closes_its_connection() {
    let (listener, base_url) = listen().await;
    let gateway = gateway_at(&base_url, None);
    let (mut stream, _) = tokio::select! {
        accepted = accept(&listener) => accepted,
        call = call(&gateway) => panic!("nothing answered, yet {call:?}"),
    };
    assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
}

fn good_reply() -> Vec<u8> {
    reply(200, &["x-request-id: req-1-1"], completion("{}").to_string())
}
