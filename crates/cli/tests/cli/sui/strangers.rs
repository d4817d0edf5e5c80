//! A claim that a wallet asked, and a court that moves to another data folder.

use std::fs;

use super::*;
use crate::sandbox::{CLAIM, EXAMPLE};

#[test]
fn an_unheard_question_shows_its_words_and_when_it_can_be_refunded() {
    let site = Site::deployed(Scenario::Unanimous);
    let deployed = deploy(&site.sandbox, site.sui.url(), site.walrus.url()).exits(0).out;
    let [package, _, court] = [0, 1, 2].map(|line| address_in(deployed.lines().nth(line).unwrap()));
    site.sandbox.run(&["admin", "price", "0.01"]).exits(0).prints(&["Price     0.01 SUI"]);
    let id = on_real_time(site.sui.ask(package, court, CLAIM, SUI / 100)).unwrap().to_string();

    site.sandbox.run(&["list"]).exits(0).prints(&[CLAIM]);
    site.sandbox.run(&["show", &id]).exits(0).prints(&[CLAIM]);
    site.sandbox.run(&["settle", &id]).exits(3).prints(&["opened elsewhere", "voids it from 20"]);
}

#[test]
fn a_court_moves_to_a_new_folder_and_the_old_one_opens_no_more_claims() {
    let site = Site::deployed(Scenario::Unanimous);
    let old = |args: &[&str]| site.sandbox.run(args);
    let new = |args: &[&str]| site.sandbox.run(&[&["--home", "new"], args].concat());
    site.fund("default", SUI);
    old(&["stake", "--model", "scripted-alder"]).exits(0);
    site.sandbox.write(
        "new/openverdict.toml",
        fs::read(site.sandbox.path("home/openverdict.toml")).unwrap(),
    );
    let own = |account, key: &str| {
        new(&["balance", "--as", account, "--json"]).exits(0).json()[key]
            .as_str()
            .unwrap()
            .to_owned()
    };
    site.sui.fund(own("gas", "suiAddress").parse().unwrap(), 10 * SUI);

    old(&["admin", "replace-key", "operator", "--to", &own("operator", "address")]).exits(0);
    let check = ["check", CLAIM, "--corpus", EXAMPLE];
    let before = site.sui.transactions().len();
    old(&check).exits(1).notes(&["operator's key"]);
    assert_eq!(site.sui.transactions().len(), before);

    let nominate = ["admin", "replace-key", "admin", "--to", &own("admin", "address")];
    old(&nominate).exits(0);
    new(&["admin", "accept"]).exits(0).notes(&["capabilities"]);
    old(&nominate).exits(0).notes(&["Sent 5 capabilities"]);
    new(&check).exits(0).prints(&["YES"]);
}
