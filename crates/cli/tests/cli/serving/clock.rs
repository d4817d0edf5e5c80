//! A system clock that leaps, by libfaketime. The monotonic clock stays true, as in a real leap.

use std::{fs, process::Command};

use openverdict_needs::needs;
use openverdict_trials::Scenario;

use super::Running;
use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox};

const OFFSET_FILE: &str = "offset";

/// Such as `+2d`. Every process that is [`faked`] sees it at once.
fn set_clock(sandbox: &Sandbox, offset: &str) {
    sandbox.write("next-offset", offset);
    fs::rename(sandbox.path("next-offset"), sandbox.path(OFFSET_FILE)).unwrap();
}

fn faked(sandbox: &Sandbox, mut command: Command) -> Command {
    let library =
        Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output();
    command.env("LD_PRELOAD", Ran::from(library.unwrap()).exits(0).out.trim());
    command.env("FAKETIME_TIMESTAMP_FILE", sandbox.path(OFFSET_FILE));
    command.envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")]);
    command
}

fn run_at(sandbox: &Sandbox, offset: &str, args: &[&str]) -> Ran {
    set_clock(sandbox, offset);
    faked(sandbox, sandbox.command(args)).output().unwrap().into()
}

/// A false answer, which can be challenged for a day.
fn proposed(sandbox: &Sandbox) -> String {
    for account in ["default", "rival"] {
        sandbox.run(&["faucet", "--as", account]).exits(0);
    }
    let propose =
        ["propose", CLAIM, "--outcome", "no", "--window", "24h", "--corpus", EXAMPLE, "--json"];
    sandbox.run(&[&propose[..], &["--appeal-window", "0"]].concat()).exits(0).json()["claimId"]
        .as_str()
        .unwrap()
        .into()
}

fn assert_can_be_challenged(sandbox: &Sandbox, id: &str) {
    sandbox.run(&["settle", id]).exits(3).prints(&["can be challenged until"]);
    let challenge = ["challenge", id, "--reason", "It did.", "--as", "rival", "--json"];
    assert_eq!(sandbox.run(&challenge).exits(0).json()["result"], "YES");
    sandbox.run(&["audit", id]).exits(0);
}

#[needs(faketime)]
#[tokio::test]
async fn a_running_server_signs_nothing_on_a_leap() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let id = proposed(&sandbox);
    set_clock(&sandbox, "+0");
    let server =
        Running::of(&sandbox, &mut faked(&sandbox, Running::command(&sandbox, &["serve"])));
    server.until("/readyz", |status, _| status == 200).await;

    set_clock(&sandbox, "+2d");
    assert_eq!(server.verdict(&server.submit("The bridge is of steel.").await).await, "YES");
    let (status, why) = server.get("/readyz").await;
    assert!(status == 503 && why.contains("clock has leapt"), "{status} {why}");
    set_clock(&sandbox, "+0");
    assert_eq!(server.get("/readyz").await.0, 200);
    drop(server);

    assert_can_be_challenged(&sandbox, &id);
    let log = sandbox.run(&["audit", "--ledger", "--json"]).exits(0).json();
    assert_eq!(log["clockSteps"], serde_json::json!([]));
}

#[needs(faketime)]
#[tokio::test]
async fn a_folder_from_the_future_carries_on_with_the_step_on_record() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let id = proposed(&sandbox);
    run_at(&sandbox, "+1y", &["check", "The bridge is of steel.", "--corpus", EXAMPLE]).exits(0);
    sandbox.run(&["doctor"]).exits(1).prints(&["the next entry records the step back"]);

    sandbox.check(&[]).exits(0).prints(&["YES: "]);
    assert_can_be_challenged(&sandbox, &id);
    let server = Running::start(&sandbox, &["serve"]);
    assert_eq!(server.verdict(&server.submit("The bridge is long.").await).await, "YES");
    sandbox.run(&["audit", "--ledger"]).exits(0).prints(&["Its clock was set back from"]);
    sandbox.run(&["doctor"]).exits(0);
}

#[needs(faketime)]
#[test]
fn a_command_from_the_past_ends_no_window() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let id = proposed(&sandbox);
    run_at(&sandbox, "-1y", &["faucet"]).exits(0);
    assert_can_be_challenged(&sandbox, &id);
    sandbox.run(&["audit", "--ledger"]).exits(0);
}
