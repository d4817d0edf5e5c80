//! The memory that seats share, in front of a scripted network that counts its runs.

#[path = "../../src/local/scoring.rs"]
mod scoring;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;

use scoring::Scoring;

/// `logit` is given the passage, and how many runs came before.
fn scripted(logit: fn(&str, usize) -> Result<f32, String>) -> (Scoring<1>, Arc<AtomicUsize>) {
    let runs = Arc::new(AtomicUsize::new(0));
    let counter = runs.clone();
    (
        Scoring::side_by_side(move |_, passage| {
            Ok([logit(passage, counter.fetch_add(1, SeqCst))?])
        }),
        runs,
    )
}

#[test]
fn seats_that_ask_at_once_have_each_pair_scored_once() {
    let (scoring, runs) = scripted(|passage, _| {
        thread::sleep(std::time::Duration::from_millis(5));
        Ok(passage.len() as f32)
    });
    let start = Barrier::new(5);
    thread::scope(|scope| {
        for _ in 0..5 {
            scope.spawn(|| {
                start.wait();
                let scores = scoring.score("claim", &["a", "b b", "cc", "b b"]);
                assert_eq!(scores.unwrap(), [[1000], [3000], [2000], [3000]]);
            });
        }
    });
    assert_eq!(runs.load(SeqCst), 3);
}

#[test]
fn a_failure_gives_no_score_and_is_not_remembered() {
    let (scoring, _) = scripted(|_, runs| match runs {
        0 => Err("the disk is gone".into()),
        1 => Ok(f32::NAN),
        2 => panic!("scripted"),
        _ => Ok(0.5),
    });
    for cause in ["the disk is gone", "not a number", "crashed"] {
        assert!(scoring.score("claim", &["a"]).unwrap_err().contains(cause), "{cause}");
    }
    assert_eq!(scoring.score("claim", &["a"]).unwrap(), [[500]]);
}
