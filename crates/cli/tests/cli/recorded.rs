//! What real models replied about the example, through `llama-server`, played back by scripted seats.

use openverdict_trials::{Line, ScriptedJury, Task};

use crate::sandbox::Sandbox;

/// One reply on each line.
const LOOP: &str = include_str!("recorded/granite-3.3-8b.jsonl");

#[test]
fn a_real_models_own_research_ends_in_found_quotes() {
    let sandbox = Sandbox::with(ScriptedJury::new(|cue| match cue.task {
        Task::Research => Line::Say(LOOP.lines().nth(cue.turn).unwrap().into()),
        _ => Line::Say("{}".into()),
    }));
    sandbox.check(&["--min-sites", "3"]).exits(0).prints(&["YES: "]);
    let trace = sandbox.run(&["trace", "case.ovcase", "--juror", "1"]).exits(0).out;
    assert_eq!(trace.matches("Quotes \"The Quillmere Bridge opened to traffic in 1931").count(), 3);
    assert!(!trace.contains("sent back") && !trace.contains("Mended"), "{trace}");
}
