use std::{
    collections::BTreeSet,
    process::{Child, Command},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
};

use openverdict_trials::{Line, Scenario, ScriptedJury, Task};

use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox};

/// A two-round `check` that is stuck in its debate, and the flag that lets the debate go on.
fn stuck_in_debate() -> (Sandbox, Child, Arc<AtomicBool>) {
    let (is_free, (stuck, is_stuck)) = (Arc::new(AtomicBool::default()), mpsc::channel());
    let free = is_free.clone();
    let sandbox = Sandbox::with(ScriptedJury::new(move |cue| {
        if cue.task == Task::Debate && !free.load(Ordering::SeqCst) {
            let _ = stuck.send(());
            return Line::Hang;
        }
        Scenario::SplitSettled.line(cue)
    }));
    let child =
        sandbox.command(&["check", CLAIM, "--corpus", EXAMPLE, "--out", "case.ovcase"]).spawn();
    is_stuck.recv_timeout(std::time::Duration::from_secs(300)).unwrap();
    (sandbox, child.unwrap(), is_free)
}

#[test]
fn a_killed_check_is_resumed_without_asking_again() {
    let (sandbox, mut child, is_free) = stuck_in_debate();
    sandbox.run(&["resume"]).exits(0).notes(&["running in another process"]);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.claims()[0]["state"], "OPEN");
    sandbox.run(&["doctor"]).exits(1).prints(&["run `openverdict resume`"]);

    is_free.store(true, Ordering::SeqCst);
    let verdict = sandbox.run(&["resume", "--json"]).exits(0).json()["resumed"][0].clone();
    assert_eq!((&verdict["result"], &verdict["attempts"]), (&"YES".into(), &1.into()));
    let mut research = sandbox.server().jury.calls();
    research.retain(|call| call.task == Task::Research);
    let distinct: BTreeSet<_> = research.iter().map(|call| call.request_hash).collect();
    assert_eq!(distinct.len(), research.len());
    sandbox.run(&["audit", "case.ovcase"]).exits(0);
    sandbox.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_names_the_way_on_and_a_missing_model_loses_nothing() {
    let (sandbox, child, is_free) = stuck_in_debate();
    let interrupt = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    Ran::from(child.wait_with_output().unwrap()).exits(130).notes(&["openverdict resume"]);

    is_free.store(true, Ordering::SeqCst);
    let warmer = sandbox.server().configuration().replace("family", "temperature = 1\nfamily");
    sandbox.write("warmer.toml", warmer);
    sandbox.run(&["resume", "--config", "warmer.toml"]).exits(1).notes(&["as it was configured"]);
    sandbox.run(&["resume"]).exits(0).prints(&["YES: ", "Round 2"]);
}
