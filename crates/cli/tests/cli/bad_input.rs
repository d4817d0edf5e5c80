use openverdict_trials::Scenario;

use crate::desk::{CLAIM, Desk, EXAMPLE, Ran, site};

#[test]
fn bad_input_is_named_before_anything_reaches_the_ledger() {
    let desk = Desk::with(Scenario::Unanimous.jury());
    desk.write("empty/photo.png", "");
    desk.write(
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
        desk.check(args).exits(2).notes(&[cause]);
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
        let ran = desk.run(&[args, &["--json"]].concat()).exits(2).notes(&[cause]);
        assert!(ran.json()["error"].as_str().unwrap().contains(cause));
    }
    assert_eq!(desk.run(&["audit", "--ledger", "--json"]).json()["entries"], 0);
    assert!(desk.server().jury.calls().is_empty() && !desk.path("case.ovcase").exists());
    desk.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);
}

#[test]
fn a_refused_check_leaves_an_earlier_case_file_alone() {
    let desk = Desk::with(Scenario::Unanimous.jury());
    desk.write("case.ovcase", "earlier");
    desk.check(&["--corpus", "nowhere"]).exits(2);
    assert_eq!(std::fs::read(desk.path("case.ovcase")).unwrap(), b"earlier");
}

#[test]
fn one_unreadable_file_is_a_warning_that_names_it() {
    let desk = Desk::with(Scenario::Unanimous.jury());
    desk.write("more/torn.pdf", "%PDF-1.4 and nothing else");
    desk.write("more/NOTES.TXT", "\u{feff}Notes.\r\n");
    desk.check(&["--corpus", "more"]).exits(0).notes(&["warning:", "torn.pdf"]);
}

#[test]
fn a_model_that_cannot_be_downloaded_is_named_with_the_cure() {
    let desk = Desk::bare();
    let mut command = desk.command(&["check", CLAIM, "--corpus", EXAMPLE]);
    command.env("HF_ENDPOINT", site(|_| None)).env("HF_HUB_CACHE", "models");
    Ran::from(command.output().unwrap())
        .exits(1)
        .notes(&["could not download the model", "HF_ENDPOINT"]);
    assert!(desk.claims().is_empty());
}

#[test]
fn a_command_that_only_reads_makes_no_data_folder() {
    let desk = Desk::bare();
    desk.write("notes.ovcase", "not a ZIP");
    desk.run(&["list"]).exits(0).notes(&["No claims"]);
    desk.run(&["show", "0xabcd"]).exits(2).notes(&["holds no ledger"]);
    desk.run(&["audit", "missing.ovcase"]).exits(2).notes(&["cannot read missing.ovcase"]);
    desk.run(&["audit", "notes.ovcase"]).exits(2).notes(&["not a ZIP"]);
    desk.run(&["audit", "notes.ovcase", "--trust", "0x12"]).exits(2).notes(&["--trust"]);
    desk.run(&["audit", "--ledger", "notes.ovcase"]).exits(2).notes(&["is not a log"]);
    desk.run(&["evidence", "notes.ovcase"]).exits(2).notes(&[".pdf"]);
    desk.run(&["doctor"]).exits(0);
    assert!(!desk.path("home").exists());
}

#[test]
fn out_replaces_only_a_case_file_or_a_log() {
    let desk = Desk::with(Scenario::Unanimous.jury());
    let check = |out| desk.run(&["check", CLAIM, "--corpus", EXAMPLE, "--out", out]);
    check("case.zip").exits(0);
    let id = desk.claims()[0]["claimId"].as_str().unwrap().to_owned();
    for out in ["home/secret.key", "home/openverdict.sqlite"] {
        for ran in [
            check(out),
            desk.run(&["export", &id, "--out", out]),
            desk.run(&["export", "--ledger", "--out", out]),
        ] {
            ran.exits(2).notes(&["is not a case file or a log"]);
        }
    }
    desk.run(&["export", &id, "--out", "case.zip"]).exits(0);
    desk.run(&["audit", "case.zip"]).exits(0);
}

#[test]
fn a_copy_is_no_second_site_and_photographs_hide_no_warning() {
    let desk = Desk::with(Scenario::Unanimous.jury());
    (0..30).for_each(|n| desk.write(&format!("papers/a/{n}.jpg"), ""));
    desk.write("papers/notes.txt", b"The caf\xe9 is by the bridge.");
    desk.write("papers/notes (1).txt", b"The caf\xe9 is by the bridge.");
    desk.write("papers/torn.pdf", "%PDF-1.4");
    let ran = desk.run(&["check", CLAIM, "--corpus", "papers", "--min-sites", "2"]).exits(2);
    ran.notes(&["1 site", "the same text as", "torn.pdf"]);
}

#[test]
fn a_usage_error_is_json_too() {
    let ran = Desk::bare().run(&["list", "--limit", "0", "--json"]).exits(2);
    assert!(ran.json()["error"].as_str().unwrap().contains("--limit"));
}
