use std::{
    collections::BTreeSet,
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::Duration,
};

use openverdict_trials::{Line, Scenario, ScriptedJury, Task};
use serde_json::json;

use super::{EVAL, SAVED_ON_WINDOWS, eval, sandbox};
use crate::sandbox::Sandbox;

#[test]
fn a_killed_run_carries_on_and_asks_nothing_twice() {
    let (is_free, (stuck, is_stuck)) = (Arc::new(AtomicBool::default()), mpsc::channel());
    let free = is_free.clone();
    let sandbox = Sandbox::with(ScriptedJury::new(move |cue| {
        if !cue.statement.contains("of steel") {
            return Scenario::Unanimous.line(cue);
        } else if cue.task == Task::Debate && !free.load(Ordering::SeqCst) {
            let _ = stuck.send(());
            return Line::Hang;
        }
        // Which two seats vote NO depends on the order of their calls, so both must come round.
        let is_research = cue.task == Task::Research;
        if is_research { Scenario::SplitSettled } else { Scenario::Unanimous }.line(cue)
    }));
    sandbox.write("claims.jsonl", SAVED_ON_WINDOWS);
    let mut child = sandbox.command(&[&EVAL[..], &["--limit", "3"]].concat()).spawn().unwrap();
    is_stuck.recv_timeout(Duration::from_secs(300)).unwrap();
    let second = eval(&sandbox, &["--fresh"]);
    child.kill().unwrap();
    child.wait().unwrap();
    second.exits(1).notes(&["another process"]);

    let kept = fs::read_dir(sandbox.path("home/evals")).unwrap().next().unwrap().unwrap().path();
    let cut_short = fs::read_to_string(&kept).unwrap() + r#"{"claim":"The Quill"#;
    fs::write(&kept, cut_short).unwrap();
    is_free.store(true, Ordering::SeqCst);
    let figures = eval(&sandbox, &["--limit", "3", "--json"]).exits(0).json();
    let states = [0, 1, 2].map(|place| &figures["results"][place]);
    assert_eq!(
        json!(states.map(|it| json!([it["reused"], it["time"].is_object(), it["rounds"]]))),
        json!([[true, true, 1], [false, false, 2], [false, true, 1]])
    );
    assert_eq!(
        figures["debate"]["votes"]["wrong"],
        json!({ "right": 2, "wrong": 0, "undecided": 0 })
    );
    assert_eq!(sandbox.claims().len(), 3);
    let mut research = sandbox.server().jury.calls();
    research.retain(|call| call.task == Task::Research);
    let distinct: BTreeSet<_> = research.iter().map(|call| call.request_hash).collect();
    assert_eq!(distinct.len(), research.len());

    let sound = fs::read_to_string(&kept).unwrap();
    for (from, to, cause) in
        [("\"version\":1", "\"version\":2", "version 2"), ("YES", "AYE", "damaged at line 3")]
    {
        fs::write(&kept, sound.replacen(from, to, 1)).unwrap();
        eval(&sandbox, &["--limit", "1"]).exits(2).notes(&[cause, "--fresh"]);
    }
    assert_eq!(eval(&sandbox, &["--limit", "1", "--json", "--fresh"]).exits(0).json()["reused"], 0);
}

#[test]
fn a_claim_that_an_outage_cut_short_is_tried_anew() {
    let is_mended = Arc::new(AtomicBool::default());
    let (mended, has_begun) = (is_mended.clone(), AtomicBool::default());
    // The launch's probes pass, and then the key is refused.
    let sandbox = Sandbox::with(ScriptedJury::new(move |cue| {
        has_begun.fetch_or(cue.task == Task::Research, Ordering::SeqCst);
        if has_begun.load(Ordering::SeqCst) && !mended.load(Ordering::SeqCst) {
            return Line::http(401, "the key has expired");
        }
        Scenario::Unanimous.line(cue)
    }));
    sandbox.write("claims.jsonl", SAVED_ON_WINDOWS);
    eval(&sandbox, &["--limit", "1"]).exits(1).notes(&["HTTP 401", "without --fresh, carries on"]);

    is_mended.store(true, Ordering::SeqCst);
    let figures = eval(&sandbox, &["--limit", "1", "--json"]).exits(0).json();
    assert_eq!(json!(["correct", "gaveUp", "reused"].map(|key| &figures[key])), json!([1, 0, 0]));
    assert_eq!(sandbox.claims().len(), 2);
}

#[test]
fn a_result_is_reused_aloud_and_only_under_the_same_conditions() {
    let sandbox = sandbox();
    let label = |label: &str| {
        sandbox.write(
            "claims.jsonl",
            json!({ "claim": "The bridge is old.", "label": label }).to_string(),
        )
    };
    let run = |more: &[&str]| eval(&sandbox, &[&["--json"], more].concat()).exits(0);
    label("YES");
    let first = run(&[]).json();

    let models = sandbox.server().configuration();
    sandbox.write("warmer.toml", models.replacen("family", "temperature = 1\nfamily", 1));
    assert_eq!(run(&["--config", "warmer.toml"]).json()["reused"], 0);
    assert_eq!(run(&["--min-sites", "2"]).json()["reused"], 0);
    for text in ["The bridge is old.", "The bridge is new."] {
        sandbox.write("note.txt", text);
        assert_eq!(run(&["--corpus", "note.txt"]).json()["reused"], 0);
    }
    // A run that cannot begin must not cost the results that it was to replace.
    sandbox.write("keyed.toml", models.replace("family", "api_key_env = \"NO_SUCH_KEY\"\nfamily"));
    eval(&sandbox, &["--fresh", "--config", "keyed.toml"]).exits(2).notes(&["NO_SUCH_KEY"]);

    label("NO");
    let again = run(&[]).notes(&["timings included: 1 of 1", "--fresh"]).json();
    assert_eq!(json!([again["reused"], first["correct"], again["correct"]]), json!([1, 1, 0]));
    assert_eq!(again["results"][0]["claimId"], first["results"][0]["claimId"]);
    eval(&sandbox, &[]).exits(0).prints(&["timings included"]);
    let report = fs::read_to_string(sandbox.path(again["report"].as_str().unwrap())).unwrap();
    assert!(report.contains("timings included"));
    assert_eq!(sandbox.claims().len(), 5);
}
