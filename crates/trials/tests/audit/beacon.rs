//! Cases under a beacon: its escrows, its draw, and the runs that a case leaves sealed.

use std::sync::LazyLock;

use openverdict_audit::{CheckId::*, CheckStatus, Report, Unopenable};
use openverdict_engine::{Options, Patience};
use openverdict_protocol::{
    RunKey,
    beacon::{Beacon, Escrow},
    rules::{ClaimAction, Command, Event, SeatAction},
    vote::{Outcome, Phase},
};
use openverdict_trials::{STATEMENT, Scenario, TestBeacon, submission};

use crate::{
    cases::*,
    forger::Part,
    lies::{followed_by, is_reveal},
};

static DRAWN: LazyLock<Honest> = LazyLock::new(|| under(TestBeacon::chain(), true));

fn under(beacon: Beacon, draws_from_beacon: bool) -> Honest {
    Honest::made_by(async |court| {
        let (engine, mut options) = (court.engine(&paced(Scenario::Unanimous)), Options::default());
        (options.beacon, options.draws_from_beacon) = (Some(beacon), draws_from_beacon);
        let item = engine.submit(&submission(STATEMENT), options).await.unwrap();
        engine.settle(&item, Patience::Wait).await.unwrap();
        court.trial(item.verification_id).await
    })
}

fn scheduled_round() -> u64 {
    DRAWN.case.verification.attempt().schedule.as_ref().unwrap().beacon_round().unwrap()
}

fn with_actions(lie: impl Fn(&mut ClaimAction)) -> Report {
    DRAWN.with_entries(|entries| {
        for entry in entries {
            if let Command::Claim { action, .. } = &mut entry.signed.message.command {
                lie(action)
            }
        }
    })
}

fn with_escrows(lie: impl Fn(&mut Option<Escrow>)) -> Report {
    with_actions(|action| {
        if let ClaimAction::Seat { action: SeatAction::Commit { escrow, .. }, .. } = action {
            lie(escrow)
        }
    })
}

/// All five commit, none reveals, and the first seat's commitment is to `outcome`.
fn withheld(outcome: Outcome) -> Honest {
    let lapsed_ms = DRAWN.case.verification.attempt().deadlines.first.grace_ms + 1;
    DRAWN.retold(|part| match part {
        Part::Entries(entries) => {
            entries.truncate(entries.iter().position(is_reveal).unwrap());
            followed_by(entries, ClaimAction::Lapse, lapsed_ms);
            followed_by(entries, ClaimAction::GiveUp, lapsed_ms);
        }
        Part::Vote(vote) => vote.outcome = outcome,
        _ => {}
    })
}

#[test]
fn a_draw_from_a_beacon_verifies_and_an_unknown_chain_is_named_as_such() {
    DRAWN.passes(&[J1, R14]);
    DRAWN.forged(|_| {}).verifies();
    assert!(DRAWN.uses("draw").contains("does not know"));
    assert!(DRAWN.uses("time lock").contains("does not know"));
}

#[test]
fn a_lock_to_quicknet_verifies_offline() {
    let honest = under(Beacon::quicknet(), false);
    honest.passes(&[R14]);
    assert_eq!(honest.uses("time lock"), "drand quicknet");
    assert_eq!(honest.uses("draw"), "a seed from the ledger's key");
    assert_eq!(ONE_ROUND.uses("time lock"), "none");
}

#[test]
fn a_failed_escrow_is_skipped_with_its_reason() {
    let report = with_escrows(|escrow| *escrow = Some(Escrow::Failed));
    report.verifies();
    let rows: Vec<_> = report.checks.iter().filter(|check| check.id == R14).collect();
    assert_eq!(rows.len(), 5);
    for row in rows {
        assert!(row.status == CheckStatus::Skipped && row.detail.contains("could not lock"));
    }
    assert!(report.case.unwrap().basis().iter().any(|it| it.uses.ends_with("failed escrows: 5")));
}

#[test]
fn an_escrow_for_a_later_round_or_none_at_all() {
    let report = with_escrows(|escrow| {
        if let Some(Escrow::Locked { round, .. }) = escrow {
            *round += 1;
        }
    });
    report.fails_only(R14);
    with_escrows(|escrow| *escrow = None).fails_only(R14);
}

#[test]
fn a_draw_on_the_signature_of_another_round_or_of_nobody() {
    let mut damaged = TestBeacon::sign(scheduled_round());
    damaged.0[47] ^= 1;
    for forged in [TestBeacon::sign(scheduled_round() - 1), damaged] {
        let report = with_actions(|action| {
            if let ClaimAction::DrawFromBeacon { signature } = action {
                *signature = forged;
            }
        });
        assert!(report.fails_only(J1).detail.contains("not the beacon's"));
    }
}

#[test]
fn a_draw_scheduled_for_a_round_that_was_already_out() {
    let round = scheduled_round();
    let report = DRAWN.with_each_entry(|entry| {
        if let Some(Event::DrawScheduled { round, .. }) = entry.events.first_mut() {
            *round -= 10;
        }
    });
    report.shows(J1, round, round - 10);
}

#[test]
fn a_withheld_run_opens_with_its_key_and_no_other() {
    let honest = withheld(Outcome::Yes);
    let runs = honest.case.sealed_runs();
    assert_eq!(runs.len(), 5);
    for (index, run) in runs.iter().enumerate() {
        assert_eq!((run.attempt, run.phase, run.seat_number), (1, Phase::One, index + 1));
        assert!(run.is_void && matches!(run.escrow, Some(Escrow::Locked { .. })));
        let opened = run.open(&honest.keys.run(run.run_id)).unwrap();
        let revealed = DRAWN.case.attempts[0].rounds[0][index].seat.revealed.unwrap();
        assert_eq!((opened.vote, opened.output_hash), (revealed.vote, revealed.output_hash));
        assert_eq!(&opened.bundle, DRAWN.bundle(index));
        assert!(matches!(run.open(&RunKey([1; 32])), Err(Unopenable::Seal(_))));
    }
    assert!(DRAWN.case.sealed_runs().is_empty());
}

#[test]
fn a_withheld_run_that_is_not_the_committed_one_does_not_open() {
    let honest = withheld(Outcome::No);
    let run = &honest.case.sealed_runs()[0];
    assert!(matches!(run.open(&honest.keys.run(run.run_id)), Err(Unopenable::NotCommitted)));
}
