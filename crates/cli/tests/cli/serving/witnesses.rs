//! A court and three witnesses, each a process of its own.

use std::fs;

use openverdict_protocol::log::{TreeHasher, VerifierKey};
use openverdict_trials::Scenario;
use sha2::{Digest, Sha256};

use super::Running;
use crate::sandbox::{CLAIM, EXAMPLE, Sandbox};

/// Starts them, and puts them in the court's configuration in place of any earlier ones.
fn start(court: &Sandbox, homes: &[Sandbox], ledger_key: &str) -> Vec<Running> {
    let mut config = court.server().configuration();
    let mut running = Vec::new();
    for home in homes {
        let args =
            ["witness", "--name", "w.example", "--follow", ledger_key, "--listen", "127.0.0.1:0"];
        let witness = Running::of(home, &mut home.command(&[&args[..], &["--json"]].concat()));
        config += &format!(
            "\n[[witness]]\nkey = {}\nurl = {:?}\n",
            witness.announced["key"], witness.url
        );
        running.push(witness);
    }
    court.write("home/openverdict.toml", config);
    running
}

async fn get(url: String) -> (u16, Vec<u8>) {
    let reply =
        reqwest::Client::builder().no_proxy().build().unwrap().get(url).send().await.unwrap();
    (reply.status().as_u16(), reply.bytes().await.unwrap().into())
}

