//! The first exchange with a model's host. It asks for all that a seat would like, and gives up one
//! thing at each refusal.

use std::time::Duration;

use openverdict_protocol::juror::{Accepts, Answer, Format, Schema, Server};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::timeout;

use super::{
    Gateway,
    exchange::{Answered, LARGER_CONTEXT, Miss, Prepared},
    probe,
    refusal::Complaint,
};

/// A host of one's own may have to load the model first.
const PRIVATE_LIMIT: Duration = Duration::from_secs(240);
/// With the reply, about the proportions of a juror's call, so that times scale.
const PROMPT_TOKENS: u32 = 400;
const TASK: &str = r#"Reply with one line of JSON, like this: {"words":["old","road"],"sentence":"the first sentence of the next message","question":null,"number":1}"#;
/// Writing a token takes about as long as reading this many.
const WRITING_COST: u32 = 8;
/// A private host that takes longer has no room to run a hedge beside a try.
const SLOW: Duration = Duration::from_secs(5);
/// The least context for a seat that does its own research.
const CONTEXT_TOKENS: u64 = 16_384;

/// What a first exchange showed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Handshake {
    pub accepts: Accepts,
    pub elapsed_ms: u64,
    pub prompt_tokens: u32,
    pub completion_tokens: u32,
}

impl Handshake {
    /// About how long the host takes to read and to write so many tokens.
    pub fn time_of(&self, read: u32, written: u32) -> Duration {
        let work = |read, written| f64::from(read) + f64::from(written) * f64::from(WRITING_COST);
        let times = work(read, written) / work(self.prompt_tokens, self.completion_tokens).max(1.0);
        Duration::from_millis(self.elapsed_ms).mul_f64(times)
    }
}

pub(super) async fn run(gateway: &Gateway) -> Result<Handshake, String> {
    let mut accepts = Accepts {
        alias: None,
        temperature: true,
        max_completion_tokens: false,
        format: if gateway.hosted.json_mode { Format::Schema } else { Format::Text },
        thinks: false,
        server: None,
    };
    let (Answered { call, server }, mut elapsed) = loop {
        match exchange(gateway, &accepts).await? {
            Ok((Answered { call, .. }, _)) if matches!(call.answer, Answer::Withheld(_)) => {
                if !std::mem::replace(&mut accepts.thinks, true) || loosen(&mut accepts.format) {
                    continue;
                }
                return Err("its reply to a short request was cut off; raise `max_output_tokens` in [[model]]".into());
            }
            Ok(answered) => break answered,
            Err(miss) if give_way(gateway, &mut accepts, &miss) => {}
            Err(miss) => return Err(miss.message()),
        }
    };
    accepts.alias =
        call.served().map(|(_, name)| name).filter(|name| !gateway.pin.answers_as(name));
    accepts.thinks |= matches!(&call.answer, Answer::Completion(body) if has_thought(body));
    accepts.server =
        server.or((gateway.endpoint.is_private() && elapsed > SLOW).then_some(Server::Other));
    if server == Some(Server::Ollama) {
        check_context(gateway).await?;
        // The first time included loading the model.
        if let Ok((_, again)) = exchange(gateway, &accepts).await? {
            elapsed = elapsed.min(again);
        }
    }
    let used = call.usage().filter(|it| it.prompt_tokens > 0);
    Ok(Handshake {
        accepts,
        elapsed_ms: elapsed.as_millis() as u64,
        prompt_tokens: used.map_or(PROMPT_TOKENS, |it| it.prompt_tokens),
        completion_tokens: used.map_or(0, |it| it.completion_tokens),
    })
}

async fn exchange(
    gateway: &Gateway,
    accepts: &Accepts,
) -> Result<Result<(Answered, Duration), Miss>, String> {
    // It has every keyword that a juror's schemas have.
    let question = Schema::Object(vec![("text", Schema::Text(1, 40))]);
    let schema = Schema::Object(vec![
        ("words", Schema::List(Schema::words(["old", "road"]).into(), 1, 2)),
        ("sentence", Schema::Text(1, 60)),
        ("question", Schema::AnyOf(vec![Schema::Null, question])),
        ("number", Schema::Numbers(vec![1, 2])),
    ]);
    let request = probe::request(gateway, Some(accepts.clone()), TASK, PROMPT_TOKENS, &schema);
    let mut request: Prepared = gateway.prepare(&request).map_err(|error| error.to_string())?;
    request.is_first = true;
    let limit = if gateway.endpoint.is_private() { PRIVATE_LIMIT } else { probe::LIMIT };
    Ok(gateway.try_within(&request, limit).await)
}

/// Gives up what the host complains of, unless that is already done or the operator chose it.
fn give_way(gateway: &Gateway, accepts: &mut Accepts, miss: &Miss) -> bool {
    match miss.complaint {
        Some(Complaint::CapName) => !std::mem::replace(&mut accepts.max_completion_tokens, true),
        Some(Complaint::Temperature) if gateway.hosted.temperature_milli == 0 => {
            std::mem::take(&mut accepts.temperature)
        }
        // Not every host says that it is the format which it refuses.
        Some(Complaint::Format | Complaint::Other) => loosen(&mut accepts.format),
        _ => false,
    }
}

fn loosen(format: &mut Format) -> bool {
    Format::from_code(format.code() + 1).map(|next| *format = next).is_some()
}

fn has_thought(body: &str) -> bool {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let (message, usage) = (&body["choices"][0]["message"], &body["usage"]);
    let text = |key: &str| message[key].as_str().unwrap_or_default().trim();
    let tokens = |value: &Value| value.as_u64().unwrap_or(0);
    let thought = text("content").split_once("</think>").map_or("", |(before, _)| before);
    [text("reasoning"), text("reasoning_content"), thought.trim_start_matches("<think>").trim()]
        .iter()
        .any(|it| !it.is_empty())
        || tokens(&usage["completion_tokens_details"]["reasoning_tokens"]) > 0
        // Gemini counts it only in the total.
        || tokens(&usage["total_tokens"]) > tokens(&usage["prompt_tokens"]).saturating_add(tokens(&usage["completion_tokens"]))
}

/// Ollama says what context it gave the models that it has loaded. Older versions do not.
async fn check_context(gateway: &Gateway) -> Result<(), String> {
    let loaded = timeout(probe::LIMIT, gateway.transport.exchange(&gateway.get("../api/ps"))).await;
    let body = loaded.ok().and_then(Result::ok).map(|it| it.body).unwrap_or_default();
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let names = [gateway.pin.id.clone(), format!("{}:latest", gateway.pin.id)];
    let mut models = body["models"].as_array().into_iter().flatten();
    let model = models.find(|it| names.iter().any(|name| it["name"] == **name));
    match model.and_then(|it| it["context_length"].as_u64()) {
        Some(tokens @ 1..CONTEXT_TOKENS) if !gateway.pin.is_guided() => Err(format!(
            "Ollama gives it a context of {tokens} tokens, and would cut a juror's prompt; {LARGER_CONTEXT}"
        )),
        _ => Ok(()),
    }
}
