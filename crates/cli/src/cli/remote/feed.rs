//! A claim's events as progress. They are the server's word, so no vote is told from them.

use openverdict_api::ClaimEvent;
use serde_json::Value;

use crate::text;

/// The step of the protocol that `event` marks, in words that are all our own.
pub(crate) fn milestone(event: &ClaimEvent) -> Option<&'static str> {
    Some(match (event.kind.as_str(), event.phase.as_str()) {
        ("claim_created", _) => "It is on the ledger",
        ("proposal_submitted", _) => "An outcome is proposed",
        ("challenge_submitted", _) => "The proposal is challenged",
        ("phase_changed", "COMMIT_1") => "Round 1: five seats research the claim on their own",
        ("phase_changed", "REVEAL_1" | "REVEAL_2") => "All five votes are sealed",
        ("phase_changed", "DISCUSSION") => "The votes are split, so the seats debate",
        ("phase_changed", "COMMIT_2") => {
            "Round 2: the five seats vote again, on what is on the table"
        }
        ("verification_voided", _) => "The attempt is void",
        ("verification_relaunched", _) => "Relaunching with a new jury",
        _ => return None,
    })
}

/// Tells of events on standard error, as `check` does of its own jury.
#[derive(Default)]
pub(super) struct Narrator {
    /// The current round's `jury_seat_ids`.
    seats: Vec<Value>,
}

impl Narrator {
    pub(super) fn tell(&mut self, event: &ClaimEvent) {
        let payload = &event.payload;
        let text = |key: &str| payload[key].as_str().unwrap_or_default();
        let list = |key: &str| payload[key].as_array().cloned().unwrap_or_default();
        let deed = match event.kind.as_str() {
            "committee_selected" => return self.seats = list("jury_seat_ids"),
            "seat_replaced" => {
                let vacant = self.seats.iter_mut().filter(|it| **it == payload["vacant_seat_id"]);
                return vacant.for_each(|seat| *seat = payload["jury_seat_id"].clone());
            }
            "research_step" if payload["query"].is_string() => {
                format!("searches: {}", text("query"))
            }
            "research_step" => {
                let urls = list("urls");
                format!(
                    "reads {}",
                    urls.iter().flat_map(Value::as_str).collect::<Vec<_>>().join(", ")
                )
            }
            "vote_committed" => "has sealed its vote".into(),
            "inference_failed" => format!("failed: {}", text::words(text("category"))),
            _ => return milestone(event).into_iter().for_each(|step| note!("{step}")),
        };
        match self.seats.iter().position(|seat| *seat == payload["jury_seat_id"]) {
            Some(index) => note!("  Seat {} {deed}", index + 1),
            None => note!("  A seat {deed}"),
        }
    }
}
