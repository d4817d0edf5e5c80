use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use openverdict_engine::DataFolder;
use openverdict_protocol::{
    Hash, Id,
    receipt::{Promise, Receipt},
};
use openverdict_trials::Scenario;
use serde_json::json;

use super::{Court, text};
use crate::{
    mcp::Session,
    sandbox::{CLAIM, EXAMPLE, Sandbox},
    serving::Running,
};

#[test]
fn a_claim_is_submitted_watched_read_and_audited_from_afar() {
    let court = Court::of(Scenario::SplitSettled);
    let submit = ["submit", CLAIM, "--idempotency-key", "once", "--receipt", "r.json", "--json"];
    let accepted = court.trusting(&submit).exits(0).json();
    assert_eq!(court.trusting(&submit).exits(0).json(), accepted);
    court.run(&["submit", "Another claim.", "--idempotency-key", "once"]).exits(2);
    let id = text(&accepted["claimId"]);

    let watched = court.trusting(&["watch", &id, "--json"]).exits(0);
    let verdict = watched.notes(&["Seat 1 searches", "the seats debate", "Round 2"]).json();
    assert_eq!((&verdict["result"], &verdict["rounds"]), (&"YES".into(), &2.into()));
    court.visitor.run(&["audit", &text(&verdict["caseFile"]), "--trust", &court.key]).exits(0);
    assert_eq!(
        court.run(&["list", "--json"]).exits(0).json()["claims"],
        json!(court.operator.claims())
    );
    court.trusting(&["show", &id[..10]]).exits(0).prints(&["YES: ", "Round 2"]);
    court.trusting(&["trace", &id, "--debate"]).exits(0).prints(&["Attempt 1 of 1"]);
    court.trusting(&["receipt", "r.json"]).exits(0).prints(&["KEPT"]);
    for (root, part) in [("", ""), ("/api", ""), ("/api", "/case"), ("/api", "/report")] {
        let url = format!("{}{root}/claims/{id}{part}", court.server.url);
        court.visitor.run(&["audit", &url, "--trust", &court.key]).exits(0).prints(&["VERIFIED"]);
    }
    let own_log = court.operator.run(&["audit", "--ledger", "--json"]).exits(0).json();
    assert_eq!(court.trusting(&["audit", "--ledger", "--json"]).exits(0).json(), own_log);
    court.run(&["export", "--ledger"]).exits(0);
    court.visitor.run(&["audit", "--ledger", "ledger.ovlog", "--trust", &court.key]).exits(0);

    // The server never vouches for itself.
    court.run(&["audit", &id]).exits(3).prints(&["--trust"]);
    court.run(&["audit", "--ledger"]).exits(3);
    court.run(&["watch", &id]).exits(0).notes(&["only the server's word"]);
    let other = Hash::of("another key").to_string();
    court.run(&["submit", CLAIM, "--trust", &other]).exits(1).notes(&["not one that you trust"]);
    assert_eq!(court.operator.claims().len(), 1);
}

#[test]
fn watch_resumes_where_its_connection_was_dropped() {
    let court = Court::of(Scenario::Unanimous);
    let id = text(&court.run(&["submit", CLAIM, "--json"]).exits(0).json()["claimId"]);
    let whole = court.trusting(&["watch", &id]).exits(0);
    let (url, resumed_at) = cutting_proxy(&court.server.url);
    let cut = court.trusting(&["watch", &format!("{url}/claims/{id}")]).exits(0);
    assert_eq!((cut.out, cut.err), (whole.out, whole.err));
    let resumed_at = resumed_at.lock().unwrap();
    assert!(resumed_at.len() > 2 && resumed_at.is_sorted_by(|a, b| a < b), "{resumed_at:?}");
}

