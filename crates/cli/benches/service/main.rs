//! The service under load: `cargo bench --bench service [-- PART...]`, on Linux.
//!
//! It drives real `serve` and `worker` processes through the API. The jurors are scripted and the
//! pages invented, so it measures all but the models and the network.

mod court;
mod crowd;
mod failover;
mod heavy;
mod pages;
mod reads;
mod throughput;
mod witnesses;
mod world;

use std::process::ExitCode;

use anyhow::{Result, bail};

const PARTS: [&str; 6] = ["throughput", "witnesses", "crowd", "heavy", "reads", "failover"];

#[tokio::main]
async fn main() -> Result<ExitCode> {
    // Cargo adds `--bench`.
    let named: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let Some(unknown) = named.iter().find(|word| !PARTS.contains(&word.as_str())) {
        bail!("{unknown:?} is no part; name any of {}", PARTS.join(", "));
    }
    let mut status = ExitCode::SUCCESS;
    for part in PARTS.into_iter().filter(|it| named.is_empty() || named.iter().any(|n| n == it)) {
        println!("{part}, with scripted jurors");
        let outcome = match part {
            "throughput" => throughput::run().await,
            "witnesses" => witnesses::run().await,
            "crowd" => crowd::run().await,
            "heavy" => heavy::run().await,
            "reads" => reads::run().await,
            _ => failover::run().await,
        };
        match outcome {
            Ok(()) => println!("{part}: met\n"),
            Err(miss) => {
                println!("{part}: MISSED: {miss:#}\n");
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
