//! Processes that start on different clocks, one after another, on one ledger.

use std::sync::Arc;

use openverdict_engine::{Options, Patience};
use openverdict_protocol::{
    Id,
    rules::{MIN_STAKE, Objection, Optimistic},
    vote::Outcome,
};
use openverdict_trials::*;

use super::LEDGER_KIND;
use crate::ledger::assert_log_verifies;

const HOUR_MS: u64 = 3_600_000;
const YEAR_MS: i64 = 365 * 24 * HOUR_MS as i64;
const TERMS: Optimistic =
    Optimistic { bond: MIN_STAKE, proposal_window_ms: HOUR_MS, challenge_window_ms: 10 * HOUR_MS };

/// A new process on the stores of `court`, whose clock is so far ahead of that one's.
fn restarted(court: &Court, ahead_ms: i64) -> Court {
    let clock =
        TokioClock::starting_at(court.stores.clock.now_ms().saturating_add_signed(ahead_ms));
    Court::on(court.database.clone(), court.stores.keys.clone(), Arc::new(clock))
}

async fn proposed(court: &Court) -> Id {
    let (claim, sources) = (submission(STATEMENT), ScriptedSources::default());
    court.engine(&Scenario::Unanimous.jury()).enroll_roster().await.unwrap();
    let id = court
        .stores
        .open_optimistic(&claim, &sources, Options::default(), TERMS, None)
        .await
        .unwrap();
    court.fund("proposer", TERMS.bond).await;
    court.stores.party("proposer").propose(id, Outcome::Yes).await.unwrap();
    id
}

async fn settles(court: &Court, id: Id) -> bool {
    court.stores.party("anyone").close(id).await.unwrap().certificate().is_some()
}

async fn pass(hours: u64) {
    tokio::time::advance(std::time::Duration::from_hours(hours)).await;
}

#[tokio::test(start_paused = true)]
async fn a_window_is_neither_cut_short_nor_stranded_whichever_clock_was_wrong() {
    // The first is the error of the clock on which the claim opens, and the others those of
    // commands during its window. After that the clock is right.
    for errors_ms in [
        &[0, YEAR_MS][..],
        &[0, -YEAR_MS],
        &[YEAR_MS, YEAR_MS],
        &[YEAR_MS, 0],
        &[0, -YEAR_MS, -2 * YEAR_MS],
        &[0, YEAR_MS, -YEAR_MS],
        &[YEAR_MS, 0, 2 * YEAR_MS],
    ] {
        let right = LEDGER_KIND.court();
        let id = proposed(&restarted(&right, errors_ms[0])).await;
        pass(1).await;
        for error_ms in &errors_ms[1..] {
            restarted(&right, *error_ms).fund("someone", 1).await;
        }
        pass(1).await;
        let court = restarted(&right, 0);
        assert!(!settles(&court, id).await, "{errors_ms:?}");
        pass(7).await;
        assert!(!settles(&court, id).await, "{errors_ms:?}");
        // The two hours for which nobody can vouch may be added.
        pass(4).await;
        assert!(settles(&court, id).await, "{errors_ms:?}");
        court.trial(id).await.assert_verified();
        assert_log_verifies(&court);
    }
}

#[tokio::test(start_paused = true)]
async fn a_claim_on_its_own_time_is_challenged_and_heard() {
    for error_ms in [YEAR_MS, -YEAR_MS] {
        let right = LEDGER_KIND.court();
        right.fund("rival", TERMS.bond).await;
        let id = proposed(&restarted(&right, error_ms)).await;
        let court = restarted(&right, 0);
        assert_eq!(court.stores.ledger.clock_offset_ms(id).await.unwrap(), error_ms);
        let objection = Objection { reason: "It was 1908.".into(), urls: Vec::new() };
        court.stores.party("rival").challenge(id, objection).await.unwrap();
        let (item, _) = court.stores.queue.item(id).unwrap().unwrap();
        court.engine(&Scenario::SplitSettled.jury()).settle(&item, Patience::Wait).await.unwrap();
        let trial = court.trial(id).await;
        assert_eq!((trial.votes().len(), trial.voids()), (2, vec![]));
        trial.assert_verified();
        assert_log_verifies(&court);
    }
}

#[tokio::test(start_paused = true)]
async fn machines_that_differ_by_seconds_record_no_step() {
    let court = LEDGER_KIND.court();
    restarted(&court, 4_000).fund("someone", 1).await;
    assert_eq!(court.ledger.keep_time().unwrap(), 0);
    restarted(&court, 6_000).fund("someone", 1).await;
    assert_eq!(court.ledger.keep_time().unwrap(), 1);
}
