//! Three scripted model families, and the ways to reach them inside one process.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use openverdict_models::{
    Model,
    gateway::{
        Gateway, Handshake, Hosts, HttpRequest, HttpResponse, Transport, TransportError,
        provider_id,
    },
};
use openverdict_protocol::{
    juror::{Answer, Backend, Call, Failure, HostedPin, Message, ModelPin, Request},
    time::Clock,
    vote::Outcome,
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Cue, Task,
    brain::{self, Input},
    cue::Attendance,
};

/// Each model's id and family.
pub const SCRIPTED_MODELS: [(&str, &str); 3] =
    [("scripted-alder", "alder"), ("scripted-birch", "birch"), ("scripted-cedar", "cedar")];

/// The name is reserved, so it leads nowhere.
const BASE_URL: &str = "https://scripted.invalid/v1";
const CONCURRENT_CALLS: usize = 16;

/// What a script does about one call.
pub enum Line {
    /// The [proper next reply](crate::scripted_reply) of a juror headed for this vote.
    Vote(Outcome),
    /// That reply, changed by the function.
    Edited(Outcome, Box<dyn FnOnce(String) -> String + Send>),
    /// A completion with this content.
    Say(String),
    /// This very response.
    Respond(HttpResponse),
    /// The connection breaks.
    Disconnect,
    /// No answer ever comes.
    Hang,
    /// The line, after a wait.
    After(Duration, Box<Line>),
    /// The line, once the future is ready.
    Once(Pin<Box<dyn Future<Output = ()> + Send>>, Box<Line>),
}

impl Line {
    pub fn edited(vote: Outcome, edit: impl FnOnce(String) -> String + Send + 'static) -> Self {
        Self::Edited(vote, Box::new(edit))
    }

    pub fn http(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Respond(HttpResponse { status, headers: Vec::new(), body: body.into() })
    }

    pub fn after(self, wait: Duration) -> Self {
        Self::After(wait, Box::new(self))
    }

    pub fn once(self, ready: impl Future<Output = ()> + Send + 'static) -> Self {
        Self::Once(Box::pin(ready), Box::new(self))
    }
}

/// Answers for every seat. Clones share the script and the record of calls.
#[derive(Clone)]
pub struct ScriptedJury {
    script: Arc<dyn Fn(&Cue) -> Line + Send + Sync>,
    delay: Duration,
    heard: Arc<Mutex<Heard>>,
}

#[derive(Default)]
struct Heard {
    attendance: Attendance,
    cues: Vec<Cue>,
}

impl ScriptedJury {
    pub fn new(script: impl Fn(&Cue) -> Line + Send + Sync + 'static) -> Self {
        Self { script: Arc::new(script), delay: Duration::ZERO, heard: Arc::default() }
    }

    /// Every call takes this long, probes too.
    pub fn with_delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// The calls so far, in order of arrival and without the probes.
    pub fn calls(&self) -> Vec<Cue> {
        self.heard().cues.iter().filter(|cue| cue.task != Task::Probe).cloned().collect()
    }

    pub fn probes(&self) -> usize {
        self.heard().cues.iter().filter(|cue| cue.task == Task::Probe).count()
    }

    /// The three models, called directly. Nothing is retried: a fault is a provider error.
    pub fn models(&self) -> Vec<Arc<dyn Model>> {
        let model = |pin| Arc::new(ScriptedModel { pin, jury: self.clone() }) as _;
        scripted_pins(BASE_URL).into_iter().map(model).collect()
    }

    /// The same three behind real gateways, which retry and hedge.
    pub fn gateways(&self, clock: Arc<dyn Clock>) -> Vec<Arc<dyn Model>> {
        let hosts = Hosts::new(CONCURRENT_CALLS);
        let gateway = |pin| {
            let gateway =
                Gateway::with_transport(pin, None, &hosts, clock.clone(), Arc::new(self.clone()));
            Arc::new(gateway.expect("the scripted pins are valid")) as _
        };
        scripted_pins(BASE_URL).into_iter().map(gateway).collect()
    }

