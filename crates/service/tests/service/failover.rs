//! Workers stop and die, jobs vanish, and the database restarts.

use std::time::Duration;

use openverdict_needs::needs;
use openverdict_postgres_server::Postgres;
use openverdict_protocol::vote::Verdict;
use openverdict_service::Limits;
use openverdict_trials::{STATEMENT, Scenario};

use crate::{leases::stuck_jury, site::*};

fn leasing(seconds: u64) -> Limits {
    Limits { lease: Duration::from_secs(seconds), ..Limits::default() }
}

/// The second worker finishes the first one's attempt, and repeats no call that was answered.
async fn hand_over(limits: Limits, end: impl AsyncFn(Process)) {
    for site in sites() {
        let (stuck, jury) = (stuck_jury(), Scenario::Unanimous.jury());
        let (first, second) =
            (site.service(&stuck, limits.clone()), site.service(&jury, limits.clone()));
        let (id, working) = (submit(&first, request(STATEMENT)).await, Process::working(&first));
        until(|| stuck.calls().iter().filter(|cue| cue.turn == 1).count() >= 5).await;
        let _successor = Process::working(&second);
        end(working).await;
        let events = to_the_end(&second, id).await;
        assert_eq!(of_kind(&events, "committee_selected").len(), 1);
        assert!(jury.calls().iter().all(|cue| cue.turn > 0));
        site.court.trial(id).await.assert_verified();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shutdown_hands_over_without_waiting_for_the_lease() {
    hand_over(leasing(600), async |working| working.stop().await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dead_workers_claim_comes_back_when_its_lease_runs_out() {
    hand_over(leasing(2), async |working| drop(working)).await;
}

#[needs(postgres)]
#[tokio::test(flavor = "multi_thread")]
async fn three_workers_outlast_a_death_and_a_restart_of_the_database() {
    let postgres = Postgres::alone().unwrap();
    let site = Site::on(postgres.database());
    let jury = Scenario::Unanimous.jury().with_delay(Duration::from_millis(100));
    let services = [(); 3].map(|()| site.service(&jury, Limits { juries: 2, ..leasing(2) }));
    let mut ids = Vec::new();
    for number in 0..8 {
        ids.push(submit(&services[0], request(&format!("{STATEMENT} {number}"))).await);
    }
    let mut workers: Vec<_> = services.iter().map(Process::working).collect();
    let streams: Vec<_> = (ids.iter().copied())
        .zip(std::iter::repeat(services[0].clone()))
        .map(|(id, service)| tokio::spawn(async move { to_the_end(&service, id).await }))
        .collect();
    until(|| !has_metric(&services[2], "claims_running 0") && jury.calls().len() >= 20).await;
    drop(workers.pop());
    tokio::task::block_in_place(|| postgres.restart());
    for (id, stream) in ids.into_iter().zip(streams) {
        let events = stream.await.unwrap();
        for (kind, count) in [("claim_created", 1), ("vote_revealed", 5), ("claim_finalized", 1)] {
            assert_eq!(of_kind(&events, kind).len(), count, "{kind}");
        }
        let trial = site.court.trial(id).await;
        assert_eq!(trial.result(), Some(Verdict::Yes));
        trial.assert_verified();
    }
    until(|| site.count("duties") == 0).await;
}
