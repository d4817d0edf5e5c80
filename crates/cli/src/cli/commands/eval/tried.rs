//! What is kept of one claim's trial. Its label is not, so a corrected label needs no new trial.

use openverdict_protocol::{
    Id,
    vote::{Verdict, Vote},
};
use serde::{Deserialize, Serialize};

use super::statistics::Ballot;
use crate::summary::{SeatVote, Summary, Usage, VoidedAttempt};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tried {
    pub(super) claim_id: Id,
    pub(super) result: Option<Verdict>,
    pub(super) truth_score_bps: Option<u16>,
    pub(super) rounds: usize,
    /// Empty if there is no certificate.
    pub(super) votes: Vec<Ballot>,
    pub(super) voids: Vec<Voided>,
    pub(super) usage: Option<Usage>,
    /// Absent if the trial was interrupted.
    pub(super) time: Option<Time>,
    pub(super) tried_at: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Voided {
    pub(super) reason: String,
    /// Of the seat whose run failed.
    pub(super) model: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Time {
    /// From the submission to the end of the audit, less the waiting.
    pub(super) seconds: f64,
    /// For the launch spacing or the weather.
    pub(super) waiting_seconds: f64,
}

impl Tried {
    pub(super) fn of(claim_id: Id, summary: Summary, time: Option<Time>, tried_at: String) -> Self {
        let Summary { result, truth_score_bps, rounds, votes, voids, usage, .. } = summary;
        let ballot = |SeatVote { round, model, role, outcome, confidence_bps, .. }| Ballot {
            round,
            model,
            role,
            vote: Vote { outcome, confidence_bps },
        };
        let voided =
            |VoidedAttempt { reason, model, .. }| Voided { reason: reason.to_string(), model };
        // A deadline that passed while the program was not running is no fault of the jury's.
        let voids = voids.into_iter().filter(|void| time.is_some() || void.model.is_some());
        Self {
            claim_id,
            result,
            truth_score_bps,
            rounds,
            votes: votes.into_iter().filter(|_| result.is_some()).map(ballot).collect(),
            voids: voids.map(voided).collect(),
            usage,
            time,
            tried_at,
        }
    }
}
