//! Stakes and bonds, through the engine and the ledger's books.

use std::time::Duration;

use openverdict_engine::{Keys, Options, Patience};
use openverdict_protocol::{
    Hash,
    juror::FailureStatus,
    rules::{MIN_STAKE, Objection, Optimistic, Refusal, UNSTAKE_DELAY_MS},
    vote::{Outcome, Verdict},
};
use openverdict_trials::*;
use tokio::time::{sleep, timeout};

use super::LEDGER_KIND;
use crate::mixed;

#[tokio::test(start_paused = true)]
async fn a_seat_whose_bond_is_spent_is_retired() {
    let jury = Scenario::Unanimous.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let outsider = outsider.failing(FailureStatus::Timeout, Hash::ZERO);
    for offences in 1..=5 {
        assert!(outsider.book().await.active);
        court.decide_with(&engine, &[outsider.seat(&jury)]).await;
        assert_eq!(outsider.book().await.bond, MIN_STAKE - offences * MIN_STAKE / 5);
    }
    assert!(!outsider.book().await.active);
}

#[tokio::test(start_paused = true)]
async fn a_bond_comes_back_after_a_day_but_not_while_its_seat_is_on_duty() {
    let jury = Scenario::Unanimous.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let stuck = ScriptedJury::new(|_| Line::Hang);
    let ticket = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
    let settling = timeout(Duration::from_secs(5), engine.settle(&ticket, Patience::Wait));
    while_serving(&[outsider.seat(&stuck)], settling).await.unwrap_err();

    let (staker, id) = (court.stores.party(Outsider::STAKER), outsider.agent_profile_id);
    let refusal = async || staker.reclaim(id).await.unwrap_err().refusal().cloned();
    staker.unstake(id).await.unwrap();
    assert_eq!(refusal().await, Some(Refusal::TooEarly));
    sleep(Duration::from_millis(UNSTAKE_DELAY_MS)).await;
    assert_eq!(refusal().await, Some(Refusal::SeatOnDuty));
    staker.close(ticket.verification_id).await.unwrap();
    staker.reclaim(id).await.unwrap();
    assert_eq!(staker.balance().await.unwrap(), MIN_STAKE - MIN_STAKE / 5);
}

#[tokio::test(start_paused = true)]
async fn a_challenged_proposal_goes_to_a_jury_and_its_bond_to_the_challenger() {
    let jury = Scenario::FourToOne.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let (stores, bond) = (&court.stores, MIN_STAKE);
    let (proposer, rival) = (stores.party(Keys::DEFAULT_ACCOUNT), stores.party("rival"));
    court.fund(Keys::DEFAULT_ACCOUNT, bond).await;
    court.fund("rival", bond).await;
    let terms = Optimistic { bond, proposal_window_ms: 60_000, challenge_window_ms: 60_000 };
    let (claim, yes) = (submission(STATEMENT), Some(Outcome::Yes));
    let id = stores
        .open_optimistic(&claim, &ScriptedSources::default(), Options::default(), terms, yes)
        .await
        .unwrap();
    let ticket = stores.queue.unfinished().unwrap().remove(0);
    let waiting = engine.settle(&ticket, Patience::Wait).await.unwrap().verification.unwrap();
    assert_eq!((waiting.state().as_str(), jury.calls().len()), ("PROPOSED", 0));

    let objection = Objection { reason: "It was 1908.".into(), urls: Vec::new() };
    rival.challenge(id, objection).await.unwrap();
    while_serving(&[outsider.seat(&jury)], engine.settle(&ticket, Patience::Wait)).await.unwrap();
    let trial = court.trial(id).await;
    assert!(trial.verification.certificate().unwrap().reviewed);
    assert_eq!(trial.result(), Some(Verdict::No));
    rival.withdraw(rival.tickets().await.unwrap()[0].ticket_id).await.unwrap();
    assert_eq!(
        (rival.balance().await.unwrap(), proposer.tickets().await.unwrap()),
        (2 * bond, vec![])
    );
    trial.assert_verified();
}
