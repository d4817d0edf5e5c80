//! Every way in which a claim can end.

use std::{path::Path, sync::Arc, time::Duration};

use openverdict_engine::Engine;
use openverdict_models::gateway::{Gateway, Hosts};
use openverdict_protocol::{
    debate::SkipReason,
    rules::{Conclusion, GiveUpReason, VoidReason},
    vote::{
        Outcome::{No, Unsure, Yes},
        Verdict,
    },
};
use openverdict_sources::Corpus;
use openverdict_trials::*;

use super::LEDGER_KIND;

fn score(trial: &Trial) -> Option<u16> {
    trial.verification.certificate()?.truth_score_bps
}

#[tokio::test(start_paused = true)]
async fn five_to_none_is_certified_in_one_round() {
    let (court, jury) = (LEDGER_KIND.court(), Scenario::Unanimous.jury());
    let trial = court.hear(&jury).await;
    assert_eq!(trial.votes(), [[Yes; 5]]);
    assert_eq!((trial.result(), score(&trial)), (Some(Verdict::Yes), Some(9_000)));
    assert_eq!(jury.calls().len(), 25);
    assert!(court.stores.queue.unfinished().unwrap().is_empty());
    for seat in trial.assert_verified().seats() {
        let citations = &seat.bundle().unwrap().transcript.as_ref().unwrap().citations;
        assert_eq!(citations.iter().filter(|citation| citation.found).count(), 4);
    }
}

