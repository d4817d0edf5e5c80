//! Each claim's public events: what the ledger recorded, and what its jury is doing. Whatever could
//! show a vote is made from a ledger entry, so none can come before its reveal.
//!
//! What the feed remembers of a claim, and one batch of changes to it.

mod follow;
mod ledger_events;
mod live;
mod write;

use std::collections::BTreeMap;

use openverdict_api::ClaimEvent;
use openverdict_database::{decompress, params};
use openverdict_protocol::{Hash, Id, log::Origin, rules::VoidReason, time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Bond, Error, Row, Service, history, webhooks::Message};

pub(crate) use self::{follow::Followers, live::Listener, write::Inbox};

impl Service {
    /// The stored events of a verification whose sequence is above `after`.
    pub fn events(&self, id: Id, after: u64) -> Result<Vec<ClaimEvent>, Error> {
        let rows: Vec<Stored> = self.database.read(|tx| {
            tx.all(
                "SELECT events, compressed, size FROM feed
                 WHERE verification_id = ?1 AND last_sequence > ?2 ORDER BY last_sequence",
                params![id.0, after.min(i64::MAX as u64)],
            )
        })?;
        let mut events = Vec::new();
        for row in rows {
            events.extend(read(row)?);
        }
        events.retain(|event| event.sequence > after);
        Ok(events)
    }

    /// Says that a command on this verification has reached the ledger, so that its events, and
    /// the jury of a challenge, need not wait to be noticed.
    pub fn changed(&self, id: Id) {
        self.shared.inbox.mark_changed(id);
    }
}

/// A row's JSON array, as text or else compressed, with its size.
type Stored = (String, Option<Vec<u8>>, Option<u32>);

fn read((text, compressed, size): Stored) -> Result<Vec<ClaimEvent>, Error> {
    let json = compressed.map_or(Some(text.into_bytes()), |it| decompress(it, size));
    Ok(serde_json::from_slice(&json.unwrap_or_default())?)
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Projection {
    pub(super) sequence: u64,
    /// Entries below this index have been taken in.
    pub(super) next_index: u64,
    pub(super) has_ended: bool,
    /// Absent until the claim is on the ledger.
    pub(super) row: Option<Row>,
    /// These two are of the latest attempt.
    pub(super) seats: BTreeMap<Id, Seat>,
    pub(super) next_turn: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Seat {
    pub(super) agent_profile_id: Id,
    pub(super) run_id: Id,
    pub(super) sealed_hash: Option<Hash>,
    pub(super) steps: u32,
}

pub(super) struct Update {
    pub(super) id: Id,
    /// How many updates came before. Of two with the same revision, only one is written.
    pub(super) revision: u64,
    pub(super) state: Projection,
    pub(super) earlier_row: Option<Row>,
    pub(super) events: Vec<ClaimEvent>,
    pub(super) messages: Vec<Message>,
    pub(super) voids: Vec<VoidReason>,
    pub(super) bonds: Vec<Bond>,
    /// Whether the bonds from before those have been paid out.
    pub(super) has_settled_bonds: bool,
    pub(super) movements: Vec<history::Line>,
    /// Whether someone has acted in a way that a worker must answer.
    pub(super) wakes: bool,
    /// Of the entry that is being taken in.
    pub(super) ledger_index: Option<u64>,
    origin: Origin,
    now: String,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Engine,
    Model,
    Tool,
    Evidence,
    Ledger,
}

impl Update {
    pub(super) fn new(
        id: Id,
        revision: u64,
        state: Projection,
        origin: Origin,
        now_ms: u64,
    ) -> Self {
        Self {
            id,
            revision,
            earlier_row: state.row.clone(),
            state,
            events: Vec::new(),
            messages: Vec::new(),
            voids: Vec::new(),
            bonds: Vec::new(),
            has_settled_bonds: false,
            movements: Vec::new(),
            wakes: false,
            ledger_index: None,
            origin,
            now: time::iso(now_ms),
        }
    }

    pub(super) fn emit(
        &mut self,
        kind: &str,
        source: Source,
        at_ms: u64,
        jury_seat_id: Option<Id>,
        payload: Value,
    ) {
        self.state.sequence += 1;
        let Projection { sequence, row, seats, .. } = &self.state;
        let seat = jury_seat_id.and_then(|id| seats.get(&id));
        let source = match source {
            Source::Engine => "ENGINE",
            Source::Model => "GONKA_ROUTER",
            Source::Tool => "TOOL",
            Source::Evidence => "EVIDENCE",
            Source::Ledger if self.origin.capabilities().has_log => "LEDGER",
            Source::Ledger => "SUI",
        };
        self.events.push(ClaimEvent {
            event_id: format!("{}:{sequence}", self.id),
            claim_id: self.id,
            sequence: *sequence,
            phase: row.as_ref().map_or("QUEUED", |row| row.stage.as_str()).into(),
            kind: kind.into(),
            source: source.into(),
            visibility: "PUBLIC_NOW".into(),
            occurred_at: time::iso(at_ms),
            published_at: self.now.clone(),
            actor_id: seat.map(|seat| seat.agent_profile_id),
            run_id: seat.map(|seat| seat.run_id),
            ledger_index: self.ledger_index,
            payload,
        });
    }

    /// A message for webhooks, as of the latest event.
    pub(super) fn tell(&mut self, kind: &str, at_ms: u64, mut data: Value) {
        data["sequence"] = self.state.sequence.into();
        let body = json!({ "type": kind, "timestamp": time::iso(at_ms), "data": data });
        self.messages.push(Message { number: self.state.sequence, body: body.to_string() });
    }
}
