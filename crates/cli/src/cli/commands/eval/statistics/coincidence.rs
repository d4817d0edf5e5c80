//! How far round one's errors fall on the same claims. A quorum guards only against those that do not.

use std::collections::BTreeMap;

use openverdict_protocol::vote::{JURY_SIZE, Phase};
use serde::Serialize;

use super::{
    Ballot, Sample,
    opinion::{Mark, Opinion},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Coincidence {
    /// The claims with no wrong vote, with one, and so on up to five.
    pub(crate) wrong_votes: [usize; JURY_SIZE + 1],
    /// The same, if each seat erred as often as it did, but regardless of the others.
    pub(crate) wrong_votes_if_independent: [f64; JURY_SIZE + 1],
    pub(crate) pairs: Vec<Pair>,
}

/// Two models, or one model's two seats, on the claims that both decided.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pair {
    pub(crate) models: [String; 2],
    pub(crate) claims: usize,
    pub(crate) both_wrong: usize,
    pub(crate) both_wrong_if_independent: f64,
    /// The phi coefficient. There is none if either was always right or always wrong.
    pub(crate) correlation: Option<f64>,
}

impl Coincidence {
    pub(crate) fn of(samples: &[Sample], models: &[&str]) -> Self {
        let is_wrong = |sample: &Sample, ballot| sample.opinion(ballot).mark() == Mark::Wrong;
        let mut records = BTreeMap::<_, (f64, f64)>::new();
        for sample in samples {
            for ballot in sample.round(Phase::One) {
                let (wrong, cast) = records.entry((&ballot.model, ballot.role)).or_default();
                *wrong += f64::from(is_wrong(sample, ballot));
                *cast += 1.0;
            }
        }
        let error_rate = |ballot: &Ballot| {
            let (wrong, cast) = records[&(&ballot.model, ballot.role)];
            wrong / cast
        };

        let (mut wrong_votes, mut expected) = ([0; JURY_SIZE + 1], [0.0; JURY_SIZE + 1]);
        for sample in samples.iter().filter(|it| it.round(Phase::One).count() == JURY_SIZE) {
            wrong_votes[sample.round(Phase::One).filter(|it| is_wrong(sample, it)).count()] += 1;
            let chances = chances_of_each_count(sample.round(Phase::One).map(error_rate));
            expected.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += chance);
        }
        let pairs = (models.iter().enumerate())
            .flat_map(|(at, first)| models[at..].iter().map(move |second| [*first, *second]))
            .filter_map(|models| Pair::of(samples, models));
        Self { wrong_votes, wrong_votes_if_independent: expected, pairs: pairs.collect() }
    }
}

impl Pair {
    fn of(samples: &[Sample], models: [&str; 2]) -> Option<Self> {
        let errors: Vec<[bool; 2]> = (samples.iter())
            .filter_map(|sample| Some(opinions(sample, models)?.map(Opinion::mark)))
            .filter(|marks| !marks.contains(&Mark::Undecided))
            .map(|marks| marks.map(|mark| mark == Mark::Wrong))
            .collect();
        let n = (!errors.is_empty()).then_some(errors.len() as f64)?;
        let [first, second] = [0, 1].map(|side| errors.iter().filter(|it| it[side]).count() as f64);
        let both_wrong = errors.iter().filter(|it| **it == [true; 2]).count();
        let spread = (first * (n - first) * second * (n - second)).sqrt();
        Some(Self {
            models: models.map(Into::into),
            claims: errors.len(),
            both_wrong,
            both_wrong_if_independent: first * second / n,
            correlation: (spread > 0.0).then(|| (n * both_wrong as f64 - first * second) / spread),
        })
    }
}

fn opinions(sample: &Sample, [first, second]: [&str; 2]) -> Option<[Opinion; 2]> {
    if first != second {
        return Some([sample.first_opinion(first, None)?, sample.first_opinion(second, None)?]);
    }
    let mut seats: Vec<_> = sample.round(Phase::One).filter(|it| it.model == first).collect();
    seats.sort_by_key(|ballot| ballot.role);
    Some([sample.opinion(seats.first()?), sample.opinion(seats.get(1)?)])
}

/// The Poisson binomial distribution: the chance that none of the events happens, that one does, and so on.
fn chances_of_each_count(events: impl Iterator<Item = f64>) -> Vec<f64> {
    events.fold(vec![1.0], |chances, event| {
        let missed = chances.iter().map(|chance| chance * (1.0 - event)).chain([0.0]);
        let happened = [0.0].into_iter().chain(chances.iter().map(|chance| chance * event));
        missed.zip(happened).map(|(missed, happened)| missed + happened).collect()
    })
}
