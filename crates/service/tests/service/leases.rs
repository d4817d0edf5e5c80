//! Only the latest holder of a claim's lease can act on it.

use std::{sync::Arc, time::Duration};

use openverdict_engine::{DataFolder, Error, Keys, Lease, Options, Patience};
use openverdict_ledger::SystemClock;
use openverdict_protocol::{Id, vote::Verdict};
use openverdict_service::Limits;
use openverdict_trials::{Court, Line, STATEMENT, Scenario, ScriptedJury, Task, submission};

use crate::site::*;

const LEASE_MS: u64 = 200_000;

fn take(site: &Site, id: Id, holder: &str) -> Option<Lease> {
    let now_ms = site.now_ms();
    site.court.stores.queue.take_lease(id, holder, now_ms, now_ms + LEASE_MS).unwrap()
}

/// It never gets past its second call.
pub(crate) fn stuck_jury() -> ScriptedJury {
    ScriptedJury::new(|cue| match (cue.task, cue.turn) {
        (Task::Research, 1..) => Line::Hang,
        _ => Scenario::Unanimous.line(cue),
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lease_has_one_holder_and_its_epoch_only_rises() {
    for site in sites() {
        let (id, queue) = (Id([1; 32]), &site.court.stores.queue);
        let first = take(&site, id, "first").unwrap();
        assert_eq!(take(&site, id, "second"), None);
        assert_eq!(queue.renew_leases("first", site.now_ms() + 3 * LEASE_MS).unwrap(), [first]);
        site.skip(2 * LEASE_MS);
        assert_eq!(take(&site, id, "second"), None);
        site.skip(LEASE_MS);
        assert_eq!(take(&site, id, "second").unwrap().epoch, first.epoch + 1);

        assert_eq!(queue.renew_leases("first", u64::MAX).unwrap(), []);
        site.court.database.write(|tx| first.release(tx)).unwrap();
        assert_eq!(take(&site, id, "third"), None);
        queue.release_leases("second").unwrap();
        assert_eq!(take(&site, id, "third").unwrap().epoch, first.epoch + 2);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lease_that_was_taken_on_a_clock_far_ahead_holds_nobody_up() {
    for site in sites() {
        let (id, later_ms) = (Id([1; 32]), site.now_ms() + 48 * HOUR_MS);
        site.court
            .stores
            .queue
            .take_lease(id, "ahead", later_ms, later_ms + LEASE_MS)
            .unwrap()
            .unwrap();
        assert!(take(&site, id, "right").is_some());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stalled_holder_can_neither_journal_nor_command_after_its_successor() {
    for site in sites() {
        let (court, plain) = (&site.court, Scenario::Unanimous.jury());
        let claim = submission(STATEMENT);
        let item = court.engine(&plain).submit(&claim, Options::default()).await.unwrap();
        let (id, queue) = (item.verification_id, court.stores.queue.clone());
        let stale = take(&site, id, "stalled").unwrap();
        // The successor arrives while the first calls are in flight.
        let jury = ScriptedJury::new(move |cue| {
            if cue.task == Task::Research {
                queue.take_lease(id, "successor", 2 << 50, 3 << 50).unwrap();
            }
            Scenario::Unanimous.line(cue)
        });
        let stalled = court.engine(&jury).under(stale);
        assert!(matches!(stalled.settle(&item, Patience::Wait).await, Err(Error::LeaseLost)));
        assert!(!jury.calls().is_empty());
        assert_eq!(site.count("journal"), 0);

        // Its next step is a command that the rules would take.
        site.skip(LEASE_MS);
        let size = court.ledger.size().unwrap();
        assert!(matches!(stalled.settle(&item, Patience::Wait).await, Err(Error::LeaseLost)));
        assert_eq!(court.ledger.size().unwrap(), size);

        let latest = court.stores.queue.renew_leases("successor", u64::MAX).unwrap()[0];
        court.engine(&plain).under(latest).settle(&item, Patience::Wait).await.unwrap();
        assert_eq!(court.trial(id).await.result(), Some(Verdict::Yes));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_that_finds_its_lease_gone_stops_its_jury() {
    for site in sites() {
        let (jury, lease) = (stuck_jury(), Duration::from_secs(1));
        let service = site.service(&jury, Limits { lease, ..Limits::default() });
        let (id, _working) =
            (submit(&service, request(STATEMENT)).await, Process::working(&service));
        until(|| jury.calls().len() >= 10).await;
        site.court
            .stores
            .queue
            .take_lease(id, "successor", u64::MAX / 4, site.now_ms() + LEASE_MS)
            .unwrap()
            .unwrap();
        until(|| has_metric(&service, "claims_running 0")).await;
        assert!(has_metric(&service, "leases_lost_total 1"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_and_a_worker_keep_off_each_others_claims() {
    let (folder, jury) = (tempfile::tempdir().unwrap(), stuck_jury());
    let court = Court::in_folder(folder.path(), Arc::new(SystemClock::default()));
    let (home, service) =
        (DataFolder::open(folder.path()).unwrap(), service_of(&court, &jury, Limits::default()));
    let commands = submit(&service, request("The command holds this.")).await;
    let held = home.lock(commands).unwrap().unwrap();
    let workers = submit(&service, request(STATEMENT)).await;
    let working = Process::working(&service);
    until_seen(&service, workers, "research_step", 5).await;
    assert!(home.lock(workers).unwrap().is_none());
    assert!(service.events(commands, 0).unwrap().is_empty());

    assert!(court.stores.interrupted().await.unwrap().is_empty());

    drop(held);
    until_seen(&service, commands, "claim_created", 1).await;
    working.stop().await;
    let held = home.lock(workers).unwrap().unwrap();
    let stores = court.stores.clone().under(held.lease());
    stores.party(Keys::DEFAULT_ACCOUNT).faucet(1).await.unwrap();
}
