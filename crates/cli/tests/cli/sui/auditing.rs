//! A stranger's audit, when the networks have forgotten, lie or are down.

use openverdict_sui_simulator::{Fault, UNTIL_HEALED};
use openverdict_walrus_simulator::Fault::{CorruptedBytes, Unreachable};

use super::*;

impl Site {
    fn audit(&self, name: &str, court: &str, more: &[&str]) -> Ran {
        let networks = ["--sui-node", self.sui.url(), "--walrus", self.walrus.url()];
        stranger(&self.sandbox, &[&["audit", name, "--trust", court], &networks[..], more].concat())
    }
}

#[test]
fn a_pruned_claim_is_incomplete_without_an_archival_node() {
    let site = Site::deployed(Scenario::VoidThenRelaunch);
    let (id, court) = site.verdict();
    site.audit(&id[..10], &court, &[]).exits(0);
    site.sui.prune();
    for name in [&id, "case.ovcase"] {
        site.audit(name, &court, &[]).exits(3).prints(&["INCOMPLETE", "pruned"]);
        site.audit(name, &court, &["--archival", site.sui.archival_url()]).exits(0);
    }
}

#[test]
fn an_expired_claim_is_incomplete_until_it_is_renewed() {
    let site = Site::deployed(Scenario::Unanimous);
    let ((renewed, court), (other, _)) = (site.verdict(), site.verdict());
    site.walrus.advance_epochs(10);
    site.audit(&renewed, &court, &[]).exits(3).prints(&["INCOMPLETE", "expired", "archive renew"]);

    let renewal = site.sandbox.run(&["archive", "renew", &renewed, "--epochs", "5", "--json"]);
    let quilts = renewal.exits(0).json()["quilts"].as_array().unwrap().clone();
    assert!(quilts.len() == 3 && quilts.iter().all(|quilt| quilt["endEpoch"] == 16), "{quilts:?}");
    site.audit(&renewed, &court, &[]).exits(0);
    site.audit(&other, &court, &[]).exits(3);

    site.walrus.inject(Unreachable);
    site.sandbox.run(&["archive", "renew"]).exits(1).prints(&["not renewed"]);
    site.walrus.heal();
    site.sandbox.run(&["archive", "renew"]).exits(0).prints(&["kept until epoch"]);
    site.audit(&other, &court, &[]).exits(0);
}

#[test]
fn a_network_that_is_down_or_lies_gives_no_pass() {
    let site = Site::deployed(Scenario::Unanimous);
    let (id, court) = site.verdict();
    for fault in [Unreachable, CorruptedBytes] {
        site.walrus.inject(fault);
        site.audit(&id, &court, &[]).exits(3).prints(&["INCOMPLETE"]);
    }
    site.walrus.heal();
    site.sui.inject(Fault::TamperedEvents);
    site.audit("case.ovcase", &court, &[]).exits(3).prints(&["INCOMPLETE"]);
    site.audit(&id, &court, &[]).exits(3).prints(&["INCOMPLETE"]);
    site.sui.inject(Fault::Unreachable { requests: UNTIL_HEALED });
    site.audit(&id, &court, &[]).exits(3).prints(&["INCOMPLETE", "Sui node"]);
}

#[test]
fn an_audit_by_id_says_what_it_lacks() {
    let site = Site::deployed(Scenario::Unanimous);
    let (id, court) = site.verdict();
    let (node, walrus) = (["--sui-node", site.sui.url()], ["--walrus", site.walrus.url()]);
    let audit = |more: &[[&str; 2]]| {
        stranger(&site.sandbox, &[&["audit", &id], more.as_flattened()].concat())
    };
    audit(&[node, walrus]).exits(2).notes(&["--trust"]);
    audit(&[node, ["--trust", &court]]).exits(2).notes(&["--walrus"]);
    audit(&[["--sui-node", "localhost:9000"]]).exits(2).notes(&["http://"]);
    site.audit(&Id([7; 32]).to_string(), &court, &[]).exits(2).notes(&["has no claim"]);
    site.audit(&id, &id, &[]).exits(3).prints(&["court"]);
}

#[test]
fn an_amount_is_called_sui_only_when_a_node_says_so() {
    let site = Site::deployed(Scenario::Unanimous);
    site.fund("default", SUI);
    let check = site.sandbox.check(&["--budget", "0.05", "--json"]).exits(0).json();
    assert_eq!(check["coin"], "SUI");

    let show = ["show", "case.ovcase", "--trust", check["ledgerKey"].as_str().unwrap()];
    let show = |more: &[&str]| stranger(&site.sandbox, &[&show, more].concat());
    show(&["--sui-node", site.sui.url()]).exits(0).prints(&[" SUI to "]);
    let unasked = show(&[]).exits(3).prints(&["units of a coin that no node has named"]);
    assert!(!unasked.out.contains(" SUI to "), "{}", unasked.out);
    assert!(show(&["--json"]).json()["coin"].is_null());
}
