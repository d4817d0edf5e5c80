use std::{thread::sleep, time::Duration};

use openverdict_protocol::vote::Outcome;
use openverdict_trials::{Line, ScriptedJury};
use serde_json::{Value, json};

use crate::sandbox::{CLAIM, EXAMPLE, Sandbox};

const OPENED: &str = "When did the Quillmere Bridge open to traffic?";

fn voting(votes: &'static [Outcome]) -> Sandbox {
    Sandbox::with(ScriptedJury::new(|cue| Line::Vote(votes[cue.attempt.clamp(1, votes.len()) - 1])))
}

fn fields<const N: usize>(of: &Value, keys: [&str; N]) -> Value {
    keys.iter().map(|key| of[key].clone()).collect()
}

/// A backup compares every table with the log.
#[track_caller]
fn is_sound(sandbox: &Sandbox) {
    sandbox.run(&["audit", "--ledger"]).exits(0);
    sandbox.run(&["backup", "backup.zip"]).exits(0);
}

#[test]
fn an_option_is_named_and_askings_under_other_options_are_counted() {
    let sandbox = voting(&[Outcome::Option(2)]);
    let ask = |first| ["check", OPENED, "--corpus", EXAMPLE, "--option", first, "--option", "1931"];
    sandbox.run(&ask("1929")).exits(0).prints(&["ANSWERED", "Answer: 1931", "5 “1931”"]);
    let verdict = sandbox.run(&[&ask("1930")[..], &["--json"]].concat()).exits(0).json();
    assert_eq!(
        fields(&verdict, ["result", "answer", "truthScoreBps"]),
        json!(["ANSWERED", "1931", null])
    );
    sandbox
        .run(&["audit", verdict["caseFile"].as_str().unwrap()])
        .exits(0)
        .prints(&["“1931”", "asked 2 times"]);
    is_sound(&sandbox);
}

#[test]
fn a_bad_question_is_refused_with_its_cause_before_the_ledger() {
    let sandbox = voting(&[Outcome::Yes]);
    sandbox.run(&["faucet"]).exits(0);
    let before = sandbox.run(&["checkpoint"]).out;
    for (more, cause) in [
        (&[][..], "--option"),
        (&["--option", "1931"], "2 to 16"),
        (&["--option", "Arlen", "--option", " arlen"], "duplicate"),
        (&["--option", "1920-1935", "--option", "1930 or more"], "overlap"),
        (&["--option", "A", "--option", "B", "--deadline", "2090-01-01T00:00"], "zone"),
        (&["--option", "A", "--option", "B", "--source", "missing.txt"], "missing.txt"),
    ] {
        for verb in [&["check"][..], &["propose", "--outcome", "A"]] {
            sandbox
                .run(&[verb, &[OPENED, "--corpus", EXAMPLE], more].concat())
                .exits(2)
                .notes(&[cause]);
        }
    }
    assert_eq!(sandbox.run(&["checkpoint"]).out, before);
    sandbox
        .run(&["propose", "Will the bridge close by 2090?", "--outcome", "no", "--corpus", EXAMPLE])
        .exits(2)
        .notes(&["deadline"]);
    assert!(sandbox.claims().is_empty());
}

#[test]
fn a_claim_that_is_too_early_is_heard_again_on_the_documents_as_they_then_are() {
    let sandbox = voting(&[Outcome::No, Outcome::Yes]);
    sandbox.write("result.txt", "The Quillmere Bridge is still open to traffic this year.");
    let check = [
        "check",
        "Will the Quillmere Bridge close by 2090?",
        "--corpus",
        EXAMPLE,
        "--source",
        "result.txt",
        "--json",
    ];
    let early = sandbox.run(&check).exits(3).json();
    assert_eq!(
        fields(&early, ["state", "result", "deadline"]),
        json!(["TOO_EARLY", null, "2091-01-01T11:59:59.999Z"])
    );
    sandbox.run(&["audit", early["caseFile"].as_str().unwrap()]).exits(0).prints(&["TOO_EARLY"]);
    sandbox.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);

    sandbox.write("result.txt", "The Quillmere Bridge closed for good this morning.");
    let id = early["claimId"].as_str().unwrap();
    let verdict = sandbox.run(&["rehear", id, "--json"]).exits(0).json();
    assert_eq!(fields(&verdict, ["claimId", "result"]), json!([id, "YES"]));
    assert_eq!(verdict["quotes"][0]["quote"], "The Quillmere Bridge closed for good this morning.");
    sandbox.run(&["rehear", id]).exits(2).notes(&["too early"]);
    is_sound(&sandbox);
}

#[test]
fn a_verdict_is_provisional_until_its_last_appeal_window_has_passed() {
    let sandbox = voting(&[Outcome::Yes, Outcome::No]);
    for account in ["default", "twin", "honest"] {
        sandbox.run(&["faucet", "--as", account]).exits(0);
    }
    let propose = |appeal_window| {
        let args =
            ["propose", CLAIM, "--outcome", "yes", "--corpus", EXAMPLE, "--json", "--window", "5s"];
        let opened = sandbox.run(&[&args[..], &["--appeal-window", appeal_window]].concat());
        opened.exits(0).json()["claimId"].as_str().unwrap().to_owned()
    };
    let against = |verb, id: &str, account, more: &[&str]| {
        sandbox
            .run(&[&[verb, id, "--reason", "It opened in 1932.", "--as", account], more].concat())
    };
    let id = propose("1h");
    against("appeal", &id, "honest", &[]).exits(2).notes(&["no provisional verdict"]);
    let first = against("challenge", &id, "twin", &["--json"]).exits(3).json();
    assert_eq!(
        fields(&first, ["state", "result", "provisionalResult", "certificate"]),
        json!(["PROVISIONAL", null, "YES", null])
    );
    against("appeal", &id, "honest", &["--bond", "0.19"]).exits(2).notes(&["at least 0.2 SUI"]);
    sandbox.run(&["balance", "--as", "honest"]).prints(&["10 SUI"]);
    against("appeal", &id, "honest", &[])
        .exits(3)
        .prints(&["PROVISIONAL NO", "can be appealed until"]);
    sandbox.run(&["balance", "--as", "honest"]).prints(&["9.79 SUI"]);

    let id = propose("1ms");
    against("challenge", &id, "twin", &[]).exits(3);
    sleep(Duration::from_secs(5));
    against("appeal", &id, "honest", &[]).exits(2).notes(&["too late"]);
    let settled = sandbox.run(&["settle", &id, "--json"]).exits(0).json();
    assert_eq!(fields(&settled, ["result", "provisionalResult"]), json!(["NO", null]));
    is_sound(&sandbox);
}
