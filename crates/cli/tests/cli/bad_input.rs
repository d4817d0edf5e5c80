use openverdict_trials::Scenario;

use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox, site};

#[test]
fn bad_input_is_named_before_anything_reaches_the_ledger() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.write("empty/photo.png", "");
    sandbox.write(
        "broken.jsonl",
        "{\"url\": \"https://a.example/\", \"text\": \"One.\"}\n\n{\"url\": \n",
    );
    let long = |length| "é".repeat(length);
    let six_urls: Vec<_> = (0..6).map(|n| format!("--url=https://example.invalid/{n}")).collect();
    let six_urls: Vec<_> = six_urls.iter().map(String::as_str).collect();
    let checks: [(&[&str], &str); 5] = [
        (&["--text", &long(20_001)], "shorten it to 20,000"),
        (&["--criteria", &long(2_001)], "shorten them to 2,000"),
        (&six_urls, "at most 5"),
        (&["--url", "file:///etc/hostname"], "not a web address"),
        (&["--min-sites", "0"], "--min-sites"),
    ];
    for (args, cause) in checks {
        sandbox.check(args).exits(2).notes(&[cause]);
    }
    let commands: [(&[&str], &str); 6] = [
        (&["check", "Why", "--corpus", EXAMPLE], "has 3 characters"),
        (&["check", &long(1_001), "--corpus", EXAMPLE], "has 1001 characters"),
        (&["check", CLAIM, "--corpus", "nowhere"], "cannot read the corpus nowhere"),
        (&["check", CLAIM, "--corpus", "empty"], "no readable document"),
        (&["check", CLAIM, "--corpus", "broken.jsonl"], "line 3"),
        (&["check", CLAIM, "--corpus", EXAMPLE, "--out", "no/such.ovcase"], "cannot write no/such"),
    ];
    for (args, cause) in commands {
        let ran = sandbox.run(&[args, &["--json"]].concat()).exits(2).notes(&[cause]);
        assert!(ran.json()["error"].as_str().unwrap().contains(cause));
    }
    assert_eq!(sandbox.run(&["audit", "--ledger", "--json"]).json()["entries"], 0);
    assert!(sandbox.server().jury.calls().is_empty() && !sandbox.path("case.ovcase").exists());
    sandbox.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);
}

#[test]
fn a_refused_check_leaves_an_earlier_case_file_alone() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.write("case.ovcase", "earlier");
    sandbox.check(&["--corpus", "nowhere"]).exits(2);
    assert_eq!(std::fs::read(sandbox.path("case.ovcase")).unwrap(), b"earlier");
}

#[test]
fn one_unreadable_file_is_a_warning_that_names_it() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.write("more/torn.pdf", "%PDF-1.4 and nothing else");
    sandbox.write("more/NOTES.TXT", "\u{feff}Notes.\r\n");
    sandbox.check(&["--corpus", "more"]).exits(0).notes(&["warning:", "torn.pdf"]);
}

#[test]
fn a_model_that_cannot_be_downloaded_is_named_with_the_cure() {
    let sandbox = Sandbox::bare();
    let mut command = sandbox.command(&["check", CLAIM, "--corpus", EXAMPLE]);
    command.env("HF_ENDPOINT", site(|_| None)).env("HF_HUB_CACHE", "models");
    Ran::from(command.output().unwrap())
        .exits(1)
        .notes(&["could not download the model", "HF_ENDPOINT"]);
    assert!(sandbox.claims().is_empty());
}

#[test]
fn a_command_that_only_reads_makes_no_data_folder() {
    let sandbox = Sandbox::bare();
    sandbox.write("notes.ovcase", "not a ZIP");
    sandbox.run(&["list"]).exits(0).notes(&["No claims"]);
    sandbox.run(&["show", "0xabcd"]).exits(2).notes(&["holds no ledger"]);
    sandbox.run(&["audit", "missing.ovcase"]).exits(2).notes(&["cannot read missing.ovcase"]);
    sandbox.run(&["audit", "notes.ovcase"]).exits(2).notes(&["another kind of file"]);
    sandbox.run(&["audit", "notes.ovcase", "--trust", "0x12"]).exits(2).notes(&["--trust"]);
    sandbox.run(&["audit", "--ledger", "notes.ovcase"]).exits(2).notes(&["is not a log"]);
    sandbox.run(&["evidence", "notes.ovcase"]).exits(2).notes(&[".pdf"]);
    sandbox.run(&["doctor"]).exits(0);
    assert!(!sandbox.path("home").exists());
}

#[test]
fn out_replaces_only_a_case_file_or_a_log() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let check = |out| sandbox.run(&["check", CLAIM, "--corpus", EXAMPLE, "--out", out]);
    check("case.zip").exits(0);
    let id = sandbox.claims()[0]["claimId"].as_str().unwrap().to_owned();
    for out in ["home/secret.key", "home/openverdict.sqlite"] {
        for ran in [
            check(out),
            sandbox.run(&["export", &id, "--out", out]),
            sandbox.run(&["export", "--ledger", "--out", out]),
        ] {
            ran.exits(2).notes(&["is not a case file or a log"]);
        }
    }
    sandbox.run(&["export", &id, "--out", "case.zip"]).exits(0);
    sandbox.run(&["audit", "case.zip"]).exits(0);
}

#[test]
fn a_copy_is_no_second_site_and_photographs_hide_no_warning() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    (0..30).for_each(|n| sandbox.write(&format!("papers/a/{n}.jpg"), ""));
    sandbox.write("papers/notes.txt", b"The caf\xe9 is by the bridge.");
    sandbox.write("papers/notes (1).txt", b"The caf\xe9 is by the bridge.");
    sandbox.write("papers/torn.pdf", "%PDF-1.4");
    let ran = sandbox.run(&["check", CLAIM, "--corpus", "papers", "--min-sites", "2"]).exits(2);
    ran.notes(&["1 site", "the same text as", "torn.pdf"]);
}

#[test]
fn a_usage_error_is_json_too() {
    let ran = Sandbox::bare().run(&["list", "--limit", "0", "--json"]).exits(2);
    assert!(ran.json()["error"].as_str().unwrap().contains("--limit"));
}
