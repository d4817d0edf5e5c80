use std::fs;

use openverdict_audit::case_file::{Files, MAX_FILE_BYTES, unzip, zip};
use openverdict_node_tools::Browser;
use openverdict_protocol::{Hash, beacon::Escrow};
use openverdict_trials::{Line, Scenario, ScriptedJury, TestBeacon};
use serde_json::{Value, json};

use crate::{
    desk::Desk,
    serving::Running,
    sui::Site,
    time_lock::{desk_with_claim, voiding_jury},
};

/// A file and a key, with what the command line tells a stranger about them.
fn trial(desk: &Desk, file: &str, key: &Value, exit: i32) -> Value {
    let trust = key.as_str().unwrap();
    let audit = ["--home", "nowhere", "audit", file, "--trust", trust, "--json"];
    json!({ "file": desk.path(file), "key": key, "expected": desk.run(&audit).exits(exit).json() })
}

/// A voided attempt's case, with the signature that opens its votes.
fn sealed(desk: &Desk, id: &str) -> Value {
    desk.run(&["export", id, "--out", "sealed.ovcase"]).exits(0);
    let report = openverdict_audit::audit(&fs::read(desk.path("sealed.ovcase")).unwrap(), &[]);
    let case = report.unwrap().case.unwrap();
    let Some(Escrow::Locked { round, .. }) = case.sealed_runs()[0].escrow else {
        panic!("no lock")
    };
    let mut trial = trial(desk, "sealed.ovcase", &json!(case.ledger_key), 0);
    trial["signatures"] = json!([round, round + 1].map(TestBeacon::sign));
    trial
}

#[test]
fn a_browser_gives_the_command_lines_report_served_or_offline() {
    let Some(browser) = Browser::find() else { return };
    // Its Truth Score is no whole number, so the page rounds it.
    let desk = Desk::with(ScriptedJury::new(|cue| {
        let Line::Vote(vote) = Scenario::SplitSettled.line(cue) else { unreachable!() };
        Line::edited(vote, |reply| reply.replace(":9000", ":8765"))
    }));
    let verdict = desk.check(&["--json"]).exits(0).json();
    let key = &verdict["ledgerKey"];
    // With its documents, the browser extracts each again.
    let id = verdict["claimId"].as_str().unwrap();
    desk.run(&["export", id, "--with-documents", "--out", "whole.ovcase"]).exits(0);
    let files = unzip(&fs::read(desk.path("whole.ovcase")).unwrap()).unwrap();
    let pdf = files.iter().find(|(_, bytes)| bytes.starts_with(b"%PDF")).expect("one was opened").0;
    let changed = |name, change: &dyn Fn(&mut Files)| {
        let mut files = files.clone();
        change(&mut files);
        desk.write(name, zip(&files));
        trial(&desk, name, key, 1)
    };
    let turn_a_vote = |files: &mut Files| {
        let mut entries = files.iter_mut().filter(|(name, _)| name.starts_with("ledger/"));
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        let (_, entry) = entries.find(|(_, bytes)| text(bytes).contains("\"YES\"")).unwrap();
        *entry = text(entry).replace("\"YES\"", "\"NO\"").into();
    };
    desk.write("notes.txt", "This is no case.");
    fs::File::create(desk.path("huge.ovcase")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();

    let write = |out| desk.run(&["--home", "nowhere", "verifier", "--out", out, "--json"]);
    let written = write("verifier.html").exits(0).json();
    assert_eq!(write("verifier.html").exits(0).json(), written);
    write("notes.txt").exits(2).notes(&["exists"]);
    assert!(!desk.path("nowhere").exists());

    let (voided, _beacon, voided_id) = desk_with_claim(voiding_jury(), 3.0, false);
    let sui = Site::deployed(Scenario::Unanimous);
    let court = sui.desk.check(&["--json"]).exits(0).json()["ledgerKey"].take();
    let server = Running::start(&desk, &["serve"]);
    let input = json!({
        "url": server.url,
        "claimId": verdict["claimId"],
        "offline": { "file": desk.path("verifier.html"), "sha256": written["sha256"] },
        "huge": desk.path("huge.ovcase"),
        "trials": {
            "honest": trial(&desk, "case.ovcase", key, 0),
            "with-documents": trial(&desk, "whole.ovcase", key, 0),
            "changed-blob": changed("blob.ovcase", &|files| files.get_mut(pdf).unwrap().push(b' ')),
            "changed-entry": changed("entry.ovcase", &turn_a_vote),
            "untrusted": trial(&desk, "case.ovcase", &json!(Hash::of("another ledger")), 3),
            "no-case": trial(&desk, "notes.txt", key, 2),
            "on-sui": trial(&sui.desk, "case.ovcase", &court, 3),
            "sealed": sealed(&voided, &voided_id),
        },
    });
    browser.run("verifier", input);
}
