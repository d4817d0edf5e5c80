//! The crate as a Rust program uses it.

use std::sync::{Arc, Mutex};

use openverdict::{CheckOptions, ClaimState, Court, Progress, Setup, Status, Submission, Verdict};
use openverdict_trials::Scenario;

use crate::sandbox::{CLAIM, EXAMPLE, Sandbox};

async fn court(sandbox: &Sandbox) -> Court {
    Court::open(&Setup::new(sandbox.path("home"))).await.unwrap()
}

fn claim(statement: &str) -> Submission {
    Submission::new(statement, None, None, &[]).unwrap()
}

#[tokio::test]
async fn a_program_gets_the_summary_that_the_command_shows() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let court = court(&sandbox).await;
    let summary = court.check(&claim(CLAIM), &CheckOptions::corpus([EXAMPLE])).await.unwrap();
    assert_eq!((summary.result, summary.state), (Some(Verdict::Yes), Some(ClaimState::Yes)));

    let case_file = summary.case_file.clone().unwrap();
    let report = court.audit(&case_file, &[]).await.unwrap();
    assert_eq!(report.certificate(), summary.certificate.as_ref());
    let mut shown = sandbox.run(&["show", &case_file, "--json"]).exits(0).json();
    shown["caseFile"] = case_file.clone().into();
    assert_eq!(shown.as_object_mut().unwrap().remove("auditStatus").unwrap(), "VERIFIED");
    assert_eq!(shown, serde_json::to_value(&summary).unwrap());

    let stranger = self::court(&Sandbox::bare()).await;
    assert_eq!(stranger.audit(&case_file, &[]).await.unwrap().status, Status::Incomplete);
    let trusting = stranger.audit(&case_file, &[court.ledger_key()]).await.unwrap();
    assert_eq!(trusting.status, Status::Verified);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_court_hears_several_claims_at_once() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let (court, mut checks) = (Arc::new(court(&sandbox).await), tokio::task::JoinSet::new());
    for number in 0..3 {
        let (court, claim) = (court.clone(), claim(&format!("{CLAIM} ({number})")));
        checks.spawn(async move { court.check(&claim, &CheckOptions::corpus([EXAMPLE])).await });
    }
    for summary in checks.join_all().await {
        assert_eq!(summary.unwrap().result, Some(Verdict::Yes));
    }
    assert_eq!(sandbox.claims().len(), 3);
}

#[tokio::test]
async fn warnings_reach_the_caller_and_mistakes_are_told_from_failures() {
    let (sandbox, warnings) =
        (Sandbox::with(Scenario::Unanimous.jury()), Arc::new(Mutex::new(String::new())));
    sandbox.write("papers/notes.txt", CLAIM);
    sandbox.write("papers/broken.pdf", "not a PDF");
    let heard = warnings.clone();
    let setup = Setup::new(sandbox.path("home")).on_progress(move |progress| {
        if let Progress::Warning(text) = progress {
            heard.lock().unwrap().push_str(text);
        }
    });
    let court = Court::open(&setup).await.unwrap();
    for (min_sites, cause) in [(0, "from 1 to 5"), (6, "from 1 to 5"), (3, "has 1 site")] {
        let mut options = CheckOptions::corpus([sandbox.path("papers")]);
        options.min_sites = Some(min_sites);
        let error = court.check(&claim(CLAIM), &options).await.unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
    }
    assert!(warnings.lock().unwrap().contains("broken.pdf"));
    assert!(sandbox.claims().is_empty());

    sandbox.write("home/secret.key", "damaged");
    assert!(!Court::open(&setup).await.err().unwrap().is_bad_input());
}

#[tokio::test]
async fn a_program_reviews_a_draft() {
    let sandbox = crate::review::desk(crate::review::line);
    let draft = openverdict::Draft::read(sandbox.path("draft.md")).unwrap();
    let reviewed = court(&sandbox)
        .await
        .review(&draft, &CheckOptions::corpus([sandbox.path("papers")]))
        .await
        .unwrap();
    assert_eq!(reviewed.review.count(Some(Verdict::No)), 1);
    assert!(reviewed.html().contains("The source says instead") && reviewed.bundle.exists());
}
