//! Feeds a run's observations to a fresh run, which must end in the same record.

use openverdict_local_juror as local_juror;
use openverdict_protocol::{
    evidence::Source,
    juror::{
        Answer, Assignment, Backend, Bundle, Ending, FailureRecord, FailureStatus, FeedError,
        Manifest, Need, Observation, Request, Run, Seen,
    },
    rules::Void,
};
use serde::Deserialize;

use super::{Auditor, attempt::Setting};
use crate::{
    CheckId::{self, E2, P7, *},
    Lookup, receipt,
};

impl Auditor<'_> {
    pub(super) fn rerun(
        &mut self,
        bundle: &Bundle,
        assignment: &Assignment,
        index: usize,
        setting: &Setting,
    ) {
        let Some(run) = self.fed((P3, P9), &bundle.observations, assignment, index, setting) else {
            return;
        };
        let checks = &mut *self.checks;
        let settings = |request: &Request| Request {
            messages: Vec::new(),
            model: request.model.clone(),
            host: request.host.clone(),
            parameters: request.parameters.clone(),
            accepts: request.accepts.clone(),
            schema: None,
            ..*request
        };
        checks.same(P1, "the request", &settings(run.request()), &settings(&bundle.request));
        checks.same(P3, "the reply's schema", &run.request().schema, &bundle.request.schema);
        let (expected, found) = (&run.request().messages, &bundle.request.messages);
        checks.same(P2, "the input message", &expected.get(1), &found.get(1));
        // The first two messages have checks of their own.
        checks.same(P3, "the conversation after the input", &expected.get(2..), &found.get(2..));

        match run.ending() {
            Some(Ending::Voted(expected)) => {
                checks.same(P2, "the input", &expected.input, &bundle.input);
                checks.same(
                    P4,
                    "the validated output",
                    &expected.validated_output,
                    &bundle.validated_output,
                );
                // Whatever the checks above do not name is still compared.
                if !checks.subject_has_failed() {
                    let attestation = bundle.attestation.clone();
                    checks.same(
                        P9,
                        "the bundle",
                        &Bundle { attestation, ..*expected.clone() },
                        bundle,
                    );
                } else {
                    checks.same(P9, "the transcript", &expected.transcript, &bundle.transcript);
                }
            }
            Some(Ending::Failed(record)) => {
                checks.fail(
                    P4,
                    format!(
                        "the replies lead to a failure, not a vote: {}",
                        record.failure.message
                    ),
                );
            }
            None => checks.fail(P4, "the recorded replies end without an accepted answer"),
        }
    }

    pub(super) fn failure(
        &mut self,
        void: &Void,
        assignment: &Assignment,
        index: usize,
        setting: &Setting,
    ) -> Option<FailureRecord> {
        let record: FailureRecord = self.record(A2, "the failure record", void.record_hash?)?;
        self.checks.same(
            A2,
            "the reason for the void",
            &record.failure.status.into(),
            &void.reason,
        );
        self.checks.require(
            A2,
            self.has_own_clock(&assignment.manifest) || record.failed_at_ms <= void.at_ms,
            "the failure is dated after the void",
        );
        if self.behaviour(&record.versions).is_some()
            && let Some(run) = self.fed((A2, A2), &record.observations, assignment, index, setting)
        {
            match run.ending() {
                Some(Ending::Failed(expected)) => {
                    self.checks.same(A2, "the failure record", &**expected, &record);
                }
                Some(Ending::Voted(_)) => {
                    self.checks.fail(A2, "the recorded replies lead to a valid vote")
                }
                None => self.checks.fail(A2, "the run had not failed"),
            }
        }
        Some(record)
    }

    /// Checks that a local juror's reply to `request` follows from the scores beside it.
    pub(super) fn local_reply(
        &mut self,
        manifest: &Manifest,
        request: &Request,
        observation: &Observation,
    ) {
        let (Backend::Local(pin), Seen::Reply(call)) = (&manifest.model.backend, &observation.seen)
        else {
            return;
        };
        let Answer::Local { content, readings } = &call.answer else { return };
        match local_juror::replay(pin, &request.messages, readings) {
            Ok(expected) => {
                self.checks.same(P8, "the local juror's reply", &expected, content);
            }
            Err(error @ local_juror::Error::UnknownMethod(_)) => {
                self.checks.unavailable(V1, error.to_string())
            }
            Err(error) => self.checks.fail(P8, error.to_string()),
        }
    }

    /// The first check answers for an observation that the run refuses, the second for its times.
    fn fed(
        &mut self,
        (id, times): (CheckId, CheckId),
        observations: &[Observation],
        assignment: &Assignment,
        index: usize,
        setting: &Setting,
    ) -> Option<Run> {
        let Some(mut run) = setting.fresh_run(assignment, index, &self.texts) else {
            self.checks.unavailable(id, "what the run was given could not be established");
            return None;
        };
        for (number, (place, observation)) in (1..).zip(observations.iter().enumerate()) {
            self.observed(times, &assignment.manifest, observation, setting.frozen_at_ms);
            match run.need() {
                Some(Need::Reply(request)) => {
                    self.local_reply(&assignment.manifest, request, observation)
                }
                Some(Need::Pages(urls)) => {
                    for page in observation.sources().take(urls.len()) {
                        self.discovered(page, &assignment.manifest, setting);
                        self.page(page);
                    }
                }
                Some(Need::Slices(requests)) => {
                    let is_new = |page: &Source| {
                        !requests.iter().any(|it| it.url == page.source_url && it.held.is_some())
                    };
                    for page in observation.sources().take(requests.len()) {
                        if is_new(page) {
                            self.discovered(page, &assignment.manifest, setting);
                        }
                        self.page(page);
                    }
                    self.lookups.push((place, Lookup::Slices(requests)));
                }
                Some(Need::Search { query, limit, .. }) => {
                    self.lookups.push((place, Lookup::Search { query: query.into(), limit }))
                }
                None => {}
            }
            match run.feed(observation.clone(), &self.texts) {
                Ok(()) => continue,
                Err(error @ FeedError::MissingText(_)) => {
                    self.checks.unavailable(id, error.to_string())
                }
                Err(error) => {
                    self.checks.fail(id, format!("observation {number} does not fit: {error}"))
                }
            }
            return None;
        }
        Some(run)
    }
}

/// How far the clocks of the ledger and of an operator's workers may differ.
const CLOCK_SLACK_MS: u64 = 60_000;

/// Whether `earlier_ms` could be no later than `later_ms`, if they were read off two clocks.
pub(super) fn in_order(earlier_ms: u64, later_ms: u64) -> bool {
    earlier_ms <= later_ms.saturating_add(CLOCK_SLACK_MS)
}

/// What came from outside cannot be replayed, but it must fit the record around it.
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
