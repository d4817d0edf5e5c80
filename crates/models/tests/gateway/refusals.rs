//! Errors that no retry mends.

use openverdict_protocol::juror::FailureStatus;
use serde_json::json;

use crate::fixtures::*;
use crate::scripted::ScriptedHost;

#[tokio::test(start_paused = true)]
async fn a_refusal_ends_the_call_and_names_what_to_change() {
    let said = |message: &str| json!({ "error": { "message": message } });
    let wrapped = json!({ "error": {
        "message": "Provider returned error",
        "metadata": { "raw": "json_object is not available for this model" },
    }});
    for (status, body, cure) in [
        (400, said("invalid temperature: only 1 is allowed for this model"), "`temperature`"),
        (400, json!({ "error": { "message": "bad", "param": "temperature" } }), "`temperature`"),
        (400, said("max_tokens is too large in {temperature: 0}"), "change `max_output_tokens`"),
        (400, said("Use 'max_completion_tokens' instead."), "doctor --live"),
        (400, said("request (9000 tokens) exceeds the available context size"), "larger context"),
        (400, json!({ "message": "maximum context length is 4096 tokens" }), "larger context"),
        (400, wrapped, "`json_mode = false`"),
        (422, json!({ "detail": [{ "loc": ["body", "response_format"] }] }), "`json_mode = false`"),
        (401, json!({ "error": "Unauthorized" }), "`api_key_env`"),
        (402, said("Insufficient credits"), "add credit"),
        (429, json!({ "error": { "code": "insufficient_quota" } }), "add credit"),
        (403, said("Forbidden"), "may use this model"),
        (404, said("model 'acme/Juror-7B' not found"), "`id` and `base_url`"),
    ] {
        let host = ScriptedHost::new([response(status, &body), ok()]);
        let call = host.call().await;
        assert_eq!(failure_of(&call).status, FailureStatus::ProviderError);
        assert_mentions(&failure_of(&call).message, &format!("HTTP {status}"));
        assert_mentions(&failure_of(&call).message, cure);
        assert_eq!((host.requests().len(), call.other_tries.len()), (1, 1), "{body}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_402_that_names_a_wait_is_a_spending_limit_and_is_retried() {
    let limited = with_headers(response(402, ""), &[("Retry-After", "5")]);
    let host = ScriptedHost::new([limited, ok()]);
    host.call().await;
    assert_eq!(host.arrivals_ms(), [0, 5_000]);
}

#[tokio::test(start_paused = true)]
async fn what_a_server_says_is_cut_to_one_printable_line_and_keeps_its_cure() {
    let noisy = format!("\u{1b}[2Jgo\r\naway {}", "é".repeat(100_000));
    let call = ScriptedHost::new([response(401, noisy)]).call().await;
    let message = &failure_of(&call).message;
    assert!(message.starts_with("HTTP 401: [2Jgo away é"), "{message}");
    assert!(message.chars().count() < 400);
    assert_mentions(message, "`api_key_env`");
}
