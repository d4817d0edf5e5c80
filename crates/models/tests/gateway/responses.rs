//! What comes with HTTP 200.

use openverdict_models::gateway::{HttpResponse, TransportError};
use openverdict_protocol::juror::{FailureStatus, Usage};
use serde_json::json;

use crate::fixtures::*;
use crate::scripted::{ScriptedHost, Step, call};

#[tokio::test(start_paused = true)]
async fn a_completion_is_recorded_byte_for_byte_with_its_usage() {
    // OpenRouter keeps a slow connection alive with blank lines.
    let body = format!("\n \n{:#}\n", completion("naïve 日本"));
    let call = ScriptedHost::new([response(200, &body)]).call().await;
    assert_eq!(body_of(&call), body);
    assert_eq!(call.usage(), Some(Usage { prompt_tokens: 21, completion_tokens: 4 }));

    let unmetered = completion_with("/usage", ());
    let call = ScriptedHost::new([response(200, &unmetered)]).call().await;
    assert_eq!((body_of(&call), call.usage()), (unmetered.to_string().as_str(), None));
}

#[tokio::test(start_paused = true)]
async fn the_served_model_may_differ_in_case_or_by_a_pinned_alias() {
    let pin = pin_with(BASE_URL, |hosted| hosted.aliases = vec!["juror-7b-Q4.gguf".into()]);
    for served in ["ACME/juror-7b", "Juror-7B-q4.gguf"] {
        let body = completion_with("/model", served);
        let call = call(&ScriptedHost::new([response(200, &body)]).gateway(pin.clone())).await;
        assert_eq!(body_of(&call), body.to_string());
    }
}

#[tokio::test(start_paused = true)]
async fn any_other_model_is_tried_three_times_and_never_recorded_as_the_answer() {
    for served in ["Juror-7B", "acme/Juror-7B-Flash", "acme/Juror-7B ", ""] {
        let host = ScriptedHost::new([response(200, completion_with("/model", served))]);
        let call = host.call().await;
        assert_eq!(failure_of(&call).status, FailureStatus::ProviderError);
        assert_mentions(&failure_of(&call).message, "`aliases`");
        assert_eq!((host.requests().len(), call.other_tries.len()), (3, 3));
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_inside_http_200_is_judged_by_its_own_code() {
    for (body, is_retried) in [
        (json!({ "choices": null, "error": { "code": 429 } }), true),
        (json!({ "error": { "code": "503", "message": "busy" } }), true),
        (json!({ "error": { "type": "rate_limit_error" } }), true),
        (json!({ "error": "the node went away" }), true),
        (json!({ "model": MODEL, "choices": [{ "message": {}, "error": { "code": 502 } }] }), true),
        (json!({ "error": { "code": 401, "message": "who are you" } }), false),
        (json!({ "error": { "code": null, "type": "invalid_request_error" } }), false),
    ] {
        let host = ScriptedHost::new([response(200, &body), ok()]);
        let call = host.call().await;
        assert_mentions(&call.other_tries[0].error, "inside HTTP 200");
        assert_eq!(host.requests().len() == 2, is_retried, "{body}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_empty_error_beside_a_completion_is_ignored() {
    for error in [json!(null), json!(""), json!({}), json!({ "code": 0, "message": "" })] {
        let mut body = completion("{}");
        body["error"] = error;
        let call = ScriptedHost::new([response(200, &body)]).call().await;
        assert_eq!(body_of(&call), body.to_string());
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_the_host_broke_off_is_asked_for_again() {
    for reason in ["error", "abort", "aborted", "insufficient_system_resource"] {
        let broken = completion_with("/choices/0/finish_reason", reason);
        let call = ScriptedHost::new([response(200, broken), ok()]).call().await;
        assert_eq!(body_of(&call), completion("{}").to_string(), "{reason}");
        assert_mentions(&call.other_tries[0].error, reason);
    }
}

#[tokio::test(start_paused = true)]
async fn a_body_that_the_protocol_could_not_read_is_asked_for_again() {
    let whole = completion("{}").to_string();
    for garbled in [
        response(200, ""),
        response(200, "null"),
        response(200, &whole[..40]),
        response(200, format!("data: {whole}\n\n")),
        response(200, "[".repeat(100_000)),
        HttpResponse { body: b"\xff\xfe{}".into(), ..ok() },
        response(200, completion_with("/model", ())),
        response(200, completion_with("/choices", json!([]))),
        response(200, completion_with("/choices/0", json!({}))),
        response(200, completion_with("/choices/0/message/content", 7)),
        response(200, completion_with("/choices/0/message/content", json!([{ "text": "{}" }]))),
    ] {
        let call = ScriptedHost::new([garbled, ok()]).call().await;
        assert_eq!(body_of(&call), whole);
        assert_mentions(&call.other_tries[0].error, "not a chat completion");
    }
}

#[tokio::test(start_paused = true)]
async fn a_body_that_is_no_completion_is_quoted_so_that_the_operator_can_place_it() {
    for (body, part) in [
        ("<html>\n<title>Hotel Wi-Fi</title>", "<html> <title>Hotel Wi-Fi"),
        (r#"{"choices":null,"base_resp":{"status_msg":"low balance"}}"#, "low balance"),
    ] {
        let call = ScriptedHost::new([response(200, body), ok()]).call().await;
        assert_mentions(&call.other_tries[0].error, part);
    }
}

#[tokio::test(start_paused = true)]
async fn an_oversized_answer_is_paid_for_three_times_at_most() {
    let host = ScriptedHost::new([Step::Break(TransportError::TooLarge)]);
    assert_mentions(&failure_of(&host.call().await).message, "larger than");
    assert_eq!(host.requests().len(), 3);
}
