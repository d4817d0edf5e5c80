//! The gate before each launch, and the queue.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use openverdict_engine::{Activity, Engine, Options, Outcome, Patience};
use openverdict_protocol::{
    rules::{Conclusion, GiveUpReason},
    vote::Outcome::Yes,
};
use openverdict_trials::*;
use tokio::time::sleep;

use crate::observed;

const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3_600);
const STRICKEN: &str = SCRIPTED_MODELS[1].0;

/// A jury one of whose models meets `fault` until the flag is cleared.
fn stricken(fault: fn() -> Line) -> (ScriptedJury, Arc<AtomicBool>) {
    let is_down = Arc::new(AtomicBool::new(true));
    let flag = is_down.clone();
    let jury = ScriptedJury::new(move |cue| {
        if cue.model == STRICKEN && flag.load(Relaxed) { fault() } else { Line::Vote(Yes) }
    });
    (jury, is_down)
}

/// A jury whose host starts to refuse everything once the first seat has called it.
fn stricken_at_launch() -> (ScriptedJury, Arc<AtomicBool>) {
    let is_down = Arc::new(AtomicBool::new(false));
    let flag = is_down.clone();
    let jury = ScriptedJury::new(move |cue| {
        flag.fetch_or((cue.task, cue.attempt) == (Task::Research, 1), Relaxed);
        if flag.load(Relaxed) { Line::http(402, "no credit") } else { Line::Vote(Yes) }
    });
    (jury, is_down)
}

async fn settle(engine: &Engine, patience: Patience) -> Outcome {
    let item = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
    engine.settle(&item, patience).await.unwrap()
}

