//! A data folder, the processes that run on it, and a client of one of them.

use std::{fs, ops::Range, path::PathBuf, process::Stdio, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use openverdict_audit::{Case, Status};
use openverdict_client::{Client, Request};
use openverdict_protocol::{Id, PublicKey, beacon::Escrow, claim::Submission};
use serde::Deserialize;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use crate::{pages, world::World};

pub(crate) const OPERATOR_TOKEN: &str = "a-token-for-the-benchmark-and-nothing-else";

/// As many as a worker runs by default.
pub(crate) const CLIENTS: usize = 64;
const MAX_CASE_BYTES: usize = 16 << 20;
/// Linux counts CPU time in hundredths of a second.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Court {
    folder: TempDir,
    pub(crate) postgres_url: Option<String>,
    /// This build, unless another is measured beside it.
    pub(crate) program: PathBuf,
}

/// Dropping it kills it.
pub(crate) struct Server {
    pub(crate) process: Child,
    pub(crate) client: Client,
    pub(crate) url: String,
    ledger_key: PublicKey,
}

impl Court {
    /// `settings` continues the `[server]` table. All else keeps its default, the escrow included.
    pub(crate) fn new(world: &World, settings: &str) -> Result<Self> {
        // The system's temporary folder may be in memory, where a sync costs nothing.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let config =
            format!("{}[server]\nrate_limit_per_minute = 0\n{settings}", world.configuration());
        fs::write(folder.path().join("openverdict.toml"), config)?;
        Ok(Self { folder, postgres_url: None, program: env!("CARGO_BIN_EXE_openverdict").into() })
    }

    /// All that the data folder holds. Its processes must have ended cleanly, which empties SQLite's log.
    pub(crate) fn stored_bytes(&self) -> Result<u64> {
        let files = fs::read_dir(self.folder.path().join("home"))?;
        files.map(|file| Ok(file?.metadata()?.len())).sum()
    }

    pub(crate) async fn serve(&self, options: &[&str]) -> Result<Server> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Ready {
            url: String,
            ledger_key: PublicKey,
        }

        let mut serve = self.command("serve");
        serve.args(["--listen", "127.0.0.1:0"]).args(options).stdout(Stdio::piped());
        let mut process = serve.spawn()?;
        let mut output = BufReader::new(process.stdout.as_mut().context("no output")?);
        let mut printed = String::new();
        let Ready { url, ledger_key } = loop {
            ensure!(output.read_line(&mut printed).await? > 0, "the server did not start");
            if let Ok(ready) = serde_json::from_str(&printed) {
                break ready;
            }
        };
        Ok(Server { process, client: Client::new(&url)?, url, ledger_key })
    }

    /// Starts a witness of this court's ledger, and puts it in the configuration.
    pub(crate) async fn add_witness(&self, name: &str) -> Result<Child> {
        let run = |args: &[&str]| {
            let mut command = Command::new(&self.program);
            command
                .current_dir(self.folder.path())
                .env_clear()
                .kill_on_drop(true)
                .args(args)
                .stdout(Stdio::piped());
            command
        };
        let key = String::from_utf8(run(&["--home", "home", "key"]).output().await?.stdout)?;
        let mut witness = run(&[
            "--home",
            name,
            "--json",
            "witness",
            "--name",
            name,
            "--follow",
            &key,
            "--listen",
            "127.0.0.1:0",
        ])
        .spawn()?;
        let mut line = String::new();
        BufReader::new(witness.stdout.as_mut().context("no output")?).read_line(&mut line).await?;
        let (said, path) = (
            serde_json::from_str::<serde_json::Value>(&line)?,
            self.folder.path().join("openverdict.toml"),
        );
        fs::write(
            &path,
            format!(
                "{}\n[[witness]]\nkey = {}\nurl = {}\n",
                fs::read_to_string(&path)?,
                said["key"],
                said["url"]
            ),
        )?;
        Ok(witness)
    }

    pub(crate) fn worker(&self) -> Result<Child> {
        Ok(self.command("worker").stdout(Stdio::null()).spawn()?)
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(self.folder.path()).env_clear().kill_on_drop(true);
        command.envs(self.postgres_url.iter().map(|url| ("OPENVERDICT_DATABASE_URL", url)));
        command.args(["--home", "home", "--config", "openverdict.toml", "--json", name]);
        command.args(["--log", "warn"]).env("OPENVERDICT_OPERATOR_TOKEN", OPERATOR_TOKEN);
        command
    }
}

