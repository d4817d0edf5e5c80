use std::{
    io::{BufRead, BufReader},
    process::Child,
};

use openverdict_trials::{SCRIPTED_MODELS, Scenario};

use crate::sandbox::{EXAMPLE, Sandbox};

const NO_BEACON: &str = "[beacon]\nenabled = false\n";
const SEAT: [&str; 9] = [
    "--home",
    "seat",
    "juror",
    "--role",
    "skeptic",
    "--model",
    SCRIPTED_MODELS[0].0,
    "--corpus",
    EXAMPLE,
];

/// A seat waits for ever, so a failed test must not leave it behind.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

fn sandbox(scenario: Scenario) -> Sandbox {
    let sandbox = Sandbox::with(scenario.jury());
    sandbox.configure(NO_BEACON);
    sandbox.write("seat/openverdict.toml", sandbox.server().configuration());
    sandbox
}

#[test]
fn a_seat_in_another_process_is_admitted_staked_and_sits_through_a_debate() {
    let sandbox = sandbox(Scenario::SplitSettled);
    let manifest = [&SEAT[..], &["--manifest", "seat.json"]].concat();
    sandbox.run(&manifest).exits(0).prints(&["admin admit seat.json", "stake --seat seat.json"]);
    sandbox.run(&["faucet", "--as", "backer"]).exits(0);
    sandbox.run(&["admin", "admit", "seat.json", "--staker", "backer"]).exits(0);
    sandbox.run(&["stake", "--seat", "seat.json", "--as", "backer"]).exits(0);

    let serve = [&SEAT[..], &["--court", "home", "--claims", "1", "--json"]].concat();
    let mut seat = Running(sandbox.command(&serve).spawn().unwrap());
    let mut notes = BufReader::new(seat.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(notes.any(|line| line.contains("is waiting to be drawn")));
    // It is on about half of the juries.
    let mut checks = (0..40).map(|_| sandbox.check(&["--json", "--verbose"]).exits(0));
    let verdict = checks.find(|ran| ran.err.contains("INDEPENDENT")).unwrap().json();
    assert_eq!((&verdict["result"], &verdict["attempts"]), (&"YES".into(), &1.into()));

    let notes = notes.collect::<Vec<_>>().join("\n");
    assert!(notes.contains("spoke in the debate") && notes.contains("in round 2"), "{notes}");
    let served: serde_json::Value = serde_json::from_reader(seat.0.stdout.take().unwrap()).unwrap();
    assert_eq!(served["served"][0], verdict["claimId"]);
    assert!(seat.0.wait().unwrap().success());
    sandbox.run(&["audit", "case.ovcase"]).exits(0);
}

#[test]
fn a_seat_needs_one_model_a_court_and_a_folder_of_its_own() {
    let sandbox = sandbox(Scenario::Unanimous);
    let unnamed = [&SEAT[..5], &["--manifest", "seat.json"]].concat();
    sandbox.run(&unnamed).exits(2).notes(&["--model", SCRIPTED_MODELS[1].0]);
    sandbox
        .run(&[&unnamed[..], &["--model", "other"]].concat())
        .exits(2)
        .notes(&["not configured"]);
    sandbox.run(&SEAT).exits(2).notes(&["--manifest"]);
    let serve = [&SEAT[..], &["--court", "home"]].concat();
    sandbox.run(&serve).exits(2).notes(&["holds no ledger"]);
    sandbox.run(&["faucet"]).exits(0);
    sandbox.run(&serve[2..]).exits(2).notes(&["operator's own data folder"]);
}
