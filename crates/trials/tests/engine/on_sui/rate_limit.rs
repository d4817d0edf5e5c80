//! Juries behind a public node's limit. The node shares the test's clock, so a wait costs the
//! juries their time.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use openverdict_engine::{Keys, Options, Patience, Stores};
use openverdict_sui::{Endpoints, SuiLedger, deploy};
use openverdict_sui_simulator::SuiSimulator;
use openverdict_trials::*;

use super::assert_all_served;

const CLAIMS: usize = 4;

/// How many requests were over the limit.
async fn hear_together(request_limit: Option<u32>) -> usize {
    // Paused time would otherwise leap past every answer that a socket is about to give.
    tokio::spawn(async {
        loop {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    });
    let (court, jury) = (Court::new(), Scenario::Unanimous.jury());
    let Stores { keys, clock, .. } = &court.stores;
    let (sui, gas) = (SuiSimulator::start(clock.clone()).await, keys.account(Keys::GAS));
    sui.fund(gas.public().sui_address(), 1_000_000_000_000);
    let endpoints = Endpoints { node: sui.url().into(), ..Endpoints::default() };
    let (operator, database) = (keys.operator().public(), court.database.clone());
    let deployed = deploy(
        endpoints.clone(),
        gas.clone(),
        &keys.admin(),
        operator,
        clock.now_ms(),
        database.clone(),
    )
    .await
    .unwrap();

    let endpoints = Endpoints { request_limit, ..endpoints };
    let ledger =
        SuiLedger::open(endpoints, deployed.court, deployed.package, gas, database).unwrap();
    let stores = Stores { ledger: Arc::new(ledger), ..court.stores.clone() };
    let engine = court.engine_on(stores.clone(), &jury);
    sui.limit_requests(100);
    engine.enroll_roster().await.unwrap();
    let (before, start_ms) = (sui.requests().0, clock.now_ms());
    join_all((0..CLAIMS).map(async |number| {
        let claim = submission(&format!("{STATEMENT} {number}"));
        let item = engine.submit(&claim, Options::default()).await.unwrap();
        engine.settle(&item, Patience::Wait).await.unwrap();
        assert_all_served(&stores.ledger.verification(item.verification_id).await.unwrap());
    }))
    .await;
    let (requests, limited) = sui.requests();
    println!(
        "{} requests in {} ms, {limited} over the limit",
        requests - before,
        clock.now_ms() - start_ms
    );
    limited
}

#[tokio::test(start_paused = true)]
async fn paced_juries_stay_under_it() {
    assert_eq!(hear_together(Some(90)).await, 0);
}

#[tokio::test(start_paused = true)]
async fn juries_that_meet_it_unawares_wait() {
    assert!(hear_together(None).await > 0);
}
