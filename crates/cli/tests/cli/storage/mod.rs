//! PostgreSQL, S3, and backups.

mod backup;
mod damage;
mod postgres;
#[cfg(unix)]
mod s3;
#[cfg(unix)]
mod seaweed;

use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox};

const CHECK: [&str; 6] = ["check", CLAIM, "--corpus", EXAMPLE, "--out", "case.ovcase"];
const URL: &str = "OPENVERDICT_DATABASE_URL";

fn run_with(sandbox: &Sandbox, variables: &[(&str, &str)], args: &[&str]) -> Ran {
    sandbox.command(args).envs(variables.iter().copied()).output().unwrap().into()
}

fn first_claim(listed: Ran) -> String {
    listed.exits(0).json()["claims"][0]["claimId"].as_str().unwrap().into()
}
