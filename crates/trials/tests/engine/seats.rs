//! The roster, declines and reserves.

use std::{sync::Arc, time::Duration};

use openverdict_engine::{Engine, Error, Patience};
use openverdict_models::{
    Model,
    gateway::{Gateway, Hosts},
};
use openverdict_protocol::{
    rules::{ClaimAction, Command, SeatAction, Signed, VoidReason},
    vote::{Phase, Verdict},
};
use openverdict_trials::*;

use crate::claim_action;

/// The engine's own draw would come with its seats' answers, so this one is sent by hand.
async fn crash_after_the_draw(jury: &ScriptedJury) -> Crash {
    let crash = Crash::when(jury, |_, next| claim_action(next) == Some(&ClaimAction::Draw)).await;
    let (stores, id) = (&crash.court.stores, crash.item.verification_id);
    let draw = Command::Claim { verification_id: id, attempt_id: id, action: ClaimAction::Draw };
    let draw =
        Signed::new(&stores.keys.operator(), stores.ledger.id(), stores.clock.now_ms(), draw);
    stores.ledger.submit(draw).await.unwrap();
    crash
}

/// An engine whose first model is at another host than the one in the court's roster.
fn engine_with_a_moved_model(court: &Court, jury: &ScriptedJury) -> Engine {
    let clock = &court.stores.clock;
    let pin = scripted_pins("https://moved.invalid/v1").remove(0);
    let moved =
        Gateway::with_transport(pin, None, &Hosts::new(8), clock.clone(), Arc::new(jury.clone()));
    let mut models = jury.gateways(clock.clone());
    models[0] = Arc::new(moved.unwrap()) as Arc<dyn Model>;
    Engine::new(court.stores.clone(), models, Arc::new(court.sources.clone())).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_seat_that_declines_gives_way_to_a_reserve_or_voids_the_attempt() {
    let mut replaced = 0;
    for index in 0..5 {
        let jury = Scenario::Unanimous.jury();
        let crash = crash_after_the_draw(&jury).await;
        let (stores, id) = (&crash.court.stores, crash.item.verification_id);
        let drawn = stores.ledger.verification(id).await.unwrap().attempts.remove(0);
        let seat = &drawn.rounds[0].seats[index];
        let mut pins = jury.models().into_iter().map(|model| model.pin().clone());
        let pin = pins.find(|pin| pin.id == seat.agent.profile.model_id).unwrap();
        let action = ClaimAction::Seat {
            jury_seat_id: seat.id,
            phase: Phase::One,
            action: SeatAction::Decline,
        };
        let decline = Signed::new(
            &stores.keys.seat(&pin, seat.agent.profile.role),
            stores.ledger.id(),
            stores.clock.now_ms(),
            Command::Claim { verification_id: id, attempt_id: id, action },
        );
        stores.ledger.submit(decline).await.unwrap();

        let trial = crash.resume(&jury, Duration::ZERO).await.unwrap();
        assert_eq!(trial.result(), Some(Verdict::Yes));
        if trial.voids().is_empty() {
            let successor = &trial.verification.attempt().rounds[0].seats[index].agent;
            assert!(drawn.committee.unwrap().reserves.contains(successor));
            replaced += 1;
        } else {
            assert_eq!(trial.voids(), [VoidReason::MissingCommittee]);
        }
        trial.assert_verified();
    }
    assert!(replaced > 0);
}

#[tokio::test(start_paused = true)]
async fn a_seat_whose_model_has_changed_declines() {
    let jury = Scenario::Unanimous.jury();
    let Crash { court, item, .. } = crash_after_the_draw(&jury).await;
    engine_with_a_moved_model(&court, &jury).settle(&item, Patience::GiveUp).await.unwrap();
    let trial = court.trial(item.verification_id).await;
    // Two families cannot fill five seats, so no reserve saves this attempt.
    assert_eq!(trial.voids(), [VoidReason::MissingCommittee]);
    assert_eq!(trial.result(), Some(Verdict::Yes));
    assert_eq!(court.stores.ledger.registry().await.unwrap().unwrap().roster.len(), 9);
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_seat_that_has_accepted_never_falls_back_to_another_model() {
    let jury = Scenario::Unanimous.jury();
    let crash = Crash::when(&jury, |_, next| *next == Write::Reply).await;
    let moved = engine_with_a_moved_model(&crash.court, &jury);
    let refused = moved.settle(&crash.item, Patience::GiveUp).await;
    assert!(matches!(refused, Err(Error::ModelMissing(id)) if id == SCRIPTED_MODELS[0].0));
    assert_eq!(crash.resume(&jury, Duration::ZERO).await.unwrap().voids(), []);
}

#[tokio::test(start_paused = true)]
async fn a_case_still_verifies_after_the_roster_has_changed() {
    let (court, jury) = (Court::new(), Scenario::Unanimous.jury());
    let earlier = court.hear(&jury).await.verification.id;
    court.decide(&engine_with_a_moved_model(&court, &jury), &submission(STATEMENT)).await;
    court.reopened().trial(earlier).await.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn two_families_are_refused_before_anything_reaches_the_ledger() {
    let (court, models) = (Court::new(), Scenario::Unanimous.jury().models()[..2].to_vec());
    let refused = Engine::new(court.stores.clone(), models, Arc::new(court.sources.clone()));
    assert!(refused.err().unwrap().to_string().contains("three model families"));
    assert_eq!(court.stores.ledger.registry().await.unwrap(), None);
}
