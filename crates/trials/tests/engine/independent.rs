//! Juries with independent seats that do their duty.

use openverdict_engine::Activity;
use openverdict_protocol::{
    debate::TurnStatus,
    juror::Role,
    rules::{Conduct, MIN_STAKE},
    vote::Verdict,
};
use openverdict_trials::*;

use super::LEDGER_KIND;
use crate::{mixed, observed};

#[tokio::test(start_paused = true)]
async fn five_independent_seats_debate_and_vote_twice() {
    let (court, jury) = (LEDGER_KIND.court(), Scenario::SplitSettled.jury());
    let mut outsiders = court.five_outsiders(&jury).await;
    // A draw needs two reserves as well.
    for role in [Role::Skeptic, Role::SourceAuthenticity] {
        outsiders.push(court.outsider(&jury, 2, role).await);
    }
    let seats: Vec<_> = outsiders.iter().map(|outsider| outsider.seat(&jury)).collect();
    let operators = Scenario::GaveUp.jury();
    let trial = court.decide_with(&court.engine_without(&operators, 3), &seats).await;
    assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![]));
    assert_eq!(trial.votes().len(), 2);
    assert_eq!((operators.calls(), court.sources.opened()), (vec![], vec![]));

    let case = trial.assert_verified();
    let turns = &case.attempts[0].debate.as_ref().unwrap().turns;
    assert!(turns.iter().all(|turn| turn.status == TurnStatus::Spoken));
    assert_eq!(trial.verification.attempt().called_turns.len(), turns.len());
    let mut served = 0;
    for outsider in &outsiders {
        let book = outsider.book().await;
        served += book.record.get(&Conduct::Served).unwrap_or(&0);
        assert_eq!(book.bond, MIN_STAKE);
    }
    assert_eq!(served, 5);
}

#[tokio::test(start_paused = true)]
async fn a_mixed_jury_settles_and_its_observer_hears_only_ticks() {
    let jury = Scenario::SplitSettled.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let (engine, heard) = observed(engine);
    let trial = court.decide_with(&engine, &[outsider.seat(&jury)]).await;
    assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![]));
    assert!(!trial.verification.attempt().called_turns.is_empty());
    trial.assert_verified();

    let heard = heard.lock().unwrap();
    assert_eq!(heard.iter().filter(|it| matches!(it, Activity::Seated { .. })).count(), 2);
    let heard = format!("{heard:?}");
    assert_eq!(heard.matches("VoteCommitted").count(), 10);
    assert!(heard.contains("Thinking") && heard.contains("new_phase: Discussion"));
    assert!(!heard.contains("Searching") && !heard.contains("Opening"));
}

#[tokio::test(start_paused = true)]
async fn a_seat_serves_on_two_claims_at_once_and_stops_at_its_limit() {
    let jury = Scenario::Unanimous.jury().with_delay(std::time::Duration::from_secs(5));
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let seat = outsider.seat(&jury);
    let (first, second, served) = tokio::join!(
        Box::pin(court.decide_with(&engine, &[])),
        Box::pin(court.decide_with(&engine, &[])),
        Box::pin(seat.serve(Some(1))),
    );
    assert_eq!(served.len(), 2, "both were under way when the first ended");
    for trial in [first, second] {
        assert!(served.contains(&trial.verification.id) && trial.voids().is_empty());
        trial.assert_verified();
    }
}
