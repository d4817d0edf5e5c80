//! The crate as a Rust program uses it.

use std::sync::{Arc, Mutex};

use openverdict::{CheckOptions, ClaimState, Court, Progress, Setup, Status, Submission, Verdict};
use openverdict_trials::Scenario;

use crate::desk::{CLAIM, Desk, EXAMPLE};

async fn court(desk: &Desk) -> Court {
    Court::open(&Setup::new(desk.path("home"))).await.unwrap()
}

fn claim(statement: &str) -> Submission {
    Submission::new(statement, None, None, &[]).unwrap()
}

#[tokio::test]
async fn a_program_gets_the_summary_that_the_command_shows() {
    let desk = Desk::with(Scenario::Unanimous.jury());
    let court = court(&desk).await;
    let summary = court.check(&claim(CLAIM), &CheckOptions::corpus([EXAMPLE])).await.unwrap();
    assert_eq!((summary.result, summary.state), (Some(Verdict::Yes), Some(ClaimState::Yes)));

    let case_file = summary.case_file.clone().unwrap();
    let report = court.audit(&case_file, &[]).await.unwrap();
    assert_eq!(report.certificate(), summary.certificate.as_ref());
    let mut shown = desk.run(&["show", &case_file, "--json"]).exits(0).json();
    shown["caseFile"] = case_file.clone().into();
    assert_eq!(shown.as_object_mut().unwrap().remove("auditStatus").unwrap(), "VERIFIED");
    assert_eq!(shown, serde_json::to_value(&summary).unwrap());

    let stranger = self::court(&Desk::bare()).await;
    assert_eq!(stranger.audit(&case_file, &[]).await.unwrap().status, Status::Incomplete);
    let trusting = stranger.audit(&case_file, &[court.ledger_key()]).await.unwrap();
    assert_eq!(trusting.status, Status::Verified);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_court_hears_several_claims_at_once() {
    let desk = Desk::with(Scenario::Unanimous.jury());
    let (court, mut checks) = (Arc::new(court(&desk).await), tokio::task::JoinSet::new());
    for number in 0..3 {
        let (court, claim) = (court.clone(), claim(&format!("{CLAIM} ({number})")));
        checks.spawn(async move { court.check(&claim, &CheckOptions::corpus([EXAMPLE])).await });
    }
    for summary in checks.join_all().await {
        assert_eq!(summary.unwrap().result, Some(Verdict::Yes));
    }
    assert_eq!(desk.claims().len(), 3);
}

#[tokio::test]
async fn warnings_reach_the_caller_and_mistakes_are_told_from_failures() {
    let (desk, warnings) =
        (Desk::with(Scenario::Unanimous.jury()), Arc::new(Mutex::new(String::new())));
    desk.write("papers/notes.txt", CLAIM);
    desk.write("papers/broken.pdf", "not a PDF");
    let heard = warnings.clone();
    let setup = Setup::new(desk.path("home")).on_progress(move |progress| {
        if let Progress::Warning(text) = progress {
            heard.lock().unwrap().push_str(text);
        }
    });
    let court = Court::open(&setup).await.unwrap();
    for (min_sites, cause) in [(0, "from 1 to 5"), (6, "from 1 to 5"), (3, "has 1 site")] {
        let mut options = CheckOptions::corpus([desk.path("papers")]);
        options.min_sites = Some(min_sites);
        let error = court.check(&claim(CLAIM), &options).await.unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
    }
    assert!(warnings.lock().unwrap().contains("broken.pdf"));
    assert!(desk.claims().is_empty());

    desk.write("home/secret.key", "damaged");
    assert!(!Court::open(&setup).await.err().unwrap().is_bad_input());
}
