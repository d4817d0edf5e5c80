//! One try: what is sent, and all that may be recorded of what comes back.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use openverdict_protocol::{
    juror::{Answer, Call, Format, ModelPin, Request, Server, Speaker},
    text::head,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};
use tokio::time::{sleep, timeout};

use super::{
    Error, Gateway, HttpRequest, HttpResponse, TransportError,
    api_key::ApiKey,
    gonka,
    listing::is_dated_name,
    refusal::{Complaint, Refusal},
};

const MAX_REASON_CHARS: usize = 300;
/// No tokenizer makes so few tokens of prose or JSON.
const MAX_CHARS_PER_TOKEN: usize = 6;
pub(super) const LARGER_CONTEXT: &str =
    "start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or set `research = \"guided\"` in [[model]]";
/// The members of a request's body that the manifest decides in other ways.
const RESERVED: [&str; 10] = [
    "model",
    "models",
    "messages",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
    "response_format",
    "stream",
    "n",
    "tools",
];

/// A request as it is sent, with what its answer must fit.
pub(super) struct Prepared {
    pub(super) http: HttpRequest,
    pin: ModelPin,
    pub(super) server: Option<Server>,
    /// A host that reports fewer has cut the prompt.
    least_prompt_tokens: u32,
    /// Whether the model may answer under a dated name that is not yet pinned.
    pub(super) is_first: bool,
}

/// An answer, and the program that gave it, if that shows.
pub(super) struct Answered {
    pub(super) call: Call,
    pub(super) server: Option<Server>,
}

/// A try that gave no answer.
pub(super) struct Miss {
    pub(super) reason: String,
    pub(super) cure: Option<&'static str>,
    pub(super) outlook: Outlook,
    /// Present if the host refused the request as it was written.
    pub(super) complaint: Option<Complaint>,
}

/// What another try can be expected to do.
#[derive(Clone, Copy)]
pub(super) enum Outlook {
    /// The trouble passes, perhaps after a wait that the server has named.
    Passing(Option<Duration>),
    /// The server did the work and its answer cannot be used, so each new try is paid for.
    Doubtful,
    Hopeless,
}

impl Miss {
    pub(super) fn new(outlook: Outlook, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), cure: None, outlook, complaint: None }
    }

    pub(super) fn message(&self) -> String {
        match self.cure {
            Some(cure) => format!("{}; {cure}", self.reason.trim_end_matches('.')),
            None => self.reason.clone(),
        }
    }
}

impl Gateway {
    pub(super) fn prepare(&self, request: &Request) -> Result<Prepared, Error> {
        #[derive(Serialize)]
        struct Body<'a> {
            #[serde(flatten)]
            settings: Map<String, Value>,
            #[serde(skip_serializing_if = "Option::is_none")]
            response_format: Option<Box<RawValue>>,
            messages: &'a [openverdict_protocol::juror::Message],
        }

        let accepts = request.accepts.as_ref();
        // A stranger's case file may be asked again, and must not choose what the account pays for.
        let mut settings =
            self.hosted.parameters.as_deref().map(parameters).transpose()?.unwrap_or_default();
        settings.insert("model".into(), json!(request.model));
        let is_renamed = accepts.is_some_and(|it| it.max_completion_tokens);
        let cap = if is_renamed { "max_completion_tokens" } else { "max_tokens" };
        settings.insert(cap.into(), json!(request.max_tokens));
        if accepts.is_none_or(|it| it.temperature) {
            settings.insert(
                "temperature".into(),
                json!(f64::from(request.temperature_milli) / 1_000.0),
            );
        }
        let format = match &request.schema {
            // Anthropic takes a schema only if it is strict.
            Some(schema) => Some(format!(
                r#"{{"type":"json_schema","json_schema":{{"name":"reply","strict":true,"schema":{schema}}}}}"#
            )),
            None => (accepts.map_or(request.json_mode, |it| it.format == Format::JsonObject))
                .then(|| r#"{"type":"json_object"}"#.into()),
        };
        let response_format = format.map(RawValue::from_string).transpose();
        let response_format = response_format
            .map_err(|_| Error::Parameters("hold a schema that is not JSON".into()))?;
        let body = Body { settings, response_format, messages: &request.messages };
        let body = serde_json::to_vec(&body).expect("its keys are strings");

        // It is held for the whole of a slow call, so it keeps no spare room.
        let mut http = HttpRequest {
            body: Some(Bytes::copy_from_slice(&body)),
            ..self.get("chat/completions")
        };
        http.headers.push(("content-type".into(), "application/json".into()));
        if self.endpoint.is_gonka() {
            http.headers.push((gonka::NO_FALLBACK_HEADER.into(), "true".into()));
        }
        // A template may leave out what the model thought in earlier turns.
        let given = request.messages.iter().filter(|it| it.role != Speaker::Assistant);
        let chars: usize = given.map(|it| it.content.chars().count()).sum();
        Ok(Prepared {
            http,
            pin: self.pin.accepting(request.accepts.clone()),
            server: accepts.and_then(|it| it.server),
            least_prompt_tokens: (chars / MAX_CHARS_PER_TOKEN) as u32,
            is_first: false,
        })
    }

    pub(super) fn get(&self, path: &str) -> HttpRequest {
        HttpRequest::get(self.endpoint.url(path), self.api_key.as_ref())
    }

    /// The caller holds a slot at the host, and sets the time limit.
    pub(super) async fn try_once(&self, request: &Prepared) -> Result<Answered, Miss> {
        let result = match self.transport.exchange(&request.http).await {
            Ok(response) => self.accept(request, &response),
            Err(error @ TransportError::TooLarge) => {
                Err(Miss::new(Outlook::Doubtful, error.to_string()))
            }
            Err(error) => Err(Miss::new(Outlook::Passing(None), error.to_string())),
        };
        result.map_err(|miss| Miss { reason: self.line(&miss.reason), ..miss })
    }

