//! The embedded ledger's storage: its books, its kept states and its several writers.

use std::{
    sync::{Arc, Barrier},
    thread,
    time::Duration,
};

use openverdict_audit::{LogAudit, Status};
use openverdict_database::params;
use openverdict_engine::{Keys, Options, Patience, Stores};
use openverdict_ledger::{Batch, EmbeddedLedger, Error};
use openverdict_protocol::{
    Hash, Id, canonical,
    juror::FailureStatus,
    log::Entry,
    rules::{BankAction, Command, MIN_STAKE, Optimistic, Refusal, Signed, UNSTAKE_DELAY_MS},
    time::Clock,
    vote::Outcome,
};
use openverdict_trials::*;

use super::LEDGER_KIND;
use crate::mixed;

pub(crate) fn assert_log_verifies(court: &Court) {
    let key = court.ledger.key();
    let audit = court.ledger.read_log::<_, Error>(
        |checkpoint| Ok(LogAudit::new(key, checkpoint, &[key], None)),
        |audit, entry| {
            audit.feed(entry);
            Ok(())
        },
    );
    assert_eq!(audit.unwrap().finish().status, Status::Verified);
}

/// The books that were kept entry by entry are those that the whole log gives.
#[track_caller]
fn assert_books_follow_from_the_log(court: &Court) {
    let all = "SELECT name, line FROM ledger_books ORDER BY name";
    let lines = || court.database.read(|tx| tx.all::<(String, String)>(all, params![])).unwrap();
    let kept = lines();
    assert!(
        court.database.write(|tx| tx.execute("DELETE FROM ledger_books", params![])).unwrap() > 1
    );
    court.reopened();
    assert_eq!(kept, lines());
}

async fn open_optimistic(stores: &Stores) -> Id {
    let terms =
        Optimistic { bond: MIN_STAKE, proposal_window_ms: 60_000, challenge_window_ms: 60_000 };
    let claim = submission(STATEMENT);
    stores
        .open_optimistic(&claim, &ScriptedSources::default(), Options::default(), terms, None)
        .await
        .unwrap()
}

#[tokio::test(start_paused = true)]
async fn the_books_follow_from_the_log_through_every_move_of_money() {
    let jury = Scenario::Unanimous.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    court.fund(Keys::DEFAULT_ACCOUNT, MIN_STAKE).await;
    let mut options = Options::default();
    options.budget.committee = MIN_STAKE / 2;
    let item = engine.submit(&submission(STATEMENT), options).await.unwrap();
    let stuck = [outsider.seat(&ScriptedJury::new(|_| Line::Hang))];
    let settle = || engine.settle(&item, Patience::Wait);
    let briefly = tokio::time::timeout(Duration::from_secs(5), settle());
    while_serving(&stuck, briefly).await.unwrap_err();
    assert_eq!(outsider.book().await.duties, [item.verification_id].into());
    assert_books_follow_from_the_log(&court);

    while_serving(&[outsider.seat(&jury)], settle()).await.unwrap();
    let outsider = outsider.failing(FailureStatus::Timeout, Hash::ZERO);
    court.decide_with(&engine, &[outsider.seat(&jury)]).await;
    let book = outsider.book().await;
    assert!(book.earned > 0 && book.slashed > 0 && book.duties.is_empty(), "{book:?}");
    assert_books_follow_from_the_log(&court);

    let (staker, seat) = (court.stores.party(Outsider::STAKER), outsider.agent_profile_id);
    let reward = staker.tickets().await.unwrap()[0];
    let theft = court.stores.party("thief").withdraw(reward.ticket_id).await.unwrap_err();
    assert_eq!(theft.refusal(), Some(&Refusal::WrongSigner));
    staker.withdraw(reward.ticket_id).await.unwrap();
    staker.unstake(seat).await.unwrap();
    assert_books_follow_from_the_log(&court);
    tokio::time::sleep(Duration::from_millis(UNSTAKE_DELAY_MS)).await;
    staker.reclaim(seat).await.unwrap();
    let id = open_optimistic(&court.stores).await;
    court.fund(Outsider::STAKER, MIN_STAKE).await;
    staker.propose(id, Outcome::Yes).await.unwrap();
    assert_eq!(staker.balance().await.unwrap(), book.bond + reward.amount);
    assert_books_follow_from_the_log(&court);
    assert_log_verifies(&court);
}

