//! The debate and the table vote: a seat weighs what all the seats cited, with its own model.
//!
//! Other models' confidence can settle a seat's doubt, but never carries it against its own reading.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::debate::{DebateInput, PriorRound, PriorSeat, Speech, TableInput};
use openverdict_protocol::evidence::SourceClass;
use openverdict_protocol::juror::{Assessment, Citation, Output};
use openverdict_protocol::vote::{JURY_SIZE, Outcome};
use openverdict_protocol::web::site;

use super::ballot;
use super::calibration::Calibration;
use super::names::Names;
use super::weighing::{Candidate, Doubt, Finding, Weigher, Weighing};
use crate::Error;
use crate::TEMPLATE;
use crate::odds::log_odds_of;
use crate::sentences::MAX_QUOTE_CHARS;
use crate::words::{clip, roots};

pub(super) fn speak(input: &DebateInput, weigher: &mut Weigher<'_, '_>) -> Result<Speech, Error> {
    let record = &input.round_one_record;
    let weighing = reweigh(record, input.own.seat_index, &BTreeSet::new(), weigher)?;
    let answered = record.seats.iter().find(|seat| Some(seat.seat_number) == input.answer_seat);
    let (before, stance) = (input.own.round_one_outcome, weighing.outcome());
    let movement =
        if before == stance { "stay at".to_owned() } else { format!("move from {before} to") };
    let mut citations = ballot::evidence_ids(weighing.cited());
    citations.retain(|id| input.allowed_citations.contains(id));
    Ok(Speech {
        answering: answered.map(|seat| seat.seat_number),
        their_point: answered.map(point_of).unwrap_or_default(),
        analysis: ballot::reasoning(&weighing),
        question: None,
        position: format!("{TEMPLATE} On the passages cited in round one, I {movement} {stance}."),
        stance,
        confidence_bps: weighing.confidence_bps(),
        citations,
    })
}

pub(super) fn vote(input: &TableInput, weigher: &mut Weigher<'_, '_>) -> Result<Output, Error> {
    let evidence = input.evidence_manifest.items.iter();
    let submitted = evidence
        .filter(|it| it.source_class == SourceClass::UserSubmitted)
        .map(|it| &it.evidence_id)
        .collect();
    let weighing = reweigh(&input.prior_round, input.own.seat.seat_index, &submitted, weigher)?;
    Ok(ballot::without_citations(&weighing))
}

/// Weighs the seat's own citations again, together with the most relevant of the others'.
///
/// `submitted` holds the evidence ids of the submitter's pages, which do not corroborate.
fn reweigh(
    record: &PriorRound,
    own_index: u8,
    submitted: &BTreeSet<&String>,
    weigher: &mut Weigher<'_, '_>,
) -> Result<Weighing, Error> {
    let (own, others): (Vec<_>, Vec<_>) =
        record.seats.iter().take(JURY_SIZE).partition(|seat| seat.seat_index == own_index);
    let names = Names::of(weigher.statement);
    let mut seen = BTreeSet::new();
    let mut findings = Vec::new();
    for seats in [&own, &others] {
        let candidates = seats
            .iter()
            .flat_map(|&seat| seat.citations.iter().take(MAX_CITATIONS).map(move |it| (seat, it)))
            .filter(|(_, it)| it.quote.chars().count() <= MAX_QUOTE_CHARS)
            .filter(|(_, it)| seen.insert((&it.url, &it.quote)))
            .map(|(seat, it)| Candidate {
                subject: subject_in_trace(seat, it, &names),
                site: site(&it.url).filter(|_| !submitted.contains(&it.evidence_id)),
                citation: it.clone(),
            });
        findings.extend(weigher.read_best(candidates.collect())?);
    }
    let mut weighing = weigher.weigh(findings, sites_required(record));
    if weighing.doubt.is_some() || own.iter().all(|seat| seat.outcome != weighing.side) {
        let predicate = names.predicate(weigher.statement);
        reconsider(&mut weighing, &own, &others, &predicate, &weigher.calibration);
    }
    Ok(weighing)
}

