use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use openverdict_audit::case_file::{Files, unzip, zip};
use openverdict_protocol::vote::Outcome::{No, Yes};
use openverdict_trials::{Line, Scenario, ScriptedJury};

use crate::sandbox::{CLAIM, Sandbox, site};

fn heard(scenario: Scenario) -> (Sandbox, String) {
    let sandbox = Sandbox::with(scenario.jury());
    let key = sandbox.check(&["--json"]).json()["ledgerKey"].as_str().unwrap().to_owned();
    (sandbox, key)
}

fn rewrite(sandbox: &Sandbox, change: impl FnOnce(&mut Files)) {
    let mut files = unzip(&fs::read(sandbox.path("case.ovcase")).unwrap()).unwrap();
    change(&mut files);
    sandbox.write("changed.ovcase", zip(&files));
}

#[test]
fn a_stranger_must_name_the_ledgers_key() {
    let (sandbox, key) = heard(Scenario::Unanimous);
    let as_stranger =
        |more: &[&str]| sandbox.run(&[&["--home", "other", "audit", "case.ovcase"], more].concat());
    assert!(as_stranger(&[]).exits(3).prints(&["--trust"]).out.starts_with("INCOMPLETE\n"));
    let ran = as_stranger(&["--trust", &key]).exits(0);
    assert!(ran.out.starts_with("VERIFIED\n"));
    ran.prints(&[CLAIM, "What this audit proves", "What it leaves to trust", "audit --ledger"]);

    sandbox.run(&["--home", "other", "show", "case.ovcase"]).exits(3).notes(&["--trust"]);
    let other_key = sandbox.run(&["--home", "other", "key"]).out;
    sandbox.run(&["audit", "case.ovcase", "--trust", &other_key]).exits(3);
}

#[test]
fn json_and_verbose_have_every_check() {
    let (sandbox, _) = heard(Scenario::SplitSettled);
    let report = sandbox.run(&["audit", "case.ovcase", "--json"]).exits(0).json();
    let verbose = sandbox.run(&["audit", "case.ovcase", "--verbose"]).exits(0).out;
    assert_eq!(report["status"], "VERIFIED");
    let checks = report["checks"].as_array().unwrap();
    assert!(checks.iter().any(|check| check["id"] == "D1" && check["status"] == "PASS"));
    for check in checks {
        let [status, id, detail] =
            ["status", "id", "detail"].map(|key| check[key].as_str().unwrap());
        assert!(verbose.contains(&format!("{status} {id}")) && verbose.contains(detail));
    }
}

#[test]
fn a_changed_case_fails_and_a_case_with_a_part_withheld_is_incomplete() {
    let (sandbox, _) = heard(Scenario::Unanimous);
    let a_blob =
        |files: &Files| files.keys().find(|name| name.starts_with("blobs/")).unwrap().clone();
    rewrite(&sandbox, |files| files.get_mut(&a_blob(files)).unwrap().push(b' '));
    let ran = sandbox.run(&["audit", "changed.ovcase"]).exits(1).prints(&[
        "FAIL F1",
        "expected:",
        "found:",
    ]);
    assert!(ran.out.starts_with("FAILED\n"));
    sandbox.run(&["show", "changed.ovcase"]).exits(1).notes(&["FAILED"]);

    rewrite(&sandbox, |files| drop(files.remove(&a_blob(files))));
    sandbox.run(&["audit", "changed.ovcase"]).exits(3).prints(&["What could not be checked"]);
}

#[test]
fn a_case_is_named_by_its_id_or_its_url() {
    let (sandbox, _) = heard(Scenario::Unanimous);
    sandbox.run(&["audit", sandbox.claims()[0]["claimId"].as_str().unwrap()]).exits(0);
    let case = fs::read(sandbox.path("case.ovcase")).unwrap();
    let origin = site(move |path| (path == "/case").then(|| ("application/zip", case.clone())));
    sandbox.run(&["audit", &format!("{origin}/case")]).exits(0).prints(&["VERIFIED"]);
    sandbox.run(&["audit", &format!("{origin}/gone")]).exits(1).notes(&["404"]);
}

