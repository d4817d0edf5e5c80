//! Claims that others open on Sui.

use openverdict_database::Database;
use openverdict_engine::{Keys, Options};
use openverdict_ledger::Batch;
use openverdict_protocol::{
    Hash, Id, canonical,
    claim::Submission,
    rules::{Command, Ladder, Signed, Terms},
    vote::Verdict,
};
use openverdict_service::{Limits, Query, Service};
use openverdict_trials::{Court, LedgerKind, STATEMENT, Scenario, submission};

use crate::site::*;

const PRICE: u64 = 10_000_000;

type Change = fn(&mut Terms);

async fn priced() -> (Court, Service) {
    let (court, jury) = (LedgerKind::SuiSimulator.court(), Scenario::Unanimous.jury());
    court.engine(&jury).enroll_roster().await.unwrap();
    let mut options = Options::default();
    options.budget.committee = PRICE;
    court.stores.state_terms(Some((&options, "scripted"))).await.unwrap();
    let aggregator = court.networks.as_ref().unwrap().walrus.url().into();
    let service = service_of(&court, &jury, Limits::default()).with_aggregator(Some(aggregator));
    (court, service)
}

/// From another data folder, on the standard terms as `change` leaves them.
async fn open(court: &Court, claim: &Submission, change: impl FnOnce(&mut Terms)) -> Id {
    let (key, networks) =
        (Keys::from_secret([42; 32]).account("default"), court.networks.clone().unwrap());
    networks.sui.fund(key.public().sui_address(), PRICE);
    let elsewhere = Court::on(
        Database::in_memory().unwrap(),
        court.stores.keys.clone(),
        court.stores.clock.clone(),
    );
    elsewhere.stores.archive.put(&[canonical::to_string(claim).as_bytes()]).await.unwrap();
    let ledger = networks.ledger(&elsewhere.stores, &court.database);

    let standard = ledger.registry().await.unwrap().unwrap().standard_terms.unwrap();
    let now_ms = court.stores.clock.now_ms();
    let mut terms = Terms {
        content_hash: claim.content_hash(),
        submission_hash: canonical::hash(claim),
        evidence_cutoff_ms: now_ms + 60_000,
        ..standard
    };
    change(&mut terms);
    let open = Command::Open { nonce: canonical::hash(&terms), terms };
    let mut batch = Batch::of(vec![Signed::new(&key, ledger.id(), now_ms + 600_000, open)]);
    batch.payer = Some(key);
    let id = batch.commands[0].verification_id().unwrap();
    ledger.submit_batch(batch).await.unwrap();
    id
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_in_words_and_a_submission_on_walrus_each_get_a_jury() {
    let (court, service) = priced().await;
    let networks = court.networks.clone().unwrap();
    let ask = |budget| networks.sui.ask(networks.package, networks.court, STATEMENT, budget);
    assert_eq!(ask(PRICE - 1).await, None);
    let with_text = Submission::new(STATEMENT, None, Some("The plaque says so."), &[]).unwrap();
    let ids = [ask(PRICE).await.unwrap(), open(&court, &with_text, |_| {}).await];

    let _working = [Process::working(&service), Process::working(&service)];
    for id in ids {
        until(|| service.queued(id).unwrap().is_some()).await;
        to_the_end(&service, id).await;
        let trial = court.trial(id).await;
        assert_eq!(trial.result(), Some(Verdict::Yes));
        trial.assert_verified();
        assert_eq!(trial.verification.payouts.iter().map(|it| it.amount).sum::<u64>(), PRICE);
    }
    assert_eq!(service.claims(Query::default()).unwrap().rows.len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn any_other_is_told_why_it_is_not_heard() {
    let (court, service) = priced().await;
    let changes: [(Change, &str); 5] = [
        (|it| it.budget.committee -= 1, "the operator's price is 0.01"),
        (|it| it.ladder = Ladder::STANDARD, "deadlines"),
        (|it| it.acceptance_ms = Some(1), "deadlines"),
        (|it| it.search_provider = "other".into(), "another search"),
        (|it| it.content_hash = Hash::ZERO, "content hash"),
    ];
    let mut unheard = Vec::new();
    for (change, words) in changes {
        unheard.push((open(&court, &submission(STATEMENT), change).await, words));
    }
    let networks = court.networks.clone().unwrap();
    unheard.push((
        networks.sui.ask(networks.package, networks.court, "?", PRICE).await.unwrap(),
        "statement",
    ));

    let _working = Process::working(&service);
    for (id, words) in unheard {
        until(|| service.why_unheard(id).unwrap().is_some()).await;
        let reason = service.why_unheard(id).unwrap().unwrap();
        assert!(reason.contains(words), "{reason}");
        assert!(court.stores.ledger.verification(id).await.unwrap().attempt().evidence.is_empty());
    }
    assert!(service.claims(Query::default()).unwrap().rows.is_empty());
}
