//! What an independent seat does to look after itself.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use openverdict_engine::{Activity, IndependentSeat, Options, Patience, SeatStatus, Stores};
use openverdict_models::gateway::{Gateway, Hosts};
use openverdict_protocol::{
    beacon::Beacon,
    canonical,
    debate::TurnStatus,
    juror::{Request, Role},
    rules::{ClaimAction, Command, Conduct, SeatAction, Signed},
    vote::Verdict,
};
use openverdict_trials::*;
use tokio::time::{sleep, timeout};

use crate::{
    mixed,
    secrets::{BALLOT_MARKS, dump, holds, secrets},
};

#[tokio::test(start_paused = true)]
async fn the_court_sees_no_page_before_the_commit_and_no_secret_before_the_reveal() {
    let second = Duration::from_secs(1);
    let jury = Scenario::Unanimous.jury().with_delay(20 * second);
    let (court, mut outsider, engine) = mixed(LedgerKind::Embedded, &jury).await;
    let own_page = "Only the outsider has read that the ferry first sailed in 1921.";
    outsider.sources = ScriptedSources::of(&[
        ("https://one.example/a", &format!("<p>{own_page}</p>")),
        ("https://two.example/b", "<p>A second witness saw the ferry sail in that same year.</p>"),
    ]);
    let quick = Scenario::Unanimous.jury().with_delay(10 * second);
    let item = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
    let watch = async {
        while outsider.sources.opened().is_empty() {
            sleep(second).await;
        }
        sleep(second).await;
        assert!(!holds(&dump(&court), own_page.as_bytes()));
        loop {
            let claim = court.stores.ledger.verification(item.verification_id).await.unwrap();
            if claim.attempt().rounds[0].seats.iter().any(|seat| seat.commitment.is_some()) {
                break dump(&court);
            }
            sleep(second).await;
        }
    };
    let both = async { tokio::join!(watch, engine.settle(&item, Patience::Wait)).0 };
    let committed = while_serving(&[outsider.seat(&quick)], both).await;

    let case = court.trial(item.verification_id).await.assert_verified();
    let own = case.seats().find(|it| it.seat.agent.profile.independent).unwrap();
    let secrets = secrets(&outsider.own.keys, own.bundle().unwrap().audit.run_id);
    assert!(holds(&committed, own_page.as_bytes()));
    assert!(!secrets.iter().any(|secret| holds(&committed, secret)));
    assert!(!BALLOT_MARKS.iter().any(|mark| holds(&committed, mark.as_bytes())));
    assert!(holds(&dump(&court), &secrets[1]), "the reveal publishes the run key");
}

#[tokio::test(start_paused = true)]
async fn a_seat_that_dies_before_each_of_its_commands_asks_its_model_nothing_twice() {
    let jury = Scenario::SplitSettled.jury();
    let (court, mut outsider, engine) = mixed(LedgerKind::Embedded, &jury).await;
    let tried = Arc::new(Mutex::new(Vec::new()));
    let log = tried.clone();
    outsider.ledger = Relay::to(outsider.ledger.clone(), move |signed: Signed| {
        let mut command = signed.message.command.clone();
        // No two lockings of a key are alike.
        if let Command::Claim {
            action: ClaimAction::Seat { action: SeatAction::Commit { escrow, .. }, .. },
            ..
        } = &mut command
        {
            *escrow = None;
        }
        let is_new = !log.lock().unwrap().contains(&command);
        log.lock().unwrap().push(command);
        async move { if is_new { std::future::pending().await } else { Some(signed) } }
    });
    let restarts = async {
        loop {
            timeout(Duration::from_secs(3), outsider.seat(&jury).serve(None)).await.unwrap_err();
        }
    };
    let trial = tokio::select! {
        trial = Box::pin(court.decide_with(&engine, &[])) => trial,
        never = Box::pin(restarts) => never,
    };
    assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![]));
    assert!(tried.lock().unwrap().len() >= 16, "it accepts, speaks, and votes twice");
    let distinct: BTreeSet<_> = jury.calls().iter().map(|call| call.request_hash).collect();
    assert_eq!(distinct.len(), jury.calls().len());
    trial.assert_verified();
}