#[test]
fn the_whole_log_is_shown_to_have_only_grown() {
    let (sandbox, key) = heard(Scenario::Unanimous);
    let checkpoint = sandbox.run(&["checkpoint"]).exits(0).out;
    sandbox.write("saved.txt", format!("\u{feff}{}", checkpoint.replace('\n', "\r\n")));
    fs::rename(sandbox.path("case.ovcase"), sandbox.path("first.ovcase")).unwrap();
    sandbox.run(&["export", "--ledger", "--out", "short.ovlog"]).exits(0);
    sandbox.check(&[]).exits(0);
    for since in ["saved.txt", "first.ovcase", checkpoint.trim()] {
        sandbox
            .run(&["audit", "--ledger", "--since", since, "--verbose"])
            .exits(0)
            .prints(&["PASS G3", "2 claims"]);
    }

    sandbox.run(&["export", "--ledger"]).exits(0);
    let as_stranger = |log, since| {
        sandbox
            .run(&["--home", "other", "audit", "--ledger", log, "--trust", &key, "--since", since])
    };
    as_stranger("ledger.ovlog", "first.ovcase").exits(0);
    as_stranger("short.ovlog", "case.ovcase").exits(1).prints(&["FAIL G3"]);
    as_stranger("ledger.ovlog", "short.ovlog").exits(2).notes(&["--since needs"]);
    let log = fs::read_to_string(sandbox.path("ledger.ovlog")).unwrap();
    sandbox.write("changed.ovlog", log.replacen("\"YES\"", "\"NO\"", 1));
    as_stranger("changed.ovlog", "first.ovcase").exits(1).prints(&["FAIL G1", "FAIL G2"]);
}

#[test]
fn trace_tells_one_jurors_research_or_the_debate() {
    let (sandbox, _) = heard(Scenario::SplitSettled);
    let juror = sandbox.run(&["trace", "case.ovcase", "--juror", "2", "--round", "1"]).exits(0);
    let juror = juror.prints(&[
        "Round 1, seat 2",
        "Searches to challenge",
        "Opens corpus://",
        "Quotes \"",
        "told to vote",
    ]);
    assert!(!juror.out.contains("seat 3") && !juror.out.contains("Debate"));
    let debate = sandbox.run(&["trace", "case.ovcase", "--debate"]).exits(0);
    assert!(
        !debate
            .prints(&["Debate, exchange 1", "To seat", "This turn is scripted."])
            .out
            .contains("Searches")
    );
    sandbox.run(&["trace", "case.ovcase", "--attempt", "2"]).exits(2);

    let (sandbox, _) = heard(Scenario::VoidThenRelaunch);
    sandbox
        .run(&["trace", "case.ovcase", "--attempt", "1"])
        .exits(0)
        .prints(&["Failed, PROVIDER_ERROR"]);
    sandbox.run(&["trace", "case.ovcase", "--round", "2"]).exits(2).notes(&["has 1 round"]);
}

#[test]
fn reexecute_sends_the_recorded_conversation_only_to_a_configured_host() {
    let has_turned = Arc::new(AtomicBool::default());
    let turned = has_turned.clone();
    let vote = move |_: &_| Line::Vote(if turned.load(Ordering::SeqCst) { No } else { Yes });
    let sandbox = Sandbox::with(ScriptedJury::new(vote));
    sandbox.check(&[]).exits(0);
    let again = ["reexecute", "case.ovcase", "--juror", "3"];
    sandbox.run(&again).exits(0).prints(&["Recorded: YES", "| Now: YES", "corroborates"]);
    let mut calls = sandbox.server().jury.calls();
    let last = calls.pop().unwrap();
    assert!(calls.iter().any(|call| call.request_hash == last.request_hash));

    has_turned.store(true, Ordering::SeqCst);
    sandbox.run(&again).exits(0).prints(&["Recorded: YES", "| Now: NO", "Another outcome"]);

    sandbox.write("empty.toml", "");
    let before = sandbox.server().jury.calls().len();
    sandbox
        .run(&[&again[..], &["--config", "empty.toml"]].concat())
        .exits(3)
        .prints(&["no [[model]]"]);
    assert_eq!(sandbox.server().jury.calls().len(), before);
}
