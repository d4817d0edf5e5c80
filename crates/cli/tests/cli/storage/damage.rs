//! A data folder that has lost its database, or part of it.

use std::fs;

use openverdict_database::{Database, params};
use openverdict_trials::Scenario;

use crate::sandbox::{CLAIM, Sandbox};

const DATABASE: &str = "home/openverdict.sqlite";

fn remove_database(sandbox: &Sandbox) {
    for ending in ["", "-wal", "-shm"] {
        _ = fs::remove_file(sandbox.path(&format!("{DATABASE}{ending}")));
    }
}

#[test]
fn a_key_whose_database_is_lost_empty_or_old_starts_no_second_history() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.run(&["faucet"]).exits(0);
    let old = sandbox.path("old.sqlite");
    Database::open(&sandbox.path(DATABASE)).unwrap().copy_to(&old).unwrap();
    sandbox.run(&["faucet"]).exits(0);
    sandbox.run(&["backup", "b.zip"]).exits(0);

    for (left, cause) in [
        (None, "missing or empty"),
        (Some(Vec::new()), "missing or empty"),
        (fs::read(old).ok(), "signed entries that its database lacks"),
    ] {
        remove_database(&sandbox);
        left.inspect(|bytes| sandbox.write(DATABASE, bytes));
        // The first refusal must leave nothing behind that would let the second pass.
        for command in ["faucet", "list", "faucet"] {
            sandbox.run(&[command]).exits(1).notes(&[cause, "Restore", "new key"]);
        }
    }
    sandbox.run(&["restore", "b.zip", "--home", "mended"]).exits(0);
    sandbox.run(&["faucet", "--home", "mended"]).exits(0).prints(&["30 SUI"]);
}

#[test]
fn one_changed_byte_fails_doctor_backup_and_restore() {
    for (table, column, kind, found) in [
        ("blobs", "bytes", "BLOB", "stored pages or runs are damaged"),
        ("ledger_entries", "body", "BLOB", "the ledger is damaged"),
        ("ledger_entries", "chain", "BLOB", "misfiled"),
        ("ledger_claims", "content_hash", "BLOB", "misfiled"),
        ("ledger_tree", "hash", "BLOB", "its tree does not follow"),
        ("ledger_books", "line", "TEXT", "its balances do not follow"),
    ] {
        let sandbox = Sandbox::with(Scenario::Unanimous.jury());
        sandbox.check(&[]).exits(0);
        sandbox.run(&["faucet"]).exits(0);
        let changed = Database::open(&sandbox.path(DATABASE)).unwrap().write(|tx| {
            let last = format!(
                "SELECT rowid, CAST({column} AS BLOB) FROM {table} ORDER BY rowid DESC LIMIT 1"
            );
            let (row, mut bytes): (u64, Vec<u8>) = tx.one(&last, params![])?;
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            let change =
                format!("UPDATE {table} SET {column} = CAST(?1 AS {kind}) WHERE rowid = ?2");
            tx.execute(&change, params![bytes, row])
        });
        assert_eq!(changed.unwrap(), 1);
        _ = fs::remove_file(sandbox.path("home/latest-checkpoint"));
        sandbox.run(&["doctor"]).exits(1).prints(&[found, "restore a backup"]);
        sandbox.run(&["backup", "b.zip"]).exits(1).notes(&[found, "an earlier backup"]);
        sandbox.run(&["restore", "b.zip", "--home", "copy"]).exits(1).notes(&[found]);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_whose_database_is_taken_away_accepts_nothing_more() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let server = crate::serving::Running::start(&sandbox, &["serve", "--no-work"]);
    server.submit(CLAIM).await;
    fs::rename(sandbox.path(DATABASE), sandbox.path("moved.sqlite")).unwrap();
    let (status, why) = server.get("/readyz").await;
    assert!(status == 503 && why.contains("moved or deleted"), "{status} {why}");
    let refusal = server.post("/api/fact-checks", serde_json::json!({ "claim": CLAIM })).await;
    assert_eq!(refusal["error"], "unavailable");
}

#[test]
fn a_case_file_is_audited_whatever_state_the_data_folder_is_in() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let verdict = sandbox.check(&["--json"]).exits(0).json();
    let trusting = ["audit", "case.ovcase", "--trust", verdict["ledgerKey"].as_str().unwrap()];

    // Unlike a read-only file, a folder in its place stops root too.
    remove_database(&sandbox);
    fs::create_dir(sandbox.path(DATABASE)).unwrap();
    sandbox.run(&["audit", "case.ovcase"]).exits(0);
    fs::remove_file(sandbox.path("home/secret.key")).unwrap();
    sandbox.run(&trusting).exits(0);
    sandbox.run(&["audit", "case.ovcase"]).exits(3).prints(&["not signed by a key that you trust"]);
}
