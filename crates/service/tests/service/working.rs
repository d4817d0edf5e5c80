//! A worker in fair and foul weather.

use std::time::Duration;

use openverdict_api::SubmissionStatus;
use openverdict_engine::Keys;
use openverdict_protocol::{
    claim::ClaimState as State, receipt::ReceiptStatus, rules::MIN_STAKE, vote::Verdict,
};
use openverdict_service::{Limits, Query};
use openverdict_trials::{LedgerKind, Line, STATEMENT, Scenario, ScriptedJury, Task};

use crate::site::*;

#[tokio::test(flavor = "multi_thread")]
async fn claims_share_one_probe_and_leave_nothing_to_do() {
    for site in sites() {
        let jury = Scenario::Unanimous.jury();
        let service = site.service(&jury, Limits::default());
        let mut ids = Vec::new();
        for number in 0..3 {
            ids.push(submit(&service, request(&format!("{STATEMENT} {number}"))).await);
        }
        let _working = Process::working(&service);
        for id in ids {
            to_the_end(&service, id).await;
            assert_eq!(site.court.trial(id).await.result(), Some(Verdict::Yes));
        }
        assert_eq!(jury.probes(), 6, "a handshake and a probe for each model");
        assert!(site.service(&jury, Limits::default()).weather().unwrap().is_some());
        until(|| site.count("duties") == 0).await;
        assert_eq!((site.count("journal"), site.count("leases WHERE holder IS NOT NULL")), (0, 0));
        assert!(has_metric(&service, r#"conclusions_total{state="YES"} 3"#));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_runs_no_more_juries_than_its_limit() {
    for site in sites() {
        let jury = ScriptedJury::new(|cue| match cue.task {
            Task::Probe => Scenario::Unanimous.line(cue),
            _ => Line::Hang,
        });
        let service = site.service(&jury, Limits { juries: 2, ..Limits::default() });
        for number in 0..4 {
            submit(&service, request(&format!("{STATEMENT} {number}"))).await;
        }
        let _working = Process::working(&service);
        until(|| jury.calls().len() >= 10 && has_metric(&service, "queue_length 2")).await;
        tokio::time::sleep(Duration::from_millis(500)).await;
        assert_eq!(site.count("leases"), 2);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_weather_holds_a_claim_in_the_queue_until_it_clears() {
    for site in sites() {
        let service = site.service(&Scenario::Unanimous.jury(), Limits::default());
        site.court.sources.set_down(true);
        let id = submit(&service, request(STATEMENT)).await;
        let _working = Process::working(&service);
        let queued = || service.queued(id).unwrap().unwrap();
        until(|| queued().held_back.is_some_and(|why| why.contains("is not answering"))).await;
        assert_eq!(queued().status, SubmissionStatus::Queued);
        assert_eq!(site.count("leases WHERE holder IS NOT NULL"), 0);

        site.court.sources.set_down(false);
        site.skip(30_000);
        assert_eq!(to_the_end(&service, id).await.last().unwrap().kind, "claim_finalized");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_that_never_gets_its_launch_still_reaches_the_ledger() {
    for site in sites() {
        let service = site.service(&Scenario::Unanimous.jury(), Limits::default());
        site.court.sources.set_down(true);
        let promise = service.submit(request(STATEMENT)).await.unwrap().receipt.promise;
        let id = promise.verification_id;
        site.skip(6 * HOUR_MS + 1);
        let _working = Process::working(&service);
        assert_eq!(to_the_end(&service, id).await.last().unwrap().kind, "claim_cancelled");
        until(|| service.queued(id).unwrap().unwrap().status == SubmissionStatus::Expired).await;
        let verification = site.court.stores.ledger.verification(id).await.unwrap();
        assert_eq!(promise.status(Some(&verification), u64::MAX), ReceiptStatus::Kept);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_opening_that_the_rules_refuse_is_retried_and_then_dropped() {
    let site = sites().next().unwrap();
    let service =
        site.service(&Scenario::Unanimous.jury(), Limits { juries: 1, ..Limits::default() });
    site.court.fund(Keys::DEFAULT_ACCOUNT, MIN_STAKE).await;
    let mut paid = request(STATEMENT);
    paid.options.budget.committee = MIN_STAKE;
    let (first, second) = (submit(&service, paid.clone()).await, submit(&service, paid).await);
    let _working = Process::working(&service);
    to_the_end(&service, first).await;
    until(|| site.count("duties WHERE failures > 1") == 1).await;
    assert_eq!(service.queued(second).unwrap().unwrap().status, SubmissionStatus::Queued);

    site.skip(6 * HOUR_MS + 1);
    assert_eq!(to_the_end(&service, second).await[0].kind, "submission_dropped");
    assert_eq!(service.queued(second).unwrap().unwrap().status, SubmissionStatus::Cancelled);
    until(|| site.count("duties") == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn on_sui_a_worker_outlasts_walrus() {
    let (court, jury) = (LedgerKind::SuiSimulator.court(), Scenario::Unanimous.jury());
    let service = service_of(&court, &jury, Limits::default());
    court.engine(&jury).enroll_roster().await.unwrap();
    let receipt = service.submit(request(STATEMENT)).await.unwrap().receipt;
    let (id, ledger) = (receipt.promise.verification_id, &court.stores.ledger);
    let walrus = &court.networks.as_ref().unwrap().walrus;
    walrus.inject(openverdict_walrus_simulator::Fault::OutOfFunds);
    let _working = Process::working(&service);
    until(|| service.metrics.encode().contains(r#"retried_errors_total{task="claim"}"#)).await;
    walrus.heal();
    let events = to_the_end(&service, id).await;
    assert_eq!(of_kind(&events, "argument_published").len(), 5);
    assert_eq!(events.last().unwrap().source, "SUI");
    court.trial(id).await.assert_verified();
    receipt.verify(ledger.id(), ledger.registry().await.unwrap().unwrap().operator).unwrap();
    let rows = service.claims(Query::default()).unwrap().rows;
    assert!(rows.iter().map(|row| (row.verification_id, row.state)).eq([(id, State::Yes)]));
}
