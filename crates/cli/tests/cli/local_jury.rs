//! The README's example, with the real local models.

use std::io::Write;

use openverdict_trials::Scenario;

use crate::sandbox::{EXAMPLE, Sandbox};

/// One test, because the weights take gigabytes to hold.
#[test]
fn the_real_local_jury_settles_the_example_and_its_scores_repeat() {
    let sandbox = Sandbox::bare();
    let ran = sandbox.check(&[]);
    if ran.err.contains("could not download") && std::env::var("CI").as_deref() != Ok("true") {
        // The test harness hides what `eprintln!` prints in a test that passes.
        writeln!(std::io::stderr(), "SKIPPED, the real models are missing: {}", ran.err).ok();
        return;
    }
    ran.exits(0).prints(&[
        "YES: ",
        "jurors found it true, quoting",
        "opened to traffic in 1931, after three years",
        "a weak jury",
    ]);
    let roster = sandbox.run(&["seats", "--json"]).exits(0).out;
    assert_eq!(["SmolLM3", "DeBERTa", "MiniLM2"].map(|it| roster.matches(it).count()), [3, 3, 1]);
    sandbox.run(&["audit", "case.ovcase"]).exits(0).prints(&["VERIFIED"]);
    let recompute = ["audit", "case.ovcase", "--recompute", "--corpus", EXAMPLE];
    sandbox.run(&recompute).exits(0).prints(&["No reply and no page rests on the operator"]);
    // A later build must give a release's scores too.
    let release = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/released/0.2.0");
    let [case, policy, corpus] =
        ["local.ovcase", "policy", "corpus"].map(|it| format!("{release}/{it}"));
    sandbox
        .run(&["audit", &case, "--policy", &policy, "--recompute", "--corpus", &corpus])
        .exits(0)
        .prints(&["replies Proved"]);
    sandbox
        .run(&["reexecute", "case.ovcase", "--juror", "1"])
        .exits(0)
        .prints(&["  MATCH", "| Now: "]);

    let others = [
        r#"{"claim": "The Quillmere Bridge is made of steel.", "label": "NO"}"#,
        r#"{"claim": "The Quillmere Bridge cost two million pounds to build.", "label": "UNRESOLVED"}"#,
    ];
    sandbox.write("claims.jsonl", others.join("\n"));
    let figures =
        sandbox.run(&["eval", "claims.jsonl", "--corpus", EXAMPLE, "--json"]).exits(0).json();
    assert_eq!([0, 1].map(|claim| &figures["results"][claim]["result"]), ["NO", "UNRESOLVED"]);

    // Three families, so the local one must sit beside the two hosted ones.
    let mixed = Sandbox::with(Scenario::Unanimous.jury());
    let models = mixed.server().configuration();
    let (two_hosted, _) = models.rsplit_once("[[model]]").unwrap();
    mixed.write(
        "home/openverdict.toml",
        format!("{two_hosted}[[model]]\nid = \"google/flan-t5-base\""),
    );
    mixed.check(&["--verbose"]).exits(0).prints(&["YES: ", "small local models", "hosted models"]);
}

#[test]
fn a_jury_that_cannot_read_criteria_refuses_them_before_any_download() {
    let sandbox = Sandbox::bare();
    let encoders = [
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        "google/flan-t5-base",
        "cross-encoder/nli-MiniLM2-L6-H768",
    ];
    sandbox.write(
        "home/openverdict.toml",
        encoders.map(|id| format!("[[model]]\nid = {id:?}\n")).concat(),
    );
    sandbox
        .check(&["--criteria", "Count only road traffic."])
        .exits(2)
        .notes(&["can read criteria"]);
    assert!(sandbox.claims().is_empty());
}
