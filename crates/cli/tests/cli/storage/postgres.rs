use std::fs;

use openverdict_needs::needs;
use openverdict_postgres_server::Postgres;
use openverdict_trials::Scenario;

use super::{CHECK, URL, first_claim, run_with};
use crate::sandbox::{EXAMPLE, Sandbox};

#[needs(postgres)]
#[test]
fn two_machines_share_one_ledger_once_the_second_has_the_key() {
    let url = Postgres::find().map(|server| server.url()).unwrap();
    let (first, second) = (Sandbox::with(Scenario::Unanimous.jury()), Sandbox::bare());
    let run = |sandbox, args: &[&str]| run_with(sandbox, &[(URL, &url)], args);
    run(&first, &CHECK).exits(0).prints(&["YES: "]);
    assert!(!first.path("home/openverdict.sqlite").exists());

    let key_file = second.path("home/secret.key");
    for command in ["list", "faucet", "init"] {
        run(&second, &[command]).exits(1).notes(&["secret.key is missing; copy it"]);
    }
    assert!(!key_file.exists());
    second.run(&["init"]).exits(0);
    run(&second, &["list"]).exits(1).notes(&["made with another key"]);

    fs::remove_dir_all(second.path("home")).unwrap();
    run(&first, &["backup", "b.zip"]).exits(0).prints(&["Not covered: the PostgreSQL database"]);
    second.run(&["restore", first.path("b.zip").to_str().unwrap()]).exits(0).prints(&["pg_dump"]);
    run(&second, &["audit", &first_claim(run(&second, &["list", "--json"]))]).exits(0);
    run(&second, &["faucet"]).exits(0);
    run(&first, &["audit", "--ledger"]).exits(0);
    assert_eq!(run(&first, &["checkpoint"]).exits(0).out, run(&second, &["checkpoint"]).out);
    for sandbox in [&first, &second] {
        sandbox.run(&["faucet"]).exits(1).notes(&["has its database in PostgreSQL"]);
    }
}

#[needs(postgres)]
#[test]
fn a_folder_with_records_in_sqlite_does_not_start_a_second_log() {
    let url = Postgres::find().map(|server| server.url()).unwrap();
    let (used, unused) = (Sandbox::bare(), Sandbox::bare());
    used.run(&["faucet"]).exits(0);
    run_with(&used, &[(URL, &url)], &["faucet"]).exits(1).notes(&["has its records in SQLite"]);
    unused.run(&["init"]).exits(0);
    unused.write("home/openverdict.toml", "[database]\nurl_env = \"COURT_URL\"");
    unused.run(&["faucet"]).exits(2).notes(&["COURT_URL, which is not set"]);
    run_with(&unused, &[("COURT_URL", &url)], &["faucet"]).exits(0);

    unused.write("home/openverdict.toml", format!("[database]\nurl_env = \"{url}\""));
    assert!(!unused.run(&["faucet"]).exits(2).notes(&["not the URL"]).err.contains(&url));
}

#[needs(postgres)]
#[test]
fn a_backup_moves_a_folder_from_sqlite_to_postgres() {
    let [url, blank] = [(); 2].map(|()| Postgres::find().map(|server| server.url()).unwrap());
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.run(&CHECK).exits(0);
    sandbox.run(&["faucet"]).exits(0);
    sandbox.run(&["backup", "b.zip"]).exits(0);

    let on = |url, home, args: &[&str]| {
        run_with(&sandbox, &[(URL, url)], &[args, &["--home", home]].concat())
    };
    let moved = |args: &[&str]| on(&url, "moved", args);
    moved(&["restore", "b.zip"]).exits(0);
    assert!(!sandbox.path("moved/openverdict.sqlite").exists());
    assert_eq!(moved(&["checkpoint"]).exits(0).out, sandbox.run(&["checkpoint"]).out);
    moved(&["audit", &first_claim(moved(&["list", "--json"]))]).exits(0);
    moved(&["faucet"]).exits(0).prints(&["20 SUI"]);
    moved(&["check", "The bridge is of steel.", "--corpus", EXAMPLE]).exits(0);
    moved(&["audit", "--ledger"]).exits(0);
    moved(&["doctor"]).exits(0);

    on(&url, "again", &["restore", "b.zip"]).exits(2).notes(&["is not empty"]);
    on(&blank, "moved", &["faucet"]).exits(1).notes(&["missing or empty"]);
}
