//! Lies that an audit alone lets through, told to a reader who recomputes. The local models are scripted.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use openverdict_audit::{CheckId::*, Report, Standing::*};
use openverdict_engine::{Engine, Rescorer, recompute};
use openverdict_local_juror::Scorer;
use openverdict_models::Model;
use openverdict_protocol::{
    evidence::Fetched,
    juror::{Answer, Call, Ending, Failure, Hit, ModelPin, Observation, Reading, Request, Seen},
    vote::Phase,
};
use openverdict_trials::{STATEMENT, ScratchCorpus, submission};

use crate::{
    cases::*,
    forger::Part,
    jurors::{self, ByYear},
};

static HEARD: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        let corpus = ScratchCorpus::default();
        let engine = Engine::new(court.stores.clone(), jurors::local(), Arc::new(corpus.open()));
        court.decide(&engine.unwrap(), &submission(STATEMENT)).await
    })
});

struct Scripted {
    has_weights: bool,
}

#[async_trait::async_trait]
impl Rescorer for Scripted {
    async fn rescore(
        &self,
        _: &ModelPin,
        statement: &str,
        readings: &[Reading],
    ) -> Result<Vec<Reading>, String> {
        let mut readings = self.has_weights.then(|| readings.to_vec()).ok_or("no weights")?;
        for Reading { passage, relevance, scores, .. } in &mut readings {
            *relevance = relevance.and(ByYear.relevance(statement, &[passage])?.pop());
            *scores = scores.and(ByYear.stance(statement, &[passage])?.pop());
        }
        Ok(readings)
    }
}

fn with(mut report: Report, corpus: &ScratchCorpus, has_weights: bool) -> Report {
    report.verifies();
    let documents = corpus.open().scan().unwrap();
    in_court(async |_| recompute(&mut report, Some(&documents), &Scripted { has_weights }).await)
        .unwrap();
    report
}

/// The first seat's run is made again on what `lie` leaves of its observations.
fn told(honest: &Honest, lie: impl Fn(&mut Vec<Observation>)) -> Report {
    let report = honest.forged(|part| {
        if let Part::Briefing(Phase::One, briefing, _) = part {
            lie(&mut briefing.observations)
        }
    });
    with(report, &ScratchCorpus::default(), true)
}

#[test]
fn an_honest_case_then_rests_on_the_operator_for_no_reply_and_no_page() {
    assert_eq!(standings(&HEARD.audit(&HEARD.file)), [OperatorsWord; 4]);
    let report = told(&HEARD, |_| ());
    report.verifies();
    assert_eq!(standings(&report), [Proved, Proved, OperatorsWord, OperatorsWord]);
    assert!(!report.basis().iter().any(|it| ["jurors", "sources", "excerpts"].contains(&it.part)));
}

#[test]
fn hosted_models_and_the_web_stay_the_operators_word() {
    assert_eq!(standings(&told(&EXCERPTED, |_| ()))[..2], [OperatorsWord, Proved]);
    assert_eq!(standings(&told(&LOCAL, |_| ()))[..2], [Proved, OperatorsWord]);
}

#[test]
fn other_documents_or_missing_weights_prove_nothing() {
    let corpus = ScratchCorpus::default();
    with(HEARD.audit(&HEARD.file), &corpus, false).lacks(X4);
    corpus.write("later.txt", "A note that the claim never had.");
    with(HEARD.audit(&HEARD.file), &corpus, true).lacks(X1);
}

#[test]
fn an_invented_score() {
    let report = told(&HEARD, |all| {
        for observation in all {
            if let Seen::Reply(call) = &mut observation.seen
                && let Answer::Local { readings, .. } = &mut call.answer
            {
                readings.iter_mut().flat_map(|it| &mut it.relevance).for_each(|it| *it += 1);
            }
        }
    });
    report.fails_only(X4);
}

/// Its first call fails, as an operator might have it do to void an attempt.
struct FailsOnce(Arc<dyn Model>, AtomicBool);

#[async_trait::async_trait]
impl Model for FailsOnce {
    fn pin(&self) -> &ModelPin {
        self.0.pin()
    }

    async fn call(&self, request: &Request, seed: u64) -> Call {
        match self.1.swap(true, Relaxed) {
            false => Answer::Failed(Failure::provider("out of memory")).into(),
            true => self.0.call(request, seed).await,
        }
    }
}

#[test]
fn a_failure_of_a_local_model_stays_the_operators_word() {
    let failing = |model| Arc::new(FailsOnce(model, AtomicBool::default())) as _;
    let honest = Honest::before(|| jurors::local().into_iter().map(failing).collect());
    let replies =
        with(honest.audit(&honest.file), &ScratchCorpus::default(), true).rests_on().remove(0);
    assert_eq!(replies.standing, OperatorsWord);
    assert!(replies.text.contains("said to have failed"), "{}", replies.text);
}

fn of_last_search(all: &mut [Observation]) -> &mut Vec<Hit> {
    let mut searches = all.iter_mut().filter_map(|it| match &mut it.seen {
        Seen::Search(Fetched::Found(hits)) => Some(hits),
        _ => None,
    });
    searches.next_back().unwrap()
}

#[test]
fn a_result_left_out_or_reworded() {
    // The juror opens none but the first.
    told(&EXCERPTED, |all| of_last_search(all).truncate(1)).fails_only(X2);
    told(&EXCERPTED, |all| of_last_search(all)[0].snippet += " Not so.").fails_only(X2);
}

#[test]
fn a_page_that_is_said_to_be_gone() {
    let mut report = EXCERPTED.audit(&EXCERPTED.file);
    let seat = &mut report.case.as_mut().unwrap().attempts[0].rounds[0][0];
    let Some(Ending::Voted(run)) = &mut seat.ending else { panic!("it voted") };
    for observation in &mut run.observations {
        if let Seen::Pages(pages) = &mut observation.seen {
            pages[0] = Fetched::Error("it is gone".into());
        }
    }
    with(report, &ScratchCorpus::default(), true).fails_only(X3);
}
