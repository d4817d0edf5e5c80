//! A seat that could not search has not voted.

use std::time::Duration;

use openverdict_protocol::{
    juror::Ending,
    rules::VoidReason,
    vote::{Outcome::Yes, Verdict},
};
use openverdict_trials::*;

/// A jury that votes YES, and shows each call to `trouble` first.
fn jury(court: &Court, trouble: fn(&ScriptedSources, &Cue)) -> ScriptedJury {
    let sources = court.sources.clone();
    ScriptedJury::new(move |cue| {
        trouble(&sources, cue);
        Line::Vote(Yes)
    })
}

fn outage(sources: &ScriptedSources, cue: &Cue, seconds: u64) {
    if (cue.task, cue.attempt, cue.seat, cue.turn) == (Task::Research, 1, 0, 0) {
        sources.begin_outage(Duration::from_secs(seconds));
    }
}

fn first_failure(trial: &Trial) -> String {
    let case = trial.assert_verified();
    let failure = case.seats().find_map(|seat| match &seat.ending {
        Some(Ending::Failed(record)) => Some(record.failure.message.clone()),
        _ => None,
    });
    failure.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_short_outage_is_waited_out() {
    let court = Court::new();
    let trial = court.hear(&jury(&court, |sources, cue| outage(sources, cue, 200))).await;
    assert_eq!((trial.voids(), trial.result()), (vec![], Some(Verdict::Yes)));
}

#[tokio::test(start_paused = true)]
async fn one_that_outlasts_the_deadline_voids_the_attempt_and_the_next_waits_for_its_end() {
    let court = Court::new();
    let trial = court.hear(&jury(&court, |sources, cue| outage(sources, cue, 900))).await;
    assert_eq!(
        (trial.voids(), trial.result()),
        (vec![VoidReason::ProviderError], Some(Verdict::Yes))
    );
    assert_eq!(first_failure(&trial), "the search is not answering: a scripted outage");
}

#[tokio::test(start_paused = true)]
async fn a_search_that_passes_every_probe_and_fails_every_juror_gets_no_certificate() {
    let court = Court::new();
    let engine =
        court.engine(&jury(&court, |sources, cue| sources.set_down(cue.task == Task::Research)));
    let (sources, started) = (court.sources.clone(), tokio::time::Instant::now());
    let engine = engine.with_observer(move |activity| {
        if matches!(activity, openverdict_engine::Activity::Failed { .. }) {
            sources.set_down(false);
        }
    });
    let trial = court.decide(&engine, &submission(STATEMENT)).await;
    assert_eq!((trial.voids(), trial.result()), (vec![VoidReason::ProviderError; 3], None));
    assert!(started.elapsed() >= Duration::from_secs(59), "each relaunch waits for the weather");
    assert!(engine.kept_weather().unwrap().unwrap().trouble().unwrap().contains("503"));
}

#[tokio::test(start_paused = true)]
async fn pages_that_leave_too_few_sites_void_the_attempt_unless_they_are_gone_for_good() {
    for (status, result) in [(503, None), (404, Some(Verdict::Unresolved))] {
        let court = Court::new();
        court.sources.fail_pages(&court.sources.urls()[1..], status);
        let trial = court.hear(&ScriptedJury::new(|_| Line::Vote(Yes))).await;
        assert_eq!(trial.result(), result);
        let said =
            trial.assert_verified().why().map_or_else(|| first_failure(&trial), |why| why.text);
        assert!(
            said.contains(if result.is_none() {
                "too few pages could be read"
            } else {
                "pages could not be read"
            }),
            "{said}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn seats_that_search_for_the_same_share_one_search() {
    let court = Court::new();
    court.hear(&Scenario::Unanimous.jury()).await;
    assert_eq!(court.sources.searches(), 3, "the probe, and one for each side");
}
