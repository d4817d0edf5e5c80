//! One try: what is sent, and all that may be recorded of what comes back.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use openverdict_protocol::{
    juror::{Answer, Call, Format, ModelPin, Request, Server, Speaker},
    text::head,
};
use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::time::{sleep, timeout};

use super::{
    Error, Gateway, HttpRequest, HttpResponse, TransportError, api_key::ApiKey, gonka,
    names::is_dated_name, refusal::Complaint, response,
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
        if let Some(body) = response::withheld(response) {
            return Ok(Answered { call: Answer::Withheld(redacted(body)).into(), server: None });
        }
        let served = response::read(response, self.clock.now_ms())?;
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
        call.spoken(&pin).map_err(|_| response::garbled(response))?;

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