    /// A try outside any run, and the time that it took. `limit` holds for the wait for a slot,
    /// for a wait that the host asks for, and for the answer.
    pub(super) async fn try_within(
        &self,
        request: &Prepared,
        limit: Duration,
    ) -> Result<(Answered, Duration), Miss> {
        let late =
            |what: &str| Miss::new(Outlook::Passing(None), format!("{what} {} s", limit.as_secs()));
        let once = async || {
            let slot = timeout(limit, self.host.slot(&self.pin.id, request.server)).await;
            let _slot = slot.map_err(|_| late("other calls held every slot at the host for"))?;
            let started = tokio::time::Instant::now();
            let answered = timeout(limit, self.try_once(request)).await;
            Ok((answered.map_err(|_| late("no answer in"))??, started.elapsed()))
        };
        match once().await {
            Err(Miss { outlook: Outlook::Passing(Some(wait)), .. }) if wait <= limit => {
                sleep(wait).await;
                once().await
            }
            result => result,
        }
    }

    fn accept(&self, request: &Prepared, response: &HttpResponse) -> Result<Answered, Miss> {
        let secret = self.api_key.as_ref().filter(|key| !key.is_placeholder());
        let redacted = |body: &str| secret.map_or_else(|| body.into(), |key| key.redact(body));
        if let Some(body) = withheld(response) {
            return Ok(Answered { call: Answer::Withheld(redacted(body)).into(), server: None });
        }
        let served = read(response, self.clock.now_ms())?;
        let mut gateway = BTreeMap::new();
        if self.endpoint.is_gonka() {
            self.check_gonka(response, served.id.as_deref().unwrap_or_default())?;
            gateway.extend(gonka::RECORDED_HEADERS.into_iter().filter_map(|name| {
                Some((
                    name.into(),
                    head(&self.line(response.header(name)?), gonka::MAX_ID_CHARS).into(),
                ))
            }));
        }
        let mut pin = request.pin.clone();
        let is_dated = is_dated_name(&pin.id, &served.model);
        if request.is_first && is_dated {
            pin.id.clone_from(&served.model);
        } else if !pin.answers_as(&served.model) {
            let cure = match is_dated {
                true => {
                    "if that is the same model, pin it with `openverdict doctor --live`, or in `aliases`"
                }
                false => "if that is the same model, add its name to `aliases` in [[model]]",
            };
            let reason = format!("asked for {}, but {} answered", pin.id, served.model);
            return Err(Miss { cure: Some(cure), ..Miss::new(Outlook::Doubtful, reason) });
        }
        let call = Call { gateway, ..Answer::Completion(redacted(served.body)).into() };
        // A body that the protocol cannot read would end the seat, when another try might not.
        call.spoken(&pin).map_err(|_| garbled(response))?;

        // Where other hosts refuse a prompt that does not fit their context, Ollama cuts it and answers.
        let read = call.usage().map_or(0, |usage| usage.prompt_tokens);
        if served.server == Some(Server::Ollama) && (1..request.least_prompt_tokens).contains(&read)
        {
            let reason = format!("Ollama cut the prompt to {read} tokens");
            return Err(Miss {
                cure: Some(LARGER_CONTEXT),
                ..Miss::new(Outlook::Hopeless, reason)
            });
        }
        Ok(Answered { call, server: served.server })
    }

    fn check_gonka(&self, response: &HttpResponse, completion_id: &str) -> Result<(), Miss> {
        let reason = if let Some(notice) = response.header(gonka::FALLBACK_HEADER) {
            format!("the gateway fell back to another model: {notice}")
        } else if completion_id.trim().is_empty() {
            "the completion has no id".into()
        } else if self.host.repeats(completion_id) {
            format!("the completion repeats the id {completion_id}")
        } else {
            return Ok(());
        };
        Err(Miss::new(Outlook::Doubtful, reason))
    }

    pub(super) fn line(&self, text: &str) -> String {
        line(text, self.api_key.as_ref())
    }
}

/// A server's words, fit to print. The key goes first, lest the cut leave half of it.
pub(super) fn line(text: &str, key: Option<&ApiKey>) -> String {
    let text = key.map_or_else(|| text.into(), |key| key.redact(text));
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).take(MAX_REASON_CHARS).collect();
    head(&words.join(" "), MAX_REASON_CHARS).into()
}

/// The members that a pin adds to each request.
pub(super) fn parameters(text: &str) -> Result<Map<String, Value>, Error> {
    let members: Map<String, Value> =
        serde_json::from_str(text).map_err(|_| Error::Parameters("must be a table".into()))?;
    match RESERVED.iter().find(|name| members.contains_key(**name)) {
        Some(name) => {
            Err(Error::Parameters(format!("cannot set `{name}`, which OpenVerdict decides")))
        }
        None => Ok(members),
    }
}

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
fn withheld(response: &HttpResponse) -> Option<&str> {
    let body = str::from_utf8(&response.body).ok().filter(|_| response.status == 400)?;
    let error = &serde_json::from_str::<Value>(body).ok()?["error"];
    let is_cut = |message: &str| message.starts_with("Could not finish the message");
    (error["code"] == "json_validate_failed" || error["message"].as_str().is_some_and(is_cut))
        .then_some(body)
}

/// It quotes the body, which may be a proxy's page or an error in a form of the host's own.
fn garbled(response: &HttpResponse) -> Miss {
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
