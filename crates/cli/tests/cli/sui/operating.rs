//! The operator's commands.

use std::fs;

use openverdict_seal_simulator::SealSimulator;
use openverdict_sui_simulator::{Fault, UNTIL_HEALED};
use openverdict_walrus_simulator::Fault::OutOfFunds;

use super::*;
use crate::sandbox::{CLAIM, EXAMPLE};

impl Site {
    fn configuration(&self) -> String {
        fs::read_to_string(self.sandbox.path("home/openverdict.toml")).unwrap()
    }
}

#[test]
fn deploying_again_publishes_nothing_twice() {
    let site = Site::deployed(Scenario::Unanimous);
    let (sent, written) = (site.sui.transactions().len(), site.configuration());
    site.deploy().exits(0);
    // As if it had been stopped just before it wrote the configuration.
    site.sandbox.configure("");
    site.deploy().exits(0);
    assert_eq!((site.sui.transactions().len(), site.configuration()), (sent, written));
    site.sandbox.run(&["doctor"]).exits(0).prints(&["gas", "no key servers"]);
}

#[test]
fn a_deployment_that_cannot_work_changes_nothing() {
    let site = Site::undeployed(Scenario::Unanimous);
    let before = site.configuration();
    site.deploy().exits(1).notes(&["gas"]);
    site.sandbox.run(&["faucet"]).exits(0);
    site.deploy().exits(2).notes(&["has a ledger of its own", "--home"]);
    assert_eq!((site.sui.transactions().len(), site.configuration()), (0, before));
}

#[test]
fn an_exported_key_controls_its_account_and_replaces_no_file() {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let site = Site::deployed(Scenario::Unanimous);
    let export =
        || site.sandbox.run(&["sui", "export-key", "--as", "rival", "--out", "sui.keystore"]);
    let (ran, path) = (export().exits(0), site.sandbox.path("sui.keystore"));
    let [entry]: [String; 1] = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let bytes = BASE64_STANDARD.decode(&entry).unwrap();
    let key = openverdict_protocol::SecretKey::from_seed(bytes[1..].try_into().unwrap());
    assert_eq!((bytes[0], key.public().sui_address()), (0, address_of(&site.sandbox, "rival")));
    assert!(!ran.out.contains(&entry));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o077, 0);
    export().exits(2).notes(&["exists"]);
}

#[test]
fn a_challenge_moves_real_coins_and_its_parties_pay_no_gas() {
    let site = Site::deployed(Scenario::FourToOne);
    let sandbox = &site.sandbox;
    sandbox.run(&["faucet"]).exits(2).notes(&["no faucet"]);
    let propose =
        ["propose", CLAIM, "--outcome", "yes", "--corpus", EXAMPLE, "--json", "--appeal-window=0"];
    sandbox.run(&propose).exits(2).notes(&[&address_of(sandbox, "default").to_string()]);
    ["default", "rival"].into_iter().for_each(|account| site.fund(account, SUI));
    let id = sandbox.run(&propose).exits(0).json()["claimId"].as_str().unwrap().to_owned();
    sandbox.run(&["challenge", &id, "--reason", "It was 1932.", "--as", "rival"]).exits(0);
    sandbox.run(&["withdraw", "--as", "rival"]).exits(0);
    let worth = ["default", "rival"].map(|account| site.sui.balance(address_of(sandbox, account)));
    assert_eq!(worth, [SUI - SUI / 10 - SUI / 100, SUI + SUI / 10]);
    sandbox.run(&["audit", &id]).exits(0);
    sandbox.run(&["audit", "--ledger"]).exits(2).notes(&["on Sui"]);
}

#[test]
fn processes_that_share_a_folder_do_not_fight_over_gas() {
    let site = Site::deployed(Scenario::SplitSettled);
    let start = |n| {
        let out = format!("{n}.ovcase");
        site.sandbox.command(&["check", CLAIM, "--corpus", EXAMPLE, "--out", &out]).spawn().unwrap()
    };
    for child in [1, 2, 3, 4].map(start) {
        Ran::from(child.wait_with_output().unwrap()).exits(0).prints(&["YES"]);
    }
    assert!(site.sui.transactions().iter().all(|it| it.success) && site.sui.equivocations() == 0);
}

#[test]
fn a_claim_outlasts_an_outage_of_either_network() {
    let site = Site::deployed(Scenario::Unanimous);
    site.sui.inject(Fault::Unreachable { requests: UNTIL_HEALED });
    site.sandbox.check(&[]).exits(1).notes(&["Sui node"]);
    site.sui.heal();
    site.walrus.inject(OutOfFunds);
    site.sandbox.check(&[]).exits(1).notes(&["Walrus", "resume"]);
    site.walrus.heal();
    site.sandbox.run(&["resume"]).exits(0).prints(&["YES"]);
    assert_eq!(site.sandbox.claims().len(), 1);
}

