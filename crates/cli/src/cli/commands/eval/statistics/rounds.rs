//! What round one would have given by itself, and what the debate changed.

use openverdict_protocol::vote::{self, Phase, Vote};
use serde::Serialize;

use super::{
    Sample,
    opinion::{Mark, Opinion, Performance},
};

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