#[test]
fn without_a_certificate_the_exit_status_is_that_of_check() {
    let court = Court::of(Scenario::GaveUp);
    assert_eq!(court.trusting(&["check", CLAIM, "--json"]).exits(3).json()["state"], "GAVE_UP");

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(48);
    let later = ["submit", CLAIM, "--json", "--not-before", &soon.to_string()];
    let id = text(&court.run(&later).exits(0).json()["claimId"]);
    court.run(&["watch", &id, "--for", "1s"]).exits(3).notes(&["follows it again"]);
    court.run(&["watch", &Hash::of("no claim").to_string()]).exits(2).notes(&["no such claim"]);
}

#[test]
fn the_cutoff_and_the_start_reach_the_ledger_as_instants() {
    let court = Court::of(Scenario::Unanimous);
    let times =
        ["--not-before", "2021-05-01T12:00Z", "--evidence-cutoff", "2021-05-01T12:00+02:00"];
    court.trusting(&[&["check", CLAIM], &times[..]].concat()).exits(0);
    court.operator.check(&times).exits(0);
    court.run(&["export", "--ledger"]).exits(0);
    let log = std::fs::read_to_string(court.visitor.path("ledger.ovlog")).unwrap();
    for term in [r#""notBeforeMs":1619870400000"#, r#""evidenceCutoffMs":1619863200000"#] {
        assert_eq!(log.matches(term).count(), 2, "{term}");
    }
}

#[test]
fn a_receipt_shows_that_a_claim_was_withheld() {
    let court = Court::of(Scenario::Unanimous);
    let accepted = court.run(&["submit", CLAIM, "--json"]).exits(0).json();
    court.run(&["watch", &text(&accepted["claimId"])]).exits(0);
    let real: Receipt = serde_json::from_value(accepted["receipt"].clone()).unwrap();
    let operator = DataFolder::open(&court.operator.path("home")).unwrap().keys.operator();
    let check = |receipt: Receipt| {
        court.visitor.write("r.json", serde_json::to_vec(&receipt).unwrap());
        court.trusting(&["receipt", "r.json"])
    };
    let unopened = Promise { verification_id: Id([9; 32]), ..real.promise };
    check(unopened.sign(&operator)).exits(3).prints(&["PENDING"]);
    let overdue = Promise { on_ledger_by_ms: unopened.accepted_at_ms - 1, ..unopened };
    check(Receipt { promise: overdue, ..real }).exits(2).notes(&["signature"]);
    let altered = Promise { submission_hash: Hash::ZERO, ..real.promise };
    check(altered.sign(&operator)).exits(1).prints(&["ALTERED"]);
    check(overdue.sign(&operator)).exits(1).prints(&["WITHHELD", "prove this to anyone"]);
    court.run(&["receipt", "r.json"]).exits(2).notes(&["--trust"]);

    // A log with the claim cut out of it proves nothing.
    court.run(&["export", "--ledger"]).exits(0);
    let log = std::fs::read_to_string(court.visitor.path("ledger.ovlog")).unwrap();
    let id = real.promise.verification_id.to_string();
    court.visitor.write(
        "cut.ovlog",
        log.split_inclusive('\n').filter(|it| !it.contains(&id)).collect::<String>(),
    );
    let cut = court.trusting(&["receipt", &text(&accepted["receiptFile"]), "--log", "cut.ovlog"]);
    cut.exits(1).notes(&["the log's audit is"]);
}

#[tokio::test]
async fn a_saved_answer_is_a_receipt_that_can_be_checked_before_any_worker_has_run() {
    let (operator, visitor) = (Sandbox::with(Scenario::Unanimous.jury()), Sandbox::bare());
    let server = Running::start(&operator, &["serve", "--no-work"]);
    let key = operator.run(&["key"]).exits(0).out;
    let answer = server.post("/api/fact-checks", json!({ "claim": CLAIM })).await;
    visitor.write("answer.json", answer.to_string());
    let check = ["receipt", "answer.json", "--trust", key.trim()];
    visitor.run(&[&check[..], &["--server", &server.url]].concat()).exits(3).prints(&["PENDING"]);
    visitor.run(&check).exits(2).notes(&["--server", "--log"]);
    visitor.run(&["key"]).exits(0);
    visitor.run(&check).exits(2).notes(&["--server", "--log"]);
    let audit = ["audit", &text(&answer["claimId"]), "--server", &server.url];
    visitor.run(&audit).exits(2).notes(&["not on the ledger", "QUEUED"]);
}

