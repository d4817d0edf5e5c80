//! What a local seat does, as a pure function of its conversation and its model's scores.
//!
//! A local model only scores passages against a statement. Code chooses the searches, pages and quotes,
//! and turns the scores into the JSON replies that any juror gives. [`reply`] does that with a live
//! model and returns the scores that it used; [`replay`] does it again from those, for an audit.
//!
//! [`guide`] does the same research for a chat model, with no scores.
//!
//! Replay makes this behaviour part of the case format. Any change to a reply, or to which passages
//! are scored, needs a new method beside the old one. The modules that methods share are frozen too.

mod conversation;
mod odds;
mod replies;
mod scorer;
mod sentences;
mod v1;
mod v2;
mod words;

use openverdict_protocol::juror::{LocalPin, Message, Reading};

use conversation::Conversation;
pub use scorer::{CRITERIA, Scorer};
use scorer::{Reader, Recorded};
pub use v2::{Doubt, deadline_ms, guide};

/// The method that new manifests pin.
pub const METHOD: &str = v2::METHOD;

pub use openverdict_protocol::juror::TEMPLATE;

/// The seat's next reply to `messages`, and every reading that the reply used.
pub fn reply(
    pin: &LocalPin,
    messages: &[Message],
    scorer: &mut dyn Scorer,
) -> Result<(String, Vec<Reading>), Error> {
    answer(method_of(pin)?, pin, &Conversation::read(messages)?, scorer)
}

/// The reply that follows from recorded `readings`, which must be exactly those that it uses.
pub fn replay(pin: &LocalPin, messages: &[Message], readings: &[Reading]) -> Result<String, Error> {
    let (method, conversation) = (method_of(pin)?, Conversation::read(messages)?);
    let mut recorded = Recorded::new(readings, conversation.statement());
    let answered = answer(method, pin, &conversation, &mut recorded);
    let (content, used) = answered.map_err(|error| match error {
        Error::Scorer(passage) => Error::MissingReading(passage),
        other => other,
    })?;
    recorded.check_against(&used)?;
    Ok(content)
}

type Method = fn(&LocalPin, &Conversation, &mut Reader<'_>) -> Result<String, Error>;

fn method_of(pin: &LocalPin) -> Result<Method, Error> {
    match pin.method.as_str() {
        v1::METHOD => Ok(v1::reply),
        v2::METHOD => Ok(v2::reply),
        _ => Err(Error::UnknownMethod(pin.method.clone())),
    }
}

fn answer(
    method: Method,
    pin: &LocalPin,
    conversation: &Conversation,
    scorer: &mut dyn Scorer,
) -> Result<(String, Vec<Reading>), Error> {
    let mut reader = Reader::new(scorer, conversation.statement());
    Ok((method(pin, conversation, &mut reader)?, reader.into_readings()))
}

/// Why a local seat has no reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("this build lacks the local method {0:?}; upgrade OpenVerdict")]
    UnknownMethod(String),
    #[error("the manifest lacks the parameter {0}")]
    MissingParameter(&'static str),
    #[error("the conversation is not a juror's: {0}")]
    Conversation(String),
    #[error("the model could not score a passage: {0}")]
    Scorer(String),
    #[error("a score that the reply needs is not recorded, for the passage {0:?}")]
    MissingReading(String),
    #[error("the record has two readings of the passage {0:?}")]
    RepeatedReading(String),
    #[error("the record has a score that the reply does not use, for the passage {0:?}")]
    UnusedReading(String),
}
