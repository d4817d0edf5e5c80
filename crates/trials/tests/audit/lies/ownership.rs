//! Lies about whose run it is, when it ran and why it failed.

use openverdict_audit::{CheckId::*, Report};
use openverdict_protocol::{
    Hash, RunKey,
    juror::{Answer, Backend, FailureRecord, FailureStatus, Observation, Seen, Try},
    seal::Sealed,
};
use openverdict_trials::{Scenario, scripted_pins};

use super::pages;
use crate::{cases::*, forger::Part, jurors};

const HOUR_MS: u64 = 3_600_000;

fn shift(observations: &mut [Observation], change: impl Fn(u64) -> u64) {
    pages(observations).for_each(|page| page.retrieved_at = change(page.retrieved_at));
    for Observation { started_at_ms, completed_at_ms, .. } in observations {
        (*started_at_ms, *completed_at_ms) = (change(*started_at_ms), change(*completed_at_ms));
    }
}

fn with_failure(mut lie: impl FnMut(&mut FailureRecord)) -> Report {
    RELAUNCHED.forged(|part| {
        if let Part::Failure(record) = part {
            lie(record)
        }
    })
}

#[test]
fn a_run_borrowed_from_another_seat() {
    ONE_ROUND.with_bundle(|bundle| *bundle = ONE_ROUND.bundle(1).clone()).fails(&[P7]);
}

#[test]
fn a_run_borrowed_from_another_claim() {
    ONE_ROUND.with_bundle(|bundle| *bundle = RELAUNCHED.bundle(0).clone()).fails(&[P7]);
}

#[test]
fn one_gonka_completion_counted_for_two_seats() {
    let (own, other) = (GONKA.bundle(0), GONKA.bundle(1));
    let report = GONKA.with_briefing(|run, _| {
        if let Seen::Reply(call) = &mut run.observations.last_mut().unwrap().seen
            && let Answer::Completion(body) = &mut call.answer
        {
            let quoted = |id| format!("{id:?}");
            let ids = (&own.audit.gonka_request_id, &other.audit.gonka_request_id);
            *body = body.replace(&quoted(ids.0), &quoted(ids.1));
        }
    });
    report.fails(&[P7]);
}

#[test]
fn a_seat_that_names_gonka_as_its_provider_and_calls_another_host() {
    let mut pins = scripted_pins("https://gonkarouter.io.elsewhere.invalid/v1");
    for pin in &mut pins {
        if let Backend::Hosted(hosted) = &mut pin.backend {
            hosted.provider_id = "gonkarouter".into();
        }
    }
    let models = jurors::relabelled(&Scenario::Unanimous.jury(), pins);
    in_court(async |court| hear(court, models).await).audit().fails(&[J2]);
}

#[test]
fn a_run_made_before_its_evidence_was_frozen() {
    DEBATED.with_briefing(|run, _| shift(&mut run.observations, |ms| ms - HOUR_MS)).fails(&[P9]);
}

#[test]
fn a_run_that_ended_after_its_approval() {
    DEBATED.with_briefing(|run, _| shift(&mut run.observations, |ms| ms + 100_000)).fails(&[P9]);
}

#[test]
fn a_page_retrieved_after_the_juror_read_it() {
    ONE_ROUND
        .with_briefing(|run, _| {
            pages(&mut run.observations).next().unwrap().retrieved_at += HOUR_MS
        })
        .fails(&[E2]);
}

#[test]
fn a_try_outside_its_call() {
    let report = ONE_ROUND.with_briefing(|run, _| {
        if let Seen::Reply(call) = &mut run.observations[0].seen {
            let error = "HTTP 429".into();
            call.other_tries.push(Try {
                started_at_ms: 0,
                completed_at_ms: 1,
                hedge: false,
                error,
            });
        }
    });
    report.fails(&[P9]);
}

#[test]
fn a_seal_that_the_revealed_key_does_not_open() {
    let report = ONE_ROUND.forged(|part| {
        if let Part::Sealed(sealed) = part {
            *sealed = Sealed::new(sealed.run_id, b"{}", &RunKey([0; 32]));
        }
    });
    report.fails(&[R15]);
}

#[test]
fn a_run_record_with_a_false_hash() {
    ONE_ROUND.with_bundle(|bundle| bundle.audit.input_hash = Hash::ZERO).fails(&[R4]);
    ONE_ROUND.with_bundle(|bundle| bundle.audit.output_hash = Hash::ZERO).fails(&[R5]);
    ONE_ROUND.with_bundle(|bundle| bundle.audit.tool_transcript_hash = Hash::ZERO).fails(&[R6]);
    ONE_ROUND.with_bundle(|bundle| bundle.run_hash = Hash::ZERO).fails(&[R13, R16]);
}

#[test]
fn a_void_for_a_run_that_had_not_failed() {
    with_failure(|record| drop(record.observations.pop())).fails(&[A2]);
}

#[test]
fn a_void_for_another_reason_than_the_runs() {
    with_failure(|record| record.failure.status = FailureStatus::Timeout).fails(&[A2]);
}

#[test]
fn a_model_blamed_for_a_reply_that_is_not_on_record() {
    let report = with_failure(|record| {
        record.failure.status = FailureStatus::InvalidSchema;
        if let Seen::Reply(call) = &mut record.observations.last_mut().unwrap().seen {
            call.answer = Answer::Failed(record.failure.clone());
        }
    });
    report.fails(&[A2]);
}

#[test]
fn a_timeout_made_by_backdating_the_start_of_the_run() {
    let report = with_failure(|record| {
        record.observations.truncate(1);
        let first = &mut record.observations[0];
        (first.started_at_ms, first.seen) = (first.started_at_ms - HOUR_MS, Seen::Deadline);
        record.failed_at_ms = first.completed_at_ms;
        (record.failure.status, record.failure.message) =
            (FailureStatus::Timeout, "time ran out".into());
        let transcript = record.transcript.as_mut().unwrap();
        (transcript.steps, transcript.opened, transcript.counts) = Default::default();
    });
    report.fails(&[A2]);
}
