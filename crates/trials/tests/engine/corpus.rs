//! Claims on a corpus: what their cases disclose, and files that change under them.

use std::fs;

use openverdict_audit::{Case, case_file};
use openverdict_engine::{Error, Options, Patience, QueueItem};
use openverdict_protocol::{
    Hash, canonical,
    juror::Ending,
    rules::{MIN_BOND, Optimistic},
    vote::{Outcome, Verdict},
};
use openverdict_trials::*;

use super::LEDGER_KIND;

async fn submit(court: &Court, corpus: &ScratchCorpus) -> QueueItem {
    let engine = corpus.engine(court, &Scenario::Unanimous.jury());
    engine.submit(&submission(STATEMENT), Options::default()).await.unwrap()
}

async fn settle(court: &Court, corpus: &ScratchCorpus, item: &QueueItem) -> Result<Trial, Error> {
    corpus.engine(court, &Scenario::Unanimous.jury()).settle(item, Patience::GiveUp).await?;
    Ok(court.trial(item.verification_id).await)
}

/// All that a holder of the case file can read, with its runs unsealed.
fn disclosed(trial: &Trial) -> String {
    let case = trial.assert_verified();
    let files = case_file::unzip(&trial.case_file).unwrap().into_values();
    let runs = case.seats().filter_map(|seat| match seat.ending.as_ref()? {
        Ending::Voted(bundle) => Some(canonical::to_string(bundle)),
        Ending::Failed(record) => Some(canonical::to_string(record)),
    });
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).chain(runs).collect()
}

fn excerpted(case: &Case) -> Vec<String> {
    case.excerpted().into_iter().map(|source| source.source_url).collect()
}

#[tokio::test(start_paused = true)]
async fn a_case_holds_what_jurors_were_shown_and_no_more() {
    let (court, corpus) = (LEDGER_KIND.court(), ScratchCorpus::default());
    let engine = corpus.engine(&court, &Scenario::SplitSettled.jury());
    let trial = court.decide(&engine, &submission(STATEMENT)).await;
    assert_eq!((trial.votes().len(), trial.result()), (2, Some(Verdict::Yes)));
    let disclosed = disclosed(&trial);
    assert!(disclosed.contains("licensed the Harrowgate ferry"));
    assert!(!disclosed.contains(UNSHOWN) && !disclosed.contains("torn.pdf"));

    let case = trial.assert_verified();
    assert_eq!(
        excerpted(&case),
        ["minutes.md", "news.html", "walks.txt"].map(|it| format!("corpus://docs/{it}"))
    );
    for source in case.excerpted() {
        assert!(court.stores.archive.get(source.content_hash).await.is_err());
        assert!(court.stores.queue.document(source.content_hash).unwrap().is_some());
    }
    let quotes = &case.seats().next().unwrap().transcript().unwrap().citations;
    let minutes = quotes.iter().find(|it| it.citation.url.ends_with("minutes.md")).unwrap();
    assert_eq!(minutes.location.to_string(), r#"under "Minutes > Boats""#);
}

#[tokio::test(start_paused = true)]
async fn an_unresolved_case_names_the_files_that_nobody_could_read() {
    let (court, corpus) = (LEDGER_KIND.court(), ScratchCorpus::default());
    let engine = corpus.engine(&court, &Scenario::UnsureQuorum.jury());
    let trial = court.decide(&engine, &submission(STATEMENT)).await;
    assert_eq!(trial.result(), Some(Verdict::Unresolved));
    let unread = trial.assert_verified().unread.unwrap();
    assert_eq!((unread.total, &*unread.files[0].url), (1, "corpus://docs/torn.pdf"));
    assert!(unread.files[0].reason.contains("PDF"), "{unread:?}");
}

#[tokio::test(start_paused = true)]
async fn each_claim_is_heard_on_the_files_as_they_were_when_it_opened() {
    let (court, corpus) = (LEDGER_KIND.court(), ScratchCorpus::default());
    let early = submit(&court, &corpus).await;
    fs::remove_file(corpus.documents().join("news.html")).unwrap();
    corpus.write("walks.txt", "The Harrowgate ferry has been redacted from this leaflet.");
    corpus.write("letter.txt", "I rode the Harrowgate ferry in 1921, and lost my hat.");
    let late = submit(&court, &corpus).await;

    let late = disclosed(&settle(&court, &corpus, &late).await.unwrap());
    assert!(late.contains("lost my hat") && late.contains("redacted"));
    assert!(!late.contains("eleven aboard") && !late.contains("early as 1908"));
    let early = disclosed(&settle(&court, &corpus, &early).await.unwrap());
    assert!(early.contains("eleven aboard") && early.contains("early as 1908"));
    assert!(!early.contains("lost my hat"));
}

#[tokio::test(start_paused = true)]
async fn a_snapshot_is_dropped_when_its_last_claim_ends() {
    let (court, corpus) = (LEDGER_KIND.court(), ScratchCorpus::default());
    let tickets = [submit(&court, &corpus).await, submit(&court, &corpus).await];
    let snapshot = tickets[0].snapshot.clone().unwrap();
    corpus.write("news.html", "<p>The story of the Harrowgate ferry was withdrawn.</p>");
    corpus.open().scan().unwrap();
    let mut is_kept = Vec::new();
    for item in &tickets {
        settle(&court, &corpus, item).await.unwrap();
        is_kept.push(court.stores.queue.restore(&snapshot, &corpus.open()).await.is_ok());
    }
    assert_eq!(is_kept, [true, false]);
}

#[tokio::test(start_paused = true)]
async fn another_machine_hears_a_bonded_claim_only_on_the_same_files() {
    let (court, corpus) = (LEDGER_KIND.court(), ScratchCorpus::default());
    court.engine(&Scenario::Unanimous.jury()).enroll_roster().await.unwrap();
    court.fund(openverdict_engine::Keys::DEFAULT_ACCOUNT, 1_000 * MIN_BOND).await;
    let terms =
        Optimistic { bond: MIN_BOND, proposal_window_ms: 600_000, challenge_window_ms: 600_000 };
    let (asked, files) = (submission(STATEMENT), corpus.open());
    let opened =
        court.stores.open_optimistic(&asked, &files, Options::default(), terms, Some(Outcome::No));
    let (item, _) = court.stores.queue.item(opened.await.unwrap()).unwrap().unwrap();
    let snapshot = item.snapshot.unwrap();

    let [added, changed] = [(); 2].map(|()| ScratchCorpus::default());
    added.write("menu.txt", "Soup of the day.");
    changed.write("walks.txt", "No ferry ever ran here.");
    let root = async |corpus: &ScratchCorpus| -> Result<Hash, Error> {
        Ok(court.stores.queue.restore(&snapshot, &corpus.open()).await?.root())
    };
    assert_eq!(root(&added).await.unwrap(), snapshot.root);
    assert!(root(&changed).await.unwrap_err().to_string().contains("have changed"));
}

#[tokio::test(start_paused = true)]
async fn a_claim_whose_documents_are_lost_gets_no_jury() {
    let (court, corpus) = (LEDGER_KIND.court(), ScratchCorpus::default());
    let item = submit(&court, &corpus).await;
    fs::remove_dir_all(corpus.snapshots()).unwrap();
    corpus.write("walks.txt", "No ferry ever ran here.");
    assert!(matches!(settle(&court, &corpus, &item).await, Err(Error::Sources(_))));
    let verification = court.stores.ledger.verification(item.verification_id).await.unwrap();
    assert!(verification.attempt().rounds.is_empty());
}
