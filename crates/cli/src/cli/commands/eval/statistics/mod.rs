//! From labelled verdicts and votes to the figures that a jury is chosen by. Nothing here does I/O.

pub(crate) mod coincidence;
pub(crate) mod estimate;
pub(crate) mod opinion;
pub(crate) mod rounds;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use openverdict_protocol::{
    juror::Role,
    vote::{Phase, Verdict, Vote},
};
use serde::{Deserialize, Serialize};

use self::{
    coincidence::Coincidence,
    opinion::{Bin, Cut, Opinion, Performance},
    rounds::Rounds,
};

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
            uninformed_brier: opinion::uninformed_brier(&verdicts),
            by_label: Verdict::ALL.iter().filter_map(|it| LabelCount::of(*it, &verdicts)).collect(),
            rounds: Rounds::of(samples),
            models: models.iter().map(|model| Alone::of(samples, model, None)).collect(),
            seats: seats.iter().map(|seat| Alone::of(samples, seat.0, Some(seat.1))).collect(),
            errors: Coincidence::of(samples, &models),
            reliability: opinion::reliability(&verdicts),
            accuracy_by_coverage: opinion::accuracy_by_coverage(&verdicts),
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
            accuracy_by_coverage: opinion::accuracy_by_coverage(&own),
        }
    }
}
