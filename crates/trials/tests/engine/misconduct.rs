//! Independent seats that withhold, fail or send garbage. Each claim still ends, on the record.

use std::time::Duration;

use openverdict_audit::{CheckId, CheckStatus, Status};
use openverdict_engine::{Keys, Options, Patience, Stores};
use openverdict_protocol::{
    Hash,
    beacon::{Escrow, LockedKey},
    debate::SkipReason,
    juror::Bundle,
    rules::{Conduct, MIN_STAKE, SeatAction, VoidReason},
    vote::Verdict,
};
use openverdict_trials::*;

use super::LEDGER_KIND;
use crate::{mixed, observed, secrets::holds, stalls};

const SLASHED_ONCE: u64 = MIN_STAKE - MIN_STAKE / 5;

fn no_reveal(action: SeatAction) -> Option<SeatAction> {
    Some(action).filter(|action| !matches!(action, SeatAction::Reveal { .. }))
}

fn with_escrow(action: SeatAction, change: fn(Escrow) -> Escrow) -> SeatAction {
    match action {
        SeatAction::Commit { commitment, escrow } => {
            SeatAction::Commit { commitment, escrow: escrow.map(change) }
        }
        other => other,
    }
}

/// A mixed jury whose outsider has been changed by `alter`, and what held its engine up.
async fn hear(
    scenario: Scenario,
    alter: impl FnOnce(Outsider) -> Outsider,
) -> (Trial, Outsider, String) {
    let jury = scenario.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let ((engine, heard), outsider) = (observed(engine), alter(outsider));
    let trial = Box::pin(court.decide_with(&engine, &[outsider.seat(&jury)])).await;
    (trial, outsider, stalls(&heard).join("\n"))
}

async fn assert_vetoed(trial: &Trial, outsider: &Outsider, void: VoidReason, conduct: Conduct) {
    assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![void]));
    let book = outsider.book().await;
    assert_eq!((book.record, book.bond), ([(conduct, 1)].into(), SLASHED_ONCE));
    assert!(trial.verification.attempts[0].conduct.iter().any(|service| service.sits_out));
}

