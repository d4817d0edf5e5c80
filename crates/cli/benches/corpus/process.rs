//! Times a process from outside, on Linux.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

/// The life of a process, and the most memory that it held, in KiB.
pub(crate) fn watch(command: &mut Command) -> Result<(Duration, u64)> {
    let (started, mut peak) = (Instant::now(), None);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak = peak.max(line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok()));
        thread::sleep(Duration::from_millis(10));
    }
    let status = child.wait()?;
    ensure!(status.success(), "the check ended with {status}");
    Ok((started.elapsed(), peak.context("the check's memory could not be read")?))
}