impl Server {
    pub(crate) async fn submit(&self, number: usize) -> Result<Id> {
        self.submit_with(number, &[]).await
    }

    pub(crate) async fn submit_with(&self, number: usize, urls: &[String]) -> Result<Id> {
        let submission = &Submission::new(&pages::statement(number), None, None, urls)?;
        let idempotency_key = &number.to_string();
        let request = Request {
            submission,
            not_before_ms: None,
            evidence_cutoff_ms: None,
            deadline_ms: None,
            idempotency_key,
        };
        Ok(self.client.submit(request).await?.promise.verification_id)
    }

    /// Follows a claim's stream to its certificate.
    pub(crate) async fn follow(&self, id: Id) -> Result<()> {
        let mut events = self.client.events(id, 0);
        while let Some(event) = events.next().await? {
            if event.kind == "claim_finalized" {
                return Ok(());
            }
        }
        bail!("{id} ended without a certificate")
    }

    /// Each client submits a claim, and follows it to its end before it takes another.
    pub(crate) async fn hear(&self, numbers: Range<usize>) -> Result<Vec<Id>> {
        let hear = async |number| {
            let id = self.submit(number).await?;
            self.follow(id).await.map(|()| id)
        };
        stream::iter(numbers).map(hear).buffer_unordered(CLIENTS).try_collect().await
    }

    /// Audits each case, and checks that its jury did all the work that the figures claim. Returns
    /// how many attempts were voided.
    pub(crate) async fn audit(&self, ids: &[Id]) -> Result<usize> {
        let audit = async |&id: &Id| {
            let (file, key) = (self.client.case_file(id, MAX_CASE_BYTES).await?, self.ledger_key);
            let audit =
                tokio::task::spawn_blocking(move || openverdict_audit::audit(&file, &[key]));
            let report = audit.await??;
            ensure!(report.status == Status::Verified, "the case of {id} is {:?}", report.status);
            let case = report.case.context("no case")?;
            check_work(&case).with_context(|| format!("in the case of {id}"))?;
            Ok(case.attempts.len() - 1)
        };
        let voids: Vec<_> = stream::iter(ids).map(audit).buffer_unordered(4).try_collect().await?;
        Ok(voids.into_iter().sum())
    }

    /// The sum of a metric's series.
    pub(crate) async fn metric(&self, name: &str) -> Result<f64> {
        let text = http()?.get(format!("{}/metrics", self.url)).send().await?.text().await?;
        let name = format!("openverdict_{name}");
        let series = text.lines().filter(|line| line.split(['{', ' ']).next() == Some(&name));
        series.map(|line| Ok(line.rsplit(' ').next().unwrap_or_default().parse::<f64>()?)).sum()
    }

    pub(crate) async fn stop(mut self) -> Result<()> {
        let id = self.process.id().context("the server has ended")?;
        Command::new("sh").args(["-c", &format!("kill {id}")]).status().await?;
        ensure!(self.process.wait().await?.success(), "the server did not end cleanly");
        Ok(())
    }

    pub(crate) fn cpu_time(&self) -> Result<Duration> {
        cpu_time(self.process.id().context("the server has ended")?)
    }

    pub(crate) fn peak_resident_mib(&self) -> Result<u64> {
        let id = self.process.id().context("the server has ended")?;
        let status = fs::read_to_string(format!("/proc/{id}/status"))?;
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
        Ok(peak.trim_end_matches("kB").trim().parse::<u64>()?.div_ceil(1_024))
    }
}

pub(crate) fn http() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).build()?)
}

/// In user and kernel mode together.
pub(crate) fn cpu_time(process_id: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{process_id}/stat"))?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(TICK * fields.skip(11).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}

fn check_work(case: &Case) -> Result<()> {
    let rounds = &case.attempts.last().context("no attempt")?.rounds;
    ensure!(rounds.len() == 1 && rounds[0].len() == 5, "it is not one round of five seats");
    for record in &rounds[0] {
        let transcript = record.bundle().and_then(|run| run.transcript.as_ref());
        let transcript = transcript.context("a seat has no transcript")?;
        let work = (transcript.counts.searches, transcript.opened.len());
        ensure!(work == (2, 3), "a seat's searches and pages are {work:?}");
        ensure!(matches!(record.seat.escrow, Some(Escrow::Locked { .. })), "a key has no escrow");
    }
    Ok(())
}