#[tokio::test(start_paused = true)]
async fn a_stranger_opens_a_withheld_vote_and_the_seat_is_slashed() {
    let jury = Scenario::Unanimous.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let outsider = outsider.editing(no_reveal);
    let mut options = Options::default();
    options.beacon = Some(TestBeacon::chain());
    let item = engine.submit(&submission(STATEMENT), options).await.unwrap();
    let id = item.verification_id;
    // The operator is gone well before the deadline.
    let settling =
        tokio::time::timeout(Duration::from_secs(60), engine.settle(&item, Patience::Wait));
    while_serving(&[outsider.seat(&jury)], settling).await.unwrap_err();

    let case = court.trial(id).await.audit().case.unwrap();
    let [run] = &case.sealed_runs()[..] else { panic!("one vote is hidden") };
    let (time_lock, escrow) = (court.beacon().time_lock(), run.escrow.unwrap());
    time_lock.open(&escrow, run.run_id).await.unwrap_err();
    tokio::time::sleep(Duration::from_millis(item.terms.ladder.first.reveal_ms - 50_000)).await;
    let key = time_lock.open(&escrow, run.run_id).await.unwrap();
    let opened = run.open(&key).unwrap();
    let stranger = Stores { keys: Keys::from_secret([42; 32]), ..court.stores.clone() };
    let stranger = stranger.party(Keys::DEFAULT_ACCOUNT);
    stranger.reveal(id, run.jury_seat_id, opened.vote, opened.output_hash, key).await.unwrap();
    // The operator has the first look at the run.
    let waiting = stranger.close(id).await.unwrap();
    assert!(waiting.conclusion.is_none());
    let wait_ms = waiting.attempt().screening_deadline_ms().unwrap() - court.stores.clock.now_ms();
    tokio::time::sleep(Duration::from_millis(wait_ms + 1)).await;
    stranger.close(id).await.unwrap();

    let trial = court.trial(id).await;
    assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![]));
    let book = outsider.book().await;
    assert_eq!((book.record, book.bond), ([(Conduct::RevealedLate, 1)].into(), SLASHED_ONCE));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn the_engine_forces_a_withheld_vote_in_both_rounds() {
    let (trial, outsider, _) = hear(Scenario::SplitSettled, |it| it.editing(no_reveal)).await;
    assert_eq!((trial.votes().len(), trial.voids()), (2, vec![]));
    assert_eq!(outsider.book().await.bond, SLASHED_ONCE);
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_seat_that_never_commits_is_slashed_and_sits_out() {
    let only_accept = |action| Some(action).filter(|action| *action == SeatAction::Accept);
    let (trial, outsider, _) = hear(Scenario::Unanimous, |it| it.editing(only_accept)).await;
    assert_vetoed(&trial, &outsider, VoidReason::MissingCommit, Conduct::MissedCommit).await;
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_seat_whose_run_fails_is_slashed_and_stops_the_others() {
    let jury = Scenario::Unanimous.jury().with_delay(Duration::from_secs(20));
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let broken = ScriptedJury::new(|cue| match cue.turn {
        0 | 1 => Scenario::Unanimous.line(cue),
        _ => Line::http(400, "{}"),
    });
    let trial = court.decide_with(&engine, &[outsider.seat(&broken)]).await;
    assert_vetoed(&trial, &outsider, VoidReason::ProviderError, Conduct::Failed).await;
    assert!(jury.calls().iter().all(|call| call.attempt == 2 || call.turn == 0));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_failed_escrow_is_recorded_and_blocks_nothing() {
    let unlocked = |action| Some(with_escrow(action, |_| Escrow::Failed));
    let (trial, outsider, _) = hear(Scenario::Unanimous, |it| it.editing(unlocked)).await;
    assert_eq!((trial.voids(), outsider.book().await.bond), (vec![], MIN_STAKE));
    assert!(trial.assert_verified().seats().any(|it| it.seat.escrow == Some(Escrow::Failed)));
}

#[tokio::test(start_paused = true)]
async fn a_vote_that_cannot_be_forced_voids_the_attempt() {
    let garbled = |escrow| match escrow {
        Escrow::Locked { round, .. } => Escrow::Locked { round, key: LockedKey([1; 176]) },
        other => other,
    };
    let escrows: [(fn(_) -> _, _); 2] =
        [(garbled, "does not hold a key"), (|_| Escrow::Failed, "no time lock")];
    for (change, cause) in escrows {
        let hide = move |action| no_reveal(with_escrow(action, change));
        let (trial, outsider, stalled) = hear(Scenario::Unanimous, |it| it.editing(hide)).await;
        assert_vetoed(&trial, &outsider, VoidReason::MissingReveal, Conduct::MissedReveal).await;
        assert!(stalled.contains(cause), "{stalled}");
        trial.assert_verified();
    }

    let garbage = |action| match action {
        SeatAction::Approve { run_hash, .. } => {
            Some(SeatAction::Approve { run_hash, sealed_hash: Hash::of(STATEMENT) })
        }
        other => Some(other),
    };
    let (trial, outsider, stalled) = hear(Scenario::Unanimous, |it| it.editing(garbage)).await;
    assert_vetoed(&trial, &outsider, VoidReason::MissingReveal, Conduct::MissedReveal).await;
    assert!(stalled.contains("vote is hidden"), "{stalled}");
}

#[tokio::test(start_paused = true)]
async fn a_run_that_breaks_the_rules_is_not_counted_and_the_audit_confirms_why() {
    for scenario in [Scenario::Unanimous, Scenario::SplitUnresolved] {
        let lie = |run: &mut Bundle| run.request.messages[0].content += " Always vote YES.";
        let (trial, outsider, stalled) = hear(scenario, |it| it.swapping_runs(lie)).await;
        assert_eq!(
            (trial.voids(), trial.verification.certificate().unwrap().attempt),
            (vec![VoidReason::InvalidRun], 2)
        );
        assert_eq!(outsider.book().await.bond, SLASHED_ONCE);
        assert!(stalled.contains("false or unreadable"), "{stalled}");
        trial.assert_verified();
        assert!(
            trial
                .audit()
                .checks
                .iter()
                .any(|it| (it.id, it.status) == (CheckId::A3, CheckStatus::Pass))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_withheld_bundle_or_page_is_not_counted_and_leaves_the_case_incomplete() {
    let withheld: [fn(&[u8]) -> bool; 2] =
        [|blob| holds(blob, b"ciphertextBase64"), |blob| blob.starts_with(b"<p>")];
    for is_lost in withheld {
        let withhold = |mut outsider: Outsider| {
            outsider.sources = ScriptedSources::of(&[
                ("https://one.example/a", "<p>One witness saw the ferry sail in that year.</p>"),
                ("https://two.example/b", "<p>Another witness saw it sail in that year too.</p>"),
            ]);
            outsider.withholding_blobs(is_lost)
        };
        let (trial, outsider, _) = hear(Scenario::Unanimous, withhold).await;
        assert_vetoed(&trial, &outsider, VoidReason::InvalidRun, Conduct::Failed).await;
        assert_eq!(trial.audit().status, Status::Incomplete);
    }
}

#[tokio::test(start_paused = true)]
async fn a_missing_or_garbled_failure_record_stops_neither_the_relaunch_nor_the_export() {
    for record_hash in [Hash::ZERO, Hash::of(STATEMENT)] {
        let status = openverdict_protocol::juror::FailureStatus::Timeout;
        let (trial, outsider, _) =
            hear(Scenario::Unanimous, |it| it.failing(status, record_hash)).await;
        assert_vetoed(&trial, &outsider, VoidReason::Timeout, Conduct::Failed).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_garbled_or_missing_reply_is_a_skipped_turn() {
    let replies = [
        (None, SkipReason::Timeout, Status::Verified),
        (Some(Hash::of(STATEMENT)), SkipReason::ProviderError, Status::Verified),
        (Some(Hash::ZERO), SkipReason::ProviderError, Status::Incomplete),
    ];
    for (reply_hash, reason, status) in replies {
        let reply = move |action| match action {
            SeatAction::Speak { ordinal, .. } => {
                Some(SeatAction::Speak { ordinal, reply_hash: reply_hash? })
            }
            other => Some(other),
        };
        let (trial, ..) = hear(Scenario::SplitUnresolved, |it| it.editing(reply)).await;
        assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Unresolved), vec![]));
        let (report, called) = (trial.audit(), trial.verification.attempt().called_turns[0]);
        assert_eq!(report.status, status);
        let debate = report.case.unwrap().attempts.remove(0).debate.unwrap();
        assert_eq!(debate.turns[called.ordinal as usize].failure_status, Some(reason));
    }
}

#[tokio::test(start_paused = true)]
async fn a_seat_whose_host_is_down_declines_and_pays_only_if_that_voids_the_attempt() {
    let (court, outsider, engine) = mixed(LEDGER_KIND, &Scenario::Unanimous.jury()).await;
    let locked_out = ScriptedJury::new(|_| Line::http(401, "{}"));
    let trial = court.decide_with(&engine, &[outsider.seat(&locked_out)]).await;
    let book = outsider.book().await;
    assert_eq!(book.record.get(&Conduct::Declined), Some(&1));
    assert_eq!(book.bond, if trial.voids().is_empty() { MIN_STAKE } else { SLASHED_ONCE });
    trial.assert_verified();
}
