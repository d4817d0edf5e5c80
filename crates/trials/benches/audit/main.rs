//! Times the audit of a one-round case that unpacks to 1 MB, and of one ten times as large.
//!
//! Each is audited in a process of its own, so that the peak memory is the audit's. Memory and CPU
//! time come from `/proc`, so this needs Linux.

mod page;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    process::{Command, ExitCode},
    time::Instant,
};

use openverdict_audit::{Status, audit, case_file};
use openverdict_engine::{Options, Patience};
use openverdict_protocol::{Hash, beacon::Beacon, juror::Observation};
use openverdict_trials::{Court, STATEMENT, Scenario, ScriptedSources, Trial, submission};
use serde::{Deserialize, Serialize};

const MB: usize = 1_000_000;
const MAX_MS: f64 = 50.0;
const MAX_MEMORY_MB: f64 = 64.0;
/// Ten times the size may cost this many times as much. The margin is for noise.
const MAX_GROWTH: f64 = 12.0;
const PAGES: usize = 4;
const RUNS: usize = 21;
const CHILD_FLAG: &str = "--audit-file";

#[derive(Serialize, Deserialize)]
struct Figures {
    first_ms: f64,
    median_ms: f64,
    cpu_ms: f64,
    peak_mb: f64,
}

fn main() -> ExitCode {
    if let [_, flag, path, key] = &env::args().collect::<Vec<_>>()[..]
        && flag == CHILD_FLAG
    {
        println!("{}", serde_json::to_string(&measure(path, key)).unwrap());
        return ExitCode::SUCCESS;
    }
    let [small, large] = [MB, 10 * MB].map(|size| {
        let trial = case_of(size);
        describe(&trial);
        let figures @ Figures { first_ms, median_ms, cpu_ms, peak_mb } = in_child(&trial);
        println!(
            "  median {median_ms:.1} ms, first {first_ms:.1} ms, CPU {cpu_ms:.1} ms, \
             peak memory {peak_mb:.1} MB"
        );
        figures
    });
    let targets = [
        ("milliseconds for 1 MB", small.median_ms, MAX_MS),
        ("MB of memory for 1 MB", small.peak_mb, MAX_MEMORY_MB),
        ("times the time for 10 MB", large.median_ms / small.median_ms, MAX_GROWTH),
        ("times the memory for 10 MB", large.peak_mb / small.peak_mb, MAX_GROWTH),
    ];
    for (what, found, limit) in targets {
        let mark = if found < limit { "ok  " } else { "MISS" };
        println!("{mark} {found:.1} {what} (under {limit})");
    }
    ExitCode::from(u8::from(targets.iter().any(|(_, found, limit)| found >= limit)))
}

/// A unanimous case that unpacks to at least `size` bytes, and not much more.
fn case_of(size: usize) -> Trial {
    let mut page_bytes = size / PAGES / 4;
    loop {
        let trial = trial_on_pages_of(page_bytes);
        let files = case_file::unzip(&trial.case_file).unwrap();
        match size.checked_sub(files.values().map(Vec::len).sum()) {
            // Each byte of a page also brings a part of a byte of text.
            Some(lacking) => page_bytes += lacking / PAGES * 2 / 3 + 500,
            None => return trial,
        }
    }
}

fn trial_on_pages_of(bytes: usize) -> Trial {
    let pages: Vec<_> = (0..PAGES as u64)
        .map(|n| (format!("https://site-{n}.example/article"), page::page(n, bytes)))
        .collect();
    let pages: Vec<_> = pages.iter().map(|(url, html)| (url.as_str(), html.as_str())).collect();
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().unwrap().block_on(async {
        let mut court = Court::new();
        court.sources = ScriptedSources::of(&pages);
        let (engine, mut options) = (court.engine(&Scenario::Unanimous.jury()), Options::default());
        options.beacon = Some(Beacon::quicknet());
        let item = engine.submit(&submission(STATEMENT), options).await.unwrap();
        engine.settle(&item, Patience::Wait).await.unwrap();
        court.trial(item.verification_id).await
    })
}

fn describe(trial: &Trial) {
    let case = trial.assert_verified();
    let runs = || case.seats().filter_map(|seat| seat.bundle());
    let pages = || runs().flat_map(|run| &run.observations).flat_map(Observation::sources);
    let seals = case.seats().filter_map(|record| Some(record.seat.approval?.sealed_hash));
    let kinds: [(&str, BTreeSet<Hash>); 3] = [
        ("HTML", pages().map(|page| page.content_hash).collect()),
        ("canonical text", pages().map(|page| page.canonical_hash).collect()),
        ("sealed runs", seals.collect()),
    ];
    let mut sizes = BTreeMap::<&str, usize>::new();
    for bytes in case_file::unzip(&trial.case_file).unwrap().values() {
        let kind = kinds.iter().find(|(_, hashes)| hashes.contains(&Hash::of(bytes)));
        *sizes.entry(kind.map_or("ledger and manifests", |kind| kind.0)).or_default() +=
            bytes.len();
    }
    let parts: Vec<_> =
        sizes.iter().map(|(kind, size)| format!("{} kB {kind}", size / 1_000)).collect();
    println!(
        "{} kB unpacked, {} kB zipped: {}",
        sizes.values().sum::<usize>() / 1_000,
        trial.case_file.len() / 1_000,
        parts.join(", ")
    );
}

fn in_child(trial: &Trial) -> Figures {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &trial.case_file).unwrap();
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.arg(CHILD_FLAG).arg(file.path()).arg(trial.ledger_key.to_string());
    let output = output.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn measure(path: &str, key: &str) -> Figures {
    let (file, key) = (fs::read(path).unwrap(), key.parse().unwrap());
    let cpu_ns = || number_in("/proc/self/schedstat", "");
    let time_one = |_| {
        let start = Instant::now();
        assert_eq!(audit(&file, &[key]).unwrap().status, Status::Verified);
        start.elapsed().as_secs_f64() * 1e3
    };
    let before_ns = cpu_ns();
    let mut times: Vec<f64> = (0..RUNS).map(time_one).collect();
    let (first_ms, cpu_ms) = (times[0], (cpu_ns() - before_ns) / 1e6 / RUNS as f64);
    times.sort_by(f64::total_cmp);
    let peak_mb = number_in("/proc/self/status", "VmHWM:") * 1_024.0 / MB as f64;
    Figures { first_ms, median_ms: times[RUNS / 2], cpu_ms, peak_mb }
}

/// The first number after `label`.
fn number_in(path: &str, label: &str) -> f64 {
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let (_, rest) = text.split_once(label).unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}
