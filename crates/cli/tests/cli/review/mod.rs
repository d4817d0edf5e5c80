//! `review`, on a data folder and through a server.

mod bundle;
mod uploads;

use std::{
    fs,
    io::Write,
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use openverdict_protocol::vote::Outcome::{No, Unsure, Yes};
use openverdict_trials::{Cue, Line, ScriptedJury, Task};
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

pub(crate) const SOURCE: &str = "# Minutes\n\nThe Quillmere Bridge opened to traffic in 1931. The Quillmere Bridge has five arches of granite.";
pub(crate) const DRAFT: &str = "# A <b>bridge</b> story\n\nThe Quillmere Bridge opened in 1931 and has six arches. \
    It is painted green. I think it is lovely.\n\n© 2026 Quillmere Gazette";

/// Six arches are false, and the paint is unknown.
pub(crate) fn line(cue: &Cue) -> Line {
    Line::Vote(match &cue.statement {
        it if it.contains("six") => No,
        it if it.contains("green") => Unsure,
        _ => Yes,
    })
}

pub(crate) fn desk(script: impl Fn(&Cue) -> Line + Send + Sync + 'static) -> Sandbox {
    let sandbox = Sandbox::with(ScriptedJury::new(script));
    sandbox.write("papers/minutes.md", SOURCE);
    sandbox.write("draft.md", DRAFT);
    sandbox
}

fn review(sandbox: &Sandbox, more: &[&str]) -> Ran {
    sandbox.run(&[&["review", "draft.md", "--corpus", "papers"], more].concat())
}

pub(crate) fn column(review: &Value, key: &str) -> Value {
    review["claims"].as_array().unwrap().iter().map(|claim| claim[key].clone()).collect()
}

/// While the flag is set, the jurors do not finish their research on the arches.
fn held_desk() -> (Sandbox, Arc<AtomicBool>) {
    let is_held = Arc::new(AtomicBool::new(true));
    let holds = is_held.clone();
    let sandbox = desk(move |cue| {
        let (holds, waits) = (holds.clone(), cue.statement.contains("six"));
        line(cue).once(async move {
            while waits && holds.load(Relaxed) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        })
    });
    (sandbox, is_held)
}

/// While the flag is set, their replies on the arches are no ballots.
fn broken_desk() -> (Sandbox, Arc<AtomicBool>) {
    let is_broken = Arc::new(AtomicBool::new(true));
    let breaks = is_broken.clone();
    let sandbox = desk(move |cue| {
        if cue.statement.contains("six") && breaks.load(Relaxed) {
            Line::Say("Gladly!".into())
        } else {
            line(cue)
        }
    });
    (sandbox, is_broken)
}

fn wait_for_the_arches(sandbox: &Sandbox) {
    while !sandbox.server().jury.calls().iter().any(|cue| cue.statement.contains("six")) {
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_draft_gets_its_verdicts_in_order_and_a_report_with_the_false_one_first() {
    let sandbox = desk(line);
    let reviewed =
        review(&sandbox, &["--json", "--report", "r.html", "--report", "r.csv"]).exits(0).json();
    assert_eq!(column(&reviewed, "result"), json!(["YES", "NO", "UNRESOLVED"]));
    let false_one = &reviewed["claims"][1];
    assert_eq!(false_one["statement"], "The Quillmere Bridge has six arches.");
    assert_eq!(
        (&false_one["place"]["text"], &false_one["why"]["code"]),
        (&"has six arches.".into(), &"REFUTED".into())
    );
    assert_eq!(false_one["quotes"][0]["location"], json!({ "headings": ["Minutes"] }));
    sandbox.run(&["show", false_one["claimId"].as_str().unwrap()]).exits(0).prints(&["NO: "]);

    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    let (html, at) = (read("r.html"), |text| read("r.html").find(text).unwrap());
    assert!(at(r#"id="claim-2""#) < at("The draft") && at("The draft") < at(r#"id="claim-1""#));
    assert!(
        html.contains("minutes.md")
            && html.contains("I think it is lovely.")
            && !html.contains("<script")
    );
    assert_eq!(read("r.csv").lines().count(), 4);

    let said = [
        "NO 2: The Quillmere Bridge has six",
        "3 claims: 1 false, 1 unresolved, 1 supported",
        "boilerplate (1), opinion (1)",
    ];
    review(&sandbox, &["--fail-on", "no"]).exits(1).prints(&said);
    sandbox.write("draft.md", DRAFT.replace("six", "five"));
    review(&sandbox, &["--fail-on", "no"]).exits(0);
    review(&sandbox, &["--fail-on", "unresolved"]).exits(1);
}

#[test]
fn only_what_changed_is_tried_again() {
    let sandbox = desk(line);
    let ids = |more: &[&str]| {
        column(&review(&sandbox, &[more, &["--json"]].concat()).exits(0).json(), "claimId")
    };
    let first = ids(&[]);
    sandbox.write(
        "draft.md",
        format!("{}\n\nThe Quillmere Bridge opened in 1931.", DRAFT.replace("six", "five")),
    );
    let edited = ids(&[]);
    assert_eq!([0, 1, 2].map(|at| edited[at] == first[at]), [true, false, true]);
    assert_eq!((&edited[3], sandbox.claims().len()), (&first[0], 4));
    assert_ne!(ids(&["--fresh"])[0], first[0]);
    sandbox.write("papers/more.txt", "The Quillmere Bridge was widened in 1960.");
    ids(&[]);
    assert_eq!(sandbox.claims().len(), 10);
    let bundles = fs::read_dir(sandbox.path("home/reviews")).unwrap().flatten();
    assert_eq!(
        bundles.filter(|it| it.path().extension().is_some_and(|it| it == "ovreview")).count(),
        4
    );
}

#[test]
fn a_killed_review_carries_on_with_the_claim_that_it_had_opened() {
    let (sandbox, is_held) = held_desk();
    let mut child = sandbox
        .command(&["review", "draft.md", "--corpus", "papers", "--jobs", "1"])
        .spawn()
        .unwrap();
    wait_for_the_arches(&sandbox);
    drop((child.kill(), child.wait()));
    is_held.store(false, Relaxed);
    let reviewed = review(&sandbox, &["--json"]).exits(0).notes(&["1 verdict"]).json();
    assert_eq!(column(&reviewed, "result"), json!(["YES", "NO", "UNRESOLVED"]));
    assert_eq!(sandbox.claims().len(), 3);
}

#[test]
fn neither_the_draft_nor_its_copies_nor_its_reports_are_evidence() {
    let sandbox = desk(line);
    sandbox.write("papers/story.md", DRAFT);
    sandbox.write("papers/story-v1.md", DRAFT.replace("Gazette", "Post"));
    let run = || {
        let reports =
            ["--report", "papers/r.html", "--report", "papers/r.csv", "--out", "papers/r.ovreview"];
        sandbox
            .run(
                &[&["review", "papers/story.md", "--corpus", "papers", "--json"], &reports[..]]
                    .concat(),
            )
            .exits(0)
            .json()
    };
    let (first, second) = (run(), run());
    assert_eq!((&second["searched"], &second["claims"]), (&"minutes.md".into(), &first["claims"]));
    let case =
        sandbox.run(&["show", first["claims"][0]["claimId"].as_str().unwrap(), "--json"]).json();
    assert_eq!(case["excerpted"], json!(["corpus://papers/minutes.md"]));
    sandbox
        .run(&["review", "draft.md", "--corpus", "draft.md"])
        .exits(2)
        .notes(&["never its own evidence"]);
}

#[test]
fn a_claim_that_fails_loses_no_other_and_is_tried_again() {
    let (sandbox, is_broken) = broken_desk();
    let reviewed = review(&sandbox, &["--json", "--out", "r.ovreview"]).exits(3).json();
    assert_eq!(column(&reviewed, "result"), json!(["YES", null, "UNRESOLVED"]));
    assert!(reviewed["claims"][1]["error"].as_str().unwrap().contains("could not finish"));
    sandbox.run(&["audit", "r.ovreview"]).exits(0).prints(&["1 not checked"]);
    is_broken.store(false, Relaxed);
    review(&sandbox, &[]).exits(0).notes(&["2 verdicts"]).prints(&["1 false"]);
}

#[test]
fn an_outage_is_named_and_gives_no_verdict() {
    let sandbox =
        desk(|cue| if cue.model == "scripted-birch" { Line::http(401, "{}") } else { line(cue) });
    review(&sandbox, &["--fail-on", "no"]).exits(3).prints(&["3 not checked", "scripted-birch"]);
    assert!(sandbox.claims().is_empty());
}

#[test]
fn a_host_that_fails_for_a_while_is_waited_for_aloud() {
    let failures = std::sync::atomic::AtomicUsize::new(0);
    let sandbox = desk(move |cue| {
        match cue.task == Task::Research
            && cue.model == "scripted-birch"
            && failures.fetch_add(1, Relaxed) < 7
        {
            true => Line::http(503, "{}"),
            false => line(cue),
        }
    });
    sandbox.write("draft.md", "The Quillmere Bridge opened in 1931.");
    review(&sandbox, &[]).exits(0).notes(&["gets no answer from its host"]);
}

#[test]
fn a_model_says_what_an_unclear_pronoun_means_and_is_asked_once() {
    let sandbox = desk(|cue| {
        if cue.task == Task::Probe {
            Line::Say(r#"{"meant":"the bridge"}"#.into())
        } else {
            line(cue)
        }
    });
    sandbox.write("draft.md", "The council approved the bridge. It opened in 1931.");
    let reviewed = review(&sandbox, &["--json"]).exits(0).json();
    assert_eq!(reviewed["claims"][1]["statement"], "The bridge opened in 1931.");
    let asked = sandbox.server().jury.probes();
    assert_eq!(review(&sandbox, &["--json"]).exits(0).json()["claims"], reviewed["claims"]);
    assert_eq!(sandbox.server().jury.probes(), asked);
}

#[test]
fn a_list_comes_from_standard_input_as_people_save_it() {
    let sandbox = desk(line);
    let mut command = sandbox.command(&["review", "-", "--list", "--corpus", "papers", "--json"]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let list = "\u{feff}It has six arches and opened\r\nthe Quillmere café opened in 1931\r\n";
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&Vec::from_iter(list.encode_utf16().flat_map(u16::to_le_bytes)))
        .unwrap();
    let reviewed = Ran::from(child.wait_with_output().unwrap()).exits(0).json();
    assert_eq!(
        column(&reviewed, "statement"),
        json!(["It has six arches and opened", "the Quillmere café opened in 1931"])
    );
}

#[test]
fn bad_input_is_named_before_any_jury_sits_and_no_file_is_lost() {
    let sandbox = desk(line);
    review(&sandbox, &["--report", "draft.md"]).exits(2).notes(&["is not a report"]);
    review(&sandbox, &["--report", "r.pdf"]).exits(2).notes(&["HTML or CSV"]);
    review(&sandbox, &["--report", "r", "--out", "./r"]).exits(2).notes(&["the same file"]);
    review(&sandbox, &["--out", "papers/minutes.md"]).exits(2).notes(&["is not a review's bundle"]);
    review(&sandbox, &["--dry-run"])
        .exits(0)
        .prints(&["2. The Quillmere Bridge has six arches.", "opinion: I think"]);
    for (name, text, cause) in [
        ("a.md", "Is it not lovely?", "no checkable claim"),
        ("a.pdf", "text", "a.pdf"),
        ("a.rtf", "text", ".docx"),
    ] {
        sandbox.write(name, text);
        sandbox.run(&["review", name, "--corpus", "papers"]).exits(2).notes(&[cause]);
    }
    assert!(!sandbox.path("home/secret.key").exists());
    assert_eq!(fs::read_to_string(sandbox.path("draft.md")).unwrap(), DRAFT);
}
