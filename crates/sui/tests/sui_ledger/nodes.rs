//! Nodes that limit requests, or want a token.

use openverdict_ledger::Ledger;
use openverdict_sui::{Endpoints, SuiLedger, Token, for_visitor};
use tokio::time::Instant;

use crate::world::*;

#[tokio::test(start_paused = true)]
async fn a_token_goes_in_its_header_and_a_wrong_one_is_not_shown() {
    let world = World::new().await;
    world.sui.require_token("x-api-key", "the-right-one");
    let reader = async |value: &str| {
        let token = Some(Token { header: "X-API-Key".into(), value: value.into() });
        SuiLedger::reader(Endpoints { token, ..world.endpoints() }, world.deployment.court).await
    };
    assert!(reader("the-right-one\n").await.unwrap().registry().await.unwrap().is_some());
    let cause = reader("a-wrong-one").await.err().unwrap().to_string();
    assert!(cause.contains("token") && !cause.contains("a-wrong-one"), "{cause}");
    assert_unavailable(reader("two\nlines").await, "cannot go in a header");
}

#[tokio::test(start_paused = true)]
async fn a_crowd_of_visitors_does_not_hold_up_a_jury() {
    let world = World::new().await;
    let id = world.open("claim").await;
    world.sui.limit_requests(30);
    let endpoints = Endpoints { request_limit: Some(30), ..world.endpoints() };
    let ledger = open(endpoints, world.deployment, "gas", world.database());

    let crowd = (0..100).map(|_| for_visitor(ledger.balance(address("creator"))));
    let step = async {
        let start = Instant::now();
        ledger.submit(world.sign("operator", on(id, freeze()))).await.unwrap();
        start.elapsed()
    };
    tokio::select! {
        biased;
        _ = futures::future::join_all(crowd) => panic!("the crowd went first"),
        waited = step => assert!(waited.as_secs() < 30, "{waited:?}"),
    }
    assert_eq!(world.sui.requests().1, 0);
}
