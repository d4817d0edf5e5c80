//! SUI that a wallet has sent to an address's balance, and that is in no coin.

use openverdict_ledger::Ledger;
use openverdict_protocol::rules::{MIN_STAKE, Refusal};
use sui_crypto::{SuiSigner, ed25519::Ed25519PrivateKey};
use sui_sdk_types::Transaction;

use crate::world::*;

const HALF: u64 = MIN_STAKE / 2;

#[tokio::test(start_paused = true)]
async fn it_pays_for_gas_even_beside_dust() {
    for dust in [0, 3] {
        let network = Network::start().await;
        (0..dust).for_each(|_| network.fund("gas", 1_000));
        network.sui.fund_address_balance(address("gas"), 10 * SUI);
        network.deploy().await.unwrap();
        let gas: i64 = network.sui.transactions().iter().map(|it| it.gas_mist).sum();
        assert_eq!(network.sui.balance(address("gas")), 10 * SUI + dust * 1_000 - gas as u64);
    }
}

#[tokio::test(start_paused = true)]
async fn it_pays_a_bond_alone_or_beside_coins() {
    for (in_coins, in_balance) in [(0, MIN_STAKE + 7), (HALF, HALF + 7)] {
        let world = World::new().await;
        let (staker, stake) = (address("staker"), world.admit(9).await);
        (in_coins > 0).then(|| world.fund("staker", in_coins));
        world.sui.fund_address_balance(staker, in_balance - 8);
        assert_eq!(
            refusal(world.change("staker", stake.clone()).await),
            Refusal::InsufficientFunds
        );

        world.sui.fund_address_balance(staker, 8);
        assert_eq!(
            world.ledger.account(key("staker").public()).await.unwrap().balance,
            MIN_STAKE + 7
        );
        world.change("staker", stake).await.unwrap();
        assert_eq!(world.sui.balance(staker), 7);
    }
}

#[tokio::test(start_paused = true)]
async fn a_sweep_takes_it_with_any_coins() {
    for (in_coins, in_balance) in [(0, SUI), (1_000, SUI), (SUI, 1_000), (SUI, SUI)] {
        let (world, wallet, heir) = (World::new().await, address("wallet"), address("heir"));
        (in_coins > 0).then(|| world.fund("wallet", in_coins));
        world.sui.fund_address_balance(wallet, in_balance);

        let sweep = world.ledger.offer_sweep(wallet, heir).await.unwrap();
        let transaction: Transaction = bcs::from_bytes(&sweep.transaction).unwrap();
        let signature =
            Ed25519PrivateKey::new(*key("wallet").seed()).sign_transaction(&transaction).unwrap();
        world
            .ledger
            .execute_sweep(&sweep.transaction, sweep.voucher, &signature.to_bytes())
            .await
            .unwrap();

        let gas = world.sui.transactions().pop().unwrap().gas_mist;
        let rest = (in_coins + in_balance).checked_add_signed(-gas).unwrap();
        assert_eq!((world.sui.balance(wallet), world.sui.balance(heir)), (0, rest));
    }
}
