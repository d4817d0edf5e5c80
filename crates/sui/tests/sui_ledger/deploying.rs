//! Publishing and founding.

use openverdict_ledger::Ledger;
use openverdict_protocol::{Id, log::Origin};
use openverdict_sui::{Deployment, SuiLedger};
use openverdict_sui_simulator::{Fault, UNTIL_HEALED};

use crate::world::*;

async fn funded() -> Network {
    let network = Network::start().await;
    network.fund("gas", 10 * SUI);
    network
}

async fn assert_deployed_once(network: &Network, Deployment { court, package, .. }: Deployment) {
    assert_eq!(network.calls_since(0), ["", "", "", "", "", "found"]);
    assert_eq!(network.sui.equivocations(), 0);
    let reader = SuiLedger::reader(network.endpoints(), court).await.unwrap();
    assert_eq!(reader.origin(), Origin::Sui { court, package });
    let registry = reader.registry().await.unwrap().unwrap();
    assert_eq!(
        [registry.admin, registry.operator],
        ["admin", "operator"].map(|it| key(it).public())
    );
}

#[tokio::test(start_paused = true)]
async fn the_admin_publishes_and_founds_and_a_second_run_sends_nothing() {
    let network = funded().await;
    let deployment = network.deploy().await.unwrap();
    network.sui.prune();
    assert_eq!(network.deploy().await.unwrap(), deployment);
    assert_deployed_once(&network, deployment).await;
    let senders = network.sui.transactions().into_iter().map(|it| Id(it.transaction.sender.into()));
    assert_eq!(senders.collect::<Vec<_>>(), [address("admin"); 6]);
}

#[tokio::test(start_paused = true)]
async fn a_publication_of_unknown_outcome_is_not_made_twice() {
    let network = funded().await;
    network.fund("gas", 10 * SUI);
    network.sui.inject(Fault::Held { requests: UNTIL_HEALED });
    for _ in 0..2 {
        assert_unavailable(network.deploy().await, "is unknown");
    }
    network.sui.heal();
    network.sui.prune();
    assert_deployed_once(&network, network.deploy().await.unwrap()).await;
}

#[tokio::test(start_paused = true)]
async fn a_publication_that_expired_unsent_is_made_anew() {
    let network = funded().await;
    (0..100).for_each(|_| network.sui.inject(Fault::RequestLost));
    assert_unavailable(network.deploy().await, "is unknown");
    network.sui.heal();
    network.time.pass(DAY_MS);
    assert_deployed_once(&network, network.deploy().await.unwrap()).await;
}

#[tokio::test(start_paused = true)]
async fn a_node_that_lacks_the_publication_does_not_cause_a_second() {
    let network = funded().await;
    network.fund("gas", 10 * SUI);
    network.sui.inject(Fault::Lagging { requests: UNTIL_HEALED });
    for _ in 0..2 {
        assert_unavailable(network.deploy().await, "lags");
    }
    network.sui.heal();
    assert_deployed_once(&network, network.deploy().await.unwrap()).await;
}

#[tokio::test(start_paused = true)]
async fn a_deployment_that_is_cut_short_at_any_point_resumes() {
    for polls in (0..).step_by(3) {
        let network = funded().await;
        let was_cut = cut_short(polls, network.deploy()).await;
        assert_deployed_once(&network, network.deploy().await.unwrap()).await;
        if !was_cut {
            return assert!(polls > 10, "too few points were tried");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn with_no_gas_it_says_which_address_to_fund() {
    let network = Network::start().await;
    let deployed = network.deploy().await;
    assert_unavailable(deployed, &format!("SUI to {}", address("gas")));
}

#[tokio::test(start_paused = true)]
async fn the_capabilities_go_to_a_new_admin_once() {
    let world = World::new().await;
    for count in [5, 0] {
        assert_eq!(world.ledger.hand_over(&key("admin"), address("heir")).await.unwrap(), count);
    }
    assert_eq!(world.ledger.hand_over(&key("heir"), address("admin")).await.unwrap(), 5);
}
