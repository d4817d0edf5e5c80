//! What the engine says as it works, less all that must wait for a reveal.

use std::sync::{Mutex, PoisonError};

use openverdict_engine::{Activity, Juror, Work};
use openverdict_protocol::{Id, debate::Turn, rules::Event};
use serde_json::json;

use super::{Source, Update};
use crate::Service;

pub(super) enum Heard {
    /// The engine's own command has landed. It shows where that entry goes among the rest.
    Landed(Box<Event>),
    /// With no work, it is a tick.
    Step {
        jury_seat_id: Id,
        at_ms: u64,
        work: Option<Work>,
    },
    Turn(Box<Turn>),
    Dropped {
        reason: String,
        at_ms: u64,
    },
}

/// Observes the engine on one claim.
pub(crate) struct Listener {
    service: Service,
    id: Id,
    jury: Mutex<Vec<Seat>>,
}

struct Seat {
    juror: Juror,
    has_begun: bool,
}

impl Listener {
    pub(crate) fn new(service: Service, id: Id) -> Self {
        Self { service, id, jury: Mutex::default() }
    }

    /// A failure's message may quote the model, and a stall's a sealed run. Neither is passed on.
    pub(crate) fn hear(&self, activity: Activity) {
        let (Self { service, id, .. }, inbox) = (self, &self.service.shared.inbox);
        let mut jury = self.jury.lock().unwrap_or_else(PoisonError::into_inner);
        match activity {
            Activity::Ledger(event) => inbox.hear(*id, Heard::Landed(event.into())),
            Activity::Seated { jurors, .. } => {
                *jury = jurors.into_iter().map(|juror| Seat { juror, has_begun: false }).collect();
            }
            Activity::Working { seat, work: work @ (Work::Retrying { .. } | Work::Answered) } => {
                let Some(Seat { juror, .. }) = jury.get(seat) else { return };
                if let Work::Retrying { .. } = work {
                    tracing::warn!(claim = %id, model_id = juror.model_id, "its host keeps failing");
                }
                let (jury_seat_id, at_ms) = (juror.jury_seat_id, service.now_ms());
                inbox.hear(*id, Heard::Step { jury_seat_id, at_ms, work: Some(work) });
            }
            Activity::Working { seat, work } => {
                let is_open = jury.iter().all(|seat| !seat.juror.independent);
                let Some(seat) = jury.get_mut(seat) else { return };
                let had_begun = std::mem::replace(&mut seat.has_begun, true);
                if !(is_open && had_begun && matches!(work, Work::Thinking)) {
                    let (jury_seat_id, at_ms) = (seat.juror.jury_seat_id, service.now_ms());
                    let work = is_open.then_some(work);
                    inbox.hear(*id, Heard::Step { jury_seat_id, at_ms, work });
                }
            }
            // The debate opens only when all five first votes are revealed.
            Activity::Spoke(turn) => inbox.hear(*id, Heard::Turn(turn)),
            Activity::Consumed { tokens } => service.count_tokens(tokens),
            Activity::Failed { seat, failure } => {
                tracing::warn!(claim = %id, seat, status = %failure.status, "a seat failed");
            }
            Activity::Stalled(reason) if jury.is_empty() => {
                tracing::warn!(claim = %id, reason, "stalled");
            }
            Activity::Stalled(_) => tracing::warn!(claim = %id, "stalled"),
            Activity::BadWeather(trouble) => tracing::warn!(claim = %id, trouble, "bad weather"),
            Activity::Pinned { model_id, accepts } => {
                tracing::info!(model_id, ?accepts, "pinned what its host takes");
            }
            Activity::Waiting(reason) => tracing::debug!(claim = %id, reason, "waiting"),
            _ => {}
        }
    }
}

impl Service {
    /// Ends the feed of a submission that will never be on the ledger.
    pub(crate) fn note_dropped(&self, id: Id, reason: String) {
        self.shared.inbox.hear(id, Heard::Dropped { reason, at_ms: self.now_ms() });
    }
}

impl Update {
    pub(super) fn step(&mut self, jury_seat_id: Id, at_ms: u64, work: Option<&Work>) {
        // A seat of an earlier attempt, or one that has committed, has no more to show.
        let seat = self.state.seats.get_mut(&jury_seat_id);
        let Some(seat) = seat.filter(|seat| seat.sealed_hash.is_none()) else { return };
        let ordinal = seat.steps;
        seat.steps +=
            u32::from(matches!(work, None | Some(Work::Searching { .. } | Work::Opening(_))));
        let (kind, source, payload) = match work {
            Some(Work::Thinking) if ordinal == 0 => (
                "agent_activity",
                Source::Model,
                json!({ "jurySeatId": jury_seat_id, "genericStage": "INFERENCE", "status": "RUNNING" }),
            ),
            Some(Work::Searching { query, intent }) => (
                "research_step",
                Source::Tool,
                json!({
                    "jury_seat_id": jury_seat_id, "ordinal": ordinal,
                    "kind": "search", "intent": intent, "query": query,
                }),
            ),
            Some(Work::Opening(urls)) => (
                "research_step",
                Source::Tool,
                json!({ "jury_seat_id": jury_seat_id, "ordinal": ordinal, "kind": "open", "urls": urls }),
            ),
            Some(Work::Retrying { until_ms }) => (
                "host_failing",
                Source::Engine,
                json!({ "jury_seat_id": jury_seat_id, "retried_until_ms": until_ms }),
            ),
            Some(Work::Answered) => {
                ("host_recovered", Source::Engine, json!({ "jury_seat_id": jury_seat_id }))
            }
            Some(_) => return,
            None => (
                "RESEARCH_TICK",
                Source::Tool,
                json!({ "jurySeatId": jury_seat_id, "kind": "step", "ordinal": ordinal }),
            ),
        };
        self.emit(kind, source, at_ms, Some(jury_seat_id), payload);
    }

    /// A resumed debate tells of its turns again, and so does its transcript.
    pub(super) fn turn(&mut self, turn: &Turn) {
        if self.state.seats.contains_key(&turn.jury_seat_id) && turn.ordinal >= self.state.next_turn
        {
            self.state.next_turn = turn.ordinal + 1;
            let seat = Some(turn.jury_seat_id);
            self.emit("DELIBERATION_TURN", Source::Model, turn.at_ms, seat, json!(turn));
        }
    }

    pub(super) fn dropped(&mut self, reason: &str, at_ms: u64) {
        let payload = json!({ "verification_id": self.id, "reason": reason });
        self.emit("submission_dropped", Source::Engine, at_ms, None, payload);
        self.tell(
            "submission.dropped",
            at_ms,
            json!({ "verificationId": self.id, "reason": reason }),
        );
        self.state.has_ended = true;
    }
}
