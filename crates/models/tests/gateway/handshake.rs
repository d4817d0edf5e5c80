//! The first exchange, and what follows from it. `crates/cli/tests/cli/providers.rs` has a mock of each provider.

use futures::future::join_all;
use openverdict_models::Model;
use openverdict_models::gateway::{Gateway, Hosts, HttpResponse};
use openverdict_protocol::juror::{Accepts, Format, ModelPin, Server};
use serde_json::json;

use crate::fixtures::*;
use crate::scripted::{ScriptedHost, after, call};

fn refusal(message: &str) -> HttpResponse {
    response(400, json!({ "error": { "message": message } }))
}

#[tokio::test(start_paused = true)]
async fn each_refusal_gives_up_one_thing_and_an_unknown_one_ends_in_the_hosts_words() {
    let host = ScriptedHost::new([refusal("no")]);
    assert_mentions(&host.gateway(pin(BASE_URL)).handshake().await.unwrap_err(), "HTTP 400: no");
    let formats = host.bodies().into_iter().map(|body| body["response_format"].to_string());
    let has =
        |format: String| ["maxItems", "json_schema", "json_object"].map(|it| format.contains(it));
    let expected = [[true, true, false], [false, true, false], [false, false, true], [false; 3]];
    assert_eq!(formats.map(has).collect::<Vec<_>>(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_temperature_that_the_operator_chose_is_never_dropped() {
    let host = ScriptedHost::new([refusal("temperature must be 1"), ok()]);
    let gateway = host.gateway(pin_with(BASE_URL, |hosted| hosted.temperature_milli = 700));
    assert_mentions(&gateway.handshake().await.unwrap_err(), "change `temperature`");
}

#[tokio::test(start_paused = true)]
async fn a_dated_name_is_the_same_model_and_any_other_is_not() {
    for (asked, served, is_same) in [
        ("gpt-5", "gpt-5-2025-08-07", true),
        ("anthropic/claude-sonnet-4.6", "anthropic/claude-4.6-sonnet-20260217", true),
        ("acme/juror-7b:free", "acme/juror-7b-20260403:free", true),
        ("models/gemini-2.5-flash", "gemini-2.5-flash", true),
        ("mistral-large-latest", "mistral-large-2411", true),
        ("deepseek-r1", "deepseek-r1-0528", false),
        ("gpt-5", "gpt-5-mini-2025-08-07", false),
        ("gpt-5", "gpt-5.1-2025-11-13", false),
        ("claude-sonnet-4.6", "claude-6.4-sonnet", false),
        ("gpt-4o-2024-08-06", "gpt-4o-2024-05-13", false),
        ("gpt-4o-2024-08-06", "gpt-4o", false),
        ("acme/juror-7b", "other/juror-7b", false),
        ("llama3.3:70b", "llama3.3:8b", false),
    ] {
        let host = ScriptedHost::new([response(200, completion_with("/model", served))]);
        let made = host.gateway(ModelPin { id: asked.into(), ..pin(BASE_URL) }).handshake().await;
        let alias = made.ok().and_then(|it| it?.accepts.alias);
        assert_eq!(alias.as_deref(), is_same.then_some(served), "{asked}");
    }
}

#[tokio::test(start_paused = true)]
async fn once_a_date_is_pinned_another_is_refused() {
    let host =
        ScriptedHost::new([response(200, completion_with("/model", format!("{MODEL}-20270101")))]);
    let pinned = pin(BASE_URL)
        .accepting(Some(Accepts { alias: Some(format!("{MODEL}-20260101")), ..accepts() }));
    let call = host.gateway(pin(BASE_URL)).call(&request(&pinned), DEADLINE_MS).await;
    assert_mentions(&failure_of(&call).message, "doctor --live");
}

#[tokio::test(start_paused = true)]
async fn thinking_is_noticed_however_the_host_reports_it() {
    for (pointer, value, thinks) in [
        ("/choices/0/message", json!({ "content": "{}", "reasoning_content": "Hm." }), true),
        ("/choices/0/message/content", json!("<think>Hm.</think>{}"), true),
        ("/choices/0/message/content", json!("<think>\n</think>{}"), false),
        ("/usage/total_tokens", json!(90), true),
        ("/id", json!("plain"), false),
    ] {
        let host = ScriptedHost::new([response(200, completion_with(pointer, value))]);
        let made = host.gateway(pin(BASE_URL)).handshake().await.unwrap().unwrap();
        assert_eq!(
            (made.accepts.thinks, made.accepts.format),
            (thinks, Format::Schema),
            "{pointer}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn pinned_parameters_are_sent_and_cannot_replace_the_model() {
    let with = |text: &str| pin_with(BASE_URL, |hosted| hosted.parameters = Some(text.into()));
    let host = ScriptedHost::new([ok()]);
    let gateway = host.gateway(with(r#"{"reasoning_effort":"low"}"#));
    // As a stranger's case file might ask.
    gateway.call(&request(&with(r#"{"plugins":["dear"]}"#)), DEADLINE_MS).await;
    let body = &host.bodies()[0];
    assert_eq!((&body["reasoning_effort"], body.get("plugins")), (&"low".into(), None));
    let refused = Gateway::new(with(r#"{"models":["other"]}"#), None, &Hosts::new(1), clock());
    assert_mentions(&refused.unwrap_err().to_string(), "`models`");
}

#[tokio::test(start_paused = true)]
async fn a_server_of_ones_own_gets_no_hedge_and_one_models_calls_at_a_time() {
    let host = ScriptedHost::new([after(100, ok())]);
    let (hosts, own) =
        (Hosts::new(16), Some(Accepts { server: Some(Server::Ollama), ..accepts() }));
    let pin = |id: &str| ModelPin {
        id: id.into(),
        ..pin_with(BASE_URL, |it| it.aliases = vec![MODEL.into()])
    };
    let gateways = ["a", "b", "c", "b", "c"].map(|id| host.gateway_among(pin(id), &hosts));
    let calls = gateways
        .iter()
        .map(async |it| it.call(&request(&it.pin().accepting(own.clone())), DEADLINE_MS).await);
    assert!(
        join_all(calls)
            .await
            .iter()
            .all(|call| call.other_tries.is_empty() && !body_of(call).is_empty())
    );
    let asked = host.bodies().into_iter().map(|body| body["model"].as_str().unwrap().to_owned());
    assert_eq!(asked.collect::<String>(), "abbcc");
    assert_eq!(host.arrivals_ms(), [0, 100_000, 100_000, 200_000, 200_000]);
}

#[tokio::test(start_paused = true)]
async fn a_model_that_is_always_slow_is_hedged_only_until_that_is_known() {
    let gateway = ScriptedHost::new([after(40, ok())]).gateway(pin(BASE_URL));
    let hedges = [call(&gateway).await, call(&gateway).await].map(|it| it.other_tries.len());
    assert_eq!(hedges, [1, 0]);
}