#[tokio::test(start_paused = true)]
async fn a_state_whose_commit_failed_is_never_used() {
    let court = LEDGER_KIND.court();
    court.stores.enroll(&scripted_pins("http://127.0.0.1/v1")).await.unwrap();
    court.fund("proposer", MIN_STAKE).await;
    let (id, proposer) = (open_optimistic(&court.stores).await, court.stores.party("proposer"));
    let before = court.stores.ledger.verification(id).await.unwrap();
    // The entry's own row is the first to be refused, after its state has been made.
    let size = court.ledger.size().unwrap();
    let obstacle =
        format!("CREATE UNIQUE INDEX obstacle ON ledger_entries ((1)) WHERE idx >= {}", size - 1);
    court.database.migrate("obstacle", &[&obstacle]).unwrap();
    proposer.propose(id, Outcome::Yes).await.unwrap_err();
    assert_eq!(court.stores.ledger.verification(id).await.unwrap(), before);

    court.database.migrate("obstacle", &[&obstacle, "DROP INDEX obstacle"]).unwrap();
    court.reopened().stores.party("proposer").propose(id, Outcome::No).await.unwrap();
    let replayed = court.reopened().stores.ledger.verification(id).await.unwrap();
    assert_eq!(court.stores.ledger.verification(id).await.unwrap(), replayed);
    assert_log_verifies(&court);
}

#[test]
fn several_processes_write_one_log() {
    let court = on_paused_time(async { LEDGER_KIND.court() });
    let (keys, start) = (&court.stores.keys, &Barrier::new(4));
    let process = || Court::on(court.database.clone(), keys.clone(), Arc::new(Stopped));
    on_paused_time(process().stores.enroll(&scripted_pins("http://127.0.0.1/v1"))).unwrap();
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let court = process();
            scope.spawn(move || {
                start.wait();
                on_paused_time(async {
                    for _ in 0..5 {
                        court.fund(name, MIN_STAKE).await;
                        let id = open_optimistic(&court.stores).await;
                        court.stores.party(name).propose(id, Outcome::Yes).await.unwrap();
                    }
                });
            });
        }
    });
    assert_eq!(court.ledger.changed_since(0, 1_000).unwrap().verifications.len(), 20);
    assert_log_verifies(&court);
    assert_books_follow_from_the_log(&court);
}

struct Stopped;

impl Clock for Stopped {
    fn now_ms(&self) -> u64 {
        1_800_000_000_000
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_keeps_the_commands_before_a_refusal() {
    let Court { stores, ledger, .. } = &LEDGER_KIND.court();
    let faucet = |nonce| {
        let command = Command::Bank { nonce, action: BankAction::Faucet { amount: 1 } };
        Signed::new(&stores.keys.creator(), stores.ledger.id(), stores.clock.now_ms(), command)
    };
    let refused = stores.ledger.submit_batch(Batch::of([0, 1, 1, 2].map(faucet).into())).await;
    assert!(matches!(refused, Err(Error::Refused(Refusal::StaleNonce))), "{refused:?}");
    assert_eq!(stores.party(Keys::DEFAULT_ACCOUNT).balance().await.unwrap(), 2);
    assert_eq!(ledger.size().unwrap(), 2);
}

#[tokio::test(start_paused = true)]
async fn the_log_is_read_in_pages_and_claims_are_found_by_any_attempts_id() {
    let court = LEDGER_KIND.court();
    let older = court.hear(&Scenario::VoidThenRelaunch.jury()).await.verification;
    let middle = court.ledger.size().unwrap();
    let newer = court.hear(&Scenario::UnsureQuorum.jury()).await.verification;
    let (ledger, size): (&EmbeddedLedger, _) = (&court.ledger, court.ledger.size().unwrap());

    let pages = (0..size).step_by(7).flat_map(|from| ledger.entries(from, 7).unwrap());
    let entries: Vec<Entry> = pages.map(|body| canonical::read(&body).unwrap()).collect();
    assert!(entries.iter().map(|entry| entry.index).eq(0..size));
    assert!(ledger.entries(u64::MAX, 7).unwrap().is_empty());
    assert_eq!(ledger.entries_of(newer.id, middle + 1).unwrap(), entries[middle as usize + 1..]);
    let changes = |from, limit| {
        let changes = ledger.changed_since(from, limit).unwrap();
        (changes.verifications, changes.next_index)
    };
    assert_eq!(changes(0, 1_000), (vec![older.id, newer.id], size));
    assert_eq!(changes(middle, 2), (vec![newer.id], middle + 2));
    assert_eq!(changes(size, 2), (vec![], size));

    let find = async |prefix: &str, limit| court.stores.ledger.find(prefix, limit).await.unwrap();
    assert_eq!(find("", 10).await, [newer.id, older.id]);
    assert_eq!(find("0x", 1).await, [newer.id]);
    let second_attempt = older.attempts[1].attempt_id.to_string();
    assert!(find(&second_attempt[..3], 10).await.contains(&older.id));
    assert_eq!(find(&second_attempt[..10], 10).await, [older.id]);
    assert_eq!((find("0xzz", 10).await, find("0x%", 10).await), (vec![], vec![]));
    assert_log_verifies(&court);
}

#[tokio::test]
async fn an_empty_ledger_already_belongs_to_its_key() {
    let Court { database, stores, .. } = LEDGER_KIND.court();
    let other = EmbeddedLedger::open(database, Keys::from_secret([8; 32]).ledger(), stores.clock);
    assert!(matches!(other, Err(Error::WrongKey)));
}
