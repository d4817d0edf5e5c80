//! `sui deploy`, given settings and files that it must not make worse.

use std::fs;

use super::*;

fn funded() -> Site {
    let site = Site::undeployed(Scenario::Unanimous);
    site.sui.fund(address_in(&site.deploy().exits(1).err), 100 * SUI);
    site
}

fn deploy_with(site: &Site, more: &[&str]) -> Ran {
    let args = ["sui", "deploy", "--sui-node", site.sui.url()];
    site.sandbox.run(&[&args, more].concat())
}

#[test]
fn bad_walrus_settings_are_refused_before_anything_is_paid_for() {
    let site = funded();
    let (publisher, with_query) = (site.walrus.url(), format!("{}/?key=1", site.walrus.url()));
    deploy_with(&site, &["--publisher", publisher, "--epochs", "54"]).exits(2).notes(&["53"]);
    deploy_with(&site, &["--publisher", &with_query]).exits(2).notes(&["query"]);
    assert_eq!(site.sui.transactions().len(), 0);
    site.deploy().exits(0);
}

#[test]
fn a_second_deployment_ignores_no_setting() {
    let site = Site::deployed(Scenario::Unanimous);
    let (publisher, archival) = (site.walrus.url(), site.sui.archival_url());
    for other in [
        &["--publisher", publisher, "--epochs", "4"][..],
        &["--publisher", publisher, "--epochs", "3", "--epoch-days", "14"],
        &["--publisher", publisher, "--epochs", "3", "--archival", archival],
        &["--publisher", archival, "--epochs", "3"],
    ] {
        deploy_with(&site, other).exits(2).notes(&["already names a court", "edit that file"]);
    }
}

#[test]
fn a_configuration_in_utf_16_keeps_its_text() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let site = funded();
        let path = site.sandbox.path("home/openverdict.toml");
        let text = format!("\u{feff}{}# no final newline", fs::read_to_string(&path).unwrap());
        let before: Vec<u8> = text.encode_utf16().flat_map(unit).collect();
        fs::write(&path, &before).unwrap();
        site.deploy().exits(0);
        assert!(fs::read_to_string(&path).unwrap().starts_with(&text['\u{feff}'.len_utf8()..]));
        site.sandbox.run(&["balance"]).exits(0).prints(&["Sui address"]);
    }
}