async fn assert_nothing_launched(court: &Court, outcome: Outcome, cause: &str) {
    assert_eq!(outcome.verification, None);
    let held_back = outcome.held_back.unwrap();
    assert!(held_back.contains(cause), "{held_back}");
    assert_eq!(court.stores.ledger.registry().await.unwrap(), None);
    assert!(court.stores.queue.unfinished().unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_model_that_is_down_stops_a_launch() {
    let (court, (jury, _)) = (Court::new(), stricken(|| Line::http(503, "down")));
    let outcome = settle(&court.engine(&jury), Patience::GiveUp).await;
    assert_nothing_launched(&court, outcome, "scripted-birch is not answering: HTTP 503").await;
}

#[tokio::test(start_paused = true)]
async fn a_search_that_is_down_stops_a_launch() {
    let court = Court::new();
    court.sources.set_down(true);
    let outcome = settle(&court.engine(&Scenario::Unanimous.jury()), Patience::GiveUp).await;
    assert_nothing_launched(&court, outcome, "scripted is not answering").await;
}

#[tokio::test(start_paused = true)]
async fn one_refused_probe_is_not_an_outage() {
    let is_first = AtomicBool::new(true);
    let jury = ScriptedJury::new(move |_| {
        if is_first.swap(false, Relaxed) { Line::http(429, "busy") } else { Line::Vote(Yes) }
    });
    let outcome = settle(&Court::new().engine(&jury), Patience::GiveUp).await;
    assert!(outcome.verification.unwrap().certificate().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_patient_claim_spends_no_attempt_on_a_host_that_hangs() {
    let (court, (jury, is_down)) = (Court::new(), stricken(|| Line::Hang));
    let (engine, heard) = observed(court.engine(&jury));
    let (outcome, ()) = tokio::join!(settle(&engine, Patience::Wait), async {
        sleep(HOUR / 4).await;
        assert_eq!(jury.calls(), []);
        is_down.store(false, Relaxed);
    });
    assert_eq!(outcome.verification.unwrap().certificate().unwrap().attempt, 1);
    let is_waiting = |it: &_| matches!(it, Activity::Waiting(why) if why.contains(STRICKEN));
    assert!(heard.lock().unwrap().iter().any(is_waiting));
}

#[tokio::test(start_paused = true)]
async fn an_impatient_claim_is_told_of_a_slow_outage_and_the_next_is_stopped() {
    let (court, (jury, _)) = (Court::new(), stricken(|| Line::Hang));
    assert!(court.engine(&Scenario::Unanimous.jury()).shake_hands().await.unwrap());
    let (engine, heard) = observed(court.engine(&jury));
    let first = settle(&engine, Patience::GiveUp).await;
    assert_eq!(first.verification.unwrap().attempts.len(), 1);
    assert!(first.held_back.unwrap().contains("no answer in 60 s"));
    let is_warning =
        |activity: &_| matches!(activity, Activity::BadWeather(why) if why.contains(STRICKEN));
    assert!(heard.lock().unwrap().iter().any(is_warning));
    assert_eq!(settle(&engine, Patience::GiveUp).await.verification, None);
}

#[tokio::test(start_paused = true)]
async fn a_clear_report_serves_for_five_minutes() {
    let jury = Scenario::UnsureQuorum.jury();
    let engine = Court::new().engine(&jury);
    assert_eq!(engine.weather().await.unwrap().trouble(), None);
    // To the script, the three handshakes are probes too.
    for (wait, probes) in [(299 * SECOND, 6), (2 * SECOND, 9)] {
        sleep(wait).await;
        settle(&engine, Patience::Wait).await;
        assert_eq!(jury.probes(), probes);
    }
}

#[tokio::test(start_paused = true)]
async fn a_claim_expires_after_six_hours_in_the_queue() {
    let court = Court::new();
    court.sources.set_down(true);
    let engine = court.engine(&Scenario::Unanimous.jury());
    let item = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
    sleep(6 * HOUR - 100 * SECOND).await;
    let outcome = engine.settle(&item, Patience::Wait).await.unwrap();
    assert_nothing_launched(&court, outcome, "without a launch: scripted is not answering").await;
}

#[tokio::test(start_paused = true)]
async fn bad_weather_after_a_void_is_given_up_on_with_its_reason() {
    let (court, (jury, _)) = (Court::new(), stricken_at_launch());
    let outcome = settle(&court.engine(&jury), Patience::GiveUp).await;
    assert!(outcome.held_back.unwrap().contains("add credit"));
    let trial = court.trial(outcome.verification.unwrap().id).await;
    assert_eq!(trial.verification.conclusion, Some(Conclusion::GaveUp(GiveUpReason::Abandoned)));
    assert_eq!(trial.verification.attempts.len(), 1);
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_patient_claim_is_relaunched_when_the_weather_clears() {
    let (court, (jury, is_down)) = (Court::new(), stricken_at_launch());
    let (trial, ()) = tokio::join!(court.hear(&jury), async {
        sleep(HOUR / 20).await;
        is_down.store(false, Relaxed);
    });
    assert_eq!(trial.verification.certificate().unwrap().attempt, 2);
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn patience_ends_six_hours_after_a_void() {
    let court = Court::new();
    let sources = court.sources.clone();
    let jury = ScriptedJury::new(move |cue| {
        if cue.task == Task::Research {
            sources.set_down(true);
            return Line::http(400, "no");
        }
        Line::Vote(Yes)
    });
    let engine = Engine::new(court.stores.clone(), jury.models(), Arc::new(court.sources.clone()));
    let trial = court.decide(&engine.unwrap(), &submission(STATEMENT)).await;
    let gave_up = Conclusion::GaveUp(GiveUpReason::WeatherTimeout);
    assert_eq!((trial.voids().len(), &trial.verification.conclusion), (1, &Some(gave_up)));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn launches_and_relaunches_are_spaced_across_engines() {
    let (court, jury) = (Court::new(), Scenario::VoidThenRelaunch.jury());
    let spaced = |court: &Court| court.engine(&jury).with_launch_spacing(600 * SECOND);
    let (first, second) = (spaced(&court), spaced(&court.reopened()));
    let (first, second) =
        tokio::join!(settle(&first, Patience::GiveUp), settle(&second, Patience::GiveUp));
    let attempts =
        [first, second].into_iter().flat_map(|ended| ended.verification.unwrap().attempts);
    let mut starts: Vec<_> = attempts.map(|attempt| attempt.starts_at_ms).collect();
    starts.sort();
    let gaps: Vec<_> = starts.windows(2).map(|pair| (pair[1] - pair[0]) / 1_000).collect();
    assert_eq!(gaps, [600, 600]);
}
