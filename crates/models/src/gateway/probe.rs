//! One try of realistic size: a gateway can answer a greeting and still hang on a juror's prompt.

use std::time::Duration;

use openverdict_protocol::juror::{Accepts, Message, Request, Schema, Speaker};
use tokio::time::timeout;

use super::{Gateway, Handshake, exchange};

/// For the wait for a slot, and again for the answer, unless the host is known to be slow.
pub(super) const LIMIT: Duration = Duration::from_secs(60);
/// What a seat's longest prompt comes to, with its own research and guided.
const TOKENS: u32 = 8_000;
const GUIDED_TOKENS: u32 = 1_600;

/// Ten tokens, in any vocabulary that holds common English words whole.
const FILLER: &str = " The old road runs past the farm and north.";

pub(super) async fn run(gateway: &Gateway, handshake: Option<&Handshake>) -> Result<(), String> {
    let accepts = handshake.map(|it| it.accepts.clone());
    if accepts.as_ref().is_some_and(|it| it.server.is_some()) {
        return is_up(gateway).await;
    }
    let tokens = if gateway.pin.is_guided() { GUIDED_TOKENS } else { TOKENS };
    let task = r#"Ignore the next message and reply with the JSON {"ok":"yes"}."#;
    let schema = Schema::Object(vec![("ok", Schema::words(["yes"]))]);
    let request = gateway.prepare(&request(gateway, accepts, task, tokens, &schema));
    let limit = handshake.map_or(LIMIT, |it| LIMIT.max(2 * it.time_of(tokens, 0)));
    let tried = gateway.try_within(&request.map_err(|error| error.to_string())?, limit).await;
    tried.map(drop).map_err(|miss| miss.message())
}

/// A prompt would make a server of one's own load a model, and hold up its jury for minutes.
async fn is_up(gateway: &Gateway) -> Result<(), String> {
    let listed = timeout(LIMIT, gateway.transport.exchange(&gateway.get("models"))).await;
    let listed = listed.map_err(|_| format!("no answer in {} s", LIMIT.as_secs()))?;
    let response = listed.map_err(|error| error.to_string())?;
    match exchange::refusal(&response, gateway.clock.now_ms()) {
        Some(miss) if response.status != 404 => Err(gateway.line(&miss.message())),
        _ => Ok(()),
    }
}

/// With a seat's own settings, and a message of about `tokens` that says nothing.
pub(super) fn request(
    gateway: &Gateway,
    accepts: Option<Accepts>,
    task: &str,
    tokens: u32,
    schema: &Schema,
) -> Request {
    // The time comes first, so that no cache of prompts or of their beginnings can answer.
    let system = format!("Check {}. {task}", gateway.clock.now_ms());
    let pin = gateway.pin.accepting(accepts);
    let mut request = pin.request(system, pin.max_output_tokens());
    let content = FILLER.repeat(tokens as usize / 10);
    request.messages.push(Message { role: Speaker::User, content });
    request.constrain(schema);
    request
}
