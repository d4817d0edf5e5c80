//! Others bid for the same shared objects.

use openverdict_ledger::Ledger;
use openverdict_protocol::rules::ClaimAction;
use openverdict_sui_simulator::Fault;

use crate::world::*;

const REFERENCE_PRICE: u64 = 1_000;

fn prices_since(world: &World, first: usize) -> Vec<(u64, bool)> {
    world.sui.transactions()[first..]
        .iter()
        .map(|it| (it.transaction.gas_payment.price, it.success))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn the_suggested_price_is_outbid_and_only_where_it_must_be() {
    let world = World::new().await;
    let before = world.count();
    world.sui.inject(Fault::Outbid { object: Some(world.deployment.court), price: 5_000 });
    let id = world.open("claim").await;
    world.act(id, freeze()).await.unwrap();
    world.act(id, ClaimAction::Roll).await.unwrap();
    assert_eq!(
        prices_since(&world, before),
        [(5_500, true), (REFERENCE_PRICE, true), (5_500, true)]
    );
}

#[tokio::test(start_paused = true)]
async fn no_bid_passes_the_cap() {
    let world = World::new().await;
    let (before, ledger) = (world.count(), world.restart().with_gas_price_factor(3));
    world.sui.inject(Fault::Outbid { object: None, price: 5_000 });
    assert_unavailable(ledger.submit_batch(world.opening("claim").0).await, "congest");
    assert_eq!(prices_since(&world, before), [(3 * REFERENCE_PRICE, false); 3]);
}