#[tokio::test(start_paused = true)]
async fn four_to_one_is_a_quorum() {
    let trial = LEDGER_KIND.court().hear(&Scenario::FourToOne.jury()).await;
    assert_eq!(trial.votes(), [[No, No, No, No, Yes]]);
    assert_eq!((trial.result(), score(&trial)), (Some(Verdict::No), Some(2_600)));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn the_table_settles_a_split() {
    let trial = LEDGER_KIND.court().hear(&Scenario::SplitSettled.jury()).await;
    assert_eq!(trial.votes(), [[Yes, Yes, Yes, No, No], [Yes, Yes, Yes, Yes, No]]);
    assert_eq!((trial.result(), score(&trial)), (Some(Verdict::Yes), Some(7_400)));
    let debate = trial.assert_verified().attempts.remove(0).debate.unwrap();
    assert_eq!((debate.turns.len(), debate.converged_after_exchange), (10, Some(2)));
    assert!(debate.turns.iter().all(|turn| turn.speech.is_some()));
}

#[tokio::test(start_paused = true)]
async fn a_lasting_split_is_unresolved() {
    let trial = LEDGER_KIND.court().hear(&Scenario::SplitUnresolved.jury()).await;
    assert_eq!(trial.votes(), [[Yes, Yes, Yes, No, No]; 2]);
    assert_eq!((trial.result(), score(&trial)), (Some(Verdict::Unresolved), Some(5_800)));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn an_unsure_quorum_is_unresolved_without_a_debate() {
    let trial = LEDGER_KIND.court().hear(&Scenario::UnsureQuorum.jury()).await;
    assert_eq!(trial.votes(), [[Unsure, Unsure, Unsure, Unsure, Yes]]);
    assert_eq!(trial.result(), Some(Verdict::Unresolved));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn a_void_is_relaunched_under_the_same_id() {
    let trial = LEDGER_KIND.court().hear(&Scenario::VoidThenRelaunch.jury()).await;
    assert_eq!(trial.voids(), [VoidReason::ProviderError]);
    let certificate = trial.verification.certificate().unwrap();
    assert_eq!((certificate.attempt, certificate.verification_id), (2, trial.verification.id));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn three_voids_end_in_giving_up() {
    let trial = LEDGER_KIND.court().hear(&Scenario::GaveUp.jury()).await;
    assert_eq!(trial.voids(), [VoidReason::InvalidSchema; 3]);
    let gave_up = Conclusion::GaveUp(GiveUpReason::AttemptsExhausted);
    assert_eq!(trial.verification.conclusion, Some(gave_up));
    trial.assert_verified();
}

#[tokio::test(start_paused = true)]
async fn each_failure_status_voids_its_attempt_in_either_round() {
    let miscite = || {
        Line::edited(Yes, |reply| {
            reply.replace(r#""outcome":"#, r#""evidence":["p9.1"],"outcome":"#)
        })
    };
    let faults: [(VoidReason, fn() -> Line); 4] = [
        (VoidReason::InvalidSchema, || Line::Say("{}".into())),
        (VoidReason::CitationInvalid, miscite),
        (VoidReason::Timeout, || Line::Hang),
        (VoidReason::ProviderError, || Line::http(401, "who are you?")),
    ];
    for (reason, fault) in faults {
        let jury = ScriptedJury::new(move |cue| match (cue.attempt, cue.task, cue.seat) {
            (1, Task::Research, 2) | (2, Task::TableVote, 2) => fault(),
            (3, ..) => Line::Vote(Yes),
            _ => Scenario::SplitUnresolved.line(cue),
        });
        let trial = LEDGER_KIND.court().hear(&jury).await;
        assert_eq!((trial.voids(), trial.result()), (vec![reason; 2], Some(Verdict::Yes)));
        trial.assert_verified();
    }
}

#[tokio::test(start_paused = true)]
async fn a_bad_debate_turn_is_skipped_and_voids_nothing() {
    let jury = ScriptedJury::new(|cue| match (cue.task, cue.seat) {
        (Task::Debate, 0) => Line::Hang,
        (Task::Debate, 1) => Line::http(401, "who are you?"),
        (Task::Debate, 2) => Line::Say("No comment.".into()),
        _ => Scenario::SplitUnresolved.line(cue),
    });
    let trial = LEDGER_KIND.court().hear(&jury).await;
    assert_eq!((trial.voids(), trial.result()), (vec![], Some(Verdict::Unresolved)));
    let mut turns = trial.assert_verified().attempts.remove(0).debate.unwrap().turns;
    turns.sort_by_key(|turn| turn.seat_number);
    let skips: Vec<_> = turns.iter().filter_map(|turn| turn.failure_status).collect();
    assert_eq!(skips, [SkipReason::Timeout, SkipReason::ProviderError, SkipReason::InvalidOutput]);
}

#[tokio::test(start_paused = true)]
async fn five_seats_run_at_once() {
    let jury = Scenario::Unanimous.jury().with_delay(Duration::from_secs(1));
    LEDGER_KIND.court().hear(&jury).await;
    let turns: Vec<_> = jury.calls().iter().map(|cue| cue.turn).collect();
    assert_eq!(turns, [[0; 5], [1; 5], [2; 5], [3; 5], [4; 5]].concat());
}

#[tokio::test(start_paused = true)]
async fn asking_again_is_counted_on_the_certificate() {
    let (court, jury) = (LEDGER_KIND.court(), Scenario::Unanimous.jury());
    for count in 1..=2 {
        let trial = court.hear(&jury).await;
        assert_eq!(trial.verification.certificate().unwrap().same_content_claims, count);
    }
}

#[tokio::test]
async fn a_jury_over_http_decides_on_a_real_corpus() {
    let (court, index) = (LEDGER_KIND.court(), tempfile::tempdir().unwrap());
    let server = ScriptedServer::start(Scenario::SplitSettled.jury());
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/quillmere-bridge");
    let corpus = Arc::new(Corpus::new(&[example], index.path()));
    let hosts = Hosts::new(8);
    let gateway =
        |pin| Arc::new(Gateway::new(pin, None, &hosts, court.stores.clock.clone()).unwrap()) as _;
    let models = scripted_pins(&server.base_url()).into_iter().map(gateway).collect();
    let engine = Engine::new(court.stores.clone(), models, corpus).unwrap();
    let trial = court.decide(&engine, &submission("The Quillmere bridge opened in 1887.")).await;
    assert_eq!((trial.votes().len(), trial.result()), (2, Some(Verdict::Yes)));
    assert!(!trial.votes()[0].contains(&Unsure));
    trial.assert_verified();
}
