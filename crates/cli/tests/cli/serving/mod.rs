//! `serve` and `worker`, as real processes.
#![cfg(unix)]

mod clock;
mod running;
mod witnesses;

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::Duration,
};

use openverdict_needs::needs;
use openverdict_postgres_server::Postgres;
use openverdict_trials::{Line, Scenario, ScriptedJury, Task};
use serde_json::Value;

use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox};

pub(crate) use self::running::Running;

const DATABASE_URL: &str = "OPENVERDICT_DATABASE_URL";

fn assert_no_research_was_repeated(sandbox: &Sandbox) {
    let mut research = sandbox.server().jury.calls();
    research.retain(|call| call.task == Task::Research);
    let distinct: BTreeSet<_> = research.iter().map(|call| call.request_hash).collect();
    assert_eq!(distinct.len(), research.len());
}

#[tokio::test]
async fn a_verdict_comes_through_the_api_and_the_log_is_json_with_no_secret() {
    const TOKEN: &str = "an-operator-token-of-some-length";
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let mut command = Running::command(&sandbox, &["serve", "--json", "--log", "debug"]);
    let mut server = Running::of(&sandbox, command.env("OPENVERDICT_OPERATOR_TOKEN", TOKEN));
    let id = server.submit(CLAIM).await;
    assert_eq!(server.verdict(&id).await, "YES");
    let counted = r#"openverdict_conclusions_total{state="YES"} 1"#;
    server.until("/metrics", |_, metrics| metrics.contains(counted)).await;
    server.signal("INT");
    assert_eq!(server.exit_code(), Some(0));
    sandbox.run(&["audit", &id]).exits(0);

    let log = server.log();
    let events: Vec<Value> =
        log.lines().map(|line| serde_json::from_str(line).expect(&log)).collect();
    assert!(events.iter().any(|it| it["message"] == "concluded" && it["claim"] == id), "{log}");
    let key = std::fs::read_to_string(sandbox.path("home/secret.key")).unwrap();
    assert!(!log.contains(TOKEN) && !log.contains(key.trim().rsplit(':').next().unwrap()));
}

#[tokio::test]
async fn a_hosts_words_stay_on_one_inert_line_of_the_log() {
    let refusal = r#"{"error":{"message":"closed\n\u001b[2J\u202eFORGED"}}"#;
    let sandbox = Sandbox::with(ScriptedJury::new(move |_| Line::http(400, refusal)));
    let mut server = Running::start(&sandbox, &["serve"]);
    server.until("/healthz", |_, _| server.log().contains("FORGED")).await;
    server.signal("TERM");
    assert_eq!(server.exit_code(), Some(0));
    let log = server.log();
    assert!(!log.contains(['\u{1b}', '\u{202e}']));
    assert!(log.lines().all(|line| line.starts_with(char::is_numeric)), "{log}");
}

#[tokio::test]
async fn a_jury_that_sigterm_stops_goes_on_in_the_next_process() {
    let (is_free, (stuck, is_stuck)) = (Arc::new(AtomicBool::default()), mpsc::channel());
    let free = is_free.clone();
    let sandbox = Sandbox::with(ScriptedJury::new(move |cue| {
        if cue.task == Task::Debate && !free.load(Ordering::SeqCst) {
            _ = stuck.send(());
            return Line::Hang;
        }
        Scenario::SplitSettled.line(cue)
    }));
    // Only a handover, and no lease running out, can free the claim in time for its deadlines.
    sandbox.configure("[server]\nlease_seconds = 600");
    let mut first = Running::start(&sandbox, &["serve"]);
    let id = first.submit(CLAIM).await;
    is_stuck.recv_timeout(Duration::from_secs(300)).unwrap();
    first.signal("TERM");
    assert_eq!(first.exit_code(), Some(0), "{}", first.log());

    is_free.store(true, Ordering::SeqCst);
    assert_eq!(Running::start(&sandbox, &["serve"]).verdict(&id).await, "YES");
    assert_no_research_was_repeated(&sandbox);
    sandbox.run(&["audit", &id]).exits(0);
}

