//! Feeds a run's observations to a fresh run, which must end in the same record.

use openverdict_local_juror as local_juror;
use openverdict_protocol::{
    evidence::Source,
    juror::{
        Answer, Assignment, Backend, Bundle, Ending, FailureRecord, FeedError, Manifest, Need,
        Observation, Request, Run, Seen,
    },
    rules::Void,
};

use super::{Auditor, attempt::Setting};
use crate::CheckId::{self, *};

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
        for (number, observation) in (1..).zip(observations) {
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
                }
                _ => {}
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
