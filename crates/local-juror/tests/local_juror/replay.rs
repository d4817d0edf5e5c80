use openverdict_local_juror::{Error, Scorer, replay, reply};
use openverdict_protocol::juror::{Action, LocalPin, Message, Reading, Role};
use openverdict_protocol::vote::Outcome;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::court::{AGREES, Court, ScriptedScorer, pin};

/// Has the name, so it is ranked, but not as the scorer spells it, so it is not read.
const IRRELEVANT: &str = "ORLIN LIGHTHOUSE TOURS START HERE.";

#[test]
fn other_scores_give_another_ballot() {
    let (messages, mut readings) = last_turn();
    assert_eq!(outcome(&replay(&pin(), &messages, &readings).unwrap()), Outcome::Yes);
    readings
        .iter_mut()
        .flat_map(|reading| &mut reading.scores)
        .for_each(|scores| scores.swap(0, 1));
    assert_eq!(outcome(&replay(&pin(), &messages, &readings).unwrap()), Outcome::No);
}

#[test]
fn the_record_must_hold_exactly_the_scores_that_the_reply_used() {
    let (messages, honest) = last_turn();
    let forge = |lie: fn(&mut Vec<Reading>)| {
        let mut readings = honest.clone();
        lie(&mut readings);
        replay(&pin(), &messages, &readings).unwrap_err()
    };
    let passage = |index: usize| honest[index].passage.clone();
    assert_eq!((passage(0).as_str(), passage(1).as_str()), (AGREES, IRRELEVANT));

    assert_eq!(forge(|it| it.truncate(1)), Error::MissingReading(passage(1)));
    assert_eq!(forge(|it| it[0].scores = None), Error::MissingReading(passage(0)));
    assert_eq!(forge(|it| it.push(it[0].clone())), Error::RepeatedReading(passage(0)));
    assert_eq!(forge(|it| it[1].scores = Some([1, 2, 3])), Error::UnusedReading(passage(1)));
    let invented =
        forge(|it| it.push(Reading { passage: "invented".into(), ..Reading::default() }));
    assert_eq!(invented, Error::UnusedReading("invented".into()));
}

#[test]
fn a_pin_needs_a_known_method_and_its_parameters() {
    let (messages, readings) = last_turn();
    let future = LocalPin { method: "passage-scores-v99".into(), ..pin() };
    assert_eq!(
        replay(&future, &messages, &readings),
        Err(Error::UnknownMethod(future.method.clone()))
    );
    let bare = LocalPin { parameters: Default::default(), ..pin() };
    assert!(matches!(replay(&bare, &messages, &readings), Err(Error::MissingParameter(_))));
}

#[test]
fn a_damaged_conversation_is_refused() {
    let (messages, readings) = last_turn();
    let mut damaged = vec![Vec::new(), messages[..1].to_vec(), messages[..3].to_vec()];
    for index in 0..messages.len() {
        let mut cut_short = messages.clone();
        cut_short[index].content.pop();
        damaged.push(cut_short);
    }
    for messages in damaged {
        assert!(matches!(replay(&pin(), &messages, &readings), Err(Error::Conversation(_))));
    }
}

#[test]
fn a_scorer_that_fails_or_skips_a_passage_gives_an_error() {
    let (messages, _) = last_turn();
    for mut scorer in [FixedScorer(Err("out of memory".into())), FixedScorer(Ok(Vec::new()))] {
        assert!(matches!(reply(&pin(), &messages, &mut scorer), Err(Error::Scorer(_))));
    }
}

/// The ballot is part of the case format: if this fails, add a method and leave this one alone.
#[test]
fn the_first_method_keeps_its_wording() {
    let (messages, readings) = last_turn();
    let content = replay(&pin(), &messages, &readings).unwrap();
    assert_eq!(
        openverdict_protocol::Hash::of(&content).to_string(),
        "0x0614fc1d69076ddff3d2f6a4b14bc0058dc98b21861f34b6a75d496acbac3d1c",
        "{content}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn extreme_scores_and_parameters_still_give_a_valid_confidence(
        scores in prop::array::uniform3(extreme()),
        parameters in prop::collection::vec(extreme(), pin().parameters.len()),
    ) {
        let pin = LocalPin { parameters: pin().parameters.into_keys().zip(parameters).collect(), ..pin() };
        let (content, _) = reply(&pin, &last_turn().0, &mut FixedScorer(Ok(vec![scores]))).unwrap();
        let Action::Answer { output } = serde_json::from_str(&content).unwrap() else { panic!("{content}") };
        prop_assert!((5_000..=10_000).contains(&output.confidence_bps));
    }
}

/// Gives the same scripted answers for every passage.
struct FixedScorer(Result<Vec<[i32; 3]>, String>);

impl Scorer for FixedScorer {
    fn relevance(&mut self, _: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        Ok(self.stance("", passages)?.iter().map(|scores| scores[0]).collect())
    }

    fn stance(&mut self, _: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String> {
        Ok(self.0.clone()?.repeat(passages.len()))
    }
}

fn extreme() -> impl Strategy<Value = i32> {
    prop_oneof![Just(i32::MIN), Just(i32::MAX), Just(0), any::<i32>()]
}

/// The conversation before an honest YES, and the readings of that answer.
fn last_turn() -> (Vec<Message>, Vec<Reading>) {
    let run = Court::with_sites(&[AGREES, AGREES, IRRELEVANT]).research(Role::Skeptic);
    let (_, readings) = reply(&pin(), &run.request.messages, &mut ScriptedScorer).unwrap();
    (run.request.messages, readings)
}

fn outcome(content: &str) -> Outcome {
    match serde_json::from_str(content).unwrap() {
        Action::Answer { output } => output.outcome,
        other => panic!("{other:?} is not an answer"),
    }
}
