mod resuming;

use openverdict_protocol::vote::Outcome::{No, Unsure, Yes};
use openverdict_trials::{Line, Scenario, ScriptedJury};
use serde_json::json;

use crate::sandbox::{EXAMPLE, Ran, Sandbox};

const EVAL: [&str; 4] = ["eval", "claims.jsonl", "--corpus", EXAMPLE];
const SAVED_ON_WINDOWS: &str = "\u{feff}\
    {\"claim\": \"The Quillmere Bridge opened in 1931.\", \"label\": \"yes\"}\r\n\r\n\
    {\"claim\": \"The Quillmere Bridge is of steel.\", \"label\": true, \"id\": 7}\r\n\
    {\"Claim\": \"The Quillmere Bridge has a toll.\", \"Label\": \" False \"}\r\n\
    {\"claim\": \"The Quillmere Bridge has a steel deck.\", \"label\": \"NO\"}";

fn sandbox() -> Sandbox {
    Sandbox::with(ScriptedJury::new(|cue| match &cue.statement {
        statement if statement.contains("steel") => Line::Vote(No),
        statement if statement.contains("toll") => Line::Vote(Unsure),
        _ => Line::Vote(Yes),
    }))
}

fn eval(sandbox: &Sandbox, more: &[&str]) -> Ran {
    sandbox.run(&[&EVAL, more].concat())
}

#[test]
fn it_counts_the_decided_and_the_correct_among_them() {
    let sandbox = sandbox();
    sandbox.write("claims.jsonl", SAVED_ON_WINDOWS);
    eval(&sandbox, &["--limit", "2"]).exits(0).notes(&["2/2: NO, labelled YES"]).prints(&[
        "2, 100.0% (34-100)",
        "1, 50.0% (9-91)",
        "scripted-cedar",
    ]);
    let figures = eval(&sandbox, &["--json"]).exits(0).json();
    let counts = ["claims", "decided", "correct", "voidedAttempts", "reused"];
    assert_eq!(json!(counts.map(|key| &figures[key])), json!([4, 3, 2, 0, 2]));
    for key in ["secondsPerClaim", "indexingSeconds", "loadingSeconds"] {
        assert!(figures[key].is_number(), "{key}");
    }
    let calls = sandbox.server().jury.calls().len();
    assert_eq!(figures["usage"]["completionTokens"], 100 * calls);
    assert_eq!(sandbox.claims().len(), 4);
}

#[test]
fn voids_are_blamed_and_the_report_keeps_a_claim_as_text() {
    let sandbox = Sandbox::with(Scenario::by_name());
    let hostile = "The bridge <script>alert(1)</script> is old (VoidThenRelaunch).";
    let claims = [hostile, "The bridge is old (GaveUp)."];
    sandbox.write(
        "claims.jsonl",
        claims.map(|it| json!({ "claim": it, "label": "NO" }).to_string()).join("\n"),
    );
    eval(&sandbox, &["--report", "claims.jsonl"]).exits(2).notes(&["is not a report"]);

    let figures = eval(&sandbox, &["--report", "report.html", "--json"]).exits(3).json();
    let counts = ["claims", "decided", "correct", "voidedAttempts", "gaveUp"];
    assert_eq!(json!(counts.map(|key| &figures[key])), json!([2, 1, 0, 4, 1]));
    assert!(figures["voids"][0]["model"].as_str().unwrap().starts_with("scripted-"));
    eval(&sandbox, &["--report", "report.html"]).exits(3);
    let report = std::fs::read_to_string(sandbox.path("report.html")).unwrap();
    assert!(report.contains("The bridge &lt;script&gt;alert(1)"));
    assert_eq!(report.matches("<svg class=\"plot\"").count(), 2);
    for outside in ["<script", "src=", "href=", "url(", "@import", "NaN"] {
        assert!(!report.contains(outside), "{outside}");
    }
}

#[test]
fn a_bad_line_stops_it_before_any_claim_is_tried() {
    let sandbox = sandbox();
    for (line, cause) in [
        (r#"{"claim": "The bridge is old.", "label": "perhaps"}"#, "\"perhaps\" is not YES"),
        (r#"{"claim": "The bridge is old."}"#, "no \"label\""),
        (r#"{"claim": "Old", "label": "NO"}"#, "3 characters"),
        (r#"{"claim": "The bridge"#, "not a JSON object"),
    ] {
        sandbox.write("claims.jsonl", format!("{SAVED_ON_WINDOWS}\n{line}\n"));
        eval(&sandbox, &[]).exits(2).notes(&["line 6", cause]);
    }
    sandbox.write("claims.jsonl", "\n");
    eval(&sandbox, &[]).exits(2).notes(&["no claims"]);
    sandbox.write("claims.jsonl", r#"[{"claim": "The bridge is old.", "label": "NO"}]"#);
    eval(&sandbox, &[]).exits(2).notes(&["is a JSON array"]);
    assert!(sandbox.claims().is_empty());
}
