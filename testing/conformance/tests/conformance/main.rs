//! The Move package against the Rust rules: the same commands must give the same events, heads,
//! coins, stored bytes and abort codes.
//!
//! The expected side is the Sui simulator's court, so this also holds the simulator to the package.
//! `CONFORMANCE_SEED` and `CONFORMANCE_EPISODES` change the random traces, `CONFORMANCE_KEEP` names
//! a folder for the generated Move, and `--nocapture` shows the counts.

mod cast;
mod coverage;
#[allow(dead_code)]
#[path = "../../../../crates/protocol/tests/economy/cast.rs"]
mod economy_cast;
#[allow(dead_code)]
#[path = "../../../../crates/protocol/tests/economy/ledger.rs"]
mod ledger;
mod model;
mod relay;
mod script;
mod scripts;
mod source;
mod tampering;
mod trace;
mod vectors;
mod vm;

use std::{collections::BTreeMap, env, fs};

use openverdict_needs::needs;
use openverdict_node_tools::Node;

use crate::{scripts::SCRIPTED, trace::Trace, vm::Run};

/// The VM refuses to load a package much larger than this.
const STEPS_PER_RUN: usize = 1_500;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

fn modules(traces: &[Trace]) -> BTreeMap<String, String> {
    traces.iter().map(|trace| (trace.name.clone(), source::module(trace))).collect()
}

fn replay(traces: &[Trace]) {
    let Some(node) = Node::find() else { return };
    let steps: usize = traces.iter().map(|trace| trace.steps.len()).sum();
    let refused = || traces.iter().flat_map(|trace| &trace.refused);
    println!(
        "{} traces, {steps} accepted commands, {} refusals after {} replayed commands",
        traces.len(),
        refused().count(),
        refused().map(|refused| refused.after).sum::<usize>(),
    );
    let mut steps = 0;
    let batches = traces.chunk_by(|trace, _| {
        steps += trace.steps.len();
        let has_room = steps < STEPS_PER_RUN;
        steps = if has_room { steps } else { 0 };
        has_room
    });
    batches.for_each(|batch| Run::of(&node, &modules(batch)).assert_passed());
}

/// These alone have the coverage, so that it does not hang on a seed.
#[test]
fn scripted_traces_cover_every_command_event_and_refusal_and_move_agrees() {
    assert_eq!(coverage::gaps(&SCRIPTED), Vec::<String>::new());
    replay(&SCRIPTED);
}

#[test]
fn move_agrees_on_random_traces() {
    replay(&model::traces(setting("CONFORMANCE_SEED", 1), setting("CONFORMANCE_EPISODES", 8)));
}

#[needs(node)]
#[test]
fn move_computes_the_same_hashes_and_reads_the_seal_identity() {
    let node = Node::find().unwrap();
    Run::of(&node, &[("vectors".into(), vectors::module())].into()).assert_passed();
}

#[test]
#[ignore = "needs the reference records"]
fn the_six_vectors_of_the_first_deployment_recompute_in_move() {
    let node = Node::find().unwrap();
    let folder = env::var("OPENVERDICT_REFERENCE_RECORDS").expect("it names their folder");
    let given = fs::read(format!("{folder}/vectors.json")).unwrap();
    let given: [_; 6] = serde_json::from_slice(&given).unwrap();
    Run::of(&node, &[("reference".into(), vectors::reference_module(&given))].into())
        .assert_passed();
}