#[test]
fn a_token_and_key_servers_come_from_the_configuration() {
    let site = Site::deployed(Scenario::Unanimous);
    let (token, written) = ("not-a-real-token", site.configuration());
    let package = written.parse::<toml::Table>().unwrap()["sui"]["package"].clone();
    let clock = Arc::new(SystemClock::default());
    let seal = on_real_time(SealSimulator::start(3, package.try_into().unwrap(), clock));
    let servers = seal.servers().into_iter().map(|server| {
        let (id, url, key) = (server.object_id, server.url, hex::encode(server.public_key));
        format!("[[seal.server]]\nid = '{id}'\nurl = '{url}'\npublic_key = '{key}'\n")
    });
    let servers: String = servers.collect();
    let configure = |threshold: u8| {
        let more = format!("token_env = 'TOKEN'\n[seal]\nthreshold = {threshold}\n{servers}");
        site.sandbox.write("home/openverdict.toml", format!("{written}{more}"));
    };
    configure(4);
    site.sandbox.check(&[]).exits(2).notes(&["[seal]", "threshold"]);

    configure(2);
    site.walrus.require_token(token);
    let check = |token: &str| {
        let mut check = site.sandbox.command(&["check", CLAIM, "--verbose", "--corpus", EXAMPLE]);
        let ran = Ran::from(check.env("TOKEN", token).output().unwrap());
        assert!(!ran.out.contains(token) && !ran.err.contains(token));
        ran
    };
    check("a-wrong-one").exits(1).notes(&["Walrus", "token"]);
    check(token).exits(0).prints(&["Seal, with 2 of the key servers"]);
}

#[test]
fn a_folder_on_sui_never_starts_a_ledger_of_its_own() {
    let site = Site::deployed(Scenario::Unanimous);
    site.sandbox.write("other.toml", "");
    site.sandbox.run(&["--config", "other.toml", "faucet"]).exits(2).notes(&["on Sui", "[sui]"]);
    site.sandbox.run(&["balance"]).exits(0).prints(&["Sui address"]);
}

#[test]
fn advice_fits_sui() {
    let site = Site::deployed(Scenario::Unanimous);
    let sandbox = &site.sandbox;
    sandbox.check(&[]).exits(0).prints(&["--trust LEDGER_KEY --sui-node URL"]);
    sandbox.check(&["--budget", "0.01", "--as", "gas"]).exits(2).notes(&["pays only for gas"]);

    site.fund("default", SUI);
    let id = address_in(
        &sandbox.run(&["propose", CLAIM, "--outcome", "yes", "--corpus", EXAMPLE]).exits(0).out,
    )
    .to_string();
    let refused = sandbox.run(&["challenge", &id, "--reason", "It was 1932."]).exits(2);
    assert!(refused.err.contains("--as rival") && !refused.err.contains("faucet"));
}

#[test]
fn a_draft_goes_to_the_public_ledger_only_when_that_is_asked_for() {
    let site = Site::deployed(Scenario::Unanimous);
    site.sandbox.write("draft.md", crate::sandbox::CLAIM);
    let review = ["review", "draft.md", "--corpus", crate::sandbox::EXAMPLE, "--out", "r.ovreview"];
    site.sandbox.run(&review).exits(2).notes(&["public for good", "--publish"]);
    assert!(site.sandbox.claims().is_empty());
    site.sandbox.run(&[&review[..], &["--publish"]].concat()).exits(0).prints(&["1 supported"]);
    site.sandbox.run(&["audit", "r.ovreview"]).exits(0);
}

#[test]
fn a_paid_nodes_token_comes_from_a_variable() {
    let site = Site::undeployed(Scenario::Unanimous);
    site.sui.require_token("x-key", "not-a-real-token");
    let run = |args: &[&str], token| {
        Ran::from(site.sandbox.command(args).env("TOKEN", token).output().unwrap())
    };
    let deploy = [
        "sui",
        "deploy",
        "--sui-node",
        site.sui.url(),
        "--publisher",
        site.walrus.url(),
        "--token-env",
        "TOKEN",
        "--token-header",
        "x-key",
    ];
    site.sandbox.run(&deploy).exits(2).notes(&["TOKEN", "not set"]);
    site.sui.fund_address_balance(
        address_in(&run(&deploy, "not-a-real-token").exits(1).err),
        100 * SUI,
    );
    run(&deploy, "not-a-real-token").exits(0);
    assert!(!site.configuration().contains("not-a-real-token"));
    run(&["check", CLAIM, "--corpus", EXAMPLE], "not-a-real-token").exits(0).prints(&["YES"]);
}

#[test]
fn a_pruned_claim_stops_no_other() {
    let site = Site::deployed(Scenario::Unanimous);
    let (pruned, _) = site.verdict();
    site.sui.prune();
    site.walrus.inject(OutOfFunds);
    site.sandbox.check(&[]).exits(1);
    site.walrus.heal();
    site.sandbox.run(&["resume"]).exits(0).prints(&["YES"]);
    site.sandbox.run(&["list"]).exits(0).prints(&["YES"]).notes(&[&pruned[..10], "pruned"]);
}

#[test]
fn verdicts_go_on_under_new_keys_and_old_ones_still_verify() {
    let site = Site::deployed(Scenario::Unanimous);
    let admin = |args: &[&str]| {
        site.sandbox.run(&[&["admin", "--json"], args].concat()).exits(0).json()["registry"].take()
    };
    let ((earlier, _), before) = (site.verdict(), admin(&["show"]));
    admin(&["replace-key", "operator"]);
    let after = admin(&["replace-key", "admin"]);
    assert_eq!(
        [&after["formerAdmins"][0], &after["formerOperators"][0]],
        [&before["admin"], &before["operator"]]
    );
    assert!(after["admin"] != before["admin"] && after["operator"] != before["operator"]);
    for id in [earlier, site.verdict().0] {
        site.sandbox.run(&["audit", &id]).exits(0);
    }
    assert_eq!(admin(&["pause"])["paused"], true);
}
