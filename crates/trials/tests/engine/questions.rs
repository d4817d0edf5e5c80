//! Options, deadlines, binding sources and appeals, with scripted jurors.

use std::{collections::BTreeSet, time::Duration};

use openverdict_audit::{Case, Status};
use openverdict_engine::{Engine, Keys, Options, Patience, QueueItem};
use openverdict_protocol::{
    claim::{ClaimState, Submission},
    juror::Task as Told,
    rules::{MIST_PER_SUI, Objection, Optimistic, VoidReason},
    vote::{Outcome, Verdict},
};
use openverdict_trials::*;
use tokio::time::sleep;

use super::LEDGER_KIND;

const DAY_MS: u64 = 86_400_000;

fn voting(votes: &'static [Outcome]) -> ScriptedJury {
    ScriptedJury::new(|cue| Line::Vote(votes[cue.attempt.max(1) - 1]))
}

/// What each seat of the last first round was told last.
fn told(case: &Case) -> Vec<Told> {
    let runs = case.attempts.last().unwrap().rounds[0].iter().map(|it| it.bundle().unwrap());
    runs.map(|it| serde_json::from_str(&it.request.messages.last().unwrap().content).unwrap())
        .collect()
}

async fn heard(court: &Court, engine: &Engine, item: &QueueItem) -> Trial {
    Box::pin(engine.settle(item, Patience::Wait)).await.unwrap();
    court.trial(item.verification_id).await
}

#[tokio::test(start_paused = true)]
async fn a_debate_settles_on_an_option_that_each_seat_saw_in_another_order() {
    let jury = ScriptedJury::new(|cue| {
        Line::Vote(Outcome::Option(if cue.task == Task::Research && cue.seat < 2 { 1 } else { 3 }))
    });
    let options = ["1911", "1912", "1921", "1922", "1931"].map(String::from);
    let asked =
        submission("When did the Harrowgate ferry first sail?").with_options(&options).unwrap();
    let court = LEDGER_KIND.court();
    let case = court.decide(&court.engine(&jury), &asked).await.assert_verified();
    let certificate = case.verification.certificate().unwrap();
    assert_eq!(
        (certificate.result, certificate.option, certificate.truth_score_bps),
        (Verdict::Answered, Some(3), None)
    );
    assert_eq!(
        (
            case.attempts[0].rounds.len(),
            case.attempts[0].turns().filter(|it| it.0.speech.is_none()).count()
        ),
        (2, 0)
    );
    let firsts: BTreeSet<_> =
        told(&case).into_iter().map(|it| it.options[0].text.clone()).collect();
    assert_eq!(firsts.len(), 5);
    assert!(case.why().unwrap().text.contains("“1921”"));
}

