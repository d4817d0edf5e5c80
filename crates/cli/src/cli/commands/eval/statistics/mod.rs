//! From labelled verdicts and votes to the figures that a jury is chosen by. Nothing here does I/O.

#[cfg(test)]
mod tests;

use std::{
    cmp::{Ordering, Reverse},
    collections::{BTreeMap, BTreeSet},
};

use openverdict_protocol::{
    juror::Role,
    vote::{self, JURY_SIZE, MAX_BPS, Outcome, Phase, Verdict, Vote},
};
use serde::{Deserialize, Serialize};

/// A labelled claim after its trial.
pub(crate) struct Sample<'a> {
    pub(crate) label: Verdict,
    pub(crate) result: Option<Verdict>,
    pub(crate) truth_score_bps: Option<u16>,
    /// Those of the attempt that was certified, by round and then by seat.
    pub(crate) ballots: &'a [Ballot],
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ballot {
    pub(crate) round: Phase,
    pub(crate) model: String,
    pub(crate) role: Role,
    #[serde(flatten)]
    pub(crate) vote: Vote,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Statistics {
    #[serde(flatten)]
    pub(crate) jury: Performance,
    pub(crate) uninformed_brier: Option<f64>,
    pub(crate) by_label: Vec<LabelCount>,
    #[serde(flatten)]
    pub(crate) rounds: Rounds,
    pub(crate) models: Vec<Alone>,
    pub(crate) seats: Vec<Alone>,
    pub(crate) errors: Coincidence,
    pub(crate) reliability: Vec<Bin>,
    pub(crate) accuracy_by_coverage: Vec<Cut>,
}

/// How the claims with one label ended.
#[derive(Serialize)]
pub(crate) struct LabelCount {
    pub(crate) label: Verdict,
    pub(crate) yes: usize,
    pub(crate) no: usize,
    pub(crate) undecided: usize,
}

/// A model or a seat in round one, before it has heard the others.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Alone {
    pub(crate) model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) role: Option<Role>,
    #[serde(flatten)]
    pub(crate) own: Performance,
    /// On the claims that this one sat on.
    pub(crate) jury: Performance,
    #[serde(skip)]
    pub(crate) accuracy_by_coverage: Vec<Cut>,
}

impl Statistics {
    pub(crate) fn of(samples: &[Sample]) -> Self {
        let verdicts: Vec<_> = samples.iter().map(Sample::verdict).collect();
        let ballots = samples.iter().flat_map(|sample| sample.ballots);
        let seats: BTreeSet<_> = ballots.map(|ballot| (&*ballot.model, ballot.role)).collect();
        let mut models: Vec<_> = seats.iter().map(|(model, _)| *model).collect();
        models.dedup();
        Self {
            jury: Performance::of(&verdicts),
            uninformed_brier: uninformed_brier(&verdicts),
            by_label: Verdict::ALL.iter().filter_map(|it| LabelCount::of(*it, &verdicts)).collect(),
            rounds: Rounds::of(samples),
            models: models.iter().map(|model| Alone::of(samples, model, None)).collect(),
            seats: seats.iter().map(|seat| Alone::of(samples, seat.0, Some(seat.1))).collect(),
            errors: Coincidence::of(samples, &models),
            reliability: reliability(&verdicts),
            accuracy_by_coverage: accuracy_by_coverage(&verdicts),
        }
    }
}

impl Sample<'_> {
    pub(crate) fn verdict(&self) -> Opinion {
        let answer = self.result.unwrap_or(Verdict::Unresolved);
        Opinion { label: self.label, answer, score_bps: self.truth_score_bps }
    }

    fn round(&self, round: Phase) -> impl Iterator<Item = &Ballot> {
        self.ballots.iter().filter(move |ballot| ballot.round == round)
    }

    fn opinion(&self, ballot: &Ballot) -> Opinion {
        Opinion::leaning(self.label, &[ballot.vote])
    }

    /// A model's two seats give one opinion, since an interval counts on one sample a claim.
    fn first_opinion(&self, model: &str, role: Option<Role>) -> Option<Opinion> {
        let is_its = |it: &&Ballot| it.model == model && role.is_none_or(|role| role == it.role);
        let votes: Vec<_> = self.round(Phase::One).filter(is_its).map(|it| it.vote).collect();
        (!votes.is_empty()).then(|| Opinion::leaning(self.label, &votes))
    }
}

impl LabelCount {
    fn of(label: Verdict, verdicts: &[Opinion]) -> Option<Self> {
        let count =
            |answer| verdicts.iter().filter(|it| (it.label, it.answer) == (label, answer)).count();
        let [yes, no, undecided] = [Verdict::Yes, Verdict::No, Verdict::Unresolved].map(count);
        (yes + no + undecided > 0).then_some(Self { label, yes, no, undecided })
    }
}