#[tokio::test]
async fn an_acknowledged_submission_survives_kill_9() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.configure("[server]\nlease_seconds = 2");
    let mut ids = Vec::new();
    for (args, claim) in
        [(&["serve", "--no-work"][..], "The bridge has a toll."), (&["serve"], CLAIM)]
    {
        assert!(sandbox.server().jury.calls().is_empty());
        ids.push(Running::start(&sandbox, args).submit(claim).await);
    }
    let server = Running::start(&sandbox, &["serve"]);
    for id in ids {
        assert_eq!(server.verdict(&id).await, "YES");
        sandbox.run(&["audit", &id]).exits(0);
    }
}

#[tokio::test]
async fn a_draining_server_answers_and_is_not_ready_until_a_second_signal_ends_it() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let mut server = Running::start(&sandbox, &["serve", "--no-work", "--drain", "600"]);
    assert_eq!(server.get("/readyz").await.0, 200);
    server.signal("TERM");
    server.until("/readyz", |status, body| status == 503 && body.contains("shutting down")).await;
    assert_eq!(server.get("/api/claims").await.0, 200);
    server.signal("TERM");
    assert_eq!(server.exit_code(), Some(1));
}

#[test]
fn no_part_of_a_database_url_that_is_not_understood_is_logged() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let no_socket = sandbox.path("absent");
    let url = format!("postgres:///court?host={}&sslpassword=open-sesame", no_socket.display());
    let ran = Running::command(&sandbox, &["worker"]).env(DATABASE_URL, url).output();
    let log = Ran::from(ran.unwrap()).exits(1).notes(&["PostgreSQL"]).err;
    assert!(!log.contains("open-sesame"), "{log}");
}

#[needs(postgres)]
#[tokio::test]
async fn two_workers_share_a_servers_claims_on_postgres() {
    let postgres = Postgres::find().unwrap();
    let (url, sandbox) = (postgres.url(), Sandbox::with(Scenario::Unanimous.jury()));
    sandbox.configure("[server]\nmax_juries = 1");
    let start =
        |args| Running::of(&sandbox, Running::command(&sandbox, args).env(DATABASE_URL, &url));
    let server = start(&["serve", "--no-work"]);
    let workers = [start(&["worker"]), start(&["worker"])];
    let mut ids = Vec::new();
    for year in 1931..1935 {
        ids.push(server.submit(&CLAIM.replace("1931", &year.to_string())).await);
    }
    for id in &ids {
        assert_eq!(server.verdict(id).await, "YES");
    }
    assert_no_research_was_repeated(&sandbox);
    for mut worker in workers {
        assert_eq!([worker.get("/readyz").await.0, worker.get("/api/claims").await.0], [200, 404]);
        let has_worked = |line: &str| {
            line.strip_prefix("openverdict_model_tokens_total ").is_some_and(|count| count != "0")
        };
        assert!(worker.get("/metrics").await.1.lines().any(has_worked), "{}", worker.log());
        worker.signal("TERM");
        assert_eq!(worker.exit_code(), Some(0));
    }
    let audit = sandbox.command(&["audit", "--ledger"]).env(DATABASE_URL, &url).output();
    Ran::from(audit.unwrap()).exits(0);
    assert!(!sandbox.path("home/openverdict.sqlite").exists());
}

#[test]
fn a_taken_port_and_a_bad_setting_are_named() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    sandbox.run(&["serve", "--listen", &address, "--corpus", EXAMPLE]).exits(2).notes(&[&address]);
    sandbox.configure("[server]\nmax_juries = 0");
    Ran::from(Running::command(&sandbox, &["worker"]).output().unwrap())
        .exits(2)
        .notes(&["max_juries"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_low_limit_on_open_files_is_raised() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let serve = Running::command(&sandbox, &["serve", "--no-work"]);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"ulimit -n 900 && ulimit -S -n 256 && exec "$0" "$@""#]);
    shell.arg(serve.get_program()).args(serve.get_args()).args(["--json", "--home"]);
    let server =
        Running::of(&sandbox, shell.arg(sandbox.path("home")).stdout(std::process::Stdio::piped()));
    assert!(server.log().contains(r#""limit":900"#), "{}", server.log());
}
