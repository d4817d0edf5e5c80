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
    let sources = court.sources.clone();
    let engine = engine.with_observer(move |activity| {
        if matches!(activity, openverdict_engine::Activity::Failed { .. }) {
            sources.set_down(false);
        }
    });
    let trial = court.decide(&engine, &submission(STATEMENT)).await;
    assert_eq!((trial.voids(), trial.result()), (vec![VoidReason::ProviderError; 3], None));
    assert!(engine.kept_weather().unwrap().unwrap().trouble().unwrap().contains("503"));
}

#[tokio::test(start_paused = true)]
async fn a_seat_for_which_no_page_opens_has_no_vote() {
    let court = Court::new();
    let pages_down = |sources: &ScriptedSources, cue: &Cue| {
        sources.set_down((cue.task, cue.turn, cue.attempt) == (Task::Research, 1, 1))
    };
    let trial = court.hear(&jury(&court, pages_down)).await;
    assert_eq!(trial.result(), Some(Verdict::Yes));
    assert!(first_failure(&trial).starts_with("no page that the search found could be read"));
}

#[tokio::test(start_paused = true)]
async fn seats_that_search_for_the_same_share_one_search() {
    let court = Court::new();
    court.hear(&Scenario::Unanimous.jury()).await;
    assert_eq!(court.sources.searches(), 3, "the probe, and one for each side");
}
