//! Whole claims with guided seats, slow hosts and long pages.

use std::{sync::Arc, time::Duration};

use openverdict_engine::{Engine, Options, Patience};
use openverdict_models::gateway::{Gateway, Hosts};
use openverdict_protocol::{
    debate::TurnStatus,
    juror::Backend,
    rules::VoidReason,
    vote::{Outcome::Yes, Verdict},
};
use openverdict_trials::*;

fn guided(court: &Court, jury: ScriptedJury) -> Engine {
    let (hosts, jury) = (Hosts::new(8), Arc::new(jury));
    let models = scripted_pins("https://scripted.invalid/v1").into_iter().map(|mut pin| {
        if let Backend::Hosted(hosted) = &mut pin.backend {
            hosted.guided = true;
        }
        let clock = court.stores.clock.clone();
        Arc::new(Gateway::with_transport(pin, None, &hosts, clock, jury.clone()).unwrap()) as _
    });
    Engine::new(court.stores.clone(), models.collect(), Arc::new(court.sources.clone())).unwrap()
}

#[tokio::test(start_paused = true)]
async fn guided_seats_vote_in_one_call_each_and_their_debate_verifies() {
    let (court, jury) = (Court::new(), Scenario::SplitSettled.jury());
    let trial = court.decide(&guided(&court, jury.clone()), &submission(STATEMENT)).await;
    assert_eq!(
        (trial.voids(), trial.result(), trial.votes().len()),
        (vec![], Some(Verdict::Yes), 2)
    );
    assert_eq!(jury.calls().iter().filter(|cue| cue.task == Task::Research).count(), 5);
    let case = trial.assert_verified();
    let table = case.attempts[0].rounds[1].iter().map(|seat| &seat.bundle().unwrap().request);
    for request in table.chain(case.attempts[0].turn_proofs.iter().map(|it| &it.request)) {
        assert!(request.schema.is_some() && !request.messages[1].content.contains("0x"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_multiplier_gives_research_and_each_turn_that_much_longer() {
    for (multiplier, voids) in [(1, vec![VoidReason::Timeout; 3]), (3, vec![])] {
        let court = Court::new();
        let engine = court.engine(&ScriptedJury::new(|cue| {
            let seconds = if cue.task == Task::Probe { 0 } else { 150 };
            Scenario::SplitSettled.line(cue).after(Duration::from_secs(seconds))
        }));
        let mut options = Options::default();
        options.deadline_multiplier = multiplier;
        let item = engine.submit(&submission(STATEMENT), options).await.unwrap();
        engine.settle(&item, Patience::Wait).await.unwrap();
        let trial = court.trial(item.verification_id).await;
        assert_eq!(trial.voids(), voids);
        let turns = trial.assert_verified().attempts.remove(0).debate.map(|it| it.turns);
        assert_eq!(
            turns.is_some_and(|it| it.iter().all(|it| it.status == TurnStatus::Spoken)),
            multiplier == 3
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_web_page_opens_at_the_passage_that_matters() {
    let page = |word: &str| {
        let filler =
            format!("<p>The {word} lies quiet under the hill, as it has for ages.</p>").repeat(300);
        format!("{filler}<p>By the {word}, the Harrowgate ferry first sailed in 1921.</p>{filler}")
    };
    let mut court = Court::new();
    court.sources = ScriptedSources::of(&[
        ("https://one.example/a", &page("mill")),
        ("https://two.example/b", &page("farm")),
    ]);
    let case = court.hear(&ScriptedJury::new(|_| Line::Vote(Yes))).await.assert_verified();
    let opened = &case.seats().next().unwrap().bundle().unwrap().request.messages[5].content;
    assert!(opened.contains("By the mill") && opened.contains("By the farm"), "{opened}");
}

#[tokio::test(start_paused = true)]
async fn after_two_table_votes_against_their_own_evidence_only_unsure_is_offered() {
    let jury = ScriptedJury::new(|cue| match (cue.task, cue.seat, cue.turn) {
        (Task::TableVote, 0, ..2) => Line::edited(Yes, |reply| {
            reply.replacen('{', r#"{"evidence":[{"id":"e2","assessment":"CONTRADICTS"}],"#, 1)
        }),
        _ => Scenario::SplitSettled.line(cue),
    });
    let case = Court::new().hear(&jury).await.assert_verified();
    let offers_yes = |seat: usize| {
        let request = &case.attempts[0].rounds[1][seat].bundle().unwrap().request;
        request.schema.as_ref().unwrap().contains("YES")
    };
    assert_eq!([0, 1].map(offers_yes), [false, true]);
}
