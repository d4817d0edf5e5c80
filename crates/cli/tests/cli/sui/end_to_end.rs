//! From publishing the packages to a stranger's audit. `CONTRIBUTING.md` has the command
//! that runs it on a real network.

use std::{env, thread::sleep, time::Duration};

use openverdict_protocol::Id;
use openverdict_trials::{Scenario, on_real_time};
use serde_json::json;

use super::*;

struct Network<'a> {
    node: &'a str,
    publisher: &'a str,
    aggregator: &'a str,
    fund: &'a dyn Fn(Id),
}

#[test]
fn on_the_simulators() {
    let Site { sandbox, sui, walrus } = Site::undeployed(Scenario::SplitSettled);
    let fund = |address| sui.fund(address, 2 * SUI);
    let (publisher, aggregator) = (walrus.url(), walrus.url());
    run(&sandbox, Network { node: sui.url(), publisher, aggregator, fund: &fund });
    assert_eq!(sui.equivocations(), 0);
}

#[test]
#[ignore = "it needs a Sui localnet or testnet, and spends its coins"]
fn on_a_real_network() {
    let Site { sandbox, walrus, .. } = Site::undeployed(Scenario::SplitSettled);
    let node = env::var("OPENVERDICT_SUI_NODE").expect("OPENVERDICT_SUI_NODE names the node");
    let [publisher, aggregator] = ["PUBLISHER", "AGGREGATOR"]
        .map(|name| env::var(format!("OPENVERDICT_WALRUS_{name}")).unwrap_or(walrus.url().into()));
    let fund = |address: Id| match env::var("OPENVERDICT_SUI_FAUCET") {
        Ok(faucet) => on_real_time(async {
            let request = reqwest::Client::new().post(faucet);
            let request = request.json(&json!({ "FixedAmountRequest": { "recipient": address } }));
            request.send().await.unwrap().error_for_status().unwrap();
        }),
        Err(_) => eprintln!("Send 2 SUI to {address} within ten minutes."),
    };
    run(
        &sandbox,
        Network { node: &node, publisher: &publisher, aggregator: &aggregator, fund: &fund },
    );
}

fn run(sandbox: &Sandbox, network: Network) {
    let deploy = || deploy(sandbox, network.node, network.publisher);
    (network.fund)(address_in(&deploy().exits(1).err));
    once_funded(deploy).prints(&["The roster has 9 seats"]);

    (network.fund)(address_of(sandbox, "default"));
    (network.fund)(address_of(sandbox, "rival"));
    let stake = ["stake", "--model", "scripted-alder", "--as", "rival", "--json"];
    let seat = once_funded(|| sandbox.run(&stake)).json()["seatId"].clone();
    let verdict = once_funded(|| sandbox.check(&["--budget", "0.01", "--json"])).json();
    assert_eq!(json!([verdict["result"], verdict["rounds"]]), json!(["YES", 2]));
    let fee = sandbox.run(&["withdraw", "--as", "admin", "--json"]).exits(0).json();
    assert_eq!(fee["balance"], SUI / 2_000);
    sandbox.run(&["unstake", seat.as_str().unwrap(), "--as", "rival"]).exits(0);

    let [id, court] = ["claimId", "ledgerKey"].map(|key| verdict[key].as_str().unwrap());
    let audit = |more: &[&str]| stranger(sandbox, &[&["audit", "--trust", court], more].concat());
    audit(&["case.ovcase"]).exits(3).prints(&["INCOMPLETE", "--sui-node"]);
    stranger(sandbox, &["show", "case.ovcase", "--trust", court]).exits(3).notes(&["--sui-node"]);
    audit(&["case.ovcase", "--sui-node", network.node]).exits(0).prints(&["VERIFIED"]);
    audit(&[id, "--sui-node", network.node, "--walrus", network.aggregator])
        .exits(0)
        .prints(&["VERIFIED", "Sui's randomness"]);
}

/// Tries `command` again for as long as it asks for coins, which take a while to arrive.
#[track_caller]
fn once_funded(command: impl Fn() -> Ran) -> Ran {
    for _ in 0..120 {
        let ran = command();
        if !ran.err.to_lowercase().contains("send ") {
            return ran.exits(0);
        }
        sleep(Duration::from_secs(5));
    }
    command().exits(0)
}
