//! Crashes. `cargo bench --bench crashes` tries every write; these try one of each kind.

use std::{mem::discriminant, sync::Arc, time::Duration};

use openverdict_engine::{Engine, Error, Patience};
use openverdict_protocol::{
    rules::{ClaimAction, Conclusion, GiveUpReason, Ladder, SeatAction, VoidReason::*},
    vote::{Phase, Verdict},
};
use openverdict_sources::Corpus;
use openverdict_trials::*;

use super::LEDGER_KIND;
use crate::{claim_action, seat_action};

#[tokio::test(start_paused = true)]
async fn a_prompt_resume_changes_nothing_and_repeats_nothing() {
    let sweep = Sweep::plan(LEDGER_KIND).await;
    let (mut kinds, mut reveals) = (Vec::new(), 0);
    for (step, write) in sweep.writes.iter().enumerate() {
        let actions = (claim_action(write).map(discriminant), seat_action(write).map(discriminant));
        let kind = (reveals / 5, discriminant(write), actions);
        reveals += u8::from(matches!(seat_action(write), Some(SeatAction::Reveal { .. })));
        kinds.push((kind, step));
    }
    for (kind, step) in &kinds {
        // The middle one, so that some seats have made this write and some have not.
        let peers: Vec<_> = kinds.iter().filter(|(other, _)| other == kind).collect();
        if peers[peers.len() / 2].1 == *step {
            sweep.resume_promptly(*step).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_resume_voids_on_the_record_or_carries_on() {
    let sweep = Sweep::plan(LEDGER_KIND).await;
    let steps = |is: fn(&Write) -> bool| -> Vec<usize> {
        (0..).zip(&sweep.writes).filter(|(_, write)| is(write)).map(|(step, _)| step).collect()
    };
    let freezes = steps(|w| matches!(claim_action(w), Some(ClaimAction::FreezeEvidence { .. })));
    let accepts = steps(|w| seat_action(w) == Some(&SeatAction::Accept));
    let reveals = steps(|w| matches!(seat_action(w), Some(SeatAction::Reveal { .. })));
    let replies = steps(|w| *w == Write::Reply);
    let finalize = steps(|w| claim_action(w) == Some(&ClaimAction::Finalize))[0];
    let Ladder { first, discussion_ms, second } =
        LEDGER_KIND.court().stores.ledger.capabilities().ladder;
    for (step, ms, void) in [
        (freezes[0], first.commit_ms + 100_000, Some(MissingEvidence)),
        // The draw is in the same write.
        (accepts[0], 30_000, None),
        (replies[12], first.commit_ms - 40_000, Some(Timeout)),
        (replies[12], first.commit_ms + 100_000, Some(MissingCommit)),
        (reveals[2], first.reveal_ms + 10_000, None),
        (reveals[2], first.grace_ms + 20_000, Some(MissingReveal)),
        (replies[27], discussion_ms - 25_000, None),
        (replies[27], discussion_ms + 40_000, Some(MissingEvidence)),
        (replies[37], second.commit_ms - 50_000, Some(Timeout)),
        (reveals[9], second.grace_ms + 20_000, Some(MissingReveal)),
        (finalize, 100_000_000, None),
    ] {
        let voids = sweep.resume_late(step, Duration::from_millis(ms)).await.unwrap();
        assert_eq!(voids, void.as_slice(), "step {step}, after {ms} ms");
    }
}

#[tokio::test(start_paused = true)]
async fn a_void_that_is_not_relaunched_in_six_hours_is_given_up() {
    let jury = Scenario::VoidThenRelaunch.jury();
    let crash =
        Crash::at(LEDGER_KIND, &jury, |_, next| claim_action(next) == Some(&ClaimAction::Relaunch))
            .await;
    let trial = crash.resume(&jury, Duration::from_secs(7 * 3_600)).await.unwrap();
    let gave_up = Conclusion::GaveUp(GiveUpReason::WeatherTimeout);
    assert_eq!(trial.verification.conclusion, Some(gave_up));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_journalled_failure_is_not_given_a_second_chance() {
    let jury = Scenario::VoidThenRelaunch.jury();
    let is_fail = |write: &Write| matches!(seat_action(write), Some(SeatAction::Fail { .. }));
    let crash = Crash::at(LEDGER_KIND, &jury, move |_, next| is_fail(next)).await;
    let trial = crash.resume(&Scenario::Unanimous.jury(), Duration::ZERO).await.unwrap();
    assert_eq!(trial.voids(), [ProviderError]);
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_resume_with_another_search_is_refused_and_loses_nothing() {
    let jury = Scenario::Unanimous.jury();
    let crash = Crash::at(LEDGER_KIND, &jury, |_, next| *next == Write::ToolResult).await;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("note.txt"), "A note on ferries.").unwrap();
    let corpus = Corpus::new(&[folder.path().join("note.txt")], &folder.path().join("index"));
    let models = jury.gateways(crash.court.stores.clock.clone());
    let other = Engine::new(crash.court.stores.clone(), models, Arc::new(corpus)).unwrap();
    let refused = other.settle(&crash.item, Patience::GiveUp).await;
    assert!(matches!(refused, Err(Error::SearchChanged(_))));
    assert_eq!(crash.resume(&jury, Duration::ZERO).await.unwrap().result(), Some(Verdict::Yes));
}

#[tokio::test(start_paused = true)]
async fn two_engines_that_resume_one_claim_reach_one_certificate() {
    let jury = Scenario::SplitSettled.jury().with_delay(Duration::from_secs(1));
    let Crash { court, item, .. } = Crash::after(LEDGER_KIND, &jury, 0).await;
    let [first, second] = [court.engine(&jury), court.reopened().engine(&jury)].map(|engine| {
        let item = item.clone();
        tokio::spawn(async move { engine.settle(&item, Patience::Wait).await.unwrap() })
    });
    assert_eq!(first.await.unwrap().verification, second.await.unwrap().verification);
    let trial = court.trial(item.verification_id).await;
    assert_eq!(trial.verification.certificate().unwrap().final_phase, Some(Phase::Two));
    assert_eq!(trial.voids(), []);
    trial.assert_verified();
}