impl Alone {
    fn of(samples: &[Sample], model: &str, role: Option<Role>) -> Self {
        let (own, jury): (Vec<_>, Vec<_>) = (samples.iter())
            .filter_map(|sample| Some((sample.first_opinion(model, role)?, sample.verdict())))
            .unzip();
        Self {
            model: model.into(),
            role,
            own: Performance::of(&own),
            jury: Performance::of(&jury),
            accuracy_by_coverage: accuracy_by_coverage(&own),
        }
    }
}

const BINS: u16 = 10;
const EVEN_BPS: u16 = MAX_BPS / 2;

/// One answer to a labelled claim, whether a jury's, a model's or a seat's.
#[derive(Clone, Copy)]
pub(crate) struct Opinion {
    pub(crate) label: Verdict,
    pub(crate) answer: Verdict,
    pub(crate) score_bps: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Right,
    Wrong,
    Undecided,
}

#[derive(Serialize)]
pub(crate) struct Performance {
    pub(crate) claims: usize,
    /// Those answered YES or NO.
    pub(crate) decided: usize,
    /// Those of the decided that match their label.
    pub(crate) correct: usize,
    pub(crate) coverage: Option<Estimate>,
    pub(crate) accuracy: Option<Estimate>,
    pub(crate) brier: Option<Estimate>,
}

/// The claims whose Truth Score fell in one tenth of the scale.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Bin {
    pub(crate) claims: usize,
    pub(crate) mean_score: f64,
    pub(crate) labelled_yes: Estimate,
}

/// What answering only the surest claims, by the side of their score, would give.
#[derive(Serialize)]
pub(crate) struct Cut {
    pub(crate) coverage: f64,
    pub(crate) accuracy: Estimate,
}

impl Opinion {
    /// The side with more of `votes`, however few.
    fn leaning(label: Verdict, votes: &[Vote]) -> Self {
        let count = |outcome| votes.iter().filter(|vote| vote.outcome == outcome).count();
        let answer = side(count(Outcome::Yes).cmp(&count(Outcome::No)));
        Self { label, answer, score_bps: vote::truth_score_bps(votes) }
    }

    pub(crate) fn mark(self) -> Mark {
        match self.answer {
            Verdict::Unresolved => Mark::Undecided,
            answer if answer == self.label => Mark::Right,
            _ => Mark::Wrong,
        }
    }

    /// The score, and whether the claim is true. A claim labelled UNRESOLVED is neither.
    fn forecast(self) -> Option<(u16, bool)> {
        (self.label != Verdict::Unresolved).then_some((self.score_bps?, self.label == Verdict::Yes))
    }
}

impl Performance {
    pub(crate) fn of(opinions: &[Opinion]) -> Self {
        let count = |mark| opinions.iter().filter(|opinion| opinion.mark() == mark).count();
        let (claims, correct) = (opinions.len(), count(Mark::Right));
        let decided = correct + count(Mark::Wrong);
        let squared_errors: Vec<_> = forecasts(opinions)
            .map(|(score_bps, is_true)| (probability(score_bps) - f64::from(is_true)).powi(2))
            .collect();
        Self {
            claims,
            decided,
            correct,
            coverage: Estimate::share(decided, claims),
            accuracy: Estimate::share(correct, decided),
            brier: Estimate::mean(&squared_errors),
        }
    }
}

/// The Brier score of giving every claim the share of them that is true.
pub(crate) fn uninformed_brier(opinions: &[Opinion]) -> Option<f64> {
    let truths: Vec<_> = forecasts(opinions).map(|(_, is_true)| f64::from(is_true)).collect();
    mean(&truths).map(|share| share * (1.0 - share))
}

/// Empty bins are left out.
pub(crate) fn reliability(opinions: &[Opinion]) -> Vec<Bin> {
    let bin_of = |score_bps: u16| (score_bps / (MAX_BPS / BINS)).min(BINS - 1);
    let bin = |number| {
        let held: Vec<_> = forecasts(opinions).filter(|it| bin_of(it.0) == number).collect();
        let scores: Vec<_> = held.iter().map(|(score_bps, _)| probability(*score_bps)).collect();
        let true_ones = held.iter().filter(|(_, is_true)| *is_true).count();
        Some(Bin {
            claims: held.len(),
            mean_score: mean(&scores)?,
            labelled_yes: Estimate::share(true_ones, held.len())?,
        })
    };
    (0..BINS).filter_map(bin).collect()
}