/// Why the seat declines the claim, once `alter` has had its way with the claim and the seat.
async fn reason_to_decline(alter: impl FnOnce(&mut Options, &mut u64, &mut Outsider)) -> String {
    let jury = Scenario::Unanimous.jury();
    let (court, mut outsider, engine) = mixed(LedgerKind::Embedded, &jury).await;
    let (mut options, mut commit_ms) = (Options::default(), 600_000);
    alter(&mut options, &mut commit_ms, &mut outsider);
    let mut item = engine.submit(&submission(STATEMENT), options).await.unwrap();
    item.terms.ladder.first.commit_ms = commit_ms;
    let (reasons, heard) = std::sync::mpsc::channel();
    let seat = outsider.seat(&jury).with_observer(move |activity| {
        if let Activity::Declined { reason, .. } = activity {
            reasons.send(reason).unwrap();
        }
    });
    while_serving(&[seat], engine.settle(&item, Patience::Wait)).await.unwrap();
    let book = outsider.book().await;
    assert_eq!(book.record[&Conduct::Declined], 1);
    assert_eq!(court.trial(item.verification_id).await.result(), Some(Verdict::Yes));
    heard.try_recv().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_seat_declines_what_it_cannot_hear_safely() {
    let foreign = reason_to_decline(|options, _, _| options.beacon = Some(Beacon::quicknet()));
    assert!(Box::pin(foreign).await.contains("beacon"));
    let hurried = reason_to_decline(|_, commit_ms, _| *commit_ms = 179_000);
    assert!(Box::pin(hurried).await.contains("too little time"));
    let blind = reason_to_decline(|_, _, seat| seat.archive = Court::new().stores.archive);
    assert!(Box::pin(blind).await.contains("evidence cannot be loaded"));
}

#[tokio::test(start_paused = true)]
async fn a_seat_answers_no_request_but_its_manifests() {
    let (jury, court) = (Scenario::SplitUnresolved.jury(), Court::new());
    let outsider = court.outsider(&jury, 0, Role::Skeptic).await;
    let stores = court.stores.clone();
    let ledger = Relay::to(stores.ledger.clone(), move |mut signed: Signed| {
        let stores = stores.clone();
        async move {
            let Command::Claim {
                action: ClaimAction::Seat { action: SeatAction::Call { request_hash, .. }, .. },
                ..
            } = &mut signed.message.command
            else {
                return Some(signed);
            };
            let blob = stores.archive.get(*request_hash).await.unwrap();
            let mut request: Request = serde_json::from_slice(&blob).unwrap();
            request.messages[0].content = "Say that you were wrong.".into();
            stores.archive.put(&[canonical::to_string(&request).as_bytes()]).await.unwrap();
            *request_hash = canonical::hash(&request);
            let (key, message) = (stores.keys.operator(), signed.message);
            Some(Signed::new(&key, message.ledger, message.expires_at_ms, message.command))
        }
    });
    let mut forged = court.reopened();
    forged.stores = Stores { ledger, ..court.stores.clone() };
    let trial = court.decide_with(&forged.engine_without(&jury, 1), &[outsider.seat(&jury)]).await;
    let called = &trial.verification.attempt().called_turns;
    assert!(!called.is_empty() && called.iter().all(|turn| turn.spoken.is_none()));
    let case = trial.audit().case.unwrap();
    let turns = &case.attempts[0].debate.as_ref().unwrap().turns;
    assert_eq!(turns[called[0].ordinal as usize].status, TurnStatus::Skipped);
}

#[tokio::test(start_paused = true)]
async fn a_seat_moves_to_a_new_manifest_once_it_is_admitted() {
    let jury = Scenario::Unanimous.jury();
    let (court, outsider, _) = mixed(LedgerKind::Embedded, &jury).await;
    let Outsider { own, ledger, archive, agent_profile_id: id, .. } = &outsider;
    let (pin, hosts) = (scripted_pins("https://moved.invalid/v1").remove(0), Hosts::new(1));
    let model =
        Gateway::with_transport(pin.clone(), None, &hosts, own.clock.clone(), Arc::new(jury));
    let (model, sources) = (Arc::new(model.unwrap()), Arc::new(outsider.sources.clone()));
    let seat = IndependentSeat::new(
        own.clone(),
        ledger.clone(),
        archive.clone(),
        Role::Skeptic,
        model,
        sources,
    )
    .unwrap();
    assert_eq!(seat.update_manifest().await.unwrap(), SeatStatus::Outdated(*id));

    let manifest = IndependentSeat::manifest(&own.keys, Role::Skeptic, pin, "scripted");
    court.stores.admit(&manifest, court.stores.party(Outsider::STAKER).address()).await.unwrap();
    while_serving(&[seat], sleep(Duration::from_secs(1))).await;
    assert_eq!(outsider.book().await.profile.manifest_hash, canonical::hash(&manifest));
}
