use std::io::Write;

use openverdict_local_juror::Scorer;
use openverdict_models::Model;
use openverdict_models::local::{self, Error, Hub, Judge};
use openverdict_protocol::juror::{ModelPin, Reading};

const STATEMENT: &str = "The harbour museum opened in 1987.";
const AGREES: &str = "The harbour museum first opened its doors to visitors in 1987.";
const DISAGREES: &str = "The harbour museum did not open until 2004.";
const UNRELATED: &str = "Sourdough needs a long, cool rise before it is baked.";

/// The scores of Hugging Face Transformers, in 32-bit floats, for the test's three passages.
fn reference(model: &str) -> [[i32; 3]; 3] {
    match model {
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli" => {
            [[5046, -3448, -1765], [-2951, 5721, -3029], [4781, -3464, -1588]]
        }
        "google/flan-t5-base" => [[3405, -722, -1717], [-551, 1880, -157], [3224, -771, -1641]],
        "cross-encoder/nli-MiniLM2-L6-H768" => {
            [[3995, -3087, -1360], [-2513, 3620, -951], [3065, -3288, -246]]
        }
        _ => panic!("there are no reference scores for {model}"),
    }
}

/// The same for the reranker, of the agreeing and the unrelated passage.
const REFERENCE_RELEVANCE: [i32; 2] = [9430, -10978];

/// One test, because the weights take seconds to load and gigabytes to hold.
#[tokio::test]
async fn each_real_encoder_tells_support_from_contradiction_and_repeats_its_scores() {
    let Some(judges) = judges(&local::all_pins()[1..]).await else { return };
    // Long enough that distances between tokens share buckets.
    let long = format!("{} {AGREES}", [UNRELATED; 12].join(" "));
    let mut readings = Vec::new();
    for mut judge in judges {
        let id = judge.pin().id.clone();
        // Two seats ask at once, each for a pair that the other wants too.
        let (mut twin, passages) = (judge.clone(), [AGREES, DISAGREES, &long]);
        let (scores, twins) = std::thread::scope(|scope| {
            let twins = scope.spawn(|| twin.stance(STATEMENT, &[DISAGREES, DISAGREES]).unwrap());
            (judge.stance(STATEMENT, &passages).unwrap(), twins.join().unwrap())
        });
        assert_eq!(twins, [scores[1]; 2]);
        assert_close(scores.as_flattened(), reference(&id).as_flattened());
        let strongest = |scores: &[i32; 3]| (0..3).max_by_key(|&stance| scores[stance]).unwrap();
        assert_eq!(scores.iter().map(strongest).collect::<Vec<_>>(), [0, 1, 0], "{id}: {scores:?}");

        let relevance = judge.relevance(STATEMENT, &[AGREES, UNRELATED]).unwrap();
        assert_close(&relevance, &REFERENCE_RELEVANCE);
        readings = vec![
            Reading { passage: DISAGREES.into(), scores: Some(scores[1]), ..Reading::default() },
            Reading {
                passage: UNRELATED.into(),
                relevance: Some(relevance[1]),
                ..Reading::default()
            },
        ];
    }

    let last = local::all_pins().pop().unwrap();
    let wrong = |it: &Reading| Reading {
        relevance: it.relevance.and(Some(0)),
        scores: it.scores.and(Some([0; 3])),
        ..it.clone()
    };
    let forged: Vec<_> = readings.iter().map(wrong).collect();
    let again = local::rescore(&last, STATEMENT, &forged, &|_, _, _| {}).await.unwrap();
    assert_eq!(again, readings);
}

#[tokio::test]
async fn the_real_language_model_gives_the_same_scores_on_every_processor() {
    let Some(mut judges) = judges(&local::pins()[..1]).await else { return };
    let passages = [AGREES, DISAGREES, UNRELATED];
    let scores = judges[0].stance(STATEMENT, &passages).unwrap();
    let strongest = |scores: &[i32; 3]| (0..3).max_by_key(|&stance| scores[stance]).unwrap();
    assert_eq!(scores.iter().map(strongest).collect::<Vec<_>>(), [0, 1, 2], "{scores:?}");
    assert_eq!(scores[0], [3053, -5225, 0]);
    let endless = judges[0].stance(STATEMENT, &[&AGREES.repeat(200)]).unwrap();
    assert_eq!(strongest(&endless[0]), 2, "what is too long to read says nothing");
}

pub(crate) async fn judges(pins: &[ModelPin]) -> Option<Vec<Judge>> {
    match Judge::load(&Hub::from_env().unwrap(), pins, &|_, _, _| {}).await {
        Err(error @ Error::Download { .. }) if std::env::var("CI").as_deref() != Ok("true") => {
            // The test harness hides what `eprintln!` prints in a test that passes.
            writeln!(std::io::stderr(), "SKIPPED, the real models are missing: {error}").ok();
            None
        }
        loaded => Some(loaded.unwrap()),
    }
}

/// Within what rounding costs.
fn assert_close(found: &[i32], expected: &[i32]) {
    assert_eq!(found.len(), expected.len());
    let close = found.iter().zip(expected).all(|(a, b)| a.abs_diff(*b) <= 400);
    assert!(close, "{found:?} is far from {expected:?}");
}
