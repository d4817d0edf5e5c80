//! What `check` adds to its slowest juror: `cargo bench --bench latency`.
//!
//! Each round starts from nothing: a new data folder on disk, no index and no weather report. The
//! jurors are scripted, behind a loopback gateway that takes a second for every call.

use std::{
    error::Error,
    fs,
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use openverdict_protocol::juror::Bundle;
use openverdict_trials::{Scenario, ScriptedServer};

const ROUNDS: usize = 5;
const TARGET: f64 = 1.1;
const CLAIM: &str = "The Quillmere Bridge opened to traffic in 1931.";
const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/quillmere-bridge");

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        let (claim, juror) = measure()?;
        ratios.push(claim.div_duration_f64(juror));
        println!("claim {claim:.3?}, slowest juror {juror:.3?}");
    }
    ratios.sort_by(f64::total_cmp);
    let median = ratios[ROUNDS / 2];
    println!("ratio: median {median:.3}, worst {:.3}, target {TARGET}", ratios[ROUNDS - 1]);
    Ok(if median <= TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The life of the `check` process, and the longest run in its case.
fn measure() -> Result<(Duration, Duration), Box<dyn Error>> {
    let jury = Scenario::Unanimous.jury().with_delay(Duration::from_secs(1));
    let (server, folder) = (ScriptedServer::start(jury), tempfile::tempdir()?);
    fs::write(folder.path().join("jury.toml"), server.configuration())?;
    let check = |more: &[&str]| {
        let mut check = Command::new(env!("CARGO_BIN_EXE_openverdict"));
        check.current_dir(folder.path()).args(["--home", "home", "--config", "jury.toml"]);
        check.args(["check", CLAIM]).args(more).output()
    };
    // It makes the handshakes, which only a model's first claim waits for.
    check(&["--estimate"])?;

    let started = Instant::now();
    let output = check(&["--corpus", CORPUS, "--out", "case.ovcase"])?;
    let claim = started.elapsed();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }

    let case_file = fs::read(folder.path().join("case.ovcase"))?;
    let case = openverdict_audit::audit(&case_file, &[])?.case.ok_or("no case")?;
    let run_ms = |run: &Bundle| run.audit.completed_at_ms - run.observations[0].started_at_ms;
    let slowest = case.seats().filter_map(|seat| seat.bundle()).map(run_ms).max();
    Ok((claim, Duration::from_millis(slowest.ok_or("no seat voted")?)))
}
