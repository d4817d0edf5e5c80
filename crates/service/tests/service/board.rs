//! Finding claims.

use openverdict_database::params;
use openverdict_protocol::{Id, claim::ClaimState as State, rules::Stage};
use openverdict_service::{Error, Limits, Query, Request, Service};
use openverdict_trials::{STATEMENT, Scenario, submission};

use crate::{site::*, timers::TERMS};

/// Every page's rows, and how many pages there were.
fn walk(service: &Service, mut query: Query) -> (Vec<Id>, usize) {
    let (mut ids, mut pages) = (Vec::new(), 0);
    loop {
        let page = service.claims(query.clone()).unwrap();
        ids.extend(page.rows.iter().map(|row| row.verification_id));
        (query.before, pages) = (page.next, pages + 1);
        if page.next.is_none() {
            return (ids, pages);
        }
    }
}

fn text(words: &str) -> Query {
    Query { text: Some(words.into()), ..Query::default() }
}

#[tokio::test(flavor = "multi_thread")]
async fn claims_are_found_by_word_state_and_hash_newest_first() {
    for site in sites() {
        let service = site.service(&Scenario::Unanimous.jury(), Limits::default());
        let _working = Process::working(&service);
        let decided = submit(&service, request(STATEMENT)).await;
        to_the_end(&service, decided).await;
        let mut open = Vec::new();
        for statement in [STATEMENT, "The ÉCLAIR ferry\0 is 100% state:YES'; --"] {
            let request = Request { optimistic: Some(TERMS), ..request(statement) };
            open.push(submit(&service, request).await);
            until_seen(&service, *open.last().unwrap(), "claim_created", 1).await;
        }
        let (again, odd, all) = (open[0], open[1], Query::default());
        let content_hash = Some(submission(STATEMENT).content_hash());
        for (query, found) in [
            (all.clone(), vec![odd, again, decided]),
            (text("FERRY"), vec![odd, again, decided]),
            (text("1921, harrowgate"), vec![again, decided]),
            (text("éclair"), vec![odd]),
            (text("state:YES"), vec![odd]),
            (text("ferr"), vec![]),
            (text("%\0"), vec![]),
            (Query { content_hash, ..all.clone() }, vec![again, decided]),
            (Query { state: Some(State::Open), ..all.clone() }, vec![odd, again]),
            (Query { state: Some(State::Yes), content_hash, ..text("ferry") }, vec![decided]),
            (Query { stage: Some(Stage::FinalizedReviewed), ..all.clone() }, vec![decided]),
            (Query { stage: Some(Stage::Commit1), ..all.clone() }, vec![]),
        ] {
            assert_eq!(walk(&service, query.clone()), (found.clone(), 1), "{query:?}");
            let pages = found.len().max(1);
            assert_eq!(walk(&service, Query { limit: 1, ..query }), (found, pages));
        }
        let certificate = site.court.trial(decided).await.verification.certificate().cloned();
        let row = service.claim(decided).unwrap().unwrap();
        assert_eq!(row.truth_score_bps, certificate.unwrap().truth_score_bps);
        for query in [Query { limit: 0, ..all }, text(&"long ".repeat(201))] {
            assert!(matches!(service.claims(query), Err(Error::Invalid { .. })));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_for_common_words_stops_early_and_misses_nothing() {
    for site in sites() {
        let service = site.service(&Scenario::Unanimous.jury(), Limits::default());
        let (request, working) = (request("Odd and even, rare."), Process::working(&service));
        let id = submit(&service, Request { optimistic: Some(TERMS), ..request }).await;
        until_seen(&service, id, "claim_created", 1).await;
        working.stop().await;
        // Index entries for 5,000 later claims, none of which has both words.
        let crowd = "WITH RECURSIVE later (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM later WHERE n < 5001)
            INSERT INTO board_terms SELECT CASE WHEN n % 2 = 0 THEN 'even' ELSE 'odd' END, n FROM later";
        site.court.database.write(|tx| tx.execute(crowd, params![])).unwrap();
        assert_eq!(walk(&service, text("odd even")), (vec![id], 3));
        assert_eq!(walk(&service, text("even rare")), (vec![id], 1));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_takes_any_form_of_a_word_in_the_queue_and_on_the_board() {
    const LONG: &str = "The three stone arches beside the old Café Müller were rebuilt in 1931.";
    for site in sites() {
        let service = site.service(&Scenario::Unanimous.jury(), Limits::default());
        let mut ids = Vec::new();
        for statement in [LONG, "南京长江大桥于1968年通车。"] {
            ids.push(
                submit(&service, Request { optimistic: Some(TERMS), ..request(statement) }).await,
            );
        }
        let search = |state| {
            for (words, found) in [
                (LONG, &ids[..1]),
                ("arch cafe muller", &ids[..1]),
                ("大桥", &ids[1..]),
                ("桥 1968", &ids[1..]),
                ("长桥", &[]),
                (&format!("{LONG} again"), &[]),
            ] {
                assert_eq!(walk(&service, Query { state, ..text(words) }).0, found, "{words}");
            }
        };
        search(Some(State::Queued));
        let _working = Process::working(&service);
        for id in &ids {
            until_seen(&service, *id, "claim_created", 1).await;
        }
        search(None);
    }
}