/// A new vote needs a passage to rest on, and `persuasion` from the seat's own reading and the other
/// models' votes together.
fn reconsider(
    weighing: &mut Weighing,
    own: &[&PriorSeat],
    others: &[&PriorSeat],
    predicate: &BTreeSet<String>,
    calibration: &Calibration,
) {
    let (sign, assessment) = match weighing.side {
        Outcome::Yes => (1, Assessment::Supports),
        _ => (-1, Assessment::Contradicts),
    };
    let is_other_model = |seat: &&&PriorSeat| own.iter().all(|own| own.model_id != seat.model_id);
    let backing = log_odds_by_model(others.iter().filter(is_other_model).copied());
    // Else a weaker model's confidence would turn this one's silence into a vote.
    let is_ground =
        |it: &&Finding| it.assessment == assessment && it.strength >= calibration.ground;
    let grounds: Vec<_> = weighing.cited().filter(is_ground).collect();
    // Small models take a passage that only names the subject for a refutation.
    let says_more = |it: &&Finding| !roots(&it.citation.quote).is_disjoint(predicate);
    // A YES or NO of round one has met the rule on sites, with the passages just read.
    let can_join = matches!(weighing.doubt, Some(Doubt::Unsettled | Doubt::TooFewSites))
        && others.iter().any(|seat| seat.outcome == weighing.side)
        && grounds.iter().any(says_more);
    let is_persuaded =
        !grounds.is_empty() && sign * (weighing.log_odds + backing) >= calibration.persuasion;
    weighing.is_backed = sign * backing > 0;
    if !is_persuaded {
        weighing.withhold(Doubt::Unpersuaded);
    } else if can_join {
        weighing.doubt = None;
    }
}

/// The sum of the log-odds of YES that `seats` voted. Seats of one model count as one, by their mean.
fn log_odds_by_model<'a>(seats: impl Iterator<Item = &'a PriorSeat>) -> i64 {
    let mut by_model: BTreeMap<&str, Vec<i64>> = BTreeMap::new();
    for seat in seats {
        by_model.entry(&seat.model_id).or_default().push(match seat.outcome {
            Outcome::Yes => log_odds_of(seat.confidence_bps),
            Outcome::No => -log_odds_of(seat.confidence_bps),
            Outcome::Unsure | Outcome::Option(_) => 0,
        });
    }
    by_model.values().map(|votes| votes.iter().sum::<i64>() / votes.len() as i64).sum()
}

/// The name that `seat` read a quote under. Only its trace says so, since a citation has no title.
fn subject_in_trace(seat: &PriorSeat, citation: &Citation, names: &Names<'_>) -> Option<String> {
    let entry = seat.public_reasoning_trace.iter().find(|entry| {
        entry.evidence_ids.contains(&citation.evidence_id)
            && entry.finding.contains(&citation.quote)
    })?;
    names.all().find(|&name| entry.check == ballot::check(Some(name))).map(str::to_owned)
}

/// The input does not state the claim's minimum, but each YES and NO of round one has met it.
fn sites_required(record: &PriorRound) -> usize {
    let sites = |citations: &[Citation]| {
        let cited = citations.iter().take(MAX_CITATIONS);
        cited.map(|it| site(&it.url)).collect::<BTreeSet<_>>().len()
    };
    let mut decisive = record.seats.iter().filter(|seat| seat.outcome != Outcome::Unsure);
    if decisive.any(|seat| sites(&seat.citations) == 1) { 1 } else { 2 }
}

fn point_of(seat: &PriorSeat) -> String {
    let PriorSeat { seat_number, outcome, citations, .. } = seat;
    let ground = match citations.first().map(|citation| citation.quote.as_str()) {
        Some(quote) => {
            let shown = clip(quote, POINT_QUOTE_CHARS);
            format!("\"{shown}{}\"", if shown.len() < quote.len() { "..." } else { "" })
        }
        None => "nothing".to_owned(),
    };
    format!("{TEMPLATE} Seat {seat_number} voted {outcome} in round one, citing {ground}")
}

const MAX_CITATIONS: usize = 16;
/// Leaves room for the rest of a point's 240 characters.
const POINT_QUOTE_CHARS: usize = 160;
