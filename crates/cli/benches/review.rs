//! A review against as many checks, and against one ten times as long: `cargo bench --bench review`.
//!
//! The jurors are scripted and answer at once, so all of the time is OpenVerdict's own.

use std::{error::Error, fs, process::ExitCode, time::Instant};

use openverdict::{CheckOptions, Court, Draft, Setup, Submission};
use openverdict_trials::{Scenario, ScriptedServer};

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/quillmere-bridge");
const MOST_OF_CHECKS: f64 = 1.0;
const MOST_GROWTH: f64 = 11.0;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[tokio::main]
async fn main() -> Outcome<ExitCode> {
    let [checks, short, long] =
        [seconds(20, false).await?, seconds(20, true).await?, seconds(200, true).await?];
    println!("20 checks {checks:.2} s, a review of 20 {short:.2} s, and of 200 {long:.2} s");
    println!(
        "{:.2} of the checks (at most {MOST_OF_CHECKS}); {:.1} times as long at 200 (at most {MOST_GROWTH})",
        short / checks,
        long / short
    );
    let is_met = short / checks <= MOST_OF_CHECKS && long / short <= MOST_GROWTH;
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// On a new data folder, after one claim has warmed it.
async fn seconds(claims: usize, is_review: bool) -> Outcome<f64> {
    let (server, home) = (ScriptedServer::start(Scenario::Unanimous.jury()), tempfile::tempdir()?);
    fs::write(home.path().join("openverdict.toml"), server.configuration())?;
    let (court, options) =
        (Court::open(&Setup::new(home.path())).await?, CheckOptions::corpus([CORPUS]));
    let check = async |statement: &str| -> Outcome<usize> {
        let summary = court.check(&Submission::new(statement, None, None, &[])?, &options).await?;
        Ok(summary.result.is_some().into())
    };
    check("The Quillmere Bridge is made of stone.").await?;
    let statements: Vec<_> = (0..claims)
        .map(|at| format!("The Quillmere Bridge opened to traffic in {}.", 1700 + at))
        .collect();
    let (started, mut decided) = (Instant::now(), 0);
    if is_review {
        let reviewed = court.review(&Draft::of_text(&statements.join(" "))?, &options).await?;
        fs::write(home.path().join("report.html"), reviewed.html())?;
        decided = reviewed.review.claims.len() - reviewed.review.count(None);
    } else {
        for statement in &statements {
            decided += check(statement).await?;
        }
    }
    if decided == claims {
        Ok(started.elapsed().as_secs_f64())
    } else {
        Err("a claim got no verdict".into())
    }
}
