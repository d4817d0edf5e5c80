//! Transactions whose outcome is unknown.

use std::time::Duration;

use openverdict_database::Database;
use openverdict_ledger::Ledger;
use openverdict_protocol::rules::{ClaimAction, Event, Refusal};
use openverdict_sui_simulator::{Fault, UNTIL_HEALED};

use crate::world::*;

/// Leaves the opening of `label` kept but unsettled, with `fault` on its every sending.
async fn strand(world: &World, label: &str, fault: Fault) {
    (0..100).for_each(|_| world.sui.inject(fault));
    let sent = world.ledger.submit_batch(world.opening(label).0).await;
    assert_unavailable(sent, "is unknown");
}

#[track_caller]
fn assert_paid_once(world: &World, before: usize) {
    assert_eq!(world.calls_since(before), ["open"]);
    assert_eq!((world.sui.balance(address("creator")), world.sui.equivocations()), (9 * SUI, 0));
}

#[tokio::test(start_paused = true)]
async fn a_lost_request_a_lost_answer_and_a_held_transaction_each_apply_once() {
    let faults = [Fault::RequestLost, Fault::AnswerLost, Fault::Held { requests: 7 }];
    for (first, second) in faults.into_iter().flat_map(|first| faults.map(|it| (first, it))) {
        let world = World::new().await;
        let before = world.count();
        [first, second].into_iter().for_each(|fault| world.sui.inject(fault));
        let events = world.ledger.submit_batch(world.opening("claim").0).await.unwrap();
        assert!(matches!(events[0], Event::ClaimCreated { .. }), "{first:?} {second:?}");
        assert_paid_once(&world, before);
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_restart_the_kept_bytes_stand_for_the_command_signed_again() {
    for fault in [Fault::RequestLost, Fault::Held { requests: UNTIL_HEALED }] {
        let world = World::new().await;
        let (before, (first, id)) = (world.count(), world.opening("claim"));
        strand(&world, "claim", fault).await;
        world.sui.heal();
        world.time.pass(1_000);

        let restarted = world.restart();
        let events = restarted.submit_batch(world.opening("claim").0).await.unwrap();
        assert!(matches!(events[0], Event::ClaimCreated { .. }));
        assert_paid_once(&world, before);
        let entry = restarted.excerpt(id).await.unwrap().entries.pop().unwrap().entry;
        let signature = first.commands[0].signature.to_string();
        assert!(String::from_utf8(entry).unwrap().contains(&signature));
    }
}

#[tokio::test(start_paused = true)]
async fn while_one_is_held_no_second_transaction_is_built_for_its_command() {
    let world = World::new().await;
    world.fund("gas", SUI);
    let id = world.open("claim").await;
    let before = world.count();
    world.sui.inject(Fault::Held { requests: UNTIL_HEALED });
    assert_unavailable(world.act(id, freeze()).await, "is unknown");
    world.time.pass(1_000);
    let again = world.sign("operator", on(id, freeze()));
    assert_unavailable(world.restart().submit(again).await, "is unknown");

    world.open("another claim goes on").await;
    world.sui.heal();
    world.act(id, ClaimAction::Roll).await.unwrap();
    assert_eq!(world.calls_since(before), ["open", "step", "roll"]);
    assert_eq!(world.sui.equivocations(), 0);
}

#[tokio::test(start_paused = true)]
async fn whoever_needs_the_coins_of_a_stranded_transaction_settles_it() {
    let world = World::new().await;
    strand(&world, "stranded", Fault::RequestLost).await;
    world.sui.heal();
    let (second, id) = world.opening("second");
    world.restart().submit_batch(second).await.unwrap();
    assert_eq!(world.ledger.find("0x", 9).await.unwrap(), [id, world.opening("stranded").1]);
    assert_eq!((world.sui.balance(address("creator")), world.sui.equivocations()), (8 * SUI, 0));
}

#[tokio::test(start_paused = true)]
async fn coins_that_a_held_transaction_has_locked_are_waited_for_and_named() {
    let world = World::new().await;
    strand(&world, "held", Fault::Held { requests: UNTIL_HEALED }).await;
    assert_unavailable(world.ledger.submit_batch(world.opening("second").0).await, "has the coins");
    assert_eq!(world.sui.equivocations(), 0);
}

#[tokio::test(start_paused = true)]
async fn one_that_expired_with_its_epoch_frees_its_coins() {
    let world = World::new().await;
    let before = world.count();
    strand(&world, "claim", Fault::RequestLost).await;
    world.sui.heal();
    world.time.pass(DAY_MS);
    world.restart().submit_batch(world.opening("claim").0).await.unwrap();
    assert_paid_once(&world, before);
}

#[tokio::test(start_paused = true)]
async fn one_whose_command_expired_on_the_way_makes_room_for_the_new_signature() {
    let world = World::new().await;
    let before = world.count();
    strand(&world, "claim", Fault::RequestLost).await;
    world.sui.heal();
    world.time.pass(3_600_000);
    world.open("claim").await;
    let successes: Vec<_> =
        world.sui.transactions()[before..].iter().map(|it| it.success).collect();
    assert_eq!((successes, world.sui.balance(address("creator"))), (vec![false, true], 9 * SUI));
}

#[tokio::test(start_paused = true)]
async fn one_whose_coin_was_spent_elsewhere_is_given_up() {
    let world = World::new().await;
    strand(&world, "claim", Fault::RequestLost).await;
    world.sui.heal();
    world.fund("other gas", SUI);
    let wallet =
        open(world.endpoints(), world.deployment, "other gas", Database::in_memory().unwrap());
    wallet.submit_batch(world.opening("from the same key").0).await.unwrap();
    world.open("claim").await;
    assert_eq!(world.sui.balance(address("creator")), 8 * SUI);
}

#[tokio::test(start_paused = true)]
async fn a_command_that_loses_a_race_after_its_simulation_is_refused_by_name() {
    let world = World::new().await;
    let id = world.open("claim").await;
    world.fund("other gas", SUI);
    let other =
        open(world.endpoints(), world.deployment, "other gas", Database::in_memory().unwrap());
    world.sui.inject(Fault::Held { requests: UNTIL_HEALED });
    let overtake = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        other.submit(world.sign("creator", on(id, ClaimAction::Cancel))).await.unwrap();
        world.sui.heal();
    };
    let (lost, ()) = futures::join!(world.act(id, freeze()), overtake);
    assert_eq!(refusal(lost), Refusal::Concluded);
    assert!(!world.sui.transactions().pop().unwrap().success);
    world.open("the coin is free again").await;
}

#[tokio::test(start_paused = true)]
async fn a_write_that_is_dropped_at_any_point_and_made_again_applies_once() {
    let world = World::new().await;
    world.fund("creator", 1_000 * SUI);
    for polls in 0.. {
        let (before, label) = (world.count(), format!("cut at {polls}"));
        if !cut_short(polls, world.open(&label)).await {
            assert!(polls > 5, "too few points were tried");
            break;
        }
        let again = world.restart().submit_batch(world.opening(&label).0).await;
        if again.is_err() {
            assert_eq!(refusal(again), Refusal::AlreadyExists);
        }
        assert_eq!(world.calls_since(before), ["open"], "{label}");
    }
    assert_eq!(world.sui.equivocations(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_transaction_is_made_again_but_paid_for_three_times_at_most() {
    for (cancellations, successes) in [(2, [false, false, true]), (9, [false; 3])] {
        let world = World::new().await;
        let before = world.count();
        (0..cancellations).for_each(|_| world.sui.inject(Fault::Congested));
        let sent = world.ledger.submit_batch(world.opening("claim").0).await;
        let executed = world.sui.transactions().split_off(before);
        assert_eq!(executed.iter().map(|it| it.success).collect::<Vec<_>>(), successes);
        match successes {
            [.., true] => assert!(sent.is_ok()),
            _ => assert_unavailable(sent, "congested"),
        }
    }
}
