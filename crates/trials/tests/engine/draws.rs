//! Draws from a beacon, and draws that cannot be made.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use openverdict_engine::{Engine, Options, Outcome, Patience, Stores};
use openverdict_protocol::{
    juror::Role,
    rules::{ClaimAction, SeatAction, Signed, VoidReason},
    vote::Verdict,
};
use openverdict_trials::*;

use crate::{observed, stalls};

async fn draw_from_beacon(court: &Court, engine: &Engine) -> (Outcome, Trial) {
    let mut options = Options::default();
    (options.beacon, options.draws_from_beacon) = (Some(TestBeacon::chain()), true);
    let item = engine.submit(&submission(STATEMENT), options).await.unwrap();
    let outcome = engine.settle(&item, Patience::GiveUp).await.unwrap();
    (outcome, court.trial(item.verification_id).await)
}

#[tokio::test(start_paused = true)]
async fn a_jury_follows_from_a_round_that_came_after_its_roster() {
    let court = Court::new();
    let (_, trial) = draw_from_beacon(&court, &court.engine(&Scenario::Unanimous.jury())).await;
    let attempt = trial.verification.attempt();
    let schedule = attempt.schedule.as_ref().unwrap();
    assert!(TestBeacon::chain().time_of(schedule.beacon_round().unwrap()) > schedule.at_ms);
    let seed = TestBeacon::sign(schedule.beacon_round().unwrap()).seed(attempt.attempt_id);
    assert_eq!(attempt.committee.as_ref().unwrap().seed, seed);
    assert_eq!(trial.result(), Some(Verdict::Yes));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_beacon_that_does_not_answer_ends_in_a_lapse_with_its_reason() {
    let court = Court::new();
    let behind = Arc::new(TestBeacon::on(Arc::new(TokioClock::starting_at(0))));
    let (engine, heard) = observed(court.engine(&Scenario::Unanimous.jury()).with_rounds(behind));
    let (outcome, trial) = draw_from_beacon(&court, &engine).await;
    assert_eq!(
        (trial.verification.state().as_str(), trial.voids()),
        ("GAVE_UP", vec![VoidReason::MissingCommittee])
    );
    let reason = outcome.held_back.unwrap();
    assert!(reason.contains("cannot be fetched"));
    assert_eq!(stalls(&heard), [reason]);
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_roster_that_admits_no_jury_is_tried_slowly_until_the_attempt_lapses() {
    let (mut court, jury) = (Court::new(), Scenario::Unanimous.jury());
    court.outsider(&jury, 0, Role::Skeptic).await;
    let draws = Arc::new(AtomicUsize::new(0));
    let counted = draws.clone();
    let ledger = Relay::to(court.stores.ledger.clone(), move |signed: Signed| {
        let is_draw = signed.message.command.action() == Some(&ClaimAction::Draw);
        counted.fetch_add(is_draw.into(), Ordering::SeqCst);
        std::future::ready(Some(signed))
    });
    court.stores = Stores { ledger, ..court.stores.clone() };
    // The only seat of one family was staked by the creator.
    let (engine, mut options) = (court.engine_without(&jury, 1), Options::default());
    options.account = Outsider::STAKER.into();
    let mut item = engine.submit(&submission(STATEMENT), options).await.unwrap();
    item.terms.ladder.first.commit_ms = 10_000;
    let outcome = engine.settle(&item, Patience::GiveUp).await.unwrap();
    assert!(outcome.held_back.unwrap().contains("no jury can be drawn"));
    assert!((2..=6).contains(&draws.load(Ordering::SeqCst)));
    assert_eq!(court.trial(item.verification_id).await.voids(), [VoidReason::MissingCommittee]);
}

#[tokio::test(start_paused = true)]
async fn a_stall_after_the_draw_does_not_cost_the_operator_its_own_seats() {
    let (court, jury) = (Court::new(), Scenario::Unanimous.jury());
    let mut stores = court.stores.clone();
    stores.ledger = Relay::to(stores.ledger, |signed| async {
        let action = signed.message.command.action();
        if matches!(action, Some(ClaimAction::Seat { action: SeatAction::Accept, .. })) {
            tokio::time::sleep(std::time::Duration::from_secs(21)).await;
        }
        Some(signed)
    });
    let trial = court.decide(&court.engine_on(stores, &jury), &submission(STATEMENT)).await;
    assert_eq!(trial.voids(), []);
    trial.assert_verified();
}
