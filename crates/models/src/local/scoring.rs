//! A network that several seats share, with a memory of what it has scored.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lru::LruCache;

pub(super) struct Scoring<const N: usize> {
    network: Box<Network<N>>,
    is_side_by_side: bool,
    scored: Mutex<LruCache<Pair, Answer<N>>>,
}

type Network<const N: usize> = dyn Fn(&str, &str) -> Result<[f32; N], String> + Send + Sync;

type Pair = (String, String);

/// Filled by the first seat to ask for its pair. Any other seat waits for it.
type Answer<const N: usize> = Arc<OnceLock<Result<[i32; N], String>>>;

impl<const N: usize> Scoring<N> {
    /// `network` gives the logits for a statement and a passage, on one thread. Pairs are shared
    /// among Rayon's threads.
    pub(super) fn side_by_side(
        network: impl Fn(&str, &str) -> Result<[f32; N], String> + Send + Sync + 'static,
    ) -> Self {
        Self { is_side_by_side: true, ..Self::in_turn(network) }
    }

    /// For a `network` that uses Rayon's threads itself.
    pub(super) fn in_turn(
        network: impl Fn(&str, &str) -> Result<[f32; N], String> + Send + Sync + 'static,
    ) -> Self {
        let scored = Mutex::new(LruCache::new(REMEMBERED_PAIRS));
        Self { network: Box::new(network), is_side_by_side: false, scored }
    }

    /// The network's logits for each passage, in thousandths.
    ///
    /// All seats' work runs on Rayon's one thread for each core. Those threads never wait for an
    /// answer, so this must not be called from one of them.
    pub(super) fn score(
        &self,
        statement: &str,
        passages: &[&str],
    ) -> Result<Vec<[i32; N]>, String> {
        let (mut answers, mut owed) = (Vec::new(), Vec::new());
        for passage in passages {
            let pair = (statement.to_owned(), (*passage).to_owned());
            let ask = || owed.push_mut((pair.clone(), Answer::default())).1.clone();
            answers.push(self.scored().get_or_insert(pair.clone(), ask).clone());
        }
        let pay = |(pair, answer): &(Pair, Answer<N>)| {
            // A failure, such as an unreadable file, may pass.
            if answer.get_or_init(|| self.run(pair)).is_err() {
                self.scored().pop(pair);
            }
        };
        if self.is_side_by_side {
            rayon::in_place_scope(|scope| owed.iter().for_each(|it| scope.spawn(|_| pay(it))));
        } else {
            owed.iter().for_each(pay);
        }
        answers.iter().map(|answer| answer.wait().clone()).collect()
    }

    fn run(&self, (statement, passage): &Pair) -> Result<[i32; N], String> {
        // A panic would leave other seats waiting for ever.
        let logits = catch_unwind(AssertUnwindSafe(|| (self.network)(statement, passage)));
        let logits = logits.map_err(|_| "it crashed")??;
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err("it gave a score that is not a number".into());
        }
        Ok(logits.map(|logit| (logit * 1000.0).round() as i32))
    }

    fn scored(&self) -> MutexGuard<'_, LruCache<Pair, Answer<N>>> {
        self.scored.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

const REMEMBERED_PAIRS: NonZeroUsize = NonZeroUsize::new(8192).unwrap();

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, Barrier};
    use std::thread;

    use super::Scoring;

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
}
