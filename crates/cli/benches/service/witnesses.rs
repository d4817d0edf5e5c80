//! What three witnesses add to a verdict's cost, beside a court that has none.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::{
    court::{self, Court},
    pages,
    world::World,
};

const CLAIMS: usize = 1_500;
const ROUND: usize = 250;
const TARGET: f64 = 1.05;

pub(crate) async fn run() -> Result<()> {
    let world = World::with_pages(Duration::ZERO, pages::html)?;
    let courts = [Court::new(&world, "")?, Court::new(&world, "")?];
    let mut witnesses = Vec::new();
    for name in ["first", "second", "third"] {
        witnesses.push(courts[1].add_witness(name).await?);
    }
    let (servers, mut elapsed) =
        ([courts[0].serve(&[]).await?, courts[1].serve(&[]).await?], [Duration::ZERO; 2]);
    // They take turns, since a shared machine's speed drifts.
    for (round, first) in (0..CLAIMS).step_by(ROUND).enumerate() {
        for at in [round % 2, 1 - round % 2] {
            let started = Instant::now();
            servers[at].hear(first..first + ROUND).await?;
            elapsed[at] += started.elapsed();
        }
    }
    let checkpoint = court::http()?
        .get(format!("{}/tlog/checkpoint", servers[1].url))
        .send()
        .await?
        .text()
        .await?;
    ensure!(checkpoint.contains("\u{2014} first "), "nothing was cosigned");
    let mut cpu = [servers[0].cpu_time()?, servers[1].cpu_time()?];
    for witness in &witnesses {
        cpu[1] += court::cpu_time(witness.id().context("a witness has ended")?)?;
    }
    let ratios = [("time", elapsed), ("CPU, the witnesses' included", cpu)].map(|(name, [without, with])| {
        let ratio = with.div_duration_f64(without);
        let [without, with] = [without, with].map(|it| it / CLAIMS as u32);
        println!("  {name}: {without:.1?} a verdict, and {with:.1?} with witnesses, {ratio:.3} times as much");
        ratio
    });
    ensure!(ratios.iter().all(|it| *it < TARGET), "they add 5% or more");
    Ok(())
}
