//! From the passages to a vote.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use openverdict_protocol::vote::{MAX_BPS, Outcome};

use super::ballot::Doubt;
use super::calibration::Calibration;
use super::figures::{Figures, Statement, is_after};
use super::shortlist::{Evidence, Shortlist};
use super::stance::{Judge, Stance};
use crate::Error;
use crate::conversation::Notes;
use crate::odds::confidence_bps;
use crate::scorer::Reader;

/// A vote and its grounds.
pub(super) struct Weighing<'e> {
    pub(super) findings: Vec<Finding<'e>>,
    /// The side and its log-odds.
    pub(super) vote: Result<(Outcome, i64), Doubt>,
}

/// A passage that the model has read.
pub(super) struct Finding<'e> {
    pub(super) evidence: &'e Evidence,
    pub(super) bearing: Bearing,
    pub(super) comparison: String,
    /// One passage is easily misread, so only a strong one is held against others.
    is_strong: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bearing {
    Alone(Outcome),
    /// Only with another passage.
    SupportsJointly,
    /// A later page says otherwise.
    Superseded,
    None,
}

impl Finding<'_> {
    pub(super) fn side(&self) -> Option<Outcome> {
        match self.bearing {
            Bearing::Alone(side) => Some(side),
            Bearing::SupportsJointly => Some(Outcome::Yes),
            Bearing::Superseded | Bearing::None => None,
        }
    }

    fn is_older(&self, date: &str) -> bool {
        self.evidence.published_at.as_ref().is_some_and(|own| is_after(date, own))
    }

    /// Whether it is older than `date`, and on the other side than `side`.
    fn is_overtaken(&self, date: &str, side: Outcome) -> bool {
        self.is_older(date) && self.side().is_some_and(|own| own != side)
    }
}

/// The date and side of the latest finding that has both.
fn latest<'f, 'e: 'f>(
    findings: impl Iterator<Item = &'f Finding<'e>>,
) -> Option<(&'e str, Outcome)> {
    let dated = findings.filter_map(|it| Some((it.evidence.published_at.as_deref()?, it.side()?)));
    dated.max_by_key(|(date, _)| *date)
}

impl Weighing<'_> {
    pub(super) fn unread(doubt: Doubt) -> Self {
        Self { findings: Vec::new(), vote: Err(doubt) }
    }

    pub(super) fn outcome(&self) -> Outcome {
        self.vote.map_or(Outcome::Unsure, |(side, _)| side)
    }

    pub(super) fn confidence_bps(&self) -> u16 {
        self.vote.map_or(MAX_BPS / 2, |(_, log_odds)| confidence_bps(log_odds))
    }

    /// Makes the vote UNSURE, unless it already is.
    pub(super) fn withhold(&mut self, doubt: Doubt) {
        self.vote = self.vote.and(Err(doubt));
    }
}

pub(super) fn weigh<'e>(
    notes: &Notes,
    statement: &Statement<'_>,
    criteria: Option<&str>,
    shortlist: &'e Shortlist,
    calibration: &Calibration,
    reader: &mut Reader<'_>,
) -> Result<Weighing<'e>, Error> {
    if shortlist.evidence.is_empty() {
        return Ok(Weighing::unread(if shortlist.is_foreign {
            Doubt::Language
        } else {
            Doubt::NoPassage
        }));
    }
    let criteria = criteria.filter(|_| calibration.reads_criteria);
    let unread = |evidence| Finding {
        evidence,
        bearing: Bearing::None,
        comparison: String::new(),
        is_strong: false,
    };
    let mut reading = Reading {
        judge: Judge { statement, criteria, calibration, reader },
        findings: shortlist.evidence.iter().map(unread).collect(),
        // A refusal most likely means that two of the sites counted as one.
        min_sites: usize::from(notes.policy.min_citation_domains) + notes.refused_answers,
    };
    Ok(Weighing { vote: reading.vote()?, findings: reading.findings })
}

struct Reading<'e, 'a, 'r> {
    judge: Judge<'a, 'r>,
    findings: Vec<Finding<'e>>,
    min_sites: usize,
}

