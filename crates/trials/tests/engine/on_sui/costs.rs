//! What a verdict takes of Sui and Walrus.

use openverdict_trials::*;

use super::LEDGER_KIND;

/// The transactions and the Walrus writes of a court's first claim, and then of its second.
async fn costs(scenario: Scenario) -> [(usize, usize); 2] {
    let (court, jury) = (LEDGER_KIND.court(), scenario.jury());
    let networks = court.networks.as_ref().unwrap();
    court.engine(&jury).enroll_roster().await.unwrap();
    let cost = async || {
        let before = (networks.sui.transactions().len(), networks.walrus.writes());
        court.hear(&jury).await.assert_verified();
        let sent = networks.sui.transactions().split_off(before.0);
        assert!(sent.iter().all(|transaction| transaction.success));
        (sent.len(), networks.walrus.writes() - before.1)
    };
    [cost().await, cost().await]
}

#[tokio::test(start_paused = true)]
async fn one_round_takes_seven_transactions_and_four_writes() {
    for (transactions, writes) in costs(Scenario::Unanimous).await {
        assert!(transactions <= 7 && writes <= 4, "{transactions} and {writes}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_debate_adds_three_transactions_and_two_writes() {
    assert_eq!(costs(Scenario::SplitSettled).await[0], (10, 6));
}

#[tokio::test(start_paused = true)]
async fn a_roster_too_large_for_one_transaction_is_enrolled_in_several() {
    let court = LEDGER_KIND.court();
    let pins = scripted_pins("https://scripted.invalid/v1").into_iter().cycle().zip(0..90);
    let pins = pins.map(|(mut pin, number)| {
        pin.id = format!("{number:0>120}");
        pin
    });
    let pins: Vec<_> = pins.collect();
    for models in [&pins[..], &pins[..3]] {
        court.stores.enroll(models).await.unwrap();
        let registry = court.stores.ledger.registry().await.unwrap().unwrap();
        assert_eq!(registry.roster.len(), 3 * models.len());
    }
}
