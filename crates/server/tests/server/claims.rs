//! A claim from its submission to its case file.

use openverdict_audit::Status;
use openverdict_protocol::{Hash, canonical, receipt::Receipt};
use openverdict_trials::{Court, LedgerKind, Line, STATEMENT, Scenario, ScriptedJury, Task};
use serde_json::{Value, json};

use crate::{
    harness::{Server, courts},
    site::{assert_has, html},
};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

async fn hears_a_claim(court: Court) {
    let server = Server::start(court, &Scenario::FourToOne.jury()).await;
    let accepted = server.post("/api/fact-checks", &json!({ "claim": STATEMENT })).await.ok();
    let receipt: Receipt = serde_json::from_value(accepted["receipt"].clone()).unwrap();
    let (id, stores) = (receipt.promise.verification_id, &server.court.stores);
    assert_eq!(accepted["claimId"], json!(id));
    assert_eq!(receipt, receipt.promise.sign(&stores.keys.operator()));

    let claim = server.concluded(id).await;
    let verification = stores.ledger.verification(id).await.unwrap();
    let score = verification.certificate().unwrap().truth_score_bps.unwrap();
    assert_eq!(receipt.promise.submission_hash, verification.terms.submission_hash);
    assert_eq!((&claim["mode"], &claim["state"]), (&json!(1), &json!(10)));
    assert_eq!((&claim["status"], &claim["statement"]), (&json!("NO"), &json!(STATEMENT)));
    assert_eq!(claim["result"]["truthScoreBps"], score);
    assert_eq!(claim["attemptChain"]["status"], "SETTLED");
    assert_eq!(list(&claim["commitments"]).iter().filter(|seat| seat["outcome"] == 2).count(), 4);
    let queued = server.get(&format!("/api/fact-checks/queue/{id}")).await.ok();
    assert_eq!((&queued["status"], &queued["claimId"]), (&json!("LAUNCHED"), &json!(id)));
    let listed = server.get("/api/claims?state=10").await.ok();
    assert_eq!(listed["claims"][0]["result"]["truthScoreBps"], score);

    let report = server.get(&format!("/api/claims/{id}/report")).await.ok();
    assert_eq!(report["label"], "NO");
    assert_eq!(report["truthScore"], f64::from(score) / 100.0);
    assert_eq!(report["evidenceRoot"], claim["evidenceRoots"][0]["root"]);
    assert_eq!((list(&report["agents"]).len(), list(&report["finalRoundVotes"]).len()), (5, 5));
    let agent = &report["agents"][0];
    let run = agent["runId"].as_str().unwrap();
    let proof = server.get(&format!("/api/claims/{id}/runs/{run}/proof")).await.ok();
    let output = &proof["bundle"]["validatedOutput"];
    assert!(agent["reasoning"].as_str().unwrap().contains("told to vote"));
    assert_eq!(output["reasoning"], agent["reasoning"]);
    assert_eq!(proof["outputHash"], json!(canonical::hash(output)));
    assert_eq!(proof["sealedBlobId"], json!(canonical::hash(&proof["sealed"])));
    assert_eq!(proof["runHash"], report["auditBundle"]["runs"][0]["runHash"]);
    let unknown = server.get(&format!("/api/claims/{id}/runs/{}/proof", Hash::ZERO)).await;
    assert_eq!(unknown.error(), (404, "run_not_found", "run"));

    assert!(claim["verification"].is_null());
    let verified = server.get(&format!("/api/claims/{id}?verify=1")).await.ok();
    let expected = json!({
        "status": "VERIFIED",
        "commitmentsRecomputed": true,
        "truthScoreRecomputed": true,
        "evidenceRootsRecomputed": true,
        "issues": [],
    });
    assert_eq!(verified["verification"], expected);
    let case = server.get(&format!("/api/claims/{id}/case")).await;
    assert_eq!(case.header("content-type"), Some("application/zip"));
    let mut audit = openverdict_audit::audit(&case.bytes, &[stores.ledger.origin().key()]).unwrap();
    audit.confirm(Ok(&stores.ledger.excerpt(id).await.unwrap()));
    assert_eq!(audit.status, Status::Verified);
    let page = html(server.get(&format!("/claims/{id}")).await, 200);
    assert_has(&page, &["<title>Verdict NO: ", "<mark>", "What this rests on"]);
    server.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fact_check_ends_in_a_verdict_that_can_be_audited() {
    for court in courts() {
        hears_a_claim(court).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fact_check_ends_in_a_verdict_on_the_sui_simulator() {
    hears_a_claim(LedgerKind::SuiSimulator.court()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_debated_claim_shows_its_turns_and_both_rounds() {
    let server = Server::start(Court::new(), &Scenario::SplitSettled.jury()).await;
    let id = server.submit(STATEMENT).await;
    let claim = server.concluded(id).await;
    let case = server.court.trial(id).await.assert_verified();
    let debate = case.attempts[0].debate.as_ref().unwrap();
    let said: Vec<_> = list(&claim["deliberation"]).iter().map(|turn| &turn["argument"]).collect();
    assert_eq!(said, debate.turns.iter().map(|turn| &turn.argument[..]).collect::<Vec<_>>());
    assert_eq!(claim["debateConvergedAfterExchange"], debate.converged_after_exchange.unwrap());
    assert_eq!((list(&claim["rounds"]).len(), list(&claim["commitments"]).len()), (2, 10));

    let report = server.get(&format!("/api/claims/{id}/report")).await.ok();
    let seats: Vec<_> =
        list(&report["finalRoundVotes"]).iter().map(|it| &it["jurySeatId"]).collect();
    assert_eq!(json!(seats), claim["rounds"][1]["revealedJurySeatIds"]);
    assert_eq!(report["evidenceRoot"], claim["evidenceRoots"][1]["root"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_relaunched_claim_is_found_by_either_id_and_shows_each_attempt() {
    let server = Server::start(Court::new(), &Scenario::VoidThenRelaunch.jury()).await;
    let id = server.submit(STATEMENT).await;
    let claim = server.concluded(id).await;
    let chain = &claim["attemptChain"];
    assert_eq!(chain["previousAttempts"][0]["voidReason"], "PROVIDER_ERROR");
    let second = chain["attemptId"].as_str().unwrap();
    assert_ne!(second, id.to_string());
    assert_eq!(server.get(&format!("/api/claims/{second}")).await.ok(), claim);
    let events = server.get(&format!("/api/claims/{second}/events?snapshot=1")).await.ok();
    assert_eq!(events["events"][0]["claimId"], json!(id));

    let first = server.get(&format!("/api/claims/{id}?attempt=1")).await.ok();
    let void = &first["attemptChain"]["void"];
    assert_eq!((&first["state"], &first["result"]), (&json!(13), &Value::Null));
    assert_eq!(first["attemptChain"]["relaunchedAs"], second);
    assert!(void["message"].as_str().unwrap().contains("a scripted refusal"));
    let failed = list(&first["commitments"]).iter().find(|it| it["jurySeatId"] == void["seatId"]);
    let run = failed.unwrap()["runId"].as_str().unwrap();
    let proof = server.get(&format!("/api/claims/{id}/runs/{run}/proof")).await.ok();
    assert_eq!(proof["failure"]["status"], "PROVIDER_ERROR");
    let report = server.get(&format!("/api/claims/{id}/report?attempt=1")).await.ok();
    assert_eq!((&report["label"], &report["truthScore"]), (&json!("VOIDED"), &Value::Null));
    let third = server.get(&format!("/api/claims/{id}?attempt=3")).await;
    assert_eq!(third.error(), (404, "attempt_not_found", "attempt"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_run_shows_in_the_audit_until_it_is_restored() {
    let server = Server::start(Court::new(), &Scenario::Unanimous.jury()).await;
    let id = server.submit(STATEMENT).await;
    server.concluded(id).await;
    let run = server.lose_first_run(id).await;
    let read = async || {
        let claim = server.get(&format!("/api/claims/{id}?verify=1")).await.ok();
        let report = server.get(&format!("/api/claims/{id}/report")).await.ok();
        (claim["verification"].clone(), report["agents"][0].clone())
    };
    let (audit, agent) = read().await;
    assert_eq!(audit["status"], "INCOMPLETE");
    assert!(!list(&audit["issues"]).is_empty());
    assert_eq!((&agent["outcome"], &agent["reasoning"]), (&json!("YES"), &json!("")));

    server.court.stores.archive.put(&[&run]).await.unwrap();
    let (audit, agent) = read().await;
    assert_eq!(audit["status"], "VERIFIED");
    assert_ne!(agent["reasoning"], "");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_debate_shows_its_turns_before_it_is_frozen() {
    let jury = ScriptedJury::new(|cue| match (cue.task, cue.turn) {
        (Task::Debate, 1..) => Line::Hang,
        _ => Scenario::SplitSettled.line(cue),
    });
    let server = Server::start(Court::new(), &jury).await;
    let path = format!("/api/claims/{}", server.submit(STATEMENT).await);
    let claim = server.until(&path, |claim| claim["deliberation"][4].is_object()).await;
    assert_eq!((&claim["state"], &claim["status"]), (&json!(6), &json!("OPEN")));
    assert!(list(&claim["deliberation"]).iter().all(|turn| turn["status"] == "SPOKEN"));
    assert_eq!(server.get(&format!("{path}/report")).await.ok()["label"], "PENDING");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_that_was_given_up_says_why() {
    let server = Server::start(Court::new(), &Scenario::GaveUp.jury()).await;
    let id = server.submit(STATEMENT).await;
    let claim = server.concluded(id).await;
    assert_eq!((&claim["status"], &claim["result"]), (&json!("GAVE_UP"), &Value::Null));
    assert_eq!(claim["attemptChain"]["gaveUpReason"], "ATTEMPTS_EXHAUSTED");
    assert_eq!(server.get(&format!("/api/claims/{id}/report")).await.ok()["label"], "GAVE_UP");
    assert_eq!(server.get("/api/claims?state=GAVE_UP").await.ok()["claims"][0]["attempt"], 3);
}