#[tokio::test]
async fn a_visitor_hears_what_a_claim_waits_for_and_none_of_the_operators_commands() {
    let court = Court::of(Scenario::Unanimous);
    let later = ["submit", CLAIM, "--json", "--not-before"];
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(48);
    let held = court.run(&[&later[..], &[&soon.to_string()]].concat()).exits(0).json();
    let held = text(&held["claimId"]);
    court.server.until(&format!("/api/ledger/verifications/{held}"), |code, _| code == 200).await;
    for (id, awaited) in [(held, "no jury sits before"), (court.ask().await, "can be proposed on")]
    {
        let shown = court.trusting(&["show", &id, "--json"]).exits(0).json();
        let reason = text(&shown["reason"]);
        assert!(reason.contains(awaited) && !reason.contains("openverdict"), "{reason}");
        let watched = court.trusting(&["watch", &id, "--for", "1s", "--json"]).exits(3).json();
        assert_eq!(watched["reason"], reason);
    }
}

#[test]
fn mcp_works_against_a_server() {
    let court = Court::of(Scenario::Unanimous);
    let mut session = Session::start(&court.visitor, &["--server", &court.server.url]);
    let verdict = session.call("check", json!({ "claim": CLAIM, "waitSeconds": 600 }));
    assert_eq!((&verdict["result"], &verdict["ledgerIsTrusted"]), (&"YES".into(), &false.into()));
    assert!(session.progress.iter().any(|step| step.starts_with("Round 1")));
    let case = json!({ "case": verdict["claimId"] });
    assert_eq!(session.call("audit", case.clone())["status"], "INCOMPLETE");
    let trusting = ["--server", &court.server.url, "--trust", &court.key];
    assert_eq!(Session::start(&court.visitor, &trusting).call("audit", case)["status"], "VERIFIED");
}

#[test]
fn what_cannot_work_remotely_says_so_and_sends_nothing() {
    let (sandbox, listener) = (Sandbox::bare(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let remote = |args: &[&str]| sandbox.run(&[args, &["--server", &url]].concat()).exits(2);
    for args in [&["resume"][..], &["admin", "pause"], &["ask", CLAIM], &["stake", "--model", "m"]]
    {
        remote(args).notes(&["cannot be done through a server"]);
    }
    remote(&["check", CLAIM, "--corpus", EXAMPLE]).notes(&["its own --corpus"]);
    remote(&["submit", CLAIM, "--not-before", "2031-05-01T12:00"]).notes(&["with its zone"]);
    sandbox.run(&["submit", CLAIM]).exits(2).notes(&["--server"]);
    sandbox.run(&["list", "--server", "court.example"]).exits(2).notes(&["https://"]);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err() && !sandbox.path("home").exists());
}

/// Passes everything on, but ends each event stream after 8 KiB. Gives each `Last-Event-ID`.
fn cutting_proxy(server: &str) -> (String, Arc<Mutex<Vec<u64>>>) {
    let (listener, seen) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<_>>>::default());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (server, noted) = (server.trim_start_matches("http://").to_owned(), seen.clone());
    let pass = move |mut client: TcpStream| -> std::io::Result<()> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            client.read_exact(&mut byte)?;
            head.extend(byte);
        }
        let head =
            String::from_utf8(head).unwrap().replacen("\r\n", "\r\nconnection: close\r\n", 1);
        let after =
            head.lines().find_map(|line| line.strip_prefix("last-event-id: ")?.parse::<u64>().ok());
        noted.lock().unwrap().extend(after);
        let mut upstream = TcpStream::connect(&server)?;
        upstream.write_all(head.as_bytes())?;
        std::io::copy(&mut upstream.take(after.map_or(u64::MAX, |_| 8 << 10)), &mut client)?;
        client.shutdown(Shutdown::Both)
    };
    thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(pass(client))));
    (url, seen)
}
