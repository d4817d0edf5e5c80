//! What a corpus of 500 MB costs a `check`: `cargo bench --bench corpus`, on Linux.
//!
//! The jurors are scripted and answer at once, and the documents are generated. Each figure is for
//! the whole process. The corpus's share of the time is what exceeds a check on three such files.

mod process;

use std::{fs, path::Path, process::Command, time::Duration};

use anyhow::{Result, ensure};
use openverdict_trials::{STATEMENT, Scenario, ScriptedServer};

const FILES: u64 = 10_000;
const FILE_BYTES: usize = 50_000;
const VOCABULARY: f64 = 200_000.0;
const RUNS: usize = 5;
const TARGET: Duration = Duration::from_millis(500);
const TARGET_MIB: u64 = 200;
const TARGET_SHARE: u32 = 20;

fn main() -> Result<()> {
    // The system's temporary folder may be in memory.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = ScriptedServer::start(Scenario::Unanimous.jury());
    fs::write(folder.path().join("scripted.toml"), server.configuration())?;
    let documents = folder.path().join("documents");
    (0..FILES).try_for_each(|file| write(&documents, file, file))?;
    (0..3).try_for_each(|file| write(&folder.path().join("few"), file, file))?;
    let check_on = |corpus: &str| {
        let mut check = Command::new(env!("CARGO_BIN_EXE_openverdict"));
        check.current_dir(folder.path()).env_clear().args(["check", STATEMENT]);
        check.args(["--corpus", corpus, "--home", "home", "--config", "scripted.toml"]);
        process::watch(&mut check).map(|(time, kib)| (time, kib.div_ceil(1_024)))
    };
    let check = || check_on("documents");
    let median = |name: &str, mut runs: Vec<(Duration, u64)>| {
        runs.sort();
        let (time, mib) = (runs[runs.len() / 2].0, runs.iter().map(|it| it.1).max().unwrap_or(0));
        println!("{name}: {time:.2?} and {mib} MiB");
        (time, mib)
    };

    let (full, _) = median("the first check", vec![check()?]);
    let (later, mib) = median("a later one", (0..RUNS).map(|_| check()).collect::<Result<_>>()?);
    let (few, _) =
        median("on three files", (0..RUNS).map(|_| check_on("few")).collect::<Result<_>>()?);
    let later = later.saturating_sub(few);
    println!("so a later one spends {later:.2?} on the corpus");
    let after_change = |file| write(&documents, file, FILES + file).and_then(|()| check());
    let changed = (0..RUNS as u64).map(after_change).collect::<Result<_>>()?;
    let (changed, _) = median("after one file changed", changed);
    println!("that is 1/{:.0} of the first", full.div_duration_f64(changed));
    ensure!(
        later < TARGET && mib < TARGET_MIB,
        "a later check misses {TARGET:?} or {TARGET_MIB} MiB"
    );
    ensure!(changed * TARGET_SHARE < full, "a change costs over 1/{TARGET_SHARE} of the first");
    Ok(())
}

/// Text, Markdown or HTML, whose words are as unevenly used as a language's. The statement's words
/// are among the common ones, so that every search has most of the corpus to rank.
fn write(documents: &Path, file: u64, mut seed: u64) -> Result<()> {
    let known: Vec<_> = STATEMENT.trim_end_matches('.').split(' ').collect();
    let mut word = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let rank = VOCABULARY.powf((seed >> 32) as f64 / f64::from(u32::MAX)) as usize;
        match known.get(rank / 100).filter(|_| rank % 100 == 1) {
            Some(word) => word.to_string(),
            None => spelled(rank),
        }
    };
    let (extension, start) = [("txt", ""), ("md", ""), ("html", "<p>")][file as usize % 3];
    let mut text = String::new();
    while text.len() < FILE_BYTES {
        let mut sentence = |_| format!("A {}.", Vec::from_iter((0..18).map(|_| word())).join(" "));
        text += &format!("{start}{}\n\n", Vec::from_iter((0..5).map(&mut sentence)).join(" "));
    }
    let folder = documents.join(format!("shelf-{}", file % 100));
    fs::create_dir_all(&folder)?;
    Ok(fs::write(folder.join(format!("{file}.{extension}")), text)?)
}

fn spelled(rank: usize) -> String {
    let digits = std::iter::successors(Some(rank), |rest| (*rest >= 50).then_some(rest / 50));
    digits.flat_map(|it| [b"bdfgklmprt"[it % 10], b"aeiou"[it % 50 / 10]]).map(char::from).collect()
}
