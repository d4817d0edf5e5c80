//! A command that was interrupted, and is given again.

use openverdict_sui_simulator::{Fault, UNTIL_HEALED};

use super::*;
use crate::sandbox::{CLAIM, EXAMPLE};

/// Its first transaction lands unheard of. Gives what the account has paid after each of two more runs.
fn paid_by_repeating(site: &Site, args: &[&str]) -> [u64; 2] {
    site.fund("default", SUI);
    let account = address_of(&site.sandbox, "default");
    site.sui.inject(Fault::Held { requests: UNTIL_HEALED });
    site.sandbox.run(args).exits(1);
    site.sui.heal();
    [(); 2].map(|()| {
        site.sandbox.run(args).exits(0);
        SUI - site.sui.balance(account)
    })
}

#[test]
fn a_check_is_paid_for_once_until_it_has_ended() {
    let site = Site::deployed(Scenario::Unanimous);
    let check = ["check", CLAIM, "--corpus", EXAMPLE, "--budget", "0.1"];
    assert_eq!(paid_by_repeating(&site, &check), [SUI / 10, SUI / 5]);
    assert_eq!(site.sandbox.claims().len(), 2);
}

#[test]
fn so_is_a_proposal() {
    let site = Site::deployed(Scenario::Unanimous);
    let propose = ["propose", CLAIM, "--outcome", "yes", "--corpus", EXAMPLE];
    let cost = SUI / 10 + SUI / 100;
    assert_eq!(paid_by_repeating(&site, &propose), [cost, 2 * cost]);
}

#[test]
fn so_is_a_stake() {
    let site = Site::deployed(Scenario::Unanimous);
    assert_eq!(
        paid_by_repeating(&site, &["stake", "--model", "scripted-alder"]),
        [SUI / 10, SUI / 5]
    );
}

#[test]
fn so_is_a_check_that_failed_only_at_showing_its_verdict() {
    let site = Site::deployed(Scenario::Unanimous);
    let check = |out| site.sandbox.command(&["check", CLAIM, "--corpus", EXAMPLE, "--out", out]);
    std::fs::create_dir(site.sandbox.path("gone")).unwrap();
    let (before, first) =
        (site.sui.transactions().len(), check("gone/case.ovcase").spawn().unwrap());
    while site.sui.transactions().len() == before {
        std::thread::yield_now();
    }
    std::fs::remove_dir_all(site.sandbox.path("gone")).unwrap();
    assert!(!first.wait_with_output().unwrap().status.success());

    Ran::from(check("case.ovcase").output().unwrap()).exits(0).prints(&["YES"]);
    assert_eq!(site.sandbox.claims().len(), 1);
}
