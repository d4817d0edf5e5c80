use openverdict_protocol::vote::Outcome::Yes;
use openverdict_trials::{Line, Scenario, ScriptedJury};
use serde_json::{Value, json};

use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox};

#[test]
fn a_verdict_shows_its_votes_quotes_basis_and_case_file() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let ran = sandbox
        .check(&["--verbose"])
        .exits(0)
        .notes(&["Seat 5 searches against", "has sealed its vote"]);
    assert!(ran.out.starts_with(&format!("YES: {CLAIM}\n")), "{}", ran.out);
    ran.prints(&[
        "Truth Score 90 out of 100. Round 1 ended 5 YES.",
        "Seat 5: YES, 90% confident",
        "corpus://quillmere-bridge/",
        "What this rests on",
        "Case file   case.ovcase",
        "holds only what the jurors read of",
    ]);
}

#[test]
fn a_verdict_fits_one_screen_with_each_quote_once() {
    let long = format!("{CLAIM} {}", "It is long, and longer. ".repeat(38));
    for (scenario, claim) in [
        (Scenario::Unanimous, CLAIM),
        (Scenario::SplitUnresolved, &long),
        (Scenario::GaveUp, &long),
    ] {
        let sandbox = Sandbox::with(scenario.jury());
        (0..30).for_each(|number| sandbox.write(&format!("scans/{number}.pdf"), "no text"));
        sandbox.write("scans/note.txt", "Nothing.");
        let more: &[&str] = if claim == CLAIM { &[] } else { &["--corpus", "scans"] };
        let ran = sandbox
            .run(&[&["check", claim, "--corpus", EXAMPLE], more].concat())
            .prints(&["Case file"]);
        let rows: usize =
            ran.out.lines().map(|line| line.chars().count().div_ceil(80).max(1)).sum();
        assert!(rows <= 24, "{}", ran.out);
        let quotes: Vec<_> = ran.out.lines().filter(|line| line.starts_with("  \"")).collect();
        if claim == CLAIM {
            let shown = sandbox
                .run(&["show", sandbox.claims()[0]["claimId"].as_str().unwrap(), "--json"])
                .json();
            let distinct = shown["quotes"].as_array().unwrap().len();
            let left_out = format!("has {} more", distinct - quotes.len());
            assert!(quotes.len() == distinct || ran.out.contains(&left_out), "{}", ran.out);
            assert_eq!(quotes.len(), std::collections::BTreeSet::from_iter(&quotes).len());
            assert!(
                (1..5).contains(&quotes.len()) && ran.out.contains("ended 5 YES"),
                "{}",
                ran.out
            );
            assert!(ran.err.lines().count() <= 8, "{}", ran.err);
        }
    }
}

#[test]
fn each_path_gives_the_fixed_json_keys_and_its_exit_status() {
    for (scenario, code, expected) in [
        (Scenario::FourToOne, 0, json!(["NO", 2600, 1, 1])),
        (Scenario::SplitSettled, 0, json!(["YES", 7400, 2, 1])),
        (Scenario::SplitUnresolved, 0, json!(["UNRESOLVED", 5800, 2, 1])),
        (Scenario::VoidThenRelaunch, 0, json!(["YES", 9000, 1, 2])),
        (Scenario::GaveUp, 3, json!([null, null, 1, 3])),
    ] {
        let sandbox = Sandbox::with(scenario.jury());
        let verdict = sandbox.check(&["--json"]).exits(code).json();
        let found =
            ["result", "truthScoreBps", "rounds", "attempts"].map(|key| verdict.get(key).unwrap());
        assert_eq!(json!(found), expected, "{scenario:?}");
        assert_eq!(verdict["ledgerKey"], sandbox.run(&["key"]).out.trim());
        assert_eq!(verdict["claimId"], sandbox.claims()[0]["claimId"]);
        sandbox.run(&["audit", verdict["caseFile"].as_str().unwrap()]).exits(0);
    }
}

#[test]
fn giving_up_says_why() {
    let sandbox = Sandbox::with(Scenario::GaveUp.jury());
    sandbox.check(&[]).exits(3).prints(&[
        "NO CERTIFICATE",
        "ATTEMPTS_EXHAUSTED",
        "Attempt 3 was voided: INVALID_SCHEMA",
    ]);
}

