//! Gas coins and payers' coins, shared by tasks and processes.

use std::collections::BTreeSet;

use futures::future::join_all;
use openverdict_database::Database;
use openverdict_ledger::Ledger;
use openverdict_protocol::rules::RegistryChange;
use openverdict_sui_simulator::Fault;

use crate::world::*;

#[tokio::test(start_paused = true)]
async fn parallel_juries_in_two_processes_split_the_gas_and_never_share_a_coin_version() {
    let world = World::new().await;
    let (before, ledgers) = (world.count(), [world.restart(), world.restart()]);
    let faults = [Fault::AnswerLost, Fault::Held { requests: 20 }, Fault::RequestLost];
    faults.into_iter().cycle().take(9).for_each(|fault| world.sui.inject(fault));
    let world = &world;
    let juries = (0..6).zip(ledgers.iter().cycle()).map(async |(number, ledger)| {
        let (opening, id) = world.opening(&format!("claim {number}"));
        ledger.submit_batch(opening).await.unwrap();
        world.try_claim(ledger, id).await;
    });
    join_all(juries).await;

    let executed = &world.sui.transactions()[before..];
    let (splits, relays): (Vec<_>, Vec<_>) =
        executed.iter().partition(|it| it.functions.is_empty());
    assert!(executed.iter().all(|it| it.success));
    assert_eq!((relays.len(), world.sui.equivocations()), (6 * 8, 0));
    assert!((1..=2).contains(&splits.len()), "{} splits", splits.len());
    let gas_coins: BTreeSet<_> =
        relays.iter().map(|it| *it.transaction.gas_payment.objects[0].object_id()).collect();
    assert!(gas_coins.len() > 1);
    assert_eq!(world.sui.balance(address("creator")), 4 * SUI);
}

#[tokio::test(start_paused = true)]
async fn one_command_from_two_processes_at_once_is_one_transaction() {
    let world = World::new().await;
    world.fund("gas", SUI);
    let id = world.open("claim").await;
    let (before, ledgers) = (world.count(), [world.restart(), world.restart()]);
    let signed = world.sign("operator", on(id, freeze()));
    let results = join_all(ledgers.iter().map(|ledger| ledger.submit(signed.clone()))).await;
    assert!(results.iter().any(Result::is_ok));
    assert_eq!(world.calls_since(before), ["step"]);
}

#[tokio::test(start_paused = true)]
async fn too_little_gas_names_the_address_and_an_amount_that_is_enough() {
    let world = World::new().await;
    let poor = open(world.endpoints(), world.deployment, "poor", Database::in_memory().unwrap());
    let (before, (opening, _)) = (world.count(), world.opening("claim"));
    assert_unavailable(poor.submit_batch(opening.clone()).await, "too little gas");
    (0..3).for_each(|_| world.fund("poor", 1_000_000));
    let cause = poor.submit_batch(opening.clone()).await.unwrap_err().to_string();
    let asked = cause.split_once("send at least ").unwrap().1;
    let amount = asked.strip_suffix(&format!(" SUI to {}", address("poor"))).unwrap();
    let mist = (amount.parse::<f64>().unwrap() * SUI as f64).round() as u64;

    world.sui.fund_address_balance(address("poor"), mist - 1);
    assert_unavailable(poor.submit_batch(opening.clone()).await, "at least 0.000000001 SUI");
    assert_eq!(world.count(), before);
    world.sui.fund_address_balance(address("poor"), 1);
    poor.submit_batch(opening).await.unwrap();
    assert_eq!(world.calls_since(before), ["", "open"]);
}

#[tokio::test(start_paused = true)]
async fn dust_does_not_hide_the_gas() {
    let world = World::new().await;
    (0..1_100).for_each(|_| world.fund("gas", 1));
    world.change("admin", RegistryChange::SetPaused { paused: true }).await.unwrap();
    assert_eq!(world.sui.transactions().pop().unwrap().transaction.gas_payment.objects.len(), 1);
}
