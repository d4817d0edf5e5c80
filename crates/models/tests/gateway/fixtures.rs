//! Pins, requests and responses that the tests share.

use std::sync::Arc;

use openverdict_models::gateway::{HttpResponse, provider_id};
use openverdict_protocol::juror::{
    Accepts, Answer, Backend, Call, Failure, Format, HostedPin, Message, ModelPin, Request, Speaker,
};
use openverdict_protocol::time::Clock;
use serde_json::{Value, json};
use tokio::time::Instant;

pub(crate) const MODEL: &str = "acme/Juror-7B";
pub(crate) const BASE_URL: &str = "https://models.example/v1";
pub(crate) const KEY: &str = "sk-made-up/0123456789";

/// Thursday, 1 January 2026, 00:00:00 UTC.
pub(crate) const START_MS: u64 = 1_767_225_600_000;
pub(crate) const DEADLINE_MS: u64 = START_MS + 540_000;

/// Starts at [`START_MS`] and follows tokio's time, paused or not.
pub(crate) fn clock() -> Arc<dyn Clock> {
    struct Since(Instant);
    impl Clock for Since {
        fn now_ms(&self) -> u64 {
            START_MS + self.0.elapsed().as_millis() as u64
        }
    }
    Arc::new(Since(Instant::now()))
}

pub(crate) fn pin(base_url: &str) -> ModelPin {
    pin_with(base_url, |_| {})
}

pub(crate) fn pin_with(base_url: &str, change: impl FnOnce(&mut HostedPin)) -> ModelPin {
    let mut hosted = HostedPin {
        provider_id: provider_id(base_url).into(),
        base_url: base_url.into(),
        json_mode: true,
        ..HostedPin::default()
    };
    change(&mut hosted);
    ModelPin { id: MODEL.into(), family: "acme".into(), backend: Backend::Hosted(hosted) }
}

pub(crate) fn request(pin: &ModelPin) -> Request {
    let mut request = pin.request("Reply in JSON.".into(), 512);
    request.messages.push(Message { role: Speaker::User, content: "Is the pond frozen?".into() });
    request
}

/// A host that takes everything.
pub(crate) fn accepts() -> Accepts {
    Accepts {
        alias: None,
        temperature: true,
        max_completion_tokens: false,
        format: Format::Schema,
        thinks: false,
        server: None,
    }
}

pub(crate) fn completion(content: &str) -> Value {
    json!({
        "id": "completion-1",
        "model": MODEL,
        "choices": [{ "finish_reason": "stop", "message": { "role": "assistant", "content": content } }],
        "usage": { "prompt_tokens": 21, "completion_tokens": 4, "total_tokens": 25 },
    })
}

/// A completion with the value at a JSON `pointer` replaced.
pub(crate) fn completion_with(pointer: &str, value: impl Into<Value>) -> Value {
    let mut body = completion("{}");
    *body.pointer_mut(pointer).unwrap() = value.into();
    body
}

pub(crate) fn ok() -> HttpResponse {
    response(200, completion("{}"))
}

pub(crate) fn response(status: u16, body: impl ToString) -> HttpResponse {
    HttpResponse { status, headers: Vec::new(), body: body.to_string().into_bytes() }
}

pub(crate) fn with_headers(mut response: HttpResponse, headers: &[(&str, &str)]) -> HttpResponse {
    response.headers.extend(headers.iter().map(|&(name, value)| (name.into(), value.into())));
    response
}

#[track_caller]
pub(crate) fn body_of(call: &Call) -> &str {
    match &call.answer {
        Answer::Completion(body) => body,
        _ => panic!("no completion in {call:?}"),
    }
}

#[track_caller]
pub(crate) fn failure_of(call: &Call) -> &Failure {
    match &call.answer {
        Answer::Failed(failure) => failure,
        _ => panic!("no failure in {call:?}"),
    }
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
