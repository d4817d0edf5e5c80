//! Peak memory with ten claims at once, each submitted with five tables of 15 MB.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use serde_json::Value;

use crate::{
    court::{Court, http},
    world::World,
};

const CLAIMS: usize = 10;
const PAGES: usize = 5;
const TARGET_MIB: u64 = 768;

pub(crate) async fn run() -> Result<()> {
    let world = World::start(Duration::ZERO)?;
    let court = Court::new(&world, "")?;
    let (server, started) = (court.serve(&[]).await?, Instant::now());
    let hear = async |claim| {
        let urls: Vec<_> = (0..PAGES).map(|page| world.table_url(claim, page)).collect();
        let id = server.submit_with(claim, &urls).await?;
        server.follow(id).await.map(|()| id)
    };
    let ids = try_join_all((0..CLAIMS).map(hear)).await?;
    let peak = server.peak_resident_mib()?;
    println!("  all certified after {:.1?}, with a peak of {peak} MiB", started.elapsed());

    // A page that was left out costs no memory.
    for id in &ids {
        let report = http()?.get(format!("{}/api/claims/{id}/report", server.url)).send().await?;
        let report: Value = serde_json::from_slice(&report.bytes().await?)?;
        let items = report["evidence"].as_array().map_or(0, Vec::len);
        ensure!(items == PAGES + 1, "{id} has {items} items in evidence");
    }
    // A claim's page audits its whole case.
    http()?.get(format!("{}/claims/{}", server.url, ids[0])).send().await?.error_for_status()?;
    let peak = server.peak_resident_mib()?;
    println!("  {peak} MiB once a claim's page was read (target {TARGET_MIB})");
    ensure!(peak <= TARGET_MIB, "{peak} MiB");
    Ok(())
}