    pub(crate) async fn serve(&self, body: &[u8]) -> Result<HttpResponse, TransportError> {
        #[derive(Deserialize)]
        struct Body {
            model: String,
            messages: Vec<Message>,
        }

        match serde_json::from_slice(body) {
            Ok(Body { model, messages }) => self.respond(&model, &messages).await,
            Err(error) => Ok(HttpResponse { status: 400, ..ok(error.to_string()) }),
        }
    }

    async fn respond(
        &self,
        model: &str,
        messages: &[Message],
    ) -> Result<HttpResponse, TransportError> {
        let input = Input::of(messages);
        let (cue, number) = {
            let mut heard = self.heard();
            let cue = heard.attendance.cue(model, &input, messages);
            heard.cues.push(cue.clone());
            (cue, heard.cues.len())
        };
        let mut line = (self.script)(&cue).after(self.delay);
        let content = loop {
            line = match line {
                Line::Vote(vote) => break brain::reply_to(&input, messages, vote),
                Line::Edited(vote, edit) => break edit(brain::reply_to(&input, messages, vote)),
                Line::Say(content) => break content,
                Line::Respond(response) => return Ok(response),
                Line::Disconnect => return Err(TransportError::Connection("scripted".into())),
                Line::Hang => std::future::pending().await,
                Line::Once(ready, line) => {
                    ready.await;
                    *line
                }
                Line::After(Duration::ZERO, line) => *line,
                Line::After(wait, line) => {
                    tokio::time::sleep(wait).await;
                    *line
                }
            };
        };
        let mut body = completion(model, &content);
        body["id"] = format!("scripted-{number}").into();
        Ok(ok(body.to_string()))
    }

    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.heard.lock().expect("nothing panics under this lock")
    }
}

#[async_trait::async_trait]
impl Transport for ScriptedJury {
    async fn exchange(&self, request: &HttpRequest) -> Result<HttpResponse, TransportError> {
        self.serve(request.body.as_deref().unwrap_or_default()).await
    }
}

/// The three scripted models, as hosted at `base_url`.
pub fn scripted_pins(base_url: &str) -> Vec<ModelPin> {
    let pin = |(id, family): (&str, &str)| ModelPin {
        id: id.into(),
        family: family.into(),
        backend: Backend::Hosted(HostedPin {
            provider_id: provider_id(base_url).into(),
            base_url: base_url.into(),
            json_mode: true,
            ..HostedPin::default()
        }),
    };
    SCRIPTED_MODELS.map(pin).into()
}

/// The body of a chat completion. It always claims 1,000 prompt tokens and 100 of output.
pub fn completion(model: &str, content: &str) -> serde_json::Value {
    json!({
        "id": "scripted",
        "object": "chat.completion",
        "model": model,
        "choices": [{
            "index": 0,
            "finish_reason": "stop",
            "message": { "role": "assistant", "content": content },
        }],
        "usage": { "prompt_tokens": 1_000, "completion_tokens": 100 },
    })
}

fn ok(body: String) -> HttpResponse {
    HttpResponse { status: 200, headers: Vec::new(), body: body.into_bytes() }
}

struct ScriptedModel {
    pin: ModelPin,
    jury: ScriptedJury,
}

impl ScriptedModel {
    async fn ask(&self, messages: &[Message]) -> Result<String, String> {
        match self.jury.respond(&self.pin.id, messages).await.map_err(|error| error.to_string())? {
            HttpResponse { status: 200, body, .. } => Ok(String::from_utf8_lossy(&body).into()),
            HttpResponse { status, .. } => Err(format!("HTTP {status}")),
        }
    }
}

#[async_trait::async_trait]
impl Model for ScriptedModel {
    fn pin(&self) -> &ModelPin {
        &self.pin
    }

    async fn call(&self, request: &Request, _deadline_ms: u64) -> Call {
        match self.ask(&request.messages).await {
            Ok(body) => Answer::Completion(body).into(),
            Err(message) => Answer::Failed(Failure::provider(message)).into(),
        }
    }

    async fn probe(&self, _: Option<&Handshake>) -> Result<(), String> {
        self.ask(&[]).await.map(drop)
    }
}
