//! Tells a chat completion from the other things that come with HTTP 200.

use openverdict_protocol::juror::Server;
use serde::Deserialize;
use serde_json::Value;

use super::{
    HttpResponse,
    exchange::{Miss, Outlook},
    refusal::Refusal,
};

/// The `finish_reason`s with which OpenRouter, vLLM and DeepSeek report a fault of their own.
const BROKEN_OFF: [&str; 4] = ["error", "abort", "aborted", "insufficient_system_resource"];

pub(super) struct Served<'a> {
    pub(super) body: &'a str,
    pub(super) id: Option<String>,
    pub(super) model: String,
    pub(super) server: Option<Server>,
}

pub(super) fn read(response: &HttpResponse, now_ms: u64) -> Result<Served<'_>, Miss> {
    if let Some(miss) = refusal(response, now_ms) {
        return Err(miss);
    }
    let garbled = || garbled(response);
    let body = str::from_utf8(&response.body).map_err(|_| garbled())?;
    let Envelope { id, model, choices, error, system_fingerprint } =
        serde_json::from_str(body).map_err(|_| garbled())?;
    let choice = choices.into_iter().flatten().next().unwrap_or_default();
    if let Some(error) = error.into_iter().chain(choice.error).find(says_something) {
        return Err(Refusal::of_inner(&error).miss(response, now_ms));
    }
    if let Some(reason) = choice.finish_reason.as_deref().filter(|it| BROKEN_OFF.contains(it)) {
        let reason = format!("the host broke off the answer: {reason}");
        return Err(Miss::new(Outlook::Passing(None), reason));
    }
    // Gemini gives a reason for ending, and no message, when it has nothing to say.
    let is_answer = choice.message.is_some() || choice.finish_reason.is_some();
    let model = model.filter(|_| is_answer).ok_or_else(garbled)?;
    let server = match response.header("server") {
        _ if system_fingerprint == "fp_ollama" => Some(Server::Ollama),
        Some("llama.cpp") => Some(Server::LlamaCpp),
        _ => None,
    };
    Ok(Served { body, id, model, server })
}

pub(super) fn refusal(response: &HttpResponse, now_ms: u64) -> Option<Miss> {
    (response.status != 200).then(|| Refusal::of_status(response).miss(response, now_ms))
}

/// The body, if it says that the model replied and the host threw the reply away. Groq does so with
/// one that is not JSON, and OpenAI with one that spent its cap on thinking.
pub(super) fn withheld(response: &HttpResponse) -> Option<&str> {
    let body = str::from_utf8(&response.body).ok().filter(|_| response.status == 400)?;
    let error = &serde_json::from_str::<Value>(body).ok()?["error"];
    let is_cut = |message: &str| message.starts_with("Could not finish the message");
    (error["code"] == "json_validate_failed" || error["message"].as_str().is_some_and(is_cut))
        .then_some(body)
}

/// It quotes the body, which may be a proxy's page or an error in a form of the host's own.
pub(super) fn garbled(response: &HttpResponse) -> Miss {
    let body = String::from_utf8_lossy(&response.body);
    Miss::new(Outlook::Passing(None), format!("the response is not a chat completion: {body}"))
}

/// An empty `error` beside a completion is no reason to throw the completion away.
fn says_something(error: &Value) -> bool {
    match error {
        Value::Object(fields) => fields.values().any(says_something),
        Value::String(text) => !text.is_empty(),
        other => other.as_i64().is_some_and(|code| code != 0),
    }
}

#[derive(Deserialize)]
struct Envelope {
    id: Option<String>,
    model: Option<String>,
    choices: Option<Vec<Choice>>,
    error: Option<Value>,
    #[serde(default)]
    system_fingerprint: Value,
}

#[derive(Default, Deserialize)]
struct Choice {
    message: Option<Message>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

/// Its fields are skipped unread, since half a surrogate pair would fail a `String`.
#[derive(Deserialize)]
struct Message {}
