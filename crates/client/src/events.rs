//! A claim's events, each once and in order, over as many connections as that takes.

use eventsource_stream::{EventStreamError, Eventsource};
use futures::{StreamExt, stream::BoxStream};
use openverdict_api::ClaimEvent;
use openverdict_net::Backoff;
use openverdict_protocol::Id;

use crate::{Client, Error, http::accepted};

const MAX_EVENT_BYTES: usize = 1 << 20;
const BACKOFF: Backoff = Backoff::new(100, 2, 5_000);
/// About five minutes, which outlasts a restart.
const MAX_FAILURES: u32 = 64;

/// They are the server's word. Only the claim's case file proves anything.
pub struct Events {
    client: Client,
    id: Id,
    after: u64,
    stream: Option<BoxStream<'static, Result<ClaimEvent, Error>>>,
    /// Connections in a row that could not be made, and in a row that brought nothing new.
    failures: u32,
    fruitless: u32,
    has_ended: bool,
}

impl Client {
    /// The events whose sequence is above `after`. Nothing is sent yet.
    pub fn events(&self, id: Id, after: u64) -> Events {
        let client = self.clone();
        Events { client, id, after, stream: None, failures: 0, fruitless: 0, has_ended: false }
    }
}

impl Events {
    /// Nothing after the claim's last.
    pub async fn next(&mut self) -> Result<Option<ClaimEvent>, Error> {
        while !self.has_ended {
            let Some(stream) = &mut self.stream else {
                self.reconnect().await?;
                continue;
            };
            match stream.next().await {
                Some(Ok(event)) if event.sequence > self.after => {
                    (self.after, self.has_ended, self.fruitless) =
                        (event.sequence, event.is_last(), 0);
                    return Ok(Some(event));
                }
                Some(Ok(_)) => {}
                Some(Err(error)) if !error.is_passing() => return Err(error),
                _ => self.stream = None,
            }
        }
        Ok(None)
    }

    async fn reconnect(&mut self) -> Result<(), Error> {
        if self.fruitless > 0 {
            tokio::time::sleep(BACKOFF.pause(self.fruitless)).await;
        }
        self.fruitless = self.fruitless.saturating_add(1);
        match self.connect().await {
            Ok(()) => self.failures = 0,
            Err(error) => {
                self.failures += 1;
                let may_pass =
                    error.is_passing() || matches!(error, Error::Refused { status: 429 | 503, .. });
                if !may_pass || self.failures >= MAX_FAILURES {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    async fn connect(&mut self) -> Result<(), Error> {
        let request = self.client.get(&format!("/claims/{}/events", self.id));
        let response = accepted(request.header("Last-Event-ID", self.after).send().await?).await?;
        if response.status() == reqwest::StatusCode::NO_CONTENT {
            self.has_ended = true;
            return Ok(());
        }
        // The parser would hold an event of any length.
        let (mut length, mut is_line_empty) = (0, true);
        let bounded = response.bytes_stream().map(move |chunk| {
            let chunk = chunk?;
            for byte in chunk.iter().filter(|byte| **byte != b'\r') {
                length = if *byte == b'\n' && is_line_empty { 0 } else { length + 1 };
                is_line_empty = *byte == b'\n';
                if length > MAX_EVENT_BYTES {
                    return Err(Error::malformed(&"an event is larger than 1 MiB"));
                }
            }
            Ok(chunk)
        });
        let events = bounded.eventsource().map(|event| match event {
            Ok(event) => {
                serde_json::from_str(&event.data).map_err(|cause| Error::malformed(&cause))
            }
            Err(EventStreamError::Transport(error)) => Err(error),
            // The connection broke inside a character.
            Err(EventStreamError::Utf8(cause)) => Err(Error::Unreachable(cause.to_string())),
            Err(other) => Err(Error::malformed(&other)),
        });
        self.stream = Some(events.boxed());
        Ok(())
    }
}
