//! All that an evaluation found, as `--json` gives it.

use std::collections::BTreeMap;

use openverdict_protocol::vote::Verdict;
use serde::Serialize;

use super::{
    notebook::{Tried, Voided},
    statistics::{Sample, Statistics, mean},
};
use crate::{conditions::Conditions, summary::Usage, text::count};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Figures {
    #[serde(flatten)]
    pub(super) statistics: Statistics,
    /// Absent if the only claims were interrupted ones.
    pub(super) seconds_per_claim: Option<f64>,
    pub(super) slowest_seconds: Option<f64>,
    pub(super) waiting_seconds: f64,
    #[serde(flatten)]
    pub(super) preparation: Preparation,
    /// The results, and so the timings, that are an earlier run's.
    pub(super) reused: usize,
    pub(super) voided_attempts: usize,
    pub(super) voids: Vec<VoidCount>,
    /// The claims that ended with no certificate.
    pub(super) gave_up: usize,
    pub(super) usage: Option<Usage>,
    pub(super) conditions: Conditions,
    pub(super) report: String,
    pub(super) results: Vec<Marked>,
}

/// What this run did before its first claim.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Preparation {
    pub(super) indexing_seconds: f64,
    /// Absent if every result was reused, so that no model was loaded.
    pub(super) loading_seconds: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct VoidCount {
    #[serde(flatten)]
    pub(super) cause: Voided,
    pub(super) attempts: usize,
}

#[derive(Serialize)]
pub(super) struct Marked {
    pub(super) claim: String,
    pub(super) label: Verdict,
    pub(super) reused: bool,
    #[serde(flatten)]
    pub(super) tried: Tried,
}

impl Figures {
    pub(super) fn of(
        results: Vec<Marked>,
        preparation: Preparation,
        conditions: Conditions,
        report: String,
    ) -> Self {
        let trials = || results.iter().map(|marked| &marked.tried);
        let times = || trials().filter_map(|tried| tried.time);
        let seconds: Vec<_> = times().map(|time| time.seconds).collect();
        let mut voids = BTreeMap::new();
        for cause in trials().flat_map(|tried| &tried.voids) {
            *voids.entry(cause.clone()).or_default() += 1;
        }
        Self {
            statistics: Statistics::of(&results.iter().map(Marked::sample).collect::<Vec<_>>()),
            seconds_per_claim: mean(&seconds),
            slowest_seconds: seconds.into_iter().reduce(f64::max),
            waiting_seconds: times().fold(0.0, |sum, time| sum + time.waiting_seconds),
            preparation,
            reused: results.iter().filter(|marked| marked.reused).count(),
            voided_attempts: voids.values().sum(),
            voids: (voids.into_iter())
                .map(|(cause, attempts)| VoidCount { cause, attempts })
                .collect(),
            gave_up: trials().filter(|tried| tried.result.is_none()).count(),
            usage: trials().filter_map(|tried| tried.usage).reduce(Usage::plus),
            conditions,
            report,
            results,
        }
    }

    /// Says which results this run did not measure, if any.
    pub(super) fn reuse_notice(&self) -> Option<String> {
        let reused = self.results.iter().filter(|marked| marked.reused);
        let oldest = reused.map(|marked| &marked.tried.tried_at).min()?;
        Some(format!(
            "Reused from earlier runs, timings included: {} of {}, the oldest from {oldest}. \
             --fresh measures them again.",
            self.reused,
            count(self.results.len(), "result")
        ))
    }
}

impl Marked {
    pub(super) fn sample(&self) -> Sample<'_> {
        let Tried { result, truth_score_bps, ref votes, .. } = self.tried;
        Sample { label: self.label, result, truth_score_bps, ballots: votes }
    }
}
