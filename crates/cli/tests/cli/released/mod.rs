//! What each release stored must open in this one. Each folder here is one release's, and never changes.
#![cfg(unix)]

mod writing;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use openverdict_trials::Scenario;
use serde_json::Value;

use crate::{sandbox::Sandbox, serving::Running};

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/released");
const CASES: [&str; 5] = ["relaunched", "challenged", "appealed", "local", "local-split"];

/// A sandbox for each release, with that release's files on it.
fn releases() -> Vec<Sandbox> {
    let sandbox = |release: PathBuf| {
        let sandbox = Sandbox::with(Scenario::Unanimous.jury());
        copy_folder(&release, &sandbox.path(""));
        sandbox
    };
    let sandboxes: Vec<_> =
        entries(RELEASES.as_ref()).filter(|it| it.is_dir()).map(sandbox).collect();
    assert!(!sandboxes.is_empty());
    sandboxes
}

/// Those that had this kind of file.
fn releases_with(file: &str) -> Vec<Sandbox> {
    let sandboxes = Vec::from_iter(releases().into_iter().filter(|it| it.path(file).exists()));
    assert!(!sandboxes.is_empty());
    sandboxes
}

/// Release 0.1.0 had no appeals.
fn cases(sandbox: &Sandbox) -> impl Iterator<Item = &'static str> {
    CASES.into_iter().filter(|it| *it != "appealed" || sandbox.path("appealed.ovcase").exists())
}

fn copy_folder(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").arg(from.join(".")).arg(to).status().unwrap().success());
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// What that release's `show --json` gave for a case.
fn shown(sandbox: &Sandbox, case: &str) -> Value {
    serde_json::from_slice(&fs::read(sandbox.path(&format!("{case}.json"))).unwrap()).unwrap()
}

/// Keys may be added, and none may change or go.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then.iter().for_each(|(key, then)| {
            let now = now.get(key).unwrap_or_else(|| panic!("{at}.{key} is gone"));
            assert_keeps(now, then, &format!("{at}.{key}"));
        }),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_keeps(now, then, at));
        }
        _ => assert_eq!(now, then, "at {at}"),
    }
}

#[test]
fn old_case_files_logs_and_receipts_verify_and_read_as_they_did() {
    for sandbox in releases() {
        for case in cases(&sandbox) {
            let (then, file) = (shown(&sandbox, case), format!("{case}.ovcase"));
            let key = then["ledgerKey"].as_str().unwrap();
            let run = |args: &[&str]| sandbox.run(&[args, &["--trust", key]].concat()).exits(0);
            run(&["audit", &file]).prints(&["VERIFIED"]);
            assert_keeps(&run(&["show", &file, "--json"]).json(), &then, case);
            run(&["audit", "--ledger", "ledger.ovlog", "--since", &file]);
            run(&["receipt", "receipt.json", "--log", "ledger.ovlog"]);
        }
    }
}

#[test]
fn old_searches_come_out_the_same_and_old_cosignatures_count() {
    for sandbox in releases_with("policy") {
        for case in ["relaunched.ovcase", "challenged.ovcase"] {
            sandbox
                .run(&["audit", case, "--policy", "policy", "--recompute", "--corpus", "corpus"])
                .exits(0)
                .prints(&["pages   Proved", "log     Witnessed", "time    Witnessed"]);
        }
    }
}

#[test]
fn an_old_reviews_bundle_verifies() {
    for sandbox in releases_with("review.ovreview") {
        let key = shown(&sandbox, "local")["ledgerKey"].take();
        sandbox
            .run(&["audit", "review.ovreview", "--trust", key.as_str().unwrap()])
            .exits(0)
            .prints(&["1 of 1 case"]);
    }
}

#[test]
fn an_old_case_from_sui_lacks_only_a_nodes_word() {
    for sandbox in releases() {
        let then = shown(&sandbox, "sui");
        let trust = ["--trust", then["ledgerKey"].as_str().unwrap(), "--json"];
        let run =
            |command| sandbox.run(&[&[command, "sui.ovcase"], &trust[..]].concat()).exits(3).json();
        let mut checks = run("audit")["checks"].as_array().unwrap().clone();
        checks.retain(|check| check["status"] != "PASS" && check["status"] != "SKIPPED");
        assert_eq!(Vec::from_iter(checks.iter().map(|check| &check["id"])), ["L8"]);
        assert_keeps(&run("show"), &then, "sui");
    }
}

#[tokio::test]
async fn an_old_data_folder_opens_whole_and_takes_new_claims() {
    for sandbox in releases() {
        fs::remove_dir_all(sandbox.path("home")).unwrap();
        sandbox.run(&["restore", "backup.zip"]).exits(0);
        sandbox.configure("");
        let before = sandbox.claims().len();
        sandbox.check(&[]).exits(0);
        assert_eq!(sandbox.claims().len(), before + 1);
        sandbox.run(&["audit", "--ledger", "--since", "local.ovcase"]).exits(0);

        let server = Running::start(&sandbox, &["serve"]);
        for case in cases(&sandbox) {
            let then = shown(&sandbox, case);
            let id = then["claimId"].as_str().unwrap();
            assert_keeps(&sandbox.run(&["show", id, "--json"]).exits(0).json(), &then, case);
            assert_eq!(server.verdict(id).await, then["result"]);
            assert_eq!(server.get(&format!("/claims/{id}")).await.0, 200);
        }
    }
}