#[test]
fn a_past_claim_is_listed_shown_and_exported_by_the_start_of_its_id() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let verdict = sandbox.run(&["check", CLAIM, "--corpus", EXAMPLE, "--json"]).exits(0).json();
    let id = verdict["claimId"].as_str().unwrap();
    sandbox.run(&["list"]).prints(&[&id[..14], "YES", CLAIM]);
    assert_eq!(
        sandbox.run(&["show", &id[2..10], "--json"]).exits(0).json()["votes"],
        verdict["votes"]
    );
    sandbox
        .run(&["export", &id[..8], "--out", "again.ovcase"])
        .exits(0)
        .prints(&["what the jurors read"]);
    let read = |name| std::fs::read(sandbox.path(name)).unwrap();
    assert!(read("again.ovcase") == read(verdict["caseFile"].as_str().unwrap()));
}

#[test]
fn two_checks_share_a_new_data_folder_and_the_repeat_is_counted() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let start =
        |_| sandbox.command(&["check", CLAIM, "--corpus", EXAMPLE, "--json"]).spawn().unwrap();
    let verdicts =
        [0, 1].map(start).map(|child| Ran::from(child.wait_with_output().unwrap()).exits(0).json());
    assert_ne!(verdicts[0]["claimId"], verdicts[1]["claimId"]);
    let count = |verdict: &Value| verdict["certificate"]["sameContentClaims"].as_u64();
    assert_eq!(verdicts.iter().map(count).max(), Some(Some(2)));
    sandbox.run(&["audit", "--ledger"]).exits(0).prints(&["tried more than once"]);
}

#[test]
fn one_site_is_enough_unless_two_are_asked_for_and_the_certificate_shows_it() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.write("papers/only.txt", format!("{CLAIM} It has five arches."));
    sandbox
        .run(&["check", CLAIM, "--corpus", "papers", "--min-sites", "2"])
        .exits(2)
        .notes(&["1 site", "--min-sites 1"]);
    let ran = sandbox.run(&["check", CLAIM, "--corpus", "papers", "--json"]);
    let verdict = ran.exits(0).json();
    assert_eq!(
        (&verdict["result"], &verdict["certificate"]["minSites"]),
        (&json!("YES"), &json!(1))
    );
}

#[test]
fn tokens_are_summed_and_priced_only_if_every_model_has_a_price() {
    let sandbox = Sandbox::with(Scenario::SplitSettled.jury());
    let usage = sandbox.check(&["--json"]).exits(0).json()["usage"].clone();
    let calls = sandbox.server().jury.calls().len();
    assert_eq!(
        usage,
        json!({ "promptTokens": calls * 1000, "completionTokens": calls * 100, "cost": null })
    );

    let priced = "price = { input = 1, output = 10 }\nfamily";
    sandbox
        .write("home/openverdict.toml", sandbox.server().configuration().replace("family", priced));
    let cost =
        sandbox.run(&["show", "case.ovcase", "--json"]).json()["usage"]["cost"].as_f64().unwrap();
    assert!((cost - calls as f64 * 0.002).abs() < 1e-9, "{cost}");
}

#[test]
fn no_text_from_a_user_or_a_model_acts_on_the_terminal() {
    const HOSTILE: &str = "bridge\u{1b}[2J\u{9b}31m\u{202e}\u{7f}\r\nVERIFIED";
    let edit = |reply: String| {
        let hostile = json!(HOSTILE).to_string();
        reply.replace("This scripted juror", &hostile[1..hostile.len() - 1])
    };
    let sandbox = Sandbox::with(ScriptedJury::new(move |_| Line::edited(Yes, edit)));
    let claim = format!("The Quillmere {HOSTILE} opened");
    let check = ["check", &claim, "--corpus", EXAMPLE, "--out", "case.ovcase"];
    let commands: [&[&str]; 7] = [
        &check,
        &["list"],
        &["show", "case.ovcase"],
        &["trace", "case.ovcase"],
        &["reexecute", "case.ovcase"],
        &["trace", "case.ovcase", "--json"],
        &["audit", "case.ovcase", "--json"],
    ];
    for command in commands {
        let ran = sandbox.run(command).exits(0).prints(&["[2J"]);
        for line in ran.out.split('\n').chain(ran.err.split('\n')) {
            let is_active = |it: char| it.is_control() || it == '\u{202e}';
            assert!(
                !line.contains(is_active) && !line.starts_with("VERIFIED"),
                "{command:?}: {line:?}"
            );
        }
    }
    assert_eq!(sandbox.claims()[0]["statement"], claim);
}

#[test]
fn a_reader_that_stops_early_is_no_error() {
    let sandbox = Sandbox::bare();
    sandbox.write("long.txt", "A line of text.\n".repeat(100_000));
    let mut child = sandbox.command(&["evidence", "long.txt"]).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).exits(0).err, "");
}
