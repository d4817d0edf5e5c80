//! One-round verdicts a second and the disk that each takes, from a new data folder, with a gateway
//! that answers at once. If `OPENVERDICT_BASELINE` names another build, that is measured beside it.

use std::{
    env,
    ops::Range,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use openverdict_protocol::Id;

use crate::{
    court::{self, Court, Server},
    pages,
    world::World,
};

const CLAIMS: usize = 1_500;
const ROUND: usize = 500;
const TARGET: f64 = 20.0;
/// Beside the baseline.
const SPEED_RATIO: f64 = 2.0;
const DISK_RATIO: f64 = 1.0 / 3.0;

/// One build, and what its rounds have taken so far.
struct Run {
    name: &'static str,
    world: World,
    court: Court,
    server: Server,
    ids: Vec<Id>,
    elapsed: Duration,
    own_cpu: Duration,
}

pub(crate) async fn run() -> Result<()> {
    let baseline = env::var_os("OPENVERDICT_BASELINE").map(std::path::absolute).transpose()?;
    let mut misses = Vec::new();
    for (name, html) in [("one line", pages::one_line as fn(_, _) -> _), ("20 KiB", pages::html)] {
        println!("  pages of {name}");
        let mut runs = vec![Run::start(html, None).await?];
        if let Some(baseline) = &baseline {
            runs.push(Run::start(html, Some(baseline)).await?);
        }
        // They take turns, since a shared machine's speed drifts.
        for first in (0..CLAIMS).step_by(ROUND) {
            for run in &mut runs {
                run.hear(first..first + ROUND).await?;
            }
        }
        let mut figures = Vec::new();
        for run in runs {
            figures.push(run.finish().await?);
        }
        let (rate, bytes) = figures[0];
        misses.extend((rate < TARGET).then(|| format!("{rate:.1} a second on {name}")));
        let Some((other_rate, other_bytes)) = figures.get(1) else { continue };
        let (speed, disk) = (rate / other_rate, bytes / other_bytes);
        println!(
            "    {speed:.2} times the speed (target {SPEED_RATIO}), {disk:.2} of the disk (target {DISK_RATIO:.2})"
        );
        misses.extend((speed < SPEED_RATIO).then(|| format!("the speed on {name}")));
        misses.extend((disk > DISK_RATIO).then(|| format!("the disk on {name}")));
    }
    ensure!(misses.is_empty(), "{}", misses.join("; "));
    Ok(())
}

impl Run {
    async fn start(html: fn(u64, u64) -> String, baseline: Option<&Path>) -> Result<Self> {
        let world = World::with_pages(Duration::ZERO, html)?;
        let mut court = Court::new(&world, "")?;
        baseline.inspect(|program| court.program = program.into());
        let (server, zero) = (court.serve(&[]).await?, Duration::ZERO);
        let name = if baseline.is_some() { "baseline" } else { "this build" };
        Ok(Self { name, world, court, server, ids: Vec::new(), elapsed: zero, own_cpu: zero })
    }

    async fn hear(&mut self, numbers: Range<usize>) -> Result<()> {
        let own_cpu = || court::cpu_time(std::process::id());
        let (before, started) = (own_cpu()?, Instant::now());
        self.ids.extend(self.server.hear(numbers).await?);
        self.elapsed += started.elapsed();
        self.own_cpu += own_cpu()? - before;
        Ok(())
    }

    /// Audits every case. Gives the verdicts a second, and the bytes of each.
    async fn finish(self) -> Result<(f64, f64)> {
        let Self { name, world, court, server, ids, elapsed, own_cpu } = self;
        let (cpu, peak) = (server.cpu_time()?, server.peak_resident_mib()?);
        let voids = server.audit(&ids).await?;
        server.stop().await?;
        let (rate, bytes) =
            (CLAIMS as f64 / elapsed.as_secs_f64(), court.stored_bytes()? as f64 / CLAIMS as f64);
        println!(
            "    {name}: {rate:.1} verdicts a second, {:.0} kB each, a peak of {peak} MiB",
            bytes / 1e3
        );
        println!(
            "      CPU for each: {:.1?} in the server, {:.1?} in the gateway, sites and clients",
            cpu / CLAIMS as u32,
            own_cpu / CLAIMS as u32
        );
        println!(
            "      all {CLAIMS} cases verify; {} model calls, {voids} voided attempts",
            world.calls()
        );
        Ok((rate, bytes))
    }
}