#[tokio::test(flavor = "multi_thread")]
async fn witnesses_outlast_a_restart_block_no_verdict_and_refuse_a_fork() {
    let (court, homes) =
        (Sandbox::with(Scenario::Unanimous.jury()), [(); 3].map(|()| Sandbox::bare()));
    let key = court.run(&["key"]).exits(0).out.trim().to_owned();
    let mut witnesses = start(&court, &homes, &key);
    court.write("policy", court.run(&["key", "--policy"]).exits(0).out.replace('\n', "\r\n"));
    let audit = |case| court.run(&["audit", case, "--policy", "policy"]);
    let hear =
        |out| court.run(&["check", CLAIM, "--corpus", EXAMPLE, "--json", "--out", out]).exits(0);
    hear("first.ovcase");
    audit("first.ovcase").exits(0).prints(&["log     Witnessed", "time    Witnessed"]);
    court.run(&["backup", "earlier.zip"]).exits(0);

    witnesses.pop();
    hear("second.ovcase").notes(&["has not cosigned"]);
    audit("second.ovcase").exits(0);
    let origin = format!("{:x}", Sha256::digest(format!("openverdict/{key}")));
    court.write("seen", get(format!("{}/{origin}/checkpoint", witnesses[0].url)).await.1);
    court.run(&["audit", "--ledger", "--since", "seen"]).exits(0);

    drop(witnesses);
    let id = hear("third.ovcase").json()["claimId"].take();
    audit("third.ovcase").exits(3).prints(&["no quorum"]);
    let witnesses = start(&court, &homes, &key);
    audit(id.as_str().unwrap()).exits(0);

    drop(witnesses);
    court.configure("");
    audit(id.as_str().unwrap()).exits(0).prints(&["log     Witnessed"]);
    let _witnesses = start(&court, &homes, &key);
    let fork = |args: &[&str]| court.run(&[&["--home", "fork"], args].concat());
    fork(&["restore", "earlier.zip"]).exits(0);
    fs::copy(court.path("home/openverdict.toml"), court.path("fork/openverdict.toml")).unwrap();
    let check = ["check", CLAIM, "--corpus", EXAMPLE, "--out", "fork.ovcase"];
    (0..3).for_each(|_| drop(fork(&check).exits(0)));
    fork(&check).exits(0).notes(&["does not extend"]);
    audit("fork.ovcase").exits(3).prints(&["second history"]);
    fork(&["audit", "--ledger", "--since", "seen"]).exits(1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_gives_a_case_its_cosignatures_once_a_witness_is_back() {
    let (court, homes) = (Sandbox::with(Scenario::Unanimous.jury()), [Sandbox::bare()]);
    let key = court.run(&["key"]).exits(0).out.trim().to_owned();
    drop(start(&court, &homes, &key));
    court.write("policy", court.run(&["key", "--policy"]).exits(0).out);
    let id = court.check(&["--json"]).exits(0).json()["claimId"].take();
    let id = id.as_str().unwrap();
    let server = Running::start(&court, &["serve", "--no-work"]);
    let audit_served = async || {
        court.write("served.ovcase", get(format!("{}/api/claims/{id}/case", server.url)).await.1);
        court.run(&["audit", "served.ovcase", "--policy", "policy"])
    };
    audit_served().await.exits(3);

    // Another process of the court reaches it first.
    let _witnesses = start(&court, &homes, &key);
    court.run(&["export", id]).exits(0);
    audit_served().await.exits(0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_monitor_can_read_the_whole_log_as_tiles() {
    let court = Sandbox::with(Scenario::Unanimous.jury());
    let key = court.run(&["key"]).exits(0).out.trim().to_owned();
    let homes = [Sandbox::bare()];
    let witnesses = start(&court, &homes, &key);
    (0..11).for_each(|_| drop(court.check(&[]).exits(0)));
    let server = Running::start(&court, &["serve", "--no-work"]);
    let tile = async |path: &str| get(format!("{}/tlog/{path}", server.url)).await;

    let note = String::from_utf8(tile("checkpoint").await.1).unwrap();
    let witness: VerifierKey = witnesses[0].announced["key"].as_str().unwrap().parse().unwrap();
    witness.cosignature_in(&note).unwrap();
    let checkpoint = VerifierKey::of_ledger(key.parse().unwrap()).open(&note).unwrap().0;
    let (rest, mut tree) = (checkpoint.size - 256, TreeHasher::default());
    for name in ["000".to_owned(), format!("001.p/{rest}")] {
        let (bundle, mut leaves) = (tile(&format!("tile/entries/{name}")).await.1, Vec::new());
        let mut bytes = &bundle[..];
        while let Some((length, after)) = bytes.split_first_chunk() {
            let entry;
            (entry, bytes) = after.split_at(u16::from_be_bytes(*length).into());
            tree.push(entry);
            leaves.extend(Sha256::digest([&[0], entry].concat()));
        }
        assert_eq!(tile(&format!("tile/0/{name}")).await.1, leaves);
        if tree.size() == 256 {
            assert_eq!(tile("tile/1/000.p/1").await.1, tree.root());
        }
    }
    assert_eq!(tree.root(), checkpoint.root);
    for path in [
        "0/001",
        "0/0",
        "00/000",
        "0/x000/000",
        "0/000.p/0",
        "1/000.p/2",
        "63/000",
        "entries/x999/x999/999",
    ] {
        assert_eq!(tile(&format!("tile/{path}")).await.0, 404, "{path}");
    }
}

#[test]
fn a_bad_policy_witness_or_attestation_is_refused_with_its_cause() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.write("policy", "quorum friends\n");
    sandbox.run(&["audit", "x.ovcase", "--policy", "policy"]).exits(2).notes(&["line 1: friends"]);
    sandbox.write("document", "c0ffee");
    let juror =
        ["juror", "--role", "skeptic", "--model", "scripted-alder", "--manifest", "seat.json"];
    sandbox
        .run(&[&juror[..], &["--attestation", "document"]].concat())
        .exits(2)
        .notes(&["only over https"]);
    sandbox.run(&[&juror[..], &["--corpus", EXAMPLE]].concat()).exits(0);
    let manifest = fs::read_to_string(sandbox.path("seat.json")).unwrap();
    sandbox.write(
        "seat.json",
        manifest.replace(r#""searchProvider""#, r#""attestation": "c0ffee", "searchProvider""#),
    );
    sandbox
        .run(&["admin", "admit", "seat.json", "--staker", "default"])
        .exits(2)
        .notes(&["not a Nitro attestation"]);
    sandbox.configure("[[witness]]\nkey = \"w+00+AA==\"\nurl = \"http://127.0.0.1:1\"");
    sandbox.check(&[]).exits(2).notes(&["Ed25519"]);
}
