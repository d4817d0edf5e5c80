//! From a recorded model call to the JSON object that the model meant as its reply.

use serde::{
    Deserialize,
    de::{SeqAccess, Visitor},
};
use serde_json::Value;

use super::{Answer, Backend, Call, Failure, ModelPin, Output, chat};
use crate::text::head;

/// How models mark their reasoning, in lower case.
const REASONING_MARKS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|channel|>final"),
];

pub(crate) struct Reply {
    pub(crate) request_id: String,
    pub(crate) content: String,
    flaw: Option<&'static str>,
}

pub(crate) struct Json<'a> {
    pub(crate) text: &'a str,
    pub(crate) value: Value,
}

/// The tokens that a host says it used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Usage {
    #[serde(default)]
    pub prompt_tokens: u32,
    #[serde(default)]
    pub completion_tokens: u32,
}

impl Call {
    pub fn usage(&self) -> Option<Usage> {
        #[derive(Deserialize)]
        struct Metered {
            usage: Usage,
        }

        let Answer::Completion(body) = &self.answer else { return None };
        serde_json::from_str::<Metered>(body).ok().map(|metered| metered.usage)
    }

    /// What the model said, and the vote in it, if there is one. Its quotes are not checked.
    pub fn spoken(&self, pin: &ModelPin) -> Result<(String, Option<Output>), Failure> {
        let reply = Reply::read(self, pin)?;
        let output = chat::object(&reply, "outcome").ok().and_then(|value| {
            Output::deserialize(&value).ok().or_else(|| chat::Names::unchecked(&value))
        });
        Ok((reply.content, output))
    }

    /// The JSON object that the model meant as its reply, looked for by one of its keys.
    pub fn object(&self, pin: &ModelPin, key: &str) -> Result<Value, Failure> {
        Reply::read(self, pin)?.json(key).map(|json| json.value).map_err(Failure::provider)
    }

    /// The `id` and the `model` of a chat completion.
    pub fn served(&self) -> Option<(Option<String>, String)> {
        let Answer::Completion(body) = &self.answer else { return None };
        serde_json::from_str::<Completion>(body).ok().map(|it| (it.id, it.model))
    }
}

impl Reply {
    pub(crate) fn read(call: &Call, pin: &ModelPin) -> Result<Self, Failure> {
        match (&call.answer, &pin.backend) {
            (Answer::Failed(failure), _) => Err(failure.clone()),
            (Answer::Local { content, .. }, Backend::Local(_)) => {
                Ok(Self { request_id: String::new(), content: content.clone(), flaw: None })
            }
            (Answer::Completion(body), Backend::Hosted(_)) => Self::of_completion(body, pin),
            (Answer::Withheld(_), Backend::Hosted(_)) => {
                let flaw = Some("the reply was cut off at the token limit, or was not valid JSON");
                Ok(Self { request_id: String::new(), content: String::new(), flaw })
            }
            _ => Err(Failure::provider("the reply is not from the kind of model in the manifest")),
        }
    }

    fn of_completion(body: &str, pin: &ModelPin) -> Result<Self, Failure> {
        let not_a_completion = || Failure::provider("the response is not a chat completion");
        let completion: Completion = serde_json::from_str(body).map_err(|_| not_a_completion())?;
        if !pin.answers_as(&completion.model) {
            let served = head(&completion.model, 100);
            return Err(Failure::provider(format!("asked for {}, but {served} answered", pin.id)));
        }
        let choice = completion.choices.into_iter().next().ok_or_else(not_a_completion)?;
        let bytes = choice.message.and_then(|it| it.content).map(|it| it.0).unwrap_or_default();
        let content = String::from_utf8_lossy(&bytes).into_owned();
        let flaw = if choice.finish_reason.as_deref() == Some("length") {
            Some("the reply was cut off at the token limit")
        } else if content.as_bytes() != bytes {
            Some("the reply holds half of a surrogate pair")
        } else {
            None
        };
        Ok(Self { request_id: completion.id.unwrap_or_default(), content, flaw })
    }

    /// The last top-level object that has `key`, else the last one. Reasoning is never read, and
    /// nothing is completed by guesswork.
    pub(crate) fn json(&self, key: &str) -> Result<Json<'_>, &'static str> {
        if let Some(flaw) = self.flaw {
            return Err(flaw);
        }
        // A bare object is taken whole, since its quotes may hold what looks like a mark.
        if let Some(json) = Json::object(&self.content) {
            return Ok(json);
        }
        let spoken = after_reasoning(&self.content);
        if spoken.trim().is_empty() {
            return Err("the reply is empty");
        }
        let spans = top_level_objects(spoken);
        // A broken last object may be the real answer, so an earlier draft cannot stand in for it.
        let marker = format!("\"{key}\"");
        let span = spans.iter().rev().find(|span| span.contains(&marker)).or(spans.last());
        span.and_then(|span| Json::object(span)).ok_or("the reply holds no valid JSON object")
    }
}

impl<'a> Json<'a> {
    fn object(text: &'a str) -> Option<Self> {
        let value = serde_json::from_str(text).ok().filter(Value::is_object)?;
        Some(Self { text, value })
    }
}

/// Some chat templates send the opening mark themselves, so a closing mark alone ends reasoning.
fn after_reasoning(content: &str) -> &str {
    let lower = content.to_ascii_lowercase();
    let closings =
        REASONING_MARKS.iter().filter_map(|(_, close)| Some(lower.rfind(close)? + close.len()));
    let start = closings.max().unwrap_or(0);
    let unclosed = REASONING_MARKS.iter().filter_map(|(open, _)| lower[start..].find(open)).min();
    &content[start..unclosed.map_or(content.len(), |offset| start + offset)]
}

/// The outermost `{…}` spans, an unclosed last one included.
fn top_level_objects(text: &str) -> Vec<&str> {
    let mut spans = Vec::new();
    let (mut start, mut depth, mut in_string, mut escaped) = (0, 0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' if depth > 0 => in_string = !in_string,
            b'{' if !in_string => {
                if depth == 0 {
                    start = at;
                }
                depth += 1;
            }
            b'}' if !in_string && depth > 0 => {
                depth -= 1;
                if depth == 0 {
                    spans.push(&text[start..=at]);
                }
            }
            _ => {}
        }
    }
    if depth > 0 {
        spans.push(&text[start..]);
    }
    spans
}

#[derive(Deserialize)]
struct Completion {
    id: Option<String>,
    model: String,
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    finish_reason: Option<String>,
    /// Gemini leaves it out when it has nothing to say.
    message: Option<ChoiceMessage>,
}

#[derive(Deserialize)]
struct ChoiceMessage {
    content: Option<RawString>,
}

/// A JSON string read as bytes, which is the only way that `serde_json` lets `"\ud83d"` through.
/// Some hosts send a list of parts instead, of which only the text is spoken.
struct RawString(Vec<u8>);

#[derive(Deserialize)]
struct Part {
    #[serde(rename = "type")]
    kind: String,
    text: Option<RawString>,
}

impl<'de> Deserialize<'de> for RawString {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl<'de> Visitor<'de> for Bytes {
            type Value = RawString;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<RawString, E> {
                Ok(RawString(bytes.to_vec()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<RawString, A::Error> {
                let mut spoken = Vec::new();
                while let Some(Part { kind, text }) = parts.next_element()? {
                    spoken.extend(
                        text.filter(|_| kind == "text").into_iter().flat_map(|text| text.0),
                    );
                }
                Ok(RawString(spoken))
            }
        }
        from.deserialize_bytes(Bytes)
    }
}
