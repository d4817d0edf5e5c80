//! A `serve` or `worker` process, and a client of it.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command},
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use serde_json::{Value, json};

use crate::sandbox::{EXAMPLE, Sandbox};

/// Only so that a test which would hang fails instead.
const MAX_POLLS: usize = 6_000;

/// Dropping it kills it.
pub(crate) struct Running {
    child: Child,
    log: PathBuf,
    pub(crate) url: String,
    /// Its first line, if that is JSON.
    pub(crate) announced: Value,
}

impl Running {
    pub(crate) fn command(sandbox: &Sandbox, args: &[&str]) -> Command {
        sandbox.command(&[args, &["--listen", "127.0.0.1:0", "--corpus", EXAMPLE]].concat())
    }

    pub(crate) fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::of(sandbox, &mut Self::command(sandbox, args))
    }

    pub(crate) fn of(sandbox: &Sandbox, command: &mut Command) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let log = sandbox.path(&format!("{}.log", COUNT.fetch_add(1, Ordering::Relaxed)));
        let mut child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = match serde_json::from_str::<Value>(&line) {
            Ok(said) => said["url"].as_str().map(str::to_owned),
            Err(_) => line.trim().strip_prefix("Listening on ").map(str::to_owned),
        };
        let running = Self {
            child,
            log,
            url: url.unwrap_or_default(),
            announced: serde_json::from_str(&line).unwrap_or_default(),
        };
        assert!(running.url.starts_with("http://127.0.0.1:"), "{line}{}", running.log());
        running
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    pub(crate) async fn get(&self, path: &str) -> (u16, String) {
        let response = client().get(format!("{}{path}", self.url)).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }

    /// Asks until the answer is as wanted, and gives its body.
    pub(crate) async fn until(&self, path: &str, is_wanted: impl Fn(u16, &str) -> bool) -> String {
        for _ in 0..MAX_POLLS {
            match self.get(path).await {
                (status, body) if is_wanted(status, &body) => return body,
                _ => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
        panic!("{path} stays {:?}\n{}", self.get(path).await, self.log());
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Value {
        let response = client().post(format!("{}{path}", self.url)).json(&body).send().await;
        response.unwrap().json().await.unwrap()
    }

    pub(crate) async fn delete(&self, path: &str) -> u16 {
        client().delete(format!("{}{path}", self.url)).send().await.unwrap().status().as_u16()
    }

    pub(crate) async fn submit(&self, claim: &str) -> String {
        let accepted = self.post("/api/fact-checks", json!({ "claim": claim })).await;
        accepted["claimId"].as_str().unwrap_or_else(|| panic!("{accepted}")).into()
    }

    /// The claim's status, once that is final.
    pub(crate) async fn verdict(&self, id: &str) -> String {
        let status = |body: &str| {
            serde_json::from_str::<Value>(body).unwrap()["status"].as_str().unwrap().to_owned()
        };
        let has_ended =
            |code, body: &str| code == 200 && !matches!(&*status(body), "QUEUED" | "OPEN");
        status(&self.until(&format!("/api/claims/{id}"), has_ended).await)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn client() -> reqwest::Client {
    static CLIENT: std::sync::OnceLock<reqwest::Client> = std::sync::OnceLock::new();
    // Each test has a runtime of its own, so no connection may be kept.
    let build = || reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
    CLIENT.get_or_init(build).clone()
}
