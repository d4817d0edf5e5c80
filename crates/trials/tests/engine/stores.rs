//! The database, the archive, the journal and the ledger, each by itself.

use std::{sync::Arc, time::Duration};

use openverdict_archive::Error as ArchiveError;
use openverdict_database::{Database, params};
use openverdict_engine::{Error, Options, Patience, Slot, Stores};
use openverdict_ledger::Error as LedgerError;
use openverdict_protocol::{
    Hash, Id,
    juror::{Observation, Seen},
    rules::{ClaimAction, Command, Refusal, Signed},
};
use openverdict_trials::*;

fn execute(database: &Database, sql: &str) {
    assert!(database.write(|tx| tx.execute(sql, params![])).unwrap() > 0);
}

fn observation(at_ms: u64) -> Observation {
    Observation { started_at_ms: at_ms, completed_at_ms: at_ms, seen: Seen::Deadline }
}

#[test]
fn a_newer_schema_of_any_part_is_refused() {
    for part in ["ledger", "archive", "journal", "queue"] {
        let Court { database, stores, .. } = Court::new();
        execute(
            &database,
            &format!("UPDATE schema_versions SET version = 99 WHERE part = '{part}'"),
        );
        let error = Court::try_on(database, stores.keys, stores.clock).err().unwrap();
        assert!(error.to_string().contains(&format!("{part} was written by a newer")), "{error}");
    }
}

#[tokio::test]
async fn the_archive_gives_back_the_bytes_of_a_hash_or_says_why_not() {
    let Court { database, stores: Stores { archive, .. }, .. } = Court::new();
    archive.put(&[b"one", b"", b"one"]).await.unwrap();
    assert_eq!(archive.get(Hash::of("one")).await.unwrap(), b"one");
    assert_eq!(archive.get(Hash::of("")).await.unwrap(), b"");
    assert!(matches!(archive.get(Hash::of("two")).await, Err(ArchiveError::Missing(_))));
    execute(&database, "UPDATE blobs SET bytes = x'00'");
    assert!(matches!(archive.get(Hash::of("one")).await, Err(ArchiveError::Damaged(_))));
    archive.put(&[b"one"]).await.unwrap();
    assert_eq!(archive.get(Hash::of("one")).await.unwrap(), b"one", "storing it again mends it");
}

#[tokio::test]
async fn the_journal_keeps_the_first_writers_observation_in_its_place() {
    let Court { database, stores: Stores { journal, .. }, .. } = Court::new();
    let slot = Slot { verification_id: Id([1; 32]), id: Id([2; 32]), lease: None };
    assert_eq!(journal.append(slot, 0, &observation(1)).await.unwrap(), observation(1));
    assert_eq!(journal.append(slot, 0, &observation(2)).await.unwrap(), observation(1));
    journal.forget(Id([3; 32])).await.unwrap();
    assert_eq!(journal.read(slot).await.unwrap(), [observation(1)]);
    execute(&database, "UPDATE journal SET position = 1");
    assert!(matches!(journal.read(slot).await, Err(Error::Inconsistent(_))));
}

#[tokio::test(start_paused = true)]
async fn a_refused_command_changes_nothing() {
    let jury = Scenario::Unanimous.jury();
    let crash = Crash::when(&jury, |_, next| *next == Write::Reply).await;
    let (Court { ledger, stores, .. }, id) = (&crash.court, crash.item.verification_id);
    let before = (ledger.checkpoint().unwrap(), stores.ledger.verification(id).await.unwrap());
    let (here, now_ms) = (stores.ledger.id(), stores.clock.now_ms());
    for (ledger_id, expires_at_ms, verification_id, action, refusal) in [
        (here, now_ms, id, ClaimAction::Finalize, Refusal::RevealsOutstanding),
        (here, now_ms, id, ClaimAction::Draw, Refusal::WrongStage),
        (here, now_ms, id, ClaimAction::Lapse, Refusal::NotLapsed),
        (here, now_ms - 1, id, ClaimAction::Lapse, Refusal::Expired),
        (id, now_ms, id, ClaimAction::Lapse, Refusal::WrongLedger),
        (here, now_ms, Id([0; 32]), ClaimAction::Lapse, Refusal::UnknownClaim),
        (here, now_ms, here, ClaimAction::Draw, Refusal::UnknownClaim),
    ] {
        let command = Command::Claim { verification_id, attempt_id: id, action };
        let signed = Signed::new(&stores.keys.operator(), ledger_id, expires_at_ms, command);
        let refused = stores.ledger.submit(signed).await;
        assert!(
            matches!(&refused, Err(LedgerError::Refused(why)) if *why == refusal),
            "{refused:?}"
        );
    }
    assert_eq!(
        (ledger.checkpoint().unwrap(), stores.ledger.verification(id).await.unwrap()),
        before
    );
    crash.resume(&jury, Duration::ZERO).await.unwrap().assert_verified();
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_was_changed_on_disk_is_reported() {
    let court = Court::new();
    let id = court.hear(&Scenario::Unanimous.jury()).await.verification.id;
    for (index, entry) in court.ledger.entries(0, 1_000).unwrap().into_iter().enumerate() {
        let flipped = String::from_utf8(entry).unwrap().replace(r#""YES""#, r#""NO""#).into_bytes();
        let store = "UPDATE ledger_entries SET body = ?1, size = NULL WHERE idx = ?2";
        court.database.write(|tx| tx.execute(store, params![flipped, index])).unwrap();
    }
    let read = court.reopened().stores.ledger.verification(id).await;
    assert!(matches!(read, Err(LedgerError::Damaged(_))), "{read:?}");
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_is_far_behind_suis_is_named() {
    let (court, jury) = (LedgerKind::SuiSimulator.court(), Scenario::Unanimous.jury());
    tokio::time::sleep(Duration::from_secs(3_600)).await;
    court.hear(&jury).await;
    let mut set_back = court.stores.clone();
    set_back.clock = Arc::new(TokioClock::default());
    let engine = court.engine_on(set_back, &jury);
    let item = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
    let error = engine.settle(&item, Patience::GiveUp).await.unwrap_err();
    assert!(error.to_string().contains("clock"), "{error}");

    court.engine(&jury).settle(&item, Patience::GiveUp).await.unwrap();
    court.trial(item.verification_id).await.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn one_script_gives_one_case_file() {
    let (first, second) = (Scenario::SplitSettled.run().await, Scenario::SplitSettled.run().await);
    assert!(first.case_file == second.case_file);
}

#[tokio::test(start_paused = true)]
async fn the_books_are_the_same_after_reopening_a_long_log() {
    let jury = Scenario::Unanimous.jury();
    let (court, outsider, engine) = crate::mixed(LedgerKind::Embedded, &jury).await;
    for _ in 0..240 {
        court.stores.party("miner").faucet(1).await.unwrap();
    }
    court.decide_with(&engine, &[outsider.seat(&jury)]).await;
    let reopened = court.reopened();
    reopened.stores.party("miner").faucet(1).await.unwrap();
    assert_eq!(reopened.stores.party("miner").balance().await.unwrap(), 241);
    assert_eq!(court.stores.party("miner").balance().await.unwrap(), 241);
    assert_eq!(
        reopened.stores.ledger.seats().await.unwrap(),
        court.stores.ledger.seats().await.unwrap()
    );
}
