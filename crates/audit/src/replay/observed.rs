//! What came from outside cannot be replayed, but it must fit the record around it.

use openverdict_protocol::{
    evidence::Source,
    juror::{Answer, FailureStatus, Manifest, Observation, Seen},
};
use serde::Deserialize;

use super::Auditor;
use crate::{
    CheckId::{self, E2, P7},
    receipt,
};

/// How far the clocks of the ledger and of an operator's workers may differ.
const CLOCK_SLACK_MS: u64 = 60_000;

/// Whether `earlier_ms` could be no later than `later_ms`, if they were read off two clocks.
pub(super) fn in_order(earlier_ms: u64, later_ms: u64) -> bool {
    earlier_ms <= later_ms.saturating_add(CLOCK_SLACK_MS)
}

impl Auditor<'_> {
    /// An independent seat's times must agree with each other, and cannot be held against the
    /// ledger's. On Sui the same goes for the operator's.
    pub(super) fn has_own_clock(&self, manifest: &Manifest) -> bool {
        manifest.independent.is_some() || self.origin.capabilities().has_own_clock
    }

    /// `given_at_ms` is when the ledger fixed what the seat was working on.
    pub(super) fn observed(
        &mut self,
        id: CheckId,
        manifest: &Manifest,
        observation: &Observation,
        given_at_ms: u64,
    ) {
        let Observation { started_at_ms, completed_at_ms, seen } = observation;
        let timely = self.has_own_clock(manifest) || in_order(given_at_ms, *started_at_ms);
        self.checks.require(id, timely, "it is dated before what it was given existed");
        observation.sources().for_each(|source| self.retrieved_by(source, *completed_at_ms));

        let Seen::Reply(call) = seen else { return };
        let within_call = call.other_tries.iter().all(|other| {
            in_order(*started_at_ms, other.started_at_ms)
                && other.started_at_ms <= other.completed_at_ms
                && in_order(other.completed_at_ms, *completed_at_ms)
        });
        self.checks.require(id, within_call, "a try is dated outside its call");
        match &call.answer {
            Answer::Failed(failure) => {
                let is_the_hosts =
                    matches!(failure.status, FailureStatus::Timeout | FailureStatus::ProviderError);
                self.checks.require(id, is_the_hosts, "it blames a reply that is not on record");
            }
            Answer::Completion(body) if receipt::at_gonka(&manifest.model).is_some() => {
                self.gonka_completion(body)
            }
            _ => {}
        }
    }

    pub(super) fn retrieved_by(&mut self, source: &Source, used_at_ms: u64) {
        if !in_order(source.retrieved_at, used_at_ms) {
            self.checks.fail(E2, format!("{} was retrieved after it was used", source.source_url));
        }
    }

    /// GonkaRouter gives each completion an id of its own. Other hosts do not always.
    fn gonka_completion(&mut self, body: &str) {
        #[derive(Default, Deserialize)]
        struct Identified {
            id: String,
        }

        let Identified { id } = serde_json::from_str(body).unwrap_or_default();
        if id.trim().is_empty() {
            self.checks.fail(P7, "a completion from GonkaRouter has no id");
        } else if let Some(id) = self.completion_ids.replace(id) {
            self.checks.fail(P7, format!("the completion {id} is in the record twice"));
        }
    }
}
