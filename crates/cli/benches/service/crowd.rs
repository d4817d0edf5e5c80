//! Peak memory with a thousand juries in flight, and a stream open for each.
//!
//! The gateway is slow, and holds each run's last reply until every run has asked for it. So there
//! is a moment at which all the juries have all their pages and their longest conversations.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};

use crate::{
    court::{CLIENTS, Court},
    world::World,
};

const JURIES: usize = 1_000;
const SEATS: usize = 5 * JURIES;
const CALL: Duration = Duration::from_secs(4);
const TIME_LIMIT: Duration = Duration::from_mins(5);
const TARGET_MIB: u64 = 1_024;

pub(crate) async fn run() -> Result<()> {
    let world = World::start(CALL)?;
    world.hold_answers();
    let settings = format!(
        "max_juries = {JURIES}\nmax_connections_per_client = 10000\n[gateway]\nmax_concurrent_calls = {SEATS}\n"
    );
    let court = Court::new(&world, &settings)?;
    let (server, started) = (court.serve(&[]).await?, Instant::now());

    let submissions = stream::iter(0..JURIES).map(|number| server.submit(number));
    let ids: Vec<_> = submissions.buffered(CLIENTS).try_collect().await?;
    let streams = try_join_all(ids.iter().map(|&id| server.follow(id)));
    let climax = async {
        let all_held = tokio::time::timeout(TIME_LIMIT, world.until_held(SEATS));
        all_held.await.context("the juries were never all in flight")?;
        let juries = server.metric("claims_running").await?;
        let streams = server.metric("event_streams").await?;
        let peak = server.peak_resident_mib()?;
        println!(
            "  after {:.1?}: {juries} juries, {streams} streams, {peak} MiB",
            started.elapsed()
        );
        world.release_answers();
        ensure!(juries.min(streams) >= JURIES as f64, "too few were open at once");
        Ok(())
    };
    tokio::try_join!(streams, climax)?;

    let (peak, elapsed) = (server.peak_resident_mib()?, started.elapsed());
    println!(
        "  all certified after {elapsed:.1?}, with a peak of {peak} MiB (target {TARGET_MIB})"
    );
    let voids = server.audit(&ids).await?;
    println!("  all cases verify; {} model calls, {voids} voided attempts", world.calls());
    ensure!(peak <= TARGET_MIB, "{peak} MiB");
    Ok(())
}
