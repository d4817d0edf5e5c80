//! Submitted URLs, and how often a page is fetched.

use std::time::Duration;

use openverdict_engine::Activity;
use openverdict_protocol::{
    claim::Submission,
    rules::{ClaimAction, VoidReason},
    vote::{Outcome::Yes, Verdict},
};
use openverdict_trials::*;

use crate::{claim_action, observed};

const GONE: &str = "https://gone.example/page";

fn with_urls(urls: &[String]) -> Submission {
    Submission::new(STATEMENT, None, Some("Seen on a plaque."), urls).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_submitted_url_that_fails_is_recorded_and_the_claim_goes_on() {
    let court = Court::new();
    let (engine, heard) = observed(court.engine(&Scenario::SplitSettled.jury()));
    let trial =
        court.decide(&engine, &with_urls(&[GONE.into(), court.sources.urls().remove(0)])).await;
    assert_eq!(trial.result(), Some(Verdict::Yes));
    let evidence = trial.assert_verified().attempts.remove(0).evidence.unwrap();
    let [omission] = &evidence.omitted[..] else { panic!("{:?}", evidence.omitted) };
    assert_eq!((&*omission.url, &*omission.reason), (GONE, "the server answered HTTP 404"));
    assert_eq!(evidence.items.len(), 3);
    let is_told = |activity: &_| matches!(activity, Activity::Omitted(told) if told == omission);
    assert!(heard.lock().unwrap().iter().any(is_told));
}

#[tokio::test(start_paused = true)]
async fn a_page_is_fetched_once_for_all_seats_and_attempts() {
    let court = Court::new();
    let engine = court.engine(&Scenario::VoidThenRelaunch.jury());
    let trial = court.decide(&engine, &with_urls(&court.sources.urls()[..1])).await;
    assert_eq!(trial.voids(), [VoidReason::ProviderError]);
    assert_eq!(court.sources.opened(), court.sources.urls());
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_page_is_not_fetched_again_after_a_crash_between_attempts() {
    let jury = Scenario::VoidThenRelaunch.jury();
    let crash =
        Crash::when(&jury, |_, next| claim_action(next) == Some(&ClaimAction::Relaunch)).await;
    crash.resume(&jury, Duration::ZERO).await.unwrap().assert_verified();
    assert_eq!(crash.court.sources.opened(), crash.court.sources.urls());
}

#[tokio::test(start_paused = true)]
async fn a_page_that_failed_is_tried_once_in_each_attempt() {
    let court = Court::new();
    let sources = court.sources.clone();
    let jury = ScriptedJury::new(move |cue| {
        let is_first = (cue.task, cue.attempt, cue.turn) == (Task::Research, 1, 1);
        sources.fail_pages(&sources.urls()[..if is_first { 3 } else { 0 }], 404);
        Scenario::VoidThenRelaunch.line(cue)
    });
    let trial = court.hear(&jury).await;
    assert_eq!((trial.voids().len(), trial.votes()), (1, vec![vec![Yes; 5]]));
    let urls = court.sources.urls();
    assert_eq!(court.sources.opened(), [&urls[..3], &urls[..]].concat());
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn each_claim_fetches_its_pages_afresh() {
    let (court, jury) = (Court::new(), Scenario::Unanimous.jury());
    court.hear(&jury).await;
    court.hear(&jury).await;
    assert_eq!(court.sources.opened(), [court.sources.urls(), court.sources.urls()].concat());
}
