use std::fs;

use openverdict_audit::case_file::{Files, MAX_FILE_BYTES, unzip, zip};
use openverdict_needs::needs;
use openverdict_node_tools::Browser;
use openverdict_protocol::{Hash, beacon::Escrow};
use openverdict_trials::{Line, Scenario, ScriptedJury, TestBeacon};
use serde_json::{Value, json};

use crate::{
    sandbox::Sandbox,
    serving::Running,
    sui::Site,
    time_lock::{sandbox_with_claim, voiding_jury},
};

/// A file and a key, with what the command line tells a stranger about them.
fn trial(sandbox: &Sandbox, file: &str, key: &Value, exit: i32) -> Value {
    let trust = key.as_str().unwrap();
    let audit = ["--home", "nowhere", "audit", file, "--trust", trust, "--json"];
    json!({ "file": sandbox.path(file), "key": key, "expected": sandbox.run(&audit).exits(exit).json() })
}

/// A voided attempt's case, with the signature that opens its votes.
fn sealed(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.run(&["export", id, "--out", "sealed.ovcase"]).exits(0);
    let report = openverdict_audit::audit(&fs::read(sandbox.path("sealed.ovcase")).unwrap(), &[]);
    let case = report.unwrap().case.unwrap();
    let Some(Escrow::Locked { round, .. }) = case.sealed_runs()[0].escrow else {
        panic!("no lock")
    };
    let mut trial = trial(sandbox, "sealed.ovcase", &json!(case.ledger_key), 0);
    trial["signatures"] = json!([round, round + 1].map(TestBeacon::sign));
    trial
}

#[needs(chromium)]
#[test]
fn a_browser_gives_the_command_lines_report_served_or_offline() {
    let browser = Browser::find().unwrap();
    // Its Truth Score is no whole number, so the page rounds it.
    let sandbox = Sandbox::with(ScriptedJury::new(|cue| {
        let Line::Vote(vote) = Scenario::SplitSettled.line(cue) else { unreachable!() };
        Line::edited(vote, |reply| reply.replace(":9000", ":8765"))
    }));
    let verdict = sandbox.check(&["--json"]).exits(0).json();
    let key = &verdict["ledgerKey"];
    // With its documents, the browser extracts each again.
    let id = verdict["claimId"].as_str().unwrap();
    sandbox.run(&["export", id, "--with-documents", "--out", "whole.ovcase"]).exits(0);
    let files = unzip(&fs::read(sandbox.path("whole.ovcase")).unwrap()).unwrap();
    let pdf = files.iter().find(|(_, bytes)| bytes.starts_with(b"%PDF")).expect("one was opened").0;
    let changed = |name, change: &dyn Fn(&mut Files)| {
        let mut files = files.clone();
        change(&mut files);
        sandbox.write(name, zip(&files));
        trial(&sandbox, name, key, 1)
    };
    let turn_a_vote = |files: &mut Files| {
        let mut entries = files.iter_mut().filter(|(name, _)| name.starts_with("ledger/"));
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        let (_, entry) = entries.find(|(_, bytes)| text(bytes).contains("\"YES\"")).unwrap();
        *entry = text(entry).replace("\"YES\"", "\"NO\"").into();
    };
    sandbox.write("notes.txt", "This is no case.");
    fs::File::create(sandbox.path("huge.ovcase")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();

    let write = |out| sandbox.run(&["--home", "nowhere", "verifier", "--out", out, "--json"]);
    let written = write("verifier.html").exits(0).json();
    assert_eq!(write("verifier.html").exits(0).json(), written);
    write("notes.txt").exits(2).notes(&["exists"]);
    assert!(!sandbox.path("nowhere").exists());

    let (voided, _beacon, voided_id) = sandbox_with_claim(voiding_jury(), 3.0, false);
    let sui = Site::deployed(Scenario::Unanimous);
    let court = sui.sandbox.check(&["--json"]).exits(0).json()["ledgerKey"].take();
    let server = Running::start(&sandbox, &["serve"]);
    let mut input = json!({
        "url": server.url,
        "claimId": verdict["claimId"],
        "offline": { "file": sandbox.path("verifier.html"), "sha256": written["sha256"] },
        "huge": sandbox.path("huge.ovcase"),
        "trials": {
            "honest": trial(&sandbox, "case.ovcase", key, 0),
            "with-documents": trial(&sandbox, "whole.ovcase", key, 0),
            "changed-blob": changed("blob.ovcase", &|files| files.get_mut(pdf).unwrap().push(b' ')),
            "changed-entry": changed("entry.ovcase", &turn_a_vote),
            "untrusted": trial(&sandbox, "case.ovcase", &json!(Hash::of("another ledger")), 3),
            "no-case": trial(&sandbox, "notes.txt", key, 2),
            "on-sui": trial(&sui.sandbox, "case.ovcase", &court, 3),
            "sealed": sealed(&voided, &voided_id),
        },
    });
    input["trials"]["honest"]["quote"] = json!("Quillmere");
    browser.run("verifier", input);
}
