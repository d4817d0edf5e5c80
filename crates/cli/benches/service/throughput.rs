//! One-round verdicts a second and the disk that each takes, from a new data folder, with a gateway
//! that answers at once. If `OPENVERDICT_BASELINE` names another build, that is measured beside it.

use std::{
    env,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use crate::{
    court::{self, Court},
    pages,
    world::World,
};

const CLAIMS: usize = 1_000;
const TARGET: f64 = 20.0;
/// Beside the baseline.
const SPEED_RATIO: f64 = 2.0;
const DISK_RATIO: f64 = 1.0 / 3.0;

struct Figures {
    rate: f64,
    bytes: f64,
}

pub(crate) async fn run() -> Result<()> {
    let baseline = env::var_os("OPENVERDICT_BASELINE").map(std::path::absolute).transpose()?;
    let mut misses = Vec::new();
    for (name, html) in [("one line", pages::one_line as fn(_, _) -> _), ("20 KiB", pages::html)] {
        println!("  pages of {name}");
        let own = measure(html, None).await?;
        misses.extend((own.rate < TARGET).then(|| format!("{:.1} a second on {name}", own.rate)));
        let Some(baseline) = &baseline else { continue };
        let other = measure(html, Some(baseline)).await?;
        let (speed, disk) = (own.rate / other.rate, own.bytes / other.bytes);
        println!(
            "    {speed:.2} times the speed (target {SPEED_RATIO}), {disk:.2} of the disk (target {DISK_RATIO:.2})"
        );
        misses.extend((speed < SPEED_RATIO).then(|| format!("the speed on {name}")));
        misses.extend((disk > DISK_RATIO).then(|| format!("the disk on {name}")));
    }
    ensure!(misses.is_empty(), "{}", misses.join("; "));
    Ok(())
}

async fn measure(html: fn(u64, u64) -> String, baseline: Option<&Path>) -> Result<Figures> {
    let world = World::with_pages(Duration::ZERO, html)?;
    let mut court = Court::new(&world, "")?;
    baseline.inspect(|program| court.program = program.into());
    let server = court.serve(&[]).await?;

    let cpu = || anyhow::Ok((server.cpu_time()?, court::cpu_time(std::process::id())?));
    let (before, started) = (cpu()?, Instant::now());
    let ids = server.hear(0..CLAIMS).await?;
    let (after, elapsed) = (cpu()?, started.elapsed());
    let (peak, voids) = (server.peak_resident_mib()?, server.audit(&ids).await?);
    server.stop().await?;

    let (rate, bytes) =
        (CLAIMS as f64 / elapsed.as_secs_f64(), court.stored_bytes()? as f64 / CLAIMS as f64);
    let build = if baseline.is_some() { "baseline" } else { "this build" };
    println!(
        "    {build}: {rate:.1} verdicts a second, {:.0} kB each, a peak of {peak} MiB",
        bytes / 1e3
    );
    println!(
        "      CPU for each: {:.1?} in the server, {:.1?} in the gateway, sites and clients",
        (after.0 - before.0) / CLAIMS as u32,
        (after.1 - before.1) / CLAIMS as u32
    );
    println!(
        "      all {CLAIMS} cases verify; {} model calls, {voids} voided attempts",
        world.calls()
    );
    Ok(Figures { rate, bytes })
}