/// Claims that are equally sure enter together, so the order of the file makes no difference.
pub(crate) fn accuracy_by_coverage(opinions: &[Opinion]) -> Vec<Cut> {
    let mut calls: Vec<(u16, bool)> = (opinions.iter())
        .filter_map(|opinion| {
            let score_bps = opinion.score_bps.filter(|score_bps| *score_bps != EVEN_BPS)?;
            Some((score_bps.abs_diff(EVEN_BPS), side(score_bps.cmp(&EVEN_BPS)) == opinion.label))
        })
        .collect();
    calls.sort_by_key(|(sureness, _)| Reverse(*sureness));
    let (mut answered, mut right) = (0, 0);
    let cut = |tied: &[(u16, bool)]| {
        answered += tied.len();
        right += tied.iter().filter(|(_, is_right)| *is_right).count();
        let coverage = answered as f64 / opinions.len() as f64;
        Some(Cut { coverage, accuracy: Estimate::share(right, answered)? })
    };
    calls.chunk_by(|a, b| a.0 == b.0).filter_map(cut).collect()
}

fn forecasts(opinions: &[Opinion]) -> impl Iterator<Item = (u16, bool)> {
    opinions.iter().filter_map(|opinion| opinion.forecast())
}

fn probability(score_bps: u16) -> f64 {
    f64::from(score_bps) / f64::from(MAX_BPS)
}

fn side(yes_against_no: Ordering) -> Verdict {
    match yes_against_no {
        Ordering::Greater => Verdict::Yes,
        Ordering::Less => Verdict::No,
        Ordering::Equal => Verdict::Unresolved,
    }
}

/// What round one would have given by itself, and what the debate changed.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rounds {
    /// Every claim, as if a split had ended it UNRESOLVED.
    pub(crate) round_one: Performance,
    /// Only the claims that were debated.
    pub(crate) round_two: Performance,
    pub(crate) debate: Debate,
}

#[derive(Default, Serialize)]
pub(crate) struct Debate {
    pub(crate) votes: Turns,
    /// A debated claim had no verdict, so these start from the side that had more votes.
    pub(crate) verdicts: Turns,
}

/// By how they stood before the debate, and then after it.
pub(crate) type Turns = ByMark<ByMark<usize>>;

#[derive(Default, Serialize)]
pub(crate) struct ByMark<T> {
    pub(crate) right: T,
    pub(crate) wrong: T,
    pub(crate) undecided: T,
}

impl Rounds {
    pub(crate) fn of(samples: &[Sample]) -> Self {
        let (mut first, mut second, mut debate) = (Vec::new(), Vec::new(), Debate::default());
        for sample in samples {
            let votes: Vec<Vote> = sample.round(Phase::One).map(|ballot| ballot.vote).collect();
            let leaning = Opinion::leaning(sample.label, &votes);
            first.push(Opinion { answer: vote::verdict(&votes), ..leaning });
            if sample.round(Phase::Two).next().is_none() {
                continue;
            }
            second.push(sample.verdict());
            *debate.verdicts.at(leaning).at(sample.verdict()) += 1;
            for (before, after) in sample.round(Phase::One).zip(sample.round(Phase::Two)) {
                *debate.votes.at(sample.opinion(before)).at(sample.opinion(after)) += 1;
            }
        }
        Self { round_one: Performance::of(&first), round_two: Performance::of(&second), debate }
    }
}

impl<T> ByMark<T> {
    fn at(&mut self, opinion: Opinion) -> &mut T {
        match opinion.mark() {
            Mark::Right => &mut self.right,
            Mark::Wrong => &mut self.wrong,
            Mark::Undecided => &mut self.undecided,
        }
    }
}

/// How far round one's errors fall on the same claims. A quorum guards only against those that do not.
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

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// A figure from 0 to 1, with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Estimate {
    /// With Wilson's score interval, which holds up for few claims and for shares near 0 or 1.
    pub(crate) fn share(part: usize, whole: usize) -> Option<Self> {
        let (value, n) = (ratio(part, whole)?, whole as f64);
        let shrink = 1.0 + Z * Z / n;
        let centre = (value + Z * Z / (2.0 * n)) / shrink;
        let margin = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt() / shrink;
        Some(Self::around(value, centre, margin))
    }

    /// With the normal interval. One sample says nothing of the spread.
    pub(crate) fn mean(samples: &[f64]) -> Option<Self> {
        let (value, n) = (mean(samples)?, samples.len() as f64);
        let squares: f64 = samples.iter().map(|sample| (sample - value).powi(2)).sum();
        let margin = if samples.len() == 1 { 1.0 } else { Z * (squares / (n - 1.0) / n).sqrt() };
        Some(Self::around(value, value, margin))
    }

    fn around(value: f64, centre: f64, margin: f64) -> Self {
        let (low, high) = (centre - margin, centre + margin);
        Self { value, low: low.clamp(0.0, value), high: high.clamp(value, 1.0) }
    }
}

fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub(crate) fn mean(samples: &[f64]) -> Option<f64> {
    (!samples.is_empty()).then(|| samples.iter().sum::<f64>() / samples.len() as f64)
}
