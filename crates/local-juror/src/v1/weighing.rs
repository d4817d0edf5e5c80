//! From a model's scores to a stance and a confidence.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use openverdict_protocol::juror::{Assessment, Citation};
use openverdict_protocol::vote::{MAX_BPS, Outcome};

use super::calibration::Calibration;
use super::leans::{PASSAGES_READ, lean, mean, strength};
use super::names::Names;
use crate::Error;
use crate::odds::confidence_bps;
use crate::scorer::Reader;

/// A seat's model, set to one statement.
pub(super) struct Weigher<'a, 'r> {
    pub(super) statement: &'a str,
    pub(super) calibration: Calibration,
    pub(super) reader: &'a mut Reader<'r>,
}

impl Weigher<'_, '_> {
    pub(super) fn relevance(&mut self, passages: &[String]) -> Result<Vec<i32>, Error> {
        self.reader.relevance(passages)
    }

    /// Has the model read the most relevant candidates.
    pub(super) fn read_best(
        &mut self,
        mut candidates: Vec<Candidate>,
    ) -> Result<Vec<Finding>, Error> {
        // A site that repeats itself has said it once.
        let mut seen = BTreeSet::new();
        candidates.retain(|it| seen.insert((it.site.clone(), it.passage())));
        let passages: Vec<_> = candidates.iter().map(Candidate::passage).collect();
        let relevance = self.relevance(&passages)?;
        let mut ranked: Vec<_> = relevance.into_iter().zip(candidates).collect();
        ranked.retain(|&(relevance, _)| i64::from(relevance) >= self.calibration.relevant);
        ranked.sort_by_key(|&(relevance, _)| Reverse(relevance));
        // Another site's best passage goes second, since a vote may need its corroboration.
        if let [(_, best), rest @ ..] = &mut ranked[..]
            && let Some(other) =
                rest.iter().position(|(_, it)| it.site.is_some() && it.site != best.site)
        {
            rest[..=other].rotate_right(1);
        }
        ranked.truncate(PASSAGES_READ);
        let passages: Vec<_> = ranked.iter().map(|(_, candidate)| candidate.passage()).collect();
        let scores = self.reader.stance(self.statement, &passages)?;
        let read = ranked.into_iter().zip(scores);
        Ok(read.map(|((_, candidate), scores)| self.finding(candidate, scores)).collect())
    }

    /// Votes as the passages lean, if one side is firm and has `min_sites` sites behind it.
    pub(super) fn weigh(&self, findings: Vec<Finding>, min_sites: usize) -> Weighing {
        let leans: Vec<_> = findings.iter().map(|finding| finding.lean).collect();
        let log_odds = self.calibration.log_odds(mean(&leans));
        let (side, own, other) = if log_odds > 0 {
            (Outcome::Yes, Assessment::Supports, Assessment::Contradicts)
        } else {
            (Outcome::No, Assessment::Contradicts, Assessment::Supports)
        };
        let on = |side| findings.iter().filter(move |it| it.assessment == side);
        let plainly_on = |side| on(side).filter(|it| it.is_plain());
        let is_firm = on(own).any(|it| it.strength >= self.calibration.firm);

        let doubt = if findings.is_empty() {
            Some(Doubt::NoPassage)
        } else if sites(plainly_on(other)) >= sites(plainly_on(own)).max(min_sites).max(1) {
            Some(Doubt::SourcesDisagree)
        } else if !is_firm || log_odds.abs() < self.calibration.margin {
            Some(Doubt::Unsettled)
        } else if sites(on(own)) < min_sites {
            Some(Doubt::TooFewSites)
        } else {
            None
        };
        Weighing { findings, side, log_odds, doubt, is_backed: false }
    }

    fn finding(&self, candidate: Candidate, scores: [i32; 3]) -> Finding {
        let Candidate { citation, subject, site } = candidate;
        let strength = strength(scores);
        let lean = lean(&self.calibration, self.statement, &citation.quote, scores);
        let assessment = match lean {
            _ if strength < self.calibration.leaning => Assessment::Insufficient,
            1.. => Assessment::Supports,
            0 => Assessment::Mixed,
            // Models take a fact about Orlin's bridge for a refutation of one about its library.
            ..0 if !Names::of(self.statement).has_subject_noun(&citation.quote) => {
                Assessment::Insufficient
            }
            ..0 => Assessment::Contradicts,
        };
        Finding { citation, subject, assessment, site, lean, strength }
    }
}

/// A passage that could be cited.
pub(super) struct Candidate {
    pub(super) citation: Citation,
    /// A name from the statement that the page's title gives and the quote lacks.
    pub(super) subject: Option<String>,
    /// Its site, if it counts as corroboration.
    pub(super) site: Option<String>,
}

impl Candidate {
    fn passage(&self) -> String {
        passage(self.subject.as_deref(), &self.citation.quote)
    }
}

/// What the models read.
pub(super) fn passage(subject: Option<&str>, quote: &str) -> String {
    subject.map_or_else(|| quote.to_owned(), |subject| format!("{subject}: {quote}"))
}

/// A passage that the model has read.
pub(super) struct Finding {
    pub(super) citation: Citation,
    pub(super) subject: Option<String>,
    pub(super) assessment: Assessment,
    site: Option<String>,
    /// How much more it supports the statement than refutes it.
    lean: i64,
    pub(super) strength: i64,
}

impl Finding {
    /// Whether the model finds a side likelier than neither.
    pub(super) fn is_plain(&self) -> bool {
        self.strength > 0
    }
}

/// A vote and its grounds.
pub(super) struct Weighing {
    pub(super) findings: Vec<Finding>,
    /// YES or NO, as the passages lean.
    pub(super) side: Outcome,
    /// Of YES, in thousandths.
    pub(super) log_odds: i64,
    pub(super) doubt: Option<Doubt>,
    /// Whether other models' votes helped to make this one.
    pub(super) is_backed: bool,
}

/// Why a vote is UNSURE.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    NoPassage,
    SourcesDisagree,
    Unsettled,
    TooFewSites,
    AnswerRefused,
    OneSideUnread,
    Unpersuaded,
}

impl Weighing {
    pub(super) fn outcome(&self) -> Outcome {
        if self.doubt.is_some() { Outcome::Unsure } else { self.side }
    }

    pub(super) fn confidence_bps(&self) -> u16 {
        if self.doubt.is_some() { MAX_BPS / 2 } else { confidence_bps(self.log_odds) }
    }

    /// Makes the vote UNSURE, unless it already is.
    pub(super) fn withhold(&mut self, doubt: Doubt) {
        self.doubt.get_or_insert(doubt);
    }

    /// The passages that take a side.
    pub(super) fn cited(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.assessment != Assessment::Insufficient)
    }
}

fn sites<'a>(findings: impl Iterator<Item = &'a Finding>) -> usize {
    findings.filter_map(|finding| finding.site.as_ref()).collect::<BTreeSet<_>>().len()
}
