//! What is accepted, what is denied, and the receipt.

use std::time::Duration;

use openverdict_api::SubmissionStatus;
use openverdict_engine::{Keys, Patience};
use openverdict_protocol::{
    Hash, Id,
    receipt::{Promise, Receipt, ReceiptError, ReceiptStatus},
};
use openverdict_service::{Denied, Error, Limits, Request};
use openverdict_trials::{STATEMENT, Scenario};

use crate::site::*;

fn keyed(statement: &str, key: &str) -> Request {
    Request { idempotency_key: Some(key.into()), ..request(statement) }
}

#[track_caller]
fn denial<T: std::fmt::Debug>(answer: Result<T, Error>) -> Denied {
    match answer {
        Err(Error::Denied(denied)) => denied,
        other => panic!("it was not denied: {other:?}"),
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_gives_one_claim_and_one_answer_until_it_expires() {
    for site in sites() {
        let jury = Scenario::Unanimous.jury();
        let racers = [(); 6].map(|()| site.service(&jury, Limits::default())).map(|service| {
            tokio::spawn(async move { service.submit(keyed(STATEMENT, "k")).await.unwrap() })
        });
        let answers = futures::future::try_join_all(racers).await.unwrap();
        assert_eq!(answers.iter().filter(|answer| !answer.is_repeat).count(), 1);
        assert!(answers.iter().all(|answer| answer.receipt == answers[0].receipt));
        assert_eq!((site.count("queue"), site.count("duties")), (1, 1));

        let service = site.service(&jury, Limits::default());
        let mut later = keyed(STATEMENT, "k");
        later.options.not_before_ms = Some(site.now_ms() + HOUR_MS);
        for other in [keyed("Another statement.", "k"), later] {
            assert!(matches!(denial(service.submit(other).await), Denied::KeyReused));
        }
        site.skip(24 * HOUR_MS);
        assert!(!service.submit(keyed("Another statement.", "k")).await.unwrap().is_repeat);
        site.skip(24 * HOUR_MS);
        let _watching = Process::watching(&service);
        until(|| site.count("idempotency_keys") == 0).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_queue_denies_all_but_a_repeat_and_keeps_nothing() {
    for site in sites() {
        let (jury, limits) = (Scenario::Unanimous.jury(), Limits { queue: 2, ..Limits::default() });
        let (one, other) = (site.service(&jury, limits.clone()), site.service(&jury, limits));
        submit(&one, keyed(STATEMENT, "first")).await;
        let second = submit(&other, request(STATEMENT)).await;
        let queued = one.queued(second).unwrap().unwrap();
        assert_eq!((queued.status, queued.place), (SubmissionStatus::Queued, Some(2)));
        assert!(one.queued(Id([9; 32])).unwrap().is_none());

        let third = keyed("A third statement.", "third");
        let blob = openverdict_protocol::canonical::hash(&third.submission);
        let denied = denial(one.submit(third.clone()).await);
        assert!(matches!(denied, Denied::QueueFull) && denied.retry_after().is_some());
        assert!(site.court.stores.archive.get(blob).await.is_err());
        assert!(other.submit(keyed(STATEMENT, "first")).await.unwrap().is_repeat);

        let _working = Process::working(&one);
        until_seen(&one, second, "claim_created", 1).await;
        let launched = other.queued(second).unwrap().unwrap();
        assert_eq!((launched.status, launched.place), (SubmissionStatus::Launched, None));
        assert!(!other.submit(third).await.unwrap().is_repeat);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_caps_are_shared_and_start_afresh_each_day() {
    for site in sites() {
        site.skip(24 * HOUR_MS - site.now_ms() % (24 * HOUR_MS));
        let limits =
            Limits { daily_tokens: Some(5_000), daily_subsidy: Some(100), ..Limits::default() };
        let jury = Scenario::Unanimous.jury();
        let (one, other) = (site.service(&jury, limits.clone()), site.service(&jury, limits));
        site.court.fund(Keys::DEFAULT_ACCOUNT, 1_000).await;
        let mut paid = request(STATEMENT);
        paid.options.budget.committee = 60;
        let id = submit(&one, paid.clone()).await;
        let denied = denial(other.submit(paid.clone()).await);
        assert!(matches!(denied, Denied::SubsidyCap { .. }));
        assert!(denied.retry_after().unwrap() > Duration::from_secs(23 * 3_600));
        denial(other.spend_subsidy(u64::MAX));
        other.spend_subsidy(40).unwrap();
        denial(one.spend_subsidy(1));

        other.spend_tokens(0).unwrap();
        let working = Process::working(&one);
        to_the_end(&one, id).await;
        working.stop().await;
        assert!(has_metric(&one, &format!("model_tokens_total {}", jury.calls().len() * 1_100)));
        assert!(matches!(denial(other.submit(request(STATEMENT)).await), Denied::TokenCap { .. }));
        site.skip(24 * HOUR_MS);
        submit(&other, paid).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_request_names_its_field() {
    let site = sites().next().unwrap();
    let service = site.service(&Scenario::Unanimous.jury(), Limits::default());
    let with = |edit: fn(&mut Request)| {
        let mut request = request(STATEMENT);
        edit(&mut request);
        request
    };
    for (request, named) in [
        (keyed(STATEMENT, &"k".repeat(256)), "Idempotency-Key"),
        (with(|it| it.options.not_before_ms = Some(u64::MAX)), "notBefore"),
        (with(|it| it.options.evidence_cutoff_ms = Some(u64::MAX)), "evidenceCutoff"),
        (with(|it| it.options.budget.committee = 1), "budget"),
    ] {
        let error = service.submit(request).await.unwrap_err();
        assert!(matches!(error, Error::Invalid { field, .. } if field == named), "{error}");
    }
    assert_eq!(site.count("queue"), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_weather_denies_only_where_that_is_chosen() {
    let (site, jury) = (sites().next().unwrap(), Scenario::Unanimous.jury());
    let strict = site.service(&jury, Limits { refuse_in_bad_weather: true, ..Limits::default() });
    site.court.sources.set_down(true);
    site.court.engine(&jury).weather().await.unwrap();
    assert!(matches!(denial(strict.submit(request(STATEMENT)).await), Denied::Weather(_)));
    submit(&site.service(&jury, Limits::default()), request(STATEMENT)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receipt_is_tied_to_the_ledger_and_shows_a_withheld_claim() {
    let site = sites().next().unwrap();
    let service = site.service(&Scenario::Unanimous.jury(), Limits::default());
    let accepted = service.submit(request(STATEMENT)).await.unwrap();
    let receipt: Receipt =
        serde_json::from_str(&serde_json::to_string(&accepted.receipt).unwrap()).unwrap();
    let (promise, ledger) = (receipt.promise, &site.court.stores.ledger);
    assert_eq!(promise.status(None, promise.on_ledger_by_ms), ReceiptStatus::Pending);
    assert_eq!(promise.status(None, promise.on_ledger_by_ms + 1), ReceiptStatus::Withheld);

    let outcome = site
        .court
        .engine(&Scenario::Unanimous.jury())
        .settle(&accepted.item, Patience::Wait)
        .await
        .unwrap();
    let status = |promise: Promise| promise.status(outcome.verification.as_ref(), u64::MAX);
    assert_eq!(status(promise), ReceiptStatus::Kept);
    assert_eq!(status(Promise { on_ledger_by_ms: 0, ..promise }), ReceiptStatus::Late);
    assert_eq!(status(Promise { submission_hash: Hash::ZERO, ..promise }), ReceiptStatus::Altered);

    let operator = ledger.registry().await.unwrap().unwrap().operator;
    let verify = |receipt: Receipt| receipt.verify(ledger.id(), operator);
    assert_eq!(verify(receipt), Ok(()));
    assert_eq!(
        verify(promise.sign(&site.court.stores.keys.admin())),
        Err(ReceiptError::WrongSigner)
    );
    for (promise, error) in [
        (Promise { version: 2, ..promise }, ReceiptError::UnknownVersion(2)),
        (Promise { ledger: Id([1; 32]), ..promise }, ReceiptError::WrongLedger),
        (Promise { verification_id: Id([1; 32]), ..promise }, ReceiptError::BadSignature),
        (Promise { content_hash: Hash::ZERO, ..promise }, ReceiptError::BadSignature),
        (Promise { submission_hash: Hash::ZERO, ..promise }, ReceiptError::BadSignature),
        (Promise { accepted_at_ms: 0, ..promise }, ReceiptError::BadSignature),
        (Promise { on_ledger_by_ms: 0, ..promise }, ReceiptError::BadSignature),
    ] {
        assert_eq!(verify(Receipt { promise, ..receipt }), Err(error));
    }
}