impl Reading<'_, '_, '_> {
    fn vote(&mut self) -> Result<Result<(Outcome, i64), Doubt>, Error> {
        let calibration = self.judge.calibration;
        let mut current: Vec<_> = (0..self.findings.len()).collect();
        let evidence = || self.findings.iter().map(|it| it.evidence);
        let dates: BTreeSet<_> = evidence().filter_map(|it| it.published_at.as_ref()).collect();
        let pages: BTreeSet<_> = evidence().map(|it| &it.citation.url).collect();
        if calibration.reads_each && pages.len() > 1 || dates.len() > 1 {
            for &at in &current {
                let alone = self.read(&[at], true)?;
                self.note(&[at], &alone, 0);
            }
            self.supersede(&mut current);
        }
        let mut together = self.read(&current, false)?;
        let log_odds = |it: &Stance| calibration.log_odds(it.side, it.strength);
        if !together.is_firm() || log_odds(&together) < LEAST_LOG_ODDS {
            // The others may have distracted the model. But one passage too easily seems to refute.
            let best = self.read(&current[..1], false)?;
            let is_opposed = together.side != best.side && together.strength >= -calibration.slack;
            if !is_opposed
                && best.strength > together.strength
                && (best.side == Outcome::Yes || !best.comparison.is_empty())
            {
                together = best;
            }
        }
        // A later page that is too weak to outrank the others still casts doubt on them.
        if let Some((date, side)) = latest(self.findings.iter())
            && self.findings.iter().any(|it| it.is_overtaken(date, side))
        {
            return Ok(Err(Doubt::Conflict));
        }
        let is_vote = |it: &Finding<'_>| together.is_firm() && it.side() == Some(together.side);
        for it in self
            .findings
            .iter_mut()
            .filter(|it| it.side().is_some() && !it.is_strong && !is_vote(it))
        {
            it.bearing = Bearing::None;
        }
        let [yes, no] = [Outcome::Yes, Outcome::No].map(|side| self.pages(side));
        // A page that seems to be on both sides was misread in one place.
        let [yes, no] =
            [(&yes, &no), (&no, &yes)].map(|(own, other)| own.difference(other).count());
        let (own, other) = if together.side == Outcome::Yes { (yes, no) } else { (no, yes) };
        if yes.min(no) > 0 && (!together.is_firm() || other >= own) {
            return Ok(Err(Doubt::Conflict));
        }
        if !together.is_firm() || other > own {
            return Ok(Err(Doubt::Unsettled));
        }
        self.find_grounds(&current, together.side)?;
        let log_odds = log_odds(&together);
        let is_grounded = self.findings.iter().any(|it| it.side() == Some(together.side));
        Ok(if !is_grounded || log_odds < LEAST_LOG_ODDS {
            Err(Doubt::Unsettled)
        } else if self.sites(together.side).len() < self.min_sites {
            Err(Doubt::TooFewSites)
        } else {
            Ok((together.side, log_odds))
        })
    }

    /// Reads the passages alone until enough sites are firmly on `side`, and makes up the number
    /// from those that nearly are. If none is, two may support a YES together.
    fn find_grounds(&mut self, current: &[usize], side: Outcome) -> Result<(), Error> {
        let mut leaning = Vec::new();
        for &at in current {
            if self.adds_a_site(at, side) {
                let alone = self.read(&[at], true)?;
                if alone.side == side {
                    self.note(&[at], &alone, 0);
                    leaning.push((at, alone));
                }
            }
        }
        leaning.sort_by_key(|(_, alone)| Reverse(alone.strength));
        for (at, alone) in leaning {
            if self.adds_a_site(at, side) {
                self.note(&[at], &alone, self.judge.calibration.slack);
            }
        }
        if let (Outcome::Yes, [best, others @ ..]) = (side, current) {
            for &other in others {
                if self.findings.iter().all(|it| it.side() != Some(side)) {
                    let pair = self.read(&[*best, other], false)?;
                    if pair.side == side {
                        self.note(&[*best, other], &pair, 0);
                    }
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, places: &[usize], may_be_cited: bool) -> Result<Stance, Error> {
        let evidence = || places.iter().map(|&at| self.findings[at].evidence);
        let text = evidence().map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n");
        let figures = Figures::joined(evidence().map(|it| &it.figures));
        let is_of_namesake = evidence().all(|it| it.is_of_namesake);
        let stance = self.judge.stance(&text, &figures, may_be_cited)?;
        Ok(if is_of_namesake && stance.side == Outcome::No { Stance::NONE } else { stance })
    }

    fn note(&mut self, places: &[usize], stance: &Stance, slack: i64) {
        let bearing =
            if places.len() == 1 { Bearing::Alone(stance.side) } else { Bearing::SupportsJointly };
        for &at in
            places.iter().filter(|_| stance.side != Outcome::Unsure && stance.strength >= -slack)
        {
            self.findings[at].bearing = bearing;
            self.findings[at].is_strong = stance.strength >= self.judge.calibration.slack;
            self.findings[at].comparison.clone_from(&stance.comparison);
        }
    }

    /// The latest page that is strongly on a side outranks the earlier ones on the other. If there
    /// are any, things have changed, and no earlier passage that is not on its side stays `current`.
    fn supersede(&mut self, current: &mut Vec<usize>) {
        let Some((latest, side)) = latest(self.findings.iter().filter(|it| it.is_strong)) else {
            return;
        };
        if self.findings.iter().any(|it| it.is_overtaken(latest, side)) {
            current.retain(|&at| {
                !self.findings[at].is_older(latest) || self.findings[at].side() == Some(side)
            });
        }
        for it in self.findings.iter_mut().filter(|it| it.is_overtaken(latest, side)) {
            it.bearing = Bearing::Superseded;
        }
    }

    fn pages(&self, side: Outcome) -> BTreeSet<&String> {
        let on_side = self.findings.iter().filter(|it| it.side() == Some(side));
        on_side.map(|it| &it.evidence.citation.url).collect()
    }

    fn sites(&self, side: Outcome) -> BTreeSet<&String> {
        let on_side = self.findings.iter().filter(|it| it.side() == Some(side));
        on_side.filter_map(|it| it.evidence.site.as_ref()).collect()
    }

    /// Whether `side` needs more sites, and the passage `at` is not on one that it has.
    fn adds_a_site(&self, at: usize, side: Outcome) -> bool {
        let (sites, own) = (self.sites(side), &self.findings[at].evidence.site);
        sites.len() < self.min_sites && own.as_ref().is_none_or(|site| !sites.contains(site))
    }
}

/// Seven to three, in thousandths.
const LEAST_LOG_ODDS: i64 = 870;
