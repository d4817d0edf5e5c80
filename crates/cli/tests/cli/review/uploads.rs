//! Documents that come with a request: to a server, or from an agent.

use std::{
    fs,
    path::Path,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use super::{
    DRAFT, SOURCE, broken_desk, column, desk, held_desk, line, review, wait_for_the_arches,
};
use crate::{mcp::Session, sandbox::Sandbox, serving::Running};

const OPEN: &str =
    "[server]\npublic_writes = true\ndaily_tokens = 100000000\nrate_limit_per_minute = 0\n";

fn request() -> Value {
    json!({ "draft": { "text": DRAFT }, "sources": [{ "name": "../../secret minutes.pdf", "text": SOURCE }] })
}

async fn start(server: &Running, request: Value) -> String {
    let started = server.post("/api/reviews", request).await;
    started["reviewId"].as_str().unwrap_or_else(|| panic!("{started}")).into()
}

async fn ended(server: &Running, id: &str) -> Value {
    let body =
        server.until(&format!("/api/reviews/{id}"), |_, body| !body.contains("RUNNING")).await;
    serde_json::from_str(&body).unwrap()
}

/// The files under `folder` that hold `text` as it is.
fn holders(folder: &Path, text: &str) -> usize {
    let count = |path: &Path| match fs::read(path) {
        Ok(bytes) => usize::from(String::from_utf8_lossy(&bytes).contains(text)),
        Err(_) => holders(path, text),
    };
    fs::read_dir(folder).into_iter().flatten().map(|entry| count(&entry.unwrap().path())).sum()
}

fn only_upload(sandbox: &Sandbox) -> std::path::PathBuf {
    fs::read_dir(sandbox.path("home/uploads")).unwrap().next().unwrap().unwrap().path()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_is_private_until_its_sender_publishes_it_and_gone_once_deleted() {
    let sandbox = desk(line);
    sandbox.configure(OPEN);
    let server = Running::start(&sandbox, &["serve", "--log", "debug"]);
    let id = start(&server, request()).await;
    let reviewed = ended(&server, &id).await;
    assert_eq!(column(&reviewed, "result"), json!(["YES", "NO", "UNRESOLVED"]));
    assert_eq!(
        reviewed["claims"][1]["quotes"][0]["url"],
        "corpus://sources/secret%20minutes.pdf.md"
    );

    let folder = only_upload(&sandbox);
    let (public_id, claim_id) = (
        folder.file_name().unwrap().to_str().unwrap(),
        reviewed["claims"][1]["claimId"].as_str().unwrap(),
    );
    for path in [
        format!("/api/reviews/{public_id}"),
        format!("/api/reviews/{public_id}/bundle"),
        format!("/reviews/{public_id}"),
        format!("/api/claims/{claim_id}"),
    ] {
        assert_eq!(server.get(&path).await.0, 404, "{path}");
    }
    for path in ["/", "/reviews", "/claims?q=arches", "/api/claims", "/metrics"] {
        assert!(
            !server.get(path).await.1.contains("six arches")
                && !server.get(path).await.1.contains("bridge story"),
            "{path}"
        );
    }
    assert!(
        sandbox.claims().is_empty()
            && !folder.join("sources").exists()
            && !folder.join("ledger").exists()
    );
    assert!(
        ["six arches", "secret minutes", &id[2..]]
            .iter()
            .all(|secret| !server.log().contains(secret))
    );

    assert_eq!(
        server.post(&format!("/api/reviews/{id}/publish"), json!({})).await["publicId"],
        public_id
    );
    assert!(server.get("/reviews").await.1.contains("bridge story"));
    let (_, page) = server.get(&format!("/reviews/{public_id}")).await;
    assert!(page.contains("six") && !page.contains(&id[2..]));
    assert_eq!(server.delete(&format!("/api/reviews/{public_id}")).await, 403);
    assert_eq!(server.delete(&format!("/api/reviews/{id}")).await, 204);
    assert_eq!(server.get(&format!("/reviews/{public_id}")).await.0, 404);
    assert_eq!(holders(&sandbox.path("home"), "six arches"), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_review_outlives_its_server_and_expires_after_its_days() {
    let (sandbox, is_held) = held_desk();
    let server = Running::start(&sandbox, &["serve"]);
    let id = start(&server, request()).await;
    wait_for_the_arches(&sandbox);
    assert_eq!(server.get(&format!("/api/reviews/{id}/bundle")).await.0, 409);
    drop(server);
    is_held.store(false, Relaxed);
    let server = Running::start(&sandbox, &["serve"]);
    assert_eq!(ended(&server, &id).await["state"], "FINISHED");
    drop(server);

    let state =
        fs::File::options().write(true).open(only_upload(&sandbox).join("state.json")).unwrap();
    state.set_modified(SystemTime::now() - Duration::from_hours(8 * 24)).unwrap();
    Running::start(&sandbox, &["serve"])
        .until(&format!("/api/reviews/{id}"), |status, _| status == 404)
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_keeps_to_the_limits_and_is_told_which() {
    let (sandbox, is_held) = held_desk();
    sandbox.configure(&format!("{OPEN}max_review_claims = 3\nmax_reviews = 3"));
    let server = Running::start(&sandbox, &["serve"]);
    let refusal = async |request: Value| {
        server.post("/api/reviews", request).await["message"].as_str().unwrap().to_owned()
    };
    let claims = ["The mill opened in 1931."];
    for (request, cause) in [
        (json!({}), "either draft or claims"),
        (json!({ "draft": { "text": "Is it not lovely?" } }), "no checkable claim"),
        (json!({ "claims": vec![claims[0]; 4] }), "this server takes 3"),
        (
            json!({ "claims": claims, "sources": [{ "name": "a.exe", "base64": "" }] }),
            "a.exe is not named as",
        ),
        (
            json!({ "claims": claims, "sources": [{ "name": "a.pdf", "base64": "!" }] }),
            "not Base64",
        ),
        (json!({ "claims": claims, "sources": vec![json!({ "text": "a" }); 201] }), "at most 200"),
    ] {
        assert!(refusal(request).await.contains(cause), "{cause}");
    }
    let (first, second) = (start(&server, request()).await, start(&server, request()).await);
    assert!(refusal(request()).await.contains("must finish first"));
    is_held.store(false, Relaxed);
    tokio::join!(ended(&server, &first), ended(&server, &second));

    let broken = start(
        &server,
        json!({ "claims": claims, "sources": [{ "name": "a.pdf", "base64": "AAAA" }] }),
    )
    .await;
    let error = ended(&server, &broken).await["error"].to_string();
    assert!(error.contains("a.pdf") && !error.contains("uploads"), "{error}");
    assert!(refusal(request()).await.contains("as many reviews as it may"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_review_counts_toward_the_days_tokens() {
    let sandbox = desk(line);
    sandbox.configure("[server]\ndaily_tokens = 1000");
    let server = Running::start(&sandbox, &["serve"]);
    ended(&server, &start(&server, request()).await).await;
    for _ in 0..600 {
        let refused = server.post("/api/reviews", json!({ "draft": { "text": "Why?" } })).await;
        if refused["error"] == "token_cap_reached" {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("its tokens were not counted");
}

#[test]
fn the_command_sends_its_files_audits_the_answer_and_retries_what_failed() {
    let (sandbox, is_broken) = broken_desk();
    let server = Running::start(&sandbox, &["serve"]);
    let key = sandbox.run(&["key"]).out.trim().to_owned();
    let remote = [
        "--home",
        "client",
        "--server",
        &server.url,
        "--trust",
        &key,
        "--out",
        "r.ovreview",
        "--json",
    ];
    let first = review(&sandbox, &remote).exits(3).json();
    is_broken.store(false, Relaxed);
    let second = review(&sandbox, &remote).exits(0).json();
    assert_eq!(column(&second, "result"), json!(["YES", "NO", "UNRESOLVED"]));
    assert_eq!(second["claims"][0], first["claims"][0]);
    sandbox
        .run(&["audit", "r.ovreview", "--home", "client", "--trust", &key])
        .exits(0)
        .prints(&["a ledger of their own"]);
}

#[test]
fn an_agent_checks_its_answer_against_its_own_context() {
    let (sandbox, is_held) = held_desk();
    let server = Running::start(&sandbox, &["serve"]);
    let sources = json!([{ "name": "context", "text": SOURCE }]);
    for args in [&[][..], &["--server", &server.url]] {
        is_held.store(true, Relaxed);
        let mut session = Session::start(&sandbox, args);
        let waiting =
            session.call("review", json!({ "draft": DRAFT, "sources": sources, "waitSeconds": 0 }));
        assert_eq!((&waiting["finished"], &waiting["total"]), (&false.into(), &3.into()));
        is_held.store(false, Relaxed);
        let done =
            session.call("review", json!({ "reviewId": waiting["reviewId"], "waitSeconds": 600 }));
        assert_eq!(column(&done["untrusted"], "result"), json!(["YES", "NO", "UNRESOLVED"]));
        assert!(
            sandbox.path(done["reportFile"].as_str().unwrap()).exists() && done["refuted"] == 1
        );
        assert_eq!(
            session.call("audit", json!({ "case": done["bundleFile"] }))["status"],
            "VERIFIED"
        );
    }
    let claim = json!({ "claim": "The Quillmere Bridge has five arches.", "sources": sources, "waitSeconds": 600 });
    Session::start(&sandbox, &["--server", &server.url]).refuses(
        "check",
        claim.clone(),
        "give them to `review`",
    );
    let verdict = Session::start(&sandbox, &[]).call("check", claim);
    assert_eq!(verdict["untrusted"]["votes"][0]["quotes"][0]["url"], "corpus://sources/context.md");
}