#[tokio::test(start_paused = true)]
async fn yes_is_no_answer_to_a_question_with_options() {
    let asked = submission("Which ferry sailed first?")
        .with_options(&["Ada".into(), "Bea".into()])
        .unwrap();
    let court = LEDGER_KIND.court();
    let trial = court.decide(&court.engine(&Scenario::Unanimous.jury()), &asked).await;
    assert_eq!((trial.result(), trial.voids()), (None, vec![VoidReason::InvalidSchema; 3]));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn an_early_no_waits_for_the_deadline_and_a_new_reading_of_the_pages() {
    let court = LEDGER_KIND.court();
    let engine = court.engine(&voting(&[Outcome::No, Outcome::Unsure, Outcome::No]));
    let mut options = Options::default();
    options.deadline_ms = Some(court.stores.clock.now_ms() + DAY_MS);
    let asked =
        Submission::new(STATEMENT, Some("YES if it sails in time; otherwise NO."), None, &[])
            .unwrap();
    let item = engine.submit(&asked, options).await.unwrap();
    let early = heard(&court, &engine, &item).await.assert_verified();
    assert_eq!(
        (early.verification.state(), early.why().unwrap().code),
        (ClaimState::TooEarly, "TOO_EARLY")
    );
    assert!(told(&early)[0].rules.as_ref().unwrap().contains("It is open until"));
    assert!(court.stores.interrupted().await.unwrap().is_empty());

    let opened = court.sources.opened().len();
    court.stores.party(Keys::DEFAULT_ACCOUNT).rehear(item.verification_id).await.unwrap();
    assert_eq!(heard(&court, &engine, &item).await.verification.state(), ClaimState::TooEarly);
    assert!(court.sources.opened().len() > opened);

    sleep(Duration::from_millis(DAY_MS + 1)).await;
    assert_eq!(court.stores.interrupted().await.unwrap().len(), 1);
    let case = heard(&court, &engine, &item).await.assert_verified();
    assert_eq!((case.verification.state(), case.attempts.len()), (ClaimState::No, 3));
    assert!(told(&case)[0].rules.as_ref().unwrap().contains("its rules give NO"));
}

#[tokio::test(start_paused = true)]
async fn otherwise_needs_no_quote_but_only_after_the_deadline() {
    let unquoted = |reply: String| {
        let mut reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
        if let Some(output) = reply.get_mut("output") {
            (output["citations"], output["decisiveEvidence"]) =
                (serde_json::json!([]), serde_json::json!([]));
        }
        reply.to_string()
    };
    let asked =
        Submission::new(STATEMENT, Some("YES if it sails in time; otherwise NO."), None, &[])
            .unwrap();
    for (deadline_ms, why) in [(Some(1), "OTHERWISE"), (None, "TOO_FEW_SOURCES")] {
        let court = LEDGER_KIND.court();
        let engine = court.engine(&ScriptedJury::new(move |_| Line::edited(Outcome::No, unquoted)));
        let mut options = Options::default();
        options.deadline_ms = deadline_ms;
        let item = engine.submit(&asked, options).await.unwrap();
        let case = heard(&court, &engine, &item).await.assert_verified();
        assert_eq!(case.verification.state() == ClaimState::No, why == "OTHERWISE");
        assert_eq!(case.why().unwrap().code == "OTHERWISE", why == "OTHERWISE");
    }
}

#[tokio::test(start_paused = true)]
async fn a_binding_source_is_all_that_is_read_and_its_loss_is_an_outage() {
    let court = LEDGER_KIND.court();
    let (engine, url) = (court.engine(&Scenario::Unanimous.jury()), court.sources.urls().remove(2));
    let asked = submission(STATEMENT).with_source(Some(&url)).unwrap();
    let case = court.decide(&engine, &asked).await.assert_verified();
    assert_eq!(
        (case.verification.state(), case.verification.terms.min_sites),
        (ClaimState::Yes, 1)
    );
    assert_eq!(court.sources.opened(), std::slice::from_ref(&url));

    court.sources.fail_pages(&[url], 404);
    let trial = court.decide(&engine, &asked).await;
    assert_eq!((trial.result(), trial.voids()), (None, vec![VoidReason::ProviderError; 3]));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_rehearing_during_an_outage_of_the_source_does_not_end_the_claim() {
    let court = LEDGER_KIND.court();
    let (engine, url) = (court.engine(&voting(&[Outcome::No; 2])), court.sources.urls().remove(0));
    let mut options = Options::default();
    options.deadline_ms = Some(court.stores.clock.now_ms() + DAY_MS);
    let asked = submission(STATEMENT).with_source(Some(&url)).unwrap();
    let item = engine.submit(&asked, options).await.unwrap();
    heard(&court, &engine, &item).await;

    court.sources.fail_pages(&[url], 503);
    court.fund("rival", MIST_PER_SUI).await;
    let rival = court.stores.party("rival");
    rival.rehear(item.verification_id).await.unwrap();
    engine.settle(&item, Patience::GiveUp).await.unwrap();
    let trial = court.trial(item.verification_id).await;
    assert_eq!(
        (trial.verification.state(), trial.voids()),
        (ClaimState::TooEarly, vec![VoidReason::ProviderError])
    );
    assert_eq!(rival.tickets().await.unwrap().len(), 1);
    trial.assert_verified();

    sleep(Duration::from_millis(DAY_MS)).await;
    let put_off = engine.settle(&item, Patience::GiveUp).await.unwrap();
    assert!(put_off.held_back.unwrap().contains("its source cannot be read"));
    assert_eq!(put_off.verification.unwrap().state(), ClaimState::TooEarly);
}

#[tokio::test(start_paused = true)]
async fn a_proposer_who_took_the_challenge_itself_is_overturned_on_appeal() {
    const BOND: u64 = MIST_PER_SUI / 10;
    let (court, jury) = (LEDGER_KIND.court(), voting(&[Outcome::Yes, Outcome::No]));
    let engine = court.engine(&jury);
    engine.enroll_roster().await.unwrap();
    for account in [Keys::DEFAULT_ACCOUNT, "twin", "honest"] {
        court.fund(account, MIST_PER_SUI).await;
    }
    let mut options = Options::default();
    options.appeal_window_ms = 1_000;
    let terms = Optimistic { bond: BOND, proposal_window_ms: DAY_MS, challenge_window_ms: DAY_MS };
    let (stores, asked) = (&court.stores, submission(STATEMENT));
    let id = stores
        .open_optimistic(&asked, &court.sources, options, terms, Some(Outcome::Yes))
        .await
        .unwrap();
    let object = |reason: &str| Objection { reason: reason.into(), urls: Vec::new() };
    stores.party("twin").challenge(id, object("A token objection.")).await.unwrap();
    let item = stores.interrupted().await.unwrap().remove(0);
    let first = heard(&court, &engine, &item).await;
    assert_eq!(
        (first.verification.state(), first.result(), first.audit().status),
        (ClaimState::Provisional, None, Status::Incomplete)
    );

    sleep(Duration::from_millis(DAY_MS / 2)).await;
    stores.party("honest").appeal(id, None, object("The plaque says 1912.")).await.unwrap();
    heard(&court, &engine, &item).await;
    sleep(Duration::from_millis(DAY_MS)).await;
    let case = heard(&court, &engine, &item).await.assert_verified();
    let claim = &case.verification;
    assert_eq!(claim.state(), ClaimState::No);
    let reasons = claim.docket(claim.attempt(), asked).objection.unwrap();
    assert_eq!(reasons, "The plaque says 1912.\n\nA token objection.");
    let [before, after] = [0, 1].map(|at| {
        BTreeSet::from_iter(claim.attempts[at].runs().map(|it| it.seat.agent.agent_profile_id))
    });
    assert!(after.difference(&before).count() >= 2);
    let won = stores.party("honest").tickets().await.unwrap();
    assert_eq!(won[0].amount, 2 * BOND + 2 * BOND / 3);
}
